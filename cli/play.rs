//! `phalanx play`: a match on loopback between a person in a browser and the server's bots.

use std::cell::RefCell;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf, is_separator};
use std::thread;
use std::time::{Duration, Instant};

use clap::Args;
use phalanx_server::{MatchSettings, ServerError, WebServer};
use phalanx_sim::Runtime;
use serde_json::json;
use tokio::runtime::Handle;

use crate::cli::demo::choose_bot;
use crate::cli::hosting::{Hosting, MatchMonitor, request_for};
use crate::cli::interrupt::{Interrupt, PATIENCE};
use crate::cli::options::{DEFAULT_DATA, NetworkOptions, SeedOption, SpeedOptions, start_network};
use crate::cli::outputs::OutputFileOptions;
use crate::cli::page::PageOptions;
use crate::cli::scripts::Watcher;
use crate::cli::{Context, Failure};

const DEFAULT_SCENARIO: &str = "duel";

/// Nobody else waits, so the person may pause or stay away for as long as the match may last.
const TIME_LIMIT: Duration = Duration::from_secs(24 * 3600);

/// The page is on the same machine, and Ctrl-C should not wait for a tab that is asleep.
const END_GRACE: Duration = Duration::from_secs(3);

/// A page that has been gone for so long is closed, and not being loaded again.
const RELOAD_TIME: Duration = Duration::from_secs(10);

/// How many matches can be played at once without `--data`, each in a folder of its own.
const FOLDERS: u32 = 64;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A scenario's file, or the name of a built-in one [default: that of --game, or duel, or else the game's first]
    scenario: Option<PathBuf>,
    /// The bot that plays the other seats [default: the first of --game, or rush, or else wander, or else the game's first]
    #[arg(long, value_name = "NAME")]
    bot: Option<String>,
    /// The folder for the server's key and the replay [default: phalanx-data/play]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    page: PageOptions,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    outputs: OutputFileOptions,
}

impl Arguments {
    fn scenario(&self, context: &Context) -> PathBuf {
        let preferred = context.built_in(Path::new(DEFAULT_SCENARIO));
        let default = preferred.or(context.catalogue.scenario_names().next());
        let given = context.scenario_or_folders(&self.scenario);
        given.unwrap_or_else(|| default.unwrap_or(DEFAULT_SCENARIO).into())
    }

    fn match_settings(&self, context: &Context, seats: u16) -> Result<MatchSettings, Failure> {
        let mut settings = MatchSettings::default();
        match choose_bot(&context.game, self.bot.as_deref()) {
            Some(bot) => settings.bots = (1..seats).map(|seat| (seat, bot.clone())).collect(),
            None if seats > 1 => {
                let cause = "this game has no bot to play against; host the match with `serve`";
                return Err(Failure::usage(cause));
            }
            None => {}
        }
        settings.longest = TIME_LIMIT;
        settings.lobby_time = TIME_LIMIT;
        settings.grace = TIME_LIMIT;
        settings.deserted_time = TIME_LIMIT;
        settings.pause_budget = TIME_LIMIT;
        settings.end_grace = END_GRACE;
        Ok(settings)
    }

    /// Takes the given folder, or else the first default one that no other `play` has.
    fn host(
        &self,
        context: &Context,
        tokio: &Handle,
        runtime: &Runtime,
    ) -> Result<Hosting, Failure> {
        let name = &*self.scenario(context);
        let start = |data: &Path| {
            let settings = self.page.local_host(&NetworkOptions::default(), data);
            let outputs = self.outputs.create(&[name.exists().then_some(name)])?;
            let monitor = Some(MatchMonitor::new(&context.console, outputs));
            Hosting::start(context, tokio, runtime, settings, monitor, None)
        };
        if let Some(data) = &self.data {
            return start(data);
        }
        let mut started = start(&Path::new(DEFAULT_DATA).join("play"));
        for number in 2..=FOLDERS {
            if let Err(Failure::Server(ServerError::Locked(_))) = started {
                started = start(&Path::new(DEFAULT_DATA).join(format!("play-{number}")));
            }
        }
        started
    }
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let name = &*arguments.scenario(context);
    let runtime = arguments.speed.runtime()?;
    let scenario = arguments.seed.scenario(context, name)?;
    let settings = arguments.match_settings(context, scenario.setup.players)?;

    let interrupt = Interrupt::catch()?;
    let network = start_network()?;
    let mut hosting = arguments.host(context, network.handle(), &runtime)?;
    let id = hosting.open(request_for(name, &scenario, settings), Some(&scenario))?;
    // Only a match that has failed already has no invites, and the summary says why.
    if let Some((web_server, invites)) = hosting.host.web_server().zip(hosting.host.invites(id))
        && let Some(Some(seat)) = invites.seats.first()
    {
        let more = json!({
            "invite": seat.to_string(),
            "spectator_link": invites.link(&invites.spectator),
            "match": id.to_string(),
        });
        let text = "Open this link in a browser to play. Ctrl-C ends the match.";
        let way = (web_server, seat.token);
        arguments.page.announce(&context.console, way, more, text)?;
    }

    let folder = context.folder.as_ref();
    let watcher = RefCell::new(folder.map(|it| Watcher::new(it, &context.game)));
    let host = hosting.host.clone();
    let replay = hosting
        .run_to_end(|| {
            watcher
                .borrow_mut()
                .iter_mut()
                .for_each(|it| it.poll(&host, id));
            interrupt.is_raised()
        })
        .replay;
    if let Some(web_server) = hosting.host.web_server() {
        keep_the_page_up(web_server, &interrupt);
    }
    let (fields, mut text, outcome) = hosting.summary();
    text += &format!("\nTo watch it: phalanx replay view {}", quoted(&replay));
    context.console.finish(fields, text, outcome)
}

/// Keeps the page up for the result and the replay. A person ends that with Ctrl-C. A program that
/// has started this one may be waiting for its exit, which then comes once no page is open.
fn keep_the_page_up(web_server: &WebServer, interrupt: &Interrupt) {
    let has_terminal = io::stdout().is_terminal();
    let is_wanted = || has_terminal || web_server.post_game_pages() > 0;
    if interrupt.is_raised() || !is_wanted() {
        return;
    }
    tracing::info!("the match is over; its page has the result and the replay until Ctrl-C");
    let mut last_wanted = Instant::now();
    while !interrupt.is_raised() && last_wanted.elapsed() < RELOAD_TIME {
        thread::sleep(PATIENCE);
        if is_wanted() {
            last_wanted = Instant::now();
        }
    }
}

/// The path as short as it can be from here, and fit for a shell.
fn quoted(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(here).unwrap_or(path);
    let text = path.display().to_string();
    let is_plain = |c: char| c.is_alphanumeric() || is_separator(c) || ":._-".contains(c);
    if text.chars().all(is_plain) {
        text
    } else if cfg!(windows) {
        // No name has this quote there, and `cmd` knows no other.
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', "'\\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_quoted_as_this_systems_shell_needs_it() {
        let expected = match cfg!(windows) {
            true => ["a/b.replay", r#""Ada's match""#, r"a\b"],
            false => ["a/b.replay", r"'Ada'\''s match'", r"'a\b'"],
        };
        let paths = ["a/b.replay", "Ada's match", r"a\b"];
        assert_eq!(paths.map(Path::new).map(quoted), expected);
    }
}
