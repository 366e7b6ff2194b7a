//! What an operator reads of the matches.

use std::io;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use phalanx_protocol::MatchId;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::fs::File;
use tokio::io::AsyncReadExt;

use super::limits::{LARGEST_PAGE, PAGE};
use super::problem::{Code, Problem};
use super::request::{InMatch, Query};
use super::{Office, views};
use crate::{MatchInfo, MatchState};

/// What is read from a replay at a time.
const PIECE_BYTES: usize = 64 << 10;

type Answer = Result<Json<Value>, Problem>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Page {
    limit: Option<usize>,
    after: Option<String>,
    state: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Download {
    #[serde(default)]
    live: bool,
}

/// A place in the list. It stays good when its match is deleted, or newer ones are created.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    created_ms: u128,
    id: MatchId,
}

impl Cursor {
    fn new(created: SystemTime, id: MatchId) -> Self {
        let age = created.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self {
            created_ms: age.as_millis(),
            id,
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

pub(super) async fn list(State(office): State<Arc<Office>>, Query(page): Query<Page>) -> Answer {
    let refuse = |cause: &str| Problem::new(Code::BadRequest, cause);
    let limit = page.limit.unwrap_or(PAGE);
    if !(1..=LARGEST_PAGE).contains(&limit) {
        return Err(refuse(&format!("`limit` is from 1 to {LARGEST_PAGE}")));
    }
    let after = page
        .after
        .as_deref()
        .map(|text| Cursor::parse(text).ok_or_else(|| refuse("`after` is a page's `next`")))
        .transpose()?;
    if page
        .state
        .as_deref()
        .is_some_and(|state| !MatchState::NAMES.contains(&state))
    {
        return Err(refuse(&format!(
            "`state` is one of {}",
            MatchState::NAMES.join(", ")
        )));
    }
    let work = office.work(move |office| {
        let place = |info: &MatchInfo| Cursor::new(info.created, info.id);
        let mut matches = office.host.list();
        matches.retain(|info| {
            after.is_none_or(|after| place(info) < after)
                && page
                    .state
                    .as_deref()
                    .is_none_or(|state| state == info.state.name())
        });
        matches.sort_by_key(|info| std::cmp::Reverse(place(info)));
        let next = (matches.len() > limit).then(|| place(&matches[limit - 1]));
        Ok(Json(json!({
            "matches": matches.iter().take(limit).map(views::summary).collect::<Value>(),
            "next": next.map(|next| format!("{}-{}", next.created_ms, next.id)),
        })))
    });
    work.await
}

pub(super) async fn show(State(office): State<Arc<Office>>, InMatch(id): InMatch) -> Answer {
    about(office, id, |_, info| Ok(Json(views::status(info)))).await
}

pub(super) async fn invites(State(office): State<Arc<Office>>, InMatch(id): InMatch) -> Answer {
    let work = about(office, id, |office, info| {
        match office.host.invites(info.id) {
            Some(invites) => Ok(Json(views::invites(&invites))),
            None => Err(not_now(info, "no invites")),
        }
    });
    work.await
}

pub(super) async fn result(State(office): State<Arc<Office>>, InMatch(id): InMatch) -> Answer {
    let work = about(office, id, |_, info| {
        views::result(info)
            .map(Json)
            .ok_or_else(|| not_now(info, "no result"))
    });
    work.await
}

pub(super) async fn desyncs(
    State(office): State<Arc<Office>>,
    InMatch(id): InMatch,
    Query(Download { live }): Query<Download>,
) -> Answer {
    let work = about(office, id, move |office, info| {
        check_secrecy(info, live)?;
        let reports = office
            .host
            .desync_reports(id, live)
            .ok_or_else(Problem::no_such_match)?;
        Ok(Json(json!({ "desyncs": reports })))
    });
    work.await
}

pub(super) async fn replay(
    State(office): State<Arc<Office>>,
    InMatch(id): InMatch,
    Query(Download { live }): Query<Download>,
) -> Result<Response, Problem> {
    let missing = || Problem::new(Code::NoReplay, "this match has no replay to give out");
    let found = about(office, id, move |office, info| {
        check_secrecy(info, live)?;
        let found = office.host.replay(id, live);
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
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
        (header::CONTENT_LENGTH, bytes.to_string()),
        (header::CONTENT_DISPOSITION, disposition),
    ];
    Ok((headers, Body::from_stream(pieces)).into_response())
}

async fn about<T: Send + 'static>(
    office: Arc<Office>,
    id: MatchId,
    read: impl FnOnce(&Office, &MatchInfo) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let work = office.work(move |office| {
        let info = office.host.show(id).ok_or_else(Problem::no_such_match)?;
        read(office, &info)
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

fn not_now(info: &MatchInfo, lack: &str) -> Problem {
    let cause = format!("the match is {}, and has {lack}", info.state.name());
    Problem::new(Code::NotNow, cause)
}
