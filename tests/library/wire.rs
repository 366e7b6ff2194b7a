//! A server behind a link with seeded jitter, as a session's source.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx::client::{ClientError, Replica, ReplicaSettings, Source};
use phalanx::protocol::{ClientMessage, Lane, MatchId, Secret, ServerMessage};
use phalanx::sim::{Entity, Random, Tick, World};
use phalanx::{Event, Runtime};
use phalanx_lockstep::{ClientId, Command, Match, MatchSecrets, MatchSettings, Output};

use crate::engine::{Engine, setup};

pub struct Wire {
    pub hosted: Match,
    pub events: Vec<phalanx_lockstep::Event>,
    /// The most that a message takes each way.
    pub jitter: Duration,
    /// While this is set, messages wait.
    pub is_jammed: bool,
    replica: Replica,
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
        let game = phalanx::game::standard();
        let runtime = Runtime::default();
        let now = Instant::now();
        let world = World::new(&game, Arc::new(setup("duel")), &runtime).unwrap();
        let dice = world.view().random(Entity::NONE, "jitter");
        let draw = MatchSecrets::new(MatchId(7), [7; 32], 0);
        let hosted = Match::open(now, world, &runtime, draw, settings).unwrap();
        let token = hosted.tokens().seats[0].unwrap();
        let mut replica = Replica::new(&game, &runtime, token, Secret([1; 16]), &own).unwrap();
        replica.handle_connected(now);
        Self {
            hosted,
            events: Vec::new(),
            jitter: Duration::from_millis(jitter_ms),
            is_jammed: false,
            replica,
            client: ClientId(0),
            now,
            dice,
            down: VecDeque::new(),
            up: VecDeque::new(),
        }
    }

    pub fn command(&mut self, command: Command) {
        self.hosted.handle_command(self.now, command).unwrap();
    }

    /// What was on its way is lost.
    pub fn reconnect(&mut self) {
        self.hosted.handle_disconnect(self.now, self.client);
        self.carry_out();
        self.down.clear();
        self.up.clear();
        self.client.0 += 1;
        self.replica.handle_connected(self.now);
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
    fn advance(&mut self, now: Instant, _wanted: Tick) -> Result<Option<Event>, ClientError> {
        self.carry_out();
        while let Some(due) = self.hosted.poll_timeout().filter(|&due| due <= now) {
            self.now = self.now.max(due);
            self.hosted.handle_timeout(self.now);
            self.carry_out();
        }
        self.now = now;
        let flows = !self.is_jammed;
        while let Some((_, message)) = self.up.pop_front_if(|it| flows && it.0 <= now) {
            self.hosted.handle_message(now, self.client, message);
            self.carry_out();
        }
        while let Some((_, message)) = self.down.pop_front_if(|it| flows && it.0 <= now) {
            self.replica.handle_message(now, message)?;
        }
        let event = self.replica.advance(now)?;
        self.flush();
        Ok(event)
    }

    fn flush(&mut self) {
        while let Some(message) = self.replica.poll_transmit() {
            let arrival = self.arrival();
            self.up.push_back((arrival, message));
        }
    }

    fn replica(&self) -> Option<&Replica> {
        Some(&self.replica)
    }

    fn replica_mut(&mut self) -> Option<&mut Replica> {
        Some(&mut self.replica)
    }
}

impl Engine {
    pub fn wire(&mut self) -> &mut Wire {
        self.session.source_mut().unwrap()
    }
}
