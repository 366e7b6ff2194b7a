//! The simulated server: a driver of the real match, with a disk that syncs once a second.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_lockstep::{
    ClientId, Command, DesyncReport, Event, Job, Match, MatchSettings, Output, Store,
};
use phalanx_protocol::{Dismissal, ServerMessage};
use phalanx_replay::{Checkpoint, Spacing};
use phalanx_sim::{Game, Input, PlayerId, Runtime, StateHash, Tick, World};

use super::{Rng, Simulation};
use crate::disk::Disk;
use crate::harness::{SECRETS, seconds, settings, setup, through_the_wire};

pub const TICK_RATE: u32 = 10;

pub struct Server {
    pub hosted: Option<Match>,
    pub settings: MatchSettings,
    pub first_tick: Tick,
    pub disk: Disk,
    pub is_closed: bool,
    /// It is down, or stalled, until then.
    pub idle_until: Instant,
    /// It dies after so many more outputs, with or without its power.
    pub crash: Option<(usize, bool)>,
    /// The operator's pause ends then.
    pub held_until: Option<Instant>,
    epoch: u64,
    next_sync: Instant,
    jobs: VecDeque<(Instant, Job)>,
    /// Every hash that it has computed, in turns that it later lost too.
    pub truth: BTreeSet<(Tick, StateHash)>,
    /// The ticks of turns that it sent and then lost before it had simulated them.
    pub unsimulated: BTreeSet<Tick>,
    /// The newest turn that it has sent, and has no excuse for losing.
    promised: Tick,
    pub desyncs: Vec<DesyncReport>,
}

impl Server {
    pub fn open(rng: &mut Rng, game: &Game, now: Instant) -> Self {
        let mut setup = setup();
        let runtime = Runtime::default();
        setup.players = 2 + rng.below(2) as u16;
        setup.tick_rate = TICK_RATE as u16;
        setup.spawns.iter_mut().for_each(|spawn| spawn.count = 3);
        let first_tick = Tick(if rng.percent(30) {
            1 + rng.below(400) as u32
        } else {
            0
        });
        let mut settings = settings(Some(first_tick.0 + TICK_RATE * (5 + rng.below(55) as u32)));
        let spacings = [None, Some(0), Some(1), Some(7), Some(7), Some(30)];
        settings.keyframes = Spacing::of_ticks(spacings[rng.below(spacings.len())]);
        settings.open_invite = rng.percent(40);
        settings.free_teams = true;
        settings.spectator_delay = seconds([0, 3, 20][rng.below(3)]);
        settings.checkpoint_work = [1, u64::MAX][rng.below(2)];
        settings.end_grace = seconds(200);
        if setup.players == 3 && rng.percent(50) {
            settings.bots.insert(1, "wander".to_owned());
        }
        let mut world = World::new(game, Arc::new(setup), &runtime).unwrap();
        walk_to(&mut world, first_tick);
        Self {
            first_tick,
            truth: BTreeSet::from([(world.tick(), world.hash())]),
            hosted: Some(Match::open(now, world, &runtime, SECRETS, settings.clone()).unwrap()),
            settings,
            disk: Disk::default(),
            is_closed: false,
            idle_until: now,
            crash: None,
            held_until: None,
            epoch: 0,
            next_sync: now,
            jobs: VecDeque::new(),
            unsimulated: BTreeSet::new(),
            promised: Tick(0),
            desyncs: Vec::new(),
        }
    }
}

/// Plays offline, so that the units are on their way when the hosted match begins.
fn walk_to(world: &mut World, tick: Tick) {
    let player = PlayerId(0);
    let mut bot = world.game().bot("wander", player).unwrap();
    while world.tick() < tick {
        let mut orders = Vec::new();
        bot.think(world, &mut orders);
        let inputs = orders.iter().map(|bytes| Input::Order { player, bytes });
        world.step(&Vec::from_iter(inputs));
    }
}

impl Simulation {
    pub(super) fn run_server(&mut self) {
        let now = self.now;
        if now < self.server.idle_until {
            return;
        }
        if self.server.hosted.is_none() {
            self.restart();
        }
        if now >= self.server.next_sync {
            self.server.disk.sync();
            self.server.next_sync = now + seconds(1);
            self.check_download();
            let is_burdened = self.rng.percent(10);
            self.drive(|hosted| hosted.postpone_keyframes(is_burdened));
        }
        for link in 0..self.links.len() {
            let client = ClientId(link as u64);
            while self.links[link].is_served
                && let Some(message) = self.links[link].up.receive(now)
            {
                self.drive(|hosted| hosted.handle_message(now, client, message));
            }
            let link = &self.links[link];
            if link.is_served && link.server_notices.is_some_and(|then| now >= then) {
                self.drive(|hosted| hosted.handle_disconnect(now, client));
            }
        }
        if let Some((_, job)) = self.server.jobs.pop_front_if(|(done, _)| now >= *done) {
            self.drive(|hosted| hosted.handle_done(now, job.run()));
        }
        if self.server.hosted.is_some() && self.server.held_until.is_some_and(|then| now >= then) {
            // It is repeated for a while, since a power cut may take its note.
            self.drive(|hosted| drop(hosted.handle_command(now, Command::Resume)));
            self.server
                .held_until
                .take_if(|then| now >= *then + seconds(100));
        }
        let due = self.server.hosted.as_ref().and_then(Match::poll_timeout);
        if due.is_some_and(|due| now >= due) {
            self.drive(|hosted| hosted.handle_timeout(now));
        }
    }

    pub(super) fn drive(&mut self, handle: impl FnOnce(&mut Match)) {
        self.server.hosted.as_mut().map(handle);
        self.carry_out();
        self.server.hosted.as_mut().map(Match::simulate);
        self.carry_out();
    }

    pub(super) fn carry_out(&mut self) {
        while let Some(hosted) = &mut self.server.hosted {
            let world = hosted.world();
            self.server.truth.insert((world.tick(), world.hash()));
            let Some(output) = hosted.poll_output() else {
                return;
            };
            match &mut self.server.crash {
                Some((0, loses_power)) if !self.server.is_closed => {
                    let loses_power = *loses_power;
                    return self.die(output, loses_power);
                }
                Some((outputs, _)) => *outputs = outputs.saturating_sub(1),
                None => {}
            }
            match output {
                Output::Store(write) => self.server.disk.store(write),
                Output::Send { to, message } => self.send(&to, &through_the_wire(&message)),
                Output::Close(ClientId(link)) => {
                    let link = &mut self.links[link as usize];
                    link.is_served = false;
                    link.sever(&mut self.rng, link.down.drained(self.now));
                }
                Output::Job(job) => {
                    let done = self.after_up_to(1);
                    self.server.jobs.push_back((done, job));
                }
                Output::Event(event) => self.note(event),
                other => panic!("the simulator cannot carry out {other:?}"),
            }
        }
    }

    fn send(&mut self, to: &[ClientId], message: &ServerMessage) {
        let shows = match message {
            ServerMessage::Turn(turn) => turn.tick,
            ServerMessage::Recent(turns) => turns.iter().map(|turn| turn.tick).max().unwrap(),
            ServerMessage::Transfer(transfer) => transfer.tick,
            _ => Tick(0),
        };
        self.server.promised = self.server.promised.max(shows);
        let is_public = self.is_public(shows);
        for &ClientId(link) in to {
            let link = &mut self.links[link as usize];
            let client = &mut self.clients[link.client];
            match message {
                ServerMessage::Desync { .. } => client.is_blamed = true,
                ServerMessage::Transfer(transfer) if transfer.round > 1 => {
                    client.has_lagged |=
                        transfer.tick > self.server.first_tick && !client.is_blamed;
                }
                _ => {}
            }
            assert!(link.is_served, "{message:?} follows a close");
            assert!(
                is_public || !client.is_spectator,
                "{message:?} is too early for a spectator"
            );
            link.down.send(
                &mut self.rng,
                self.now,
                client.path,
                message.lane(),
                message.clone(),
            );
        }
    }

    fn is_public(&self, tick: Tick) -> bool {
        let hosted = self.server.hosted.as_ref().unwrap();
        let delay = self.server.settings.spectator_delay.as_secs() as u32 * TICK_RATE;
        hosted.end().is_some()
            || tick <= self.server.first_tick
            || tick.0 <= (hosted.world().tick().0 + 1).saturating_sub(delay)
    }

    /// No keyframe is of a later tick than the turn before it, or it would not be read.
    fn check_download(&self) {
        if let Some(hosted) = &self.server.hosted {
            let told = self
                .server
                .disk
                .told_by(hosted.status(self.now).public_bytes);
            assert!(self.is_public(told), "the download gives away tick {told}");
        }
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Desync(report) => self.server.desyncs.push(*report),
            Event::Snapshot { .. } => self.count("snapshot"),
            Event::Joined { again: true, .. } => self.count("rejoin"),
            Event::Forfeited(_) => self.count("forfeit"),
            Event::Left {
                dismissal: Some(Dismissal::Stalled),
                ..
            } => self.count("stall"),
            Event::Closed => self.server.is_closed = true,
            Event::Suspended => {
                self.server.disk.sync();
                self.go_down();
            }
            _ => {}
        }
    }

    /// It dies in the middle of carrying out `output`.
    fn die(&mut self, output: Output, loses_power: bool) {
        if matches!(output, Output::Store(Store::Keyframe(_))) {
            self.count("torn keyframe");
        }
        let disk = &mut self.server.disk;
        let rng = &mut self.rng;
        let torn = match output {
            Output::Store(Store::Journal(bytes) | Store::Keyframe(bytes) | Store::Last(bytes)) => {
                Some((&mut disk.journal, bytes))
            }
            Output::Store(Store::Note(bytes)) => Some((&mut disk.notes, bytes)),
            _ => None,
        };
        let is_torn = torn.is_some();
        if let Some((file, bytes)) = torn {
            file.bytes.extend(&bytes[..rng.below(bytes.len() + 1)]);
        }
        if loses_power {
            for file in [&mut disk.journal, &mut disk.notes] {
                let length = file.bytes.len();
                file.cut(file.synced + rng.below(length - file.synced + 1));
                if rng.percent(30) {
                    file.bytes.resize(length, 0);
                }
            }
            let simulated = self.server.hosted.as_ref().unwrap().world().tick();
            if self.server.promised > simulated {
                self.server.unsimulated.insert(self.server.promised);
            }
            self.server.promised = Tick(0);
        }
        self.count(if loses_power { "power cut" } else { "kill" });
        if is_torn {
            self.count("torn write");
        }
        self.go_down();
    }

    fn go_down(&mut self) {
        self.server.idle_until = self.after_up_to(25);
        self.server.hosted = None;
        self.server.crash = None;
        self.server.jobs.clear();
        for link in self.links.iter_mut().filter(|link| link.is_served) {
            link.is_served = false;
            let last = self.now + self.rng.time(Duration::from_millis(400));
            link.sever(&mut self.rng, last);
        }
    }

    fn restart(&mut self) {
        let server = &mut self.server;
        server.epoch += 1;
        server.disk.checkpoint.take_if(|_| self.rng.percent(20));
        let mut hosted = server
            .disk
            .resume(self.now, &self.game, server.epoch)
            .unwrap();
        hosted.simulate();
        assert!(
            hosted.world().tick() >= server.promised,
            "a turn that was sent is lost"
        );
        server.hosted = Some(hosted);
        let checkpoint = server
            .disk
            .checkpoint
            .as_deref()
            .map(Checkpoint::from_bytes);
        let what = match server.disk.resumed_from {
            from if from == Some(server.first_tick) => "resume from the start",
            from if from == checkpoint.map(|checkpoint| checkpoint.unwrap().tick) => {
                "resume from a checkpoint"
            }
            _ => "resume from a keyframe",
        };
        self.count(what);
        self.carry_out();
    }
}
