//! Where the units of a spawn stand: scattered, or side by side.

mod flood;
mod lattice;

use std::cell::Cell;

use flood::Flood;
use lattice::Lattice;

use super::Core;
use crate::body::Form;
use crate::collision::Part;
use crate::kinds::KindParams;
use crate::paths::Tile;
use crate::runtime::Workers;
use crate::setup::{Domain, Map, Spawn, Walls};
use crate::{Entity, Fx, Random, Rect, Tick, Vec2};

/// The field at fault, and why.
type PlacementError = (&'static str, String);

/// After so many misses in a row, scattering picks from a list of the free tiles instead.
const MISSES: u32 = 200;

/// The positions of a spawn's units. `tries` counts down the cells and points that all of a setup's
/// spawns may still look at.
pub(super) fn place(
    core: &Core,
    spawn: &Spawn,
    first: Entity,
    tries: &Cell<u64>,
    workers: Workers,
) -> Result<Vec<Vec2>, PlacementError> {
    let map = core.terrain.map();
    let params = core.kinds.get(spawn.kind);
    let site = Site {
        core,
        map,
        walls: map.wall_layer(params.wall_layer),
        params,
        tries,
        workers,
    };
    let placed = site.place(spawn, first);
    if tries.get() == 0 {
        let message = "finding room for the spawns takes too long; put them nearer to free ground";
        return Err(("at", message.to_owned()));
    }
    placed
}

/// The ground as one kind of unit finds it.
struct Site<'a> {
    core: &'a Core,
    map: &'a Map,
    walls: Walls<'a>,
    params: &'a KindParams,
    tries: &'a Cell<u64>,
    workers: Workers<'a>,
}

impl Site<'_> {
    fn place(&self, spawn: &Spawn, first: Entity) -> Result<Vec<Vec2>, PlacementError> {
        let at = spawn.at;
        let count = spawn.count as usize;
        if let Some(spread) = spawn.spread.filter(|&spread| spread > Fx::ZERO) {
            let random = Random::new(self.core.setup.seed, Tick(0), first, "spawn");
            return self.scatter(at, spread, count, random).ok_or_else(|| {
                let message = format!("there is no free ground within spread {spread} of {at}");
                ("spread", message)
            });
        }
        let start = self.nearest_free(at);
        let start = start.ok_or_else(|| {
            let class = &self.core.setup.kinds[usize::from(spawn.kind.0)].moves;
            (
                "at",
                format!("the map has no free ground for the movement class {class:?}"),
            )
        })?;
        if spawn.spread.is_some() || count <= 1 {
            return Ok(vec![start; count]);
        }
        let points = self.side_by_side(start, count);
        let room = points.len();
        if room < count {
            let message =
                format!("count is {count}, but the ground around {at} has room for {room}");
            return Err(("count", message));
        }
        Ok(points)
    }

    /// Counts one more try, and says whether there are any left.
    fn may_try(&self) -> bool {
        self.workers.check_halt();
        self.tries.set(self.tries.get().saturating_sub(1));
        self.tries.get() > 0
    }

    /// Each tile that the search has passed counts as a try.
    fn nearest_free(&self, at: Vec2) -> Option<Vec2> {
        let found = self.walls.nearest_free(at, u32::MAX)?;
        let from = self.map.tile_at(at);
        let to = self.map.tile_at(found);
        let rings = from.0.abs_diff(to.0).max(from.1.abs_diff(to.1));
        let passed = u64::from(2 * rings).pow(2);
        self.tries.set(self.tries.get().saturating_sub(passed));
        Some(found)
    }

    fn flies(&self) -> bool {
        self.params.domain == Domain::Air
    }

    fn is_walkable(&self, (column, row): Tile) -> bool {
        !self.walls.is_blocked(column as u32, row as u32)
    }

    /// Whether a disc overlaps a body of these domains that the kind would collide with.
    fn is_taken(&self, point: Vec2, radius: Fx, domains: &[Domain]) -> bool {
        let mut taken = false;
        let disc = Part::disc(point, (radius - Fx::STEP).max(Fx::ZERO));
        self.core
            .collision()
            .each(domains.iter().copied(), disc.bounds(), |other| {
                let beside = other.body.is_plain()
                    && self.core.kinds.of(other.body).domain == self.params.domain;
                let solid = beside
                    || other.body.form() != Form::Sensor
                        && self.params.filter.collides(other.filter);
                taken |= solid && other.outline.meets(disc);
            });
        taken
    }

    fn scatter(&self, at: Vec2, spread: Fx, count: usize, mut random: Random) -> Option<Vec<Vec2>> {
        let min = self.map.clamp(at - Vec2::splat(spread));
        let max = self.map.clamp(at + Vec2::splat(spread));
        let is_free = |point: Vec2| {
            self.may_try()
                && point.is_within(spread, at)
                && self.is_walkable(self.map.tile_at(point))
                && !self.is_taken(point, Fx::ZERO, &[Domain::Static])
        };
        let mut areas = vec![Rect { min, max }];
        let mut listed = false;
        let mut points = Vec::with_capacity(count);
        let mut misses = 0;
        while points.len() < count {
            let area = areas[random.below(areas.len() as u32) as usize];
            let point = Vec2::new(
                random.between(area.min.x, area.max.x),
                random.between(area.min.y, area.max.y),
            );
            misses += 1;
            if is_free(point) {
                points.push(point);
                misses = 0;
            } else if misses == MISSES && !listed {
                let (left, top) = self.map.tile_at(min);
                let (right, bottom) = self.map.tile_at(max);
                let tiles =
                    (top..=bottom).flat_map(|row| (left..=right).map(move |column| (column, row)));
                let squares = tiles
                    .take_while(|_| self.tries.get() > 0)
                    .map(|tile| self.square(tile));
                areas = squares
                    .filter(|square| is_free(square.nearest_to(at)) || is_free(square.max))
                    .collect();
                listed = true;
            }
            if areas.is_empty() || misses > MISSES * MISSES {
                return None;
            }
        }
        Some(points)
    }

    fn square(&self, tile: Tile) -> Rect {
        let min = self.map.corner_of(tile);
        let max = min + Vec2::splat(self.map.tile_size() - Fx::STEP);
        Rect { min, max }
    }

    /// Packs so many units around a point. Returns fewer positions if there is no more room.
    fn side_by_side(&self, at: Vec2, count: usize) -> Vec<Vec2> {
        let lattice = Lattice::new(at, self.params.radius);
        let radius = self.params.radius;
        let domains: &[Domain] = if self.flies() {
            &[Domain::Air]
        } else {
            &[Domain::Ground, Domain::Static]
        };

        // On empty, open ground walking distance is plain distance, and no flood is needed.
        let reach = lattice.reach_of(count);
        if self.walls.is_clear(Rect::around(at, reach + radius))
            && !self.is_taken(at, reach + radius, domains)
        {
            return lattice.nearest(count, reach);
        }
        let fits = |point: &Vec2| {
            let clear = self.flies() || self.walls.away(*point, radius - Fx::STEP).is_none();
            self.may_try() && clear && !self.is_taken(*point, radius, domains)
        };
        // Large tiles are cut into cells, so that the work follows the count.
        let side = self.map.tile_size();
        let parts = (side / (radius * 4).max(Fx::ONE)).floor().max(1);
        let edge = |line: i32| Fx::saturating(i64::from(line) * side.wide() / i64::from(parts));
        let line = |part: Fx| (part.wide() * i64::from(parts) / side.wide()) as i32;
        let is_walkable =
            |(x, y): Tile| self.is_walkable((x.div_euclid(parts), y.div_euclid(parts)));
        let size = [self.map.width(), self.map.height()].map(|tiles| tiles * parts as u32);
        let mut points = Vec::new();
        let mut flood = Flood::new(size, (line(at.x), line(at.y)));
        while let Some((x, y)) = flood.next(is_walkable)
            && points.len() < count
            && self.may_try()
        {
            let first = points.len();
            let min = Vec2::new(edge(x), edge(y));
            let max = Vec2::new(edge(x + 1), edge(y + 1)) - Vec2::splat(Fx::STEP);
            points.extend(lattice.points_in(Rect { min, max }).filter(fits));
            points[first..].sort_by_key(|&point| (point - at).length_squared());
        }
        points.truncate(count);
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::setup::{Kind, Obstacle, Setup};
    use crate::{Game, KindId, PlayerId, Runtime, World};

    fn place_with(world: &World, spawn: &Spawn, tries: u64) -> Result<Vec<Vec2>, PlacementError> {
        let tries = Cell::new(tries);
        place(&world.core, spawn, Entity::NONE, &tries, Workers::ALONE)
    }

    #[test]
    fn looking_for_room_ends_with_the_tries() {
        let at = Vec2::int(50, 50);
        let mut setup = Setup::new(Map::open(100, 100, Fx::ONE).unwrap());
        setup
            .kinds
            .push(Kind::new("scout", Fx::ratio(1, 2), Fx::ONE));
        let radius = Fx::int(40);
        setup.obstacles.push(Obstacle { at, radius });
        let game = Game::builder("still-life", 1).build().unwrap();
        let world = World::new(&game, setup.into(), &Runtime::default()).unwrap();
        for spread in [None, Some(Fx::int(41))] {
            let mut spawn = Spawn::new(PlayerId(0), KindId(0), 200, at);
            spawn.spread = spread;
            let with = |tries| place_with(&world, &spawn, tries);
            assert_eq!(with(1_000_000).unwrap().len(), 200);
            assert!(with(1000).unwrap_err().1.contains("too long"));
        }
    }

    #[test]
    fn looking_for_the_way_out_of_a_wall_takes_tries_too() {
        let mut map = Map::open(100, 100, Fx::ONE).unwrap();
        (1..100 * 100).for_each(|tile| map.block(tile % 100, tile / 100));
        let mut setup = Setup::new(map);
        setup.kinds.push(Kind::new("scout", Fx::ONE, Fx::ONE));
        let game = Game::builder("still-life", 1).build().unwrap();
        let world = World::new(&game, setup.into(), &Runtime::default()).unwrap();
        let spawn = Spawn::new(PlayerId(0), KindId(0), 1, Vec2::int(99, 99));
        let with = |tries| place_with(&world, &spawn, tries);
        assert_eq!(with(100_000).unwrap(), [Vec2::splat(Fx::ratio(1, 2))]);
        assert!(with(1000).unwrap_err().1.contains("too long"));
    }
}
