//! Files what the server says. Nothing here takes long, so the network is never kept waiting.

use std::mem;
use std::time::Instant;

use phalanx_protocol::limits::{SERVER_FRAME_BYTES, STATE_BYTES};
use phalanx_protocol::{
    ClientMessage, PackedSetup, Phase, Request, SeatView, ServerMessage, Transfer, Welcome,
};
use phalanx_sim::limits::PLAYERS;
use phalanx_sim::{StateHash, Tick};

use super::{Event, KnownSetup, Link, Replica, Round, Standing};
use crate::ClientError;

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
        match message {
            ServerMessage::Dismissed(dismissal) => return Err(ClientError::Dismissed(dismissal)),
            _ if self.link == Link::Down || self.end.is_some() => {}
            // These two may overtake anything.
            ServerMessage::Chunk { round, bytes } => self.take_chunk(round, &bytes)?,
            ServerMessage::Recent(turns) => {
                if let Some(round) = self.round.as_mut().filter(|round| round.end.is_none()) {
                    turns.into_iter().for_each(|turn| round.add_turn(turn));
                }
            }
            ServerMessage::Welcome(welcome) if self.link == Link::Greeted => {
                self.take_welcome(welcome)?;
            }
            message if self.link == Link::Welcomed => self.take_news(message)?,
            _ => return Err(ClientError::violation("its first message is no welcome")),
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
                (receipts.into_iter()).for_each(|receipt| self.ledger.answer(receipt));
            }
            (ServerMessage::Seats(seats), _) => self.take_seats(seats)?,
            (ServerMessage::Phase(phase), _) => {
                self.has_resigned &= phase != Phase::Lobby;
                if self.phase.replace(phase) != Some(phase) {
                    self.events.push_back(Event::Phase(phase));
                }
            }
            (ServerMessage::Chat(chat), _) => self.events.push_back(Event::Chat(chat)),
            (ServerMessage::Denied(denial), _) => self.events.push_back(Event::Denied(denial)),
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

    fn take_welcome(&mut self, welcome: Welcome) -> Result<(), ClientError> {
        let (player, again) = (welcome.player, self.welcome.is_some());
        if again && player != self.player() {
            return Err(ClientError::violation("it has changed this client's seat"));
        }
        if let Some(player) = player.filter(|_| !again) {
            self.bot = self.settings.make_bot(&self.game, player)?;
        }
        self.events.push_back(Event::Joined { player, again });
        let receipts = self.ledger.reconcile(welcome.next_sequence);
        if !receipts.is_empty() {
            self.events.push_back(Event::Receipts(receipts));
        }
        let is_out = self.own_seat().is_some_and(|seat| seat.forfeited);
        let resignation = (self.has_resigned && !is_out).then_some(Request::Resign);
        (self.welcome, self.link) = (Some(welcome), Link::Welcomed);
        self.outgoing.extend(self.ledger.unanswered());
        let requests = mem::take(&mut self.requests).into_iter().chain(resignation);
        self.outgoing.extend(requests.map(ClientMessage::Request));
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

    fn take_seats(&mut self, seats: Vec<SeatView>) -> Result<(), ClientError> {
        let is_about_it = seats.iter().any(|seat| Some(seat.player) == self.player());
        for seat in seats {
            let (number, known) = (usize::from(seat.player.0), self.seats.len());
            match self.seats.get_mut(number) {
                Some(place) => *place = seat,
                None if number == known && known < usize::from(PLAYERS) => self.seats.push(seat),
                None => return Err(ClientError::violation("it skipped a seat")),
            }
        }
        self.events.push_back(Event::Seats);
        if is_about_it {
            self.say_ready();
        }
        Ok(())
    }

    /// The server forgets it with a connection, and when somebody changes teams.
    pub(super) fn say_ready(&mut self) {
        if self.settings.ready
            && self.phase == Some(Phase::Lobby)
            && self.round.as_ref().is_some_and(|round| round.is_playing)
            && self.own_seat().is_some_and(|seat| !seat.ready)
        {
            self.send(ClientMessage::Request(Request::Ready(true)));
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
