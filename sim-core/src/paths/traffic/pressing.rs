//! The marches that press on: they go their way as if no units were in it.

use std::collections::BTreeMap;

use crate::setup::Domain;
use crate::world::Core;
use crate::{Body, Commands, PlayerId, State, Tick, Vec2};

/// The goals whose units press on, each with the tick at which they stop doing so.
#[derive(Clone, Debug, Default, State)]
pub(super) struct Pressing(BTreeMap<(PlayerId, Vec2), Tick>);

impl Pressing {
    pub fn forget(&mut self, now: Tick) {
        self.0.retain(|_, &mut end| now < end);
    }
}

impl Core {
    /// Carries out [`Commands::press_on`].
    pub fn press_on(&mut self, player: PlayerId, target: Vec2) {
        let target = self.terrain.map().clamp(target);
        let goal = self.goals.find(target, player, Domain::Ground);
        if goal.is_some_and(|goal| self.goals.marching_to(goal) > 0) {
            let end = self.tick.after(Commands::PRESSING_TICKS);
            let Pressing(goals) = &mut self.paths.traffic.state.pressing;
            goals.insert((player, target), end);
        }
    }

    #[inline]
    pub fn presses_on(&self, body: &Body) -> bool {
        let Pressing(goals) = &self.paths.traffic.state.pressing;
        !goals.is_empty()
            && self.goals.is_open(body.goal)
            && goals.contains_key(&(body.player, self.goals.get(body.goal).0))
    }
}
