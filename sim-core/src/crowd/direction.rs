//! Directions and lengths from a table of inverse roots: good to 0.1%, and far cheaper than dividing.

use crate::number::scale_down;

/// A direction's length.
pub(super) const ONE: i64 = 1 << 14;

/// 2²⁰ over the root of each index and a half. Only the upper three quarters are used.
static INVERSE_ROOTS: [u32; 1024] = {
    let (mut table, mut index) = ([0; 1024], 0);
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
    let unit = [x, y].map(|part| scale_down((part << (zeros / 2)) * inverse, 33));
    // One step of Newton's method makes the length good to a few millionths.
    let rough = (x * unit[0] + y * unit[1] + ONE / 2) >> 14;
    let error = (squared as i64 - rough * rough) << (zeros / 2);
    (unit, rough + (((error >> 20) * inverse + (1 << 27)) >> 28))
}

/// The cosine between two directions.
#[inline(always)]
pub(super) fn dot(a: [i64; 2], b: [i64; 2]) -> i64 {
    scale_down(a[0] * b[0] + a[1] * b[1], 14)
}

/// A vector, shortened to about `limit` if it is longer.
#[inline(always)]
pub(super) fn at_most(vector: [i64; 2], limit: i64) -> [i64; 2] {
    let vector = vector.map(|part| part.clamp(-1 << 30, 1 << 30));
    let shortened = direction_of(vector)
        .0
        .map(|part| scale_down(part * limit, 14));
    if vector[0].pow(2) + vector[1].pow(2) <= limit.pow(2) {
        vector
    } else {
        shortened
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_is_close_to_the_exact_root_and_mirrors(x in 1..1_i64 << 30, y in 0..1_i64 << 30, shift in 0..30_u32) {
            let (x, y) = ((x >> shift).max(1), y >> shift);
            let (exact, ([a, b], length)) = ((x * x + y * y).isqrt(), direction_of([x, y]));
            prop_assert!((length - exact).abs() <= exact / 200_000 + 1);
            prop_assert!(((a * a + b * b).isqrt() - ONE).abs() <= ONE / 800);
            prop_assert_eq!(direction_of([-y, x]), ([-b, a], length));
        }
    }
}
