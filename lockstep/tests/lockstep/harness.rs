//! A match, its files and its clients on a perfect link. Every message passes its real encoding.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{iter, mem};

use phalanx_client::{ClientError, Replica, ReplicaSettings};
use phalanx_config::{Catalogue, Scenario};
use phalanx_lockstep::{
    ClientId, Command, CommandError, DesyncReport, Event, Match, MatchSecrets, MatchSettings,
    Output, Status,
};
use phalanx_protocol::{
    ClientMessage, Hello, Lane, MatchId, Request, SeatView, Secret, ServerMessage, Token,
};
use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
use phalanx_sim::{Entity, Fx, Game, KindId, PlayerId, Runtime, Tick, Vec2, World};

use crate::disk::Disk;
use crate::test_client::TestClient;

pub const SECRETS: MatchSecrets = MatchSecrets::new(MatchId(7), [7; 32], 0);

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub fn point(x: i16, y: i16) -> Vec2 {
    Vec2::int(x.into(), y.into())
}

/// Two players with 12 units each, on either side of a wall with a gap.
pub fn setup() -> Setup {
    let mut map = Map::open(48, 32, Fx::ONE).unwrap();
    (6..32).for_each(|row| map.block(24, row));
    let army = |player, x| Spawn::new(PlayerId(player), KindId(0), 12, point(x, 20));
    let mut setup = Setup::new(map);
    setup.players = 2;
    setup.kinds = vec![Kind::new("runner", Fx::ratio(1, 2), Fx::int(6))];
    setup.spawns = vec![army(0, 10), army(1, 38)];
    setup
}

/// The default settings, with an open invite.
pub fn settings(tick_limit: Option<u32>) -> MatchSettings {
    let mut settings = MatchSettings::default();
    settings.tick_limit = tick_limit.map(Tick);
    settings.open_invite = true;
    settings
}

/// What the other end would read.
pub fn through_the_wire(message: &ServerMessage) -> ServerMessage {
    let payload = match message.lane() {
        Lane::Datagram => message.to_datagram().unwrap(),
        _ => message.to_frame().unwrap().split_off(4),
    };
    ServerMessage::decode(&payload).unwrap()
}

/// A match and its clients. Connections are numbered as they come, so the first two have the seats of their numbers.
pub struct Harness {
    pub game: Game,
    pub now: Instant,
    pub hosted: Match,
    pub disk: Disk,
    pub clients: Vec<TestClient>,
    pub events: Vec<Event>,
    /// While this is there, jobs wait in it.
    pub held_jobs: Option<Vec<phalanx_lockstep::Job>>,
    /// A view that several clients share counts once.
    pub views_made: usize,
    epoch: u64,
}

impl Harness {
    pub fn new(tick_limit: Option<u32>) -> Self {
        Self::of(phalanx_game::standard(), tick_limit)
    }

    pub fn of(game: Game, tick_limit: Option<u32>) -> Self {
        Self::with(game, setup(), settings(tick_limit))
    }

    /// The standard game for so many players.
    pub fn custom(players: u16, change: impl FnOnce(&mut MatchSettings)) -> Self {
        let mut setup = setup();
        let mut settings = settings(None);
        setup.players = players;
        change(&mut settings);
        Self::with(phalanx_game::standard(), setup, settings)
    }

    /// Three players with 12 units each, of whom the last with any units wins.
    pub fn to_the_last(change: impl FnOnce(&mut MatchSettings)) -> Self {
        let text = r#"(
            map: Open(width: 128, height: 32), players: 3, victory: (elimination: Units),
            kinds: {"runner": (radius: 0.5, speed: 6)},
            spawns: [
                (player: 0, kind: "runner", count: 12, at: (10, 16)),
                (player: 1, kind: "runner", count: 12, at: (60, 16)),
                (player: 2, kind: "runner", count: 12, at: (110, 16)),
            ],
        )"#;
        let game = phalanx_game::standard();
        let scenario = Scenario::parse("three", text.as_bytes(), &game, &Catalogue::standard());
        let mut settings = settings(None);
        change(&mut settings);
        Self::with(game, scenario.unwrap().setup, settings)
    }

    pub fn with(game: Game, setup: Setup, settings: MatchSettings) -> Self {
        let world = World::new(&game, Arc::new(setup), &Runtime::default());
        Self::around(world.unwrap(), settings)
    }

    /// A lobby at whatever tick `world` is.
    pub fn around(world: World, settings: MatchSettings) -> Self {
        let now = Instant::now();
        let runtime = Runtime::default();
        let mut harness = Self {
            game: world.game().clone(),
            now,
            hosted: Match::open(now, world, &runtime, SECRETS, settings).unwrap(),
            disk: Disk::default(),
            clients: Vec::new(),
            events: Vec::new(),
            held_jobs: None,
            views_made: 0,
            epoch: 0,
        };
        harness.run_until_idle();
        harness.disk.sync();
        harness
    }

    /// Gives every seat that needs one a replica, which starts the match.
    pub fn started(mut self) -> Self {
        for _ in self.hosted.tokens().seats.iter().flatten() {
            self.join(None, None);
        }
        self
    }

    /// A login that no client has had.
    fn login(&self) -> Secret {
        Secret((self.clients.len() as u128).to_le_bytes())
    }

    pub fn hello(&self, token: Token) -> Hello {
        Hello::replica(&self.game, token, self.login())
    }

    pub fn open_token(&self) -> Token {
        self.hosted.tokens().open.unwrap()
    }

    pub fn seat_token(&self, player: usize) -> Token {
        self.hosted.tokens().seats[player].unwrap()
    }

    /// Connects a client that says `first` and then nothing by itself.
    pub fn connect(&mut self, first: ClientMessage) -> usize {
        self.clients.push(TestClient::default());
        self.send(self.clients.len() - 1, first);
        self.clients.len() - 1
    }

    pub fn send_hello(&mut self, token: Token) -> usize {
        self.connect(ClientMessage::Hello(self.hello(token)))
    }

    /// Seats a client that is ready, and says nothing by itself.
    pub fn seat(&mut self) -> usize {
        let client = self.send_hello(self.open_token());
        self.request(client, Request::Ready(true));
        client
    }

    /// Seats a real replica.
    pub fn join(&mut self, bot: Option<&str>, corrupt: Option<u32>) -> usize {
        self.join_with(self.open_token(), |settings| {
            settings.bot = bot.map(str::to_owned);
            settings.corrupt = corrupt.map(Tick);
        })
    }

    pub fn watch(&mut self) -> usize {
        self.join_with(self.hosted.tokens().spectator, |_| {})
    }

    pub fn join_with(&mut self, token: Token, change: impl FnOnce(&mut ReplicaSettings)) -> usize {
        let mut settings = ReplicaSettings::default();
        let runtime = Runtime::default();
        change(&mut settings);
        self.connect_replica(
            Replica::new(&self.game, &runtime, token, self.login(), &settings).unwrap(),
        )
    }

    /// Moves a client's replica to a new connection. The server is not told about the old one.
    pub fn reconnect(&mut self, client: usize) -> usize {
        let replica = self.clients[client].replica.take().unwrap();
        self.connect_replica(replica)
    }

    pub fn connect_replica(&mut self, mut replica: Replica) -> usize {
        replica.handle_connected(self.now);
        self.clients.push(TestClient {
            replica: Some(replica),
            ..TestClient::default()
        });
        self.run_until_idle();
        self.clients.len() - 1
    }

    pub fn send(&mut self, client: usize, message: ClientMessage) {
        self.deliver(client, &message);
        self.run_until_idle();
    }

    pub fn request(&mut self, client: usize, request: Request) {
        self.send(client, ClientMessage::Request(request));
    }

    pub fn order(&mut self, client: usize, sequence: u32, bytes: &[u8]) {
        let bytes = bytes.to_vec();
        self.send(client, ClientMessage::Order { sequence, bytes });
    }

    /// Gives an order through a client's replica. It is sent even if that is frozen.
    pub fn order_by_replica(&mut self, client: usize, bytes: &[u8]) {
        self.clients[client]
            .replica()
            .order(bytes.to_vec())
            .unwrap();
        self.transmit(client);
        self.run_until_idle();
    }

    pub fn command(&mut self, command: Command) -> Result<(), CommandError> {
        let outcome = self.hosted.handle_command(self.now, command);
        self.run_until_idle();
        outcome
    }

    /// What was on its way is lost.
    pub fn disconnect(&mut self, client: usize) {
        self.hosted
            .handle_disconnect(self.now, ClientId(client as u64));
        self.carry_out();
        self.clients[client].in_flight.clear();
        self.run_until_idle();
    }

    /// Kills the server, and resumes the match from its disk after a while.
    pub fn restart(&mut self, downtime: Duration) {
        for peer in &mut self.clients {
            peer.closed = true;
            peer.in_flight.clear();
            peer.replica
                .iter_mut()
                .for_each(Replica::handle_disconnected);
        }
        self.now += downtime;
        self.epoch += 1;
        self.hosted = self.disk.resume(self.now, &self.game, self.epoch).unwrap();
        self.run_until_idle();
    }

    /// Moves the clock on to each of the next `times` timeouts, or past all that there are.
    pub fn advance(&mut self, times: u32) {
        for _ in 0..times {
            let Some(due) = self.hosted.poll_timeout() else {
                return;
            };
            self.now = self.now.max(due);
            self.hosted.handle_timeout(self.now);
            self.run_until_idle();
        }
    }

    pub fn wait(&mut self, time: Duration) {
        let until = self.now + time;
        while self.hosted.poll_timeout().is_some_and(|due| due <= until) {
            self.advance(1);
        }
        self.now = until;
    }

    /// Passes messages on until nobody has more to say.
    pub fn run_until_idle(&mut self) {
        loop {
            self.carry_out();
            self.hosted.simulate();
            self.carry_out();
            if (0..self.clients.len())
                .filter(|&client| self.run(client))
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

    pub fn status(&self) -> Status {
        self.hosted.status(self.now)
    }

    pub fn view(&self, player: usize) -> SeatView {
        self.status().seats[player].seat.clone()
    }

    pub fn units(&self, player: u16) -> Vec<Entity> {
        let bodies = self.hosted.world().bodies();
        let own = bodies.filter(|body| body.player().0 == player);
        own.map(|body| body.entity()).collect()
    }

    pub fn desyncs(&self) -> Vec<&DesyncReport> {
        let reports = self.events.iter().filter_map(|event| match event {
            Event::Desync(report) => Some(&**report),
            _ => None,
        });
        reports.collect()
    }

    /// Asserts that the journal verifies, and that it and these clients end as the server did.
    pub fn assert_all_agree(&self, clients: &[usize]) {
        let end = self.hosted.end().expect("the match is over");
        assert_eq!(self.disk.verify(&self.game).as_ref(), Some(end));
        for &client in clients {
            let replica = self.clients[client].replica.as_ref().unwrap();
            assert_eq!(
                replica.end(),
                Some(end),
                "{:?}",
                self.clients[client].failure
            );
            if let Some(PlayerId(player)) = replica.player() {
                assert_eq!(
                    self.status().seats[usize::from(player)].agreed,
                    Some(end.tick)
                );
            }
        }
    }

    /// Stops the match, and then asserts the same.
    pub fn stop_and_agree(&mut self, clients: &[usize]) {
        self.command(Command::End).unwrap();
        self.assert_all_agree(clients);
    }

    fn deliver(&mut self, client: usize, message: &ClientMessage) {
        if self.clients[client].closed {
            return;
        }
        let id = ClientId(client as u64);
        match ClientMessage::decode(&message.to_frame().unwrap()[4..]) {
            Ok(message) => self.hosted.handle_message(self.now, id, message),
            Err(error) => self.hosted.handle_fault(self.now, id, error.into()),
        }
        self.carry_out();
    }

    fn carry_out(&mut self) {
        while let Some(output) = self.hosted.poll_output() {
            match output {
                Output::Store(write) => self.disk.store(write),
                Output::Send { to, message } => {
                    let message = through_the_wire(&message);
                    for ClientId(client) in to {
                        self.clients[client as usize]
                            .in_flight
                            .push_back(message.clone());
                    }
                }
                Output::View { to, view } => {
                    self.views_made += 1;
                    for (ClientId(client), number) in to {
                        let message = through_the_wire(&view.numbered(number));
                        self.clients[client as usize].in_flight.push_back(message);
                    }
                }
                Output::Close(ClientId(client)) => self.clients[client as usize].closed = true,
                Output::Job(job) => match &mut self.held_jobs {
                    Some(held) => held.push(job),
                    None => self.hosted.handle_done(self.now, job.run()),
                },
                Output::Event(event) => self.events.push(event),
                Output::Hurry(ClientId(client)) => {
                    self.clients[client as usize].is_unthrottled = true
                }
            }
        }
    }

    /// Lets a client take its messages and work them off. Says whether it sent any.
    fn run(&mut self, client: usize) -> bool {
        let peer = &mut self.clients[client];
        let now = self.now;
        if peer.frozen {
            return false;
        }
        let arrived = mem::take(&mut peer.in_flight);
        peer.received.extend(arrived.iter().cloned());
        let (Some(replica), None) = (&mut peer.replica, &peer.failure) else {
            return false;
        };

        peer.failure = work_off(replica, now, arrived, &mut peer.events).err();
        if replica.end().is_some() {
            replica.leave();
        }
        self.transmit(client)
    }

    fn transmit(&mut self, client: usize) -> bool {
        let replica = self.clients[client].replica();
        let said: Vec<_> = iter::from_fn(|| replica.poll_transmit()).collect();
        said.iter()
            .for_each(|message| self.deliver(client, message));
        !said.is_empty()
    }
}

/// Gives a replica its messages, and lets it simulate as far as it can.
fn work_off(
    replica: &mut Replica,
    now: Instant,
    messages: impl IntoIterator<Item = ServerMessage>,
    events: &mut Vec<phalanx_client::Event>,
) -> Result<(), ClientError> {
    for message in messages {
        replica.handle_message(now, message)?;
    }
    while let Some(event) = replica.advance(now)? {
        events.push(event);
    }
    Ok(())
}
