//! Creates a match from a request, within the server's limits.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use phalanx_config::{Scenario, Upload};
use phalanx_sim::{Game, SCRIPT_FAULT, Scripts};
use serde_json::json;

use super::problem::{Code, Problem};
use super::types::{self, Creation};
use super::{ApiState, request};
use crate::{Cancellation, CreateError, Created, MatchSettings, MatchState, NewMatch, sha256};

/// How long a creation waits for its permit: the time for a few of the largest maps.
const CREATION_WAIT: Duration = Duration::from_secs(30);

/// The length of an idempotency key. A UUID takes 36.
pub(super) const KEY_BYTES: usize = 128;

pub(super) async fn create(
    State(state): State<Arc<ApiState>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Problem> {
    let key = idempotency_key(&headers)?;
    // The permit comes before the body, so it bounds the memory of uploads too.
    let acquire = state.creations.clone().acquire_owned();
    let Ok(Ok(permit)) = tokio::time::timeout(CREATION_WAIT, acquire).await else {
        let cause = "other matches are being created; try again";
        return Err(Problem::new(Code::Busy, cause));
    };
    let settings = &state.settings;
    let bytes = request::body(body, settings.upload_bytes, settings.timeout).await?;
    let cancellation = Arc::<Cancellation>::default();
    let _guard = CancelOnDrop(cancellation.clone());
    let work = state.run_blocking(move |state| {
        // The work takes a moment to stop when its caller hangs up, and keeps its permit until then.
        let _permit = permit;
        let creation: Creation = request::json(&bytes)?;
        drop(bytes);
        open(state, creation, key, cancellation)
    });
    work.await
}

/// Cancels a creation when its caller hangs up, which drops the request's future and this with it.
struct CancelOnDrop(Arc<Cancellation>);

impl Drop for CancelOnDrop {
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
    state: &ApiState,
    creation: Creation,
    key: Option<String>,
    cancellation: Arc<Cancellation>,
) -> Result<Response, Problem> {
    let idempotency = key.map(|key| (key, request_digest(&creation)));
    let earlier = idempotency
        .as_ref()
        .map_or(Ok(None), |request| state.host.recall(request));
    if let Some(created) = earlier.map_err(|error| Problem::new(Code::KeyReused, error))? {
        return answer(state, created);
    }
    let mut settings = creation.settings.apply(&state.matches.defaults)?;
    settings.bots = creation.bots.clone();
    settings.names = creation.names.clone();
    let seed = creation.seed;
    let is_built_in = creation.scenario.is_some();
    let (scenario, label) = load_scenario(state, creation, &settings, cancellation.clone())?;
    let mut request = NewMatch::new(scenario.setup.clone(), settings, label);
    if let Some(seed) = seed {
        request.setup.seed = seed;
    } else if let Err(error) = request.draw_seed_if_secret(is_built_in) {
        return Err(Problem::new(Code::Storage, error));
    }
    request.idempotency = idempotency;
    request.cancellation = cancellation;
    let created = state.host.create(request);
    answer(state, created.map_err(|error| refusal(error, &scenario))?)
}

fn answer(state: &ApiState, Created { id, fresh }: Created) -> Result<Response, Problem> {
    let invites = state.host.invites(id);
    let info = state.host.show(id).ok_or_else(Problem::no_such_match)?;
    let goes_on = matches!(
        info.state,
        MatchState::Resuming | MatchState::Live | MatchState::Suspended
    );
    if !fresh && goes_on && invites.is_none() {
        let cause = format!("the match {id} has no invites just now; try again");
        return Err(Problem::new(Code::Busy, cause));
    }
    let body = types::Created {
        status: (&info).into(),
        invites: invites.map(Into::into),
    };
    let status = match fresh {
        true => StatusCode::CREATED,
        false => StatusCode::OK,
    };
    let location = [(header::LOCATION, format!("/v1/matches/{id}"))];
    Ok((status, location, Json(body)).into_response())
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
        CreateError::Invalid(ref cause) if cause.contains(SCRIPT_FAULT) => Code::BadScripts,
        CreateError::Invalid(_) => Code::BadSettings,
        CreateError::Storage(_) => Code::Storage,
    };
    Problem::new(code, error)
}

/// Identifies a request, whatever its spacing and its fields' order. What is not set is left out,
/// so that a build with a further field has the same digests.
fn request_digest(creation: &Creation) -> [u8; 32] {
    let mut fields = json!(creation);
    fields
        .as_object_mut()
        .expect("a struct is an object")
        .retain(|_, value| !value.is_null() && *value != json!({}));
    fields.sort_all_objects();
    sha256(fields.to_string().as_bytes())
}

/// The request's scenario and its label. No request makes this read a file.
fn load_scenario(
    state: &ApiState,
    mut creation: Creation,
    settings: &MatchSettings,
    cancellation: Arc<Cancellation>,
) -> Result<(Scenario, String), Problem> {
    let game = &load_game(state, &mut creation)?;
    let catalogue = &state.matches.catalogue;
    let label = match creation.label {
        Some(label) => label.to_string(),
        None => creation.scenario.as_deref().unwrap_or("upload").to_owned(),
    };
    let refuse = |error| Problem::new(Code::BadScenario, error);
    let has_map = creation.map_text.is_some()
        || creation.map_base64.is_some()
        || !creation.map_files.is_empty();
    let scenario = match (creation.scenario, creation.scenario_text) {
        (Some(name), None) if !has_map => {
            Scenario::built_in(&name, game, catalogue).map_err(refuse)?
        }
        (None, Some(scenario)) => {
            let upload = Upload {
                scenario,
                map: creation.map_text,
                map_bytes: creation
                    .map_base64
                    .map(|it| decode("map_base64", it))
                    .transpose()?,
                map_files: creation.map_files,
            };
            // Reading the map and searching it for starts can take half a minute.
            if let Some(units) = upload.count_units() {
                check_units(state, units, settings)?;
            }
            let scenario = upload.resolve_under(cancellation, &label, game, catalogue);
            let scenario = scenario.map_err(refuse)?;
            // The map's objects may have added to them.
            let spawns = scenario.setup.spawns.iter();
            check_units(state, spawns.map(|it| u64::from(it.count)).sum(), settings)?;
            scenario
        }
        _ => {
            let cause =
                "give either `scenario`, or `scenario_text` and perhaps `map_text` or `map_base64`";
            return Err(Problem::new(Code::BadRequest, cause));
        }
    };
    Ok((scenario, label))
}

/// The game of the request's scripts, or without any the server's own.
fn load_game(state: &ApiState, creation: &mut Creation) -> Result<Game, Problem> {
    let own = &state.matches.game;
    if creation.scripts.is_empty() && creation.images_base64.is_empty() {
        return Ok(own.clone());
    }
    if !state.settings.scripts {
        let cause = "this server takes no scripts; its operator can allow them with --api-scripts";
        return Err(Problem::new(Code::BadScripts, cause));
    }
    let texts = mem::take(&mut creation.scripts).into_iter();
    let mut scripts = Scripts(
        texts
            .map(|(path, text)| (path, text.into_bytes()))
            .collect(),
    );
    for (path, image) in mem::take(&mut creation.images_base64) {
        scripts.0.insert(path, decode("images_base64", image)?);
    }
    let game = own.with_scripts(&scripts);
    game.map_err(|error| Problem::new(Code::BadScripts, error))
}

/// Takes the line breaks that the `base64` command writes.
fn decode(field: &str, mut text: String) -> Result<Vec<u8>, Problem> {
    text.retain(|digit| !digit.is_ascii_whitespace());
    let bytes = STANDARD_NO_PAD.decode(text.trim_end_matches('='));
    bytes.map_err(|error| {
        Problem::new(
            Code::BadRequest,
            format!("`{field}` is not base64: {error}"),
        )
    })
}

fn check_units(state: &ApiState, units: u64, settings: &MatchSettings) -> Result<(), Problem> {
    let in_any_match = state.host.settings().units_per_match;
    let limit = state.settings.upload_units.min(in_any_match);
    if units > u64::from(limit) {
        let cause = format!(
            "the scenario starts with {units} units, and this server allows {limit} in an upload"
        );
        return Err(Problem::new(Code::OverLimit, cause));
    }
    let fits = state.host.could_hold(units, settings);
    fits.map_err(|error| Problem::new(Code::OverLimit, error))
}

#[cfg(test)]
mod tests {
    use ring::digest::{SHA256, digest};

    use super::*;

    #[test]
    fn a_digest_is_of_the_fields_that_are_set() {
        let request = r#"{ "seed": 3, "bots": {}, "ticks": null, "label": "a" }"#;
        let creation: Creation = serde_json::from_str(request).unwrap();
        let expected = digest(&SHA256, br#"{"label":"a","seed":3}"#);
        assert_eq!(request_digest(&creation), expected.as_ref());
    }

    #[test]
    fn a_digest_has_each_setting_as_it_was_written() {
        let request = r#"{ "step": 0, "grace": "90s", "thin_only": false, "spectators": 2 }"#;
        let creation: Creation = serde_json::from_str(request).unwrap();
        let canonical = br#"{"grace":"90s","spectators":2,"step":0,"thin_only":false}"#;
        assert_eq!(
            request_digest(&creation),
            digest(&SHA256, canonical).as_ref()
        );
    }
}
