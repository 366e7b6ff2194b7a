//! A second world that follows the match at the spectators' delay, for those who need views of it.

use std::mem;
use std::time::Duration;

use phalanx_sim::{Tick, World};

use super::baseline::EventRecorder;
use super::group::FeedGroup;
use crate::core::Core;
use crate::job::Outcome;
use crate::limits::LIGHT_VIEW_WORK;
use crate::roster::Side;

/// The world outlasts the last spectator by so long, so that one who comes and goes causes no rebuilds.
const KEPT_FOR: Duration = Duration::from_secs(60);
/// The most ticks that it simulates between two views, while it catches up.
const TICKS_AT_ONCE: u32 = 8;

#[derive(Default)]
pub(super) struct DelayedWorld {
    state: State,
    /// The uptime until which the world is kept.
    pub(super) wanted: Option<Duration>,
}

#[derive(Default)]
enum State {
    #[default]
    Absent,
    /// A job has the world, and gives it back at this tick.
    Lent(Tick),
    Present(Box<World>),
    /// The game cannot restore its own state, so there is no use in trying again.
    Failed,
}

impl DelayedWorld {
    pub(super) fn world(&self) -> Option<&World> {
        match &self.state {
            State::Present(world) => Some(world),
            _ => None,
        }
    }

    pub(super) fn tick(&self) -> Option<Tick> {
        match &self.state {
            State::Lent(tick) => Some(*tick),
            _ => self.world().map(World::tick),
        }
    }

    /// Whether spectators' views are of this world. After the end, it plays on to the last tick.
    pub(super) fn is_shown(&self, core: &Core) -> bool {
        let is_following = self.wanted.is_some() && self.tick().is_some();
        is_following || core.visible(Side::Spectators) < core.world().tick()
    }

    /// Gives the world to a job, which gives it back at the tick `until`.
    pub(super) fn lend(&mut self, until: Tick) -> Box<World> {
        match mem::replace(&mut self.state, State::Lent(until)) {
            State::Present(world) => world,
            _ => unreachable!("only a world that is present is lent"),
        }
    }

    /// Takes the world from a job. One that could not build it has none.
    pub(super) fn put_back(&mut self, world: Option<Box<World>>) {
        self.state = world.map_or(State::Failed, State::Present);
    }

    /// Builds, advances or drops the world, as the `spectators` need it.
    pub(super) fn follow(&mut self, core: &Core, spectators: &FeedGroup) {
        let uptime = core.uptime();
        let visible = core.visible(Side::Spectators);
        let is_behind = visible < core.world().tick();
        if is_behind && !spectators.feeds.is_empty() {
            self.wanted = Some(uptime + KEPT_FOR);
        }
        self.wanted.take_if(|until| uptime >= *until);
        let is_wanted = self.wanted.is_some();
        match &self.state {
            State::Absent if is_wanted && is_behind => {
                // After a restart there may be no state that old yet.
                if let Some(rebuild) = core.history().rebuild_at(visible, core.world()) {
                    self.state = State::Lent(visible);
                    let log =
                        |error: &_| tracing::error!(%error, "cannot rebuild the spectators' world");
                    let build = move || {
                        Outcome::Advanced(rebuild.run().inspect_err(log).ok().map(Box::new))
                    };
                    core.out.start_job("delayed world", Side::Spectators, build);
                }
            }
            State::Present(_) if !is_wanted => self.state = State::Absent,
            State::Present(world) if world.tick() < visible => {
                let to = visible.min(world.tick().after(TICKS_AT_ONCE));
                let Some(turns) = core.history().turns_between(world.tick(), to) else {
                    self.state = State::Absent;
                    return;
                };
                let is_light = world.unit_count() * turns.len() <= LIGHT_VIEW_WORK;
                let events = EventRecorder::for_spectators(spectators.baselines());
                let mut world = self.lend(to);
                let simulate = move || {
                    for turn in turns {
                        turn.apply(&mut world);
                        events.record(&world);
                    }
                    Some(world)
                };
                if is_light {
                    return self.put_back(simulate());
                }
                let work = || Outcome::Advanced(simulate());
                core.out.start_job("delayed world", Side::Spectators, work);
            }
            _ => {}
        }
    }
}
