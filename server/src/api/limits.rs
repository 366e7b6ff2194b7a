//! What a caller of the API may cost the server, beside the limits that are settings.

use std::time::Duration;

/// The size of a request's line and headers: many times what a proxy adds.
pub(super) const HEADER_BYTES: usize = 16 << 10;

/// How many connections beyond the limit are refused, or told the health, at a time. Others wait.
pub(super) const REFUSED_CONNECTIONS: usize = 16;

/// The time for the headers of a connection beyond the limit, or of any while descriptors are short.
/// A real caller sends them with its first packet.
pub(super) const CROWDED_HEADER_TIME: Duration = Duration::from_millis(250);

/// The size of the body of any request but a match's creation.
pub(super) const COMMAND_BYTES: u64 = 4 << 10;

/// The time for a whole body, however steadily it trickles in: 32 MiB at 2 Mbit/s.
pub(super) const BODY_TIME: Duration = Duration::from_secs(150);

/// How long a creation waits for its permit: the time for a few of the largest maps.
pub(super) const CREATION_WAIT: Duration = Duration::from_secs(30);

/// The length of an idempotency key. A UUID takes 36.
pub(super) const KEY_BYTES: usize = 128;

/// The length of a match's label: that of the longest name of a file.
pub(super) const LABEL_BYTES: usize = 255;

/// The matches on a page of the list, unless the caller asks for another number.
pub(super) const PAGE: usize = 100;

/// The most matches that a caller may ask for on one page.
pub(super) const LARGEST_PAGE: usize = 1000;
