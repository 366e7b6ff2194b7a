//! The upright rectangle.

use super::{Fx, Vec2};
use crate::State;

/// An upright rectangle. It includes its edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub struct Rect {
    /// The top left corner.
    pub min: Vec2,
    /// The bottom right corner.
    pub max: Vec2,
}

/// A rectangle that contains nothing, and adds nothing to a union.
impl Default for Rect {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Rect {
    /// Contains nothing, and adds nothing to a union.
    pub(crate) const EMPTY: Self = Self {
        min: Vec2::splat(Fx::MAX),
        max: Vec2::from_bits(i32::MIN, i32::MIN),
    };

    /// The rectangle that holds just one point.
    #[inline(always)]
    pub(crate) const fn point(at: Vec2) -> Self {
        Self { min: at, max: at }
    }

    /// The rectangle with this top left corner and size.
    #[inline(always)]
    pub(crate) fn sized(min: Vec2, size: Vec2) -> Self {
        let max = min + size;
        Self { min, max }
    }

    /// The rectangle with these two opposite corners.
    pub fn between(a: Vec2, b: Vec2) -> Self {
        Self::point(a).union(Self::point(b))
    }

    /// The square that reaches so far from its centre.
    #[inline(always)]
    pub fn around(centre: Vec2, reach: Fx) -> Self {
        Self::point(centre).grown(reach)
    }

    /// Larger by `margin` on every side.
    #[must_use]
    #[inline(always)]
    pub fn grown(self, margin: Fx) -> Self {
        Self {
            min: self.min - Vec2::splat(margin),
            max: self.max + Vec2::splat(margin),
        }
    }

    /// The smallest rectangle that holds both.
    #[must_use]
    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: Vec2::new(self.min.x.min(other.min.x), self.min.y.min(other.min.y)),
            max: Vec2::new(self.max.x.max(other.max.x), self.max.y.max(other.max.y)),
        }
    }

    /// Whether the two share a point.
    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        (self.min.x <= other.max.x)
            & (other.min.x <= self.max.x)
            & (self.min.y <= other.max.y)
            & (other.min.y <= self.max.y)
    }

    /// Whether it holds a point.
    #[inline(always)]
    pub fn contains(self, point: Vec2) -> bool {
        self.meets(Self::point(point))
    }

    /// Its point that is nearest to another.
    #[inline(always)]
    pub fn nearest_to(self, point: Vec2) -> Vec2 {
        point.clamp_to(self.min, self.max)
    }
}
