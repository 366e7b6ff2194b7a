//! Delivers each finished match's result and replay to the operator's URL, at least once.
//!
//! The host remembers on the disk which matches are undelivered, so all that is kept here may be lost.

mod courier;
mod early_answer;
mod schedule;
mod settings;
mod signature;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use phalanx_protocol::MatchId;

use self::courier::{Answer, Courier};
use self::schedule::{Part, Schedule};
pub use self::settings::{WebhookSettings, WebhookUrl, WebhookUrlError};
use crate::{Credential, Host, ServerError};

/// How often the host is asked for new results.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// How long a server that stops goes on delivering. The next start delivers the rest.
const CLOSING_TIME: Duration = Duration::from_secs(3);

/// A running webhook. Dropping it tries once more what is undelivered, and blocks briefly for that.
pub struct Webhook {
    news: Sender<News>,
    dispatcher: Option<JoinHandle<()>>,
}

enum News {
    Answered(MatchId, Part, Answer),
    /// No part is left to try.
    Delivered(MatchId),
    /// With the part that was not delivered.
    Failed(MatchId, Part, String),
    Closing,
}

impl Webhook {
    /// The file in the data folder that holds the signing key, unless the settings give one.
    pub const SECRET_FILE: &str = "webhook.secret";

    /// Delivers the results of `host` to `url`. Its settings must say that there is a webhook.
    ///
    /// # Errors
    ///
    /// If the key cannot be read or stored, or the certificates cannot be read.
    pub fn start(
        host: &Host,
        url: &WebhookUrl,
        settings: &WebhookSettings,
    ) -> Result<Self, ServerError> {
        let secret = match &settings.secret {
            Some(secret) => secret.clone(),
            None => {
                let path = host.settings().data.join(Self::SECRET_FILE);
                Credential::kept_at(&path, signature::format_secret)?
            }
        };
        let (news, inbox) = mpsc::channel();
        let dispatcher = Dispatcher {
            host: host.clone(),
            courier: Arc::new(Courier::new(url, &secret, settings)?),
            schedule: Schedule::new(settings.first_retry, settings.longest_retry),
            news: news.clone(),
        };
        let thread = thread::Builder::new().name("phalanx-webhook".to_owned());
        let thread = thread.spawn(move || dispatcher.run(&inbox));
        Ok(Self {
            news,
            dispatcher: Some(thread.map_err(ServerError::Thread)?),
        })
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        // Either fails only if the dispatcher has panicked, which is in the log.
        let _ = self.news.send(News::Closing);
        let _ = self.dispatcher.take().map(JoinHandle::join);
    }
}

struct Dispatcher {
    host: Host,
    courier: Arc<Courier>,
    schedule: Schedule,
    news: Sender<News>,
}

impl Dispatcher {
    fn run(mut self, inbox: &Receiver<News>) {
        let mut deadline = None;
        loop {
            let now = Instant::now();
            self.schedule.follow(now, &self.host.undelivered());
            while let Some((id, from)) = self.schedule.take_due(now) {
                self.dispatch(id, from);
            }
            if deadline.is_some_and(|deadline| now >= deadline || self.schedule.is_idle()) {
                return;
            }
            match inbox.recv_timeout(LOOK_EVERY) {
                Ok(News::Answered(id, part, answer)) => self.note(id, part, answer),
                Ok(News::Delivered(id)) => {
                    self.host.mark_delivered(id);
                    self.schedule.delivered(Instant::now(), id);
                }
                Ok(News::Failed(id, part, cause)) => {
                    let wait = self.schedule.failed(Instant::now(), id, part);
                    let event = part.event();
                    tracing::warn!(%id, event, cause, ?wait, "the webhook failed; retrying");
                }
                Ok(News::Closing) => {
                    self.schedule.hurry(now);
                    deadline = Some(Instant::now() + CLOSING_TIME);
                }
                Err(_) => {}
            }
        }
    }

    fn note(&self, id: MatchId, part: Part, answer: Answer) {
        let name = part.name();
        match answer {
            Answer::Taken => tracing::info!(%id, "the webhook took the {name}"),
            Answer::TooLarge => {
                self.host.count_refused_delivery();
                tracing::error!(
                    %id,
                    "the webhook refused the {name} as too large, so it is not sent again; raise \
                     the receiver's limit, and fetch it from the API before retention deletes it"
                );
            }
        }
    }

    /// On a thread of its own, which nothing waits for.
    fn dispatch(&self, id: MatchId, from: Part) {
        let courier = self.courier.clone();
        let news = self.news.clone();
        // These must not hold the host, since they may outlive it.
        let info = self.host.show(id);
        let replay = self.host.replay(id, true);
        let deliver = move || {
            // Nobody listens once the webhook has been dropped.
            let answered = |part, answer| drop(news.send(News::Answered(id, part, answer)));
            news.send(match courier.deliver(info, replay, from, answered) {
                Ok(()) => News::Delivered(id),
                Err((part, cause)) => News::Failed(id, part, cause),
            })
        };
        let thread = thread::Builder::new().name("phalanx-delivery".to_owned());
        if let Err(error) = thread.spawn(deliver) {
            // The receiver is this very thread's.
            let _ = self.news.send(News::Failed(id, from, error.to_string()));
        }
    }
}
