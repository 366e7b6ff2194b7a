//! The bounds on everything that crosses the wire or lies in a replay.

use phalanx_sim::limits::{ORDER_BYTES, PLAYERS};
use phalanx_sim::setup::Setup;

/// The most bytes in a connection's first frame. It is small, because its sender has not yet shown a
/// token.
pub const HELLO_BYTES: usize = 1 << 10;

/// The most bytes in any later frame from a client: the largest order and its envelope.
pub const CLIENT_FRAME_BYTES: usize = ORDER_BYTES + ENVELOPE_BYTES;

/// The most bytes in a server's frame or a replay's record: a turn in which every seat uses all its
/// share.
pub const SERVER_FRAME_BYTES: usize = 129 << 20;

/// The most bytes in a setup after unpacking. The largest map takes 32 MiB of it.
pub const SETUP_BYTES: usize = 64 << 20;

/// The most bytes in the reason of a verdict or a receipt. A game's longer one is cut.
pub const REASON_BYTES: usize = 256;

/// Orders of one seat in one turn, and so its burst. A bot may command all its squads at once.
pub const SEAT_ORDERS_PER_TURN: usize = 64;

/// Orders of one seat in a second of match time: ten times what the fastest hands give.
pub const SEAT_ORDERS_PER_SECOND: usize = 120;

/// Bytes of one seat's orders in one turn, and so its burst: one order of the largest size.
pub const SEAT_BYTES_PER_TURN: usize = ORDER_BYTES;

/// Bytes of one seat's orders in a second of match time. Every client and the journal must take
/// them: half a megabit a second, which names 8,000 scattered units four times.
pub const SEAT_BYTES_PER_SECOND: usize = 64 << 10;

/// How often one seat may name every unit of the world in one turn, and so its burst. Naming them
/// once costs about a fifth of a tick in which they all move, so this at most doubles such a tick.
pub const SEAT_WORLDS_PER_TURN: u32 = 5;

/// How often it may do so in a second of match time: as fast as a player clicks, and about a
/// thirtieth of the simulation's cost at 30 ticks a second.
pub const SEAT_WORLDS_PER_SECOND: u32 = 5;

/// A smaller world is budgeted as one of this many units. Naming them takes under 0.1 ms, so
/// there is no reason to hold back a small game's bots.
pub const SMALLEST_BUDGETED_WORLD: u32 = 1024;

/// Orders of one seat that wait for a turn: what a pause or a reconnection holds back.
pub const SEAT_QUEUE_ORDERS: usize = 512;

/// The bytes of one seat's waiting orders: one burst, which drains in 8 s.
pub const SEAT_QUEUE_BYTES: usize = SEAT_BYTES_PER_TURN;

/// How many orders a client may send from its oldest unanswered one on. The server keeps as many
/// receipts.
pub const ORDER_WINDOW: usize = 1024;

/// The most bytes in a player's name: 48 Latin letters, or 16 Chinese ones.
pub const NAME_BYTES: usize = 48;

/// The most bytes in one line of chat.
pub const CHAT_BYTES: usize = 500;

/// The units in a view, beyond which it has an overview in their place. It is more than a browser draws well.
pub const VIEW_UNITS: u32 = 1 << 16;

/// The slots for a seat's [squads](crate::Select): a selection, ten control groups, and a few more.
pub const SQUAD_SLOTS: usize = 16;

/// The most units in a view for a seat of a stepped match. So many fit a frame as JSON.
pub const STEP_VIEW_UNITS: u32 = 1 << 20;

/// The events of one type in a view, beyond which a fair sample is shown: more shots than an eye follows.
pub const VIEW_EVENTS: usize = 32;

/// The most events of one type in a view for a seat of a stepped match.
pub const STEP_VIEW_EVENTS: usize = 1 << 15;

/// The most hashes in one report.
pub const REPORT_HASHES: usize = 512;

/// The most bytes in a state after unpacking. Ten million units take a fifth of it.
pub const STATE_BYTES: usize = 2000 << 20;

/// A packed state unpacks to at most this many times its bytes, and [`LOOSE_STATE_BYTES`] more. Units
/// pack to about a third; a state that would pack smaller than allowed is padded.
pub const STATE_RATIO: usize = 32;
/// What any packed state may unpack to, however small it is.
pub const LOOSE_STATE_BYTES: usize = 1 << 20;

/// The most bytes in a state of a match with this setup: 32 MiB, which holds all paths twice, 4 KiB
/// for each entity that it allows, and 16 bytes for each tile.
pub fn state_bytes(setup: &Setup) -> usize {
    let tiles = u64::from(setup.map.width()) * u64::from(setup.map.height());
    let bytes = (32 << 20) + 4096 * u64::from(setup.max_entities);
    bytes
        .saturating_add(tiles.saturating_mul(16))
        .min(STATE_BYTES as u64) as usize
}

/// The most bytes in a replay's keyframe: the largest state, even if packing makes it grow.
pub const KEYFRAME_BYTES: usize = STATE_BYTES + STATE_BYTES / 100;

/// The most bytes in one piece of a setup, snapshot or upload. It is small, so progress shows on a slow
/// link.
pub const CHUNK_BYTES: usize = 16 << 10;

/// How far the pieces that are sent run ahead of those that are reported: 7 MB/s at a round trip
/// of 150 ms.
pub const CHUNK_WINDOW_BYTES: usize = 1 << 20;

/// The most bytes in a datagram's message. With its packet it fits the 1,200 bytes of every QUIC path.
pub const DATAGRAM_BYTES: usize = 1100;

/// An upper bound on the tags, numbers and lengths around one order, encoded or decoded.
pub(crate) const ENVELOPE_BYTES: usize = 32;

const TURN_BYTES: usize = ENVELOPE_BYTES
    + PLAYERS as usize * (SEAT_BYTES_PER_TURN + (SEAT_ORDERS_PER_TURN + 1) * ENVELOPE_BYTES);

// Any order fits an empty queue and a rested budget, so none is held back for good.
const _: () = assert!(ORDER_BYTES <= SEAT_QUEUE_BYTES && ORDER_BYTES <= SEAT_BYTES_PER_TURN);
const _: () = assert!(SEAT_WORLDS_PER_TURN >= 1);
const _: () = assert!(SEAT_QUEUE_ORDERS < ORDER_WINDOW);
const _: () = assert!(CHUNK_BYTES <= ORDER_BYTES && CHUNK_BYTES <= CHUNK_WINDOW_BYTES);
const _: () = assert!(TURN_BYTES <= SERVER_FRAME_BYTES);
// Packing grows data that it cannot compress, by far less than a hundredth.
const _: () = assert!(SETUP_BYTES + SETUP_BYTES / 100 <= SERVER_FRAME_BYTES);
const _: () = assert!(SERVER_FRAME_BYTES <= KEYFRAME_BYTES && KEYFRAME_BYTES <= i32::MAX as usize);
