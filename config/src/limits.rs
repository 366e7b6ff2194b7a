//! The limits on files. Those on the values in them belong to the simulation.

use phalanx_sim::Fx;
use phalanx_sim::limits::MAP_SIDE;

pub(crate) const MIB: usize = 1 << 20;

/// The largest scenario file. It holds the most kinds, obstacles, spawns and orders, written out in
/// full.
pub(crate) const SCENARIO_BYTES: usize = 16 * MIB;

/// The largest settings file: hundreds of times the sample, with all its comments.
#[cfg(feature = "settings")]
pub(crate) const SETTINGS_BYTES: usize = MIB;

/// The largest map file. It holds the largest map in UTF-8, with CRLF line ends and a citation.
pub(crate) const MAP_BYTES: usize = 260 * MIB;

const _: () = assert!(MAP_BYTES >= MAP_SIDE as usize * (MAP_SIDE as usize + 2) + MIB);

/// The most entries between one pair of brackets. An entry of two bytes takes many times that once
/// read.
pub(crate) const ENTRIES: usize = 1 << 20;

/// How far `Near` reaches ahead and sideways, in world units. The way there is searched step by step.
pub(crate) const OFFSET: Fx = Fx::int(256);

/// The most spawns that all scenario orders together may address. An order holds a copy of its group,
/// so without this a short file could ask for gigabytes.
pub(crate) const ORDERED_SPAWNS: usize = 1 << 22;

/// The most tilesets and templates that a Tiled map links to, and the most bytes in all of them.
pub(crate) const LINKED_FILES: usize = 1024;
pub(crate) const LINKED_BYTES: usize = 16 * MIB;

/// The most elements of a Tiled file, beside its tiles. Each takes a few hundred bytes once read.
#[cfg(feature = "editors")]
pub(crate) const TILED_PARTS: usize = 1 << 19;

/// The deepest nesting in Tiled's XML. Groups of layers are read by recursion.
#[cfg(feature = "editors")]
pub(crate) const TILED_DEPTH: usize = 64;

/// The most tiles in all layers of a Tiled map: two layers of the largest map.
#[cfg(feature = "editors")]
pub(crate) const TILED_CELLS: u64 = 2 * (MAP_SIDE as u64).pow(2);
