//! The thin types that the crowd's rules and the solver of flow fields are written over, once for every width.
//!
//! All arithmetic wraps, and a test gives all ones for true. Whatever takes these types, closures too,
//! must be `#[inline(always)]`, or it is compiled without the kernel's instructions. [`Wide::apart`] starts a new function with them.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

/// The most lanes that any kernel has.
pub(crate) const MOST_LANES: usize = 16;

/// Lanes of 32 signed bits. A shift is by 0 to 31, and to the right it keeps the sign.
pub(crate) trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<Output = Self>
    + Shr<Output = Self>
{
    fn splat(value: i32) -> Self;
    fn less(self, other: Self) -> Self;
    fn equal(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// In how many lanes a test holds.
    fn count(self) -> usize;

    /// The bits that a number takes which isn't negative.
    #[inline(always)]
    fn bit_length(self) -> Self {
        let mut rest = self;
        let mut length = Self::splat(0);
        for bits in [16, 8, 4, 2, 1] {
            let by = Self::splat((1 << bits) - 1).less(rest) & Self::splat(bits);
            rest = rest >> by;
            length = length + by;
        }
        length + rest
    }

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::splat(-1)
    }

    /// Takes `yes` in the lanes where this test holds, and `no` in the others.
    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        (self & yes) | (self.not() & no)
    }

    /// Negated where a test holds.
    #[inline(always)]
    fn negated_if(self, test: Self) -> Self {
        (self ^ test) - test
    }

    #[inline(always)]
    fn is_negative(self) -> Self {
        self.floored(31)
    }

    #[inline(always)]
    fn is_zero(self) -> Self {
        self.equal(Self::splat(0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.max(Self::splat(0) - self)
    }

    /// Kept between a bound and its negative.
    #[inline(always)]
    fn within(self, bound: Self) -> Self {
        self.min(bound).max(Self::splat(0) - bound)
    }

    /// So many bits, from one on.
    #[inline(always)]
    fn field(self, first: i32, bits: i32) -> Self {
        self.floored(first) & Self::splat((1 << bits) - 1)
    }

    /// Over `2^bits`, rounded down.
    #[inline(always)]
    fn floored(self, bits: i32) -> Self {
        self >> Self::splat(bits)
    }

    /// Over `2^bits`, rounded to the nearest.
    #[inline(always)]
    fn rounded(self, bits: i32) -> Self {
        (self + Self::splat(1 << (bits - 1))).floored(bits)
    }

    /// Over `2^bits`, rounded toward zero, for what has to decay to zero from either side.
    #[inline(always)]
    fn truncated(self, bits: i32) -> Self {
        (self + (self.is_negative() & Self::splat((1 << bits) - 1))).floored(bits)
    }
}

/// Several lanes. A "pair" operation sees each as two halves of 16 bits.
pub(crate) trait Wide: Lanes {
    const LANES: usize;

    /// Does work in a function of its own, with this kernel's instructions, so that other stages
    /// don't take its registers. The closure must be `#[inline(always)]`.
    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    /// Loads from the start of a slice that is long enough.
    fn load(from: &[i32]) -> Self;
    fn store(self, to: &mut [i32]);
    /// Lane `i` of the results comes from row `i`.
    fn load_across(row: impl Fn(usize) -> [i32; 8]) -> [Self; 8];

    /// The lanes in which a test holds, moved to the front.
    #[inline(always)]
    fn kept(self, test: Self) -> Self {
        let lanes = self.spilled();
        let test = test.spilled();
        let mut kept = [0; MOST_LANES];
        let mut len = 0;
        for lane in 0..Self::LANES {
            kept[len % MOST_LANES] = lanes[lane];
            len += (test[lane] & 1) as usize;
        }
        Self::load(&kept)
    }

    fn add_pairs(self, other: Self) -> Self;
    fn sub_pairs(self, other: Self) -> Self;
    /// The halves multiplied and summed.
    fn dot_pairs(self, other: Self) -> Self;

    /// Asks for the memory at an address to be brought near. Any address will do.
    #[inline(always)]
    fn prefetch(_address: usize) {}

    /// The greatest of the lanes, or zero.
    #[inline(always)]
    fn greatest(self) -> i32 {
        self.listed().into_iter().fold(0, Ord::max)
    }

    /// Each lane's number.
    #[inline(always)]
    fn numbers() -> Self {
        Self::load(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
    }

    /// The lanes, and zeros after them.
    #[inline(always)]
    fn spilled(self) -> [i32; MOST_LANES] {
        let mut lanes = [0; MOST_LANES];
        self.store(&mut lanes);
        lanes
    }

    /// Like [`spilled`](Self::spilled), but forced into memory, from where single lanes come faster
    /// than from a register.
    #[inline(always)]
    fn listed(self) -> [i32; MOST_LANES] {
        let mut lanes = self.spilled();
        std::hint::black_box(&mut lanes);
        lanes
    }

    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> i32) -> Self {
        let mut lanes = [0; MOST_LANES];
        for (number, value) in lanes[..Self::LANES].iter_mut().enumerate() {
            *value = lane(number);
        }
        Self::load(&lanes)
    }
}

/// Implements the operators and the required part of [`Lanes`]. `$apply` turns each expression into a value of the type.
macro_rules! lanes {
    ($type:ident, $apply:ident, |$a:ident, $b:ident|
        operators { $($trait:ident.$operator:ident = $result:expr;)* }
        methods { $($method:ident = $value:expr;)* }
        $($rest:item)*
    ) => {
        $(impl std::ops::$trait for $type {
            type Output = Self;
            #[inline(always)]
            fn $operator(self, other: Self) -> Self {
                $apply!(self, other, |$a, $b| $result)
            }
        })*

        impl Lanes for $type {
            $(#[inline(always)]
            fn $method(self, other: Self) -> Self {
                $apply!(self, other, |$a, $b| $value)
            })*
            $($rest)*
        }
    };
}

/// The `$apply` of a type whose expressions are about the one value that it wraps.
macro_rules! on_inner {
    ($own:ident, $other:ident, |$a:ident, $b:ident| $value:expr) => {{
        let ($a, $b) = ($own.0, $other.0);
        Self($value)
    }};
}

pub(super) use {lanes, on_inner};

/// One lane, for the units that are stepped one at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Lane(pub i32);

lanes! {
    Lane, on_inner, |a, b|
    operators {
        Add.add = a.wrapping_add(b);
        Sub.sub = a.wrapping_sub(b);
        Mul.mul = a.wrapping_mul(b);
        BitAnd.bitand = a & b;
        BitOr.bitor = a | b;
        BitXor.bitxor = a ^ b;
        Shl.shl = a.wrapping_shl(b as u32);
        Shr.shr = a.wrapping_shr(b as u32);
    }
    methods {
        less = -i32::from(a < b);
        equal = -i32::from(a == b);
        min = Ord::min(a, b);
        max = Ord::max(a, b);
    }

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self(value)
    }

    #[inline(always)]
    fn count(self) -> usize {
        usize::from(self.0 != 0)
    }

    #[inline(always)]
    fn bit_length(self) -> Self {
        Self(32 - self.0.leading_zeros() as i32)
    }
}
