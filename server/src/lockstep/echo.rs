//! A second world that follows the match at the spectators' delay, for those who need views of it.

use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::Turn;
use phalanx_protocol::limits::VIEW_EVENTS;
use phalanx_sim::setup::Setup;
use phalanx_sim::view::Viewer;
use phalanx_sim::{Game, Tick, World};

use super::history::Base;
use super::job::Task;
use super::{Match, Peer};

/// It outlasts the last spectator by so long, so that one who comes and goes causes no rebuilds.
const KEPT_FOR: Duration = Duration::from_secs(60);
/// The most steps that it takes in one of the match's, while it catches up.
const STEPS_AT_ONCE: usize = 2;

#[derive(Default)]
pub(super) struct Echo {
    state: State,
    /// The uptime until which it is kept.
    wanted: Option<Duration>,
}

#[derive(Default)]
enum State {
    #[default]
    Absent,
    /// A job is on its way to this tick.
    Building(Tick),
    Following(Box<World>),
    /// The game cannot restore its own state, so there is no use in trying again.
    Failed,
}

pub(super) struct Rebuild {
    game: Game,
    setup: Arc<Setup>,
    base: Base,
    turns: Vec<Arc<Turn>>,
}

impl Rebuild {
    pub(super) fn run(self) -> Option<Box<World>> {
        let world = self.base.play(&self.game, self.setup, &self.turns);
        let failed = |error: &_| tracing::error!(%error, "cannot rebuild the spectators' world");
        world.inspect_err(failed).ok().map(Box::new)
    }
}

impl Echo {
    pub(super) fn world(&self) -> Option<&World> {
        match &self.state {
            State::Following(world) => Some(world),
            _ => None,
        }
    }

    /// It needs the turns after this tick.
    pub(super) fn tick(&self) -> Option<Tick> {
        match &self.state {
            State::Building(tick) => Some(*tick),
            _ => self.world().map(World::tick),
        }
    }

    pub(super) fn take_rebuilt(&mut self, world: Option<Box<World>>) {
        self.state = world.map_or(State::Failed, State::Following);
    }
}

impl Match {
    pub(super) fn delays_spectators(&self) -> bool {
        self.visible(false) < self.world.tick()
    }

    /// Call it after each step, and now and then.
    pub(super) fn follow_with_echo(&mut self) {
        let is_thin_spectator = |peer: &Peer| !peer.is_player() && peer.viewing().is_some();
        if self.delays_spectators() && self.peers.values().any(is_thin_spectator) {
            self.echo.wanted = Some(self.uptime + KEPT_FOR);
        }
        let is_wanted = self.echo.wanted.is_some_and(|until| self.uptime < until);
        match &self.echo.state {
            State::Absent if is_wanted && self.delays_spectators() => self.build_echo(),
            State::Following(_) if is_wanted && self.delays_spectators() => self.step_echo(),
            State::Following(_) => self.echo.state = State::Absent,
            _ => {}
        }
    }

    /// After a restart there may be no state that old yet.
    fn build_echo(&mut self) {
        let tick = self.visible(false);
        if let Some((base, turns)) = self.history.way_to(tick) {
            self.echo.state = State::Building(tick);
            self.start_job(Task::Rebuild(Box::new(Rebuild {
                game: self.world.game().clone(),
                setup: self.world.setup().clone(),
                base,
                turns,
            })));
        }
    }

    fn step_echo(&mut self) {
        let visible = self.visible(false);
        for _ in 0..STEPS_AT_ONCE {
            let State::Following(world) = &mut self.echo.state else {
                return;
            };
            if world.tick() >= visible {
                return;
            }
            let Some((turn, _)) = self.history.turn(world.tick().after(1)) else {
                return self.echo.state = State::Absent;
            };
            turn.apply(world);
            let spectators = self.peers.values_mut().filter(|peer| !peer.is_player());
            let viewings = spectators.filter_map(Peer::viewing_mut);
            Viewer::note_events_for(world, viewings.map(|it| (&mut it.viewer, VIEW_EVENTS)));
        }
    }
}
