//! The constants and structs of the header. Their values and layouts are fixed by its version.

use phalanx_embed::{Area, Pose};

use crate::failure::{PhalanxCode, Result};

/// It grows when a program that was built with an older header may no longer work.
pub const PHALANX_VERSION_MAJOR: u32 = 1;
/// It grows when something is added.
pub const PHALANX_VERSION_MINOR: u32 = 0;
/// The version of this header, in one number.
pub const PHALANX_VERSION: u32 = (PHALANX_VERSION_MAJOR << 16) | PHALANX_VERSION_MINOR;

/// A new local match. The source is the name of a built-in scenario, or the path of a scenario's file.
pub const PHALANX_ORIGIN_SCENARIO: u32 = 1;
/// A local match that plays on. The source is the path of a save, or of a replay.
pub const PHALANX_ORIGIN_SAVE: u32 = 2;
/// A match on a server. The source is its invite or its link.
pub const PHALANX_ORIGIN_SERVER: u32 = 3;
/// A replay to watch. The source is its path.
pub const PHALANX_ORIGIN_REPLAY: u32 = 4;

/// The id of no unit.
pub const PHALANX_NO_ID: u64 = 0xFFFF_FFFF_FFFF_FFFF;
/// The owner of a neutral unit, and the seat of a spectator.
pub const PHALANX_NO_PLAYER: u16 = 0xFFFF;
/// For phalanx_pick_box: the units of every owner.
pub const PHALANX_ANY_OWNER: i32 = -1;

/// A pose's flag: the unit is on its way to a goal.
pub const PHALANX_POSE_MARCHING: u32 = 1;
/// A pose's flag: it is a projectile.
pub const PHALANX_POSE_SHOT: u32 = 2;
/// A pose's flag: others pass through it.
pub const PHALANX_POSE_SENSOR: u32 = 4;
/// A pose's flag: it is a building as the team last saw it, and may be gone.
pub const PHALANX_POSE_REMEMBERED: u32 = 8;

const _: () = {
    assert!(PHALANX_NO_ID == Pose::NO_ID);
    assert!(PHALANX_NO_PLAYER == phalanx_embed::phalanx::sim::PlayerId::NEUTRAL.0);
    assert!(PHALANX_POSE_MARCHING == Pose::MARCHING);
    assert!(PHALANX_POSE_SHOT == Pose::SHOT);
    assert!(PHALANX_POSE_SENSOR == Pose::SENSOR);
    assert!(PHALANX_POSE_REMEMBERED == Pose::REMEMBERED);
    assert!(size_of::<PhalanxPose>() == 32);
};

/// The handle of a match. Zero is that of none, and no handle is given out twice.
pub type PhalanxMatch = u64;

/// One unit in one frame.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PhalanxPose {
    /// The unit's id, for the whole match. A remembered building has PHALANX_NO_ID.
    pub id: u64,
    /// To the right, in world units.
    pub x: f32,
    /// Downward, in world units.
    pub y: f32,
    /// In radians from x toward y.
    pub facing: f32,
    /// The radius of its disc, in world units.
    pub radius: f32,
    /// An index into the scene's kinds.
    pub kind: u16,
    /// Its owner, or PHALANX_NO_PLAYER.
    pub player: u16,
    /// A sum of PHALANX_POSE_MARCHING and its neighbours.
    pub flags: u32,
}

/// A rectangle in world units, by any two opposite corners.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PhalanxArea {
    pub from_x: f32,
    pub from_y: f32,
    pub to_x: f32,
    pub to_y: f32,
}

/// The extent of the map.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PhalanxMapSize {
    /// The tiles in a row.
    pub columns: u32,
    /// The rows of tiles.
    pub rows: u32,
    /// The side of a tile, in world units.
    pub tile_size: f32,
}

impl From<Pose> for PhalanxPose {
    #[inline]
    fn from(pose: Pose) -> Self {
        Self {
            id: pose.id,
            x: pose.x,
            y: pose.y,
            facing: pose.facing,
            radius: pose.radius,
            kind: pose.kind,
            player: pose.player,
            flags: pose.flags,
        }
    }
}

impl PhalanxArea {
    pub(crate) fn check(self) -> Result<Area> {
        Ok(Area {
            from: [
                finite("from_x", self.from_x)?,
                finite("from_y", self.from_y)?,
            ],
            to: [finite("to_x", self.to_x)?, finite("to_y", self.to_y)?],
        })
    }
}

pub(crate) fn finite(name: &str, number: f32) -> Result<f32> {
    if !number.is_finite() {
        let cause = format_args!("`{name}` is {number}, but must be finite");
        return Err(PhalanxCode::ErrorArgument.because(cause));
    }
    Ok(number)
}
