//! The benchmark's scenes, written as scenarios like any other.

use std::f64::consts::PI;
use std::fmt::Write;

use phalanx_sim::setup::Map;
use phalanx_sim::{Entity, Random, Tick};

/// Units for each square unit of ground: a loose crowd, with about 20 neighbours within 5 units.
const DENSITY: f64 = 0.25;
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

pub(super) struct Stage {
    pub name: &'static str,
    pub scenario: String,
    /// The ticks that pass before the timing starts.
    pub warm_up: u32,
    pub build_walls: fn(&mut Map),
}

#[derive(Default)]
struct Script {
    spawns: String,
    orders: String,
}

impl Script {
    fn spawn(
        &mut self,
        group: u32,
        player: u32,
        kind: &str,
        count: u32,
        (x, y): (f64, f64),
        spread: f64,
    ) {
        if count > 0 {
            let place = format!("at: ({x:.1}, {y:.1}), spread: {spread:.1}");
            let _ = write!(
                self.spawns,
                r#"(group: "{group}", player: {player}, kind: "{kind}", count: {count}, {place}),"#
            );
        }
    }

    fn order(&mut self, group: u32, order: &str, (x, y): (f64, f64)) {
        let _ = write!(
            self.orders,
            r#"(group: "{group}", order: {order}(to: ({x:.1}, {y:.1}))),"#
        );
    }

    fn on_open_ground(self, side: f64, rest: &str) -> String {
        let (Self { spawns, orders }, side) = (self, side.ceil());
        format!(
            "(map: Open(width: {side}, height: {side}), {rest} spawns: [{spawns}], orders: [{orders}])"
        )
    }
}

fn spread_of(count: u32) -> f64 {
    (f64::from(count) / DENSITY / PI).sqrt()
}

/// One part's share of a count that is cut into so many.
fn share(count: u32, parts: u32, part: u32) -> u32 {
    count / parts + u32::from(part < count % parts)
}

/// Unarmed units in four groups that stand mingled in one disc, each bound for a side of the map.
pub(super) fn march(units: u32) -> Stage {
    let (mut script, spread) = (Script::default(), spread_of(units));
    let side = (2.0 * spread + 1024.0).min(16_384.0);
    let (near, middle, far) = (5.0, side / 2.0, side - 5.0);
    for (group, goal) in (0..).zip([(near, middle), (far, middle), (middle, near), (middle, far)]) {
        script.spawn(
            group,
            0,
            "runner",
            share(units, 4, group),
            (middle, middle),
            spread,
        );
        script.order(group, "Move", goal);
    }
    let scenario =
        script.on_open_ground(side, r#"kinds: { "runner": (radius: 0.5, speed: 4.6) },"#);
    Stage {
        name: "march",
        scenario,
        warm_up: 30,
        build_walls: |_| {},
    }
}

/// Companies of all arms, each facing one of the enemy's. They attack it, or else all march one way.
pub(super) fn armies(units: u32, fight: bool) -> Stage {
    let pairs = (units / COMPANY / 2).clamp(1, COMPANIES / 2);
    let (mut script, spread) = (Script::default(), spread_of(units.div_ceil(2 * pairs)));
    let (apart, margin) = (2.0 * spread + 8.0, spread + MARCH);
    let columns = (f64::from(pairs) / 3.0).sqrt().ceil() as u32;
    let side = 2.0 * margin
        + (2.5 * apart * f64::from(columns)).max(2.0 * spread * f64::from(pairs.div_ceil(columns)));
    for company in 0..2 * pairs {
        let (pair, player, count) = (company / 2, company % 2, share(units, 2 * pairs, company));
        let x =
            |player: u32| margin + apart * (2.5 * f64::from(pair % columns) + f64::from(player));
        let y = margin + 2.0 * spread * f64::from(pair / columns);
        let others =
            MIX.map(|(kind, percent)| (kind, (u64::from(count) * u64::from(percent) / 100) as u32));
        let infantry = count - others.iter().map(|other| other.1).sum::<u32>();
        for (kind, count) in others.into_iter().chain([("infantry", infantry)]) {
            script.spawn(company, player, kind, count, (x(player), y), spread);
        }
        if fight {
            script.order(company, "AttackMove", (x(1 - player), y));
        } else {
            script.order(company, "Move", (x(player) + MARCH, y));
        }
    }
    Stage {
        name: if fight { "battle" } else { "marching" },
        scenario: script.on_open_ground(side, ""),
        warm_up: 45,
        build_walls: |_| {},
    }
}

/// Infantry and tanks all over a maze of rooms, bound for anywhere, walls and sealed rooms too; or else all for one place.
pub(super) fn rooms(units: u32, scattered: bool) -> Stage {
    let (mut script, (side, room), groups) = (Script::default(), ROOMS, units.min(GOALS));
    let mut random = Random::new(1, Tick(0), Entity::NONE, "goals");
    for group in 0..groups {
        let inside = |number: u32| f64::from(number % (side / room) * room + room / 2);
        let (count, at) = (
            share(units, groups, group),
            (inside(group), inside(group / (side / room))),
        );
        script.spawn(
            group,
            0,
            ["infantry", "tank"][group as usize % 2],
            count,
            at,
            spread_of(count) + 8.0,
        );
        let goal = (random.below(side).into(), random.below(side).into());
        script.order(group, "Move", if scattered { goal } else { (48.0, 16.0) });
    }
    Stage {
        name: if scattered { "goals" } else { "marching" },
        scenario: script.on_open_ground(side.into(), ""),
        warm_up: if scattered { 0 } else { 30 },
        build_walls: build_rooms,
    }
}

/// Each room has a door in each wall, but every seventh is sealed.
fn build_rooms(map: &mut Map) {
    let (side, room) = ROOMS;
    let is_sealed = |x: u32, y: u32| (x / room + y / room * 3).is_multiple_of(7);
    for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))) {
        let (across, down) = (x % room, y % room);
        let is_door = (4..8).contains(&across.max(down));
        let by_sealed = is_sealed(x, y) || is_sealed(x.saturating_sub(1), y.saturating_sub(1));
        if across.min(down) == 0 && (by_sealed || !is_door) {
            map.block(x, y);
        }
    }
}
