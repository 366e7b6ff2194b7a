//! The fixed-point number.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use fixed::types::I16F16;

use super::scale_down;
use crate::State;
use crate::state::{DecodeError, Layout, LayoutId, Layouts, Notes, Reader, Visitor};

/// A number from -32,768 to just under 32,768, in steps of 1/65,536.
///
/// Arithmetic saturates and rounds toward zero, alike in debug and release builds. Dividing by
/// zero saturates too.
///
/// ```
/// use phalanx_sim::Fx;
///
/// assert_eq!(Fx::int(3) * Fx::ratio(1, 2), Fx::ratio(3, 2));
/// assert_eq!(Fx::ratio(9, 4).sqrt(), Fx::ratio(3, 2));
/// assert_eq!(Fx::int(30_000) * Fx::int(2), Fx::MAX);
/// assert_eq!(-Fx::STEP * Fx::ratio(1, 2), Fx::ZERO);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, bytemuck::NoUninit)]
#[repr(transparent)]
pub struct Fx(pub(super) I16F16);

/// Compares the bits, which compiles to one comparison.
impl Ord for Fx {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        self.to_bits().cmp(&other.to_bits())
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::from_bits(self.to_bits().max(other.to_bits()))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::from_bits(self.to_bits().min(other.to_bits()))
    }
}

impl PartialOrd for Fx {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Fx {
    /// Zero.
    pub const ZERO: Self = Self(I16F16::ZERO);
    /// One.
    pub const ONE: Self = Self(I16F16::ONE);
    /// The smallest step, 1/65,536.
    pub const STEP: Self = Self(I16F16::DELTA);
    /// The greatest number.
    pub const MAX: Self = Self(I16F16::MAX);

    /// A whole number.
    pub const fn int(value: i32) -> Self {
        Self::saturating((value as i64) << 16)
    }

    /// A fraction.
    pub const fn ratio(numerator: i32, denominator: i32) -> Self {
        match ((numerator as i64) << 16).checked_div(denominator as i64) {
            Some(bits) => Self::saturating(bits),
            None => Self::saturating((numerator.signum() as i64) << 32),
        }
    }

    /// So many 65,536ths.
    #[inline(always)]
    pub const fn from_bits(bits: i32) -> Self {
        Self(I16F16::from_bits(bits))
    }

    /// The number in 65,536ths.
    #[inline(always)]
    pub const fn to_bits(self) -> i32 {
        self.0.to_bits()
    }

    #[inline(always)]
    pub(crate) const fn wide(self) -> i64 {
        self.to_bits() as i64
    }

    #[inline(always)]
    pub(crate) const fn saturating(bits: i64) -> Self {
        Self::from_bits(if bits > i32::MAX as i64 {
            i32::MAX
        } else if bits < i32::MIN as i64 {
            i32::MIN
        } else {
            bits as i32
        })
    }

    /// The greatest whole number that is no greater.
    pub const fn floor(self) -> i32 {
        self.to_bits() >> 16
    }

    /// The magnitude.
    #[must_use]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The square root; zero for a negative number.
    #[must_use]
    pub fn sqrt(self) -> Self {
        Self(self.0.checked_sqrt().unwrap_or_default())
    }

    /// The number that lies a `part` of the way to another. It is exact for 0 and for 1.
    #[must_use]
    pub fn lerp(self, other: Self, part: Self) -> Self {
        let way = i128::from(other.wide() - self.wide()) * i128::from(part.wide());
        Self::saturating(self.wide() + (way / (1 << 16)) as i64)
    }
}

impl Add for Fx {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Fx {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Fx {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Mul for Fx {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::saturating(scale_down(self.wide() * other.wide(), 16))
    }
}

impl Div for Fx {
    type Output = Self;
    #[inline]
    fn div(self, other: Self) -> Self {
        Self::ratio(self.to_bits(), other.to_bits())
    }
}

impl Mul<i32> for Fx {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: i32) -> Self {
        Self(self.0.saturating_mul_int(factor))
    }
}

impl Div<i32> for Fx {
    type Output = Self;
    #[inline(always)]
    fn div(self, divisor: i32) -> Self {
        match self.wide().checked_div(divisor.into()) {
            Some(bits) => Self::saturating(bits),
            None => self / Self::ZERO,
        }
    }
}

impl AddAssign for Fx {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Fx {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// The shortest decimal that reads back as the same number.
impl fmt::Display for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Text that is no decimal, or one that an [`Fx`] can't hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseFxError(fixed::ParseFixedError);

/// From a decimal, to the nearest step.
impl std::str::FromStr for Fx {
    type Err = ParseFxError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self).map_err(ParseFxError)
    }
}

impl fmt::Debug for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl State for Fx {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.fixed(*self);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        i32::read(reader).map(Self::from_bits)
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        layouts.define::<Self>(|_| (Layout::Fixed, Notes::default()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Fx;

    proptest! {
        #[test]
        fn rounding_is_the_same_on_both_sides_of_zero(a in -(1 << 22)..1 << 22, b in 1 << 10..1 << 22) {
            let (a, b) = (Fx::from_bits(a), Fx::from_bits(b));
            prop_assert_eq!(-a * b, -(a * b));
            prop_assert_eq!(-a / b, -(a / b));
            prop_assert_eq!(-a / 7, -(a / 7));
        }
    }

    #[test]
    fn overflow_and_division_by_zero_saturate() {
        let min = Fx::from_bits(i32::MIN);
        assert_eq!(Fx::MAX + Fx::ONE, Fx::MAX);
        assert_eq!(min - Fx::ONE, min);
        assert_eq!(-min, Fx::MAX);
        assert_eq!(min / -1, Fx::MAX);
        assert_eq!(Fx::ONE / Fx::ZERO, Fx::MAX);
        assert_eq!(-Fx::ONE / 0, min);
        assert_eq!(Fx::ZERO / Fx::ZERO, Fx::ZERO);
    }
}
