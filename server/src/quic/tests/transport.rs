//! What the transport's settings do on a link without loss, in memory and in virtual time.

use std::collections::VecDeque;

use quinn::congestion::Cubic;
use quinn_proto::{Connection, DatagramEvent, Endpoint, ServerConfig};

use super::*;
use crate::quic::transport::transport;

const STEP: Duration = Duration::from_millis(1);
const STEPS_PER_TICK: u32 = 33;

/// The server or the client.
struct Side {
    endpoint: Endpoint,
    connection: Option<Connection>,
    /// The packets on their way here, each with its time of arrival.
    inbox: VecDeque<(Instant, Vec<u8>)>,
}

impl Side {
    fn new(server: Option<Arc<ServerConfig>>) -> Self {
        Self {
            endpoint: Endpoint::new(Arc::default(), server, false, None),
            connection: None,
            inbox: VecDeque::new(),
        }
    }

    fn connection(&mut self) -> &mut Connection {
        self.connection.as_mut().unwrap()
    }

    /// Gives the packets that it sends.
    fn step(&mut self, now: Instant) -> Vec<Vec<u8>> {
        let mut buffer = Vec::new();
        while let Some((_, packet)) = self.inbox.pop_front_if(|(due, _)| *due <= now) {
            let packet = packet[..].into();
            match self
                .endpoint
                .handle(now, nowhere(), None, None, packet, &mut buffer)
            {
                Some(DatagramEvent::ConnectionEvent(_, event)) => {
                    self.connection().handle_event(event)
                }
                Some(DatagramEvent::NewConnection(incoming)) => {
                    let accepted = self.endpoint.accept(incoming, now, &mut buffer, None);
                    self.connection = Some(accepted.unwrap().1);
                }
                _ => {}
            }
        }
        let mut packets = Vec::new();
        if let Some(connection) = &mut self.connection {
            connection.handle_timeout(now);
            while connection.poll_transmit(now, 1, &mut buffer).is_some() {
                packets.push(std::mem::take(&mut buffer));
            }
        }
        packets
    }
}

/// No socket is opened, so both sides can have this address.
fn nowhere() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 1).into()
}

struct Pair {
    server: Side,
    client: Side,
    now: Instant,
    round_trip: Duration,
}

impl Pair {
    fn connect(congestion: CongestionControl, round_trip: Duration) -> Self {
        let data = tempfile::tempdir().unwrap();
        let client = trusting_client(&data);
        let identity = Identity::open(data.path(), None, None).unwrap();
        let mut settings = NetworkSettings::new(nowhere());
        settings.congestion = congestion;
        let mut server = ServerConfig::with_crypto(identity.tls);
        server.transport_config(Arc::new(transport(&settings)));
        let mut pair = Self {
            server: Side::new(Some(Arc::new(server))),
            client: Side::new(None),
            now: Instant::now(),
            round_trip,
        };
        let dialled = pair
            .client
            .endpoint
            .connect(pair.now, client, nowhere(), SERVER_NAME);
        pair.client.connection = Some(dialled.unwrap().1);
        pair.run(1000);
        pair
    }

    fn run(&mut self, steps: u32) {
        for _ in 0..steps {
            self.now += STEP;
            let due = self.now + self.round_trip / 2;
            for packet in self.server.step(self.now) {
                self.client.inbox.push_back((due, packet));
            }
            for packet in self.client.step(self.now) {
                self.server.inbox.push_back((due, packet));
            }
        }
    }

    /// Sends a packet in each of so many ticks, and gives the number that the client sends back.
    fn send_turns(&mut self, turns: u64) -> u64 {
        let before = self.client.connection().stats().udp_tx.datagrams;
        for _ in 0..turns {
            self.server.connection().ping();
            self.run(STEPS_PER_TICK);
        }
        self.client.connection().stats().udp_tx.datagrams - before
    }
}

#[test]
fn one_acknowledgement_answers_as_many_turns_as_the_round_trip_allows() {
    for (round_trip, turns_each) in [(2, 1), (50, 2), (150, 3)] {
        let mut pair = Pair::connect(CongestionControl::Delay, round_trip * STEP);
        pair.send_turns(30);
        assert_eq!(pair.send_turns(300), 300 / turns_each, "{round_trip} ms");
        assert_eq!(pair.server.connection().stats().path.lost_packets, 0);
    }
}

#[test]
fn a_connection_has_the_chosen_congestion_control() {
    for chosen in [CongestionControl::Delay, CongestionControl::Cubic] {
        let mut pair = Pair::connect(chosen, 2 * STEP);
        let control = pair.server.connection().congestion_state().clone_box();
        let is_cubic = control.into_any().is::<Cubic>();
        assert_eq!(is_cubic, chosen == CongestionControl::Cubic);
    }
}
