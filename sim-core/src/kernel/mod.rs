//! The vector kernels: one source over thin wide types, and the choice of width at run time.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod lanes;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
mod portable;

use std::fmt;
use std::str::FromStr;

pub(crate) use lanes::{Lane, Lanes, MOST_LANES, Wide};

/// Work that is compiled once for each kernel. `run` must be `#[inline(always)]`.
pub(crate) trait Job {
    fn run<W: Wide>(self);
}

/// The instructions that the crowd step and flow fields use. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// The fastest that the processor has.
    #[default]
    Auto,
    /// Only the instructions that the build may assume, such as SSE2 on x86-64.
    Portable,
    /// x86-64 with AVX2.
    Avx2,
    /// x86-64 with AVX-512. `Auto` picks it from Ice Lake and Zen 4 on. Older Xeons slow down for it.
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
    /// The kernels that can run here, narrowest first.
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
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => avx512::is_available(),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Self::Neon => true,
            _ => false,
        }
    }

    /// Whether it is known to beat the narrower ones on a processor like this.
    fn is_proven(self) -> bool {
        match self {
            // No older processor has VBMI2.
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => is_x86_feature_detected!("avx512vbmi2"),
            _ => true,
        }
    }

    pub(crate) fn best() -> Self {
        Self::available()
            .filter(|kernel| kernel.is_proven())
            .last()
            .unwrap_or(Self::Portable)
    }

    pub(crate) fn resolve(self) -> Option<Self> {
        if self == Self::Auto {
            Some(Self::best())
        } else {
            self.is_available().then_some(self)
        }
    }

    pub(crate) fn run(self, job: impl Job) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => avx2::run(job),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => avx512::run(job),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Self::Neon => job.run::<neon::Neon>(),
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Rows of random words, on which each operation must do in every lane what it does in one.
    struct Compare([[i32; 8]; MOST_LANES]);

    #[inline(always)]
    fn operations<L: Lanes>([a, b, c, ..]: [L; 8]) -> [L; 14] {
        let by = c & L::splat(31);
        [
            a + b,
            a - b,
            a * b,
            a & b,
            a | b,
            a ^ b,
            a << by,
            a >> by,
            a.less(b),
            (a & L::splat(1)).equal(b & L::splat(1)),
            a.min(b),
            a.max(b),
            (a.field(0, 30) >> by).bit_length(),
            a.truncated(3),
        ]
    }

    impl Job for Compare {
        #[inline(always)]
        fn run<W: Wide>(self) {
            let rows = &self.0[..W::LANES];
            let columns = W::load_across(|lane| self.0[lane]);
            let [a, b, ..] = columns;
            let found = operations(columns).map(W::spilled);
            let pairs = [a.add_pairs(b), a.sub_pairs(b), a.dot_pairs(b)].map(W::spilled);
            for (lane, row) in rows.iter().enumerate() {
                assert_eq!(columns.map(|column| column.spilled()[lane]), *row);
                assert_eq!(
                    found.map(|lanes| Lane(lanes[lane])),
                    operations(row.map(Lane))
                );
                let [[a, b], [c, d]]: [[i16; 2]; 2] = bytemuck::cast([row[0], row[1]]);
                let [sum, difference]: [i32; 2] = bytemuck::cast([
                    a.wrapping_add(c),
                    b.wrapping_add(d),
                    a.wrapping_sub(c),
                    b.wrapping_sub(d),
                ]);
                let dot = (i32::from(a) * i32::from(c)).wrapping_add(i32::from(b) * i32::from(d));
                assert_eq!(pairs.map(|lanes| lanes[lane]), [sum, difference, dot]);
            }
            let kept: Vec<i32> = rows
                .iter()
                .filter(|row| row[1] < 0)
                .map(|row| row[0])
                .collect();
            assert_eq!(
                a.kept(b.is_negative()).spilled()[..b.is_negative().count()],
                kept
            );
        }
    }

    proptest! {
        #[test]
        fn every_kernel_does_in_each_lane_what_plain_integers_do(rows: [[i32; 8]; MOST_LANES]) {
            Kernel::available().for_each(|kernel| kernel.run(Compare(rows)));
        }
    }
}
