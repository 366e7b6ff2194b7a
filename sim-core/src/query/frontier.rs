//! Finds the units that have an enemy near, and passes over whole regions that have none.

use super::Found;
use crate::players::owner_bit;
use crate::space::{REGION_BITS, Region};
use crate::world::Core;
use crate::{Body, Context, Fx, PlayerId, Vec2};

impl Context<'_> {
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
    pub fn near_enemies(&self, longest: Fx, range_of: impl Fn(&Body) -> Option<Fx>) -> Found {
        let core = self.core;
        let has_turn = |point: Vec2| {
            let [column, row] = [point.x, point.y].map(|it| (it.to_bits() >> REGION_BITS) as u32);
            (column + 3 * row) % Self::SWEEP_TICKS == core.tick.0 % Self::SWEEP_TICKS
        };
        let has_enemy_near = |body: &Body, range: Fx| {
            let enemies = self.query().of(core.teams.enemies_of(body.player));
            enemies.nearest(body.position, range.min(longest)).is_some()
        };
        let mut found = Found::new();
        for region in &core.space.regions {
            let area = region.area();
            let is_one_square = (area.max.x - area.min.x).to_bits() >> REGION_BITS == 0;
            if !region.in_use
                || is_one_square && !has_turn(region.origin)
                || !may_have_enemies_near(core, region, longest)
            {
                continue;
            }
            for body in region.arena.iter() {
                if body.is_active()
                    && has_turn(body.position)
                    && range_of(body).is_some_and(|range| has_enemy_near(body, range))
                {
                    found.offer(body.entity.index, body);
                }
            }
        }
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
