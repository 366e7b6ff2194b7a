//! Whoever has a way arrives, and all come to rest: on drawn maps, among buildings and units on hold.
#![expect(
    clippy::disallowed_types,
    reason = "the judge shares no arithmetic with the engine"
)]

pub mod drawing;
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

#[derive(Debug, Default)]
pub struct Tally {
    pub had_a_way: u64,
    /// Those of them that squeezed past a unit on hold with no room to spare, to where they have none.
    pub shut_in: u64,
}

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

fn judge_group(
    drawing: &Drawing,
    group: &Group,
    [first, last]: [&[Body]; 2],
    marched: &[u32],
    tally: &mut Tally,
) -> Result<(), String> {
    let radius = drawing.radius_of(group);
    let roomy = Distances::to(drawing, group.goal, radius + oracle::MARGIN, f64::INFINITY);
    let room = drawing.room_around(group.goal);
    let near = Distances::to(drawing, group.goal, radius / 2.0, room);
    for unit in group.units.clone() {
        let Some(distance) = roomy.from(first[unit].position()) else {
            continue;
        };
        let quickest = distance / drawing.speed_of(group);
        let allowed = SLOWNESS * quickest + SECONDS_A_UNIT * drawing.marching() + GRACE;
        let seconds = f64::from(marched[unit]) / 30.0;
        let end = last[unit].position();
        let is_near = near.from(end).is_some();
        let has_way = || Distances::to(drawing, group.goal, radius + 0.1, f64::INFINITY).from(end);
        if !is_near && has_way().is_none() {
            tally.shut_in += 1;
        } else if seconds > allowed || !is_near {
            return Err(format!(
                "unit {unit} ends after {seconds:.0} s, of {allowed:.0}, at {}, bound for {}",
                end, group.goal
            ));
        }
        tally.had_a_way += 1;
    }
    Ok(())
}

pub fn judge(seed: u64, tally: &mut Tally) -> Result<(), String> {
    let drawing = Drawing::new(seed);
    let mut world = drawing.scene.world();
    let first = Vec::from_iter(world.bodies().copied());
    let marched = play(&mut world)?;
    let last = Vec::from_iter(world.bodies().copied());
    let mut groups = drawing.groups.iter();
    groups.try_for_each(|group| judge_group(&drawing, group, [&first, &last], &marched, tally))
}

/// `PHALANX_JOURNEYS=10000` tries so many seeds.
#[test]
fn whoever_has_a_way_arrives_in_good_time_and_all_come_to_rest() {
    let seeds = std::env::var("PHALANX_JOURNEYS").map_or(100, |it| it.parse().unwrap());
    let mut tally = Tally::default();
    let failure = |seed| Some((seed, judge(seed, &mut tally).err()?));
    let failures = Vec::from_iter((0..seeds).filter_map(failure));
    assert!(failures.is_empty(), "{failures:#?}");
    println!("{tally:?}");
    assert!(tally.had_a_way > 10 * seeds, "{tally:?}");
    assert!(tally.shut_in <= tally.had_a_way / 50_000, "{tally:?}");
}
