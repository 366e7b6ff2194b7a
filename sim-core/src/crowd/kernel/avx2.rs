//! Eight lanes of AVX2.
#![expect(
    unsafe_code,
    reason = "vector instructions need a processor that has them"
)]

use std::arch::x86_64::*;

use super::{Job, Wide};

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
}

pub(super) fn run(job: impl Job) {
    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
    fn enabled(job: impl Job) {
        job.run::<Avx2>();
    }

    assert!(is_available());
    // SAFETY: the processor has these features, as just checked.
    unsafe { enabled(job) }
}

/// Private, so the only way to it is [`run`].
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Avx2(__m256i);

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
    macro_rules! weave {
        ($low:expr, $high:expr, $(($a:ident, $b:ident)),*) => { $(let ($a, $b) = ($low($a, $b), $high($a, $b));)* };
    }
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

macro_rules! binary {
    ($($function:ident($a:ident, $b:ident) = $call:expr;)*) => {$(
        #[inline(always)]
        fn $function(self, other: Self) -> Self {
            let ($a, $b) = (self.0, other.0);
            // SAFETY: this type is only used under `run`, which checks for AVX2.
            Self(unsafe { $call })
        }
    )*};
}

impl Wide for Avx2 {
    const LANES: usize = 8;

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self(bytemuck::cast([value; 8]))
    }

    #[inline(always)]
    fn load(from: &[i32]) -> Self {
        Self(bytemuck::pod_read_unaligned(bytemuck::cast_slice(
            &from[..8],
        )))
    }

    #[inline(always)]
    fn store(self, to: &mut [i32]) {
        to[..8].copy_from_slice(&bytemuck::cast::<_, [i32; 8]>(self.0));
    }

    #[inline(always)]
    fn load_across(rows: &[[i32; 8]]) -> [Self; 8] {
        transpose(bytemuck::pod_read_unaligned(bytemuck::cast_slice(
            &rows[..8],
        )))
    }

    #[inline(always)]
    fn store_across(columns: [Self; 8], rows: &mut [[i32; 8]]) {
        rows[..8].copy_from_slice(&bytemuck::cast::<_, [[i32; 8]; 8]>(transpose(columns)));
    }

    #[inline(always)]
    fn bit(self) -> Self {
        // SAFETY: this type is only used under `run`, which checks for AVX2.
        Self(unsafe { _mm256_sllv_epi32(Self::splat(1).0, self.0) })
    }

    binary! {
        add(a, b) = _mm256_add_epi32(a, b);
        sub(a, b) = _mm256_sub_epi32(a, b);
        and(a, b) = _mm256_and_si256(a, b);
        less(a, b) = _mm256_cmpgt_epi32(b, a);
        equal(a, b) = _mm256_cmpeq_epi32(a, b);
        add_pairs(a, b) = _mm256_add_epi16(a, b);
        sub_pairs(a, b) = _mm256_sub_epi16(a, b);
        dot_pairs(a, b) = _mm256_madd_epi16(a, b);
    }
}
