//! What other threads hand to the thread of a match.

use std::collections::VecDeque;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use phalanx_protocol::ClientMessage;

use super::files::Logs;
use super::locked;
use crate::door::{Arrival, Content};
use crate::{Command, CommandError, Done};

/// A report may wait this long for the match to wake up anyway, which is more than a usual tick.
/// Most mail is reports, so this spares a small match two of every five wake-ups.
const NAP: Duration = Duration::from_millis(40);

/// Each sender bounds its own part: a connection by its budget, and the rest by waiting for it.
pub(super) enum Mail {
    Arrival(Arrival),
    /// The answer has the files, which the asker puts on the disk.
    Command(Command, Sender<Result<Arc<Logs>, CommandError>>),
    /// A job's result, or the message of its panic.
    Done(Result<Done, String>),
    Suspend,
}

impl Mail {
    /// Not so `Seen` and `Step`: the next view or step waits for them.
    fn can_wait(&self) -> bool {
        matches!(self, Self::Arrival(arrival)
            if matches!(arrival.content, Content::Message(ClientMessage::Report(_))))
    }
}

#[derive(Default)]
pub(super) struct Mailbox {
    inside: Mutex<Inside>,
    bell: Condvar,
}

#[derive(Default)]
struct Inside {
    mail: VecDeque<Mail>,
    /// How long the match has gone to sleep for, unless it is awake or has been woken.
    sleep: Option<Duration>,
    closed: bool,
}

impl Mailbox {
    /// Returns `false` if the match takes no more mail.
    pub(super) fn post(&self, mail: Mail) -> bool {
        let mut inside = locked(&self.inside);
        if inside.closed {
            return false;
        }
        let wakes = inside
            .sleep
            .take_if(|sleep| *sleep > NAP || !mail.can_wait())
            .is_some();
        inside.mail.push_back(mail);
        drop(inside);
        if wakes {
            self.bell.notify_one();
        }
        true
    }

    /// Adds the new mail to `unread`. If there is none in either, it waits up to the `deadline`.
    pub(super) fn collect(&self, deadline: Instant, unread: &mut VecDeque<Mail>) {
        let mut inside = locked(&self.inside);
        let sleep = deadline.saturating_duration_since(Instant::now());
        if unread.is_empty() && inside.mail.is_empty() && !sleep.is_zero() {
            inside.sleep = Some(sleep);
            let woken = self.bell.wait_timeout(inside, sleep);
            inside = woken.unwrap_or_else(PoisonError::into_inner).0;
            inside.sleep = None;
        }
        unread.append(&mut inside.mail);
    }

    /// Refuses all further mail, and gives what is left.
    pub(super) fn close(&self) -> VecDeque<Mail> {
        let mut inside = locked(&self.inside);
        inside.closed = true;
        std::mem::take(&mut inside.mail)
    }
}
