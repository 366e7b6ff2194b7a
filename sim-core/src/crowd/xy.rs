//! A vector in each lane, with its direction and length in 32 bits.

use std::ops::{Add, Mul, Sub};

use crate::Vec2;
use crate::body::Heading;
use crate::kernel::{Lane, Lanes};

/// A direction's length.
pub(super) const UNIT: i32 = 1 << 14;

/// A parabola within 4% of the inverse root from 0.22 to 1.06, with 1 as 2¹⁴.
const INVERSE_ROOT: [i32; 3] = [44_660, -55_580, 27_340];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Xy<L> {
    pub x: L,
    pub y: L,
}

macro_rules! by_axis {
    ($($(#[$doc:meta])* $method:ident($argument:ty);)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $method(self, argument: $argument) -> Self {
            Self::new(self.x.$method(argument), self.y.$method(argument))
        }
    )*};
}

impl<L: Lanes> Xy<L> {
    #[inline(always)]
    pub fn new(x: L, y: L) -> Self {
        Self { x, y }
    }

    /// The vector whose parts are the two 16-bit halves of a lane.
    #[inline(always)]
    pub fn unpacked(pair: L) -> Self {
        Self::new((pair << L::splat(16)).floored(16), pair.floored(16))
    }

    #[inline(always)]
    pub fn packed(self) -> L {
        (self.x & L::splat(0xffff)) | (self.y << L::splat(16))
    }

    by_axis! {
        floored(i32);
        rounded(i32);
        truncated(i32);
        within(L);
        negated_if(L);
    }

    /// Itself where a test holds, and else another.
    #[inline(always)]
    pub fn only_if(self, test: L, otherwise: Self) -> Self {
        Self::new(
            test.select(self.x, otherwise.x),
            test.select(self.y, otherwise.y),
        )
    }

    /// A quarter turn to the right.
    #[inline(always)]
    pub fn turned(self) -> Self {
        Self::new(L::splat(0) - self.y, self.x)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.x * other.x + self.y * other.y
    }

    /// For parts of up to 2²⁸: the direction, good to 0.3%, and the length, good to 0.02% and rather too long.
    #[inline(always)]
    pub fn direction(self) -> (Self, L) {
        let n = L::splat;
        let x = self.x.abs();
        let y = self.y.abs();
        // Shifted so that its rough length takes 15 bits.
        let excess = (x.max(y) + (x.min(y) * n(3)).floored(3)).bit_length() - n(15);
        let up = (n(0) - excess).max(n(0));
        let down = excess.max(n(0));
        let short = Self::new((x << up) >> down, (y << up) >> down);
        let squared = short.dot(short);

        // Each of the two estimates is bettered by one step of Newton's method.
        let s = squared.floored(16);
        let [a, b, c] = INVERSE_ROOT;
        let guess = n(a) + ((n(b) + (n(c) * s).floored(14)) * s).floored(14);
        let inverse =
            (guess * (n(3 << 28) - (guess * guess).floored(14) * s).floored(14)).floored(15);
        let unit = (short * inverse).rounded(15);
        let rough = short.dot(unit).floored(14);
        let length = rough + ((squared - rough * rough).floored(8) * inverse).floored(22) + n(2);

        let unit = Self::new(
            unit.x.negated_if(self.x.is_negative()),
            unit.y.negated_if(self.y.is_negative()),
        );
        (unit, (length << down) >> up)
    }
}

impl<L: Lanes> Add for Xy<L> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl<L: Lanes> Sub for Xy<L> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl<L: Lanes> Mul<L> for Xy<L> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

impl From<Vec2> for Xy<Lane> {
    #[inline(always)]
    fn from(vector: Vec2) -> Self {
        Self::new(Lane(vector.x.to_bits()), Lane(vector.y.to_bits()))
    }
}

impl From<Heading> for Xy<Lane> {
    #[inline(always)]
    fn from(heading: Heading) -> Self {
        Self::new(Lane(heading.x.into()), Lane(heading.y.into()))
    }
}

impl From<Xy<Lane>> for Vec2 {
    #[inline(always)]
    fn from(vector: Xy<Lane>) -> Self {
        Self::from_bits(vector.x.0, vector.y.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(5000))]

        #[test]
        fn a_direction_is_close_to_the_exact_one_and_mirrors(x in 1..=1_i32 << 28, y in 0..=1_i32 << 28, shift in 0..28) {
            let vector = Xy::new(Lane(Ord::max(x >> shift, 1)), Lane(y >> shift));
            let exact = Vec2::from(vector).length().to_bits();
            let (unit, Lane(length)) = vector.direction();
            prop_assert!((exact - exact / 10_000 - 1..=exact + exact / 5000 + 1).contains(&length), "{length} for {exact}");
            prop_assert!((UNIT - UNIT / 300..=UNIT + 3).contains(&unit.dot(unit).0.isqrt()));
            prop_assert_eq!(vector.turned().direction(), (unit.turned(), Lane(length)));
        }
    }
}
