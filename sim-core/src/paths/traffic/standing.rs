//! Marks the tiles that standing units take, and those that they bar.
//!
//! Two things that leave no room between them are joined by a thin line of barred tiles. So no way
//! leaks through a row of units, however it lies on the grid.

use super::tolls::{Disc, Tolls};
use crate::collision::Part;
use crate::paths::chart::Sources;
use crate::paths::eikonal::{Bits, SIDE};
use crate::paths::frame::Frame;
use crate::paths::graph::{Tile, tile_of};
use crate::{Fx, Rect, Vec2};

/// A unit with more neighbours than this stands in a solid mass.
const MOST_JOINS: usize = 64;
/// Discs are soft, so a unit may squeeze through a gap that lacks one over this of their summed radii.
const GIVE: i32 = 3;

pub(super) fn mark_standing(
    sources: Sources<'_>,
    frame: &Frame<'_>,
    standing: &mut [Disc],
    tolls: &mut Tolls,
) {
    let walls = sources.walls_of(frame.survey);
    let tile_size = frame.map.tile_size();
    let largest = standing.iter().map(|it| it.1).max().unwrap_or_default();
    let near_sector = frame.area().grown(frame.width + tile_size);
    let mut buildings = Vec::new();
    let ghosts = sources.ghosts_in_way(frame.survey);
    buildings.extend(ghosts.flat_map(|ghost| ghost.building.outline().parts()));
    sources.each_in_way(frame.survey, near_sector, |it| {
        buildings.extend(it.outline.parts())
    });
    buildings.retain(|part| part.bounds().meets(near_sector));
    standing.sort_unstable();
    for (index, &(at, radius)) in standing.iter().enumerate() {
        let touch = radius + frame.width / 2;
        for tile in frame.tiles_within(at, touch) {
            set(&mut tolls.taken, tile);
        }
        for tile in frame.tiles_within(at, touch - tile_size * 3 / 4) {
            set(&mut tolls.sealed, tile);
        }
        let reach = radius + frame.width;
        let mut join = |other: Part| {
            let lack = reach - other.distance(at);
            let to = other.core.nearest_to(at);
            if lack > touch / GIVE {
                bar_line(frame, at, to, &mut tolls.sealed);
            } else if lack > Fx::ZERO {
                bar_line(frame, at, to, &mut tolls.barred);
            }
        };
        let later = standing[index + 1..].iter();
        let within_reach = later
            .take_while(|it| it.0.x - at.x < reach + largest)
            .filter(|&&(other, size)| other.is_within(reach + size, at));
        for &(other, size) in within_reach.take(MOST_JOINS) {
            join(Part::disc(other, size));
        }
        let around = Rect::around(at, reach);
        let around = Rect {
            min: near_sector.nearest_to(around.min),
            max: near_sector.nearest_to(around.max),
        };
        walls.each(around, |min| {
            join(Part::rect(Rect::sized(min, Vec2::splat(tile_size))));
        });
        let near = buildings.iter().filter(|part| part.bounds().meets(around));
        near.copied().for_each(join);
    }
    for row in 0..SIDE {
        tolls.barred[row] |= tolls.sealed[row];
        tolls.taken[row] |= tolls.barred[row];
    }
}

/// Sets the bit of a tile, if that is in the sector.
fn set(bits: &mut Bits, (x, y): Tile) {
    if (0..SIDE as i32).contains(&x) && (0..SIDE as i32).contains(&y) {
        bits[y as usize] |= 1 << x;
    }
}

/// Bars the tiles of a line's ends, and one in each column or row between them.
fn bar_line(frame: &Frame<'_>, from: Vec2, to: Vec2, barred: &mut Bits) {
    let ends = [from, to].map(|point| frame.spot_at(point));
    ends.into_iter().for_each(|end| set(barred, tile_of(end)));
    let is_steep = (ends[0].1 - ends[1].1).abs() > (ends[0].0 - ends[1].0).abs();
    let upright = |(x, y)| if is_steep { (y, x) } else { (x, y) };
    let [a, b] = ends.map(upright);
    let (first, last) = (a.min(b), a.max(b));
    let half = Fx::ratio(1, 2).wide();
    for line in ((first.0 + half) >> 16).max(0)..((last.0 + half) >> 16).min(SIDE as i64) {
        let along = (line << 16) + half;
        let across = first.1 + (last.1 - first.1) * (along - first.0) / (last.0 - first.0);
        set(barred, tile_of(upright((along, across))));
    }
}
