//! Creates a match from a request, within the server's limits.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use humantime::format_duration;
use phalanx_config::settings::parse_duration;
use phalanx_config::{Scenario, Upload};
use phalanx_protocol::{Name, Text};
use phalanx_sim::Tick;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::limits::{CREATION_WAIT, KEY_BYTES, LABEL_BYTES};
use super::problem::{Code, Problem};
use super::{MatchDefaults, Office, request, views};
use crate::{Cancellation, CreateError, Created, MatchSettings, MatchState, NewMatch};
use phalanx_lockstep::limits::SPECTATOR_DELAY;

/// The body of the request.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Creation {
    scenario: Option<String>,
    scenario_text: Option<String>,
    map_text: Option<String>,
    label: Option<Text<LABEL_BYTES>>,
    seed: Option<u64>,
    ticks: Option<u32>,
    bots: BTreeMap<u16, String>,
    names: BTreeMap<u16, Name>,
    open_invite: Option<bool>,
    free_teams: Option<bool>,
    thin_only: Option<bool>,
    step: Option<u32>,
    step_timeout: Option<String>,
    spectators: Option<u16>,
    units_per_order: Option<u32>,
    spectator_delay: Option<String>,
    pause_budget: Option<String>,
    grace: Option<String>,
    lobby_time: Option<String>,
    deserted_time: Option<String>,
    longest: Option<String>,
    end_grace: Option<String>,
}

pub(super) async fn create(
    State(office): State<Arc<Office>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Problem> {
    let key = idempotency_key(&headers)?;
    // The turn comes before the body, so it bounds the memory of uploads too.
    let turn = tokio::time::timeout(CREATION_WAIT, office.creations.clone().acquire_owned());
    let Ok(Ok(turn)) = turn.await else {
        let cause = "other matches are being created; try again";
        return Err(Problem::new(Code::Busy, cause));
    };
    let settings = &office.settings;
    let bytes = request::body(body, settings.upload_bytes, settings.timeout).await?;
    let cancellation = Arc::<Cancellation>::default();
    let _caller = Caller(cancellation.clone());
    let work = office.work(move |office| {
        // The work takes a moment to stop when its caller hangs up, and keeps its turn until then.
        let _turn = turn;
        let creation: Creation = request::json(&bytes)?;
        drop(bytes);
        open(office, creation, key, cancellation)
    });
    work.await
}

/// A request's future is dropped when its caller hangs up, and this with it.
struct Caller(Arc<Cancellation>);

impl Drop for Caller {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>, Problem> {
    match headers.get("idempotency-key").map(|key| key.to_str()) {
        None => Ok(None),
        Some(Ok(key)) if (1..=KEY_BYTES).contains(&key.len()) => Ok(Some(key.to_owned())),
        Some(_) => {
            let cause = format!("an Idempotency-Key is 1 to {KEY_BYTES} ASCII characters");
            Err(Problem::new(Code::BadRequest, cause))
        }
    }
}

/// A repeat is answered before it is checked, since the server's limits may have changed meanwhile.
fn open(
    office: &Office,
    creation: Creation,
    key: Option<String>,
    cancellation: Arc<Cancellation>,
) -> Result<Response, Problem> {
    let idempotency = key.map(|key| (key, creation.digest()));
    let earlier = idempotency
        .as_ref()
        .map_or(Ok(None), |it| office.host.recall(it));
    if let Some(created) = earlier.map_err(|error| Problem::new(Code::KeyReused, error))? {
        return answer(office, created);
    }
    let settings = creation.settings(&office.offer.defaults)?;
    let seed = creation.seed;
    let is_built_in = creation.scenario.is_some();
    let (scenario, label) = creation.scenario(office, &settings, &cancellation)?;
    let mut request = NewMatch::new(scenario.setup.clone(), settings, label);
    match seed {
        Some(seed) => request.setup.seed = seed,
        None => {
            let drawn = request.draw_seed_if_secret(is_built_in);
            drawn.map_err(|error| Problem::new(Code::Storage, error))?;
        }
    }
    request.idempotency = idempotency;
    request.cancellation = cancellation;
    let created = office
        .host
        .create(request)
        .map_err(|error| refusal(error, &scenario))?;
    answer(office, created)
}

fn answer(office: &Office, created: Created) -> Result<Response, Problem> {
    let invites = office.host.invites(created.id);
    let info = office
        .host
        .show(created.id)
        .ok_or_else(Problem::no_such_match)?;
    let goes_on = matches!(
        info.state,
        MatchState::Resuming | MatchState::Live | MatchState::Suspended
    );
    if !created.fresh && goes_on && invites.is_none() {
        let cause = format!(
            "the match {} has no invites just now; try again",
            created.id
        );
        return Err(Problem::new(Code::Busy, cause));
    }
    let mut answer = views::status(&info);
    answer["invites"] = invites.as_ref().map(views::invites).into();
    let status = match created.fresh {
        true => StatusCode::CREATED,
        false => StatusCode::OK,
    };
    let location = [(header::LOCATION, format!("/v1/matches/{}", created.id))];
    Ok((status, location, Json(answer)).into_response())
}

fn refusal(error: CreateError, scenario: &Scenario) -> Problem {
    let code = match error {
        CreateError::Setup(error) => {
            return Problem::new(Code::BadScenario, scenario.explain(error));
        }
        CreateError::Draining | CreateError::Cancelled => Code::Draining,
        CreateError::Full(_) | CreateError::MemoryFull { .. } => Code::Full,
        CreateError::TooManyUnits { .. }
        | CreateError::TooMuchMemory { .. }
        | CreateError::Outgrown(_) => Code::OverLimit,
        CreateError::KeyReused => Code::KeyReused,
        CreateError::Invalid(_) => Code::BadSettings,
        CreateError::Storage(_) => Code::Storage,
    };
    Problem::new(code, error)
}

impl Creation {
    /// The same for requests that differ only in their spacing or their fields' order. What is
    /// not set is left out, so that a build with a further field has the same digests.
    fn digest(&self) -> [u8; 32] {
        let mut fields = json!(self);
        fields
            .as_object_mut()
            .expect("a struct is an object")
            .retain(|_, value| !value.is_null() && *value != json!({}));
        fields.sort_all_objects();
        let canonical = fields.to_string().into_bytes();
        digest(&SHA256, &canonical)
            .as_ref()
            .try_into()
            .expect("SHA-256 gives 32 bytes")
    }

    /// The scenario and its label. Neither way to it leads to the disk.
    fn scenario(
        self,
        office: &Office,
        settings: &MatchSettings,
        cancellation: &Arc<Cancellation>,
    ) -> Result<(Scenario, String), Problem> {
        let MatchDefaults {
            game, catalogue, ..
        } = &office.offer;
        let label = |default: &str| self.label.as_ref().map_or(default, Text::as_str).to_owned();
        let (scenario, label) = match (self.scenario, self.scenario_text, self.map_text) {
            (Some(name), None, None) => (Scenario::built_in(&name, game, catalogue), label(&name)),
            (None, Some(scenario), map) => {
                let (upload, label) = (Upload { scenario, map }, label("upload"));
                check_units(office, &upload, settings)?;
                let supervisor = cancellation.clone();
                (
                    upload.resolve_under(supervisor, &label, game, catalogue),
                    label,
                )
            }
            _ => {
                let cause = "give either `scenario`, or `scenario_text` and perhaps `map_text`";
                return Err(Problem::new(Code::BadRequest, cause));
            }
        };
        let scenario = scenario.map_err(|error| Problem::new(Code::BadScenario, error))?;
        Ok((scenario, label))
    }

    /// What holds the server's room or time can be lowered and not raised. The rules of play can
    /// be anything within the longest duration.
    fn settings(&self, own: &MatchSettings) -> Result<MatchSettings, Problem> {
        let mut settings = own.clone();
        settings.bots = self.bots.clone();
        settings.names = self.names.clone();
        settings.open_invite = self.open_invite.unwrap_or(own.open_invite);
        settings.free_teams = self.free_teams.unwrap_or(own.free_teams);
        settings.thin_only = self.thin_only.unwrap_or(own.thin_only);
        settings.step = self.step.map_or(own.step, NonZero::new);
        if let Some(ticks) = self.ticks {
            let limit = own.tick_limit.map_or(u32::MAX, |limit| limit.0);
            settings.tick_limit = Some(Tick(at_most("ticks", Some(ticks), limit)?));
        }
        settings.spectators = at_most("spectators", self.spectators, own.spectators)?;
        settings.units_per_order =
            at_most("units_per_order", self.units_per_order, own.units_per_order)?;

        let lower = |name, asked, limit| duration(name, asked, limit).map(|it| it.unwrap_or(limit));
        settings.longest = lower("longest", &self.longest, own.longest)?;
        settings.lobby_time = lower("lobby_time", &self.lobby_time, own.lobby_time)?;
        settings.deserted_time = lower("deserted_time", &self.deserted_time, own.deserted_time)?;
        settings.end_grace = lower("end_grace", &self.end_grace, own.end_grace)?;
        let step_timeout = duration("step_timeout", &self.step_timeout, own.longest)?;
        settings.step_timeout = step_timeout.unwrap_or(own.step_timeout);
        let zeros = [
            ("units_per_order", settings.units_per_order == 0),
            ("longest", settings.longest.is_zero()),
            ("lobby_time", settings.lobby_time.is_zero()),
            ("deserted_time", settings.deserted_time.is_zero()),
            ("step_timeout", settings.step_timeout.is_zero()),
        ];
        if let Some((name, _)) = zeros.iter().find(|(_, is_zero)| *is_zero) {
            let cause = format!("`{name}` must be more than zero");
            return Err(Problem::new(Code::BadSettings, cause));
        }

        let rule =
            |name, asked, usual| duration(name, asked, own.longest).map(|it| it.unwrap_or(usual));
        settings.grace = rule("grace", &self.grace, own.grace)?;
        settings.pause_budget = rule("pause_budget", &self.pause_budget, own.pause_budget)?;
        let most = own.longest.min(SPECTATOR_DELAY);
        let delay = duration("spectator_delay", &self.spectator_delay, most)?;
        settings.spectator_delay = delay.unwrap_or(own.spectator_delay);
        Ok(settings)
    }
}

/// This comes before the map is read and searched for places, which can take half a minute.
fn check_units(office: &Office, upload: &Upload, settings: &MatchSettings) -> Result<(), Problem> {
    let Some(units) = upload.count_units() else {
        return Ok(());
    };
    let in_any_match = office.host.settings().units_per_match;
    let limit = office.settings.upload_units.min(in_any_match);
    if units > u64::from(limit) {
        let cause = format!(
            "the scenario starts with {units} units, and this server allows {limit} in an upload"
        );
        return Err(Problem::new(Code::OverLimit, cause));
    }
    let fits = office.host.could_hold(units, settings);
    fits.map_err(|error| Problem::new(Code::OverLimit, error))
}

fn at_most<T: Ord + Display>(name: &str, asked: Option<T>, limit: T) -> Result<T, Problem> {
    match asked {
        Some(asked) if asked > limit => Err(over_limit(name, limit)),
        _ => Ok(asked.unwrap_or(limit)),
    }
}

fn duration(
    name: &str,
    asked: &Option<String>,
    limit: Duration,
) -> Result<Option<Duration>, Problem> {
    match asked.as_deref().map(parse_duration).transpose() {
        Ok(Some(asked)) if asked > limit => Err(over_limit(name, format_duration(limit))),
        Ok(asked) => Ok(asked),
        Err(error) => Err(Problem::new(Code::BadRequest, format!("`{name}`: {error}"))),
    }
}

fn over_limit(name: &str, limit: impl Display) -> Problem {
    let cause = format!("`{name}` is over this server's limit of {limit}");
    Problem::new(Code::OverLimit, cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_of_the_fields_that_are_set() {
        let request = r#"{ "seed": 3, "bots": {}, "ticks": null, "label": "a" }"#;
        let creation: Creation = serde_json::from_str(request).unwrap();
        let expected = digest(&SHA256, br#"{"label":"a","seed":3}"#);
        assert_eq!(creation.digest(), expected.as_ref());
    }
}
