//! `phalanx replay dump`: prints the state at some ticks, which it reaches by way of keyframes.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use phalanx_replay::{ReplayFile, Simulation};
use phalanx_sim::state::Value;
use phalanx_sim::{Entity, Tick};

use crate::cli::console;
use crate::cli::options::SpeedOptions;
use crate::cli::{Context, Failure, Fields};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The replay
    file: PathBuf,
    /// The tick; repeat it, or list ticks with commas, in any order
    #[arg(long, value_name = "N", required = true, value_delimiter = ',')]
    tick: Vec<u32>,
    /// Only the entities with these ids, units or not
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    id: Vec<u64>,
    /// Also the entities that are no units, and the game's resources
    #[arg(long, conflicts_with = "id")]
    all: bool,
    #[command(flatten)]
    speed: SpeedOptions,
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let file = ReplayFile::open(&arguments.file)?;
    let runtime = arguments.speed.runtime()?;
    let mut playback = file.playback_near(&context.game, &runtime, Tick(arguments.tick[0]))?;
    let mut outcome = Ok(());
    for &tick in &arguments.tick {
        let seek = || file.seek(&mut playback, Tick(tick));
        outcome = context.console.during("seeking", seek);
        if outcome.is_err() {
            break;
        }
        print(context, arguments, &file, playback.simulation())?;
    }
    let is_unusable = outcome.as_ref().is_err_and(|it| !it.is_wrong_replay());
    let outcome = outcome.map_err(Failure::from);
    // Without `--json` there is no summary, so that the records can be piped as they are.
    if is_unusable || !context.console.is_json {
        return outcome;
    }
    let fields = Fields::of_state(Some(playback.simulation().summary()));
    context.console.finish(fields, "", outcome)
}

fn print(
    context: &Context,
    arguments: &Arguments,
    file: &ReplayFile,
    simulation: &dyn Simulation,
) -> Result<(), Failure> {
    let chosen = Vec::from_iter(arguments.id.iter().filter_map(|&id| Entity::from_id(id)));
    let records = match arguments.id.is_empty() {
        true => simulation.records(arguments.all),
        false => simulation.records_of(&chosen),
    };
    let mut records = records.map_err(|cause| file.error(cause))?;
    let mut stdout = BufWriter::new(io::stdout().lock());
    let mut printed = 0;
    let written = records.try_for_each(|mut record| {
        if let Value::Record(fields) = &mut record
            && context.console.is_json
        {
            fields.insert(0, ("event".into(), Value::Text("state".to_owned())));
        }
        printed += 1;
        let line = record.to_string().replace(char::is_control, "?");
        writeln!(stdout, "{line}")
    });
    if printed < arguments.id.len() {
        tracing::warn!("at tick {}, not every --id is alive", simulation.tick());
    }
    console::printed(written.and_then(|()| stdout.flush()))
}
