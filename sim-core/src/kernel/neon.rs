//! Eight lanes of NEON, in two registers, of which it has enough.
#![expect(
    unsafe_code,
    reason = "vector instructions are unsafe to call from code without their feature"
)]

use std::arch::aarch64::*;

use super::lanes::{Lanes, Wide, lanes};

#[derive(Clone, Copy)]
pub(super) struct Neon([int32x4_t; 2]);

macro_rules! vector {
    ($own:ident, $other:ident, |$a:ident, $b:ident| $value:expr) => {{
        // SAFETY: this module is only built for targets that always have NEON.
        let half = |$a: int32x4_t, $b: int32x4_t| unsafe { $value };
        Self([half($own.0[0], $other.0[0]), half($own.0[1], $other.0[1])])
    }};
}

lanes! {
    Neon, vector, |a, b|
    operators {
        Add.add = vaddq_s32(a, b);
        Sub.sub = vsubq_s32(a, b);
        Mul.mul = vmulq_s32(a, b);
        BitAnd.bitand = vandq_s32(a, b);
        BitOr.bitor = vorrq_s32(a, b);
        BitXor.bitxor = veorq_s32(a, b);
        Shl.shl = vshlq_s32(a, b);
        Shr.shr = vshlq_s32(a, vnegq_s32(b));
    }
    methods {
        less = vreinterpretq_s32_u32(vcltq_s32(a, b));
        equal = vreinterpretq_s32_u32(vceqq_s32(a, b));
        min = vminq_s32(a, b);
        max = vmaxq_s32(a, b);
    }

    #[inline(always)]
    fn count(self) -> usize {
        // SAFETY: this module is only built for targets that always have NEON.
        unsafe { vaddvq_s32(vaddq_s32(self.0[0], self.0[1])) }.unsigned_abs() as usize
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self::load(&[value; 8])
    }

    #[inline(always)]
    fn bit_length(self) -> Self {
        let whole = Self::splat(32);
        vector!(self, whole, |a, b| vsubq_s32(b, vclzq_s32(a)))
    }
}

/// Four rows of four, turned into columns.
#[inline(always)]
fn transpose([a, b, c, d]: [int32x4_t; 4]) -> [int32x4_t; 4] {
    // SAFETY: this module is only built for targets that always have NEON.
    unsafe {
        let (low, high) = (
            [vzip1q_s32(a, c), vzip1q_s32(b, d)],
            [vzip2q_s32(a, c), vzip2q_s32(b, d)],
        );
        [
            vzip1q_s32(low[0], low[1]),
            vzip2q_s32(low[0], low[1]),
            vzip1q_s32(high[0], high[1]),
            vzip2q_s32(high[0], high[1]),
        ]
    }
}

impl Wide for Neon {
    const LANES: usize = 8;

    #[inline(always)]
    fn load(from: &[i32]) -> Self {
        let from = &from[..8];
        // SAFETY: each reads four numbers of the slice.
        Self(unsafe { [vld1q_s32(from.as_ptr()), vld1q_s32(from[4..].as_ptr())] })
    }

    #[inline(always)]
    fn store(self, to: &mut [i32]) {
        let (low, high) = to[..8].split_at_mut(4);
        // SAFETY: each writes the four numbers of its slice.
        unsafe {
            vst1q_s32(low.as_mut_ptr(), self.0[0]);
            vst1q_s32(high.as_mut_ptr(), self.0[1]);
        }
    }

    #[inline(always)]
    fn load_across(row: impl Fn(usize) -> [i32; 8]) -> [Self; 8] {
        let rows = [
            row(0),
            row(1),
            row(2),
            row(3),
            row(4),
            row(5),
            row(6),
            row(7),
        ]
        .map(|row| Self::load(&row));
        let quarter = |lanes: usize, half: usize| {
            transpose(std::array::from_fn(|lane| rows[lanes + lane].0[half]))
        };
        let quarters = [
            [quarter(0, 0), quarter(4, 0)],
            [quarter(0, 1), quarter(4, 1)],
        ];
        std::array::from_fn(|column| Self(quarters[column / 4].map(|quarter| quarter[column % 4])))
    }

    #[inline(always)]
    fn add_pairs(self, other: Self) -> Self {
        vector!(self, other, |a, b| vreinterpretq_s32_s16(vaddq_s16(
            vreinterpretq_s16_s32(a),
            vreinterpretq_s16_s32(b)
        )))
    }

    #[inline(always)]
    fn sub_pairs(self, other: Self) -> Self {
        vector!(self, other, |a, b| vreinterpretq_s32_s16(vsubq_s16(
            vreinterpretq_s16_s32(a),
            vreinterpretq_s16_s32(b)
        )))
    }

    #[inline(always)]
    fn dot_pairs(self, other: Self) -> Self {
        vector!(self, other, |a, b| {
            let a = vreinterpretq_s16_s32(a);
            let b = vreinterpretq_s16_s32(b);
            vpaddq_s32(
                vmull_s16(vget_low_s16(a), vget_low_s16(b)),
                vmull_high_s16(a, b),
            )
        })
    }
}
