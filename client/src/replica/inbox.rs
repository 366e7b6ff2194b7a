//! Stores what the server says. Nothing here takes long, so the network is never kept waiting.

use phalanx_protocol::limits::{SERVER_FRAME_BYTES, STATE_BYTES};
use phalanx_protocol::{PackedSetup, ServerMessage, Transfer, Welcome};
use phalanx_sim::{StateHash, Tick};

use super::{LocalWorld, Replica, Round, SyncState};
use crate::ClientError;

impl Replica {
    pub(super) fn on_message(&mut self, message: ServerMessage) -> Result<(), ClientError> {
        // These two have lanes of their own, so they may overtake even the welcome.
        let is_accepted = match message {
            ServerMessage::Chunk { .. } | ServerMessage::Recent(_) => self.state.is_listening(),
            _ => self.state.accepts(&message)?,
        };
        let open_round = self.round.as_mut().filter(|round| round.end.is_none());
        match (message, open_round) {
            _ if !is_accepted => {}
            (ServerMessage::Turn(turn), Some(round))
                if turn.tick <= round.received() || turn.follows(round.received()) =>
            {
                round.add_turn(turn);
            }
            (ServerMessage::Recent(turns), Some(round)) => {
                turns.into_iter().for_each(|turn| round.add_turn(turn));
            }
            (ServerMessage::Recent(_), None) => {}
            (ServerMessage::End(end), Some(round)) if end.tick == round.received() => {
                round.end = Some(end);
            }
            (message, _) => self.on_control_message(message)?,
        }
        Ok(())
    }

    /// Handles a message that is no part of a round's turns.
    fn on_control_message(&mut self, message: ServerMessage) -> Result<(), ClientError> {
        match message {
            ServerMessage::Welcome(welcome) => self.on_welcome(welcome)?,
            ServerMessage::Seats(seats) => {
                if self.state.on_seats(seats)? {
                    self.send_ready();
                }
            }
            ServerMessage::Transfer(transfer) => self.on_transfer(transfer)?,
            ServerMessage::Chunk { round, bytes } => {
                let current = self.round.as_ref().map(|round| &round.transfer);
                if !self.chunks.add(round, &bytes, current) {
                    return Err(ClientError::violation("it sent more than it announced"));
                }
                self.absorb_chunks();
            }
            ServerMessage::Receipts(receipts) => self.state.orders.on_receipts(receipts),
            ServerMessage::Desync {
                round,
                tick,
                expected,
                upload_limit,
            } => {
                self.on_desync(tick, expected)?;
                self.upload = (upload_limit > 0).then_some((round, upload_limit));
            }
            other => self.state.on_message(other)?,
        }
        Ok(())
    }

    fn on_welcome(&mut self, welcome: Welcome) -> Result<(), ClientError> {
        let next_sequence = welcome.next_sequence;
        let may_be_reloaded =
            |local: &LocalWorld| local.epoch != welcome.epoch && local.world.game().is_scripted();
        self.state.holds_orders = self.local.as_ref().is_some_and(may_be_reloaded);
        self.state.on_welcome(welcome)?;
        let receipts = self.state.orders.reconcile(next_sequence);
        self.state.emit_receipts(receipts);
        self.state.resend();
        Ok(())
    }

    fn on_transfer(&mut self, transfer: Transfer) -> Result<(), ClientError> {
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

    /// The setup is put aside at once: the server won't send it again, though the round may be cut short.
    fn absorb_chunks(&mut self) {
        if let Some(round) = &mut self.round
            && let Some(setup) = round.absorb(&mut self.chunks)
        {
            self.packed_setup = Some((round.transfer.setup, PackedSetup(setup)));
        }
    }

    pub(super) fn send_ready(&mut self) {
        if self.is_loaded() {
            self.state.send_ready();
        }
    }

    /// The server can be the first to notice, since it need not wait for the next turn.
    fn on_desync(&mut self, tick: Tick, expected: StateHash) -> Result<(), ClientError> {
        if self.world().is_none_or(|world| world.tick() != tick) {
            return Err(ClientError::violation(
                "it blames a tick that this replica is not at",
            ));
        }
        self.record_desync(expected, SyncState::DesyncConfirmed);
        Ok(())
    }
}
