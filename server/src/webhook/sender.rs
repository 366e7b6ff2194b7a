//! Sends the two requests of one delivery.

use std::error::Error;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ureq::config::Config;
use ureq::http::StatusCode;
use ureq::{Agent, SendBody};

use super::early_answer::WriteFailure;
use super::schedule::Part;
use super::signature::Signer;
use super::{WebhookSettings, WebhookUrl};
use crate::api::types::{Delivery, MatchResult};
use crate::{Credential, MatchInfo, ServerError, tls};

/// A receiver that takes a body more slowly than this, in bytes a second, is given up.
const SLOWEST_RATE: u64 = 32 << 10;

/// Signs and posts requests to the receiver.
pub(super) struct WebhookSender {
    config: Config,
    url: WebhookUrl,
    secret: Credential,
    timeout: Duration,
}

/// A receiver's final answer to a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Taken,
    /// The same body would be refused again, so it is not retried.
    TooLarge,
}

impl WebhookSender {
    pub(super) fn new(
        url: &WebhookUrl,
        secret: Credential,
        settings: &WebhookSettings,
    ) -> Result<Self, ServerError> {
        let timeout = Some(settings.timeout);
        let config = Agent::config_builder()
            .tls_config(tls::client(settings.authorities.as_deref())?)
            // A result goes where the operator said, and nowhere else.
            .max_redirects(0)
            .proxy(None)
            .http_status_as_error(false)
            .max_idle_connections(0)
            .user_agent(concat!("phalanx/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_per_write(timeout)
            .timeout_per_read(timeout);
        Ok(Self {
            config: config.build(),
            url: url.clone(),
            secret,
            timeout: settings.timeout,
        })
    }

    /// Sends the parts from `from` on, and tells `answered` of each that needs no retry.
    /// An error has the part that failed, and why.
    pub(super) fn deliver(
        &self,
        info: Option<MatchInfo>,
        replay: Option<(PathBuf, u64)>,
        from: Part,
        answered: impl Fn(Part, Answer),
    ) -> Result<(), (Part, String)> {
        let found = info.and_then(|info| Some((MatchResult::of(&info)?, info)));
        let (result, info) = found.ok_or((from, "the match has no result".to_owned()))?;
        if from == Part::Result {
            let replay_bytes = replay.as_ref().map(|(_, bytes)| *bytes);
            let delivery = Delivery {
                result,
                replay_bytes,
            };
            let body = serde_json::to_string(&delivery).expect("a delivery is plain JSON");
            let answer = self
                .post(&info, Part::Result, Cursor::new(&body), body.len() as u64)
                .map_err(|cause| (Part::Result, cause.to_string()))?;
            answered(Part::Result, answer);
        }
        if let Some((path, bytes)) = replay {
            let answer = File::open(path)
                .map_err(Box::from)
                .and_then(|file| self.post(&info, Part::Replay, file, bytes))
                .map_err(|cause| (Part::Replay, cause.to_string()))?;
            answered(Part::Replay, answer);
        }
        Ok(())
    }

    fn post(
        &self,
        info: &MatchInfo,
        part: Part,
        mut body: impl Read + Seek,
        bytes: u64,
    ) -> Result<Answer, Box<dyn Error>> {
        let id = message_id(info, part);
        let timestamp = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
        let mut signer = Signer::new(&self.secret, &id, timestamp);
        if io::copy(&mut body.by_ref().take(bytes), &mut signer)? < bytes {
            return Err("the replay's file has been cut short".into());
        }
        body.rewind()?;
        let content_type = match part {
            Part::Result => "application/json",
            Part::Replay => "application/octet-stream",
        };
        let in_all = 3 * self.timeout + Duration::from_secs(bytes / SLOWEST_RATE);
        let write_failure = WriteFailure::default();
        let mut request = write_failure
            .agent(self.config.clone())
            .post(&self.url.uri)
            .config()
            .timeout_global(Some(in_all))
            .build()
            .header("Content-Type", content_type)
            .header("Content-Length", bytes)
            .header("Phalanx-Event", part.event())
            .header("Phalanx-Match", info.id.to_string())
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", signer.finish());
        if let Some(authorization) = &self.url.authorization {
            request = request.header("Authorization", authorization);
        }
        let answer = request.send(SendBody::from_reader(&mut body.take(bytes)));
        match (answer.map(|answer| answer.status()), write_failure.cause()) {
            (Ok(StatusCode::PAYLOAD_TOO_LARGE), _) => Ok(Answer::TooLarge),
            (Ok(status), _) if !status.is_success() => {
                Err(format!("the receiver answered {status}").into())
            }
            (_, Some(cause)) => Err(cause.into()),
            (Ok(_), None) => Ok(Answer::Taken),
            // Its message would repeat the URL.
            (Err(ureq::Error::BadUri(_)), None) => Err("the URL cannot be used".into()),
            (Err(error), None) => Err(error.into()),
        }
    }
}

/// Every try of one request has the same id. It is signed, so it vouches for the match and the part.
fn message_id(info: &MatchInfo, part: Part) -> String {
    // A failed match that is tried again closes a second time, with another result.
    let closed = info.closed.unwrap_or(UNIX_EPOCH).duration_since(UNIX_EPOCH);
    let closed = closed.unwrap_or_default().as_millis();
    format!("{}-{closed}-{}", info.id, part.name())
}
