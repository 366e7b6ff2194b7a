//! The marches that press on: they go their way as if no units were in it.

use std::collections::BTreeMap;

use crate::setup::Domain;
use crate::world::Core;
use crate::{Body, Commands, Entity, Fx, PlayerId, Query, State, Tick, Vec2};

/// A march presses on only for a unit that one of its own is this near to. Otherwise a fight anywhere
/// would keep it from going round what has nothing to do with that.
const RANGE: Fx = Fx::int(16);
/// The ticks before pressing on can be renewed, which spares most searches.
const RENEWAL: u32 = 16;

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
    pub fn press_on(&mut self, leader: Entity, target: Vec2) {
        let Some(&leader) = self.space.get(leader) else {
            return;
        };
        let target = self.terrain.map().clamp(target);
        let key = (leader.player, target);
        let end = self.tick.after(Commands::PRESSING_TICKS);
        let known = self.paths.traffic.state.pressing.0.get(&key);
        if known.is_some_and(|known| end < known.after(RENEWAL)) {
            return;
        }
        let is_followed = |goal| {
            let marchers =
                Query::new(self.collision()).matching(|it| it.goal == goal && it.is_marching());
            self.goals.marching_to(goal) > 0 && marchers.nearest(leader.position, RANGE).is_some()
        };
        let goal = self.goals.find(target, leader.player, Domain::Ground);
        if goal.is_some_and(is_followed) {
            self.paths.traffic.state.pressing.0.insert(key, end);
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
