//! `phalanx init` and `phalanx check`: start and validate the files that users write.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use phalanx_config::Scenario;
use phalanx_config::settings::SAMPLE;
use phalanx_sim::{Runtime, World};
use serde_json::json;

use crate::cli::Context;
use crate::cli::console::Fields;
use crate::cli::failure::Failure;
use crate::cli::settings::ServeOptions;

/// What a file holds.
#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Scenario,
    Settings,
}

impl Format {
    fn of(path: &Path) -> Self {
        match has_ending(path, "toml") {
            true => Self::Settings,
            false => Self::Scenario,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Scenario => "scenario",
            Self::Settings => "settings",
        }
    }
}

/// Notepad adds `.txt` to a name, and Explorer hides that.
fn has_ending(path: &Path, ending: &str) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    name.strip_suffix(".txt")
        .unwrap_or(&name)
        .ends_with(&format!(".{ending}"))
}

#[derive(Args)]
pub(crate) struct Init {
    /// The file to make; one that ends in .toml gets a server's settings
    #[arg(default_value = "scenario.ron")]
    file: PathBuf,
}

pub(crate) fn init(context: &Context, Init { file }: &Init) -> Result<(), Failure> {
    let format = Format::of(file);
    let name = file.display();
    let text = match format {
        Format::Scenario => context.catalogue.starter(),
        Format::Settings => SAMPLE,
    };
    match File::create_new(file).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            let cause = format!("{name} exists, and was left as it is; name another file");
            return Err(Failure::Usage(cause));
        }
        written => written.map_err(Failure::write(file))?,
    }
    let fields = Fields::of(json!({ "file": name.to_string(), "format": format.name() }));
    let text = format!("Wrote {name}. Edit it, and `check {name}` finds its mistakes.");
    context.console.finish(fields, text, Ok(()))
}

#[derive(Args)]
pub(crate) struct Check {
    /// Scenarios, and settings, which end in .toml
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read them as this, whatever their names end in
    #[arg(long = "as", value_name = "FORMAT")]
    format: Option<Format>,
}

pub(crate) fn check(context: &Context, arguments: &Check) -> Result<(), Failure> {
    let mut last_failure = None;
    for file in &arguments.files {
        let format = arguments.format.unwrap_or_else(|| Format::of(file));
        let checked = match format {
            Format::Scenario => check_scenario(context, file),
            Format::Settings => check_settings(file),
        };
        match checked {
            Ok((details, text)) => {
                let name = file.display().to_string();
                let fields = Fields::of(json!({ "file": name, "format": format.name() }));
                context.console.report(
                    "checked",
                    fields.and(details),
                    format!("{name}: {text}"),
                )?;
            }
            // The last failure is printed as the command's own.
            Err(failure) => {
                if let Some(earlier) = last_failure.replace(failure) {
                    context.console.complain(&earlier);
                }
            }
        }
    }
    last_failure.map_or(Ok(()), Err)?;
    let fields = Fields::of(json!({ "files": arguments.files.len() }));
    context.console.report_json("finished", fields)
}

/// Builds tick 0, since only that shows whether the spawns have room.
fn check_scenario(context: &Context, file: &Path) -> Result<(serde_json::Value, String), Failure> {
    if has_ending(file, "map") {
        return Err(Failure::Usage(format!(
            "{} is a map; check a scenario that has it as `map: File(path: …)`",
            file.display()
        )));
    }
    let scenario = Scenario::load(file, &context.game, &context.catalogue)?;
    let setup = Arc::new(scenario.setup.clone());
    let world = World::new(&context.game, setup, &Runtime::default());
    let world = world.map_err(|error| scenario.explain(error))?;
    let players = scenario.setup.players;
    let units = world.unit_count();
    let hash = world.hash();
    Ok((
        json!({ "players": players, "units": units, "hash": hash.to_string() }),
        format!("a good scenario; players {players}, units {units}, hash {hash} at tick 0"),
    ))
}

fn check_settings(file: &Path) -> Result<(serde_json::Value, String), Failure> {
    let checked = ServeOptions::of_file(file)
        .resolve()
        .and_then(|settings| settings.check());
    checked.map_err(|failure| match failure {
        Failure::Scenario(_) => failure,
        // These are about several settings, and so have no line.
        _ => Failure::Setting(format!("{}: {failure}", file.display())),
    })?;
    Ok((json!({}), "good settings".to_owned()))
}
