//! The one way into a match: who gets a seat, and which of their messages count.

use std::time::Instant;

use phalanx_protocol::{
    ClientMessage, Dismissal, Hello, Mode, PROTOCOL_VERSION, Receipt, Refusal, ServerMessage,
    Welcome,
};
use phalanx_sim::{StateHash, Tick};

use super::pacer::Pacer;
use super::seat::Seat;
use super::{ClientId, Event, Match, Output, Stage};

impl Match {
    /// Takes the next message of `client`. Its first must be a hello.
    pub fn handle_message(&mut self, now: Instant, client: ClientId, message: ClientMessage) {
        // A report may be about the sealed turn's tick.
        self.simulate();
        let handled = match (self.seat_of(client), message) {
            (None, ClientMessage::Hello(hello)) => self.admit(now, client, &hello),
            (None, _) => Err(violation("the first message must be a hello")),
            (Some(seat), ClientMessage::Order { sequence, bytes }) => {
                self.take_order(seat, sequence, bytes)
            }
            (Some(seat), ClientMessage::Hash { tick, hash }) => self.compare(seat, tick, hash),
            (Some(seat), ClientMessage::Leave) => {
                self.release(seat, None);
                Ok(())
            }
            (Some(_), _) => Err(violation("this message is not for a client with a seat")),
        };
        if let Err(dismissal) = handled {
            self.handle_fault(client, dismissal);
        }
    }

    /// Sends `client` away for something that the driver found, such as an unreadable frame.
    pub fn handle_fault(&mut self, client: ClientId, dismissal: Dismissal) {
        if let Some(seat) = self.seat_of(client) {
            return self.release(seat, Some(dismissal));
        }
        self.send(client, ServerMessage::Dismissed(dismissal.clone()));
        self.outputs.push_back(Output::Close(client));
        self.report(Event::TurnedAway(dismissal));
    }

    /// Notes that nothing more will come from `client`.
    pub fn handle_disconnect(&mut self, client: ClientId) {
        match self.seat_of(client) {
            Some(seat) => self.release(seat, None),
            None => self.outputs.push_back(Output::Close(client)),
        }
    }

    fn seat_of(&self, client: ClientId) -> Option<usize> {
        self.seats
            .iter()
            .position(|seat| seat.client() == Some(client))
    }

    fn admit(&mut self, now: Instant, client: ClientId, hello: &Hello) -> Result<(), Dismissal> {
        self.check_hello(hello)?;
        let free = self.seats.iter_mut().find(|seat| seat.client().is_none());
        let (Stage::Lobby, Some(seat)) = (&self.stage, free) else {
            return Err(Dismissal::NoSeat);
        };
        seat.occupy(client);
        let player = seat.player();
        let welcome = Welcome {
            player,
            tick_limit: self.settings.tick_limit,
            setup: self.header.setup.clone(),
        };
        self.send(client, ServerMessage::Welcome(welcome));
        self.report(Event::Joined(player));
        if self.clients().count() == self.seats.len() {
            self.stage = Stage::Running(Pacer::new(now, self.world.setup().tick_rate));
            self.report(Event::Started);
        }
        Ok(())
    }

    /// The token comes before the rules, so a stranger learns nothing about the match.
    fn check_hello(&self, hello: &Hello) -> Result<(), Dismissal> {
        if hello.protocol != PROTOCOL_VERSION || hello.mode != Mode::Replica {
            Err(Dismissal::Protocol(PROTOCOL_VERSION))
        } else if hello.token != self.token {
            Err(Dismissal::WrongToken)
        } else if hello.rules != self.header.rules {
            Err(Dismissal::Rules(self.header.rules.clone()))
        } else {
            Ok(())
        }
    }

    fn take_order(&mut self, seat: usize, sequence: u32, bytes: Vec<u8>) -> Result<(), Dismissal> {
        let due = self.seats[seat].next_sequence();
        if u64::from(sequence) < due {
            return Ok(());
        }
        if u64::from(sequence) > due {
            return Err(violation(format!(
                "order {sequence} came before order {due}"
            )));
        }
        self.seats[seat].count_order();
        match self.check_order(seat, &bytes) {
            Ok(units) => self.seats[seat].queue_order(sequence, bytes, units),
            Err(reason) => self.refuse(seat, sequence, reason),
        }
        Ok(())
    }

    /// Gives the number of units that the order names.
    ///
    /// The cheap checks come first, so that a flood of orders is not decoded.
    fn check_order(&self, seat: usize, bytes: &[u8]) -> Result<u32, Refusal> {
        if self.end().is_some() {
            return Err(Refusal::MatchOver);
        }
        if !self.seats[seat].has_room_for(bytes.len()) {
            return Err(Refusal::QueueFull);
        }
        let checked = self.world.game().check_order(bytes);
        checked.map_err(|error| Refusal::malformed(&error))
    }

    pub(super) fn refuse(&mut self, seat: usize, sequence: u32, reason: Refusal) {
        if let Some(client) = self.seats[seat].client() {
            let receipt = Receipt::refused(sequence, reason.clone());
            self.send(client, ServerMessage::Receipts(vec![receipt]));
            self.report(Event::OrderRefused {
                player: self.seats[seat].player(),
                reason,
            });
        }
    }

    /// A replica can neither skip a tick nor run ahead, so every hash is compared exactly once.
    fn compare(&mut self, seat: usize, tick: Tick, reported: StateHash) -> Result<(), Dismissal> {
        let due = self.seats[seat].next_report();
        if tick != due {
            return Err(violation(format!(
                "the hash of tick {tick} came in place of {due}"
            )));
        }
        let Some(expected) = self.history.get(tick) else {
            return Err(violation(format!(
                "a hash came for tick {tick}, before its turn"
            )));
        };
        if reported != expected {
            self.seats[seat].diverge(tick);
            let player = self.seats[seat].player();
            self.report(Event::Desync {
                player,
                tick,
                expected,
                reported,
            });
            return Err(Dismissal::Desync { tick, expected });
        }
        self.seats[seat].agree(tick);
        Ok(())
    }

    /// Parts a seat from its client, if it has one. Only in the lobby is the seat then free again.
    pub(super) fn release(&mut self, seat: usize, dismissal: Option<Dismissal>) {
        let player = self.seats[seat].player();
        let Some(client) = self.seats[seat].vacate() else {
            return;
        };
        if matches!(self.stage, Stage::Lobby) {
            self.seats[seat] = Seat::new(player);
        }
        if let Some(dismissal) = &dismissal {
            self.send(client, ServerMessage::Dismissed(dismissal.clone()));
        }
        self.outputs.push_back(Output::Close(client));
        self.report(Event::Left { player, dismissal });
        self.close_if_all_have_left();
    }
}

fn violation(what: impl Into<String>) -> Dismissal {
    Dismissal::Violation(what.into())
}
