//! What a caller of the API may cost the server, beside the limits that are settings.

use std::time::Duration;

/// A request's line and headers: many times what a proxy adds.
pub(super) const HEADER_BYTES: usize = 16 << 10;

/// Connections beyond the limit that are being told so, or given the health. Further ones wait.
pub(super) const REFUSED_CONNECTIONS: usize = 16;

/// How long those may take over their headers, and any connection while descriptors are short.
/// A real caller sends them with its first packet.
pub(super) const CROWDED_HEADER_TIME: Duration = Duration::from_millis(250);

/// The body of any request but a match's creation.
pub(super) const COMMAND_BYTES: u64 = 4 << 10;

/// A whole body, however steadily it trickles in: the default's largest upload at 2 Mbit/s.
pub(super) const BODY_TIME: Duration = Duration::from_secs(150);

/// How long a creation waits for its turn: a few of the largest maps.
pub(super) const CREATION_WAIT: Duration = Duration::from_secs(30);

/// An idempotency key. A UUID takes 36.
pub(super) const KEY_BYTES: usize = 128;

/// A match's label: the longest name of a file.
pub(super) const LABEL_BYTES: usize = 255;

/// Matches on a page of the list, unless the caller asks for another number.
pub(super) const PAGE: usize = 100;

/// The most that it may ask for.
pub(super) const LARGEST_PAGE: usize = 1000;
