//! `phalanx bench view`: what one thin client costs, with the same viewport on worlds of several sizes.

use std::sync::Arc;
use std::time::Instant;

use clap::{Args, value_parser};
use phalanx_config::{Catalogue, Scenario};
use phalanx_protocol::{Encoding, ServerMessage, View};
use phalanx_sim::limits::ENTITIES;
use phalanx_sim::view::Viewer;
use phalanx_sim::{Game, PlayerId, Runtime, World};
use serde_json::json;

use super::report::{median, rounded};
use super::workload::{DENSITY, RUNNER, ScenarioText, share, sides, spread_of};
use crate::cli::Context;
use crate::cli::console::Fields;
use crate::cli::failure::Failure;
use crate::cli::options::SpeedOptions;

/// The ticks between two views, as a server spaces those of many moving units.
const PERIOD: u32 = 3;
const VIEWS: u32 = 30;

#[derive(Args)]
pub(super) struct Arguments {
    /// One world for each of these numbers of units
    #[arg(
        long,
        value_name = "N,..",
        value_delimiter = ',',
        default_value = "10000,1000000"
    )]
    #[arg(value_parser = value_parser!(u32).range(8..=i64::from(ENTITIES)))]
    units: Vec<u32>,
    /// About how many the viewport holds
    #[arg(long, value_name = "N", default_value_t = 2000)]
    in_view: u32,
    #[command(flatten)]
    speed: SpeedOptions,
}

struct Report {
    in_view: usize,
    microseconds: f64,
    /// The bytes in bincode and in JSON.
    bytes_a_second: [usize; 2],
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let runtime = arguments.speed.without_warnings().runtime()?;
    let mut times = Vec::new();
    for &units in &arguments.units {
        let mut world = world(units, &runtime)?;
        let report = measure(&mut world, arguments.in_view);
        let in_view = report.in_view;
        let time = report.microseconds;
        let [bincode, json] = report.bytes_a_second;
        let fields = Fields::of(json!({
            "units": units,
            "in_view": in_view,
            "view_us_p50": rounded(time),
            "bincode_bytes_per_second": bincode,
            "json_bytes_per_second": json,
        }));
        let text = format_args!(
            "{in_view} of {units} units in view: {time:.0} µs a view; \
             {bincode} bytes a second in bincode, and {json} in JSON"
        );
        context.console.report("measured", fields, text)?;
        times.push(time);
    }
    let ratio = times[times.len() - 1] / times[0];
    let fields =
        json!({ "ticks": PERIOD * VIEWS, "hash": null, "last_times_first": rounded(ratio) });
    let text = format!("A view of the last world costs {ratio:.2} times one of the first.");
    context.console.finish(Fields::of(fields), text, Ok(()))
}

fn world(units: u32, runtime: &Runtime) -> Result<World, Failure> {
    let game = phalanx_game::standard();
    let scenario = march_of_two(&game, units)?;
    let world = World::new(&game, Arc::new(scenario.setup.clone()), runtime);
    Ok(world.map_err(|error| scenario.explain(error))?)
}

/// The scene `march`, with its four groups shared between two enemies.
pub(super) fn march_of_two(game: &Game, units: u32) -> Result<Scenario, Failure> {
    let spread = spread_of(units);
    let side = 2.0 * spread + 128.0;
    let mut text = ScenarioText::default();
    let middle = (side / 2.0, side / 2.0);
    for (group, goal) in (0..).zip(sides(middle, (side, side))) {
        text.spawn(
            group,
            group % 2,
            "runner",
            share(units, 4, group),
            middle,
            spread,
        );
        text.order(group, "Move", goal);
    }
    let text = text.on_open_ground(side, RUNNER);
    Ok(Scenario::parse(
        "view",
        text.as_bytes(),
        game,
        &Catalogue::standard(),
    )?)
}

/// The first view lists every unit, and is not counted.
fn measure(world: &mut World, in_view: u32) -> Report {
    let middle = world.setup().map.size().x.floor() / 2;
    let reach = ((f64::from(in_view) / DENSITY).sqrt() / 2.0) as i32;
    let mut viewer = Viewer::new(world, Some(PlayerId(0)));
    let near = middle - reach;
    let far = middle + reach;
    viewer.area = Some([near, near, far, far]);
    viewer.changes(world, usize::MAX);

    let mut times = Vec::new();
    let mut seen = 0;
    let mut bytes = [0; 2];
    for _ in 0..VIEWS {
        (0..PERIOD).for_each(|_| world.step(&[]));
        let began = Instant::now();
        let changes = viewer.changes(world, usize::MAX);
        seen += changes.in_view;
        let message = ServerMessage::View(Box::new(View::of(changes)));
        let size = |encoding: Encoding| encoding.encode_server(&message).map_or(0, |it| it.len());
        bytes[0] += size(Encoding::Bincode);
        times.push(began.elapsed());
        bytes[1] += size(Encoding::Json);
    }
    let rate = usize::from(world.setup().tick_rate);
    let ticks = (PERIOD * VIEWS) as usize;
    Report {
        in_view: seen / VIEWS as usize,
        microseconds: median(times).as_secs_f64() * 1e6,
        bytes_a_second: bytes.map(|all| all * rate / ticks),
    }
}
