//! What one game's scripts may take. The first group may differ between builds, and ends a match.

const MIB: usize = 1 << 20;

/// The work of all calls in one tick, of one call outside a tick, or of loading. An instruction is one,
/// so this is some tenths of a second, and many times what a playable tick can take.
pub const WORK: u64 = 50_000_000;
/// What is slower than instructions, such as a query, is charged one for so many nanoseconds.
pub(crate) const NANOSECONDS_OF_WORK: u64 = 50;
/// What a command is charged, which bounds the memory of a tick's commands.
pub(crate) const COMMAND_WORK: u64 = 100;
/// The memory that Lua may hold on to: the loaded scripts, and all that one call has made.
pub const MEMORY: usize = 32 * MIB;
/// The bytes of all components that the scripts have declared, in one world.
pub const STATE_BYTES: u64 = 128 * MIB as u64;
/// Replicas and playback allow so many times the work and the memory, and so never fail where the
/// server has not.
pub const FOLLOWER_FACTOR: u64 = 4;
/// Between two looks at its memory, Lua gets so many times its limit, garbage included. Where those
/// looks fall differs between sandboxes.
pub(crate) const MEMORY_SLACK: usize = 2;

/// The longest string that a script can build.
pub const STRING_BYTES: usize = 64 << 10;
/// The largest component, resource, event or order, encoded, and all defaults together.
pub const VALUE_BYTES: usize = 64 << 10;
/// The most calls of `game`'s functions.
pub const DECLARATIONS: usize = 1024;
/// The most fields and other types in all of them.
pub const TYPES: usize = 8192;
/// How deep a type, or a table that is handed to the engine, may nest.
pub const NESTING: u32 = 16;
/// The longest name, goal or label of a counter.
pub(crate) const TEXT_BYTES: usize = 256;
/// The largest bar or button, as JSON.
pub(crate) const CONTROL_BYTES: usize = 4096;
/// The most files in a game's folder that count.
pub const FILES: usize = 1024;
/// The bytes of all of them, and of all images that are used.
pub const FILE_BYTES: usize = 8 * MIB;
/// The largest script. No work is counted while Lua compiles one, which can take quadratic time.
pub const SCRIPT_BYTES: usize = 256 << 10;
/// The most lines that one call can print.
pub(crate) const PRINTED_LINES: u32 = 64;

pub(crate) const STATE_ADVICE: &str = "keep state in a component or a resource";

// What a server can hold unseen, a follower must be able to hold when it is looked at.
const _: () = assert!(MEMORY_SLACK < FOLLOWER_FACTOR as usize);
const _: () = assert!(FILE_BYTES < phalanx_sim::limits::SECTION_BYTES);
