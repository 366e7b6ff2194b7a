//! The handlers that read or steer the server and its matches.

use std::cmp::Reverse;
use std::io;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use phalanx_protocol::MatchId;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::fs::File;
use tokio::io::AsyncReadExt;

use super::ApiState;
use super::problem::{Code, Problem};
use super::request::{self, MatchRef, SeatInPath};
use super::types::{Health, Invites, MatchResult, Page, SeatBot, Status};
use crate::{Command, CommandError, ControlError, MatchInfo, MatchState};

/// The bytes of a replay that are read at a time.
const PIECE_BYTES: usize = 64 << 10;

/// The matches on a page of the list, unless the caller asks for another number.
const PAGE: usize = 100;

/// The most matches that a caller may ask for on one page.
const LARGEST_PAGE: usize = 1000;

/// The size of the body of any request but a match's creation.
const COMMAND_BYTES: u64 = 4 << 10;

type Answer<T> = Result<Json<T>, Problem>;

/// The query string of the list. Its doc comments are in the OpenAPI document.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListQuery {
    /// The page's length.
    #[schemars(with = "usize", range(min = 1, max = LARGEST_PAGE), extend("default" = PAGE))]
    limit: Option<usize>,
    /// The `next` of the page before.
    #[schemars(with = "String")]
    after: Option<String>,
    /// Only the matches in this state.
    #[schemars(with = "String", extend("enum" = MatchState::NAMES))]
    state: Option<String>,
}

/// The query string of a replay or of desync reports.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LiveQuery {
    /// True also gives the ticks that spectators may not see yet.
    #[serde(default)]
    live: bool,
}

/// A position in the list. It stays good when its match is deleted, or newer ones are created.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    created_ms: u128,
    id: MatchId,
}

impl Cursor {
    fn of(info: &MatchInfo) -> Self {
        let age = info.created.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self {
            created_ms: age.as_millis(),
            id: info.id,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let (created_ms, id) = text.split_once('-')?;
        Some(Self {
            created_ms: created_ms.parse().ok()?,
            id: id.parse().ok()?,
        })
    }
}

/// Answers a probe. The body is the same whether or not the server's health `passes`.
pub(super) async fn probe(
    state: Arc<ApiState>,
    passes: fn(&Health) -> bool,
) -> Result<(StatusCode, Json<Health>), Problem> {
    let health = state.run_blocking(|state| Ok(state.host.health())).await?;
    match passes(&health) {
        true => Ok((StatusCode::OK, Json(health))),
        false => Ok((StatusCode::SERVICE_UNAVAILABLE, Json(health))),
    }
}

pub(super) async fn list(State(state): State<Arc<ApiState>>, uri: Uri) -> Answer<Page> {
    let query: ListQuery = request::query(&uri)?;
    let refuse = |cause: &str| Problem::new(Code::BadRequest, cause);
    let limit = query.limit.unwrap_or(PAGE);
    if !(1..=LARGEST_PAGE).contains(&limit) {
        return Err(refuse(&format!("`limit` is from 1 to {LARGEST_PAGE}")));
    }
    let after = query
        .after
        .map(|text| Cursor::parse(&text).ok_or_else(|| refuse("`after` is a page's `next`")))
        .transpose()?;
    let is_asked_for = move |name: &str| query.state.as_ref().is_none_or(|asked| asked == name);
    if !MatchState::NAMES.iter().any(|name| is_asked_for(name)) {
        let names = MatchState::NAMES.join(", ");
        return Err(refuse(&format!("`state` is one of {names}")));
    }
    let work = state.run_blocking(move |state| {
        let mut matches = state.host.list();
        matches.retain(|info| is_asked_for(info.state.name()));
        matches.retain(|info| after.is_none_or(|after| Cursor::of(info) < after));
        matches.sort_by_key(|info| Reverse(Cursor::of(info)));
        let next = (matches.len() > limit).then(|| Cursor::of(&matches[limit - 1]));
        Ok(Json(Page {
            matches: matches.iter().take(limit).map(Into::into).collect(),
            next: next.map(|next| format!("{}-{}", next.created_ms, next.id)),
        }))
    });
    work.await
}

pub(super) async fn show(target: MatchRef) -> Answer<Status> {
    with_match(target, |_, info| Ok(Json(info.into()))).await
}

pub(super) async fn invites(target: MatchRef) -> Answer<Invites> {
    let work = with_match(target, |state, info| match state.host.invites(info.id) {
        Some(invites) => Ok(Json(invites.into())),
        None => Err(not_now(info, "no invites")),
    });
    work.await
}

pub(super) async fn result(target: MatchRef) -> Answer<MatchResult> {
    let work = with_match(target, |_, info| match MatchResult::of(info) {
        Some(result) => Ok(Json(result)),
        None => Err(not_now(info, "no result")),
    });
    work.await
}

/// Passes the reports on as they were stored, in the form of [`Desyncs`](super::types::Desyncs).
pub(super) async fn desyncs(target: MatchRef, uri: Uri) -> Answer<Value> {
    let LiveQuery { live } = request::query(&uri)?;
    let work = with_match(target, move |state, info| {
        check_secrecy(info, live)?;
        let found = state.host.desync_reports(info.id, live);
        let reports = found.ok_or_else(Problem::no_such_match)?;
        Ok(Json(json!({ "desyncs": reports })))
    });
    work.await
}

pub(super) async fn replay(target: MatchRef, uri: Uri) -> Result<Response, Problem> {
    let LiveQuery { live } = request::query(&uri)?;
    let id = target.id;
    let missing = || Problem::new(Code::NoReplay, "this match has no replay to give out");
    let found = with_match(target, move |state, info| {
        check_secrecy(info, live)?;
        let found = state.host.replay(id, live);
        let (path, bytes) = found.filter(|(_, bytes)| *bytes > 0).ok_or_else(missing)?;
        let opened = std::fs::File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        match opened {
            Ok((stored, file)) => Ok((file, bytes.min(stored))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(missing()),
            Err(error) => Err(Problem::new(Code::Storage, error)),
        }
    });
    let (file, bytes) = found.await?;
    let pieces = stream::try_unfold(File::from_std(file).take(bytes), async |mut rest| {
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        let length = rest.read_buf(&mut piece).await?;
        io::Result::Ok((length > 0).then_some((piece, rest)))
    });
    let disposition = format!("attachment; filename=\"{id}.replay\"");
    let headers = [
        (header::CONTENT_TYPE, super::openapi::BYTES.to_owned()),
        (header::CONTENT_LENGTH, bytes.to_string()),
        (header::CONTENT_DISPOSITION, disposition),
    ];
    Ok((headers, Body::from_stream(pieces)).into_response())
}

/// Runs `read` on another thread, unless there is no such match.
async fn with_match<T: Send + 'static>(
    MatchRef { state, id }: MatchRef,
    read: impl FnOnce(&ApiState, &MatchInfo) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let work = state.run_blocking(move |state| {
        let info = state.host.show(id).ok_or_else(Problem::no_such_match)?;
        read(state, &info)
    });
    work.await
}

fn check_secrecy(info: &MatchInfo, live: bool) -> Result<(), Problem> {
    if info.is_secret() && !live {
        let cause = "the match is thin-only and may go on, and this would tell its seed and hashes; \
                     wait for its end, or ask with `live` and keep the answer from its players";
        return Err(Problem::new(Code::Withheld, cause));
    }
    Ok(())
}

fn not_now(info: &MatchInfo, missing: &str) -> Problem {
    let cause = format!("the match is {}, and has {missing}", info.state.name());
    Problem::new(Code::NotNow, cause)
}

/// The outcome of a command, whose success has no body.
type Done = Result<StatusCode, Problem>;

pub(super) async fn kick(target: MatchRef, SeatInPath(player): SeatInPath) -> Done {
    execute(target, Command::Kick(player)).await
}

pub(super) async fn seat_bot(target: MatchRef, SeatInPath(player): SeatInPath, body: Body) -> Done {
    let bytes = request::body(body, COMMAND_BYTES, target.state.settings.timeout).await?;
    let SeatBot { bot } = request::json(&bytes)?;
    execute(target, Command::Bot(player, bot)).await
}

pub(super) async fn drain(State(state): State<Arc<ApiState>>) -> Done {
    let work = state.run_blocking(|state| {
        state.host.drain();
        Ok(StatusCode::NO_CONTENT)
    });
    work.await
}

/// Has a match carry out `command`, and waits until that is on the disk.
pub(super) async fn execute(MatchRef { state, id }: MatchRef, command: Command) -> Done {
    let work = state.run_blocking(move |state| {
        state.host.command(id, command.clone()).map_err(refusal)?;
        tracing::info!(%id, ?command, "carried out the operator's command");
        Ok(StatusCode::NO_CONTENT)
    });
    work.await
}

fn refusal(error: ControlError) -> Problem {
    let code = match &error {
        ControlError::NoMatch => return Problem::no_such_match(),
        ControlError::Refused(CommandError::NoSuchSeat(_)) => Code::NoSuchSeat,
        ControlError::Refused(CommandError::NoSuchBot(_)) => Code::BadSettings,
        ControlError::Refused(CommandError::SeatTaken(_)) => Code::SeatTaken,
        ControlError::Refused(_) | ControlError::NotLive(_) => Code::NotNow,
        ControlError::NoAnswer => Code::NoAnswer,
        ControlError::Storage(_) => Code::Storage,
    };
    Problem::new(code, error)
}
