//! What other threads hand to the thread of a match.

use std::collections::VecDeque;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use phalanx_protocol::ClientMessage;
use phalanx_sim::Game;

use super::files::Logs;
use crate::gateway::ClientEvent;
use crate::locked;
use crate::{ClientId, Command, CommandError, Done};

/// A report may wait this long for the match to wake up anyway, which is more than a usual tick.
/// Most mail is reports, so this spares a small match two of every five wake-ups.
const REPORT_DELAY: Duration = Duration::from_millis(40);

/// One item for the thread of a match. Each sender bounds its own part of the queue: a connection
/// by its budget, and the others by waiting for the answer.
pub(super) enum Mail {
    Client(ClientId, ClientEvent),
    /// An operator's command. The answer has the files, which the caller puts on the disk.
    Command(Command, Sender<Result<Arc<Logs>, CommandError>>),
    /// A job's result, or the message of its panic.
    Done(Result<Done, String>),
    Suspend,
    /// Other scripts to go on by. The answer says whether the match takes them.
    Reload(Game, Sender<Result<(), String>>),
}

impl Mail {
    /// Only reports can wait. `Seen` and `Step` cannot, since the next view or step needs them.
    fn can_wait(&self) -> bool {
        matches!(
            self,
            Self::Client(_, ClientEvent::Message(ClientMessage::Report(_), _))
        )
    }
}

/// A queue of mail that wakes its match only for what cannot wait.
#[derive(Default)]
pub(super) struct Mailbox {
    state: Mutex<State>,
    wake_up: Condvar,
}

#[derive(Default)]
struct State {
    mail: VecDeque<Mail>,
    /// How long the match has gone to sleep for, unless it is awake or has been woken.
    sleep: Option<Duration>,
    closed: bool,
}

impl Mailbox {
    /// Returns `false` if the match takes no more mail.
    pub(super) fn post(&self, mail: Mail) -> bool {
        let mut state = locked(&self.state);
        if state.closed {
            return false;
        }
        let wakes = state
            .sleep
            .take_if(|sleep| *sleep > REPORT_DELAY || !mail.can_wait())
            .is_some();
        state.mail.push_back(mail);
        drop(state);
        if wakes {
            self.wake_up.notify_one();
        }
        true
    }

    /// Adds the new mail to `unread`. If there is none in either, it waits up to the `deadline`.
    pub(super) fn collect(&self, deadline: Instant, unread: &mut VecDeque<Mail>) {
        let mut state = locked(&self.state);
        let sleep = deadline.saturating_duration_since(Instant::now());
        if unread.is_empty() && state.mail.is_empty() && !sleep.is_zero() {
            state.sleep = Some(sleep);
            let woken = self.wake_up.wait_timeout(state, sleep);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
            state.sleep = None;
        }
        unread.append(&mut state.mail);
    }

    /// Refuses all further mail, and gives what is left.
    pub(super) fn close(&self) -> VecDeque<Mail> {
        let mut state = locked(&self.state);
        state.closed = true;
        std::mem::take(&mut state.mail)
    }
}
