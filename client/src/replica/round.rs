//! One round of a connection: the chunks that it starts from, its turns, and the hashes to report.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use phalanx_protocol::limits::{CHUNK_BYTES, CHUNK_WINDOW_BYTES, REPORT_HASHES};
use phalanx_protocol::{End, Report, Transfer, Turn};
use phalanx_sim::{StateHash, Tick};

/// So many unreported bytes make a report urgent, so that the server's windows never run dry.
const URGENT_BYTES: usize = CHUNK_WINDOW_BYTES / 8;
/// A datagram's turn is kept if it is no further ahead of the stream than this.
const TURNS_AHEAD: u32 = 256;

/// What the server sends from one [`Transfer`] to the next, and what the replica reports about it.
pub(super) struct Round {
    pub(super) transfer: Transfer,
    /// The packed state, from when all chunks have come until it is loaded.
    pub(super) packed_state: Option<Vec<u8>>,
    /// Whether the world is this round's.
    pub(super) is_playing: bool,
    pub(super) end: Option<End>,
    /// The bytes of the transfer that have come.
    loaded: u64,
    /// The turns that have not been simulated.
    turns: BTreeMap<Tick, Arc<Turn>>,
    /// All turns up to this tick have come.
    received: Tick,
    /// The tick of the first of `hashes`.
    first: Tick,
    hashes: Vec<StateHash>,
    unreported_bytes: usize,
    must_report: bool,
}

/// The chunks of the latest round that any has come for.
#[derive(Default)]
pub(super) struct Chunks {
    round: u32,
    bytes: Vec<u8>,
}

impl Chunks {
    /// Adds a chunk, and returns whether all are within what `current` announced, or else within the window.
    pub(super) fn add(&mut self, round: u32, bytes: &[u8], current: Option<&Transfer>) -> bool {
        if round < self.round.max(current.map_or(0, |current| current.round)) {
            return true;
        }
        if round > self.round {
            self.round = round;
            self.bytes = Vec::new();
        }
        self.bytes.extend_from_slice(bytes);
        let announced = current.filter(|current| current.round == round);
        let most = announced.map_or((CHUNK_WINDOW_BYTES + CHUNK_BYTES) as u64, Transfer::bytes);
        self.bytes.len() as u64 <= most
    }
}

impl Round {
    pub(super) fn new(transfer: Transfer) -> Self {
        Self {
            transfer,
            packed_state: (transfer.bytes() == 0).then(Vec::new),
            is_playing: false,
            end: None,
            loaded: 0,
            turns: BTreeMap::new(),
            received: transfer.tick,
            first: transfer.tick,
            hashes: Vec::new(),
            unreported_bytes: 0,
            must_report: false,
        }
    }

    /// Counts the round's chunks. Once all are there it takes them, and returns the packed setup among them.
    pub(super) fn absorb(&mut self, chunks: &mut Chunks) -> Option<Vec<u8>> {
        let have = chunks.bytes.len() as u64;
        let total = self.transfer.bytes();
        if chunks.round != self.transfer.round || self.loaded == total {
            return None;
        }
        self.unreported_bytes += (have.min(total) - self.loaded) as usize;
        self.loaded = have.min(total);
        if have < total {
            return None;
        }
        let mut state = mem::take(&mut chunks.bytes);
        let setup: Vec<u8> = state.drain(..self.transfer.setup_bytes as usize).collect();
        self.packed_state = Some(state);
        self.must_report = true;
        Some(setup).filter(|setup| !setup.is_empty())
    }

    pub(super) fn received(&self) -> Tick {
        self.received
    }

    /// Stores a turn, unless it has come before or is far ahead.
    pub(super) fn add_turn(&mut self, turn: Arc<Turn>) {
        let ahead = turn.tick.0.saturating_sub(self.received.0);
        if (1..=TURNS_AHEAD).contains(&ahead) {
            self.turns.entry(turn.tick).or_insert(turn);
        }
        while let Some(next) = self.received.0.checked_add(1).map(Tick)
            && let Some(turn) = self.turns.get(&next)
        {
            self.received = next;
            self.unreported_bytes += turn.size();
        }
    }

    pub(super) fn take_turn_after(&mut self, tick: Tick) -> Option<Arc<Turn>> {
        let first = self.turns.first_entry()?;
        first.get().follows(tick).then(|| first.remove())
    }

    /// Adds the hash of the next tick. The server waits for the first.
    pub(super) fn add_hash(&mut self, hash: StateHash) {
        self.must_report |= self.first == self.transfer.tick;
        self.hashes.push(hash);
    }

    pub(super) fn report_at_once(&mut self) {
        self.must_report = true;
    }

    pub(super) fn is_urgent(&self) -> bool {
        self.must_report
            || self.unreported_bytes >= URGENT_BYTES
            || self.hashes.len() >= REPORT_HASHES
    }

    pub(super) fn has_news(&self, last: &Report) -> bool {
        !self.hashes.is_empty() || (self.loaded, self.received) != (last.loaded, last.received)
    }

    pub(super) fn report(&mut self) -> Report {
        let first = self.first;
        let hashes = mem::take(&mut self.hashes);
        self.first = first.after(hashes.len() as u32);
        self.unreported_bytes = 0;
        self.must_report = false;
        Report {
            round: self.transfer.round,
            loaded: self.loaded,
            received: self.received,
            first,
            hashes,
            answered: 0,
        }
    }
}
