//! Reads the parts of a request, and refuses each as a [`Problem`].

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequestParts, Query, RawPathParams};
use axum::http::Uri;
use axum::http::request::Parts;
use futures_util::StreamExt;
use phalanx_config::settings::format_size;
use phalanx_protocol::MatchId;
use phalanx_sim::PlayerId;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::ApiState;
use super::problem::{Code, Problem};

/// The time for a whole body, however steadily it trickles in: 32 MiB at 2 Mbit/s.
const BODY_TIME: Duration = Duration::from_secs(150);

/// The match that the path's `{id}` names, on this server. It need not exist.
pub(super) struct MatchRef {
    pub(super) state: Arc<ApiState>,
    pub(super) id: MatchId,
}

/// The `{player}` of the path.
pub(super) struct SeatInPath(pub(super) PlayerId);

impl FromRequestParts<Arc<ApiState>> for MatchRef {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<ApiState>) -> Result<Self, Problem> {
        let id = segment(parts, "id").await.parse();
        Ok(Self {
            state: state.clone(),
            id: id.map_err(|error| Problem::new(Code::BadRequest, error))?,
        })
    }
}

impl<S: Send + Sync> FromRequestParts<S> for SeatInPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        match segment(parts, "player").await.parse() {
            Ok(number) => Ok(Self(PlayerId(number))),
            Err(_) => Err(Problem::new(Code::BadRequest, "a seat is a number from 0")),
        }
    }
}

pub(super) fn query<T: DeserializeOwned>(uri: &Uri) -> Result<T, Problem> {
    Query::try_from_uri(uri)
        .map(|query| query.0)
        .map_err(|error| Problem::new(Code::BadRequest, error.body_text()))
}

/// The segment of the path with this name, or nothing if the path is no UTF-8.
async fn segment(parts: &mut Parts, name: &str) -> String {
    let segments = RawPathParams::from_request_parts(parts, &()).await;
    let found = segments.iter().flatten().find(|(key, _)| *key == name);
    found.map_or_else(String::new, |(_, text)| text.to_owned())
}

/// Reads a whole body of at most `limit` bytes, which must never stall for `stall_time`.
pub(super) async fn body(body: Body, limit: u64, stall_time: Duration) -> Result<Vec<u8>, Problem> {
    let too_large = || {
        let cause = format!("the body is over the limit of {}", format_size(limit));
        Problem::new(Code::TooLarge, cause)
    };
    let too_slow = |_| Problem::new(Code::TooSlow, "the body did not arrive in time");
    if body.size_hint().lower() > limit {
        return Err(too_large());
    }
    let whole = async {
        let mut pieces = body.into_data_stream();
        let mut bytes = Vec::new();
        while let Some(piece) = timeout(stall_time, pieces.next()).await.map_err(too_slow)? {
            let piece = piece.map_err(|error| Problem::new(Code::BadRequest, error))?;
            if (bytes.len() + piece.len()) as u64 > limit {
                return Err(too_large());
            }
            bytes.extend_from_slice(&piece);
        }
        Ok(bytes)
    };
    timeout(BODY_TIME, whole).await.map_err(too_slow)?
}

/// Parses a body, with or without a byte order mark. The error names the field at fault.
pub(super) fn json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    axum::Json::from_bytes(text.as_bytes())
        .map(|json| json.0)
        .map_err(|error| Problem::new(Code::BadRequest, error.body_text()))
}
