//! Sixteen lanes of AVX-512.
#![expect(
    unsafe_code,
    reason = "vector instructions need a processor that has them"
)]

use std::arch::x86_64::*;

use super::Job;
use super::avx2::{self, Avx2};
use super::lanes::{Lanes, Wide, lanes};

pub(super) fn is_available() -> bool {
    avx2::is_available()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512cd")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
}

pub(super) fn run(job: impl Job) {
    #[target_feature(
        enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx2,bmi1,bmi2,lzcnt,popcnt"
    )]
    fn enabled(job: impl Job) {
        job.run::<Avx512>();
    }

    assert!(is_available());
    // SAFETY: the processor has these features, as just checked.
    unsafe { enabled(job) }
}

/// Private, so the only way to it is [`run`].
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Avx512([i32; 16]);

macro_rules! vector {
    ($own:ident, $other:ident, |$a:ident, $b:ident| $value:expr) => {{
        let ($a, $b) = ($own.register(), $other.register());
        // SAFETY: this type is only used under `run`, which checks for AVX-512.
        unsafe { std::mem::transmute::<__m512i, Self>($value) }
    }};
}

impl Avx512 {
    #[inline(always)]
    fn register(self) -> __m512i {
        // SAFETY: both are 64 bytes of plain integers.
        unsafe { std::mem::transmute::<Self, __m512i>(self) }
    }

    /// A bit for each lane in which a test holds.
    #[inline(always)]
    fn set(self) -> __mmask16 {
        // SAFETY: this type is only used under `run`, which checks for AVX-512.
        unsafe { _mm512_movepi32_mask(self.register()) }
    }

    #[inline(always)]
    fn joined(low: Avx2, high: Avx2) -> Self {
        bytemuck::cast([low, high])
    }
}

lanes! {
    Avx512, vector, |a, b|
    operators {
        Add.add = _mm512_add_epi32(a, b);
        Sub.sub = _mm512_sub_epi32(a, b);
        Mul.mul = _mm512_mullo_epi32(a, b);
        BitAnd.bitand = _mm512_and_si512(a, b);
        BitOr.bitor = _mm512_or_si512(a, b);
        BitXor.bitxor = _mm512_xor_si512(a, b);
        Shl.shl = _mm512_sllv_epi32(a, b);
        Shr.shr = _mm512_srav_epi32(a, b);
    }
    methods {
        less = _mm512_movm_epi32(_mm512_cmplt_epi32_mask(a, b));
        equal = _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b));
        min = _mm512_min_epi32(a, b);
        max = _mm512_max_epi32(a, b);
    }

    #[inline(always)]
    fn count(self) -> usize {
        self.set().count_ones() as usize
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self([value; 16])
    }

    #[inline(always)]
    fn bit_length(self) -> Self {
        let whole = Self::splat(32);
        vector!(self, whole, |a, b| _mm512_sub_epi32(b, _mm512_lzcnt_epi32(a)))
    }
}

impl Wide for Avx512 {
    const LANES: usize = 16;

    #[inline(always)]
    fn load(from: &[i32]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&from[..16]))
    }

    #[inline(always)]
    fn store(self, to: &mut [i32]) {
        to[..16].copy_from_slice(&self.0);
    }

    #[inline(always)]
    fn load_across(row: impl Fn(usize) -> [i32; 8]) -> [Self; 8] {
        let (low, high) = (
            Avx2::load_across(&row),
            Avx2::load_across(
                #[inline(always)]
                |lane| row(lane + 8),
            ),
        );
        std::array::from_fn(|column| Self::joined(low[column], high[column]))
    }

    #[inline(always)]
    fn prefetch(address: usize) {
        Avx2::prefetch(address);
    }

    #[inline(always)]
    fn kept(self, test: Self) -> Self {
        vector!(self, test, |a, b| _mm512_maskz_compress_epi32(
            _mm512_movepi32_mask(b),
            a
        ))
    }

    #[inline(always)]
    fn add_pairs(self, other: Self) -> Self {
        vector!(self, other, |a, b| _mm512_add_epi16(a, b))
    }

    #[inline(always)]
    fn sub_pairs(self, other: Self) -> Self {
        vector!(self, other, |a, b| _mm512_sub_epi16(a, b))
    }

    #[inline(always)]
    fn dot_pairs(self, other: Self) -> Self {
        vector!(self, other, |a, b| _mm512_madd_epi16(a, b))
    }
}
