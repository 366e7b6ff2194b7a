//! The scenario that every match of the benchmark plays.

use std::time::Duration;

use phalanx_config::{Catalogue, Scenario};
use phalanx_sim::Game;
use phalanx_sim::setup::Setup;

use crate::cli::bench::workload::{RUNNER, ScenarioText, share, sides, spread_of};
use crate::cli::failure::Failure;

/// How long the groups march one way. At 4.6 world units a second that is 31 world units.
const LEG_TICKS: u32 = 200;

/// The margin from the crowd's edge to the map's: too far for any unit to arrive within a leg. In a
/// wider map the crowd scatters over more regions for minutes, and what grows is then the world, not
/// the server.
const MARGIN: f64 = 38.0;

/// How much longer than the measuring the first match may have to run, while the others open.
const OPENING_TIME: Duration = Duration::from_secs(600);

/// The bot that plays both sides of a duel.
pub(super) const BOT: &str = "rush";

/// The built-in duel, with its economy, fog and fights.
pub(super) fn duel(game: &Game) -> Result<Setup, Failure> {
    Ok(Scenario::built_in("duel", game, &Catalogue::standard())?.setup)
}

/// Four groups of two players, which march back and forth through each other for `length`.
pub(super) fn march(game: &Game, units: u32, length: Duration) -> Result<Setup, Failure> {
    let spread = spread_of(units);
    let side = 2.0 * (spread + MARGIN);
    let middle = (side / 2.0, side / 2.0);
    let goals = sides(middle, (side, side));
    let legs = (length + OPENING_TIME).as_secs() as u32 * 30 / LEG_TICKS + 1;

    let mut text = ScenarioText::default();
    for group in 0..4 {
        let count = share(units, 4, group);
        text.spawn(group, group % 2, "runner", count, middle, spread);
        for leg in 0..=legs {
            // The first leg starts in the middle, and so is half as long.
            let tick = (leg * LEG_TICKS).saturating_sub(LEG_TICKS / 2);
            let goal = goals[(group ^ (leg % 2)) as usize];
            text.order_at(tick, group, "Move", goal);
        }
    }
    let text = text.on_open_ground(side, &format!("players: 2, {RUNNER}"));
    Ok(Scenario::parse("host", text.as_bytes(), game, &Catalogue::standard())?.setup)
}
