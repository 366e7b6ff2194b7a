//! Sends units on their way. Marches that follow each other in a buffer are applied together.

use super::CommandError;
use crate::body::Form;
use crate::goals::GoalId;
use crate::setup::Domain;
use crate::space::Edits;
use crate::world::Core;
use crate::{Body, Entity, PlayerId, Vec2};

/// Units that are sent somewhere together take one more tick to turn or set out for each so many, up to
/// a few. Finding a new way costs each about as much as the rest of its step.
const TURNING_AT_ONCE: usize = 4096;
const LONGEST_TURN: u32 = 4;

/// A run of `move_to` commands that wait to be applied together.
#[derive(Debug, Default)]
pub(super) struct Marches {
    edits: Edits,
    /// The last goal that was asked for, which is most likely the next too.
    last: Option<((Vec2, PlayerId, Domain), GoalId)>,
    /// The goals that may have lost their last unit.
    deserted: Vec<u32>,
}

impl Marches {
    /// Queues a march. The entity must be alive.
    #[inline(always)]
    pub fn add(&mut self, unit: Entity, target: Vec2, core: &mut Core) -> Result<(), CommandError> {
        let absent = || CommandError::no_unit(unit);
        let tag = core.space.tag(unit).ok_or_else(absent)?;
        let domain = core.kinds.get(tag.kind).domain;
        if domain == Domain::Static || !tag.active {
            return Err(CommandError::Immobile(unit));
        }
        if !core.traits.stations.is_empty() {
            core.traits.stations.remove(unit);
        }
        let key = (target, tag.player, domain);
        let goal = match self.last {
            Some((last, goal)) if last == key => goal,
            _ => {
                let target = core.terrain.map().clamp(target);
                let goal = core.goals.at(target, tag.player, domain);
                self.last = Some((key, goal));
                goal
            }
        };
        core.space.plan_edit(&mut self.edits, unit, goal.0);
        Ok(())
    }

    pub fn apply(&mut self, core: &mut Core) {
        let turns = ((self.edits.len() / TURNING_AT_ONCE) as u32).clamp(1, LONGEST_TURN);
        core.space.edit(
            &mut self.edits,
            #[inline(always)]
            |body, goal| {
                if core.goals.count_out(body) {
                    self.deserted.push(body.goal.0);
                }
                let wait = body.entity.index.wrapping_add(core.tick.0) % turns;
                *body = Body {
                    review: wait as u8,
                    ..body.marching(GoalId(goal))
                };
                core.goals.join(body);
                if body.form() != Form::Disc {
                    core.collider_set.mark_changed(body.entity);
                }
            },
        );
        // By number, since the order in which the bodies came must not show.
        self.deserted.sort_unstable();
        self.deserted
            .drain(..)
            .for_each(|goal| core.goals.close_if_empty(GoalId(goal)));
        self.last = None;
    }
}
