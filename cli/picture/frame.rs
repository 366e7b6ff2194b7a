//! Which part of the map a picture shows.

use phalanx_replay::Figure;
use tiny_skia::{Point, Rect};

use super::canvas::{number, point};
use super::knowledge::Knowledge;
use super::tracks::Tracks;

/// The margin around the action is this share of its longer side, plus [`LEAST_MARGIN`].
const MARGIN_SHARE: f32 = 0.04;
/// The margin around a single point, in world units.
const LEAST_MARGIN: f32 = 4.0;
/// A frame is widened until its longer side is at most this many times its shorter.
const LONGEST_ASPECT: f32 = 2.5;
/// A frame that would cover this share of the map becomes the whole map.
const NEARLY_ALL: f32 = 0.6;

/// The frame around the units, their trails and their crosses, and the remembered buildings.
pub(super) fn around_action(
    figures: impl Iterator<Item = Figure>,
    knowledge: &Knowledge,
    tracks: &Tracks,
) -> Rect {
    let units = figures.filter(|figure| figure.domain.is_some() && knowledge.shows(figure));
    let discs = units.map(|unit| (unit.position, unit.radius));
    let remembered = knowledge.remembered.iter();
    let discs = discs.chain(remembered.map(|it| (it.position(), it.radius)));
    let units = discs.flat_map(|(position, radius)| {
        let at = point(position);
        let radius = number(radius);
        [-radius, radius].map(|reach| at + Point::from_xy(reach, reach))
    });
    let size = knowledge.map.size();
    let map = [size.x, size.y].map(number);
    // The bounds are inside out until they hold a point. Without any, the whole map is shown.
    let mut low = map;
    let mut high = [0.0_f32; 2];
    for at in units.chain(tracks.points()) {
        low = [low[0].min(at.x), low[1].min(at.y)];
        high = [high[0].max(at.x), high[1].max(at.y)];
    }
    if low[0] > high[0] {
        std::mem::swap(&mut low, &mut high);
    }
    fit(low, high, map)
}

fn fit(low: [f32; 2], high: [f32; 2], map: [f32; 2]) -> Rect {
    let action = [0, 1].map(|axis| high[axis] - low[axis]);
    let longer = action[0].max(action[1]);
    let margins = 2.0 * (MARGIN_SHARE * longer + LEAST_MARGIN);
    let shortest = (longer + margins) / LONGEST_ASPECT;
    let mut sides = [0, 1].map(|axis| (action[axis] + margins).max(shortest).min(map[axis]));
    let mut corner = [0, 1].map(|axis| {
        ((low[axis] + high[axis] - sides[axis]) / 2.0).clamp(0.0, map[axis] - sides[axis])
    });
    if sides[0] * sides[1] >= NEARLY_ALL * map[0] * map[1] {
        corner = [0.0; 2];
        sides = map;
    }
    Rect::from_xywh(corner[0], corner[1], sides[0], sides[1]).expect("it lies within the map")
}
