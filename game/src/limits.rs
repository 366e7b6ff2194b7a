//! The limits of the standard game, each with its reason. A later release may raise any of them.

/// The most health, damage, cost, income or score in one number. Sums of them then fit 64 bits.
pub const AMOUNT: u32 = 1_000_000_000;
/// The longest cooldown, build time or time to capture or hold, in seconds.
pub const SECONDS: u32 = 3600;
/// The longest time limit, in seconds: a week. In ticks it fits 32 bits at any tick rate.
pub const TIME_LIMIT: u32 = 7 * 24 * 3600;
/// The longest sight, range, aggro or leash, in world units. A search costs up to the area that it
/// covers.
pub const RANGE: u32 = 256;
/// The most entries in a weapon's `targets`: one for each layer.
pub(crate) const TARGETS: usize = 32;
/// The widest splash, in world units.
pub const SPLASH: u32 = 32;
/// The fastest projectile, in world units a second. The slowest is 1, so a flight ends within minutes.
pub const PROJECTILE_SPEED: u32 = 1024;
/// How many of the nearest enemies a unit tries for one that is in sight and not behind a wall.
pub(crate) const CANDIDATES: usize = 16;
/// The most orders that wait behind a unit's current one, and the most waypoints of a rally.
pub const QUEUED_ORDERS: usize = 32;
/// The most units in a factory's queue, with the one being made.
pub const QUEUED_UNITS: usize = 32;
/// The largest radius of a kind that can be built, in world units. Each tile under it is checked.
pub const BUILDING_RADIUS: u32 = 16;
/// The most capture zones. Each costs a search on every tick.
pub const ZONES: usize = 256;
/// The largest radius of a capture zone, in world units.
pub const ZONE_RADIUS: u32 = 64;

/// The longest agenda, factory's queue or rally in a snapshot. The orders stop far below it, but a
/// game's own system that writes a longer one makes its match unable to be restored.
pub const RESTORED_LIST: usize = 4096;

const _: () = assert!(TIME_LIMIT as u64 * phalanx_sim::limits::TICK_RATE as u64 <= u32::MAX as u64);
/// The most units in one formation. Fitting their slots to the ground is the work of one tick.
pub const FORMATION: usize = 50_000;
