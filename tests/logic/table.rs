//! A match, its journal and its clients, with every message passing through its real encoding.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use phalanx_client::{ClientError, Replica, ReplicaSettings};
use phalanx_protocol::replay::{Playback, Writer};
use phalanx_protocol::{
    ClientMessage, Dismissal, Entry, Hello, Receipt, Refusal, ServerMessage, Token,
};
use phalanx_server::{ClientId, Event, Match, MatchSettings, Output};
use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
use phalanx_sim::{Entity, Fx, Game, Kernel, KindId, PlayerId, Runtime, Tick, Tuning, Vec2, World};

pub const TOKEN: Token = Token([7; 16]);

pub fn point(x: i16, y: i16) -> Vec2 {
    Vec2 {
        x: Fx::int(x.into()),
        y: Fx::int(y.into()),
    }
}

pub fn runtime() -> Runtime {
    Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap()
}

/// Two players with 12 units each, on either side of a wall with a gap.
pub fn setup() -> Setup {
    let mut map = Map::open(48, 32, Fx::ONE).unwrap();
    (6..32).for_each(|row| map.block(24, row));
    let army = |player, x| Spawn {
        player: PlayerId(player),
        kind: KindId(0),
        count: 12,
        at: point(x, 20),
        spread: None,
    };
    let mut setup = Setup::new(map);
    setup.players = 2;
    setup.kinds = vec![Kind::new("runner", Fx::ratio(1, 2), Fx::int(6))];
    setup.spawns = vec![army(0, 10), army(1, 38)];
    setup
}

#[derive(Default)]
pub struct Peer {
    /// Without these the peer only listens, and the test speaks for it.
    settings: Option<ReplicaSettings>,
    on_the_way: VecDeque<ServerMessage>,
    pub replica: Option<Replica>,
    pub received: Vec<ServerMessage>,
    /// The receipts that its replica has given out.
    pub learnt: Vec<Receipt>,
    pub failure: Option<ClientError>,
    pub frozen: bool,
    pub closed: bool,
}

impl Peer {
    pub fn dismissal(&self) -> Option<&Dismissal> {
        match self.received.last() {
            Some(ServerMessage::Dismissed(dismissal)) if self.closed => Some(dismissal),
            _ => None,
        }
    }

    /// The player and the sequence number of each order that came in a turn.
    pub fn relayed(&self) -> Vec<(u16, u32)> {
        let entries = self.received.iter().flat_map(|message| match message {
            ServerMessage::Turn(turn) => &turn.entries[..],
            _ => &[],
        });
        let numbers = |entry: &Entry| match entry {
            Entry::Order {
                player, sequence, ..
            } => Some((player.0, *sequence)),
            _ => None,
        };
        entries.filter_map(numbers).collect()
    }

    /// The receipts that the server has sent it.
    pub fn receipts(&self) -> Vec<Receipt> {
        let receipts = self.received.iter().flat_map(|message| match message {
            ServerMessage::Receipts(receipts) => &receipts[..],
            _ => &[],
        });
        receipts.cloned().collect()
    }

    pub fn refused(&self) -> Vec<(u32, Refusal)> {
        let refusal = |receipt: Receipt| Some((receipt.sequence, receipt.outcome.err()?));
        self.receipts().into_iter().filter_map(refusal).collect()
    }
}

/// Clients are numbered as they connect, so the first two have the seats of their numbers.
pub struct Table {
    pub game: Game,
    pub now: Instant,
    pub hosted: Match,
    pub peers: Vec<Peer>,
    pub events: Vec<Event>,
    journal: Writer<Vec<u8>>,
}

impl Table {
    pub fn new(tick_limit: Option<u32>) -> Self {
        Self::of(phalanx_game::standard(), tick_limit)
    }

    pub fn of(game: Game, tick_limit: Option<u32>) -> Self {
        Self::with(game, setup(), tick_limit)
    }

    pub fn with(game: Game, setup: Setup, tick_limit: Option<u32>) -> Self {
        let world = World::new(&game, Arc::new(setup), &runtime()).unwrap();
        let mut settings = MatchSettings::default();
        settings.tick_limit = tick_limit.map(Tick);
        let hosted = Match::new(world, TOKEN, settings).unwrap();
        let journal = Writer::create(Vec::new(), hosted.header()).unwrap();
        Self {
            game,
            now: Instant::now(),
            hosted,
            peers: Vec::new(),
            events: Vec::new(),
            journal,
        }
    }

    pub fn hello(&self) -> Hello {
        Hello::replica(&self.game, TOKEN)
    }

    /// Connects a client that says `first` and then nothing by itself.
    pub fn connect(&mut self, first: ClientMessage) -> usize {
        self.add(Peer::default(), first)
    }

    /// Seats a client that says nothing by itself.
    pub fn seat(&mut self) -> usize {
        self.connect(ClientMessage::Hello(self.hello()))
    }

    /// Seats a real replica.
    pub fn join(&mut self, bot: Option<&str>, corrupt: Option<u32>) -> usize {
        let mut settings = ReplicaSettings::default();
        settings.bot = bot.map(str::to_owned);
        settings.corrupt = corrupt.map(Tick);
        let peer = Peer {
            settings: Some(settings),
            ..Peer::default()
        };
        self.add(peer, ClientMessage::Hello(self.hello()))
    }

    pub fn say(&mut self, client: usize, message: ClientMessage) {
        self.hand_over(client, &message);
        self.settle();
    }

    pub fn order(&mut self, client: usize, sequence: u32, bytes: &[u8]) {
        self.say(
            client,
            ClientMessage::Order {
                sequence,
                bytes: bytes.to_vec(),
            },
        );
    }

    /// Gives an order through a client's replica.
    pub fn give(&mut self, client: usize, bytes: &[u8]) {
        let replica = self.peers[client].replica.as_mut().unwrap();
        replica.order(bytes.to_vec()).unwrap();
        let message = replica.poll_transmit().unwrap();
        self.say(client, message);
    }

    pub fn disconnect(&mut self, client: usize) {
        self.hosted.handle_disconnect(ClientId(client as u64));
        self.settle();
    }

    /// Moves the clock on to each of the next `times` timeouts, or past all that there are.
    pub fn advance(&mut self, times: u32) {
        for _ in 0..times {
            let Some(due) = self.hosted.poll_timeout() else {
                return;
            };
            self.now = self.now.max(due);
            self.hosted.handle_timeout(self.now);
            self.settle();
        }
    }

    /// Passes messages on until nobody has more to say.
    pub fn settle(&mut self) {
        loop {
            self.carry_out();
            self.hosted.simulate();
            self.carry_out();
            if (0..self.peers.len())
                .filter(|&client| self.deliver(client))
                .count()
                == 0
            {
                return;
            }
        }
    }

    pub fn tick(&self) -> u32 {
        self.hosted.world().tick().0
    }

    pub fn units(&self, player: u16) -> Vec<Entity> {
        let bodies = self
            .hosted
            .world()
            .bodies()
            .filter(|body| body.player().0 == player);
        bodies.map(|body| body.entity()).collect()
    }

    /// Asserts that the journal verifies, and that it and these clients end as the server did.
    pub fn assert_all_agree(&self, clients: &[usize]) {
        let end = self.hosted.end().expect("the match is over");
        let mut playback =
            Playback::open(&self.journal.get_ref()[..], &self.game, &runtime()).unwrap();
        while playback.advance().unwrap() {}
        assert_eq!(playback.end(), Some(end));
        for &client in clients {
            assert_eq!(
                self.peers[client].replica.as_ref().unwrap().end(),
                Some(end)
            );
            assert_eq!(
                self.hosted.standings().nth(client).unwrap().agreed,
                Some(end.tick)
            );
        }
    }

    fn add(&mut self, peer: Peer, first: ClientMessage) -> usize {
        self.peers.push(peer);
        let client = self.peers.len() - 1;
        self.say(client, first);
        client
    }

    fn hand_over(&mut self, client: usize, message: &ClientMessage) {
        if self.peers[client].closed {
            return;
        }
        let id = ClientId(client as u64);
        match ClientMessage::decode(&message.to_frame().unwrap()[4..]) {
            Ok(message) => self.hosted.handle_message(self.now, id, message),
            Err(error) => self.hosted.handle_fault(id, error.into()),
        }
        self.carry_out();
    }

    fn carry_out(&mut self) {
        while let Some(output) = self.hosted.poll_output() {
            match output {
                Output::RecordTurn(turn) => self.journal.turn(&turn).unwrap(),
                Output::RecordEnd(end) => self.journal.end(&end).unwrap(),
                Output::Send { to, message } => {
                    let message = ServerMessage::decode(&message.to_frame().unwrap()[4..]).unwrap();
                    for ClientId(client) in to {
                        self.peers[client as usize]
                            .on_the_way
                            .push_back(message.clone());
                    }
                }
                Output::Close(ClientId(client)) => self.peers[client as usize].closed = true,
                Output::Event(event) => self.events.push(event),
                other => panic!("the table cannot carry out {other:?}"),
            }
        }
    }

    /// Gives a client its next message, and says whether there was one.
    fn deliver(&mut self, client: usize) -> bool {
        let peer = &mut self.peers[client];
        let Some(message) = peer.on_the_way.pop_front_if(|_| !peer.frozen) else {
            return false;
        };
        peer.received.push(message.clone());
        let (Some(settings), None) = (&peer.settings, &peer.failure) else {
            return true;
        };
        peer.failure = match &mut peer.replica {
            Some(replica) => replica
                .handle_message(message)
                .map(|event| peer.learnt.extend_from_slice(event.receipts()))
                .err(),
            None => Replica::new(message, &self.game, &runtime(), settings)
                .map(|replica| peer.replica = Some(replica))
                .err(),
        };
        let mut answers: Vec<_> =
            std::iter::from_fn(|| peer.replica.as_mut()?.poll_transmit()).collect();
        answers.extend(
            peer.replica
                .as_ref()
                .and_then(Replica::end)
                .map(|_| ClientMessage::Leave),
        );
        answers
            .iter()
            .for_each(|answer| self.hand_over(client, answer));
        true
    }
}
