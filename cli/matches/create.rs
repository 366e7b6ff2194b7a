//! `phalanx match create`: names a built-in scenario, or uploads a file with its map.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use phalanx_config::Upload;
use serde::Serialize;
use serde_json::json;

use super::api::Caller;
use super::{Outcome, text};
use crate::cli::Context;
use crate::cli::failure::Failure;

#[derive(Args)]
pub(super) struct Arguments {
    /// The name of a built-in scenario, or a file, which is uploaded with its map
    scenario: PathBuf,
    /// What lists call the match [default: the scenario's name]
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// A bot that the server plays, such as 1=rush; may be repeated
    #[arg(long, value_name = "SEAT=BOT", value_parser = seat_and_text, value_delimiter = ',')]
    bot: Vec<(u16, String)>,
    /// A seat's name, such as 0=Ada; may be repeated
    #[arg(long, value_name = "SEAT=NAME", value_parser = seat_and_text)]
    name: Vec<(u16, String)>,
    /// Makes it safe to repeat this command: the same key gives the same match
    #[arg(long, value_name = "KEY", value_parser = key)]
    idempotency_key: Option<String>,
    #[command(flatten)]
    choices: Choices,
}

/// Named as the API names them.
#[derive(Args, Serialize)]
#[command(next_help_heading = "In place of the server's defaults")]
struct Choices {
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// End an undecided match at this tick
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// Also make one invite that takes any free seat
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    open_invite: Option<bool>,
    /// Let players choose their teams in the lobby
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    free_teams: Option<bool>,
    /// Give players only what their team sees; without --seed it draws a secret one
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    thin_only: Option<bool>,
    /// No clock: take N ticks whenever every seat has asked, on a core at full speed; 0 for a clock
    #[arg(long, value_name = "N")]
    step: Option<u32>,
    /// How long such a match waits for a seat to ask
    #[arg(long, value_name = "TIME")]
    step_timeout: Option<String>,
    /// The most spectators at a time
    #[arg(long, value_name = "N")]
    spectators: Option<u16>,
    /// The most units that one order may name
    #[arg(long, value_name = "N")]
    units_per_order: Option<u32>,
    /// How far spectators are kept behind, such as 90s
    #[arg(long, value_name = "TIME")]
    spectator_delay: Option<String>,
    /// How long each player may pause in all
    #[arg(long, value_name = "TIME")]
    pause_budget: Option<String>,
    /// How long a player may be away before forfeiting
    #[arg(long, value_name = "TIME")]
    grace: Option<String>,
    /// How long the lobby waits to be filled
    #[arg(long, value_name = "TIME")]
    lobby_time: Option<String>,
    /// How long the match goes on while every player is away
    #[arg(long, value_name = "TIME")]
    deserted_time: Option<String>,
    /// Its longest duration, pauses included
    #[arg(long, value_name = "TIME")]
    longest: Option<String>,
    /// How long clients may take to acknowledge the end
    #[arg(long, value_name = "TIME")]
    end_grace: Option<String>,
}

fn seat_and_text(text: &str) -> Result<(u16, String), &'static str> {
    let parsed = text.split_once('=');
    let parsed = parsed.and_then(|(seat, text)| Some((seat.parse().ok()?, text.to_owned())));
    parsed.ok_or("start it with the seat's number and =, as in 0=")
}

fn key(text: &str) -> Result<String, &'static str> {
    match text.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => Ok(text.to_owned()),
        false => Err("use ASCII letters, digits and signs"),
    }
}

fn by_seat<'a>(
    flag: &str,
    given: &'a [(u16, String)],
) -> Result<BTreeMap<u16, &'a String>, Failure> {
    let mut seats = BTreeMap::new();
    for (seat, text) in given {
        if seats.insert(*seat, text).is_some() {
            return Err(Failure::Setting(format!("{flag} names seat {seat} twice")));
        }
    }
    Ok(seats)
}

pub(super) fn execute(context: &Context, api: &Caller, arguments: &Arguments) -> Outcome {
    let mut request = json!(arguments.choices);
    request["bots"] = json!(by_seat("--bot", &arguments.bot)?);
    request["names"] = json!(by_seat("--name", &arguments.name)?);
    request["label"] = json!(arguments.label);

    let path = &arguments.scenario;
    let catalogue = &context.catalogue;
    if let Some(name) = catalogue
        .scenario_names()
        .find(|name| path.as_os_str() == *name)
    {
        request["scenario"] = json!(name);
    } else {
        let Upload { scenario, map } = Upload::read(path, catalogue)?;
        request["scenario_text"] = scenario.into();
        request["map_text"] = map.into();
        if arguments.label.is_none() {
            request["label"] = json!(path.file_name().map(|name| name.to_string_lossy()));
        }
    }
    let key = arguments.idempotency_key.as_deref();
    let created = api.post("/v1/matches", Some(&request), key)?;
    let headline = text::headline(&created);
    let invites = text::invites(&created["invites"]);
    Ok((created, format!("{headline}\n\n{invites}")))
}
