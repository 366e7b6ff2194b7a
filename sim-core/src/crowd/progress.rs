//! Tracks how near a march has come to its goal, and how often it was stuck.

use crate::{Body, Fx, MarchEnd, State};

/// When `Body::stalled` is full, the unit counts as stuck once more, and `stalled` starts again
/// from here.
pub(super) const LONG_STALL: u8 = 150;
/// A unit that has made no progress for so many ticks is held up.
pub(super) const HELD_UP: u8 = 16;
/// A path that has grown by so many 16ths of a world unit is a new one.
const SETBACK: u32 = 64;

/// The nearest that a unit has come to its goal by path, in 16ths of a world unit, above a byte
/// with its stuck count.
/// That byte's top bit is a warning: the unit was found stuck alone, and has made no progress
/// since. Once the march is over, it holds how that ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, bytemuck::NoUninit)]
#[repr(transparent)]
pub(crate) struct Progress(u32);

/// What raises a march's stuck count. The count never falls, so a unit that is driven in circles
/// stops too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stuck {
    Stall,
    Setback,
}

impl Progress {
    const FARTHEST: u32 = u32::MAX >> 8;
    const WARNED: u32 = 1 << 7;
    pub const NONE: Self = Self(0);
    pub const START: Self = Self(Self::FARTHEST << 8);

    pub const fn ended(end: MarchEnd) -> Self {
        Self(end as u32)
    }

    pub fn end(self) -> MarchEnd {
        let others = [MarchEnd::GaveUp, MarchEnd::OutOfReach];
        let found = others.into_iter().find(|&end| Self::ended(end) == self);
        found.unwrap_or(MarchEnd::Arrived)
    }

    pub(super) fn stuck_count(self) -> u8 {
        (self.0 % Self::WARNED) as u8
    }

    /// Sets the warning, and says whether it was set before.
    pub(super) fn warn(&mut self) -> bool {
        let was_warned = self.0 & Self::WARNED != 0;
        self.0 |= Self::WARNED;
        was_warned
    }
}

/// Records the effort that is left, in `Fx` bits. A unit on a detour expects it to grow.
pub(super) fn record(body: &mut Body, effort: u64, step: Fx, on_detour: bool) -> Option<Stuck> {
    let now = (effort >> 12).min(Progress::FARTHEST.into()) as u32;
    let mut nearest = body.progress.0 >> 8;
    let mut stuck = None;
    let mut warned = body.progress.0 & Progress::WARNED;
    let enough = (step.to_bits() as u32 >> 10).max(1);
    if now + enough <= nearest || now == Progress::FARTHEST {
        nearest = now;
        body.stalled = 0;
        warned = 0;
    } else if now > nearest + SETBACK + enough && !on_detour {
        stuck = (body.stalled > HELD_UP).then_some(Stuck::Setback);
        nearest = now;
        body.stalled = 0;
    } else if body.stalled == u8::MAX {
        stuck = Some(Stuck::Stall);
        body.stalled = LONG_STALL;
    }
    let stuck_count = u32::from(body.progress.stuck_count()) + u32::from(stuck.is_some());
    body.progress = Progress(nearest << 8 | warned | stuck_count.min(Progress::WARNED - 1));
    stuck
}
