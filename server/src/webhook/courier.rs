//! Signs and sends the two requests of one delivery.

use std::error::Error;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ring::hmac;
use serde_json::json;
use ureq::http::Uri;
use ureq::{Agent, SendBody};

use super::schedule::Part;
use super::{WebhookSettings, WebhookUrl};
use crate::http::views;
use crate::{Credential, MatchInfo, ServerError, tls};

/// A receiver that takes a body more slowly than this, in bytes a second, is given up.
const SLOWEST_RATE: u64 = 32 << 10;

pub(super) struct Courier {
    agent: Agent,
    url: Uri,
    key: hmac::Key,
    timeout: Duration,
}

impl Courier {
    pub(super) fn new(
        url: &WebhookUrl,
        secret: &Credential,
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
            agent: config.build().new_agent(),
            url: url.0.clone(),
            key: hmac::Key::new(hmac::HMAC_SHA256, secret.reveal().as_bytes()),
            timeout: settings.timeout,
        })
    }

    /// Sends the parts from `from` on. An error has the part that failed, and why.
    pub(super) fn deliver(
        &self,
        info: Option<MatchInfo>,
        replay: Option<(PathBuf, u64)>,
        from: Part,
    ) -> Result<(), (Part, String)> {
        let found = info.and_then(|info| Some((views::result(&info)?, info)));
        let (mut result, info) = found.ok_or((from, "the match has no result".to_owned()))?;
        if from == Part::Result {
            result["replay_bytes"] = json!(replay.as_ref().map(|(_, bytes)| bytes));
            let body = result.to_string();
            (self.post(&info, Part::Result, Cursor::new(&body), body.len() as u64))
                .map_err(|cause| (Part::Result, cause.to_string()))?;
        }
        let Some((path, bytes)) = replay else {
            return Ok(());
        };
        (File::open(path).map_err(Box::from))
            .and_then(|file| self.post(&info, Part::Replay, file, bytes))
            .map_err(|cause| (Part::Replay, cause.to_string()))
    }

    fn post(
        &self,
        info: &MatchInfo,
        part: Part,
        mut body: impl Read + Seek,
        bytes: u64,
    ) -> Result<(), Box<dyn Error>> {
        let (event, now) = (part.event(), SystemTime::now().duration_since(UNIX_EPOCH)?);
        let (id, timestamp) = (info.id, now.as_secs());
        // A failed match that is tried again closes a second time, with another result.
        let closed = info
            .closed
            .and_then(|at| at.duration_since(UNIX_EPOCH).ok());
        let delivery = format!("{id}-{}", closed.unwrap_or_default().as_millis());
        let mut signer = Signer(hmac::Context::with_key(&self.key));
        signer
            .0
            .update(format!("{timestamp}.{event}.{id}.").as_bytes());
        if io::copy(&mut body.by_ref().take(bytes), &mut signer)? < bytes {
            return Err("the replay's file has been cut short".into());
        }
        body.rewind()?;
        let content_type = match part {
            Part::Result => "application/json",
            Part::Replay => "application/octet-stream",
        };
        let in_all = 3 * self.timeout + Duration::from_secs(bytes / SLOWEST_RATE);
        let request = self.agent.post(&self.url);
        let answer = (request.config().timeout_global(Some(in_all)).build())
            .header("Content-Type", content_type)
            .header("Content-Length", bytes)
            .header("Phalanx-Event", event)
            .header("Phalanx-Match", id.to_string())
            .header("Phalanx-Delivery", delivery)
            .header("Phalanx-Timestamp", timestamp)
            .header("Phalanx-Signature", hex::encode(signer.0.sign()))
            .send(SendBody::from_reader(&mut body.take(bytes)));
        match answer {
            Ok(answer) if answer.status().is_success() => Ok(()),
            Ok(answer) => Err(format!("the receiver answered {}", answer.status()).into()),
            // Its message would repeat the URL.
            Err(ureq::Error::BadUri(_)) => Err("the URL cannot be used".into()),
            Err(error) => Err(error.into()),
        }
    }
}

struct Signer(hmac::Context);

impl io::Write for Signer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
