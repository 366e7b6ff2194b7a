//! A scene that is ready to be timed, and the means to write its scenario.

use std::f64::consts::PI;

use phalanx_config::{Catalogue, ConfigError, Scenario};
use phalanx_sim::Game;
use phalanx_sim::setup::{Map, Setup};

use crate::cli::Failure;

/// Units for each square world unit: a loose crowd, with about 20 neighbours within 5 world units.
pub(super) const DENSITY: f64 = 0.25;
/// The unarmed kind that marches.
pub(super) const RUNNER: &str = r#"kinds: { "runner": (radius: 0.5, speed: 4.6) },"#;

type Point = (f64, f64);
/// A centre and a radius.
type Disc = (Point, f64);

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

    pub fn setup(&self, game: &Game) -> Result<Setup, Failure> {
        let mut setup = parse(self.name, &self.scenario, game)?.setup;
        setup.map = self.map.clone().unwrap_or(setup.map);
        Ok(setup)
    }
}

#[derive(Default)]
pub(super) struct ScenarioText {
    spawns: String,
    orders: String,
}

impl ScenarioText {
    pub fn spawn(&mut self, group: u32, player: u32, kind: &str, count: u32, disc: Disc) {
        let ((x, y), spread) = disc;
        if count > 0 {
            let units = format!(r#"player: {player}, kind: "{kind}", count: {count}"#);
            let place = format!("at: ({x:.1}, {y:.1}), spread: {spread:.1}");
            self.spawns += &format!(r#"(group: "{group}", {units}, {place}),"#);
        }
    }

    /// Units that stand side by side and get no order.
    pub fn camp(&mut self, kind: &str, count: u32, (x, y): Point) {
        self.spawns += &format!(r#"(kind: "{kind}", count: {count}, at: ({x:.1}, {y:.1})),"#);
    }

    pub fn order(&mut self, tick: u32, group: u32, order: &str, (x, y): Point) {
        let order = format!("{order}(to: ({x:.1}, {y:.1}))");
        self.orders += &format!(r#"(tick: {tick}, group: "{group}", order: {order}),"#);
    }

    /// So many of each kind in four mingled groups, each bound for one side of a map of this size.
    pub fn march(&mut self, counts: &[(&str, u32)], players: u32, disc: Disc, size: Point) {
        for (group, goal) in (0..).zip(sides(disc.0, size)) {
            for &(kind, count) in counts {
                self.spawn(group, group % players, kind, share(count, 4, group), disc);
            }
            self.order(0, group, "Move", goal);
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

/// Reads a scenario that may use the standard kinds and maps.
pub(super) fn parse(name: &str, text: &str, game: &Game) -> Result<Scenario, ConfigError> {
    Scenario::parse(name, text.as_bytes(), game, &Catalogue::standard())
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
