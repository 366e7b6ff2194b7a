//! What a client of the public HTTP side may cost the server, beside the limits that are settings.

use std::time::Duration;

/// A request's line and headers: room for the cookies of other programs on the same host.
pub(super) const HEADER_BYTES: usize = 16 << 10;

/// How long a connection may go on asking for files. A page loads in seconds.
pub(super) const CONNECTION_TIME: Duration = Duration::from_secs(60);

/// Connections that one address may open in a second, after a burst of 10 s' worth. With TLS that
/// is about a tenth of a core.
pub(super) const CONNECTIONS_PER_SECOND: u32 = 200;

/// What a message may take on the wire beyond its own limit: the heads of its fragments.
pub(super) const FRAMING_BYTES: usize = 512;

/// What is read from a WebSocket at a time. Each keeps a buffer of this size.
pub(super) const READ_BYTES: usize = 4 << 10;

/// A larger message is sent in fragments, so that no connection copies all of it, and pings pass.
pub(super) const FRAGMENT_BYTES: usize = 32 << 10;

/// A message of up to so many bytes is not worth compressing.
pub(super) const PLAIN_BYTES: usize = 2 << 10;

/// The fastest level of compression. A view's JSON is so repetitive that more gains little.
pub(super) const DEFLATE_LEVEL: u8 = 1;

/// The period of the pings that measure a round trip, and keep a quiet connection and its proxy awake.
pub(super) const PING_PERIOD: Duration = Duration::from_secs(2);

/// What is read and dropped after the close, so that no reset overtakes the last message.
pub(super) const DRAIN_BYTES: u64 = 2 << 20;
