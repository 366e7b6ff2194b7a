//! Fixed-point numbers and vectors, whose every operation gives the same bits on any machine.

mod angle;
mod decimal;
mod fx;
mod rect;
mod vec2;

pub use angle::Angle;
pub use fx::{Fx, ParseFxError};
pub use rect::Rect;
pub use vec2::Vec2;

/// `value / 2^bits`, rounded to the nearest. Cheaper than [`scale_down`], where nothing has to decay to zero.
#[inline(always)]
pub(crate) const fn scale_near(value: i64, bits: u32) -> i64 {
    (value + (1 << (bits - 1))) >> bits
}

/// `value / 2^bits`, rounded toward zero. A plain shift rounds down, which makes crowds drift up
/// and left and never rest.
#[inline(always)]
pub(crate) const fn scale_down(value: i64, bits: u32) -> i64 {
    value / (1 << bits)
}
