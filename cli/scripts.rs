//! Games in Lua: `--game`, `phalanx new`, checking a game's folder, and reloading it during `play`.

mod trial;
mod watcher;

use std::fs::{self, File};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use phalanx_script::{MAIN_FILE, STARTER, read_folder};
use phalanx_sim::{FunctionTime, Game, SCRIPT_FAULT, Scripts};
use serde_json::{Value, json};

use crate::cli::{Context, Failure};

pub(crate) use trial::try_out;
pub(crate) use watcher::Watcher;

/// The scenario of a game's folder that is meant if none is named.
pub(crate) const SCENARIO_FILE: &str = "scenario.ron";

/// A folder of scripts, as it was read.
pub(crate) struct GameFolder {
    pub(crate) path: PathBuf,
    pub(crate) scripts: Scripts,
}

impl GameFolder {
    /// Reads a folder, and gives the game that it makes on a host.
    pub(crate) fn load(path: &Path, host: &Game) -> Result<(Self, Game), Failure> {
        let scripts = read_folder(path).map_err(Failure::usage)?;
        let game = host.with_scripts(&scripts);
        let game = game.map_err(|cause| Failure::Usage(format!("{}: {cause}", path.display())))?;
        let path = path.to_owned();
        Ok((Self { path, scripts }, game))
    }
}

/// Runs a command. A script that fails in it is a finding, and no crash of this program.
pub(crate) fn containing_faults<T>(
    command: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(command)).unwrap_or_else(|payload| {
        match payload.downcast_ref::<String>() {
            Some(message) if message.starts_with(SCRIPT_FAULT) => {
                Err(Failure::Finding(message.clone()))
            }
            _ => panic::resume_unwind(payload),
        }
    })
}

/// Whoever catches a script's fault reports it, so the usual words of a panic would only confuse.
pub(crate) fn silence_faults() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !panic
            .payload_as_str()
            .is_some_and(|it| it.starts_with(SCRIPT_FAULT))
        {
            usual(panic);
        }
    }));
}

/// `phalanx new`.
pub(crate) fn new(context: &Context, folder: &Path) -> Result<(), Failure> {
    let name = folder.display();
    if let Some((file, _)) = STARTER.iter().find(|(file, _)| folder.join(file).exists()) {
        let cause =
            format!("{name} has a {file} already, and was left as it is; name another folder");
        return Err(Failure::Usage(cause));
    }
    for (file, text) in STARTER {
        let path = folder.join(file);
        write_new(&path, text).map_err(Failure::write(&path))?;
    }
    let files = Vec::from_iter(STARTER.iter().map(|(file, _)| file));
    let fields = json!({ "folder": name.to_string(), "files": files });
    let text = format!(
        "Wrote a game to {name}. Its rules are in {MAIN_FILE}, and `play --game {name} --open` plays it."
    );
    context.console.finish(fields, text, Ok(()))
}

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(text.as_bytes())
}

/// The bots that a game's scripts have added to its host's.
pub(crate) fn own_bots(game: &Game) -> impl Iterator<Item = &str> {
    let inherited = if game.has_hosts_parts() {
        game.host().bot_names().count()
    } else {
        0
    };
    game.bot_names().skip(inherited)
}

/// The times of a script's functions as JSON.
pub(crate) fn times_to_json(times: &[FunctionTime]) -> Value {
    let object = |it: &FunctionTime| {
        let microseconds = it.total.as_micros() as u64;
        json!({ "function": it.name, "calls": it.calls, "total_us": microseconds })
    };
    times.iter().map(object).collect()
}
