//! Finds the units that have an enemy near, and passes over whole regions that have none.

use std::sync::{Mutex, PoisonError};

use super::Found;
use crate::commands::InChunk;
use crate::entity::lock;
use crate::players::owner_bit;
use crate::space::{REGION_BITS, Region};
use crate::world::Core;
use crate::{Body, Commands, Context, Fx, PlayerId, Vec2};

/// The regions that one thread looks over in a row. Most are passed over.
const REGIONS_A_TASK: usize = 32;

impl Commands<'_> {
    /// The ticks in which [`near_enemies`](Self::near_enemies) looks over the whole map once.
    pub const SWEEP_TICKS: u32 = 8;

    /// Active units that have an enemy near, in the order of entities. With it, a game can let units
    /// sleep for as long as they are far from all enemies, at no cost for each unit.
    ///
    /// `range_of` says how near to a unit's centre an enemy's outline must be, or that the unit is not
    /// wanted. It is asked in no fixed order and not for every unit, so it must have no effect. No
    /// range counts for more than `longest`.
    ///
    /// A tick looks only at one in [`SWEEP_TICKS`](Self::SWEEP_TICKS) of the map's squares of 64 world
    /// units, so call it in every tick. A unit that crosses into another square may wait twice as long.
    pub fn near_enemies(
        &self,
        context: &Context<'_>,
        longest: Fx,
        range_of: impl Fn(&Body) -> Option<Fx> + Sync,
    ) -> Found {
        let core = context.core;
        let has_turn = |point: Vec2| {
            let [column, row] = [point.x, point.y].map(|it| (it.to_bits() >> REGION_BITS) as u32);
            (column + 3 * row) % Self::SWEEP_TICKS == core.tick.0 % Self::SWEEP_TICKS
        };
        let has_enemy_near = |body: &Body, range: Fx| {
            let enemies = context.query().of(core.teams.enemies_of(body.player));
            enemies.nearest(body.position, range.min(longest)).is_some()
        };
        let found = Mutex::new(Found::new());
        let search = |region: &Region| {
            let area = region.area();
            let is_one_square = (area.max.x - area.min.x).to_bits() >> REGION_BITS == 0;
            if !region.in_use
                || is_one_square && !has_turn(region.origin)
                || !may_have_enemies_near(core, region, longest)
            {
                return;
            }
            for body in region.arena.iter() {
                if body.is_active()
                    && has_turn(body.position)
                    && range_of(body).is_some_and(|range| has_enemy_near(body, range))
                {
                    lock(&found).offer(body.entity.index, body);
                }
            }
        };
        let regions = &core.space.regions;
        self.workers
            .range(regions.len().div_ceil(REGIONS_A_TASK), |task| {
                let _in_chunk = InChunk::enter();
                let of_task = regions[task * REGIONS_A_TASK..].iter().take(REGIONS_A_TASK);
                of_task.for_each(search);
            });
        let found = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        found.keep(usize::MAX)
    }
}

fn may_have_enemies_near(core: &Core, region: &Region, range: Fx) -> bool {
    let owners = (0..core.setup.players).map(PlayerId);
    let owners = owners.filter(|&it| owner_bit(it) & region.owners != 0);
    let enemies = owners.fold(0, |bits, it| bits | core.teams.enemies_of(it).owner_bits);
    let area = region.area().grown(range + Fx::STEP);
    let mut may_have = core.space.may_hold(enemies, area);
    core.collider_set.each(area, |entry| {
        may_have |= owner_bit(entry.object().body.player) & enemies != 0;
    });
    may_have
}
