//! The benchmark's scenes, written as scenarios like any other.

use std::time::Duration;

use phalanx_config::{ConfigError, Scenario};
use phalanx_sim::setup::{Map, Setup};
use phalanx_sim::{Entity, Fx, Game, Random, Tick};

use super::workload::{RUNNER, ScenarioText, Workload, parse, share, sides, spread_of};
use crate::cli::Failure;

/// A kind, its radius, and how many in a thousand are of it. The mean disc is within 2% of a runner's.
const SIZES: [(&str, f64, u64); 5] = [
    ("tiny", 0.3, 640),
    ("small", 0.5, 300),
    ("medium", 1.0, 50),
    ("large", 2.0, 8),
    ("huge", 4.0, 2),
];

/// How long the groups march one way before they turn. At 4.6 world units a second that is 31
/// world units.
const LEG_TICKS: u32 = 200;
/// The margin from the crowd's edge to the map's: too far for any unit to arrive within a leg. In a
/// wider map the crowd scatters over more regions for minutes, and what grows is then the world, not
/// the server.
const LEG_MARGIN: f64 = 38.0;

/// An army's companies have at least so many units. That is shallow enough for nearly all to fight.
const COMPANY: u32 = 100;
/// The most companies, each of which takes four spawns.
const COMPANIES: u32 = 2000;
/// How far armies march that do not fight: too far for any unit to arrive in the usual run.
const MARCH: f64 = 128.0;
/// The percentage of each kind in a company. Infantry is the rest.
const MIX: [(&str, u32); 3] = [("tank", 5), ("artillery", 2), ("aircraft", 3)];

/// The side of the map of rooms, and of a room, in tiles.
const ROOMS: (u32, u32) = (1024, 32);
/// The most goals among the rooms. Further units share them.
const GOALS: u32 = 8000;

/// Unarmed units in four groups that stand mingled in one disc, each bound for a side of the map.
pub(super) fn march(units: u32) -> Workload {
    open_march("march", &[("runner", units)], RUNNER)
}

pub(super) fn churn(units: u32) -> Workload {
    let mut workload = open_march("churn", &[("runner", units)], RUNNER);
    workload.churns = true;
    workload
}

/// The march, with units of five sizes.
pub(super) fn mixed(units: u32) -> Result<Workload, Failure> {
    at_least(500, units, "mixed", "one is of the largest size")?;
    let mut counts = SIZES.map(|(kind, _, share)| (kind, (u64::from(units) * share / 1000) as u32));
    counts[0].1 += units - counts.iter().map(|count| count.1).sum::<u32>();
    let kinds =
        SIZES.map(|(kind, radius, _)| format!(r#""{kind}": (radius: {radius}, speed: 4.6)"#));
    let kinds = format!("kinds: {{ {} }},", kinds.join(", "));
    Ok(open_march("mixed", &counts, &kinds))
}

fn open_march(name: &'static str, counts: &[(&str, u32)], kinds: &str) -> Workload {
    let spread = spread_of(counts.iter().map(|count| count.1).sum());
    let mut text = ScenarioText::default();
    let side = (2.0 * spread + 1024.0).min(16_384.0);
    text.march(counts, 1, ((side / 2.0, side / 2.0), spread), (side, side));
    Workload::new(name, text.on_open_ground(side, kinds))
}

/// The march, with its four groups shared between two enemies.
pub(super) fn march_of_two(game: &Game, units: u32) -> Result<Scenario, ConfigError> {
    let spread = spread_of(units);
    let side = 2.0 * spread + 128.0;
    let mut text = ScenarioText::default();
    let disc = ((side / 2.0, side / 2.0), spread);
    text.march(&[("runner", units)], 2, disc, (side, side));
    parse("view", &text.on_open_ground(side, RUNNER), game)
}

/// Four groups of two players, which march back and forth through each other for `length`.
pub(super) fn back_and_forth(game: &Game, units: u32, length: Duration) -> Result<Setup, Failure> {
    let spread = spread_of(units);
    let side = 2.0 * (spread + LEG_MARGIN);
    let middle = (side / 2.0, side / 2.0);
    let goals = sides(middle, (side, side));
    let legs = length.as_secs() as u32 * 30 / LEG_TICKS + 1;

    let mut text = ScenarioText::default();
    for group in 0..4 {
        let count = share(units, 4, group);
        text.spawn(group, group % 2, "runner", count, (middle, spread));
        for leg in 0..=legs {
            // The first leg starts in the middle, and so is half as long.
            let tick = (leg * LEG_TICKS).saturating_sub(LEG_TICKS / 2);
            text.order(tick, group, "Move", goals[(group ^ (leg % 2)) as usize]);
        }
    }
    let text = text.on_open_ground(side, &format!("players: 2, {RUNNER}"));
    Ok(parse("host", &text, game)?.setup)
}

/// A twentieth of the units march, and far from them the rest stand side by side.
pub(super) fn idle(units: u32) -> Result<Workload, Failure> {
    at_least(80, units, "idle", "each of the four groups has one")?;
    // The lengths are those for ten million.
    let scale = (f64::from(units) / 1e7).sqrt().max(0.125);
    let [side, camp, field] = [8192.0, 3000.0, 7000.0].map(|length| length * scale);
    let mut text = ScenarioText::default();
    let marching = units / 20;
    text.camp("runner", units - marching, (camp, camp));
    let disc = ((field, field), spread_of(marching));
    text.march(&[("runner", marching)], 1, disc, (side, side));
    Ok(Workload::new("idle", text.on_open_ground(side, RUNNER)))
}

fn at_least(least: u32, units: u32, scene: &str, reason: &str) -> Result<(), Failure> {
    if units >= least {
        return Ok(());
    }
    Err(Failure::Usage(format!(
        "--units is {units}, but the scene {scene} needs at least {least}, so that {reason}"
    )))
}

/// Companies of all arms, each facing one of the enemy's. They attack it, or else all march one way.
pub(super) fn armies(units: u32, fight: bool) -> Workload {
    let pairs = (units / COMPANY / 2).clamp(1, COMPANIES / 2);
    let mut text = ScenarioText::default();
    let spread = spread_of(units.div_ceil(2 * pairs));
    let apart = 2.0 * spread + 8.0;
    let margin = spread + MARCH;
    let columns = (f64::from(pairs) / 3.0).sqrt().ceil() as u32;
    let side = 2.0 * margin
        + (2.5 * apart * f64::from(columns)).max(2.0 * spread * f64::from(pairs.div_ceil(columns)));
    for company in 0..2 * pairs {
        let pair = company / 2;
        let player = company % 2;
        let count = share(units, 2 * pairs, company);
        let x =
            |player: u32| margin + apart * (2.5 * f64::from(pair % columns) + f64::from(player));
        let y = margin + 2.0 * spread * f64::from(pair / columns);
        let others =
            MIX.map(|(kind, percent)| (kind, (u64::from(count) * u64::from(percent) / 100) as u32));
        let infantry = count - others.iter().map(|other| other.1).sum::<u32>();
        for (kind, count) in others.into_iter().chain([("infantry", infantry)]) {
            text.spawn(company, player, kind, count, ((x(player), y), spread));
        }
        if fight {
            text.order(0, company, "AttackMove", (x(1 - player), y));
        } else {
            text.order(0, company, "Move", (x(player) + MARCH, y));
        }
    }
    let name = if fight { "battle" } else { "marching" };
    Workload {
        warm_up: 45,
        ..Workload::new(name, text.on_open_ground(side, ""))
    }
}

/// Infantry and tanks all over a maze of rooms, bound for anywhere, walls and sealed rooms too; or else all for one place.
pub(super) fn rooms(units: u32, scattered: bool) -> Workload {
    let mut text = ScenarioText::default();
    let (side, room) = ROOMS;
    let groups = units.min(GOALS);
    let mut random = Random::new(1, Tick(0), Entity::NONE, "goals");
    for group in 0..groups {
        let inside = |number: u32| f64::from(number % (side / room) * room + room / 2);
        let count = share(units, groups, group);
        let at = (inside(group), inside(group / (side / room)));
        let kind = ["infantry", "tank"][group as usize % 2];
        text.spawn(group, 0, kind, count, (at, spread_of(count) + 8.0));
        let goal = (random.below(side).into(), random.below(side).into());
        let goal = if scattered { goal } else { (48.0, 16.0) };
        text.order(0, group, "Move", goal);
    }
    let name = if scattered { "goals" } else { "marching" };
    Workload {
        warm_up: if scattered { 0 } else { 30 },
        map: Some(maze()),
        ..Workload::new(name, text.on_open_ground(side.into(), ""))
    }
}

/// Each room has a door in each wall, but every seventh is sealed.
fn maze() -> Map {
    let (side, room) = ROOMS;
    let mut map = Map::open(side, side, Fx::ONE).expect("the size is within the limits");
    let is_sealed = |x: u32, y: u32| (x / room + y / room * 3).is_multiple_of(7);
    for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))) {
        let (across, down) = (x % room, y % room);
        let is_door = (4..8).contains(&across.max(down));
        let by_sealed = is_sealed(x, y) || is_sealed(x.saturating_sub(1), y.saturating_sub(1));
        if across.min(down) == 0 && (by_sealed || !is_door) {
            map.block(x, y);
        }
    }
    map
}
