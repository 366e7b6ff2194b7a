//! What a client may cost the server, beyond [what it may cost a match](phalanx_lockstep::limits).
//!
//! The values may be tuned in any release.

use std::time::Duration;

use phalanx_protocol::limits::{
    CLIENT_FRAME_BYTES, ORDER_WINDOW, SEAT_BYTES_PER_SECOND, SEAT_ORDERS_PER_SECOND,
    SEAT_QUEUE_BYTES,
};
use phalanx_sim::limits::PLAYERS;

/// The default for connections that are past their hello: eight full matches with their spectators,
/// or a thousand duels whose players all reconnect at once.
pub const CONNECTIONS: usize = 4096;

/// The default for connections from one address: a hall with a full match and its spectators, each of
/// whom has two connections for a moment when it reconnects.
pub const CONNECTIONS_PER_ADDRESS: usize = 1024;

/// The default for connections that are not past their hello, or are being told why they are
/// refused. One address may have half of them, which is enough for a full match in one hall.
pub const HANDSHAKES: usize = 1024;

/// Once half of the handshakes are taken, an address that has this many gets no more. So it takes
/// 64 further addresses to fill the default.
pub const HANDSHAKES_WHEN_CROWDED: usize = 8;

/// The default for the handshakes that one address may begin in a second: about 2% of a core.
pub const HANDSHAKES_PER_SECOND: u32 = 100;

/// An address may begin this much time's handshakes at once, as a hall of players does after a restart.
pub const HANDSHAKE_BURST: Duration = Duration::from_secs(10);

/// The default for the time from a first packet to the hello: a few round trips on a very bad link.
pub const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

/// The silence after which a connection counts as gone. Its client may still return by a new one.
pub const IDLE_TIME: Duration = Duration::from_secs(10);

/// Messages that are read from each stream of a client in a second: four times a seat's orders.
/// What comes faster waits in the client's own memory, and nothing is dropped.
pub const MESSAGES_PER_SECOND: u32 = 512;

/// Bytes that are read from a client's main stream in a second: four times a seat's orders.
pub const MAIN_BYTES_PER_SECOND: u32 = 256 << 10;

/// Bytes that are read from a client's bulk stream in a second: the state of some 300,000 units.
pub const BULK_BYTES_PER_SECOND: u32 = 8 << 20;

/// A stream is read this far ahead of its rates, so a returning client repeats all its orders at once.
pub const READ_BURST: Duration = Duration::from_secs(4);

/// Messages of one stream that wait for the match. Beyond them the stream is not read.
pub const INBOX_MESSAGES: usize = 128;

/// The bytes of one stream that wait for the match.
pub const INBOX_BYTES: usize = 2 * CLIENT_FRAME_BYTES;

/// Bytes that wait to be sent to one client, beyond which it is dropped. The match paces what it
/// sends to a quarter of this, so only a client that reports what it has not read gets here.
pub const OUTBOX_BYTES: usize = 16 << 20;

/// Messages that wait to be sent to one client, beyond which it is dropped.
pub const OUTBOX_MESSAGES: usize = 1 << 18;

/// The most that one message counts for. A larger one is a turn or a scene, whose memory all clients
/// share, or a view, of which a client that reads nothing can so hold four.
pub const OUTBOX_MESSAGE_BYTES: usize = OUTBOX_BYTES / 4;

/// How long a client of a finished match stays connected without saying anything, and a
/// replay stays open at rest.
pub const POST_GAME_IDLE_TIME: Duration = Duration::from_secs(600);

/// The connections to a finished match with one seat's token. Its spectators have their own limit.
pub const POST_GAME_CONNECTIONS: usize = 4;

/// The replays of one finished match that are shown at a time, with one token.
pub const REPLAY_VIEWERS_PER_TOKEN: usize = 2;

/// The replays that a server shows at a time. Each takes a thread of low priority, and its match's
/// part of the memory budget.
pub const REPLAY_VIEWERS: usize = 16;

const BURST_SECONDS: usize = READ_BURST.as_secs() as usize;
const _: () = assert!(CONNECTIONS_PER_ADDRESS >= 4 * PLAYERS as usize);
const _: () = assert!(CONNECTIONS_PER_ADDRESS < CONNECTIONS);
const _: () = assert!(HANDSHAKES / 2 >= 2 * PLAYERS as usize);
const _: () = assert!(MESSAGES_PER_SECOND as usize >= 4 * SEAT_ORDERS_PER_SECOND);
const _: () = assert!(MAIN_BYTES_PER_SECOND as usize >= 4 * SEAT_BYTES_PER_SECOND);
const _: () = assert!(MESSAGES_PER_SECOND as usize * BURST_SECONDS > ORDER_WINDOW);
const _: () = assert!(MAIN_BYTES_PER_SECOND as usize * BURST_SECONDS > SEAT_QUEUE_BYTES);
