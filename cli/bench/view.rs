//! `phalanx bench view`: what one thin client costs, with the same viewport on worlds of several sizes.

use std::time::Instant;

use clap::Args;
use phalanx_protocol::{Encoding, ServerMessage, View};
use phalanx_sim::view::Viewer;
use phalanx_sim::{PlayerId, World};
use serde_json::json;

use super::report::{median, rounded};
use super::scenes::march_of_two;
use super::unit_count;
use super::workload::DENSITY;
use crate::cli::options::{SpeedOptions, first_world};
use crate::cli::{Console, Failure};

/// The ticks between two views, as a server spaces those of many moving units.
const PERIOD: u32 = 3;
const VIEWS: u32 = 30;

#[derive(Args)]
pub(super) struct Arguments {
    /// One world for each of these numbers of units
    #[arg(long, value_name = "N,..", default_value = "10000,1000000")]
    #[arg(value_delimiter = ',', value_parser = unit_count())]
    units: Vec<u32>,
    /// About how many the viewport holds
    #[arg(long, value_name = "N", default_value_t = 2000)]
    in_view: u32,
    #[command(flatten)]
    speed: SpeedOptions,
}

pub(super) fn execute(console: &Console, arguments: &Arguments) -> Result<(), Failure> {
    let runtime = arguments.speed.quiet_runtime()?;
    let game = phalanx_game::standard();
    let mut times = Vec::new();
    for &units in &arguments.units {
        let mut world = first_world(&game, &march_of_two(&game, units)?, &runtime)?;
        times.push(measure(console, &mut world, units, arguments.in_view)?);
    }
    let ratio = times[times.len() - 1] / times[0];
    let fields =
        json!({ "ticks": PERIOD * VIEWS, "hash": null, "last_times_first": rounded(ratio) });
    let text = format!("A view of the last world costs {ratio:.2} times one of the first.");
    console.finish(fields, text, Ok(()))
}

/// Reports on one world, and gives a view's time in microseconds. The first view lists every unit,
/// and is not counted.
fn measure(console: &Console, world: &mut World, units: u32, in_view: u32) -> Result<f64, Failure> {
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
    let [bincode, json] = bytes.map(|all| all * rate / ticks);
    let in_view = seen / VIEWS as usize;
    let time = median(times).as_secs_f64() * 1e6;
    let fields = json!({
        "units": units,
        "in_view": in_view,
        "view_us_p50": rounded(time),
        "bincode_bytes_per_second": bincode,
        "json_bytes_per_second": json,
    });
    let text = format!(
        "{in_view} of {units} units in view: {time:.0} µs a view; \
         {bincode} bytes a second in bincode, and {json} in JSON"
    );
    console.report("measured", fields, text)?;
    Ok(time)
}
