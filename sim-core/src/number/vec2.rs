//! The fixed-point vector.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use super::{Angle, Fx, scale_near};
use crate::State;

/// A point or an offset. X runs right and y down. Text formats write it as a pair.
///
/// ```
/// use phalanx_sim::{Fx, Vec2};
///
/// let offset = Vec2::int(300, 400);
/// assert_eq!(offset.length(), Fx::int(500));
/// assert_eq!(offset.at_most(Fx::int(600)), offset);
/// assert_eq!(offset.with_length(Fx::int(5)), Vec2::int(3, 4));
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, State, Serialize, Deserialize,
)]
#[serde(from = "(Fx, Fx)", into = "(Fx, Fx)")]
#[derive(bytemuck::NoUninit)]
#[repr(C)]
pub struct Vec2 {
    /// To the right.
    pub x: Fx,
    /// Downward.
    pub y: Fx,
}

impl Vec2 {
    /// The origin.
    pub const ZERO: Self = Self::int(0, 0);

    /// From its parts.
    #[inline(always)]
    pub const fn new(x: Fx, y: Fx) -> Self {
        Self { x, y }
    }

    /// From whole numbers.
    pub const fn int(x: i32, y: i32) -> Self {
        Self::new(Fx::int(x), Fx::int(y))
    }

    #[inline(always)]
    pub(crate) const fn from_bits(x: i32, y: i32) -> Self {
        Self::new(Fx::from_bits(x), Fx::from_bits(y))
    }

    #[inline(always)]
    pub(crate) const fn wide(self) -> [i64; 2] {
        [self.x.wide(), self.y.wide()]
    }

    /// The vector of two numbers in `Fx` bits, which must fit 32 bits.
    #[inline(always)]
    pub(crate) const fn narrow([x, y]: [i64; 2]) -> Self {
        Self::from_bits(x as i32, y as i32)
    }

    /// The exact squared length, in units of 2⁻³². As an [`Fx`] it would overflow at 181.
    #[inline(always)]
    pub const fn length_squared(self) -> u64 {
        self.x.wide().pow(2) as u64 + self.y.wide().pow(2) as u64
    }

    /// The length, rounded down.
    #[inline]
    pub const fn length(self) -> Fx {
        Fx::saturating(self.length_squared().isqrt() as i64)
    }

    /// The distance between two points.
    #[inline]
    pub fn distance(self, other: Self) -> Fx {
        (other - self).length()
    }

    /// Whether another point is no farther than `range`. Exact, and cheaper than a distance.
    #[inline]
    pub fn is_within(self, range: Fx, of: Self) -> bool {
        range >= Fx::ZERO && (of - self).length_squared() <= range.wide().pow(2) as u64
    }

    /// The dot product. Like all arithmetic on [`Fx`] it saturates, which two vectors can make it
    /// do from a length of 182.
    #[inline]
    pub fn dot(self, other: Self) -> Fx {
        let across = self.x.wide() * other.x.wide();
        let down = self.y.wide() * other.y.wide();
        Fx::saturating(across.saturating_add(down) / (1 << 16))
    }

    /// The point that lies a `part` of the way to another. It is exact for 0 and for 1.
    #[must_use]
    pub fn lerp(self, other: Self, part: Fx) -> Self {
        Self::new(self.x.lerp(other.x, part), self.y.lerp(other.y, part))
    }

    /// The direction in which it points. That of zero is [`Angle::ZERO`].
    pub fn angle(self) -> Angle {
        Angle::atan2(self.y, self.x)
    }

    /// Turned by an angle, from x toward y. It is exact for quarter turns.
    #[must_use]
    pub fn rotated(self, angle: Angle) -> Self {
        let [cos, sin] = angle.direction().wide();
        let [x, y] = self.wide();
        let part = |sum: i64| Fx::saturating(scale_near(sum, 16));
        Self::new(part(x * cos - y * sin), part(x * sin + y * cos))
    }

    /// The same direction with another length. Zero stays zero.
    #[must_use]
    #[inline]
    pub fn with_length(self, length: Fx) -> Self {
        let own = self.length_squared().isqrt().max(1) as i64;
        let scale = |part: Fx| Fx::saturating(part.wide() * length.wide() / own);
        Self::new(scale(self.x), scale(self.y))
    }

    /// Shortened to `limit` if it is longer.
    #[must_use]
    #[inline]
    pub fn at_most(self, limit: Fx) -> Self {
        if self.is_within(limit, Self::ZERO) {
            self
        } else {
            self.with_length(limit)
        }
    }

    /// The nearest point of the rectangle between two corners.
    #[must_use]
    #[inline(always)]
    pub fn clamp_to(self, min: Self, max: Self) -> Self {
        Self::new(self.x.min(max.x).max(min.x), self.y.min(max.y).max(min.y))
    }

    /// The nearest point of the segment between two others.
    #[must_use]
    pub fn nearest_on_segment(self, from: Self, to: Self) -> Self {
        let along = to - from;
        let offset = self - from;
        let whole = i128::from(along.length_squared()).max(1);
        let dot = i128::from(offset.x.wide() * along.x.wide())
            + i128::from(offset.y.wide() * along.y.wide());
        let part = |side: Fx| {
            Fx::from_bits((i128::from(side.wide()) * dot.clamp(0, whole) / whole) as i32)
        };
        from + Self::new(part(along.x), part(along.y))
    }

    /// The same value on both axes.
    #[inline(always)]
    pub const fn splat(value: Fx) -> Self {
        Self::new(value, value)
    }
}

macro_rules! by_axis {
    ($trait:ident, $function:ident, $other:ty, |$name:ident| $x:expr, $y:expr) => {
        impl $trait<$other> for Vec2 {
            type Output = Self;
            #[inline(always)]
            fn $function(self, $name: $other) -> Self {
                Self::new(self.x.$function($x), self.y.$function($y))
            }
        }
    };
}

by_axis!(Add, add, Vec2, |other| other.x, other.y);
by_axis!(Sub, sub, Vec2, |other| other.x, other.y);
by_axis!(Mul, mul, Fx, |factor| factor, factor);
by_axis!(Mul, mul, i32, |factor| factor, factor);
by_axis!(Div, div, Fx, |divisor| divisor, divisor);
by_axis!(Div, div, i32, |divisor| divisor, divisor);

impl Neg for Vec2 {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}

impl AddAssign for Vec2 {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vec2 {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl From<(Fx, Fx)> for Vec2 {
    fn from((x, y): (Fx, Fx)) -> Self {
        Self { x, y }
    }
}

impl From<Vec2> for (Fx, Fx) {
    fn from(vector: Vec2) -> Self {
        (vector.x, vector.y)
    }
}

impl fmt::Display for Vec2 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}
