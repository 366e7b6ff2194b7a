//! A WebSocket's timing, between a mock of a match and a client in memory, under a paused clock.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use phalanx_protocol::{ClientMessage, Dismissal, Encoding, Hello, MatchId, Mode, Secret};
use tokio::io::{AsyncReadExt, DuplexStream, duplex};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, timeout};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{WebSocketStream, client_async};

use super::*;
use crate::gateway::{ClientEvent, Inbox, Outbox};
use crate::limits::{IDLE_TIME, MAIN_BYTES_PER_SECOND, MESSAGES_PER_SECOND, READ_BURST};
use crate::post_game::PostGameLobby;

const SEEN: &str = r#"{"Seen":{}}"#;
const LEAVE: &str = r#""Leave""#;

/// A match that passes on its clients' events.
struct MockMatch(UnboundedSender<ClientEvent>);

impl Router for MockMatch {
    fn route(&self, _: MatchId) -> Result<Inbox, Dismissal> {
        let events = self.0.clone();
        Ok(Arc::new(move |_, event| events.send(event).is_ok()))
    }
}

impl Archive for MockMatch {
    fn lobby(&self, _: MatchId) -> Result<Arc<PostGameLobby>, Dismissal> {
        Err(Dismissal::NoMatch)
    }

    fn replay(&self, _: MatchId) -> Result<ReplayLoan, Dismissal> {
        Err(Dismissal::NoMatch)
    }
}

/// A client whose hello has reached the match, and the match's end of its connection.
struct Connected {
    socket: WebSocketStream<DuplexStream>,
    events: UnboundedReceiver<ClientEvent>,
    outbox: Outbox,
    _keeps_open: watch::Sender<()>,
}

async fn connect() -> Connected {
    let address = settings::DEFAULT_ADDRESS;
    let settings = WebSettings::new(&[]);
    let (sender, mut events) = unbounded_channel();
    let mock = Arc::new(MockMatch(sender));
    let (keeps_open, closing) = watch::channel(());
    let state = Arc::new(WebState {
        page: Page::new(settings.files),
        origins: Origins::new(&settings.url(address, None), &[], address.port()),
        settings,
        tls: None,
        plain: None,
        gateway: Gateway::new(&NetworkSettings::new(address)),
        backend: Backend::Matches(mock.clone(), PostGamePages::new(mock)),
        closing,
        _in_use: mpsc::channel().0,
    });
    // The pipe holds all that a test sends, so no write waits for the server.
    let (near, far) = duplex(16 << 20);
    tokio::spawn(async move { listener::serve_http(far, address, &state).await });
    let (mut socket, _) = client_async("ws://localhost/ws", near).await.unwrap();
    let secret = Secret([7; 16]);
    let match_id = MatchId(1);
    let hello = ClientMessage::Hello(Hello::new(Mode::Thin, Token { match_id, secret }, secret));
    let hello = String::from_utf8(Encoding::Json.encode_client(&hello).unwrap());
    socket.send(Message::text(hello.unwrap())).await.unwrap();
    let Some(ClientEvent::Opened(outbox)) = events.recv().await else {
        panic!("something came before the outbox");
    };
    assert!(matches!(
        events.recv().await,
        Some(ClientEvent::Message(..))
    ));
    Connected {
        socket,
        events,
        outbox,
        _keeps_open: keeps_open,
    }
}

impl Connected {
    /// Sends a last message, and returns when the match has got it and all before it.
    async fn catch_up(&mut self) {
        self.socket.send(Message::text(LEAVE)).await.unwrap();
        loop {
            match self.events.recv().await {
                Some(ClientEvent::Message(ClientMessage::Leave, _)) => return,
                Some(ClientEvent::Message(..)) => {}
                _ => panic!("the connection has ended"),
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_flood_of_messages_bytes_or_pings_is_read_at_its_rate() {
    let excess = Duration::from_secs(2);
    let seconds = (READ_BURST + excess).as_secs() as u32;
    let padding = " ".repeat(MAIN_BYTES_PER_SECOND as usize / 4 - SEEN.len());
    for (message, per_second) in [
        (Message::text(SEEN), MESSAGES_PER_SECOND),
        (Message::text(SEEN.to_owned() + &padding), 4),
        (Message::Ping("".into()), MESSAGES_PER_SECOND),
    ] {
        let mut client = connect().await;
        let began = Instant::now();
        for _ in 0..seconds * per_second {
            client.socket.feed(message.clone()).await.unwrap();
        }
        client.catch_up().await;
        let took = began.elapsed();
        assert!(took >= excess && took < excess * 11 / 10, "{took:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_socket_that_answers_no_ping_is_closed_after_the_idle_time() {
    let mut client = connect().await;
    let began = Instant::now();
    let event = timeout(2 * IDLE_TIME, client.events.recv()).await;
    assert!(matches!(event, Ok(Some(ClientEvent::Gone))));
    assert!(began.elapsed() >= IDLE_TIME);
    // A match drops the outbox of a client that has gone.
    drop(client.outbox);
    let mut rest = Vec::new();
    let closing = client.socket.get_mut().read_to_end(&mut rest);
    timeout(IDLE_TIME, closing).await.unwrap().unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_socket_that_only_answers_pings_is_kept() {
    let mut client = connect().await;
    let began = Instant::now();
    while began.elapsed() < 3 * IDLE_TIME {
        // Reading answers the pings.
        assert!(client.socket.next().await.unwrap().unwrap().is_ping());
    }
    client.catch_up().await;
}
