//! Delivers each finished match's result and replay to the operator's URL, at least once.
//!
//! The host remembers on the disk which matches are undelivered, so all that is kept here may be lost.

mod early_answer;
mod schedule;
mod sender;
mod settings;
mod signature;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use phalanx_protocol::MatchId;

use self::schedule::{Part, Schedule};
use self::sender::{Answer, WebhookSender};
pub use self::settings::{WebhookSettings, WebhookUrl, WebhookUrlError};
use crate::{Credential, Host, ServerError};

/// How often the host is asked for new results.
const POLL_PERIOD: Duration = Duration::from_millis(250);

/// How long a server that stops goes on delivering. The next start delivers the rest.
const CLOSING_TIME: Duration = Duration::from_secs(3);

/// A running webhook. Dropping it tries once more what is undelivered, and blocks briefly for that.
pub struct Webhook {
    events: Sender<Event>,
    dispatcher: Option<JoinHandle<()>>,
}

/// What the dispatcher is told by the deliveries' threads, and by the webhook's drop.
enum Event {
    Answered(MatchId, Part, Answer),
    /// No part is left to try.
    Delivered(MatchId),
    /// This part was not delivered, for this cause.
    Failed(MatchId, Part, String),
    Closing,
}

impl Webhook {
    /// The file in the data folder that holds the signing key, unless the settings give one.
    pub const SECRET_FILE: &str = "webhook.secret";

    /// Delivers the results of `host` to `url`. Its settings must have
    /// [`delivers_results`](crate::HostSettings::delivers_results).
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
        let (events, inbox) = mpsc::channel();
        let dispatcher = Dispatcher {
            host: host.clone(),
            sender: Arc::new(WebhookSender::new(url, secret, settings)?),
            schedule: Schedule::new(settings.first_retry, settings.longest_retry),
            events: events.clone(),
        };
        let thread = thread::Builder::new().name("phalanx-webhook".to_owned());
        let thread = thread.spawn(move || dispatcher.run(&inbox));
        Ok(Self {
            events,
            dispatcher: Some(thread.map_err(ServerError::Thread)?),
        })
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        // Either fails only if the dispatcher has panicked, which is in the log.
        let _ = self.events.send(Event::Closing);
        let _ = self.dispatcher.take().map(JoinHandle::join);
    }
}

/// Starts each delivery when it is due, and records how it went.
struct Dispatcher {
    host: Host,
    sender: Arc<WebhookSender>,
    schedule: Schedule,
    events: Sender<Event>,
}

impl Dispatcher {
    fn run(mut self, inbox: &Receiver<Event>) {
        let mut deadline = None;
        loop {
            let now = Instant::now();
            self.schedule.sync(now, &self.host.undelivered());
            while let Some((id, from)) = self.schedule.take_due(now) {
                self.dispatch(id, from);
            }
            if deadline.is_some_and(|deadline| now >= deadline || self.schedule.is_idle()) {
                return;
            }
            match inbox.recv_timeout(POLL_PERIOD) {
                Ok(Event::Answered(id, part, answer)) => self.log_answer(id, part, answer),
                Ok(Event::Delivered(id)) => {
                    self.host.mark_delivered(id);
                    self.schedule.delivered(Instant::now(), id);
                }
                Ok(Event::Failed(id, part, cause)) => {
                    let wait = self.schedule.failed(Instant::now(), id, part);
                    let event = part.event();
                    tracing::warn!(%id, event, cause, ?wait, "the webhook failed; retrying");
                }
                Ok(Event::Closing) => {
                    self.schedule.make_all_due(now);
                    deadline = Some(Instant::now() + CLOSING_TIME);
                }
                Err(_) => {}
            }
        }
    }

    fn log_answer(&self, id: MatchId, part: Part, answer: Answer) {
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

    /// Starts a delivery on a thread of its own, which nothing waits for.
    fn dispatch(&self, id: MatchId, from: Part) {
        let sender = self.sender.clone();
        let events = self.events.clone();
        // These must not hold the host, since they may outlive it.
        let info = self.host.show(id);
        let replay = self.host.replay(id, true);
        let deliver = move || {
            // Nobody listens once the webhook has been dropped.
            let answered = |part, answer| drop(events.send(Event::Answered(id, part, answer)));
            events.send(match sender.deliver(info, replay, from, answered) {
                Ok(()) => Event::Delivered(id),
                Err((part, cause)) => Event::Failed(id, part, cause),
            })
        };
        let thread = thread::Builder::new().name("phalanx-delivery".to_owned());
        if let Err(error) = thread.spawn(deliver) {
            // The receiver is this very thread's.
            let _ = self.events.send(Event::Failed(id, from, error.to_string()));
        }
    }
}
