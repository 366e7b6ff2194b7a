//! One round of a replica's feed: a state to start from, and the turns after it.
//!
//! A replica that desyncs or falls too far behind begins another round.

use std::mem;
use std::sync::Arc;

use phalanx_protocol::limits::{CHUNK_BYTES, CHUNK_WINDOW_BYTES};
use phalanx_protocol::{
    Dismissal, PackedSetup, PackedState, Report, ServerMessage, Start, Transfer,
};
use phalanx_sim::{PlayerId, StateHash, Tick};

use super::DesyncReport;
use crate::authority::{Authority, History};
use crate::limits::TURN_WINDOW_BYTES;

pub(crate) struct Round {
    transfer: Transfer,
    /// What the chunks are cut from, until all are sent.
    payload: Option<Payload>,
    chunk_bytes_sent: u64,
    /// The bytes of chunks that the replica has reported.
    pub(super) loaded: u64,
    /// The last turn that was sent.
    sent: Tick,
    /// The last turn that the replica has reported.
    pub(crate) received: Tick,
    /// The last tick at which its hash was the server's.
    pub(crate) agreed: Option<Tick>,
    /// The fewest ticks that it has been behind since its first hash.
    least_behind: u32,
    end_sent: bool,
}

/// What a replica lacks of the setup and the state, in the order of sending.
pub(super) struct Payload {
    pub(super) setup: Option<Arc<PackedSetup>>,
    pub(super) state: Option<Arc<PackedState>>,
}

/// The first hash of a round that is not the server's.
pub(crate) struct Mismatch {
    pub(crate) report: DesyncReport,
    pub(super) round: u32,
    /// Whether the replica brought the state of this tick from an earlier connection.
    pub(super) was_held: bool,
}

impl Round {
    pub(super) fn new(transfer: Transfer, payload: Payload) -> Self {
        Self {
            transfer,
            payload: (transfer.bytes() > 0).then_some(payload),
            chunk_bytes_sent: 0,
            loaded: 0,
            sent: transfer.tick,
            received: transfer.tick,
            agreed: None,
            least_behind: u32::MAX,
            end_sent: false,
        }
    }

    /// The tick at which the replica stands, as far as is known.
    pub(crate) fn position(&self) -> Tick {
        self.agreed.unwrap_or(self.transfer.tick)
    }

    /// Whether the replica has yet to report some chunks.
    pub(crate) fn is_loading(&self) -> bool {
        self.loaded < self.transfer.bytes()
    }

    /// Whether the replica has been sent all of the match.
    pub(crate) fn has_end(&self) -> bool {
        self.end_sent && self.payload.is_none()
    }

    pub(super) fn is_caught_up(&self) -> bool {
        self.agreed >= Some(self.sent)
    }

    /// Whether the turn of `tick` is the next thing that the replica lacks.
    pub(super) fn is_ready_for(&self, tick: Tick) -> bool {
        self.sent.after(1) == tick && !self.is_loading()
    }

    /// The snapshot that is still being sent, and its tick.
    pub(super) fn snapshot(&self) -> Option<(Tick, &Arc<PackedState>)> {
        Some((self.transfer.tick, self.payload.as_ref()?.state.as_ref()?))
    }

    pub(super) fn next_chunk(&mut self) -> Option<ServerMessage> {
        let sent = self.chunk_bytes_sent;
        if sent - self.loaded >= CHUNK_WINDOW_BYTES as u64 {
            return None;
        }
        let rest = self.payload.as_ref()?.at(sent as usize);
        let bytes = rest[..rest.len().min(CHUNK_BYTES)].to_vec();
        self.chunk_bytes_sent += bytes.len() as u64;
        if self.chunk_bytes_sent == self.transfer.bytes() {
            self.payload = None;
        }
        let round = self.transfer.round;
        Some(ServerMessage::Chunk { round, bytes })
    }

    /// Counts the next turn up to `visible` as sent, and gives its tick, if the window has room.
    pub(super) fn next_turn(&mut self, history: &History, visible: Tick) -> Option<Tick> {
        if self.sent >= visible
            || history.bytes_between(self.received, self.sent) >= TURN_WINDOW_BYTES
        {
            return None;
        }
        self.sent = self.sent.after(1);
        Some(self.sent)
    }

    /// Says, only once, that the `last` turn has been sent and the end is to follow.
    pub(super) fn reaches_end(&mut self, last: Tick) -> bool {
        self.sent == last && !mem::replace(&mut self.end_sent, true)
    }

    /// Takes what a report says has arrived, and checks that its hashes are the next ones.
    pub(super) fn acknowledge(&mut self, report: &Report, visible: Tick) -> Result<(), Dismissal> {
        if report.loaded > self.chunk_bytes_sent || report.received > visible {
            return Err(Dismissal::violation("it reported more than was sent"));
        }
        self.loaded = self.loaded.max(report.loaded);
        self.received = self.received.max(report.received);
        // Datagrams can bring turns that the stream has not, and it then need not.
        self.sent = self.sent.max(self.received);
        let Some(last) = (report.hashes.len() as u64).checked_sub(1) else {
            return Ok(());
        };
        let first = report.first;
        let due = self.next_hash();
        if first != due {
            let what = format!("the hash of tick {first} came in place of {due}");
            return Err(Dismissal::violation(what));
        }
        if self.is_loading() || u64::from(first.0) + last > u64::from(self.received.0) {
            return Err(Dismissal::violation("a hash came before its state or turn"));
        }
        Ok(())
    }

    pub(super) fn compare(
        &mut self,
        player: Option<PlayerId>,
        hashes: &[StateHash],
        authority: &Authority,
    ) -> Option<Mismatch> {
        for &reported in hashes {
            let tick = self.next_hash();
            let expected = authority.hash(tick).expect("no round outlives its turns");
            if reported != expected {
                return Some(Mismatch {
                    report: DesyncReport {
                        player,
                        tick,
                        expected,
                        reported,
                        differences: Vec::new(),
                        undiagnosed: None,
                    },
                    round: self.transfer.round,
                    was_held: self.transfer.start == Start::Held && self.transfer.tick == tick,
                });
            }
            self.agreed = Some(tick);
        }
        None
    }

    /// By how many ticks the replica is further behind `visible` than it was at its best.
    pub(super) fn measure_lag(&mut self, visible: Tick) -> u32 {
        let behind = visible.0 - self.position().0;
        if self.agreed.is_some() {
            self.least_behind = self.least_behind.min(behind);
        }
        behind.saturating_sub(self.least_behind)
    }

    fn next_hash(&self) -> Tick {
        self.agreed.map_or(self.transfer.tick, |tick| tick.after(1))
    }
}

impl Payload {
    /// The bytes from `offset` to the end of the part that it lies in.
    fn at(&self, offset: usize) -> &[u8] {
        let setup = self.setup.as_ref().map_or(&[][..], |setup| &setup.0);
        let state = self.state.as_ref().map_or(&[][..], |state| &state.0);
        match offset.checked_sub(setup.len()) {
            Some(offset) => &state[offset..],
            None => &setup[offset..],
        }
    }
}
