//! Whoever has a way arrives, and all come to rest: on drawn maps, among buildings and units on hold.
#![expect(
    clippy::disallowed_types,
    reason = "the judge shares no arithmetic with the engine"
)]

mod drawing;
mod oracle;

use drawing::{Drawing, Group};
use oracle::Distances;
use phalanx_sim::*;

/// A unit may take this many times the quickest time, and so many seconds more for each unit that
/// marches on the map, and so many in any case.
const SLOWNESS: f64 = 3.0;
const SECONDS_A_UNIT: f64 = 0.5;
const GRACE: f64 = 15.0;
/// All are at rest by then, also those who have no way and give up.
const LONGEST_SECONDS: u32 = 180;

/// Plays until all is still. Returns the last tick at which each unit marched.
fn play(world: &mut World) -> Result<Vec<u32>, String> {
    let mut marched = vec![0; world.unit_count()];
    let mut before = Vec::new();
    let mut still = 0;
    while still < 45 {
        world.step(&[]);
        let now = world.tick().0;
        for (last, body) in marched.iter_mut().zip(world.bodies()) {
            *last = if body.is_marching() { now } else { *last };
        }
        let points = Vec::from_iter(world.bodies().map(Body::position));
        let is_still = points == before && !marched.contains(&now);
        still = if is_still { still + 1 } else { 0 };
        if now > LONGEST_SECONDS * 30 && !is_still {
            let moved =
                (0..points.len()).find(|&it| points[it] != before[it] || marched[it] == now);
            let unit = world.bodies().nth(moved.unwrap());
            return Err(format!("never at rest: {unit:?}"));
        }
        before = points;
    }
    Ok(marched)
}

/// Returns how many of a group had a way.
fn judge_group(
    drawing: &Drawing,
    group: &Group,
    [first, last]: [&[Body]; 2],
    marched: &[u32],
) -> Result<u64, String> {
    let radius = drawing.radius_of(group);
    let roomy = Distances::to(drawing, group.goal, radius + oracle::MARGIN, f64::INFINITY);
    let room = drawing.room_around(group.goal);
    let near = Distances::to(drawing, group.goal, radius / 2.0, room);
    let mut had_a_way = 0;
    for unit in group.units.clone() {
        let Some(distance) = roomy.from(first[unit].position()) else {
            continue;
        };
        let quickest = distance / drawing.speed_of(group);
        let allowed = SLOWNESS * quickest + SECONDS_A_UNIT * drawing.marching() + GRACE;
        let seconds = f64::from(marched[unit]) / 30.0;
        let end = last[unit].position();
        if seconds > allowed || near.from(end).is_none() {
            return Err(format!(
                "unit {unit} ends after {seconds:.0} s, of {allowed:.0}, at {}, bound for {}",
                end, group.goal
            ));
        }
        had_a_way += 1;
    }
    Ok(had_a_way)
}

/// Returns how many units had a way.
fn judge(seed: u64) -> Result<u64, String> {
    let drawing = Drawing::new(seed);
    let mut world = drawing.scene.world();
    let first = Vec::from_iter(world.bodies().copied());
    let marched = play(&mut world)?;
    let last = Vec::from_iter(world.bodies().copied());
    let judged = |group| judge_group(&drawing, group, [&first, &last], &marched);
    drawing.groups.iter().map(judged).sum()
}

/// `PHALANX_JOURNEYS=10000` tries so many seeds.
#[test]
fn whoever_has_a_way_arrives_in_good_time_and_all_come_to_rest() {
    let seeds = std::env::var("PHALANX_JOURNEYS").map_or(100, |it| it.parse().unwrap());
    let mut had_a_way = 0;
    let mut failures = Vec::new();
    for seed in 0..seeds {
        match judge(seed) {
            Ok(units) => had_a_way += units,
            Err(failure) => failures.push((seed, failure)),
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
    assert!(had_a_way > 10 * seeds, "only {had_a_way} had a way");
}

#[test]
fn a_unit_backs_out_of_a_pinch_between_a_building_and_a_unit_on_hold() {
    judge(14_155).unwrap();
}

#[test]
fn a_large_unit_on_the_way_back_to_its_post_is_not_flung_out_of_its_blob() {
    judge(15_556).unwrap();
}
