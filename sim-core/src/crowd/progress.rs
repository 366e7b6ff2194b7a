//! How a march is going.

use crate::{Body, Fx, State};

/// When `Body::stalled` is full, a strike is counted and it starts again from here.
pub(super) const LONG_STALL: u8 = 150;
/// A unit that has made no progress for so many ticks is held up.
pub(super) const HELD_UP: u8 = 16;
/// A way that has grown by so many 1/16 units is a new one.
const SETBACK: u32 = 64;

/// The nearest that a unit has come to its goal by path, in 1/16 units, above a byte of strikes.
/// That byte's top bit is a warning: a strike has found it stuck alone, and it has not got on since.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, bytemuck::NoUninit)]
#[repr(transparent)]
pub(crate) struct Progress(u32);

/// What counts against a march. Strikes are never forgiven, so a unit that is driven in circles stops too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strike {
    Stall,
    Setback,
}

impl Progress {
    const FARTHEST: u32 = u32::MAX >> 8;
    const WARNED: u32 = 1 << 7;
    pub const NONE: Self = Self(0);
    pub const START: Self = Self(Self::FARTHEST << 8);

    pub(super) fn strikes(self) -> u8 {
        (self.0 % Self::WARNED) as u8
    }

    /// Says whether it had been warned before.
    pub(super) fn warn(&mut self) -> bool {
        let was_warned = self.0 & Self::WARNED != 0;
        self.0 |= Self::WARNED;
        was_warned
    }
}

/// Notes the distance that is left, in `Fx` bits. A unit on a detour expects it to grow.
pub(super) fn note(body: &mut Body, distance: u64, step: Fx, on_detour: bool) -> Option<Strike> {
    let now = (distance >> 12).min(Progress::FARTHEST.into()) as u32;
    let mut nearest = body.progress.0 >> 8;
    let mut strike = None;
    let mut warned = body.progress.0 & Progress::WARNED;
    let enough = (step.to_bits() as u32 >> 10).max(1);
    if now + enough <= nearest || now == Progress::FARTHEST {
        nearest = now;
        body.stalled = 0;
        warned = 0;
    } else if now > nearest + SETBACK + enough && !on_detour {
        strike = (body.stalled > HELD_UP).then_some(Strike::Setback);
        nearest = now;
        body.stalled = 0;
    } else if body.stalled == u8::MAX {
        strike = Some(Strike::Stall);
        body.stalled = LONG_STALL;
    }
    let strikes = u32::from(body.progress.strikes()) + u32::from(strike.is_some());
    body.progress = Progress(nearest << 8 | warned | strikes.min(Progress::WARNED - 1));
    strike
}
