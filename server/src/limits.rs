//! What a client may cost the server, beyond [what it may cost a match](phalanx_lockstep::limits).
//!
//! The values may be tuned in any release.

use std::time::Duration;

pub use crate::gateway::limits::*;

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
