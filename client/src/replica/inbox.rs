//! Files what the server says. Nothing here takes long, so the network is never kept waiting.

use std::time::Instant;

use phalanx_protocol::limits::{SERVER_FRAME_BYTES, STATE_BYTES};
use phalanx_protocol::{PackedSetup, ServerMessage, Transfer};
use phalanx_sim::{StateHash, Tick};

use super::{KnownSetup, Replica, Round, Standing};
use crate::ClientError;
use crate::guest::Heard;

impl Replica {
    /// Takes the server's next message, on whichever lane it came.
    ///
    /// # Errors
    ///
    /// If the server breaks the protocol or dismisses the replica. After a
    /// [temporary](phalanx_protocol::Dismissal::is_temporary) dismissal it can connect again.
    pub fn handle_message(
        &mut self,
        _now: Instant,
        message: ServerMessage,
    ) -> Result<(), ClientError> {
        let is_listening = self.guest.is_listening();
        match message {
            // These two may overtake anything.
            ServerMessage::Chunk { round, bytes } if is_listening => {
                self.take_chunk(round, &bytes)?;
            }
            ServerMessage::Recent(turns) if is_listening => {
                if let Some(round) = self.round.as_mut().filter(|round| round.end.is_none()) {
                    turns.into_iter().for_each(|turn| round.add_turn(turn));
                }
            }
            message => match self.guest.hear(message)? {
                Heard::Nothing => {}
                Heard::Welcome { next_sequence, .. } => self.take_welcome(next_sequence)?,
                Heard::OwnSeat => self.say_ready(),
                Heard::Other(message) => self.take_news(message)?,
            },
        }
        Ok(())
    }

    fn take_news(&mut self, message: ServerMessage) -> Result<(), ClientError> {
        let open = self.round.as_mut().filter(|round| round.end.is_none());
        match (message, open) {
            (ServerMessage::Turn(turn), Some(round))
                if turn.tick <= round.received() || turn.follows(round.received()) =>
            {
                round.add_turn(turn);
            }
            (ServerMessage::End(end), Some(round)) if end.tick == round.received() => {
                round.end = Some(end);
            }
            (ServerMessage::Transfer(transfer), _) => self.take_transfer(transfer)?,
            (ServerMessage::Receipts(receipts), _) => {
                receipts
                    .into_iter()
                    .for_each(|receipt| self.ledger.answer(receipt));
            }
            (
                ServerMessage::Desync {
                    round,
                    tick,
                    expected,
                    upload_limit,
                },
                _,
            ) => {
                self.take_desync(tick, expected)?;
                self.upload = (upload_limit > 0).then_some((round, upload_limit));
            }
            _ => return Err(ClientError::violation("a message is out of place")),
        }
        Ok(())
    }

    fn take_welcome(&mut self, next_sequence: u32) -> Result<(), ClientError> {
        if let Some(player) = self.player().filter(|_| self.bot.is_none()) {
            self.bot = self.settings.make_bot(&self.game, player)?;
        }
        self.guest.give_out(self.ledger.reconcile(next_sequence));
        self.guest.repeat(self.ledger.unanswered());
        Ok(())
    }

    fn take_transfer(&mut self, transfer: Transfer) -> Result<(), ClientError> {
        let last = self.round.as_ref().map_or(0, |round| round.transfer.round);
        let state_bytes = transfer.bytes() - transfer.setup_bytes;
        if transfer.round <= last
            || transfer.setup_bytes > SERVER_FRAME_BYTES as u64
            || state_bytes > STATE_BYTES as u64
        {
            return Err(ClientError::violation(
                "a transfer is out of place or too large",
            ));
        }
        self.round = Some(Round::new(transfer));
        self.absorb_chunks();
        Ok(())
    }

    fn take_chunk(&mut self, round: u32, bytes: &[u8]) -> Result<(), ClientError> {
        let current = self.round.as_ref().map(|round| &round.transfer);
        if !self.chunks.add(round, bytes, current) {
            return Err(ClientError::violation("it sent more than it announced"));
        }
        self.absorb_chunks();
        Ok(())
    }

    /// The setup is put aside at once: the server won't send it again, though the round may be cut short.
    fn absorb_chunks(&mut self) {
        if let Some(round) = &mut self.round
            && let Some(setup) = round.absorb(&mut self.chunks)
        {
            let setup = KnownSetup::Packed(PackedSetup(setup));
            self.setup = Some((round.transfer.setup, setup));
        }
    }

    pub(super) fn say_ready(&mut self) {
        if self.round.as_ref().is_some_and(|round| round.is_playing) {
            self.guest.say_ready();
        }
    }

    /// The server can be the first to notice, since it need not wait for the next turn.
    fn take_desync(&mut self, tick: Tick, expected: StateHash) -> Result<(), ClientError> {
        if self.world().is_none_or(|world| world.tick() != tick) {
            return Err(ClientError::violation(
                "it blames a tick that this replica is not at",
            ));
        }
        self.note_desync(expected, Standing::Condemned);
        Ok(())
    }
}
