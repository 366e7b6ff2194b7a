//! `phalanx init` and `phalanx check`: start and validate the files that users write.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use phalanx_config::Scenario;
use phalanx_config::settings::SAMPLE;
use phalanx_sim::{Game, Runtime};
use serde::Serialize;
use serde_json::json;

use crate::cli::options::first_world;
use crate::cli::scripts::{self, GameFolder, SCENARIO_FILE};
use crate::cli::settings::ServeOptions;
use crate::cli::{Context, Failure, Fields};

/// What a file holds.
#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Scenario,
    Settings,
    Game,
}

impl Format {
    fn of(path: &Path) -> Self {
        match has_ending(path, "toml") {
            _ if path.is_dir() || has_ending(path, "lua") => Self::Game,
            true => Self::Settings,
            false => Self::Scenario,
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

pub(crate) fn init(context: &Context, file: &Path) -> Result<(), Failure> {
    let format = Format::of(file);
    let name = file.display();
    let text = match format {
        Format::Scenario => context.catalogue.starter(),
        Format::Settings => SAMPLE,
        Format::Game => {
            return Err(Failure::usage(
                "name a file that ends in .ron or .toml; `new` starts a game in Lua",
            ));
        }
    };
    match File::create_new(file).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            let cause = format!("{name} exists, and was left as it is; name another file");
            return Err(Failure::Usage(cause));
        }
        written => written.map_err(Failure::write(file))?,
    }
    let fields = json!({ "file": name.to_string(), "format": format });
    let text = format!("Wrote {name}. Edit it, and `check {name}` finds its mistakes.");
    context.console.finish(fields, text, Ok(()))
}

#[derive(Args)]
pub(crate) struct Check {
    /// Scenarios; settings, which end in .toml; and the folders of games in Lua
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
            Format::Scenario => check_scenario(context, &context.game, file),
            Format::Game => check_game(context, file),
            Format::Settings => check_settings(file),
        };
        match checked {
            Ok((details, text)) => {
                let name = file.display().to_string();
                let fields = Fields::of(json!({ "file": name, "format": format })).and(details);
                let text = format!("{name}: {text}");
                context.console.report("checked", fields, text)?;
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
    let fields = json!({ "files": arguments.files.len() });
    context.console.report_json("finished", fields)
}

/// Builds tick 0, since only that shows whether the spawns have room.
fn check_scenario(
    context: &Context,
    game: &Game,
    file: &Path,
) -> Result<(serde_json::Value, String), Failure> {
    if has_ending(file, "map") {
        return Err(Failure::Usage(format!(
            "{} is a map; check a scenario that has it as `map: File(path: …)`",
            file.display()
        )));
    }
    let scenario = Scenario::load(file, game, &context.catalogue)?;
    let start = || first_world(game, &scenario, &Runtime::default());
    if game.is_scripted() {
        scripts::containing_faults(|| scripts::try_out(start))?;
    }
    let world = start()?;
    let players = scenario.setup.players;
    let units = world.unit_count();
    let hash = world.hash();
    Ok((
        json!({ "players": players, "units": units, "hash": hash }),
        format!("a good scenario; players {players}, units {units}, hash {hash} at tick 0"),
    ))
}

/// Loads the scripts of a folder, or of the one that holds a script, and tries them on its scenario.
fn check_game(context: &Context, path: &Path) -> Result<(serde_json::Value, String), Failure> {
    let folder = folder_of(path);
    let (_, game) = GameFolder::load(folder, &context.game)?;
    let name = game.name();
    let version = game.version();
    let mut fields = json!({ "game": name, "game_version": version });
    let mut text = format!("the game {name}, version {version}, loads");
    let scenario = folder.join(SCENARIO_FILE);
    if scenario.exists() {
        let (details, words) = check_scenario(context, &game, &scenario)?;
        fields["scenario"] = details;
        text += &format!(", and {SCENARIO_FILE} is {words}");
    }
    Ok((fields, text))
}

/// A script belongs to the nearest folder above it that has a main file.
fn folder_of(path: &Path) -> &Path {
    if path.is_dir() || !path.exists() {
        return path;
    }
    let mut above = path.ancestors().skip(1);
    match above.find(|it| it.join(phalanx_script::MAIN_FILE).exists()) {
        Some(folder) if folder.as_os_str().is_empty() => Path::new("."),
        found => found.unwrap_or(path),
    }
}

fn check_settings(file: &Path) -> Result<(serde_json::Value, String), Failure> {
    let checked = ServeOptions::of_file(file)
        .resolve()
        .and_then(|settings| settings.check());
    checked.map_err(|failure| match failure {
        Failure::Scenario(_) => failure,
        // These are about several settings, and so have no line.
        _ => Failure::Usage(format!("{}: {failure}", file.display())),
    })?;
    Ok((json!({}), "good settings".to_owned()))
}
