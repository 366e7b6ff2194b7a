//! The limits on files. Those on the values in them belong to the simulation.

use phalanx_sim::Fx;
use phalanx_sim::limits::MAP_SIDE;

pub(crate) const MIB: usize = 1 << 20;

/// Holds the most kinds, obstacles, spawns and orders at once, written out in full.
pub(crate) const SCENARIO_BYTES: usize = 16 * MIB;

/// Hundreds of times the sample, with all its comments.
pub(crate) const SETTINGS_BYTES: usize = MIB;

/// Holds the largest map in UTF-8, with CRLF line ends and a citation.
pub(crate) const MAP_BYTES: usize = 260 * MIB;

const _: () = assert!(MAP_BYTES >= MAP_SIDE as usize * (MAP_SIDE as usize + 2) + MIB);

/// Entries between one pair of brackets. An entry of two bytes takes many times that once read.
pub(crate) const ENTRIES: usize = 1 << 20;

/// How far `Near` reaches ahead and sideways, in units. The way there is searched unit by unit.
pub(crate) const OFFSET: Fx = Fx::int(256);

/// Over all scripted orders, the spawns that each addresses. An order holds a copy of its group,
/// so without this a short file could ask for gigabytes.
pub(crate) const ORDERED_SPAWNS: usize = 1 << 22;
