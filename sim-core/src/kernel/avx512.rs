//! Sixteen lanes of AVX-512.
#![expect(
    unsafe_code,
    reason = "vector instructions need a processor that has them"
)]

use std::arch::x86_64::*;

use super::Job;
use super::avx2::{self, Avx2, align_stack, weave};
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
    assert!(is_available());
    Avx512::apart(
        #[inline(always)]
        || job.run::<Avx512>(),
    );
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
}

/// In each half by itself: interleaves single lanes, then pairs, then quarters.
#[inline(always)]
fn transpose(rows: [Avx512; 8]) -> [Avx512; 8] {
    // SAFETY: all are plain integers of one size, and this type is only used under `run`, which checks for AVX-512.
    unsafe {
        let [a, b, c, d, e, f, g, h] = std::mem::transmute::<[Avx512; 8], [__m512i; 8]>(rows);
        weave!(
            _mm512_unpacklo_epi32,
            _mm512_unpackhi_epi32,
            (a, b),
            (c, d),
            (e, f),
            (g, h)
        );
        weave!(
            _mm512_unpacklo_epi64,
            _mm512_unpackhi_epi64,
            (a, c),
            (b, d),
            (e, g),
            (f, h)
        );
        weave!(quarters::<0>, quarters::<2>, (a, e), (c, g), (b, f), (d, h));
        std::mem::transmute::<[__m512i; 8], [Avx512; 8]>([a, c, b, d, e, g, f, h])
    }
}

/// In each half, a quarter of one and then of the other. `FIRST` counts 64 bits.
#[inline(always)]
fn quarters<const FIRST: i64>(a: __m512i, b: __m512i) -> __m512i {
    // SAFETY: this is only used under `run`, which checks for AVX-512.
    unsafe {
        let places = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
        _mm512_permutex2var_epi64(a, _mm512_add_epi64(places, _mm512_set1_epi64(FIRST)), b)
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
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(
            enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx2,bmi1,bmi2,lzcnt,popcnt"
        )]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            align_stack();
            work()
        }

        // SAFETY: this type is only used under `run`, which checks for AVX-512 and the rest.
        unsafe { enabled(work) }
    }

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
        macro_rules! two_rows {
            ($($lane:literal)*) => { [$(bytemuck::cast::<_, Self>([row($lane), row($lane + 8)])),*] };
        }
        transpose(two_rows!(0 1 2 3 4 5 6 7))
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
