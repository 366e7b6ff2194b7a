//! Lanes in plain Rust, which the compiler vectorises as far as the target allows.

use super::lanes::{Lanes, Wide, lanes, plain_lanes};

#[derive(Clone, Copy)]
pub(super) struct Portable([i32; 4]);

impl Portable {
    #[inline(always)]
    fn zip(self, other: Self, each: impl Fn(i32, i32) -> i32) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        Self([each(a, e), each(b, f), each(c, g), each(d, h)])
    }

    #[inline(always)]
    fn zip_halves(self, other: Self, each: impl Fn(i16, i16) -> i16) -> Self {
        let (a, b): ([i16; 8], [i16; 8]) = (bytemuck::cast(self.0), bytemuck::cast(other.0));
        Self(bytemuck::cast::<[i16; 8], _>(std::array::from_fn(|half| {
            each(a[half], b[half])
        })))
    }
}

macro_rules! zipped {
    ($own:ident, $other:ident, |$a:ident, $b:ident| $value:expr) => {
        $own.zip($other, |$a, $b| $value)
    };
}

plain_lanes! {
    Portable, zipped,

    #[inline(always)]
    fn count(self) -> usize {
        self.0.iter().sum::<i32>().unsigned_abs() as usize
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self([value; 4])
    }

    #[inline(always)]
    fn bit_length(self) -> Self {
        self.zip(self, |value, _| 32 - value.leading_zeros() as i32)
    }
}

impl Wide for Portable {
    const LANES: usize = 4;

    #[inline(always)]
    fn load(from: &[i32]) -> Self {
        Self(std::array::from_fn(|lane| from[..4][lane]))
    }

    #[inline(always)]
    fn store(self, to: &mut [i32]) {
        to[..4].copy_from_slice(&self.0);
    }

    #[inline(always)]
    fn load_across(row: impl Fn(usize) -> [i32; 8]) -> [Self; 8] {
        let (a, b, c, d) = (row(0), row(1), row(2), row(3));
        std::array::from_fn(|column| Self([a[column], b[column], c[column], d[column]]))
    }

    #[inline(always)]
    fn add_pairs(self, other: Self) -> Self {
        self.zip_halves(other, i16::wrapping_add)
    }

    #[inline(always)]
    fn sub_pairs(self, other: Self) -> Self {
        self.zip_halves(other, i16::wrapping_sub)
    }

    #[inline(always)]
    fn dot_pairs(self, other: Self) -> Self {
        self.zip(other, |a, b| {
            (i32::from(a as i16) * i32::from(b as i16)).wrapping_add((a >> 16) * (b >> 16))
        })
    }
}
