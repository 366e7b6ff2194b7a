//! JSON over QUIC, as a bot in another language speaks it.

use std::net::{Ipv4Addr, UdpSocket};
use std::sync::Arc;

use phalanx_protocol::{ALPN, ClientMessage, Mode, SERVER_NAME, endpoint};
use quinn::crypto::rustls::QuicClientConfig;
use quinn::{ClientConfig, Connection, ConnectionError, EndpointConfig, RecvStream, SendStream};
use serde_json::{Value, json};

use crate::caller::hello;
use crate::server::Server;
use phalanx_testkit::PATIENCE;

struct Bot {
    connection: Connection,
    send: SendStream,
    receive: RecvStream,
}

pub async fn connect(
    server: &Server,
    mut tls: rustls::ClientConfig,
) -> Result<Connection, ConnectionError> {
    tls.alpn_protocols = vec![ALPN.to_vec()];
    let config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
    let bind = || UdpSocket::bind((Ipv4Addr::LOCALHOST, 0));
    let endpoint = endpoint::open(EndpointConfig::default(), None, bind).unwrap();
    let address = server.said("address").parse().unwrap();
    let connecting = endpoint.connect_with(config, address, SERVER_NAME);
    connecting.unwrap().await
}

impl Bot {
    async fn dial(server: &Server, tls: rustls::ClientConfig) -> Self {
        let connection = connect(server, tls).await.unwrap();
        let (send, receive) = connection.open_bi().await.unwrap();
        Self {
            connection,
            send,
            receive,
        }
    }

    async fn greet(server: &Server, tls: rustls::ClientConfig, mode: Mode) -> Self {
        let mut bot = Self::dial(server, tls).await;
        let hello = ClientMessage::Hello(hello(server.said("link"), mode));
        bot.say(&json!(hello).to_string()).await;
        bot.say(r#"{"Request":{"Ready":true}}"#).await;
        bot
    }

    async fn say(&mut self, text: &str) {
        let frame = [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
        self.send.write_all(&frame).await.unwrap();
    }

    /// The body of the next message with this name.
    async fn hear(&mut self, name: &str) -> Value {
        loop {
            let mut length = [0; 4];
            self.receive.read_exact(&mut length).await.unwrap();
            let mut payload = vec![0; u32::from_le_bytes(length) as usize];
            self.receive.read_exact(&mut payload).await.unwrap();
            if let Some(body) = serde_json::from_slice::<Value>(&payload).unwrap().get(name) {
                return body.clone();
            }
        }
    }
}

fn run(test: impl Future<Output = ()>) {
    let limited = async { tokio::time::timeout(PATIENCE, test).await };
    let network = tokio::runtime::Runtime::new().unwrap();
    network.block_on(limited).expect("the test hangs");
}

#[test]
fn a_replica_in_json_gets_every_turn_and_no_datagram() {
    let (server, tls) = Server::with_known_key("--ticks 20 --bot 1=idle");
    run(async {
        let mut bot = Bot::greet(&server, tls, Mode::Replica).await;
        for tick in 1..=20 {
            assert_eq!(bot.hear("Turn").await["tick"], tick);
        }
        assert_eq!(bot.hear("End").await["tick"], 20);
        assert_eq!(bot.connection.stats().frame_rx.datagram, 0);
    });
}

#[test]
fn a_seat_of_a_stepped_match_is_read_as_fast_as_it_sends() {
    let (server, tls) = Server::with_known_key("--step 15 --step-timeout 1h --bot 1=idle");
    run(async {
        let mut bot = Bot::greet(&server, tls, Mode::Thin).await;
        assert_eq!(bot.hear("View").await["tick"], 0);
        let (padded, count) = crate::limits::beyond_patience();
        for _ in 0..count {
            bot.say(&padded).await;
        }
        bot.say(r#"{"Step":0}"#).await;
        assert_eq!(bot.hear("View").await["tick"], 15);
    });
}

#[test]
fn a_bad_hello_in_json_is_answered_in_json() {
    let (server, tls) = Server::with_known_key("");
    let too_long = format!("{{{}}}", " ".repeat(2000));
    run(async {
        for (hello, dismissal) in [
            (r#"{"Hello":{"protocol":9}}"#, "Protocol"),
            (r#"{"Hello":"#, "Violation"),
            (r#""Leave""#, "Violation"),
            (&too_long, "Violation"),
        ] {
            let mut bot = Bot::dial(&server, tls.clone()).await;
            bot.say(hello).await;
            assert!(bot.hear("Dismissed").await.get(dismissal).is_some());
        }
    });
}
