//! The vector kernels: one scan, written over a thin wide type, and the choice of width at run time.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

use std::fmt;
use std::str::FromStr;

/// The most lanes that any kernel has.
pub(super) const MOST_LANES: usize = 16;

/// Lanes of 32 bits. A "pair" operation sees each lane as two halves of 16.
pub(super) trait Wide: Copy {
    const LANES: usize;

    fn splat(value: i32) -> Self;
    /// From the start of a slice that is long enough.
    fn load(from: &[i32]) -> Self;
    fn store(self, to: &mut [i32]);

    /// Lane `i` of the results comes from row `i`.
    fn load_across(rows: &[[i32; 8]]) -> [Self; 8];
    /// Row `i` comes from lane `i` of the columns.
    fn store_across(columns: [Self; 8], rows: &mut [[i32; 8]]);

    /// The bit with this number; none outside 0 to 31.
    fn bit(self) -> Self;

    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    /// All ones where it is less.
    fn less(self, other: Self) -> Self;
    /// All ones where it is equal.
    fn equal(self, other: Self) -> Self;

    fn add_pairs(self, other: Self) -> Self;
    fn sub_pairs(self, other: Self) -> Self;
    /// The halves multiplied and summed.
    fn dot_pairs(self, other: Self) -> Self;
}

/// Work that is compiled once for each kernel. `run` and all that it calls with `W` must be
/// `#[inline(always)]`, or they are compiled without the kernel's instructions.
pub(super) trait Job {
    fn run<W: Wide>(self);
}

/// The instructions that the crowd step uses. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// The fastest that the processor has.
    #[default]
    Auto,
    /// Plain Rust.
    Portable,
    /// x86-64 with AVX2.
    Avx2,
    /// x86-64 with AVX-512.
    Avx512,
    /// 64-bit Arm.
    Neon,
}

const NAMES: [(Kernel, &str); 5] = [
    (Kernel::Auto, "auto"),
    (Kernel::Portable, "portable"),
    (Kernel::Avx2, "avx2"),
    (Kernel::Avx512, "avx512"),
    (Kernel::Neon, "neon"),
];

impl Kernel {
    /// The kernels that can run here, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        NAMES
            .into_iter()
            .map(|(kernel, _)| kernel)
            .filter(|kernel| kernel.is_available())
    }

    fn is_available(self) -> bool {
        match self {
            Self::Portable => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => avx2::is_available(),
            _ => false,
        }
    }

    pub(crate) fn best() -> Self {
        Self::available().last().unwrap_or(Self::Portable)
    }

    pub(crate) fn resolve(self) -> Option<Self> {
        if self == Self::Auto {
            Some(Self::best())
        } else {
            self.is_available().then_some(self)
        }
    }

    pub(super) fn run(self, job: impl Job) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => avx2::run(job),
            _ => job.run::<portable::Portable>(),
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}

/// A name that is no kernel's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no kernel {0:?}; there are auto, portable, avx2, avx512 and neon")]
pub struct UnknownKernel(String);

impl FromStr for Kernel {
    type Err = UnknownKernel;

    fn from_str(name: &str) -> Result<Self, UnknownKernel> {
        let found = NAMES
            .into_iter()
            .find(|(_, known)| known.eq_ignore_ascii_case(name));
        found
            .map(|(kernel, _)| kernel)
            .ok_or_else(|| UnknownKernel(name.into()))
    }
}
