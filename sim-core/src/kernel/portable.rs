//! Four lanes of whatever vectors every processor of the build's target has, or else of plain integers.

use bytemuck::cast;
use wide::{i16x8, i32x4};

use super::lanes::{Lanes, Wide, lanes, on_inner};

#[derive(Clone, Copy)]
pub(super) struct Portable(i32x4);

impl Portable {
    #[inline(always)]
    fn halves(self) -> i16x8 {
        cast(self.0)
    }
}

lanes! {
    Portable, on_inner, |a, b|
    operators {
        Add.add = a + b;
        Sub.sub = a - b;
        Mul.mul = a * b;
        BitAnd.bitand = a & b;
        BitOr.bitor = a | b;
        BitXor.bitxor = a ^ b;
        Shl.shl = a << b;
        Shr.shr = a >> b;
    }
    methods {
        less = a.simd_lt(b);
        equal = a.simd_eq(b);
        min = a.min(b);
        max = a.max(b);
    }

    #[inline(always)]
    fn count(self) -> usize {
        self.0.reduce_add().unsigned_abs() as usize
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self(i32x4::splat(value))
    }

    #[inline(always)]
    fn floored(self, bits: i32) -> Self {
        Self(self.0 >> bits)
    }

    #[inline(always)]
    fn bit_length(self) -> Self {
        Self(self.0.to_array().map(|lane| 32 - lane.leading_zeros() as i32).into())
    }
}

impl Wide for Portable {
    const LANES: usize = 4;

    #[inline(always)]
    fn load(from: &[i32]) -> Self {
        Self(bytemuck::pod_read_unaligned(bytemuck::cast_slice(
            &from[..4],
        )))
    }

    #[inline(always)]
    fn store(self, to: &mut [i32]) {
        to[..4].copy_from_slice(&self.0.to_array());
    }

    #[inline(always)]
    fn load_across(row: impl Fn(usize) -> [i32; 8]) -> [Self; 8] {
        let [a, b, c, d]: [[i32x4; 2]; 4] = cast([row(0), row(1), row(2), row(3)]);
        let low = i32x4::transpose([a[0], b[0], c[0], d[0]]);
        let high = i32x4::transpose([a[1], b[1], c[1], d[1]]);
        cast::<_, [i32x4; 8]>([low, high]).map(Self)
    }

    #[inline(always)]
    fn add_pairs(self, other: Self) -> Self {
        Self(cast(self.halves() + other.halves()))
    }

    #[inline(always)]
    fn sub_pairs(self, other: Self) -> Self {
        Self(cast(self.halves() - other.halves()))
    }

    #[inline(always)]
    fn dot_pairs(self, other: Self) -> Self {
        if cfg!(any(target_feature = "sse2", target_feature = "simd128")) {
            Self(self.halves().dot(other.halves()))
        } else {
            Self(wrapping_dot(self.0, other.0))
        }
    }
}

/// Without vectors, the library's own sum panics where a build checks for overflow.
#[inline(always)]
fn wrapping_dot(a: i32x4, b: i32x4) -> i32x4 {
    (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dot_product_without_vectors_keeps_signs_and_wraps() {
        let a = cast([3, 4, -3, 4, i16::MAX, i16::MIN, i16::MIN, i16::MIN]);
        let b = cast([5, 6, 5, -6, i16::MAX, i16::MAX, i16::MIN, i16::MIN]);
        assert_eq!(wrapping_dot(a, b).to_array(), [39, -39, -32767, i32::MIN]);
    }
}
