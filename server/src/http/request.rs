//! Reads the parts of a request, and refuses each as a [`Problem`].

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use futures_util::StreamExt;
use phalanx_config::settings::format_size;
use phalanx_protocol::MatchId;
use phalanx_sim::PlayerId;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::limits::BODY_TIME;
use super::problem::{Code, Problem};

/// The `{id}` of the path.
pub(super) struct InMatch(pub(super) MatchId);

/// The `{player}` of the path.
pub(super) struct AtSeat(pub(super) PlayerId);

/// The query string.
pub(super) struct Query<T>(pub(super) T);

impl<S: Send + Sync> FromRequestParts<S> for InMatch {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let id = segment(parts, "id").await.parse();
        id.map(Self)
            .map_err(|error| Problem::new(Code::BadRequest, error))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for AtSeat {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        match segment(parts, "player").await.parse() {
            Ok(number) => Ok(Self(PlayerId(number))),
            Err(_) => Err(Problem::new(Code::BadRequest, "a seat is a number from 0")),
        }
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        axum::extract::Query::try_from_uri(&parts.uri)
            .map(|query| Self(query.0))
            .map_err(|error| Problem::new(Code::BadRequest, error.body_text()))
    }
}

/// Empty if the path is no UTF-8.
async fn segment(parts: &mut Parts, name: &str) -> String {
    let segments = RawPathParams::from_request_parts(parts, &()).await;
    let found = segments.iter().flatten().find(|(key, _)| *key == name);
    found.map_or_else(String::new, |(_, text)| text.to_owned())
}

/// A whole body of at most `limit` bytes, which never stalls for `patience`.
pub(super) async fn body(body: Body, limit: u64, patience: Duration) -> Result<Vec<u8>, Problem> {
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
        while let Some(piece) = timeout(patience, pieces.next()).await.map_err(too_slow)? {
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

/// The error names the field at fault.
pub(super) fn json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    axum::Json::from_bytes(bytes)
        .map(|json| json.0)
        .map_err(|error| Problem::new(Code::BadRequest, error.body_text()))
}
