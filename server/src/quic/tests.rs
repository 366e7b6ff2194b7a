//! The listener, between a mock of the matches and a client that speaks bare QUIC.

mod lanes;
mod limits;
mod transport;

use std::fs;
use std::net::{Ipv4Addr, UdpSocket};
use std::time::{Duration, Instant};

use phalanx_protocol::endpoint;
use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{
    ALPN, ClientMessage, Dismissal, Encoding, FrameReader, Hello, MatchId, SERVER_NAME, Secret,
    ServerMessage, Token,
};
use phalanx_sim::Game;
use quinn::crypto::rustls::QuicClientConfig;
use quinn::{ClientConfig, Connection, ConnectionError, RecvStream, SendStream};
use rcgen::{CertificateParams, KeyPair};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::*;
use crate::gateway::{ClientEvent, Encoded, Inbox, Outbox};

/// Only ends a test that hangs.
const PATIENCE: Duration = Duration::from_secs(120);
const LOOPBACK: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

/// Matches 1 and 2, which pass on what they get with their number.
struct Matches(UnboundedSender<(u64, ClientEvent)>);

impl Router for Matches {
    fn route(&self, MatchId(id): MatchId) -> Result<Inbox, Dismissal> {
        let events = self.0.clone();
        match id {
            1 | 2 => Ok(Arc::new(move |_, event| events.send((id, event)).is_ok())),
            _ => Err(Dismissal::NoMatch),
        }
    }
}

struct Rig {
    listener: Listener,
    gateway: Arc<Gateway>,
    events: UnboundedReceiver<(u64, ClientEvent)>,
    client: ClientConfig,
    settings: NetworkSettings,
    data: TempDir,
}

/// The listener has a runtime of its own, so that dropping it never blocks the test's.
fn run(change: impl FnOnce(&mut NetworkSettings), test: impl AsyncFnOnce(&mut Rig)) {
    let server = Runtime::new().unwrap();
    let client = Runtime::new().unwrap();
    let mut rig = Rig::new(server.handle(), change);
    let limited = async { tokio::time::timeout(PATIENCE, test(&mut rig)).await };
    client.block_on(limited).expect("the test hangs");
}

/// Runs `test` on one thread with the listener, so that it may [`fast_forward`] their clock.
fn run_with_clock(change: impl FnOnce(&mut NetworkSettings), test: impl AsyncFnOnce(&mut Rig)) {
    let mut tokio = tokio::runtime::Builder::new_current_thread();
    let tokio = tokio.enable_all().build().unwrap();
    let mut rig = Rig::new(tokio.handle(), change);
    let limited = async { tokio::time::timeout(PATIENCE, test(&mut rig)).await };
    tokio.block_on(limited).expect("the test hangs");
}

/// Awaits `future` while the clock jumps ahead. A paused clock would not wait for the sockets, so
/// between the jumps it runs.
async fn fast_forward<T>(future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    loop {
        if let Ok(output) = tokio::time::timeout(Duration::from_millis(2), &mut future).await {
            return output;
        }
        tokio::time::pause();
        tokio::time::advance(Duration::from_millis(100)).await;
        tokio::time::resume();
    }
}

type Events = UnboundedReceiver<(u64, ClientEvent)>;

fn bind(
    tokio: &Handle,
    settings: &NetworkSettings,
    data: &TempDir,
) -> io::Result<(Listener, Arc<Gateway>, Events)> {
    let identity = Identity::open(data.path(), None, None).unwrap();
    let (sender, events) = unbounded_channel();
    let gateway = Gateway::new(settings);
    let matches = Arc::new(Matches(sender));
    let listener = Listener::bind(tokio, settings, &identity, gateway.clone(), matches)?;
    Ok((listener, gateway, events))
}

/// Puts a key into the server's folder, and gives a client that trusts it.
fn trusting_client(data: &TempDir) -> ClientConfig {
    let key = KeyPair::generate().unwrap();
    fs::write(data.path().join("server.key"), key.serialize_pem()).unwrap();
    let names = CertificateParams::new([SERVER_NAME.to_owned()]).unwrap();
    let mut roots = rustls::RootCertStore::empty();
    roots.add(names.self_signed(&key).unwrap().into()).unwrap();
    let mut tls = rustls::ClientConfig::builder_with_provider(crate::tls::provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.to_vec()];
    ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()))
}

impl Rig {
    fn new(tokio: &Handle, change: impl FnOnce(&mut NetworkSettings)) -> Self {
        let data = tempfile::tempdir().unwrap();
        let client = trusting_client(&data);
        let mut settings = NetworkSettings::new(LOOPBACK.into());
        change(&mut settings);
        let (listener, gateway, events) = bind(tokio, &settings, &data).unwrap();
        Self {
            listener,
            gateway,
            events,
            client,
            settings,
            data,
        }
    }

    async fn dial(&self) -> Result<Caller, ConnectionError> {
        let endpoint = client_endpoint();
        let address = self.listener.address;
        let connecting = endpoint.connect_with(self.client.clone(), address, SERVER_NAME);
        let connection = connecting.unwrap().await?;
        let (send, receive) = connection.open_bi().await?;
        Ok(Caller {
            endpoint,
            connection,
            send,
            main: Frames::new(receive),
        })
    }

    async fn greet(&self, id: u64) -> Caller {
        let mut caller = self.dial().await.unwrap();
        caller.say(&hello(id)).await;
        caller
    }

    /// A caller whose hello has reached match `id`.
    async fn enter(&mut self, id: u64) -> (Caller, Outbox) {
        let caller = self.greet(id).await;
        let (reached, event) = self.events.recv().await.unwrap();
        let ClientEvent::Opened(outbox) = event else {
            panic!("something came before the outbox");
        };
        assert_eq!((reached, self.message().await), (id, hello(id)));
        (caller, outbox)
    }

    async fn next(&mut self) -> ClientEvent {
        self.events.recv().await.unwrap().1
    }

    async fn message(&mut self) -> ClientMessage {
        match self.next().await {
            ClientEvent::Message(message, _permit) => message,
            _ => panic!("something other than a message came"),
        }
    }

    async fn fault(&mut self) -> String {
        match self.next().await {
            ClientEvent::Fault(dismissal) => dismissal.to_string(),
            _ => panic!("something other than a fault came"),
        }
    }

    fn refusals(&self, name: &str) -> u64 {
        let refusals = self.gateway.counters.stats().refusals;
        refusals.get(name).copied().unwrap_or(0)
    }
}

struct Caller {
    endpoint: Endpoint,
    connection: Connection,
    send: SendStream,
    main: Frames,
}

impl Caller {
    async fn say(&mut self, message: &ClientMessage) {
        let frame = message.to_frame().unwrap();
        self.send.write_all(&frame).await.unwrap();
    }

    async fn dismissal(&mut self) -> Dismissal {
        let Some(ServerMessage::Dismissed(dismissal)) = self.main.next().await else {
            panic!("the caller was not dismissed");
        };
        assert_eq!(self.main.next().await, None);
        dismissal
    }
}

struct Frames(RecvStream, FrameReader);

impl Frames {
    fn new(stream: RecvStream) -> Self {
        Self(stream, FrameReader::default())
    }

    async fn next(&mut self) -> Option<ServerMessage> {
        loop {
            if let Some(payload) = self.1.next_frame(SERVER_FRAME_BYTES).unwrap() {
                return Some(ServerMessage::decode(payload).unwrap());
            }
            let chunk = self.0.read_chunk(usize::MAX, true).await.unwrap()?;
            self.1.push(&chunk.bytes);
        }
    }
}

fn hello(id: u64) -> ClientMessage {
    let secret = Secret([7; 16]);
    let token = Token {
        match_id: MatchId(id),
        secret,
    };
    ClientMessage::Hello(Hello::replica(
        &Game::builder("mock", 1).build().unwrap(),
        token,
        secret,
    ))
}

fn encoded(message: &ServerMessage) -> Encoded {
    Encoded::new(message, Encoding::Bincode).unwrap()
}

fn order(sequence: u32, bytes: usize) -> ClientMessage {
    let bytes = vec![0; bytes];
    ClientMessage::Order { sequence, bytes }
}

async fn until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[test]
fn a_hello_reaches_the_match_that_it_names_or_is_told_that_there_is_none() {
    run(
        |_| {},
        async |rig| {
            let _entered = (rig.enter(2).await, rig.enter(1).await);
            assert_eq!(rig.greet(3).await.dismissal().await, Dismissal::NoMatch);
            assert!(rig.events.is_empty());
            assert_eq!(rig.refusals("no_match"), 1);
        },
    );
}

#[test]
fn a_changed_address_keeps_the_connection() {
    run(
        |_| {},
        async |rig| {
            let (mut caller, outbox) = rig.enter(1).await;
            // A client may move only once its handshake has been confirmed.
            until(|| caller.connection.stats().frame_rx.handshake_done > 0).await;
            let before = outbox.meter.stats().address;
            endpoint::rebind(&caller.endpoint, || UdpSocket::bind(LOOPBACK)).unwrap();
            let moved_to = caller.endpoint.local_addr().unwrap();
            assert_ne!(before, moved_to);
            caller.say(&order(1, 1)).await;
            assert_eq!(rig.message().await, order(1, 1));
            let answer = ServerMessage::Receipts(Vec::new());
            assert!(outbox.send(&encoded(&answer)));
            assert_eq!(caller.main.next().await, Some(answer));
            until(|| outbox.meter.stats().address == moved_to).await;
        },
    );
}

#[test]
fn the_totals_keep_what_closed_connections_carried() {
    run(
        |_| {},
        async |rig| {
            let (mut caller, outbox) = rig.enter(1).await;
            caller.say(&order(0, 100_000)).await;
            rig.message().await;
            let open = rig.gateway.counters.stats();
            assert!(open.connections == 1 && open.received_bytes > 100_000 && open.sent_bytes > 0);
            assert!(outbox.meter.stats().received_bytes >= open.received_bytes);
            caller.connection.close(VarInt::from_u32(0), b"");
            assert!(matches!(rig.next().await, ClientEvent::Gone));
            until(|| rig.gateway.counters.stats().connections == 0).await;
            assert!(rig.gateway.counters.stats().received_bytes >= open.received_bytes);
        },
    );
}

#[test]
fn a_restarted_server_resets_the_connections_of_a_killed_one() {
    let killed = Runtime::new().unwrap();
    let restarted = Runtime::new().unwrap();
    let mut rig = Rig::new(killed.handle(), |_| {});
    let (mut caller, outbox) = restarted.block_on(rig.enter(1));
    restarted.block_on(until(|| {
        caller.connection.stats().frame_rx.handshake_done > 0
    }));
    rig.settings.listen = rig.listener.address;
    // Without its runtime, the listener cannot close its connections.
    drop(killed);
    drop((outbox, rig.listener, rig.gateway, rig.events));
    let _listener = bind(restarted.handle(), &rig.settings, &rig.data).unwrap();
    restarted.block_on(async {
        caller.say(&order(0, 100)).await;
        assert_eq!(caller.connection.closed().await, ConnectionError::Reset);
    });
}

fn client_endpoint() -> Endpoint {
    let bind = || UdpSocket::bind(LOOPBACK);
    endpoint::open(Default::default(), None, bind).unwrap()
}
