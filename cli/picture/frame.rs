//! Which part of the map a picture shows.

use phalanx_sim::World;
use phalanx_sim::limits::MAP_SIDE;
use tiny_skia::{Point, Rect};

use super::canvas::{number, point};
use super::tracks::Tracks;

/// The margin around the action: this share of its longer side, and this many units more.
const MARGIN: (f32, f32) = (0.04, 4.0);
/// A frame is widened until its longer side is at most this many times its shorter.
const LONGEST_ASPECT: f32 = 2.5;
/// A frame that would cover this share of the map becomes the whole map.
const NEARLY_ALL: f32 = 0.6;

pub(super) fn parse(text: &str) -> Result<Rect, String> {
    let numbers: Result<Vec<f32>, _> = text.split(',').map(|part| part.trim().parse()).collect();
    let within = |least: f32, value: f32| (least..=MAP_SIDE as f32).contains(&value);
    match numbers.as_deref() {
        Ok(&[x, y, width, height])
            if within(0.0, x) && within(0.0, y) && within(1.0, width) && within(1.0, height) =>
        {
            Rect::from_xywh(x, y, width, height)
        }
        _ => None,
    }
    .ok_or_else(|| format!("write four numbers up to {MAP_SIDE}, with sides of at least 1"))
}

/// Around the units, their trails and their marks.
pub(super) fn around_action(world: &World, tracks: &Tracks) -> Rect {
    let units = world.bodies().flat_map(|body| {
        let at = point(body.position());
        let radius = number(body.radius());
        [-radius, radius].map(|reach| at + Point::from_xy(reach, reach))
    });
    let size = world.setup().map.size();
    let map = [size.x, size.y].map(number);
    // Inside out, until there is a place.
    let (mut low, mut high) = (map, [0.0_f32; 2]);
    for at in units.chain(tracks.places()) {
        low = [low[0].min(at.x), low[1].min(at.y)];
        high = [high[0].max(at.x), high[1].max(at.y)];
    }
    if low[0] > high[0] {
        (low, high) = (high, low);
    }
    fit(low, high, map)
}

fn fit(low: [f32; 2], high: [f32; 2], map: [f32; 2]) -> Rect {
    let action = [0, 1].map(|axis| high[axis] - low[axis]);
    let longer = action[0].max(action[1]);
    let margins = 2.0 * (MARGIN.0 * longer + MARGIN.1);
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
