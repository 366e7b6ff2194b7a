//! The API's refusals: a status, a code for programs and a message for people.

use std::fmt::Display;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::types::{ErrorBody, ErrorDetails};

macro_rules! codes {
    ($($code:ident $name:literal $status:ident,)*) => {
        /// Why a request was refused. Callers rely on these, so a name or a status never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Code {
            $($code,)*
        }

        impl Code {
            pub(super) const NAMES: &[&str] = &[$($name,)*];

            pub(super) fn name_and_status(self) -> (&'static str, StatusCode) {
                match self {
                    $(Self::$code => ($name, StatusCode::$status),)*
                }
            }
        }
    };
}

codes! {
    BadRequest "bad_request" BAD_REQUEST,
    Unauthorized "unauthorized" UNAUTHORIZED,
    Withheld "withheld" FORBIDDEN,
    NoSuchRoute "no_such_route" NOT_FOUND,
    NoSuchMatch "no_such_match" NOT_FOUND,
    NoSuchSeat "no_such_seat" NOT_FOUND,
    NoReplay "no_replay" NOT_FOUND,
    WrongMethod "wrong_method" METHOD_NOT_ALLOWED,
    TooSlow "too_slow" REQUEST_TIMEOUT,
    NotNow "not_now" CONFLICT,
    SeatTaken "seat_taken" CONFLICT,
    KeyReused "key_reused" CONFLICT,
    TooLarge "too_large" PAYLOAD_TOO_LARGE,
    BadScenario "bad_scenario" UNPROCESSABLE_ENTITY,
    BadSettings "bad_settings" UNPROCESSABLE_ENTITY,
    BadScripts "bad_scripts" UNPROCESSABLE_ENTITY,
    OverLimit "over_limit" UNPROCESSABLE_ENTITY,
    Internal "internal" INTERNAL_SERVER_ERROR,
    Busy "busy" SERVICE_UNAVAILABLE,
    NoAnswer "no_answer" SERVICE_UNAVAILABLE,
    Draining "draining" SERVICE_UNAVAILABLE,
    Full "full" SERVICE_UNAVAILABLE,
    Storage "storage" SERVICE_UNAVAILABLE,
    TooManyConnections "too_many_connections" SERVICE_UNAVAILABLE,
}

/// A message may repeat a part of the request, which can be megabytes long.
const MESSAGE_BYTES: usize = 1024;

/// A refused request, which a handler returns as its error.
#[derive(Debug)]
pub(super) struct Problem {
    code: Code,
    message: String,
}

impl Problem {
    pub(super) fn new(code: Code, message: impl Display) -> Self {
        let mut message = message.to_string();
        message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
        Self { code, message }
    }

    pub(super) fn no_such_match() -> Self {
        Self::new(Code::NoSuchMatch, "this server has no match with that id")
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let (code, status) = self.code.name_and_status();
        let error = ErrorDetails {
            code: code.to_owned(),
            message: self.message,
        };
        let mut response = (status, Json(ErrorBody { error })).into_response();
        let (name, value) = match status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::SERVICE_UNAVAILABLE => (header::RETRY_AFTER, "5"),
            _ => return response,
        };
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
        response
    }
}
