//! The limits of the engine, each with its reason. A later release may raise any of them.

/// The longest side of a map, in tiles and in world units. Twice this still fits an
/// [`Fx`](crate::Fx).
pub const MAP_SIDE: u32 = 16_384;
/// The smallest tile is one over this many world units. It bounds the tiles that a unit crosses in
/// a tick.
pub(crate) const TILES_PER_UNIT: u32 = 8;
/// The largest tile, in world units.
pub(crate) const TILE_SIZE: u32 = 256;
/// The most that `max_entities` can be: about 3 GB of units.
pub const ENTITIES: u32 = 32_000_000;
/// Entity indices stay below this. It leaves room for the [`RETIRED`].
pub(crate) const INDICES: u32 = 1 << 25;
/// The most indices that a snapshot may pass over as having used up their 2³¹ generations. So many
/// take five months of ten million despawns a second.
pub(crate) const RETIRED: u32 = 1 << 16;

/// The latest tick of a snapshot. Two weeks at the highest tick rate are left before ticks run out.
pub const RESTORED_TICK: u32 = 4_000_000_000;
/// The most players in a match.
pub const PLAYERS: u16 = 256;
/// The most kinds in a setup.
pub const KINDS: usize = 1024;
/// The most terrains on a map. A tile is a byte.
pub const TERRAINS: usize = 256;
/// The most movement classes on a map. Each takes a bit for every tile.
pub const MOVEMENT_CLASSES: usize = 16;
/// A terrain divides a speed by at most this. The cost of crossing a tile then fits 16 bits.
pub const SLOWEST_TERRAIN: u32 = 20;
/// A terrain multiplies a speed by at most this. Paths then still know a tile's cost to 3%.
pub const FASTEST_TERRAIN: u32 = 4;
/// The longest name of a kind, a terrain or a movement class, in bytes.
pub const NAME_BYTES: usize = 64;
/// The most spawns in a setup. Their crowding is checked pair by pair.
pub const SPAWNS: usize = 8192;
/// The most round obstacles in a setup.
pub const OBSTACLES: usize = 65_536;
/// The most scenario orders in a setup.
pub const SCRIPTED_ORDERS: usize = 65_536;
/// The largest of a game's own values in a setup, encoded. Decoded, it may take many times that.
pub const FIELD_BYTES: usize = 4 << 20;
/// The most units spawned on one spot. Parting them costs the square of their number.
pub(crate) const STACK: u32 = 10_000;
/// How far apart, in world units, spawns still count as one spot.
pub(crate) const STACK_RADIUS: u32 = 5;
/// The cells and points that are looked at to place a setup's spawns: some seconds' worth.
pub(crate) const PLACEMENT_TRIES: u64 = 50_000_000;
/// What each unit adds to [`PLACEMENT_TRIES`].
pub(crate) const TRIES_PER_UNIT: u64 = 100;
/// The most ticks a second.
pub const TICK_RATE: u16 = 240;
/// The smallest radius is one over this many world units. Neighbours are found to 1/256 world unit.
pub(crate) const RADIUS_DIVISOR: u32 = 20;
/// The largest radius of a body, in world units.
pub const RADIUS: u32 = 4096;
/// The most shapes in a collider. Two colliders are tried shape by shape.
pub const SHAPES: usize = 32;
/// The largest flocking radius, in world units.
pub(crate) const FLOCK_RADIUS: u32 = 128;
/// The largest flocking weight.
pub(crate) const FLOCK_WEIGHT: u32 = 16;
/// The greatest mass. The least is one over a hundred.
pub(crate) const MASS: u32 = 10_000;
/// The farthest that a unit walks in a tick, in world units. Neighbours' velocities are summed in
/// 16 bits.
pub const STEP: u32 = 4;
/// The largest order, in bytes. A unit takes about 2, and so does a run of neighbouring ids.
pub const ORDER_BYTES: usize = 512 * 1024;
/// The largest section of a setup, encoded: two bytes for each tile of a map of 4,096 by 4,096.
pub const SECTION_BYTES: usize = 32 << 20;
/// The most components, resources and events of a game. Their ids have 16 bits.
pub(crate) const TABLES: usize = u16::MAX as usize;
/// The largest schema that is read, in bytes: room for some fifty thousand fields.
pub const SCHEMA_BYTES: usize = 1 << 20;
/// The longest name in a schema that is read, in bytes. Messages quote such names.
pub(crate) const SCHEMA_NAME_BYTES: usize = 256;

const _: () = assert!(2 * MAP_SIDE as u64 * 65_536 <= 1 << 31);
const _: () = assert!(MAP_SIDE + RADIUS + FLOCK_RADIUS + RADIUS < 1 << 15);
const _: () = assert!(ENTITIES + RETIRED < INDICES);
