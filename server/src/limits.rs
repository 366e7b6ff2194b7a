//! What a client may cost the server. The bounds on messages are in [`phalanx_protocol::limits`].

use std::time::Duration;

use phalanx_protocol::limits::{CLIENT_FRAME_BYTES, SERVER_FRAME_BYTES};
use phalanx_sim::limits::PLAYERS;

/// Open connections, handshakes included: a full match, and room for those who are turned away.
pub const CONNECTIONS: usize = 1024;

/// From this many connections on, a newcomer must first prove that it receives at its address.
pub const UNPROVEN_CONNECTIONS: usize = 64;

/// From a connection's first packet to its hello: a few round trips on a very bad link.
pub const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

/// The silence after which a client counts as gone. Both ends send something every second.
pub const IDLE_TIME: Duration = Duration::from_secs(10);

/// How far a replica's reports may trail the match: over two minutes at the usual tick rate.
pub const LAG_TICKS: u32 = 4096;

/// Messages of one client that wait for the match. Beyond them its stream is not read.
pub const INBOX_MESSAGES: usize = 128;

/// The bytes of those messages.
pub const INBOX_BYTES: usize = 2 * CLIENT_FRAME_BYTES;

/// Messages that wait to be sent to one client. Beyond them it is dropped.
///
/// A tick makes a turn and its receipts, and the rest is room for refusals at the door.
pub const OUTBOX_MESSAGES: usize = 3 * LAG_TICKS as usize;

/// The bytes of those messages. Clients share the memory of each turn.
pub const OUTBOX_BYTES: usize = SERVER_FRAME_BYTES + (1 << 20);

const _: () = assert!(CONNECTIONS > PLAYERS as usize);
const _: () = assert!(UNPROVEN_CONNECTIONS < CONNECTIONS);
