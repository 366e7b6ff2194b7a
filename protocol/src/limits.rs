//! The bounds on everything that crosses the wire or lies in a replay.

use phalanx_sim::limits::{ORDER_BYTES, PLAYERS};

/// A connection's first frame. It is small, because its sender has not yet shown a token.
pub const HELLO_BYTES: usize = 1 << 10;

/// Any later frame from a client: the largest order and its envelope.
pub const CLIENT_FRAME_BYTES: usize = ORDER_BYTES + ENVELOPE_BYTES;

/// A frame from the server, or a record of a replay: a turn in which every seat uses all its share.
pub const SERVER_FRAME_BYTES: usize = 129 << 20;

/// A setup after unpacking. The largest map takes 32 MiB of it.
pub const SETUP_BYTES: usize = 64 << 20;

/// Orders of one seat in one turn. A bot may command each of its squads on every tick.
pub const SEAT_ORDERS_PER_TURN: usize = 64;

/// Bytes of one seat's orders in one turn. An order of the largest size always fits an empty turn.
pub const SEAT_BYTES_PER_TURN: usize = ORDER_BYTES;

/// More than the tags, numbers and lengths around one order take, encoded or decoded.
const ENVELOPE_BYTES: usize = 32;

const TURN_BYTES: usize = ENVELOPE_BYTES
    + PLAYERS as usize * (SEAT_BYTES_PER_TURN + SEAT_ORDERS_PER_TURN * ENVELOPE_BYTES);

const _: () = assert!(TURN_BYTES <= SERVER_FRAME_BYTES);
// Packing grows data that it cannot compress, by far less than a hundredth.
const _: () = assert!(SETUP_BYTES + SETUP_BYTES / 100 <= SERVER_FRAME_BYTES);
const _: () = assert!(SERVER_FRAME_BYTES <= u32::MAX as usize);
