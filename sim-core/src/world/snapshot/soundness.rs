//! Checks all that a step relies on in a state that was read. Anybody can compute a hash, so one
//! that matches proves nothing.

use super::{RestoreError, possible};
use crate::body::{Form, Mode};
use crate::entity::Allocator;
use crate::goals::GoalId;
use crate::runtime::Workers;
use crate::setup::Domain;
use crate::world::Core;
use crate::{Body, Collider, Fx, Vec2, World, limits};

/// No step leaves a body faster, whatever its speed and its ground have been.
const FASTEST: Fx = Fx::from_bits(((limits::STEP as i32) << 16) + Fx::ratio(1, 32).to_bits());

impl World {
    /// Checks the state, and rebuilds what follows from it.
    pub(super) fn resume(&mut self, workers: Workers) -> Result<(), RestoreError> {
        self.resume_engine(workers)?;
        let mut checks = self.game().0.state_checks.iter();
        checks.try_for_each(|check| check(&self.view()).map_err(RestoreError::Impossible))
    }

    /// The part of [`resume`](Self::resume) that leaves out the game's own checks.
    pub(crate) fn resume_engine(&mut self, workers: Workers) -> Result<(), RestoreError> {
        let core = &mut self.core;
        possible(core.tick.0 <= limits::RESTORED_TICK, "ticks")?;
        possible(core.agrees_with(&self.allocator), "ids")?;
        let are_sound = core.space.unordered().all(|body| core.is_sound(body));
        possible(are_sound, "units")?;
        possible(core.goals.is_sound(&core.setup.map), "goals")?;
        possible(core.traits.is_sound(core), "traits")?;
        possible(core.formations.is_sound(core), "formations")?;
        possible(core.ghosts.is_sound(core), "ghosts")?;
        core.space.rebuild_misfiled(workers);
        possible(core.contacts.is_sound(), "contacts")?;
        core.update_collider_set();
        core.need_all_surveys();
        let (paths, sources) = core.paths_and_sources();
        possible(paths.resume(sources, workers), "paths")
    }
}

impl Core {
    fn agrees_with(&self, allocator: &Allocator) -> bool {
        let next = allocator.next as usize;
        let free = allocator.free_indices();
        // An index is new only when none is free, so all of these were once alive together.
        let used = self.alive.len() + free.len();
        free.len() == allocator.free.items().len()
            && free
                .iter()
                .all(|&index| index < allocator.next && self.alive.at(index).is_none())
            && allocator.taken as usize == self.alive.len()
            && used <= self.setup.max_entities as usize
            && next <= used + limits::RETIRED as usize
    }

    fn is_sound(&self, body: &Body) -> bool {
        let params = self.kinds.of(body);
        let colliders = self.colliders();
        let collider = colliders.get(body.entity);
        self.knows(body.kind, body.player)
            && body.form() == collider.map_or(Form::Disc, Collider::form)
            && body.velocity.is_within(FASTEST, Vec2::ZERO)
            && (body.is_driven() || !params.is_driven())
            && (body.heading.is_direction() || !body.is_marching())
            && match body.mode {
                Mode::Resting | Mode::Inactive | Mode::Holding => body.goal == GoalId::NONE,
                Mode::Direct | Mode::Routed | Mode::Arrived => {
                    params.domain != Domain::Static && self.goals.is_open(body.goal)
                }
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::body::Heading;
    use crate::entity::Alive;
    use crate::paths::PathCacheState;
    use crate::state::{decode, encode};
    use crate::support::Scene;
    use crate::{Entity, Runtime, Tick, Vec2};

    /// Restores a unit on its way around a wall, after a change for which the hash is made right.
    fn restore(forge: impl FnOnce(&mut World)) -> Result<(), RestoreError> {
        let mut scene = Scene::new(30, 30, |x, y| x == 15 && y > 3);
        scene.setup.max_entities = 10;
        scene.spawn(1, Vec2::int(5, 20), Some(Vec2::int(25, 21)));
        let mut world = scene.world();
        (0..3).for_each(|_| world.step(&[]));
        forge(&mut world);
        world.rehash();
        let setup = world.setup().clone();
        let bytes = world.snapshot().encode();
        World::restore(&scene.game, setup, &Runtime::default(), &bytes).map(drop)
    }

    #[test]
    fn a_snapshot_must_leave_ticks_to_play() {
        let at = |tick| restore(|world| world.core.tick = Tick(tick));
        assert_eq!(at(limits::RESTORED_TICK), Ok(()));
        assert_eq!(at(u32::MAX - 1), Err(RestoreError::Impossible("ticks")));
    }

    #[test]
    fn an_index_that_nothing_leads_up_to_is_refused_before_it_takes_memory() {
        let with_index = |index| {
            restore(|world| {
                world.core.alive.insert(Entity::first(index), Alive);
                world.allocator.next = index + 1;
                world.allocator.taken = 2;
            })
        };
        assert_eq!(with_index(limits::RETIRED + 1), Ok(()));
        let refusal = with_index(limits::RETIRED + 2).unwrap_err();
        assert!(matches!(refusal, RestoreError::Damaged(_)), "{refusal}");
    }

    #[test]
    fn the_next_id_and_the_free_ones_must_fit_the_entities() {
        let with_free = |next, free| {
            restore(|world| {
                world.allocator.next = next;
                world.allocator.free.extend((1..=free).map(Entity::first));
            })
        };
        assert_eq!(with_free(10, 9), Ok(()));
        assert_eq!(with_free(11, 10), Err(RestoreError::Impossible("ids")));
        assert_eq!(with_free(1 << 20, 0), Err(RestoreError::Impossible("ids")));
    }

    #[test]
    fn a_heading_longer_than_a_direction_is_refused() {
        let heading_for = |x| {
            restore(|world| {
                let body = *world.bodies().next().unwrap();
                let heading = Heading { x, y: 0 };
                world.core.space.replace(Body { heading, ..body });
            })
        };
        assert_eq!(heading_for(-1 << 14), Ok(()));
        assert_eq!(
            heading_for(i16::MIN),
            Err(RestoreError::Impossible("units"))
        );
    }

    #[test]
    fn a_field_that_leads_off_the_map_is_refused() {
        let leading_to = |home: (i32, i32)| {
            restore(|world| {
                // The path cache ends with its last field's home, and that the field holds it.
                let mut bytes = encode(&world.core.paths.cache_state());
                assert_eq!(bytes.split_off(bytes.len() - 3), encode(&((25, 21), true)));
                bytes.extend(encode(&(home, true)));
                assert!(
                    world
                        .core
                        .paths
                        .adopt(decode::<PathCacheState>(&bytes).unwrap())
                );
            })
        };
        assert_eq!(leading_to((29, 29)), Ok(()));
        assert_eq!(
            leading_to((16_000, 9)),
            Err(RestoreError::Impossible("paths"))
        );
    }
}
