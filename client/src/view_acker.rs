//! What a thin client and a watcher share: they acknowledge what they see, and take the end on trust.

use std::time::Instant;

use phalanx_protocol::{ClientMessage, End, Pulse, ServerMessage};
use phalanx_sim::limits::PLAYERS;
use phalanx_sim::{StateHash, Tick};

use crate::ClientError;
use crate::state::{ClientState, HEARTBEAT_EVERY};

/// With so many events or answers waiting, the server's messages wait too.
const BACKLOG: usize = 4096;

/// Sends `Seen` when it is due, and holds the end back until all before it has been given out.
#[derive(Default)]
pub(crate) struct ViewAcker {
    pub(crate) pulse: Option<Pulse>,
    /// The end, while what came before it is worked off.
    pending_end: Option<End>,
    /// When it last sent `Seen` since the last welcome.
    answered: Option<Instant>,
    /// Whether a pulse has come since then.
    owes_answer: bool,
}

impl ViewAcker {
    pub(crate) fn is_full(state: &ClientState) -> bool {
        state.events.len() >= BACKLOG
    }

    pub(crate) fn needs_server(&self, state: &ClientState) -> bool {
        self.pending_end.is_none() && state.end.is_none()
    }

    /// Whether `message` comes after the end, where only the forfeits and a dismissal count.
    pub(crate) fn is_after_end(&self, message: &ServerMessage) -> bool {
        use ServerMessage::{Dismissed, Forfeits};
        self.pending_end.is_some() && !matches!(message, Dismissed(_) | Forfeits(_))
    }

    /// Handles a message that a thin client and a watcher treat alike.
    pub(crate) fn on_message(
        &mut self,
        state: &mut ClientState,
        message: ServerMessage,
    ) -> Result<(), ClientError> {
        match message {
            ServerMessage::Pulse(pulse) if pulse.players.len() <= usize::from(PLAYERS) => {
                self.pulse = Some(pulse);
                self.owes_answer = true;
            }
            ServerMessage::End(end) => self.pending_end = Some(end),
            other => state.on_message(other)?,
        }
        Ok(())
    }

    /// A new connection is answered at once.
    pub(crate) fn on_welcome(&mut self) {
        self.answered = None;
    }

    /// Acknowledges the views up to this number.
    pub(crate) fn answer(&mut self, state: &mut ClientState, now: Instant, view: u32) {
        if !state.is_welcomed() {
            return;
        }
        self.answered = Some(now);
        self.owes_answer = false;
        // To a server that does not read, the last answer says it all.
        if state.outgoing.len() >= BACKLOG {
            state
                .outgoing
                .retain(|message| !matches!(message, ClientMessage::Seen { .. }));
        }
        state.send_seen(view);
    }

    pub(crate) fn answer_if_due(&mut self, state: &mut ClientState, now: Instant, view: u32) {
        if self.owes_answer || self.poll_timeout(state).is_none_or(|due| now >= due) {
            self.answer(state, now, view);
        }
    }

    pub(crate) fn poll_timeout(&self, state: &ClientState) -> Option<Instant> {
        Some(self.answered.filter(|_| state.is_welcomed())? + HEARTBEAT_EVERY)
    }

    /// Gives out the end, if it has come. Call it with all else worked off, and the `last` known hash.
    pub(crate) fn finish(
        &mut self,
        state: &mut ClientState,
        last: Option<(Tick, StateHash)>,
    ) -> Result<(), ClientError> {
        let Some(end) = self.pending_end.take_if(|_| !state.awaits_forfeits()) else {
            return Ok(());
        };
        if last.is_some_and(|(tick, hash)| tick == end.tick && hash != end.hash) {
            return Err(ClientError::violation("it ends with another hash"));
        }
        state.finish(end);
        Ok(())
    }
}
