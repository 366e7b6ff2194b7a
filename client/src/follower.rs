//! What a thin client and a watcher add to a [`Guest`]: they answer, and take the end on trust.

use std::time::Instant;

use phalanx_protocol::{ClientMessage, End, Pulse, Receipt, ServerMessage};
use phalanx_sim::limits::PLAYERS;
use phalanx_sim::{StateHash, Tick};

use crate::ClientError;
use crate::guest::{Guest, HEARTBEAT_EVERY, Heard};

/// With so many events or answers waiting, the server's messages wait too.
const BACKLOG: usize = 4096;

#[derive(Default)]
pub(crate) struct Follower {
    pub(crate) pulse: Option<Pulse>,
    /// The end, while what came before it is worked off.
    closing: Option<End>,
    /// When it last sent `Seen` since the last welcome.
    answered: Option<Instant>,
    owes_answer: bool,
}

impl Follower {
    pub(crate) fn is_full(guest: &Guest) -> bool {
        guest.events.len() >= BACKLOG
    }

    pub(crate) fn needs_server(&self, guest: &Guest) -> bool {
        self.closing.is_none() && guest.end.is_none()
    }

    pub(crate) fn hear(
        &mut self,
        guest: &mut Guest,
        message: ServerMessage,
    ) -> Result<Heard, ClientError> {
        let may_follow_the_end = matches!(
            message,
            ServerMessage::Dismissed(_) | ServerMessage::Forfeits(_)
        );
        if self.closing.is_some() && !may_follow_the_end {
            return Ok(Heard::Nothing);
        }
        match guest.hear(message)? {
            Heard::Other(ServerMessage::Pulse(pulse))
                if pulse.players.len() <= usize::from(PLAYERS) =>
            {
                self.pulse = Some(pulse);
                self.owes_answer = true;
            }
            Heard::Other(ServerMessage::End(end)) => self.closing = Some(end),
            welcome @ Heard::Welcome { .. } => {
                self.answered = None;
                return Ok(welcome);
            }
            heard => return Ok(heard),
        }
        Ok(Heard::Nothing)
    }

    /// `seen` is a [`ClientMessage::Seen`].
    pub(crate) fn answer(&mut self, guest: &mut Guest, now: Instant, seen: ClientMessage) {
        if !guest.is_welcomed() {
            return;
        }
        self.answered = Some(now);
        self.owes_answer = false;
        // To a server that does not read, the last answer says it all.
        if guest.outgoing.len() >= BACKLOG {
            guest
                .outgoing
                .retain(|it| !matches!(it, ClientMessage::Seen { .. }));
        }
        guest.send(seen);
    }

    pub(crate) fn answer_if_due(&mut self, guest: &mut Guest, now: Instant, seen: ClientMessage) {
        if self.owes_answer || self.poll_timeout(guest).is_none_or(|due| now >= due) {
            self.answer(guest, now, seen);
        }
    }

    pub(crate) fn poll_timeout(&self, guest: &Guest) -> Option<Instant> {
        Some(self.answered.filter(|_| guest.is_welcomed())? + HEARTBEAT_EVERY)
    }

    /// Gives out the end, if it has come. Call it with all else worked off, and the `last` known hash.
    pub(crate) fn finish(
        &mut self,
        guest: &mut Guest,
        last: Option<(Tick, StateHash)>,
        overtaken: impl FnOnce() -> Vec<Receipt>,
    ) -> Result<(), ClientError> {
        let Some(end) = self.closing.take_if(|_| !guest.awaits_forfeits()) else {
            return Ok(());
        };
        if last.is_some_and(|(tick, hash)| tick == end.tick && hash != end.hash) {
            return Err(ClientError::violation("it ends with another hash"));
        }
        guest.finish(end, overtaken());
        Ok(())
    }
}
