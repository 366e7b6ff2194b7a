//! Finds a server's API and its token, and calls it.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use phalanx_server::api::types::{ErrorBody, Health};
use phalanx_server::{Api, Credential, is_private_host};
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Response, StatusCode, Uri};
use ureq::tls::TlsConfig;
use ureq::{Agent, Body};

use super::text::sanitize;
use crate::cli::Failure;
use crate::cli::settings::AccessOptions;

const CONNECT_TIME: Duration = Duration::from_secs(10);

/// A creation may wait for its turn, and then take seconds over a large map.
const ANSWER_TIME: Duration = Duration::from_secs(120);

/// A probe ends within the time that container engines give a health check.
const PROBE_TIME: Duration = Duration::from_secs(5);

/// The largest answer: far more than the largest page of matches or reports.
const ANSWER_BYTES: u64 = 256 << 20;

type Answer = Response<Body>;

/// The server was not reached, or did not do it. The message is safe to print.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ApiFailure {
    /// The API's own code, or `unreachable` or `bad_answer`.
    pub(super) code: String,
    message: String,
    /// Whether the fault is the user's, which gives exit status 2.
    pub(crate) is_bad_input: bool,
}

impl ApiFailure {
    fn new(code: &str, message: impl Display) -> Self {
        Self {
            code: sanitize(code),
            message: sanitize(&message.to_string()),
            is_bad_input: false,
        }
    }

    fn unreachable(url: &str, error: impl Display) -> Self {
        let cause = format!("cannot reach the server at {url}: {error}");
        Self::new("unreachable", cause)
    }
}

/// Calls one server's API with its token.
pub(super) struct ApiClient {
    agent: Agent,
    /// The API's URL, without a slash at its end.
    url: String,
    /// The value of the header that bears the token.
    authorization: String,
}

impl ApiClient {
    pub(super) fn find(options: &AccessOptions) -> Result<Self, Failure> {
        let access = options.resolve()?;
        let url = find_url(options.api.as_deref(), &access.data)?;
        if exposes_token(&url) && !access.allow_plain_http {
            return Err(Failure::Usage(format!(
                "{url} would get the token over the internet in the clear; call through a proxy \
                 with https or a tunnel, or give --allow-plain-http"
            )));
        }
        let kept = access.data.join(Api::TOKEN_FILE);
        let token = access.token.map_or_else(|| Credential::read(&kept), Ok);
        let token = token.map_err(|error| {
            Failure::Usage(format!(
                "found no token: {}: {error}; set PHALANX_API_TOKEN or --api-token-file",
                kept.display()
            ))
        })?;
        Ok(Self {
            agent: agent(),
            url,
            authorization: format!("Bearer {}", token.reveal()),
        })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ApiFailure> {
        read_json(&self.url, self.open(path)?)
    }

    /// `T` is `()` if the answer has no body.
    pub(super) fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<Value>,
        idempotency_key: Option<&str>,
    ) -> Result<T, ApiFailure> {
        let mut request = self
            .agent
            .post(format!("{}{path}", self.url))
            .header("Authorization", &self.authorization);
        if let Some(key) = idempotency_key {
            request = request.header("Idempotency-Key", key);
        }
        let answer = self.check_status(match body {
            // A server that refuses an upload unread would otherwise hang up before it is heard.
            Some(body) => request
                .header("Expect", "100-continue")
                .content_type("application/json")
                .send(body.to_string()),
            None => request.send_empty(),
        })?;
        read_json(&self.url, answer)
    }

    /// Hands the body to `keep` piece by piece, and gives its length.
    pub(super) fn download(
        &self,
        path: &str,
        mut keep: impl FnMut(&[u8]) -> Result<(), Failure>,
    ) -> Result<u64, Failure> {
        let mut body = self.open(path)?.into_body().into_reader();
        let mut piece = vec![0; 64 << 10];
        let mut bytes = 0;
        loop {
            let read = body.read(&mut piece);
            match read.map_err(|error| ApiFailure::unreachable(&self.url, error))? {
                0 => return Ok(bytes),
                length => {
                    keep(&piece[..length])?;
                    bytes += length as u64;
                }
            }
        }
    }

    fn open(&self, path: &str) -> Result<Answer, ApiFailure> {
        let request = self.agent.get(format!("{}{path}", self.url));
        self.check_status(request.header("Authorization", &self.authorization).call())
    }

    fn check_status(&self, answer: Result<Answer, ureq::Error>) -> Result<Answer, ApiFailure> {
        let answer = answer.map_err(|error| ApiFailure::unreachable(&self.url, error))?;
        let status = answer.status();
        if status.is_success() {
            return Ok(answer);
        }
        let ErrorBody { error } = read_json(&self.url, answer)?;
        let mut failure = ApiFailure::new(&error.code, error.message);
        failure.is_bad_input =
            matches!(status.as_u16(), 400 | 404 | 413 | 422) || error.code == "key_reused";
        Err(failure)
    }
}

/// Asks for the server's health, which needs no token and has the same form whatever its status.
pub(crate) fn probe(options: &AccessOptions) -> Result<Health, Failure> {
    let url = find_url(options.api.as_deref(), &options.resolve()?.data)?;
    let request = agent().get(format!("{url}/healthz")).config();
    let answer = request.timeout_global(Some(PROBE_TIME)).build().call();
    let answer = answer.map_err(|error| ApiFailure::unreachable(&url, error))?;
    let mut health: Health = read_json(&url, answer)?;
    health.reason = health.reason.as_deref().map(sanitize);
    Ok(health)
}

fn read_json<T: DeserializeOwned>(url: &str, answer: Answer) -> Result<T, ApiFailure> {
    let status = answer.status();
    let body = answer.into_body().into_with_config().limit(ANSWER_BYTES);
    let bytes = body
        .read_to_vec()
        .map_err(|error| ApiFailure::unreachable(url, error))?;
    let json = match status {
        StatusCode::NO_CONTENT => b"null",
        _ => &bytes[..],
    };
    serde_json::from_slice(json).map_err(|_| {
        let cause = format!("{url} answers {status}, and not as the API does");
        ApiFailure::new("bad_answer", cause)
    })
}

fn find_url(given: Option<&str>, data: &Path) -> Result<String, Failure> {
    let url = match given.filter(|url| !url.is_empty()) {
        Some(url) => url.to_owned(),
        None => Api::find(data).map_err(|error| {
            let cause = format!(
                "found no running server: {}: {error}; start `phalanx serve`, or name its \
                 folder with --data or its URL with --api",
                data.join(Api::URL_FILE).display()
            );
            ApiFailure::new("unreachable", cause)
        })?,
    };
    base_url(url.trim())
}

/// Takes `HOST:PORT` too, as `serve --api` does. A user and password would end up in errors.
fn base_url(given: &str) -> Result<String, Failure> {
    let scheme = if given.contains("://") { "" } else { "http://" };
    let url = format!("{scheme}{}", given.trim_end_matches('/'));
    match url.parse::<Uri>().as_ref().map(Uri::scheme_str) {
        Ok(Some("http" | "https")) if !url.contains(['@', '?', '#']) => Ok(url),
        _ => Err(Failure::usage(
            "--api: expected a URL such as http://127.0.0.1:7421",
        )),
    }
}

fn exposes_token(url: &str) -> bool {
    let is_safe =
        |url: Uri| url.scheme_str() == Some("https") || url.host().is_some_and(is_private_host);
    !url.parse().is_ok_and(is_safe)
}

fn agent() -> Agent {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds anywhere"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    let config = Agent::config_builder()
        .tls_config(tls.build())
        // The token goes to the server, and nowhere else.
        .max_redirects(0)
        .proxy(None)
        .http_status_as_error(false)
        .timeout_connect(Some(CONNECT_TIME))
        .timeout_await_100(Some(ANSWER_TIME))
        .timeout_per_read(Some(ANSWER_TIME))
        .timeout_per_write(Some(ANSWER_TIME));
    config.build().new_agent()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_http_to_a_public_host_exposes_the_token() {
        for (given, is_exposed) in [
            ("127.0.0.1:7421", false),
            ("http://[fd00::1]:7421", false),
            ("phalanx:7421", false),
            ("https://api.example", false),
            ("api.example:7421", true),
            ("HTTP://203.0.113.7:7421/", true),
        ] {
            let url = base_url(given).unwrap();
            assert_eq!(exposes_token(&url), is_exposed, "{given}");
        }
    }
}
