//! Directions and lengths from a table of inverse roots: good to 0.1%, and far cheaper than dividing.

use crate::number::{scale_down, scale_near};

/// A direction's length.
pub(super) const ONE: i64 = 1 << 14;

/// 2²⁰ over the root of each index and a half. Only the upper three quarters are used.
static INVERSE_ROOTS: [u32; 1024] = {
    let mut table = [0; 1024];
    let mut index = 0;
    while index < 1024 {
        table[index] = ((1_u64 << 41) / (2 * index as u64 + 1)).isqrt() as u32;
        index += 1;
    }
    table
};

/// The direction and length of a vector whose parts are at most 2³⁰. Zero gives zero.
#[inline(always)]
pub(super) fn direction_of([x, y]: [i64; 2]) -> ([i64; 2], i64) {
    let squared = (x * x + y * y) as u64;
    // An even shift brings the top ten bits to the front, and halves to a whole shift of the root.
    let zeros = (squared | 1).leading_zeros() & !1;
    let inverse = i64::from(INVERSE_ROOTS[((squared << zeros) >> 54) as usize]);
    let scale = inverse << (zeros / 2);
    let unit = [scale_near(x * scale, 33), scale_near(y * scale, 33)];
    // One step of Newton's method makes the length good to a few millionths.
    let rough = dot([x, y], unit);
    let error = (squared as i64 - rough * rough) << (zeros / 2);
    (unit, rough + scale_near((error >> 20) * inverse, 28))
}

/// The part of a vector that lies along a direction.
#[inline(always)]
pub(super) fn dot(a: [i64; 2], b: [i64; 2]) -> i64 {
    scale_near(a[0] * b[0] + a[1] * b[1], 14)
}

/// A vector, shortened to about `limit` if it is longer.
#[inline(always)]
pub(super) fn at_most([x, y]: [i64; 2], limit: i64) -> [i64; 2] {
    let (x, y) = (x.clamp(-1 << 30, 1 << 30), y.clamp(-1 << 30, 1 << 30));
    if x * x + y * y <= limit * limit {
        return [x, y];
    }
    let ([x, y], _) = direction_of([x, y]);
    [scale_down(x * limit, 14), scale_down(y * limit, 14)]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_direction_is_close_to_the_exact_root_and_mirrors(x in 1..1_i64 << 30, y in 0..1_i64 << 30, shift in 0..30_u32) {
            let (x, y) = ((x >> shift).max(1), y >> shift);
            let exact = (x * x + y * y).isqrt();
            let ([a, b], length) = direction_of([x, y]);
            prop_assert!((length - exact).abs() <= exact / 200_000 + 1);
            prop_assert!(((a * a + b * b).isqrt() - ONE).abs() <= ONE / 800);
            let ([c, d], mirrored) = direction_of([-y, x]);
            prop_assert!((c + b).abs() <= 1 && d == a && (mirrored - length).abs() <= exact / 200_000 + 1);
        }
    }
}
