//! The shortest ways for a disc, on a grid four times as fine as the map. It shares nothing with the engine.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use phalanx_sim::Vec2;

use super::drawing::{Drawing, SIDE, real};

/// A way counts if it leaves so much room on either side.
pub const MARGIN: f64 = 0.3;
const FINE: i32 = 4;
const POINTS: i32 = SIDE as i32 * FINE;
/// The lengths of a straight and a diagonal step.
const STRAIGHT: u32 = 70;
const DIAGONAL: u32 = 99;

/// By point of the grid, the length of the way to one goal.
pub struct Distances(Vec<Option<u32>>);

fn index((x, y): (i32, i32)) -> Option<usize> {
    let lines = 0..POINTS;
    (lines.contains(&x) && lines.contains(&y)).then_some((y * POINTS + x) as usize)
}

fn in_units(length: u32) -> f64 {
    f64::from(length) / f64::from(STRAIGHT) / f64::from(FINE)
}

fn nearest(point: Vec2) -> (i32, i32) {
    ((point.x * FINE).floor(), (point.y * FINE).floor())
}

/// By point of the grid, whether a disc fits there.
fn room(drawing: &Drawing, radius: f64) -> Vec<bool> {
    let mut fits = vec![true; (POINTS * POINTS) as usize];
    // A wall is a square with no radius, and a disc is one with no side.
    let mut cover = |[left, top]: [f64; 2], side: f64, reach: f64| {
        let lines = |low: f64| {
            let fine = f64::from(FINE);
            ((low - reach) * fine) as i32 - 1..=((low + side + reach) * fine) as i32
        };
        let off = |line: i32, low: f64| {
            let part = (f64::from(line) + 0.5) / f64::from(FINE);
            part - part.clamp(low, low + side)
        };
        for (x, y) in lines(top).flat_map(|y| lines(left).map(move |x| (x, y))) {
            let squared = off(x, left).powi(2) + off(y, top).powi(2);
            if let Some(index) = index((x, y)).filter(|_| squared < reach * reach) {
                fits[index] = false;
            }
        }
    };
    let tiles = (-1..=SIDE as i32).flat_map(|y| (-1..=SIDE as i32).map(move |x| (x, y)));
    for (x, y) in tiles {
        if drawing.scene.setup.map.is_blocked(x as u32, y as u32) {
            cover([x.into(), y.into()], 1.0, radius);
        }
    }
    for &(at, size) in &drawing.discs {
        cover([real(at.x), real(at.y)], 0.0, real(size) + radius);
    }
    fits
}

impl Distances {
    /// The ways that are no longer than a bound.
    pub fn to(drawing: &Drawing, goal: Vec2, radius: f64, longest: f64) -> Self {
        let mut is_open = room(drawing, radius);
        let mut lengths = vec![None; is_open.len()];
        let mut offered = vec![u32::MAX; is_open.len()];
        let mut frontier = BinaryHeap::from([Reverse((0, nearest(goal)))]);
        while let Some(Reverse((length, (x, y)))) = frontier.pop() {
            let here = index((x, y)).unwrap();
            if !std::mem::take(&mut is_open[here]) || in_units(length) > longest {
                continue;
            }
            lengths[here] = Some(length);
            for (dx, dy) in (0..9).map(|it| (it % 3 - 1, it / 3 - 1)) {
                let next = (x + dx, y + dy);
                let length = length + if dx * dy == 0 { STRAIGHT } else { DIAGONAL };
                if let Some(it) = index(next).filter(|&it| is_open[it] && length < offered[it]) {
                    offered[it] = length;
                    frontier.push(Reverse((length, next)));
                }
            }
        }
        Self(lengths)
    }

    /// The length of the way from a point, or from one next to it on the grid.
    pub fn from(&self, point: Vec2) -> Option<f64> {
        let (x, y) = nearest(point);
        let around = (0..9).filter_map(|it| index((x + it % 3 - 1, y + it / 3 - 1)));
        let least = around.filter_map(|it| self.0[it]).min()?;
        Some(in_units(least))
    }
}
