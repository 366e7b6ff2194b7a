//! A frame loop on a real server, whose clock a test can put forward in place of waiting.

use std::time::{Duration, Instant};

use phalanx_client::{ClientError, ClientSettings, Event, RemoteMatch, Session, SessionSettings};
use phalanx_game::orders::Move;
use phalanx_protocol::Invite;
use phalanx_sim::{Body, PlayerId, Runtime, Vec2, World};
use phalanx_testkit::{wait_for, wait_until};

pub struct Player {
    pub session: Session,
    /// How far its clock is ahead of the real one.
    pub ahead: Duration,
}

/// An order that sends all of player 0's units to the middle of the duel's map.
pub fn march(world: &World) -> Vec<u8> {
    let own = world.bodies().filter(|body| body.player() == PlayerId(0));
    let to = Move::to(Vec2::int(64, 48));
    world.game().order(own.map(Body::entity), &to)
}

impl Player {
    pub fn join(invite: &Invite, change: impl FnOnce(&mut ClientSettings)) -> Self {
        let mut settings = ClientSettings::default();
        change(&mut settings);
        let game = phalanx_game::standard();
        let remote = RemoteMatch::join(invite, &game, &Runtime::default(), &settings);
        Self {
            session: Session::new(remote, &SessionSettings::default()),
            ahead: Duration::ZERO,
        }
    }

    pub fn poll(&mut self) -> Result<(), ClientError> {
        self.session.poll(Instant::now() + self.ahead)
    }

    pub fn remote(&self) -> &RemoteMatch {
        self.session.source().unwrap()
    }

    /// Takes frames until `done`, and gives the events up to then.
    pub fn until(&mut self, mut done: impl FnMut(&Self, &[Event]) -> bool) -> Vec<Event> {
        let mut events = Vec::new();
        wait_until("the session", || {
            self.poll().unwrap();
            events.extend(self.session.drain_events());
            done(self, &events)
        });
        events
    }

    /// Takes frames until ten more ticks are simulated.
    pub fn play_on(&mut self) -> Vec<Event> {
        self.until(|_, events| crate::site::ticks(events) >= 10)
    }

    pub fn until_receipt(&mut self) -> Vec<Event> {
        self.until(|_, events| events.iter().any(|event| !event.receipts().is_empty()))
    }

    /// Takes frames until the server has turned one more connection away.
    pub fn until_turned_away(&mut self) {
        self.until(|player, _| player.remote().connection().is_none());
        let bytes = self.remote().received_bytes();
        self.until(|player, _| {
            player.remote().received_bytes() > bytes && player.remote().connection().is_none()
        });
    }

    /// Lets a second pass with each frame, until the silence of a cut link is an outage.
    pub fn skip_to_outage(&mut self) {
        wait_until("the outage", || {
            self.ahead += Duration::from_secs(1);
            self.poll().unwrap();
            self.session.outage().is_some()
        });
    }

    /// Takes frames, each after skipping so much time, until one fails.
    pub fn failure(&mut self, skip: Duration) -> ClientError {
        wait_for("the failure", || {
            self.ahead += skip;
            self.poll().err()
        })
    }

    pub fn march(&mut self) -> u32 {
        let order = march(self.session.frame().unwrap().world());
        self.session.order(order).unwrap()
    }
}
