//! `phalanx module`: freezes a game's rules as a module, and reads the modules that flags name.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs, process};

use clap::{Args, Subcommand};
use phalanx_replay::{AtomicFile, Module, RulesError};
use phalanx_sim::Game;
use serde_json::{Value, json};

use crate::cli::{Context, Failure};

const TARGET: &str = "wasm32-unknown-unknown";

/// A module is built once and kept for good, so it is made as small and as fast as can be.
const PROFILE: [(&str, &str); 4] = [
    ("CARGO_PROFILE_RELEASE_LTO", "fat"),
    ("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1"),
    ("CARGO_PROFILE_RELEASE_DEBUG", "false"),
    ("CARGO_PROFILE_RELEASE_STRIP", "symbols"),
];

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Build the game in this folder as a rules module, which plays its replays in later versions
    Export(Export),
    /// List the rules modules that this program has
    List,
}

#[derive(Args)]
pub(crate) struct Export {
    /// The file to write [default: modules/GAME-VERSION-rules-VERSION.module]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace a file that has other contents
    #[arg(long)]
    force: bool,
    /// More flags for `cargo build`, such as `--bin NAME`, to choose the crate with `export_module!`
    #[arg(last = true, value_name = "CARGO_FLAGS")]
    cargo_flags: Vec<OsString>,
}

pub(super) fn execute(context: &Context, command: &Command) -> Result<(), Failure> {
    match command {
        Command::Export(arguments) => export(context, arguments),
        Command::List => list(context),
    }
}

/// `game` with the modules in these files, each of which must be sound.
pub(super) fn attach(mut game: Game, paths: &[PathBuf]) -> Result<Game, Failure> {
    for path in paths {
        let refuse = |cause: &dyn ToString| {
            Failure::Usage(format!(
                "--module {}: {}",
                path.display(),
                cause.to_string()
            ))
        };
        let file = fs::read(path).map_err(|cause| refuse(&cause))?;
        Module::read(&file).map_err(|cause| refuse(&cause))?;
        game = game.with_module(file.leak());
    }
    Ok(game)
}

fn list(context: &Context) -> Result<(), Failure> {
    let modules = Module::all_of(&context.game)?;
    let rules = Vec::from_iter(modules.iter().map(Module::rules));
    let lines = Vec::from_iter(rules.iter().map(ToString::to_string));
    let text = match lines.is_empty() {
        true => "This program has no rules module.".to_owned(),
        false => lines.join("\n"),
    };
    context
        .console
        .finish(json!({ "modules": rules }), text, Ok(()))
}

fn export(context: &Context, arguments: &Export) -> Result<(), Failure> {
    let built = build(&arguments.cargo_flags)?;
    let wasm = fs::read(built).map_err(Failure::system("read what cargo has built"))?;
    let file = Module::pack(&wasm).map_err(|error| match error {
        RulesError::Panic(cause) => Failure::Usage(format!("the module has no game: {cause}")),
        error => error.into(),
    })?;
    let module = Module::read(&file)?;
    let rules = module.rules();
    let path = arguments.output.clone().unwrap_or_else(|| {
        let game = rules.game.replace(|it: char| !it.is_alphanumeric(), "-");
        let name = format!(
            "{game}-{}-rules-{}.module",
            rules.game_version, rules.rules_version
        );
        Path::new("modules").join(name)
    });
    if !arguments.force && fs::read(&path).is_ok_and(|existing| existing != file) {
        return Err(Failure::Usage(format!(
            "{} exists with other contents, and a released module must not change; raise the \
             game's version, or give --force",
            path.display()
        )));
    }
    store(&path, &file).map_err(Failure::write(&path))?;

    let bytes = file.len();
    let path = path.to_string_lossy();
    let fields = json!({
        "module": path,
        "bytes": bytes,
        "game": rules.game,
        "game_version": rules.game_version,
        "rules_version": rules.rules_version,
    });
    let text = format!("Wrote the module of {rules} to {path}, {bytes} bytes");
    context.console.finish(fields, text, Ok(()))
}

fn store(path: &Path, file: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let output = AtomicFile::beside(path)?;
    output.file().write_all(file)?;
    output.commit()
}

/// Runs cargo, whose own messages go to standard error, and gives the WebAssembly's path.
fn build(flags: &[OsString]) -> Result<PathBuf, Failure> {
    let failed = Failure::system("run cargo");
    let mut cargo = process::Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--release", "--target", TARGET])
        .arg("--message-format=json-render-diagnostics")
        .arg("--config")
        .arg(format!("target.{TARGET}.rustflags={}", rustflags()))
        .args(flags)
        .envs(PROFILE)
        .stdout(Stdio::piped())
        .spawn()
        .map_err(&failed)?;
    let mut built = Vec::new();
    for line in BufReader::new(cargo.stdout.take().expect("it is piped")).lines() {
        let message: Value = serde_json::from_str(&line.map_err(&failed)?).unwrap_or_default();
        let files = message["filenames"].as_array().into_iter().flatten();
        let files = files.filter_map(Value::as_str);
        built.extend(files.filter(|it| it.ends_with(".wasm")).map(PathBuf::from));
    }
    if !cargo.wait().map_err(&failed)?.success() {
        return Err(Failure::Usage(format!(
            "cargo could not build the module; it needs the game's source in this folder, and \
             the target from `rustup target add {TARGET}`"
        )));
    }
    match <[PathBuf; 1]>::try_from(built) {
        Ok([path]) => Ok(path),
        Err(built) => Err(Failure::Usage(format!(
            "cargo has built {} programs; choose the one with `export_module!`, as in \
             `module export -- --bin NAME`",
            built.len()
        ))),
    }
}

/// The compiler's flags, as a TOML list. Vector instructions halve the time of a crowded tick.
fn rustflags() -> Value {
    let vectors = "-Ctarget-feature=+simd128".to_owned();
    path_remappings().chain([vectors]).collect()
}

/// Flags that keep this machine's folders out of the module's panic messages. Without them a
/// module would name its author's home, and differ from machine to machine.
fn path_remappings() -> impl Iterator<Item = String> {
    let home = env::home_dir();
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(home.as_ref()?.join(".cargo")));
    let registries = cargo_home.and_then(|it| fs::read_dir(it.join("registry/src")).ok());
    let registries = registries.into_iter().flatten().flatten();
    let folders = home.map(|home| (home, "~")).into_iter();
    // Of several that fit a path, the compiler takes the last.
    let folders = folders.chain(registries.map(|entry| (entry.path(), "crates")));
    let flag =
        |(folder, name): (PathBuf, _)| format!("--remap-path-prefix={}={name}", folder.display());
    folders.map(flag)
}
