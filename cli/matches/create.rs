//! `phalanx match create`: names a built-in scenario, or uploads a file with its map.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::builder::{BoolValueParser, StringValueParser, TypedValueParser, ValueParser};
use clap::{ArgMatches, Args, Command, FromArgMatches, value_parser};
use phalanx_config::Upload;
use phalanx_lockstep::{MatchSettings, OptionField};
use phalanx_protocol::Name;
use phalanx_server::api::types::{Created, Creation, Label, OptionValue};
use serde_json::json;

use super::client::ApiClient;
use super::{Outcome, text};
use crate::cli::settings::match_flag;
use crate::cli::{Context, Failure};

#[derive(Args)]
pub(super) struct Arguments {
    /// The name of a built-in scenario, or a file, which is uploaded with its map
    scenario: PathBuf,
    /// What lists call the match [default: the scenario's name]
    #[arg(long, value_name = "TEXT")]
    label: Option<Label>,
    /// A bot that the server plays, such as 1=rush; may be repeated
    #[arg(long, value_name = "SEAT=BOT", value_parser = seat_and::<String>, value_delimiter = ',')]
    bot: Vec<(u16, String)>,
    /// A seat's name, such as 0=Ada; may be repeated
    #[arg(long, value_name = "SEAT=NAME", value_parser = seat_and::<Name>)]
    name: Vec<(u16, Name)>,
    /// Makes it safe to repeat this command: the same key gives the same match
    #[arg(long, value_name = "KEY", value_parser = key)]
    idempotency_key: Option<String>,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten, next_help_heading = "In place of the server's defaults")]
    overrides: OverrideFlags,
}

/// A flag for each option of a match.
struct OverrideFlags(BTreeMap<&'static str, OptionValue>);

impl Args for OverrideFlags {
    fn augment_args(command: Command) -> Command {
        command.args(MatchSettings::options().map(|option| {
            let number = |most: i64| value_parser!(u32).range(..=most).map(OptionValue::Number);
            let parser: ValueParser = match (option.field)(&mut MatchSettings::default()) {
                OptionField::Bool(_) => BoolValueParser::new().map(OptionValue::Bool).into(),
                OptionField::Duration(_) => {
                    StringValueParser::new().map(OptionValue::Duration).into()
                }
                OptionField::U16(_) => number(u16::MAX.into()).into(),
                _ => number(u32::MAX.into()).into(),
            };
            match_flag(option).value_parser(parser)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for OverrideFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = MatchSettings::options()
            .filter_map(|option| Some((option.name, matches.get_one(option.name).cloned()?)));
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// Parses `SEAT=VALUE`.
pub(crate) fn seat_and<T: FromStr<Err: ToString>>(text: &str) -> Result<(u16, T), String> {
    let (seat, value) = text
        .split_once('=')
        .and_then(|(seat, value)| Some((seat.parse().ok()?, value)))
        .ok_or("start it with the seat's number and =, as in 0=")?;
    Ok((seat, T::from_str(value).map_err(|error| error.to_string())?))
}

fn key(text: &str) -> Result<String, &'static str> {
    match text.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => Ok(text.to_owned()),
        false => Err("use ASCII letters, digits and signs"),
    }
}

/// The values of a `flag` that is repeated, which must name no seat twice.
pub(crate) fn by_seat<T: Clone>(
    flag: &str,
    given: &[(u16, T)],
) -> Result<BTreeMap<u16, T>, Failure> {
    let mut seats = BTreeMap::new();
    for (seat, value) in given {
        if seats.insert(*seat, value.clone()).is_some() {
            return Err(Failure::Usage(format!("{flag} names seat {seat} twice")));
        }
    }
    Ok(seats)
}

pub(super) fn execute(context: &Context, api: &ApiClient, arguments: &Arguments) -> Outcome {
    let mut request = Creation::default();
    request.seed = arguments.seed;
    request.settings.0 = arguments.overrides.0.clone();
    request.bots = by_seat("--bot", &arguments.bot)?;
    request.names = by_seat("--name", &arguments.name)?;
    request.label = arguments.label.clone();

    for (path, bytes) in context.folder.iter().flat_map(|it| &it.scripts.0) {
        match path.ends_with(".lua") {
            true => request
                .scripts
                .insert(path.clone(), String::from_utf8_lossy(bytes).into_owned()),
            false => request
                .images_base64
                .insert(path.clone(), STANDARD.encode(bytes)),
        };
    }

    let path = &arguments.scenario;
    if let Some(name) = context.built_in(path) {
        request.scenario = Some(name.to_owned());
    } else {
        let upload = Upload::read(path, &context.catalogue)?;
        request.scenario_text = Some(upload.scenario);
        request.map_text = upload.map;
        request.map_base64 = upload.map_bytes.map(|bytes| STANDARD.encode(bytes));
        request.map_files = upload.map_files;
        let file_name = || path.file_name()?.to_string_lossy().parse().ok();
        request.label = request.label.or_else(file_name);
    }
    let key = arguments.idempotency_key.as_deref();
    let created: Created = api.post("/v1/matches", Some(json!(request)), key)?;
    let headline = text::headline(&created.status.summary);
    let invites = text::invites(created.invites.as_ref());
    Ok((json!(created), format!("{headline}\n\n{invites}")))
}
