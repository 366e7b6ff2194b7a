//! A WebSocket on which a test says what it likes.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use phalanx_protocol::{
    ClientMessage, Dismissal, Encoding, Hello, Mode, Secret, ServerMessage, Token,
};
use serde_json::Value;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{self, Error, HandshakeError, Message, WebSocket};

use crate::server::Server;
use phalanx_testkit::PATIENCE;

pub type Headers<'a> = &'a [(&'static str, &'a str)];

pub struct Caller<S = TcpStream> {
    pub socket: WebSocket<S>,
    pub encoding: Encoding,
}

pub fn connect(address: &str) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.set_write_timeout(Some(PATIENCE)).unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

/// The token in a link.
pub fn token(link: &str) -> Token {
    let (id, secret) = link.split_once("/#").unwrap().1.split_once('/').unwrap();
    Token {
        match_id: id.parse().unwrap(),
        secret: Secret(hex::FromHex::from_hex(secret).unwrap()),
    }
}

/// A hello with the token in `link`, and a login of its own.
pub fn hello(link: &str, mode: Mode) -> Hello {
    static LOGINS: AtomicU64 = AtomicU64::new(1);
    let login = Secret(u128::from(LOGINS.fetch_add(1, Relaxed)).to_le_bytes());
    match mode {
        Mode::Replica => Hello::replica(&phalanx_game::standard(), token(link), login),
        _ => Hello::new(mode, token(link), login),
    }
}

impl Caller {
    /// The error is the status that came in place of the upgrade.
    pub fn dial(server: &Server, headers: Headers) -> Result<Self, u16> {
        let address = server.said("http_address");
        Self::over(connect(address), address, headers)
    }

    /// Says hello in JSON, as the page at `link` does.
    pub fn open(link: &str) -> Self {
        Self::open_for(link, "")
    }

    /// Says hello in JSON at a URL with a query, such as `?result`.
    pub fn open_for(link: &str, query: &str) -> Self {
        let address = link.split('/').nth(2).unwrap();
        let origin = [("Origin", &*format!("http://{address}"))];
        let url = format!("ws://{address}/ws{query}");
        let mut caller = Self::to(connect(address), &url, &origin).unwrap();
        caller.say(&ClientMessage::Hello(hello(link, Mode::Thin)));
        caller
    }

    /// A caller that has been welcomed with the token of this field of the `listening` event.
    pub fn enter(server: &Server, link: &str, mode: Mode, encoding: Encoding) -> Self {
        let mut caller = Self::dial(server, &[]).unwrap();
        caller.encoding = encoding;
        caller.greet(server.said(link), mode).unwrap();
        caller
    }
}

impl<S: Read + Write> Caller<S> {
    pub fn over(stream: S, host: &str, headers: Headers) -> Result<Self, u16> {
        Self::to(stream, &format!("ws://{host}/ws"), headers)
    }

    fn to(stream: S, url: &str, headers: Headers) -> Result<Self, u16> {
        let mut request = url.into_client_request().unwrap();
        for &(name, value) in headers {
            request.headers_mut().insert(name, value.parse().unwrap());
        }
        let encoding = Encoding::Json;
        match tungstenite::client(request, stream) {
            Ok((socket, _)) => Ok(Self { socket, encoding }),
            Err(HandshakeError::Failure(Error::Http(answer))) => Err(answer.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    pub fn greet(&mut self, link: &str, mode: Mode) -> Result<(), Dismissal> {
        self.say(&ClientMessage::Hello(hello(link, mode)));
        match self.hear() {
            ServerMessage::Welcome(_) => Ok(()),
            ServerMessage::Dismissed(dismissal) => Err(dismissal),
            other => panic!("{other:?}"),
        }
    }

    pub fn say(&mut self, message: &ClientMessage) {
        let payload = self.encoding.encode_client(message).unwrap();
        self.send(payload);
    }

    pub fn send(&mut self, payload: impl Into<Vec<u8>>) {
        let message = match self.encoding {
            Encoding::Json => Message::text(String::from_utf8(payload.into()).unwrap()),
            _ => Message::binary(payload.into()),
        };
        self.socket.send(message).unwrap();
    }

    /// The next payload, or else the reason of the close. Asserts its type.
    pub fn payload(&mut self) -> Result<Vec<u8>, String> {
        let began = Instant::now();
        loop {
            assert!(began.elapsed() < PATIENCE, "only pings come");
            match self.socket.read().unwrap() {
                Message::Ping(_) | Message::Pong(_) => {}
                Message::Close(close) => return Err(close.unwrap().reason.to_string()),
                message => {
                    assert_eq!(message.is_text(), self.encoding == Encoding::Json);
                    return Ok(message.into_data().into());
                }
            }
        }
    }

    pub fn hear(&mut self) -> ServerMessage {
        let payload = self.payload().expect("the server has closed");
        self.encoding.decode_server(&payload).unwrap()
    }

    /// Passes over messages until `pick` takes one.
    pub fn hear_until<T>(&mut self, mut pick: impl FnMut(ServerMessage) -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            assert!(began.elapsed() < PATIENCE, "it does not come");
            if let Some(picked) = pick(self.hear()) {
                return picked;
            }
        }
    }

    /// The next message's name and body, whether the protocol has it or not.
    pub fn hear_json(&mut self) -> (String, Value) {
        let payload = self.payload().expect("the server has closed");
        let message: serde_json::Map<_, _> = serde_json::from_slice(&payload).unwrap();
        message.into_iter().next().unwrap()
    }

    /// Asserts that the close follows it.
    pub fn dismissal(&mut self) -> Dismissal {
        let dismissal = self.hear_until(|message| match message {
            ServerMessage::Dismissed(dismissal) => Some(dismissal),
            _ => None,
        });
        assert_eq!(self.payload(), Err(String::new()));
        dismissal
    }
}
