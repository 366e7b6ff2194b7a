//! `phalanx replay diff`: finds what parted two runs first, and the fields in which that shows.

mod parting;

use std::path::PathBuf;

use clap::Args;
use phalanx_protocol::{EndReason, Entry, Rules};
use phalanx_replay::Header;
use phalanx_sim::{Game, RULES_VERSION, Runtime, Tick};
use serde_json::{Value, json};

use self::parting::{Orders, Parting};
use super::file::ReplayFile;
use crate::cli::Context;
use crate::cli::console::Fields;
use crate::cli::differences::{Differences, MOST_DIFFERENCES};
use crate::cli::failure::Failure;
use crate::cli::options::SpeedOptions;
use crate::cli::progress::Progress;

const SIDES: [&str; 2] = ["a", "b"];

#[derive(Args)]
pub(crate) struct Arguments {
    /// One replay
    a: PathBuf,
    /// The other
    b: PathBuf,
    #[command(flatten)]
    speed: SpeedOptions,
}

/// The summary as it grows.
#[derive(Default)]
struct Account {
    fields: Fields,
    lines: Vec<String>,
    /// What parted them first, and when.
    first: Option<(&'static str, Tick)>,
}

impl Account {
    fn add(&mut self, fields: Value, line: impl Into<String>) {
        self.fields = std::mem::take(&mut self.fields).and(fields);
        self.lines.push(line.into());
    }
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let files = [
        ReplayFile::open(&arguments.a)?,
        ReplayFile::open(&arguments.b)?,
    ];
    let runtime = arguments.speed.runtime()?;
    let mut account = Account::default();
    let progress = Progress::new(&context.console, "comparing", None);
    let headers = [files[0].reader()?, files[1].reader()?].map(|it| it.header().clone());
    let parting = Parting::of(&files)?;

    let game = Some(&context.game).filter(|&game| is_playable(&headers, game));
    compare_headers(game, &files, &headers, &mut account)?;
    if let Some(orders) = &parting.orders {
        describe_orders(game, orders, &mut account);
    }
    if let Some((tick, [a, b])) = parting.hashes {
        account.first.get_or_insert(("state", tick));
        account.add(
            json!({ "first_bad_tick": tick.0, "hashes": [a.to_string(), b.to_string()] }),
            format!("The hashes first differ at tick {tick}: {a} in a, {b} in b"),
        );
        match game {
            Some(game) => compare_states(game, &runtime, &files, &parting, &mut account),
            None => account
                .lines
                .push("Only a build of their game can name the fields.".into()),
        }
    }
    if let Some((tick, results)) = &parting.results {
        account.first.get_or_insert(("result", *tick));
        let [a, b] = results.clone().map(|verdict| {
            verdict.map_or("it is undecided".to_owned(), |it| {
                EndReason::Verdict(it).to_string()
            })
        });
        let line = format!("At tick {tick} the states are equal, but in a {a}, and in b {b}");
        account.add(json!({ "results": results }), line);
    }
    drop(progress);
    sum_up(context, &parting, account)
}

fn is_playable(headers: &[Header; 2], game: &Game) -> bool {
    headers.iter().all(|header| header.rules == Rules::of(game))
}

fn compare_headers(
    game: Option<&Game>,
    files: &[ReplayFile; 2],
    headers: &[Header; 2],
    account: &mut Account,
) -> Result<(), Failure> {
    let [a, b] = headers;
    if a.rules != b.rules {
        let rules = [&a.rules, &b.rules].map(ToString::to_string);
        let line = format!(
            "The rules differ: a is of {}, and b of {}",
            rules[0], rules[1]
        );
        account.add(json!({ "rules": rules }), line);
    }
    // Under other rules a setup may have another encoding, so it is left packed.
    if a.setup == b.setup
        || headers
            .iter()
            .any(|it| it.rules.rules_version != RULES_VERSION)
    {
        return Ok(());
    }
    let unpack = |side: usize| {
        let setup = headers[side].unpack_setup().map_err(files[side].wrong())?;
        Ok::<_, Failure>(setup.describe(game))
    };
    let found = Differences::between([&unpack(0)?, &unpack(1)?], SIDES);
    if !found.is_empty() {
        account.first = Some(("setup", Tick(0)));
        let line = format!("The setups differ:\n{found}");
        account.add(json!({ "setup": found.list() }), line);
    }
    Ok(())
}

fn describe_orders(game: Option<&Game>, orders: &Orders, account: &mut Account) {
    let [a, b] = orders.entries.each_ref().map(|entry| match entry {
        Some(Entry::Order { player, bytes, .. }) => {
            let order = game.and_then(|game| game.describe_order(bytes).ok());
            let order = order.map_or_else(|| json!({ "bytes": bytes.len() }), |it| it.to_json());
            json!({ "player": player.0, "order": order })
        }
        Some(other) => json!({ "player": other.player().0, "forfeit": true }),
        None => Value::Null,
    });
    let words = |entry: &Value| match entry {
        Value::Null => "nothing more".to_owned(),
        entry => entry.to_string().replace(char::is_control, "?"),
    };
    let tick = orders.tick;
    let number = orders.number;
    account.first.get_or_insert(("orders", tick));
    let line = format!(
        "The orders first differ in the turn of tick {tick}, at entry {number}:\n  a  {}\n  b  {}",
        words(&a),
        words(&b)
    );
    let fields = json!({ "orders": { "tick": tick.0, "entry": number, "a": a, "b": b } });
    account.add(fields, line);
}

/// A run's true state is known where this machine reproduces it, and at its own keyframes.
fn compare_states(
    game: &Game,
    runtime: &Runtime,
    files: &[ReplayFile; 2],
    parting: &Parting,
    account: &mut Account,
) {
    for (attempt, &tick) in parting.ticks_to_compare.iter().enumerate() {
        let worlds = files.each_ref().map(|file| {
            let playback = file.playback_at(game, runtime, tick).ok()?;
            Some(playback.into_world())
        });
        if attempt == 0 {
            let reproduces = worlds.each_ref().map(Option::is_some);
            let line = match reproduces {
                [true, true] => "Both states at that tick are known here.",
                [true, false] => "This machine reproduces a, but not b.",
                [false, true] => "This machine reproduces b, but not a.",
                [false, false] => "This machine reproduces neither.",
            };
            account.add(json!({ "reproduces": reproduces }), line);
        }
        if let [Some(a), Some(b)] = worlds {
            let found = Differences::new(&a.diff(&b, MOST_DIFFERENCES), SIDES);
            let place = match attempt {
                0 => format!("At tick {tick}"),
                _ => format!("At the next keyframe that shows both, tick {tick}"),
            };
            let line = match found.is_empty() {
                true => format!(
                    "{place}, no field of the state differs; the hash covers the setup too."
                ),
                false => format!("{place}:\n{found}"),
            };
            let mut fields = found.fields();
            fields["compared_at"] = tick.0.into();
            return account.add(fields, line);
        }
    }
    let line = "No later keyframe shows both states. Record them with the same --keyframe-every.";
    account.lines.push(line.to_owned());
}

fn sum_up(context: &Context, parting: &Parting, mut account: Account) -> Result<(), Failure> {
    let [a, b] = parting.last_ticks;
    let (first, last) = parting.shared;
    let (headline, outcome) = match account.first {
        Some((cause, tick)) => {
            let cause = format!("the replays part at tick {tick}, first in the {cause}");
            (format!("T{}", &cause[1..]), Err(Failure::Finding(cause)))
        }
        None => (
            format!("The replays agree from tick {first} to {last}"),
            Ok(()),
        ),
    };
    if a != b {
        let line = format!("The last tick with a hash is {a} in a, and {b} in b.");
        account.lines.push(line);
    }
    let fields = Fields::of(json!({
        "ticks": last.0,
        "hash": parting.last_hash.map(|hash| hash.to_string()),
        "diverged": account.first.map(|(cause, _)| cause),
        "tick": account.first.map(|(_, tick)| tick.0),
        "last_ticks": [a.0, b.0],
    }));
    account.lines.insert(0, headline);
    let fields = fields.and(account.fields.into());
    context
        .console
        .finish(fields, account.lines.join("\n"), outcome)
}
