//! A server behind a link with seeded jitter, as a session's source.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_client::{ClientError, Replica, ReplicaSettings, Source, SourceEvent};
use phalanx_config::{Catalogue, Scenario};
use phalanx_lockstep::{ClientId, Command, Match, MatchSecrets, MatchSettings, Output};
use phalanx_protocol::{ClientMessage, Lane, MatchId, Secret, ServerMessage};
use phalanx_sim::{Entity, Random, Runtime, World};

pub struct Wire {
    pub hosted: Match,
    pub events: Vec<phalanx_lockstep::Event>,
    /// The most that a message takes each way.
    pub jitter: Duration,
    /// While this is set, messages wait.
    pub is_jammed: bool,
    /// What the next receive fails with.
    pub failure: Option<ClientError>,
    replica: Option<Replica>,
    /// Whether the session has been told of the present connection.
    is_connected: bool,
    client: ClientId,
    now: Instant,
    dice: Random,
    down: VecDeque<(Instant, ServerMessage)>,
    up: VecDeque<(Instant, ClientMessage)>,
}

impl Wire {
    /// A duel in which the server plays the second seat.
    pub fn duel(
        jitter_ms: u64,
        change: impl FnOnce(&mut MatchSettings, &mut ReplicaSettings),
    ) -> Self {
        let mut settings = MatchSettings::default();
        let mut own = ReplicaSettings::default();
        settings.bots.insert(1, "wander".to_owned());
        change(&mut settings, &mut own);
        let game = phalanx_game::standard();
        let runtime = Runtime::default();
        let now = Instant::now();
        let duel = Scenario::load("duel".as_ref(), &game, &Catalogue::standard()).unwrap();
        let world = World::new(&game, Arc::new(duel.setup), &runtime).unwrap();
        let dice = world.view().random(Entity::NONE, "jitter");
        let secrets = MatchSecrets::new(MatchId(7), [7; 32], 0);
        let hosted = Match::open(now, world, &runtime, secrets, settings).unwrap();
        let token = hosted.tokens().seats[0].unwrap();
        let replica = Replica::new(&game, &runtime, token, Secret([1; 16]), &own).unwrap();
        Self {
            hosted,
            events: Vec::new(),
            jitter: Duration::from_millis(jitter_ms),
            is_jammed: false,
            failure: None,
            replica: Some(replica),
            is_connected: false,
            client: ClientId(0),
            now,
            dice,
            down: VecDeque::new(),
            up: VecDeque::new(),
        }
    }

    pub fn command(&mut self, command: Command) {
        self.hosted.handle_command(self.now, command).unwrap();
        self.carry_out();
    }

    /// What was on its way is lost.
    pub fn reconnect(&mut self) {
        self.hosted.handle_disconnect(self.now, self.client);
        self.carry_out();
        self.down.clear();
        self.up.clear();
        self.client.0 += 1;
        self.is_connected = false;
    }

    /// How often the server has sent a snapshot, found a desync, or sent the client away.
    pub fn troubles(&self) -> usize {
        use phalanx_lockstep::Event::{Desync, Left, Snapshot};
        let is_trouble = |event: &&phalanx_lockstep::Event| match event {
            Left { dismissal, .. } => dismissal.is_some(),
            other => matches!(other, Snapshot { .. } | Desync(_)),
        };
        self.events.iter().filter(is_trouble).count()
    }

    fn arrival(&mut self) -> Instant {
        self.now + self.jitter * self.dice.below(1000) / 1000
    }

    fn carry_out(&mut self) {
        while let Some(output) = self.hosted.poll_output() {
            match output {
                Output::Send { message, .. } if message.lane() != Lane::Datagram => {
                    let arrival = self.arrival();
                    self.down.push_back((arrival, message));
                }
                Output::Job(job) => self.hosted.handle_done(self.now, job.run()),
                Output::Event(event) => self.events.push(event),
                _ => {}
            }
        }
        if self.hosted.simulate() {
            self.carry_out();
        }
    }
}

impl Source for Wire {
    fn take_replica(&mut self) -> Replica {
        self.replica.take().unwrap()
    }

    fn receive(&mut self, now: Instant, _: bool) -> Result<Option<SourceEvent>, ClientError> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        while let Some(due) = self.hosted.poll_timeout().filter(|&due| due <= now) {
            self.now = self.now.max(due);
            self.hosted.handle_timeout(self.now);
            self.carry_out();
        }
        self.now = now;
        if !self.is_connected {
            self.is_connected = true;
            return Ok(Some(SourceEvent::Connected));
        }
        if self.is_jammed {
            return Ok(None);
        }
        while let Some((_, message)) = self.up.pop_front_if(|(arrival, _)| *arrival <= now) {
            self.hosted.handle_message(now, self.client, message);
            self.carry_out();
        }
        let arrived = self.down.pop_front_if(|(arrival, _)| *arrival <= now);
        Ok(arrived.map(|(_, message)| SourceEvent::Message(message)))
    }

    fn send(&mut self, message: ClientMessage) -> Result<(), ClientError> {
        let arrival = self.arrival();
        self.up.push_back((arrival, message));
        Ok(())
    }

    fn can_send(&self) -> bool {
        self.is_connected
    }
}
