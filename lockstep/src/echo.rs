//! A second world that follows the match at the spectators' delay, for those who need views of it.

use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::Turn;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, Tick, World};

use crate::Match;
use crate::history::Base;
use crate::job::Task;
use crate::limits::LIGHT_VIEW_WORK;
use crate::views::{EventTakers, Side};

/// It outlasts the last spectator by so long, so that one who comes and goes causes no rebuilds.
const KEPT_FOR: Duration = Duration::from_secs(60);
/// The most steps that it takes between two views, while it catches up.
const STEPS_AT_ONCE: u32 = 8;

#[derive(Default)]
pub(crate) struct Echo {
    state: State,
    /// The uptime until which it is kept.
    wanted: Option<Duration>,
}

#[derive(Default)]
enum State {
    #[default]
    Absent,
    /// A job has it, and gives it back at this tick.
    Away(Tick),
    Present(Box<World>),
    /// The game cannot restore its own state, so there is no use in trying again.
    Failed,
}

/// Brings the delayed world to a later tick.
pub(crate) struct Advance {
    from: Origin,
    turns: Vec<Arc<Turn>>,
}

enum Origin {
    Base(Game, Arc<Setup>, Base),
    /// The events of these steps are for the spectators.
    World(Box<World>, EventTakers),
}

impl Advance {
    pub(crate) fn run(self) -> Option<Box<World>> {
        match self.from {
            Origin::Base(game, setup, base) => {
                let world = base.play(&game, setup, &self.turns);
                let failed =
                    |error: &_| tracing::error!(%error, "cannot rebuild the spectators' world");
                world.inspect_err(failed).ok().map(Box::new)
            }
            Origin::World(mut world, spectators) => {
                for turn in &self.turns {
                    turn.apply(&mut world);
                    spectators.note_step(&world.view());
                }
                Some(world)
            }
        }
    }
}

impl Echo {
    pub(crate) fn world(&self) -> Option<&World> {
        match &self.state {
            State::Present(world) => Some(world),
            _ => None,
        }
    }

    /// It needs the turns after this tick.
    pub(crate) fn tick(&self) -> Option<Tick> {
        match &self.state {
            State::Away(tick) => Some(*tick),
            _ => self.world().map(World::tick),
        }
    }

    /// Gives the world to a job that will not step it.
    pub(crate) fn lend(&mut self) -> Option<Box<World>> {
        self.lend_until(self.world()?.tick())
    }

    fn lend_until(&mut self, tick: Tick) -> Option<Box<World>> {
        match std::mem::replace(&mut self.state, State::Away(tick)) {
            State::Present(world) => Some(world),
            other => {
                self.state = other;
                None
            }
        }
    }

    pub(crate) fn take_back(&mut self, world: Box<World>) {
        self.state = State::Present(world);
    }

    pub(crate) fn take_advanced(&mut self, world: Option<Box<World>>) {
        self.state = world.map_or(State::Failed, State::Present);
    }

    /// Lets spectators go straight to the match's own world.
    pub(crate) fn give_up(&mut self) {
        self.wanted = None;
    }
}

impl Match {
    /// Whether spectators' views are of the delayed world. After the end, that plays on to the last tick.
    pub(crate) fn shows_the_past(&self) -> bool {
        let is_following = self.echo.wanted.is_some() && self.echo.tick().is_some();
        is_following || self.visible(false) < self.world.tick()
    }

    /// Call it after each step, and now and then.
    pub(crate) fn follow_with_echo(&mut self) {
        let is_behind = self.visible(false) < self.world.tick();
        if is_behind && self.viewings(Side::Spectators).next().is_some() {
            self.echo.wanted = Some(self.uptime + KEPT_FOR);
        }
        self.echo.wanted.take_if(|until| self.uptime >= *until);
        let is_wanted = self.echo.wanted.is_some();
        match &self.echo.state {
            State::Absent if is_wanted && is_behind => self.build_echo(),
            State::Present(world) if is_wanted => self.step_echo(world.tick(), world.unit_count()),
            State::Present(_) => self.echo.state = State::Absent,
            _ => {}
        }
    }

    /// After a restart there may be no state that old yet.
    fn build_echo(&mut self) {
        let tick = self.visible(false);
        if let Some((base, turns)) = self.history.way_to(tick) {
            self.echo.state = State::Away(tick);
            let from = Origin::Base(self.world.game().clone(), self.world.setup().clone(), base);
            self.start_job(Task::Advance(Box::new(Advance { from, turns })));
        }
    }

    fn step_echo(&mut self, from: Tick, units: usize) {
        let to = self.visible(false).min(from.after(STEPS_AT_ONCE));
        if to <= from {
            return;
        }
        let Some(turns) = self.history.turns_between(from, to) else {
            return self.echo.state = State::Absent;
        };
        let is_light = units * turns.len() <= LIGHT_VIEW_WORK;
        let world = self.echo.lend_until(to).expect("it is present");
        let from = Origin::World(world, self.event_takers(Side::Spectators));
        let advance = Advance { from, turns };
        match is_light {
            true => self.echo.take_advanced(advance.run()),
            false => self.start_job(Task::Advance(Box::new(advance))),
        }
    }
}
