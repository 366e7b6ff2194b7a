//! `phalanx match`: creates, shows and steers the matches of a running server, through its API.

mod client;
mod create;
mod text;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use phalanx_protocol::MatchId;
use phalanx_server::MatchState;
use phalanx_server::api::types::{Desyncs, Invites, Page, SeatBot, Status};
use serde_json::{Value, json};

use self::client::ApiClient;
pub(crate) use self::client::{ApiFailure, probe};
pub(crate) use self::create::{by_seat, seat_and};
use crate::cli::settings::AccessOptions;
use crate::cli::{Context, Failure};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    access: AccessOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Open a match, and print the invites to it
    Create(Box<create::Arguments>),
    /// List the matches, newest first
    List {
        /// Only those in this state
        #[arg(long, value_parser = PossibleValuesParser::new(MatchState::NAMES))]
        state: Option<String>,
        /// At most this many
        #[arg(long, value_name = "N", default_value_t = 100)]
        limit: usize,
    },
    /// Show a match with its result, its seats and each client's link
    Show(Target),
    /// Print the invites that are valid now
    Invites(Target),
    /// Start a match although seats are vacant or not ready
    Start(Target),
    /// Stop a match's clock
    Pause(Target),
    /// End a pause, whoever began it
    Resume(Target),
    /// End a match at its present tick
    End(Target),
    /// Send a player or all spectators away, and revoke their invite
    Kick {
        #[command(flatten)]
        target: Target,
        /// The seat, from 0
        #[arg(required_unless_present = "spectators")]
        player: Option<u16>,
        /// All spectators
        #[arg(long, conflicts_with = "player")]
        spectators: bool,
    },
    /// Let a bot on the server play a vacant seat of the lobby
    Bot {
        #[command(flatten)]
        target: Target,
        /// The seat, from 0
        player: u16,
        /// The bot's name
        bot: String,
    },
    /// Download a match's replay
    Replay {
        #[command(flatten)]
        target: Target,
        /// The file to write [default: ID.replay]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Of a running match, also the ticks that its spectators may not see yet; a thin-only one needs it
        #[arg(long)]
        live: bool,
    },
    /// Print a match's desync reports
    Desyncs {
        #[command(flatten)]
        target: Target,
        /// Of a running match, also those of ticks that its spectators may not see yet; a thin-only one needs it
        #[arg(long)]
        live: bool,
    },
    /// Have the server take no new matches
    Drain,
}

/// The match that a subcommand is about.
#[derive(Args)]
struct Target {
    /// The match's id, as `create` and `list` print it
    id: MatchId,
}

impl Target {
    fn path(&self, rest: &str) -> String {
        format!("/v1/matches/{}{rest}", self.id)
    }
}

/// A command's summary, as JSON and as text.
type Outcome = Result<(Value, String), Failure>;

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let outcome =
        ApiClient::find(&arguments.access).and_then(|api| run(context, &api, &arguments.command));
    match outcome {
        Ok((fields, text)) => context.console.finish(fields, text, Ok(())),
        Err(Failure::Api(failure)) if !failure.is_bad_input => {
            let summary = json!({ "code": failure.code, "error": failure.to_string() });
            context.console.report_json("finished", summary)?;
            Err(failure.into())
        }
        Err(failure) => Err(failure),
    }
}

fn run(context: &Context, api: &ApiClient, command: &Command) -> Outcome {
    let show = |target: &Target| -> Outcome {
        let status: Status = api.get(&target.path(""))?;
        Ok((json!(status), text::status(&status)))
    };
    let steer = |target: &Target, action: &str, body: Option<Value>| -> Outcome {
        api.post::<()>(&target.path(action), body, None)?;
        show(target)
    };
    match command {
        Command::Create(arguments) => create::execute(context, api, arguments),
        Command::List { state, limit } => list(context, api, state.as_deref(), *limit),
        Command::Show(target) => show(target),
        Command::Invites(target) => {
            let invites: Invites = api.get(&target.path("/invites"))?;
            Ok((json!({ "invites": invites }), text::invites(Some(&invites))))
        }
        Command::Start(target) => steer(target, "/start", None),
        Command::Pause(target) => steer(target, "/pause", None),
        Command::Resume(target) => steer(target, "/resume", None),
        Command::End(target) => steer(target, "/end", None),
        Command::Kick { target, player, .. } => match player {
            Some(player) => steer(target, &format!("/seats/{player}/kick"), None),
            None => steer(target, "/spectators/kick", None),
        },
        Command::Bot {
            target,
            player,
            bot,
        } => {
            let body = json!(SeatBot { bot: bot.clone() });
            steer(target, &format!("/seats/{player}/bot"), Some(body))
        }
        Command::Replay {
            target,
            output,
            live,
        } => {
            let default_path = PathBuf::from(format!("{}.replay", target.id));
            let source = target.path(&format!("/replay?live={live}"));
            download(api, &source, output.as_ref().unwrap_or(&default_path))
        }
        Command::Desyncs { target, live } => {
            let reports: Desyncs = api.get(&target.path(&format!("/desyncs?live={live}")))?;
            Ok((json!(reports), text::desyncs(&reports.desyncs)))
        }
        Command::Drain => {
            api.post::<()>("/v1/drain", None, None)?;
            Ok((json!({}), "The server takes no new matches.".to_owned()))
        }
    }
}

fn list(context: &Context, api: &ApiClient, state: Option<&str>, limit: usize) -> Outcome {
    let filter = state.map_or_else(String::new, |state| format!("&state={state}"));
    let mut matches = Vec::new();
    let mut after = String::new();
    let mut more = true;
    while more && matches.len() < limit {
        let count = (limit - matches.len()).min(500);
        let page: Page = api.get(&format!("/v1/matches?limit={count}{filter}{after}"))?;
        more = page.next.is_some() && !page.matches.is_empty();
        after = format!("&after={}", page.next.unwrap_or_default());
        matches.extend(page.matches);
    }
    for summary in &matches {
        context.console.report_json("match", json!(summary))?;
    }
    let summary = json!({ "matches": matches.len(), "more": more });
    Ok((summary, text::list(&matches, more)))
}

/// The file is only touched after a whole download. It may be a link, a pipe or a device.
fn download(api: &ApiClient, source: &str, path: &Path) -> Outcome {
    let unbuffered = Failure::system("keep the download in a temporary file");
    let beside = |_| tempfile::tempfile_in(path.with_file_name("."));
    let mut whole = tempfile::tempfile().or_else(beside).map_err(&unbuffered)?;
    let bytes = api.download(source, |piece| whole.write_all(piece).map_err(&unbuffered))?;
    whole.rewind().map_err(&unbuffered)?;
    File::create(path)
        .and_then(|mut file| io::copy(&mut whole, &mut file))
        .map_err(Failure::write(path))?;
    let path = path.display().to_string();
    let text = format!("Wrote {bytes} bytes to {path}");
    Ok((json!({ "replay": path, "bytes": bytes }), text))
}
