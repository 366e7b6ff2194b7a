//! The logic of one match: its life from the lobby to the last acknowledgement, and its tick.
//!
//! The server's clock rules and nobody is waited for. What clients say is handled in [`door`].

mod allowance;
mod door;
mod history;
mod output;
mod pacer;
mod seat;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use phalanx_protocol::replay::Header;
use phalanx_protocol::{Dismissal, End, EndReason, Receipt, Refusal, ServerMessage, Token, Turn};
use phalanx_sim::{PlayerId, Tick, World};

pub use output::{ClientId, Event, Output};
pub use seat::Standing;

use crate::ServerError;
use crate::limits::LAG_TICKS;
use history::History;
use pacer::Pacer;
use seat::Seat;

/// How a match ends.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MatchSettings {
    /// The last tick, unless the game gives a verdict first. Without one, the match also ends when
    /// all players have left.
    pub tick_limit: Option<Tick>,
    /// How long after the end its clients may take to acknowledge it. By default 5 s.
    pub end_grace: Duration,
}

impl Default for MatchSettings {
    fn default() -> Self {
        Self {
            tick_limit: None,
            end_grace: Duration::from_secs(5),
        }
    }
}

enum Stage {
    Lobby,
    Running(Pacer),
    Ending { end: End, deadline: Instant },
    Closed(End),
}

/// One match, without I/O.
///
/// After each call of a `handle_*` method, carry out all that [`poll_output`](Self::poll_output)
/// gives, in its order. Then call [`simulate`](Self::simulate) and do so again.
pub struct Match {
    world: World,
    header: Header,
    token: Token,
    settings: MatchSettings,
    stage: Stage,
    seats: Vec<Seat>,
    history: History,
    /// A turn that has been given out to be recorded and sent, but is not yet simulated.
    sealed: Option<Turn>,
    outputs: VecDeque<Output>,
}

impl Match {
    /// Opens the lobby for `world`, which is at tick 0, to the clients that show `token`.
    ///
    /// # Errors
    ///
    /// If the world's setup is too large to send.
    pub fn new(world: World, token: Token, settings: MatchSettings) -> Result<Self, ServerError> {
        Ok(Self {
            header: Header::new(world.game(), world.setup()).map_err(ServerError::Setup)?,
            token,
            settings,
            stage: Stage::Lobby,
            seats: (0..world.setup().players)
                .map(|player| Seat::new(PlayerId(player)))
                .collect(),
            history: History::new(world.tick(), world.hash()),
            sealed: None,
            outputs: VecDeque::new(),
            world,
        })
    }

    /// When [`handle_timeout`](Self::handle_timeout) next has something to do.
    pub fn poll_timeout(&self) -> Option<Instant> {
        match &self.stage {
            Stage::Running(pacer) => Some(pacer.due()),
            Stage::Ending { deadline, .. } => Some(*deadline),
            Stage::Lobby | Stage::Closed(_) => None,
        }
    }

    /// Does what is due at `now`: seals one turn, ends the match, or stops waiting for its clients.
    pub fn handle_timeout(&mut self, now: Instant) {
        self.simulate();
        if self.poll_timeout().is_none_or(|due| now < due) {
            return;
        }
        match self.stage {
            Stage::Running(_) => match self.reason_to_end() {
                Some(reason) => self.finish(now, reason),
                None => self.seal(now),
            },
            _ => (0..self.seats.len()).for_each(|seat| self.release(seat, None)),
        }
    }

    /// Ends the match at its present tick, unless it is over already.
    pub fn handle_stop(&mut self, now: Instant) {
        self.simulate();
        if self.end().is_none() {
            self.finish(now, EndReason::Stopped);
        }
    }

    /// Simulates the sealed turn, if there is one, and says whether there was.
    ///
    /// This is a call of its own so that clients get a turn before the server spends time on it.
    pub fn simulate(&mut self) -> bool {
        let Some(turn) = self.sealed.take() else {
            return false;
        };
        turn.apply(&mut self.world);
        self.history.push(self.world.hash());
        self.report(Event::Tick(turn.tick));
        self.send_receipts(&turn);
        for seat in 0..self.seats.len() {
            if turn.tick.0.saturating_sub(self.seats[seat].next_report().0) >= LAG_TICKS {
                self.release(seat, Some(Dismissal::TooSlow));
            }
        }
        true
    }

    /// The next thing to do.
    pub fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    /// The server's world, whose hashes are the truth.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The header of the match's replay.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How each seat stands, by player.
    pub fn standings(&self) -> impl Iterator<Item = Standing> {
        self.seats.iter().map(Seat::standing)
    }

    /// The end, once the match has reached it.
    pub fn end(&self) -> Option<&End> {
        match &self.stage {
            Stage::Ending { end, .. } | Stage::Closed(end) => Some(end),
            Stage::Lobby | Stage::Running(_) => None,
        }
    }

    fn seal(&mut self, now: Instant) {
        let tick = Tick(self.world.tick().0 + 1);
        if let Stage::Running(pacer) = &mut self.stage
            && let Some(by) = pacer.advance(now)
        {
            self.report(Event::Late { tick, by });
        }
        let mut entries = Vec::new();
        for seat in &mut self.seats {
            seat.take_orders(&self.world, &mut entries);
        }
        let turn = Turn::after(&self.world, entries);
        self.outputs.push_back(Output::RecordTurn(turn.clone()));
        self.broadcast(ServerMessage::Turn(turn.clone()));
        self.sealed = Some(turn);
    }

    /// One message for each seat with orders in `turn`, whose entries lie together by seat.
    fn send_receipts(&mut self, turn: &Turn) {
        let receipts: Vec<(PlayerId, Receipt)> = turn.receipts(&self.world).collect();
        for own in receipts.chunk_by(|a, b| a.0 == b.0) {
            if let Some(client) = self.seats[usize::from(own[0].0.0)].client() {
                let own = own.iter().map(|(_, receipt)| receipt.clone());
                self.send(client, ServerMessage::Receipts(own.collect()));
            }
        }
    }

    fn reason_to_end(&self) -> Option<EndReason> {
        if let Some(verdict) = self.world.verdict() {
            return Some(EndReason::Verdict(verdict));
        }
        let limit = self.settings.tick_limit;
        if self.world.tick() >= limit.unwrap_or(Tick(u32::MAX - 1)) {
            return Some(EndReason::TickLimit);
        }
        (limit.is_none() && self.clients().next().is_none()).then_some(EndReason::Deserted)
    }

    fn finish(&mut self, now: Instant, reason: EndReason) {
        for seat in 0..self.seats.len() {
            for sequence in self.seats[seat].abandon_orders() {
                self.refuse(seat, sequence, Refusal::MatchOver);
            }
        }
        let end = End::at(&self.world, reason);
        self.stage = Stage::Ending {
            end: end.clone(),
            deadline: now + self.settings.end_grace,
        };
        self.outputs.push_back(Output::RecordEnd(end.clone()));
        self.broadcast(ServerMessage::End(end.clone()));
        self.report(Event::Ended(end));
        self.close_if_all_have_left();
    }

    fn close_if_all_have_left(&mut self) {
        if let Stage::Ending { end, .. } = &self.stage
            && self.clients().next().is_none()
        {
            self.stage = Stage::Closed(end.clone());
            self.report(Event::Closed);
        }
    }

    fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.seats.iter().filter_map(Seat::client)
    }

    fn broadcast(&mut self, message: ServerMessage) {
        let to = self.clients().collect();
        self.outputs.push_back(Output::Send { to, message });
    }

    fn send(&mut self, client: ClientId, message: ServerMessage) {
        self.outputs.push_back(Output::Send {
            to: vec![client],
            message,
        });
    }

    fn report(&mut self, event: Event) {
        self.outputs.push_back(Output::Event(event));
    }
}
