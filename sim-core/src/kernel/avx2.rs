//! Eight lanes of AVX2.
#![expect(
    unsafe_code,
    reason = "vector instructions need a processor that has them"
)]

use std::arch::x86_64::*;

use super::Job;
use super::lanes::{Lanes, Wide, lanes};

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
}

pub(super) fn run(job: impl Job) {
    assert!(is_available());
    Avx2::apart(
        #[inline(always)]
        || job.run::<Avx2>(),
    );
}

/// Aligns the caller's stack. Otherwise the registers that it spills may straddle lines of the
/// cache.
#[inline(always)]
pub(super) fn align_stack() {
    #[repr(align(64))]
    struct Line(#[expect(dead_code, reason = "it gives the type a size")] u8);

    let mut line = Line(0);
    std::hint::black_box(&mut line);
}

/// Only for use under [`run`], or under a kernel that checks for as much.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Avx2(__m256i);

/// Replaces each two registers by their low and their high parts, interleaved.
macro_rules! weave {
    ($low:expr, $high:expr, $(($a:ident, $b:ident)),*) => { $(let ($a, $b) = ($low($a, $b), $high($a, $b));)* };
}

pub(super) use weave;

/// Interleaves single lanes, then pairs, then halves.
#[inline(always)]
fn transpose(
    [
        Avx2(a),
        Avx2(b),
        Avx2(c),
        Avx2(d),
        Avx2(e),
        Avx2(f),
        Avx2(g),
        Avx2(h),
    ]: [Avx2; 8],
) -> [Avx2; 8] {
    // SAFETY: this type is only used under `run`, which checks for AVX2.
    unsafe {
        weave!(
            _mm256_unpacklo_epi32,
            _mm256_unpackhi_epi32,
            (a, b),
            (c, d),
            (e, f),
            (g, h)
        );
        weave!(
            _mm256_unpacklo_epi64,
            _mm256_unpackhi_epi64,
            (a, c),
            (b, d),
            (e, g),
            (f, h)
        );
        weave!(
            _mm256_permute2x128_si256::<0x20>,
            _mm256_permute2x128_si256::<0x31>,
            (a, e),
            (c, g),
            (b, f),
            (d, h)
        );
        [
            Avx2(a),
            Avx2(c),
            Avx2(b),
            Avx2(d),
            Avx2(e),
            Avx2(g),
            Avx2(f),
            Avx2(h),
        ]
    }
}

/// For each set of lanes, their numbers, a byte each.
static KEPT: [u64; 256] = {
    let mut table = [0; 256];
    let mut set = 1_usize;
    while set < 256 {
        table[set] = table[set & (set - 1)] << 8 | set.trailing_zeros() as u64;
        set += 1;
    }
    table
};

macro_rules! vector {
    ($own:ident, $other:ident, |$a:ident, $b:ident| $value:expr) => {{
        let ($a, $b) = ($own.0, $other.0);
        // SAFETY: this type is only used under `run`, which checks for AVX2.
        Self(unsafe { $value })
    }};
}

lanes! {
    Avx2, vector, |a, b|
    operators {
        Add.add = _mm256_add_epi32(a, b);
        Sub.sub = _mm256_sub_epi32(a, b);
        Mul.mul = _mm256_mullo_epi32(a, b);
        BitAnd.bitand = _mm256_and_si256(a, b);
        BitOr.bitor = _mm256_or_si256(a, b);
        BitXor.bitxor = _mm256_xor_si256(a, b);
        Shl.shl = _mm256_sllv_epi32(a, b);
        Shr.shr = _mm256_srav_epi32(a, b);
    }
    methods {
        less = _mm256_cmpgt_epi32(b, a);
        equal = _mm256_cmpeq_epi32(a, b);
        min = _mm256_min_epi32(a, b);
        max = _mm256_max_epi32(a, b);
    }

    #[inline(always)]
    fn count(self) -> usize {
        self.set().count_ones() as usize
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self(bytemuck::cast([value; 8]))
    }
}

impl Avx2 {
    /// A bit for each lane in which a test holds.
    #[inline(always)]
    fn set(self) -> u8 {
        // SAFETY: this type is only used under `run`, which checks for AVX2.
        unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(self.0)) as u8 }
    }
}

impl Wide for Avx2 {
    const LANES: usize = 8;

    #[inline(always)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            align_stack();
            work()
        }

        // SAFETY: this type is only used under `run`, which checks for AVX2 and the rest.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn load(from: &[i32]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&from[..8]))
    }

    #[inline(always)]
    fn store(self, to: &mut [i32]) {
        to[..8].copy_from_slice(&bytemuck::cast::<_, [i32; 8]>(self.0));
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
        ];
        transpose(bytemuck::cast(rows))
    }

    #[inline(always)]
    fn prefetch(address: usize) {
        // SAFETY: a prefetch reads nothing, and never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)) }
    }

    #[inline(always)]
    fn kept(self, test: Self) -> Self {
        let numbers = KEPT[usize::from(test.set())] as i64;
        // SAFETY: this type is only used under `run`, which checks for AVX2.
        Self(unsafe {
            _mm256_permutevar8x32_epi32(self.0, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(numbers)))
        })
    }

    #[inline(always)]
    fn add_pairs(self, other: Self) -> Self {
        vector!(self, other, |a, b| _mm256_add_epi16(a, b))
    }

    #[inline(always)]
    fn sub_pairs(self, other: Self) -> Self {
        vector!(self, other, |a, b| _mm256_sub_epi16(a, b))
    }

    #[inline(always)]
    fn dot_pairs(self, other: Self) -> Self {
        vector!(self, other, |a, b| _mm256_madd_epi16(a, b))
    }
}
