//! `phalanx match`: creates, shows and steers the matches of a running server, through its API.

mod api;
mod create;
mod text;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use phalanx_protocol::MatchId;
use phalanx_server::MatchState;
use serde_json::{Value, json};

use self::api::Caller;
pub(crate) use self::api::{ApiFailure, probe};
use crate::cli::Context;
use crate::cli::console::Fields;
use crate::cli::failure::Failure;
use crate::cli::settings::AccessOptions;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The server's API [default: the one that its data folder names]
    #[arg(
        long,
        value_name = "URL",
        env = "PHALANX_API_URL",
        hide_env_values = true,
        global = true,
        help_heading = "API"
    )]
    api: Option<String>,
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
    Show(Which),
    /// Print the invites that are valid now
    Invites(Which),
    /// Start a match although seats are vacant or not ready
    Start(Which),
    /// Stop a match's clock
    Pause(Which),
    /// End a pause, whoever began it
    Resume(Which),
    /// End a match at its present tick
    End(Which),
    /// Send a player or all spectators away, and revoke their invite
    Kick {
        #[command(flatten)]
        which: Which,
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
        which: Which,
        /// The seat, from 0
        player: u16,
        /// The bot's name
        bot: String,
    },
    /// Download a match's replay
    Replay {
        #[command(flatten)]
        which: Which,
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
        which: Which,
        /// Of a running match, also those of ticks that its spectators may not see yet; a thin-only one needs it
        #[arg(long)]
        live: bool,
    },
    /// Have the server take no new matches
    Drain,
}

#[derive(Args)]
struct Which {
    /// The match's id, as `create` and `list` print it
    id: MatchId,
}

impl Which {
    fn path(&self, rest: &str) -> String {
        format!("/v1/matches/{}{rest}", self.id)
    }
}

/// A summary, as an object and in words.
type Outcome = Result<(Value, String), Failure>;

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let outcome = Caller::find(arguments.api.as_deref(), &arguments.access)
        .and_then(|api| carry_out(context, &api, &arguments.command));
    match outcome {
        Ok((fields, text)) => context.console.finish(Fields::of(fields), text, Ok(())),
        Err(Failure::Api(failure)) if !failure.is_bad_input => {
            let summary = json!({ "code": failure.code, "error": failure.to_string() });
            context
                .console
                .report_json("finished", Fields::of(summary))?;
            Err(failure.into())
        }
        Err(failure) => Err(failure),
    }
}

fn carry_out(context: &Context, api: &Caller, command: &Command) -> Outcome {
    let show = |which: &Which| -> Outcome {
        let status = api.get(&which.path(""))?;
        let text = text::status(&status);
        Ok((status, text))
    };
    let steer = |which: &Which, action: &str, body: Option<Value>| -> Outcome {
        api.post(&which.path(action), body.as_ref(), None)?;
        show(which)
    };
    match command {
        Command::Create(arguments) => create::execute(context, api, arguments),
        Command::List { state, limit } => list(context, api, state.as_deref(), *limit),
        Command::Show(which) => show(which),
        Command::Invites(which) => {
            let invites = api.get(&which.path("/invites"))?;
            Ok((json!({ "invites": invites }), text::invites(&invites)))
        }
        Command::Start(which) => steer(which, "/start", None),
        Command::Pause(which) => steer(which, "/pause", None),
        Command::Resume(which) => steer(which, "/resume", None),
        Command::End(which) => steer(which, "/end", None),
        Command::Kick { which, player, .. } => match player {
            Some(player) => steer(which, &format!("/seats/{player}/kick"), None),
            None => steer(which, "/spectators/kick", None),
        },
        Command::Bot { which, player, bot } => {
            let body = json!({ "bot": bot });
            steer(which, &format!("/seats/{player}/bot"), Some(body))
        }
        Command::Replay {
            which,
            output,
            live,
        } => {
            let usual = PathBuf::from(format!("{}.replay", which.id));
            let source = which.path(&format!("/replay?live={live}"));
            download(api, &source, output.as_ref().unwrap_or(&usual))
        }
        Command::Desyncs { which, live } => {
            let reports = api.get(&which.path(&format!("/desyncs?live={live}")))?;
            let text = text::desyncs(&reports["desyncs"]);
            Ok((reports, text))
        }
        Command::Drain => {
            api.post("/v1/drain", None, None)?;
            Ok((json!({}), "The server takes no new matches.".to_owned()))
        }
    }
}

fn list(context: &Context, api: &Caller, state: Option<&str>, limit: usize) -> Outcome {
    let filter = state.map_or_else(String::new, |state| format!("&state={state}"));
    let mut matches = Vec::new();
    let mut after = String::new();
    let mut more = true;
    while more && matches.len() < limit {
        let count = (limit - matches.len()).min(500);
        let page = api.get(&format!("/v1/matches?limit={count}{filter}{after}"))?;
        let found = text::items(&page["matches"]);
        more = page["next"].is_string() && !found.is_empty();
        after = format!("&after={}", text::word(&page["next"]));
        matches.extend(found.iter().filter(|it| it.is_object()).cloned());
    }
    for summary in &matches {
        context
            .console
            .report_json("match", Fields::of(summary.clone()))?;
    }
    let summary = json!({ "matches": matches.len(), "more": more });
    Ok((summary, text::list(&matches, more)))
}

/// The file is only touched after a whole download. It may be a link, a pipe or a device.
fn download(api: &Caller, source: &str, path: &Path) -> Outcome {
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
