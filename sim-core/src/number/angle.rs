//! The fixed-point angle, with its sine, cosine and arctangent.

use std::fmt;
use std::ops::{Add, Neg, Sub};

use serde::{Deserialize, Serialize};

use super::{Fx, Vec2, scale_near};
use crate::State;

/// The series are summed with so many bits of fraction, which leaves 14 to spare for an [`Fx`].
const BITS: u32 = 30;
const ONE: i64 = 1 << BITS;
/// Half of pi, in those bits.
const HALF_PI: i64 = 1_686_629_713;
/// The tangent of a sixteenth of a turn, in those bits. The arctangent's series is used up to it.
const TAN_SIXTEENTH: i64 = 444_758_426;
const QUARTER: u32 = 1 << 30;

/// A direction, or a turn from one direction to another. Zero points along x, to the right, and a
/// quarter turn along y, downward. It wraps around, so there is one value for each direction.
///
/// Text formats write it in degrees.
///
/// ```
/// use phalanx_sim::{Angle, Fx, Vec2};
///
/// let ramp = Angle::degrees(Fx::int(30));
/// assert_eq!(ramp.sin(), Fx::ratio(1, 2));
/// assert_eq!(Vec2::int(0, 7).angle(), Angle::QUARTER);
/// assert_eq!((-ramp).to_degrees(), Fx::int(330));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, State, Serialize, Deserialize)]
#[serde(from = "Fx", into = "Fx")]
pub struct Angle(u32);

impl Angle {
    /// To the right.
    pub const ZERO: Self = Self(0);
    /// Downward.
    pub const QUARTER: Self = Self(QUARTER);
    /// To the left.
    pub const HALF: Self = Self(2 * QUARTER);

    /// From any number of degrees.
    pub const fn degrees(degrees: Fx) -> Self {
        Self(((degrees.wide() << 16) + 180).div_euclid(360) as u32)
    }

    /// In degrees, from 0 up to 360.
    pub const fn to_degrees(self) -> Fx {
        let bits = scale_near(self.0 as i64 * 360, 16) % (360 << 16);
        Fx::from_bits(bits as i32)
    }

    /// From its bits, of which a whole turn has 2³².
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// Its bits, of which a whole turn has 2³².
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The sine, to within one [step](Fx::STEP).
    pub fn sin(self) -> Fx {
        let quadrant = self.0 / QUARTER;
        let within = self.0 % QUARTER;
        let rising = quadrant.is_multiple_of(2);
        let size = quarter_sine(if rising { within } else { QUARTER - within });
        if quadrant < 2 { size } else { -size }
    }

    /// The cosine, to within one [step](Fx::STEP).
    pub fn cos(self) -> Fx {
        (self + Self::QUARTER).sin()
    }

    /// The vector of length 1 that points this way.
    pub fn direction(self) -> Vec2 {
        Vec2::new(self.cos(), self.sin())
    }

    /// The direction of the vector (x, y), to within a millionth of a degree. That of zero is zero.
    pub fn atan2(y: Fx, x: Fx) -> Self {
        let across = x.wide().abs();
        let down = y.wide().abs();
        let slope = (across.min(down) << BITS) / across.max(down).max(1);
        let mut angle = Self(octant_arctangent(slope));
        if down > across {
            angle = Self::QUARTER - angle;
        }
        if x < Fx::ZERO {
            angle = Self::HALF - angle;
        }
        if y < Fx::ZERO { -angle } else { angle }
    }

    /// How far apart two directions are, the short way round. It is at most [`HALF`](Self::HALF).
    pub const fn apart(self, other: Self) -> Self {
        Self(self.turn_to(other).unsigned_abs())
    }

    /// Turned toward another direction the short way round, but by no more than `most`.
    #[must_use]
    pub fn toward(self, other: Self, most: Self) -> Self {
        let most = i64::from(most.0);
        let turn = i64::from(self.turn_to(other)).clamp(-most, most);
        Self(self.0.wrapping_add(turn as u32))
    }

    /// The direction that lies a `part` of the short way to another.
    #[must_use]
    pub fn lerp(self, other: Self, part: Fx) -> Self {
        let turn = scale_near(i64::from(self.turn_to(other)) * part.wide(), 16);
        Self(self.0.wrapping_add(turn as u32))
    }

    const fn turn_to(self, other: Self) -> i32 {
        other.0.wrapping_sub(self.0).cast_signed()
    }
}

/// The sine of up to a quarter turn, by its Taylor series.
fn quarter_sine(bits: u32) -> Fx {
    let radians = (i64::from(bits) * HALF_PI) >> BITS;
    let squared = (radians * radians) >> BITS;
    let sum = [12 * 13, 10 * 11, 8 * 9, 6 * 7, 4 * 5, 2 * 3]
        .into_iter()
        .fold(ONE, |sum, divisor| {
            ONE - ((sum * squared) >> BITS) / divisor
        });
    Fx::from_bits(scale_near(radians * sum, 2 * BITS - 16) as i32)
}

/// The angle of a slope from 0 to 1, by Gregory's series around zero or around an eighth of a turn.
fn octant_arctangent(slope: i64) -> u32 {
    let (base, rest) = if slope > TAN_SIXTEENTH {
        (QUARTER / 2, ((slope - ONE) << BITS) / (slope + ONE))
    } else {
        (0, slope)
    };
    let squared = (rest * rest) >> BITS;
    let sum = (0..10).rev().fold(0, |sum, term| {
        ONE / (2 * term + 1) - ((sum * squared) >> BITS)
    });
    base.wrapping_add((rest * sum / HALF_PI) as u32)
}

impl Add for Angle {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Angle {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl Neg for Angle {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.wrapping_neg())
    }
}

impl From<Fx> for Angle {
    fn from(degrees: Fx) -> Self {
        Self::degrees(degrees)
    }
}

impl From<Angle> for Fx {
    fn from(angle: Angle) -> Self {
        angle.to_degrees()
    }
}

impl fmt::Display for Angle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}°", self.to_degrees())
    }
}
