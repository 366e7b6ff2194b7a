//! The march, over roads, swamps, forests and rocks.

use phalanx_sim::setup::{LAND, Map, Terrain, TerrainId};
use phalanx_sim::{Entity, Fx, Random, Tick};

use super::workload::{RUNNER, ScenarioText, Workload, spread_of};

/// The side of the squares that each hold one patch, in tiles.
const SQUARE: u32 = 24;
/// The tiles from one road to the next, and the width of a road.
const ROADS: (u32, u32) = (80, 3);
/// The margin from the crowd's edge to the map's.
const MARGIN: f64 = 128.0;
/// The tiles over which four groups get their flow fields in a tick: half of what the budget allows.
const TILES_A_TICK: u32 = 8 * 32 * 32;

const ROAD: TerrainId = TerrainId(3);
const SWAMP: TerrainId = TerrainId(4);
const FOREST: TerrainId = TerrainId(5);

/// The march on mixed terrain, or on open ground of the same size.
pub(super) fn march(units: u32, is_mixed: bool) -> Workload {
    let spread = spread_of(units);
    let side = (2.0 * (spread + MARGIN)).min(16_384.0).ceil();
    let mut text = ScenarioText::default();
    let disc = ((side / 2.0, side / 2.0), spread);
    text.march(&[("runner", units)], 1, disc, (side, side));
    let name = if is_mixed { "terrain" } else { "marching" };
    let workload = Workload::new(name, text.on_open_ground(side, RUNNER));
    let side = side as u32;
    Workload {
        map: is_mixed.then(|| landscape(side)),
        warm_up: workload.warm_up + side * side / TILES_A_TICK,
        ..workload
    }
}

/// About a fifth of the ground is swamp or forest, a fourteenth road, and a hundredth rock.
fn landscape(side: u32) -> Map {
    let land = |name, speed| Terrain::new(name).with_speed(LAND, speed);
    let mut terrains = Terrain::built_in();
    terrains.extend([
        land("road", Fx::ratio(3, 2)),
        land("swamp", Fx::ratio(1, 4)),
        land("forest", Fx::ratio(1, 2)),
    ]);
    let squares = side.div_ceil(SQUARE);
    let mut random = Random::new(1, Tick(0), Entity::NONE, "terrain");
    let patches = Vec::from_iter((0..squares * squares).map(|_| {
        let (terrain, radius) = match random.below(5) {
            0 => (TerrainId::ROCK, 2 + random.below(3)),
            1 | 2 => (SWAMP, 4 + random.below(7)),
            _ => (FOREST, 4 + random.below(7)),
        };
        let centre = [(); 2].map(|()| radius + random.below(SQUARE - 2 * radius));
        (terrain, centre, radius)
    }));
    let map = Map::of_terrains(side, side, Fx::ONE, terrains);
    let mut map = map.expect("the size is within the limits");
    map.fill(|column, row| {
        let (terrain, [x, y], radius) =
            patches[(row / SQUARE * squares + column / SQUARE) as usize];
        let squared = (column % SQUARE).abs_diff(x).pow(2) + (row % SQUARE).abs_diff(y).pow(2);
        if (column % ROADS.0).min(row % ROADS.0) < ROADS.1 {
            ROAD
        } else if squared < radius * radius {
            terrain
        } else {
            TerrainId::GROUND
        }
    });
    map
}
