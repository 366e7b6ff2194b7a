//! What a renderer reads of a frame: the poses, what is under the pointer, the ground and the fog.

use phalanx_embed::Pose;

use crate::answer::Answer;
use crate::failure::PhalanxCode;
use crate::handles::with_match;
use crate::pointers::{Count, Out, OutArray};
use crate::types::{
    PHALANX_ANY_OWNER, PHALANX_NO_ID, PhalanxArea, PhalanxMapSize, PhalanxMatch, PhalanxPose,
    finite,
};

/// Gives the units that the player sees in this frame, interpolated between two ticks, and then the
/// buildings that it remembers. There are none before the world has loaded.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_poses(
    handle: PhalanxMatch,
    buffer: OutArray<PhalanxPose>,
    capacity: Count,
    count: Out<usize>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let answer = Answer::check(buffer, capacity, count)?;
        answer.give(open.embedded.poses().map(PhalanxPose::from))
    })
}

/// Gives one unit's pose. If the unit is dead or unseen, the pose's id is PHALANX_NO_ID.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_pose(
    handle: PhalanxMatch,
    id: u64,
    pose: Out<PhalanxPose>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let none = Pose {
            id: PHALANX_NO_ID,
            ..Pose::default()
        };
        let found = open.embedded.pose(id).unwrap_or(none);
        pose.check("pose")?.set(found.into());
        Ok(())
    })
}

/// Gives the unit that is drawn at a point, or else the nearest one within `slack` world units of it, or
/// else PHALANX_NO_ID.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_pick_point(
    handle: PhalanxMatch,
    x: f32,
    y: f32,
    slack: f32,
    id: Out<u64>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let point = [finite("x", x)?, finite("y", y)?];
        let picked = open.embedded.pick_point(point, finite("slack", slack)?);
        id.check("id")?.set(picked.unwrap_or(PHALANX_NO_ID));
        Ok(())
    })
}

/// Gives the ids of the units that are drawn in an area, wholly or partly. `owner` is a player,
/// PHALANX_NO_PLAYER for the neutral units, or PHALANX_ANY_OWNER.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_pick_box(
    handle: PhalanxMatch,
    area: PhalanxArea,
    owner: i32,
    buffer: OutArray<u64>,
    capacity: Count,
    count: Out<usize>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let answer = Answer::check(buffer, capacity, count)?;
        let player = u16::try_from(owner).ok();
        if player.is_none() && owner != PHALANX_ANY_OWNER {
            return Err(PhalanxCode::ErrorArgument.because(format_args!("{owner} is no owner")));
        }
        answer.give(open.embedded.pick_box(area.check()?, player).into_iter())
    })
}

/// Gives the map's extent, as the scene has it.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_map_size(handle: PhalanxMatch, size: Out<PhalanxMapSize>) -> PhalanxCode {
    with_match(handle, |open| {
        let size = size.check("size")?;
        let scene = open.embedded.scene()?;
        let number = |key: &str| scene[key].as_f64().expect("every scene has its map's size");
        size.set(PhalanxMapSize {
            columns: number("columns") as u32,
            rows: number("rows") as u32,
            tile_size: number("tile_size") as f32,
        });
        Ok(())
    })
}

/// Gives each tile's index into the scene's terrains, row by row, as the player knows it. A `terrain` event
/// says when that changes.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_terrain(
    handle: PhalanxMatch,
    buffer: OutArray<u8>,
    capacity: Count,
    count: Out<usize>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let answer = Answer::check(buffer, capacity, count)?;
        answer.give(open.embedded.terrain()?.into_iter())
    })
}

/// Cuts an area into `cell_count` cells, in rows of `columns` from its first corner. It sets those to 255
/// whose centre the player's team sees now, and the others to 0.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_fog(
    handle: PhalanxMatch,
    area: PhalanxArea,
    columns: usize,
    cells: OutArray<u8>,
    cell_count: Count,
) -> PhalanxCode {
    with_match(handle, |open| {
        let cells = cells.check("cells", cell_count)?;
        // The caller's cells need not be initialised, so they can't be lent as a slice.
        let mut fog = vec![0; cells.capacity()];
        open.embedded.fog(area.check()?, columns, &mut fog)?;
        cells.fill(fog);
        Ok(())
    })
}
