//! A scene that is ready to be timed, and the means to write its scenario.

use std::f64::consts::PI;
use std::fmt::Write;

use phalanx_sim::setup::Map;

/// Units for each square world unit: a loose crowd, with about 20 neighbours within 5 world units.
pub(super) const DENSITY: f64 = 0.25;
/// The unarmed kind that marches.
pub(super) const RUNNER: &str = r#"kinds: { "runner": (radius: 0.5, speed: 4.6) },"#;

type Point = (f64, f64);

pub(super) struct Workload {
    pub name: &'static str,
    pub scenario: String,
    /// The map that replaces the scenario's open ground.
    pub map: Option<Map>,
    /// The ticks that pass before the timing starts.
    pub warm_up: u32,
    pub churns: bool,
}

impl Workload {
    pub fn new(name: &'static str, scenario: String) -> Self {
        Self {
            name,
            scenario,
            map: None,
            warm_up: 30,
            churns: false,
        }
    }
}

#[derive(Default)]
pub(super) struct ScenarioText {
    spawns: String,
    orders: String,
}

impl ScenarioText {
    pub fn spawn(
        &mut self,
        group: u32,
        player: u32,
        kind: &str,
        count: u32,
        (x, y): Point,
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

    /// Units that stand side by side and get no order.
    pub fn camp(&mut self, kind: &str, count: u32, (x, y): Point) {
        let _ = write!(
            self.spawns,
            r#"(kind: "{kind}", count: {count}, at: ({x:.1}, {y:.1})),"#
        );
    }

    pub fn order(&mut self, group: u32, order: &str, to: Point) {
        self.order_at(0, group, order, to);
    }

    pub fn order_at(&mut self, tick: u32, group: u32, order: &str, (x, y): Point) {
        let _ = write!(
            self.orders,
            r#"(tick: {tick}, group: "{group}", order: {order}(to: ({x:.1}, {y:.1}))),"#
        );
    }

    /// So many of each kind in four mingled groups, each bound for one side of a map of this size.
    pub fn march(&mut self, counts: &[(&str, u32)], at: Point, spread: f64, size: Point) {
        for (group, goal) in (0..).zip(sides(at, size)) {
            for &(kind, count) in counts {
                self.spawn(group, 0, kind, share(count, 4, group), at, spread);
            }
            self.order(group, "Move", goal);
        }
    }

    pub fn on_open_ground(self, side: f64, rest: &str) -> String {
        let Self { spawns, orders } = self;
        let side = side.ceil();
        format!(
            "(map: Open(width: {side}, height: {side}), {rest} spawns: [{spawns}], orders: [{orders}])"
        )
    }
}

/// Where the four groups of a march are bound for: left, right, up and down.
pub(super) fn sides((x, y): Point, (width, height): Point) -> [Point; 4] {
    let margin = (width.min(height) / 4.0).min(5.0);
    [
        (margin, y),
        (width - margin, y),
        (x, margin),
        (x, height - margin),
    ]
}

/// The radius of the disc that holds so many units.
pub(super) fn spread_of(count: u32) -> f64 {
    (f64::from(count) / DENSITY / PI).sqrt()
}

/// One part's share of a count that is cut into so many.
pub(super) fn share(count: u32, parts: u32, part: u32) -> u32 {
    count / parts + u32::from(part < count % parts)
}
