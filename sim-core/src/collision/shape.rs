//! Shapes, and the one geometry that serves them all: a circle and a rectangle are both rounded boxes.

use serde::{Deserialize, Serialize};

use crate::{Body, Fx, Rect, State, Vec2};

/// A part of a [`Collider`](crate::Collider), placed from its body's centre. Nothing rotates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, State, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub enum Shape {
    /// A disc.
    Circle {
        /// Its centre.
        #[serde(default)]
        offset: Vec2,
        /// Its radius.
        radius: Fx,
    },
    /// An upright rectangle.
    Rect {
        /// Its centre.
        #[serde(default)]
        offset: Vec2,
        /// Its width and height.
        size: Vec2,
    },
}

/// All points within `radius` of a rectangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub core: Rect,
    pub radius: Fx,
}

impl Shape {
    pub(super) fn at(self, centre: Vec2) -> Part {
        match self {
            Self::Circle { offset, radius } => Part::disc(centre + offset, radius),
            Self::Rect { offset, size } => {
                Part::rect(Rect::sized(centre + offset - size / 2, size))
            }
        }
    }
}

impl Part {
    #[inline(always)]
    pub fn disc(centre: Vec2, radius: Fx) -> Self {
        Self {
            core: Rect::point(centre),
            radius,
        }
    }

    #[inline(always)]
    pub fn rect(core: Rect) -> Self {
        let radius = Fx::ZERO;
        Self { core, radius }
    }

    #[inline(always)]
    pub fn bounds(self) -> Rect {
        self.core.grown(self.radius)
    }

    /// The shortest offset from the other's core to this one's.
    #[inline(always)]
    fn gap(self, other: Self) -> Vec2 {
        let ahead = self.core.min - other.core.max;
        let behind = self.core.max - other.core.min;
        Vec2::ZERO.clamp_to(ahead, behind)
    }

    /// Whether the two share a point.
    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        self.gap(other)
            .is_within(self.radius + other.radius, Vec2::ZERO)
    }

    /// The distance from a point, rounded down; zero inside.
    #[inline]
    pub fn distance(self, point: Vec2) -> Fx {
        (self.gap(Self::disc(point, Fx::ZERO)).length() - self.radius).max(Fx::ZERO)
    }

    /// The distance to another, rounded down; negative or zero if they meet.
    pub fn apart(self, other: Self) -> Fx {
        self.gap(other).length() - self.radius - other.radius
    }

    /// The shortest move that takes it out of another. `sign` chooses between two that are as short.
    pub fn escape(self, other: Self, sign: i32) -> Option<Vec2> {
        let gap = self.gap(other);
        let reach = self.radius + other.radius;
        if gap != Vec2::ZERO {
            return self
                .meets(other)
                .then(|| gap.with_length(reach - gap.length()));
        }
        let forward = other.core.max - self.core.min + Vec2::splat(reach);
        let back = other.core.min - self.core.max - Vec2::splat(reach);
        let shorter = |forward: Fx, back: Fx| {
            if (forward, -sign) < (-back, 0) {
                forward
            } else {
                back
            }
        };
        let (x, y) = (shorter(forward.x, back.x), shorter(forward.y, back.y));
        Some(if x.abs() <= y.abs() {
            Vec2::new(x, Fx::ZERO)
        } else {
            Vec2::new(Fx::ZERO, y)
        })
    }

    /// The least and greatest x that it covers between two heights, not counting its very edge.
    pub fn span(self, top: Fx, bottom: Fx) -> Option<(Fx, Fx)> {
        let off = (self.core.min.y - bottom).max(top - self.core.max.y);
        let half = (self.radius.wide().pow(2) - off.wide().max(0).pow(2))
            .max(0)
            .isqrt();
        let half = Fx::saturating(half);
        (off < self.radius).then(|| (self.core.min.x - half, self.core.max.x + half - Fx::STEP))
    }

    /// How far along a segment it is first touched, with the whole way as 2³².
    pub fn cast(self, from: Vec2, to: Vec2) -> Option<u64> {
        let Rect { min, max } = self.core;
        if min == max {
            return cast_disc(min, self.radius, from, to);
        }
        // Only circles and plain rectangles are made, so there are no rounded corners to try.
        cast_rect(self.bounds(), from, to)
    }
}

/// The end of a segment, as [`Part::cast`] measures it.
pub(crate) const WHOLE_WAY: u64 = 1 << 32;

fn cast_disc(centre: Vec2, radius: Fx, from: Vec2, to: Vec2) -> Option<u64> {
    if from.is_within(radius, centre) {
        return Some(0);
    }
    let [dx, dy] = (to - from).wide().map(i128::from);
    let [x, y] = (centre - from).wide().map(i128::from);
    let squared = dx * dx + dy * dy;
    let along = x * dx + y * dy;
    let across = x * dy - y * dx;
    let room = squared * i128::from(radius.wide().pow(2)) - across * across;
    if along <= 0 || room < 0 {
        return None;
    }
    let fraction = ((along - room.isqrt()) << 32) / squared;
    u64::try_from(fraction)
        .ok()
        .filter(|&fraction| fraction <= WHOLE_WAY)
}

fn cast_rect(rect: Rect, from: Vec2, to: Vec2) -> Option<u64> {
    let step = (to - from).wide();
    let low = (rect.min - from).wide();
    let high = (rect.max - from).wide();
    let mut enter = 0;
    let mut leave = WHOLE_WAY as i64;
    for axis in 0..2 {
        if step[axis] == 0 {
            (low[axis] <= 0 && 0 <= high[axis]).then_some(())?;
        } else {
            let [a, b] =
                [low[axis], high[axis]].map(|edge| (edge << 32).saturating_div(step[axis]));
            enter = enter.max(a.min(b));
            leave = leave.min(a.max(b));
        }
    }
    (enter <= leave).then_some(enter as u64)
}

/// What a body takes up: its collider's shapes, or else its disc.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outline<'a> {
    pub at: Vec2,
    pub radius: Fx,
    pub shapes: &'a [Shape],
}

impl<'a> Outline<'a> {
    #[inline(always)]
    pub fn of(body: &Body, shapes: &'a [Shape]) -> Self {
        Self {
            at: body.position,
            radius: body.radius,
            shapes,
        }
    }

    #[inline(always)]
    pub fn parts(self) -> impl Iterator<Item = Part> + 'a {
        let part = move |index: usize| match self.shapes.get(index) {
            Some(shape) => shape.at(self.at),
            None => Part::disc(self.at, self.radius),
        };
        (0..self.shapes.len().max(1)).map(part)
    }

    #[inline]
    pub fn bounds(self) -> Rect {
        self.parts()
            .fold(Rect::EMPTY, |bounds, part| bounds.union(part.bounds()))
    }

    #[inline(always)]
    pub fn meets(self, other: Part) -> bool {
        if self.shapes.is_empty() {
            let [x, y] = self.at.wide();
            let [near_x, near_y] = other.core.nearest_to(self.at).wide();
            let squared = (x - near_x).unsigned_abs().pow(2) + (y - near_y).unsigned_abs().pow(2);
            return squared <= (self.radius + other.radius).wide().pow(2) as u64;
        }
        self.parts().any(|part| part.meets(other))
    }

    #[inline]
    pub fn distance(self, point: Vec2) -> Fx {
        self.parts()
            .fold(Fx::MAX, |least, part| least.min(part.distance(point)))
    }

    #[inline]
    pub fn cast(self, from: Vec2, to: Vec2) -> Option<u64> {
        self.parts().filter_map(|part| part.cast(from, to)).min()
    }
}
