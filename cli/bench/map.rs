//! The march on a map with walls, scaled so that its free ground holds the units.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{self, Path};

use phalanx_config::{Catalogue, Scenario};
use phalanx_sim::Fx;
use phalanx_sim::limits::MAP_SIDE;
use phalanx_sim::setup::Map;

use super::workload::{DENSITY, RUNNER, ScenarioText, Workload, parse};
use crate::cli::Failure;

/// The engine's largest tile, in world units.
const LARGEST_TILE: u32 = 256;
/// Tile sizes are whole multiples of one over this, which keeps their corners exact.
const TILE_STEPS: u32 = 16;
/// The tiles over which four groups get their flow fields in a tick: half of what the budget allows.
const TILES_A_TICK: u32 = 8 * 32 * 32;

pub(super) fn march(units: u32, file: Option<&Path>) -> Result<Workload, Failure> {
    let plan = load(file)?;
    let (width, height) = (plan.width(), plan.height());
    let tiles = || (0..height).flat_map(move |row| (0..width).map(move |column| (column, row)));
    let middle = (f64::from(width) / 2.0, f64::from(height) / 2.0);
    // The free tiles by their distance from the middle, in whole tiles.
    let mut rings = vec![0_u32; (width + height) as usize];
    for (column, row) in tiles().filter(|&(column, row)| !plan.is_blocked(column, row)) {
        let (x, y) = (f64::from(column) + 0.5, f64::from(row) + 0.5);
        rings[(x - middle.0).hypot(y - middle.1) as usize] += 1;
    }

    let steps = tile_steps(units, rings.iter().sum(), width.max(height))?;
    let tile = f64::from(steps) / f64::from(TILE_STEPS);
    let tile_size = Fx::ratio(steps as i32, TILE_STEPS as i32);
    let mut map = Map::open(width, height, tile_size).expect("the size is within the limits");
    tiles()
        .filter(|&(column, row)| plan.is_blocked(column, row))
        .for_each(|(column, row)| map.block(column, row));

    let size = (f64::from(width) * tile, f64::from(height) * tile);
    let spread = tile * radius_of(&rings, f64::from(units) / DENSITY / (tile * tile));
    let mut text = ScenarioText::default();
    let disc = ((size.0 / 2.0, size.1 / 2.0), spread);
    text.march(&[("runner", units)], 1, disc, size);
    let workload = Workload::new("map", text.on_open_ground(size.0.max(size.1), RUNNER));
    Ok(Workload {
        map: Some(map),
        warm_up: workload.warm_up + width * height / TILES_A_TICK,
        ..workload
    })
}

/// The smallest tile, of one world unit or more, with which so many free ones hold the units.
fn tile_steps(units: u32, free: u32, longest_side: u32) -> Result<u32, Failure> {
    let room = |steps: u32| {
        let tile = f64::from(steps) / f64::from(TILE_STEPS);
        (f64::from(free) * tile * tile * DENSITY) as u64
    };
    let most = (MAP_SIDE * TILE_STEPS / longest_side).min(LARGEST_TILE * TILE_STEPS);
    let fitting = (TILE_STEPS..=most).find(|&steps| room(steps) >= u64::from(units));
    fitting.ok_or_else(|| {
        Failure::Usage(format!(
            "--units is {units}, but even with the largest tiles the map's free ground holds at most {}",
            room(most)
        ))
    })
}

/// The radius around the middle that takes in so many free tiles.
fn radius_of(rings: &[u32], mut tiles: f64) -> f64 {
    let mut radius = 0.0;
    for count in rings.iter().copied().map(f64::from) {
        if tiles <= count {
            return radius + tiles / count;
        }
        radius += 1.0;
        tiles -= count;
    }
    radius
}

fn load(file: Option<&Path>) -> Result<Map, Failure> {
    let game = phalanx_game::standard();
    let Some(file) = file else {
        let text = r#"(map: Builtin(name: "castles"))"#;
        return Ok(parse("map", text, &game)?.setup.map);
    };
    // Checked here, since the error would otherwise point at the scenario below.
    let readable = File::open(file).and_then(|mut file| file.read(&mut [0]));
    readable.map_err(|cause| {
        Failure::Usage(format!("can't read the map {}: {cause}", file.display()))
    })?;
    // Only a scenario that is itself a file may name a map file.
    let scenario = path::absolute(file).and_then(|file| {
        let mut scenario = tempfile::NamedTempFile::new()?;
        write!(scenario, "(map: File(path: {:?}))", file.to_string_lossy())?;
        Ok(scenario)
    });
    let scenario = scenario.map_err(Failure::system("write a scenario for the map"))?;
    let scenario = Scenario::load(scenario.path(), &game, &Catalogue::standard())?;
    Ok(scenario.setup.map)
}
