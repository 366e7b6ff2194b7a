//! Tells a side of a building that leads somewhere from one that is a pocket, by a flood fill. Paths
//! can't answer that: the unit may not exist yet, nor the building.

use std::collections::{BTreeSet, BinaryHeap};

use phalanx_sim::setup::Domain;
use phalanx_sim::{Body, Context, Fx, PlayerId, Vec2};

use crate::{Rules, Stats, limits};

/// Ground that leads so far from a building is no pocket.
const OPEN_FROM: Fx = Fx::int(32);
/// Nor is ground of so many cells.
const MOST_CELLS: usize = 3072;
/// A cell is half a tile, so that one lies in the middle of every door. That is halved while it is
/// over the unit's radius and this.
const FINEST: Fx = Fx::ratio(1, 2);

type Cell = (i32, i32);

/// A unit beside a building.
pub(super) struct Walker<'a> {
    context: &'a Context<'a>,
    stats: &'a Stats,
    player: PlayerId,
    building: Vec2,
    building_radius: Fx,
    /// The unit's radius, less a hair for a door that it just fits.
    clearance: Fx,
    cell: Fx,
}

impl<'a> Walker<'a> {
    pub fn new(
        context: &'a Context<'a>,
        stats: &'a Stats,
        player: PlayerId,
        building: Vec2,
        building_radius: Fx,
    ) -> Self {
        let radius = stats.radius.min(Fx::int(limits::BUILDING_RADIUS as i32));
        let mut cell = context.terrain().tile_size() / 2;
        while cell > radius.max(FINEST) {
            cell = cell / 2;
        }
        Self {
            context,
            stats,
            player,
            building,
            building_radius,
            clearance: radius - radius / 64,
            cell,
        }
    }

    /// The first of some spots from which the unit gets into the open or to a goal, or else the one
    /// with the most room.
    pub fn best_of(
        &self,
        mut spots: impl Iterator<Item = Vec2>,
        goal: Option<Vec2>,
    ) -> Option<Vec2> {
        if self.stats.domain == Domain::Air || self.can_walk_round() {
            return spots.next();
        }
        let mut seen = BTreeSet::new();
        let mut best = None;
        for spot in spots {
            let Some(room) = self.pocket_at(spot, goal, &mut seen) else {
                return Some(spot);
            };
            if best.is_none_or(|(most, _)| room > most) {
                best = Some((room, spot));
            }
        }
        best.map(|(_, spot)| spot)
    }

    /// Whether no wall and at most one other building is near the building. It takes two to shut a side in.
    fn can_walk_round(&self) -> bool {
        let around = self.building_radius + self.clearance * 2 + self.cell * 4;
        around <= Fx::int(limits::BUILDING_RADIUS as i32) && self.has_room(self.building, around, 1)
    }

    /// Whether a disc meets no wall, and at most so many buildings besides this one and the team's gates.
    fn has_room(&self, centre: Vec2, radius: Fx, buildings: usize) -> bool {
        let context = self.context;
        let rules = Rules::of(context);
        let is_own_gate = |body: &Body| {
            let kind = context.setup().kinds.get(usize::from(body.kind().0));
            let side = rules.side(self.player);
            kind.is_some_and(|it| it.gate)
                && side.is_some_and(|it| it.allies.contains(body.player()))
        };
        let is_in_way = |body: &Body| {
            !rules.can_move(body) && body.position() != self.building && !is_own_gate(body)
        };
        context
            .terrain()
            .walls(self.stats.class)
            .fits(centre, radius)
            && context
                .query()
                .matching(is_in_way)
                .in_radius(centre, radius)
                .len()
                <= buildings
    }

    pub fn fits(&self, at: Vec2) -> bool {
        !at.is_within(self.building_radius + self.clearance, self.building)
            && self.has_room(at, self.clearance, 0)
    }

    /// How many cells that were not `seen` yet the pocket around a spot has, if it is one. The fill
    /// takes the cell that is farthest from the building first, so on open ground it is short.
    fn pocket_at(
        &self,
        spot: Vec2,
        goal: Option<Vec2>,
        seen: &mut BTreeSet<Cell>,
    ) -> Option<usize> {
        let point_of = |(column, row): Cell| Vec2::new(self.cell * column, self.cell * row);
        let line = |part: Fx| part.to_bits() / self.cell.to_bits();
        let (left, top) = (line(spot.x), line(spot.y));
        let mut next = [
            (left, top),
            (left + 1, top),
            (left, top + 1),
            (left + 1, top + 1),
        ];
        let mut frontier = BinaryHeap::new();
        for room in 0..MOST_CELLS {
            for cell in next {
                if seen.insert(cell) && self.fits(point_of(cell)) {
                    frontier.push(((point_of(cell) - self.building).length_squared(), cell));
                }
            }
            let Some((_, (x, y))) = frontier.pop() else {
                return Some(room);
            };
            let point = point_of((x, y));
            if !point.is_within(self.building_radius + OPEN_FROM, self.building)
                || goal.is_some_and(|goal| goal.is_within(self.cell, point))
            {
                return None;
            }
            next = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)];
        }
        None
    }
}
