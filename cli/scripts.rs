//! Games in Lua: `--game`, `phalanx new`, checking a game's folder, and reloading it during `play`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use phalanx_protocol::MatchId;
use phalanx_script::{MAIN_FILE, STARTER, read_folder};
use phalanx_server::Host;
use phalanx_sim::{FunctionTime, Game, SCRIPT_FAULT, Scripts, World};
use serde_json::{Value, json};

use crate::bots::Bots;
use crate::cli::{Context, Failure};

/// The scenario of a game's folder that is meant if none is named.
pub(crate) const SCENARIO_FILE: &str = "scenario.ron";

/// How much of a match `check` plays with each bot.
const TRIAL_SECONDS: u32 = 10;

/// How often `play` reads the folder. A change counts once two readings in a row agree.
const WATCH_PERIOD: Duration = Duration::from_millis(250);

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
pub(crate) fn own_bots(game: &Game) -> impl Iterator<Item = &'static str> {
    let inherited = if game.has_hosts_parts() {
        game.host().bot_names().count()
    } else {
        0
    };
    game.bot_names().skip(inherited)
}

/// Finds the mistakes of a scripted game that show only with a scenario. `start` makes its tick 0.
pub(crate) fn try_out(start: impl Fn() -> Result<World, Failure>) -> Result<(), Failure> {
    let world = start()?;
    check_kinds(&world)?;
    let bots = own_bots(world.game()).map(|bot| vec![bot.to_owned()]);
    for seats in [Vec::new()].into_iter().chain(bots) {
        let mut world = start()?;
        let setup = world.setup().clone();
        let mut bots = Bots::new(world.game(), setup.players, &seats)?;
        while world.tick().0 < TRIAL_SECONDS * u32::from(setup.tick_rate)
            && world.verdict().is_none()
        {
            bots.next_turn(&world).apply(&mut world);
        }
        // A view asks for the counters.
        phalanx_sim::view::Viewer::new(&world, None).changes(&world, usize::MAX);
    }
    Ok(())
}

fn check_kinds(world: &World) -> Result<(), Failure> {
    let presentation = world.game().presentation();
    let buttons = presentation.buttons.iter();
    let of_buttons =
        buttons.flat_map(|it| it.kinds.iter().chain(&it.unit_kinds).chain(&it.choices));
    let mut named = presentation.looks.keys().chain(of_buttons);
    match named.find(|kind| world.setup().kind_named(kind).is_none()) {
        Some(kind) => Err(Failure::Usage(format!(
            "a look or a button of the game names the kind {kind:?}, which the scenario lacks"
        ))),
        None => Ok(()),
    }
}

/// The times of a script's functions as JSON.
pub(crate) fn times_to_json(times: &[FunctionTime]) -> Value {
    let object = |it: &FunctionTime| {
        let microseconds = it.total.as_micros() as u64;
        json!({ "function": it.name, "calls": it.calls, "total_us": microseconds })
    };
    times.iter().map(object).collect()
}

/// Reloads a match's rules whenever their files have changed.
pub(crate) struct Watcher<'a> {
    folder: &'a Path,
    game: &'a Game,
    /// The last reading that was acted on, or its error.
    known: Result<Scripts, String>,
    /// The last reading.
    seen: Result<Scripts, String>,
    due: Instant,
}

impl<'a> Watcher<'a> {
    pub(crate) fn new(folder: &'a GameFolder, game: &'a Game) -> Self {
        Self {
            folder: &folder.path,
            game,
            known: Ok(folder.scripts.clone()),
            seen: Ok(folder.scripts.clone()),
            due: Instant::now(),
        }
    }

    pub(crate) fn poll(&mut self, host: &Host, id: MatchId) {
        if Instant::now() < self.due {
            return;
        }
        let reading = read_folder(self.folder).map_err(|error| error.to_string());
        let is_settled = std::mem::replace(&mut self.seen, reading) == self.seen;
        if is_settled && self.seen != self.known {
            self.known = self.seen.clone();
            match self.reload(host, id) {
                Ok(()) => tracing::info!("reloaded the rules"),
                Err(cause) => {
                    tracing::error!("{cause}; the match goes on by the rules that it had")
                }
            }
        }
        self.due = Instant::now() + WATCH_PERIOD;
    }

    fn reload(&self, host: &Host, id: MatchId) -> Result<(), String> {
        let game = self.game.with_scripts(self.known.as_ref()?);
        let game = game.map_err(|error| error.to_string())?;
        host.reload(id, &game).map_err(|error| error.to_string())
    }
}
