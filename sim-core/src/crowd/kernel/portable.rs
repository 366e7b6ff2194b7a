//! Lanes in plain Rust, which the compiler vectorises as far as the target allows.

use super::Wide;

#[derive(Clone, Copy)]
pub(super) struct Portable([i32; 4]);

impl Portable {
    #[inline(always)]
    fn zip(self, other: Self, each: impl Fn(i32, i32) -> i32) -> Self {
        Self(std::array::from_fn(|lane| {
            each(self.0[lane], other.0[lane])
        }))
    }

    #[inline(always)]
    fn zip_halves(self, other: Self, each: impl Fn(i16, i16) -> i16) -> Self {
        let (a, b): ([i16; 8], [i16; 8]) = (bytemuck::cast(self.0), bytemuck::cast(other.0));
        Self(bytemuck::cast::<[i16; 8], _>(std::array::from_fn(|half| {
            each(a[half], b[half])
        })))
    }
}

impl Wide for Portable {
    const LANES: usize = 4;

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self([value; 4])
    }

    #[inline(always)]
    fn load(from: &[i32]) -> Self {
        Self(std::array::from_fn(|lane| from[..4][lane]))
    }

    #[inline(always)]
    fn store(self, to: &mut [i32]) {
        to[..4].copy_from_slice(&self.0);
    }

    #[inline(always)]
    fn load_across(rows: &[[i32; 8]]) -> [Self; 8] {
        std::array::from_fn(|column| {
            Self([
                rows[0][column],
                rows[1][column],
                rows[2][column],
                rows[3][column],
            ])
        })
    }

    #[inline(always)]
    fn store_across(columns: [Self; 8], rows: &mut [[i32; 8]]) {
        for (lane, row) in rows[..4].iter_mut().enumerate() {
            *row = std::array::from_fn(|column| columns[column].0[lane]);
        }
    }

    #[inline(always)]
    fn bit(self) -> Self {
        self.zip(self, |number, _| 1_i32.unbounded_shl(number as u32))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, i32::wrapping_add)
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.zip(other, i32::wrapping_sub)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }

    #[inline(always)]
    fn less(self, other: Self) -> Self {
        self.zip(other, |a, b| -i32::from(a < b))
    }

    #[inline(always)]
    fn equal(self, other: Self) -> Self {
        self.zip(other, |a, b| -i32::from(a == b))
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
