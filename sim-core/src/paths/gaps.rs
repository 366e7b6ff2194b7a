//! Finds the gaps that a unit fits through although they hold no square of whole free tiles.
//!
//! The way through a gap is the line on which both of its sides are equally far: the medial axis.
//! Where that crosses from one tile to the next with room for the unit, both tiles are passable.

use super::eikonal::{Bits, SIDE};
use super::frame::Frame;
use super::graph::Tile;
use super::sector::SIDES;
use crate::collision::Part;
use crate::setup::Walls;
use crate::{Fx, Rect, State, Vec2};

/// The corners along a sector's side.
const CORNERS: usize = SIDE + 1;
/// How often an edge is halved to find the axis on it.
const HALVINGS: usize = 6;

/// A tile in a gap, with the point at which a unit passes it, in 64ths of a tile from its corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub(super) struct GapTile {
    pub tile: (u8, u8),
    pub point: (u8, u8),
}

impl GapTile {
    pub const PARTS: i32 = 64;
}

/// A side of a gap: a part of a building, or a wall tile.
#[derive(Clone, Copy)]
struct Side {
    part: Part,
    is_wall: bool,
}

/// The tiles of a sector that are in gaps, sorted. `buildings` must have all that lie within
/// [`Survey::gap_margin`](super::Survey::gap_margin) of it.
pub(super) fn find(
    frame: &Frame<'_>,
    walls: Walls<'_>,
    buildings: &[Part],
    open: &Bits,
) -> Vec<GapTile> {
    let sides = sides_of(frame, walls, buildings);
    if sides.is_empty() {
        return Vec::new();
    }
    let nearest = nearest_sides(frame, &sides);
    let is_closed = |&(x, y): &Tile| {
        let lines = 0..SIDE as i32;
        lines.contains(&x) && lines.contains(&y) && (open[y as usize] >> x) & 1 == 0
    };
    let mut found = Vec::new();
    let corners = (0..CORNERS as i32).flat_map(|y| (0..CORNERS as i32).map(move |x| (x, y)));
    for (x, y) in corners {
        for (end, beside) in [((x + 1, y), (x, y - 1)), ((x, y + 1), (x - 1, y))] {
            let tiles = [(x, y), beside].into_iter().filter(is_closed);
            let side_at = |(x, y): Tile| *nearest.get(y as usize)?.get(x as usize)?;
            if let Some(((_, a), (_, b))) = side_at((x, y)).zip(side_at(end))
                && a != b
                && tiles.clone().next().is_some()
                && leaves_room(frame, &sides, sides[a], sides[b])
            {
                let edge = [(x, y), end].map(|corner| frame.corner_of(corner));
                let point = axis_on(edge, sides[a].part, sides[b].part);
                if fits(frame, walls, buildings, point) {
                    found.extend(tiles.map(|tile| (tile, point)));
                }
            }
        }
    }
    found.sort_unstable();
    let by_tile = found.chunk_by(|a, b| a.0 == b.0);
    let points = Vec::from_iter(by_tile.map(|it| (it[0].0, midway(it))));
    // A passable tile is joined to all beside it, also to one that lies beyond a thin building.
    let is_sound = |&&((x, y), point): &&(Tile, Vec2)| {
        SIDES.into_iter().all(|(right, down)| {
            let tile = (x + right, y + down);
            let in_gap = points.binary_search_by_key(&tile, |it| it.0);
            let other = in_gap.map_or(frame.centre_of(tile), |index| points[index].1);
            !fits(frame, walls, buildings, other)
                || buildings.iter().all(|it| it.cast(point, other).is_none())
        })
    };
    let sound = points.iter().filter(is_sound);
    sound
        .map(|&(tile, point)| gap_tile(frame, tile, point))
        .collect()
}

/// A tile is passed midway between the points at which the axis enters and leaves it.
fn midway(crossings: &[(Tile, Vec2)]) -> Vec2 {
    let (_, first) = crossings[0];
    let (_, last) = crossings[crossings.len() - 1];
    first + (last - first) / 2
}

fn gap_tile(frame: &Frame<'_>, tile: Tile, point: Vec2) -> GapTile {
    let offset = point - frame.corner_of(tile);
    let parts = |length: Fx| {
        let parts = (length * GapTile::PARTS / frame.map.tile_size()).floor();
        parts.clamp(0, GapTile::PARTS - 1) as u8
    };
    GapTile {
        tile: (tile.0 as u8, tile.1 as u8),
        point: (parts(offset.x), parts(offset.y)),
    }
}

/// The buildings, and the faces of the walls that may form a gap, in an order that follows from
/// their shapes alone.
fn sides_of(frame: &Frame<'_>, walls: Walls<'_>, buildings: &[Part]) -> Vec<Side> {
    let map = frame.map;
    let margin = map.tile_size() * frame.survey.gap_margin();
    let near = frame.area().grown(margin);
    let mut areas = Vec::from_iter(buildings.iter().map(|it| it.bounds().grown(margin * 2)));
    if frame.survey.fits_between_corners() {
        areas = vec![near];
    }
    let mut faces = Vec::new();
    for area in areas {
        let area = Rect::between(near.nearest_to(area.min), near.nearest_to(area.max));
        walls.each(area, |min| {
            let (x, y) = map.tile_at(min);
            let mut beside = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)].into_iter();
            if beside.any(|(x, y)| !walls.is_blocked(x as u32, y as u32)) {
                faces.push(min);
            }
        });
    }
    faces.sort_unstable();
    faces.dedup();
    let face = |min| Side {
        part: Part::rect(Rect::sized(min, Vec2::splat(map.tile_size()))),
        is_wall: true,
    };
    let building = |&part| Side {
        part,
        is_wall: false,
    };
    let mut sides = Vec::from_iter(buildings.iter().map(building));
    sides.sort_unstable_by_key(|it| (it.part.core.min, it.part.core.max, it.part.radius));
    sides.extend(faces.into_iter().map(face));
    sides
}

/// By row and column of corners, the nearest side and its distance, if there is one near.
type Nearest = [[Option<(Fx, usize)>; CORNERS]; CORNERS];

fn nearest_sides(frame: &Frame<'_>, sides: &[Side]) -> Box<Nearest> {
    let margin = frame.map.tile_size() * frame.survey.gap_margin();
    let mut nearest = Box::new([[None; CORNERS]; CORNERS]);
    for (number, side) in sides.iter().enumerate() {
        let area = side.part.bounds().grown(margin);
        let (left, top) = frame.tile_at(area.min);
        let (right, bottom) = frame.tile_at(area.max);
        let lines = |first: i32, last: i32| (first + 1).max(0)..(last + 1).min(CORNERS as i32);
        for y in lines(top, bottom) {
            for x in lines(left, right) {
                let found = (side.part.distance(frame.corner_of((x, y))), number);
                let known = &mut nearest[y as usize][x as usize];
                if found.0 < margin && known.is_none_or(|known| found < known) {
                    *known = Some(found);
                }
            }
        }
    }
    nearest
}

/// Whether a unit fits between two sides. A wall counts with the tiles that touch it.
fn leaves_room(frame: &Frame<'_>, sides: &[Side], a: Side, b: Side) -> bool {
    let is_clear_of = |own: Side, other: Side| {
        let is_joined = |it: &&Side| own.is_wall && it.is_wall && it.part.meets(own.part);
        let mut joined = sides.iter().filter(is_joined);
        joined.all(|it| it.part.apart(other.part) >= frame.width)
    };
    a.part.apart(b.part) >= frame.width && is_clear_of(a, b) && is_clear_of(b, a)
}

/// The point of an edge that is as far from `a`, which is nearer to its start, as from `b`.
fn axis_on([mut start, mut end]: [Vec2; 2], a: Part, b: Part) -> Vec2 {
    for _ in 0..HALVINGS {
        let middle = start + (end - start) / 2;
        if a.distance(middle) <= b.distance(middle) {
            start = middle;
        } else {
            end = middle;
        }
    }
    start + (end - start) / 2
}

fn fits(frame: &Frame<'_>, walls: Walls<'_>, buildings: &[Part], point: Vec2) -> bool {
    // The point is only so near to the axis.
    let radius = frame.width / 2 - frame.map.tile_size() / (1 << HALVINGS);
    walls.fits(point, radius) && buildings.iter().all(|it| it.distance(point) >= radius)
}
