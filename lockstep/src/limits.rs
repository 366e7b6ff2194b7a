//! What a client may cost a match. The bounds on messages are in [`phalanx_protocol::limits`].
//!
//! The values may be tuned in any release.

use std::time::Duration;

/// The units that one order may name, unless the match's settings say otherwise: the largest army
/// that has been measured.
pub const UNITS_PER_ORDER: u32 = 10_000_000;

/// How much ground a replica may lose, in match time, before it gets a snapshot instead.
pub const LAG_TIME: Duration = Duration::from_secs(15);

/// How long a client may go without loading a piece or simulating a tick. It may then return.
pub const STALL_TIME: Duration = Duration::from_secs(30);

/// What each unit adds to that, since a large world takes long to build.
pub const STALL_TIME_PER_UNIT: Duration = Duration::from_micros(10);

/// The silence after which the open invite may take a seat of the lobby over. Clients report every
/// second.
pub const SILENCE: Duration = Duration::from_secs(3);

/// The silence after which a lobby waits for a ready client to be heard again. It can be that short
/// because a report that is merely late only delays the start.
pub const READY_SILENCE: Duration = Duration::from_millis(1500);

/// How long a resumed match waits for its players.
pub const RESUME_WAIT: Duration = Duration::from_secs(15);

/// The least that a pause costs, so that nobody can make a match stutter.
pub const SHORTEST_PAUSE: Duration = Duration::from_secs(5);

/// The longest delay of spectators. Its turns are kept in memory.
pub const SPECTATOR_DELAY: Duration = Duration::from_secs(3600);

/// Turns that are sent to one client ahead of what it has reported as received.
pub const TURN_WINDOW_BYTES: u64 = 2 << 20;

/// Turns that a match keeps for those who lag. Whoever needs older ones gets a snapshot.
pub const HISTORY_BYTES: u64 = 256 << 20;

/// Snapshots that a match keeps for those who are loading them, though never fewer than two. Beyond
/// it the slowest spectators are sent away, and newcomers share the newest.
pub const SNAPSHOT_BYTES: usize = 512 << 20;

/// The packed state that a replica may upload after a desync: about a million units.
pub const UPLOAD_BYTES: u32 = 16 << 20;

/// How long an upload may stand still.
pub const UPLOAD_STALL_TIME: Duration = Duration::from_secs(10);

/// How long it may take in all.
pub const UPLOAD_TIME: Duration = Duration::from_secs(120);

/// Desyncs of players that wait for a diagnosis. Further ones are reported without one.
pub const PLAYER_DIAGNOSES: usize = 14;

/// The same for spectators, apart so that they cannot crowd the players out.
pub const SPECTATOR_DIAGNOSES: usize = 2;

/// Differing fields in a desync's report.
pub const REPORTED_FIELDS: usize = 32;

/// The units that may be found and compared in a second for the views of a match's players, and
/// likewise for its spectators: about half a core each. Each client has an even share, and beyond it
/// gets fewer views. Those who get the same view divide its work.
pub const VIEW_WORK_PER_SECOND: usize = 1_500_000;

/// The bytes of views that a match's players may be sent in a second, and likewise its spectators.
/// It is shared in the same way, and spares the network's threads, which carry every match's turns.
pub const VIEW_BYTES_PER_SECOND: usize = 16_000_000;

/// After views of so many bytes, the others wait for the next tick.
pub const VIEW_BYTES_AT_ONCE: usize = 1_000_000;

/// Views of so few units take about a millisecond, and the match's own thread makes them.
pub const LIGHT_VIEW_WORK: usize = 4096;

/// The units that may be frozen in a second for spectators' views. That costs the match's thread
/// a few percent: a million units are shown twice a second.
pub const FROZEN_UNITS_PER_SECOND: usize = 2_000_000;

/// How many events of one type are tried against spectators' viewports in a step, for all together.
pub const SPECTATOR_EVENT_TESTS: usize = 50_000;

/// The largest match that thin spectators can follow at a delay, which takes a second world.
pub const DELAYED_VIEW_UNITS: usize = 50_000;

/// Snapshots, setups and scenes for one seat or spectator. Falling behind takes one in 15 s at most.
pub const SNAPSHOTS: Rate = Rate::new(8, Duration::from_secs(10));

/// Desyncs of one seat or spectator that are repaired, and so its uploads. The next one drops it.
pub const REPAIRS: Rate = Rate::new(3, Duration::from_secs(60));

/// Snapshots for all the spectators of a match together, since each connection starts afresh.
pub const SPECTATOR_SNAPSHOTS: Rate = Rate::new(512, Duration::from_millis(250));

/// Their desyncs, likewise. Beyond them a spectator is dropped without a report.
pub const SPECTATOR_REPAIRS: Rate = Rate::new(16, Duration::from_secs(10));

/// Lines of chat of one seat or spectator.
pub const CHAT: Rate = Rate::new(8, Duration::from_secs(1));

/// Lines of chat of all the spectators of a match together.
pub const SPECTATOR_CHAT: Rate = Rate::new(64, Duration::from_millis(50));

/// The lines of players that are kept for a client that returns, and likewise those of spectators.
pub const CHAT_LOG_LINES: usize = 100;

/// A seat pays for forming squads in time, and may be this far in debt. Beyond it, its client has
/// to connect again later.
pub const SELECTION_BURST: Duration = Duration::from_secs(4);

/// The least that forming a squad costs: far less than a person takes for it.
pub const SELECTION_TIME: Duration = Duration::from_millis(25);

/// The units that a seat may have searched for its squads in a second: a few percent of a core.
pub const SELECTED_UNITS_PER_SECOND: u64 = 4_000_000;

/// The units that it may have searched for whom its orders go to. It is above what its budget of
/// orders allows an army of a million.
pub const ORDERED_UNITS_PER_SECOND: u64 = 6_000_000;

/// How far it may be in debt for that. Beyond it, an order for a squad is refused.
pub const ORDERING_BURST: Duration = Duration::from_secs(1);

/// The bytes that its squads may add to the notes in all: some 150,000 usual selections.
pub const NOTED_SQUAD_BYTES: usize = 16 << 20;

/// The bytes of a seat's squads that are in no slot, and are kept for orders that are sent again.
pub const FORMER_SQUAD_BYTES: usize = 4 << 20;

/// The least time between two counts of a seat's squads.
pub const CENSUS_PERIOD: Duration = Duration::from_millis(400);

/// The units of a seat's squads that are counted in a second: about a tenth of a core.
pub const COUNTED_UNITS_PER_SECOND: usize = 4_000_000;

/// Changes of name or team, and pauses, of one seat.
pub const REQUESTS: Rate = Rate::new(8, Duration::from_secs(1));

/// How often something may happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rate {
    /// This many times at once.
    pub burst: u32,
    /// And then once in this time.
    pub every: Duration,
}

impl Rate {
    const fn new(burst: u32, every: Duration) -> Self {
        Self { burst, every }
    }
}

// A replica that is merely slow is never out of snapshots.
const _: () = assert!(SNAPSHOTS.every.as_secs() <= LAG_TIME.as_secs());
const _: () = assert!(REPAIRS.burst < SNAPSHOTS.burst);
