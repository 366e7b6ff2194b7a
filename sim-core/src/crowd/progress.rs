//! Tracks how near a march has come to its goal, and how long it was held up.

use super::Scene;
use crate::random::mix;
use crate::{Body, MarchEnd, State};

/// When `Body::stalled` is full, the unit has stalled once more, and `stalled` starts again from here.
pub(super) const LONG_STALL: u8 = 150;
/// A unit that has made no progress for so many ticks is held up.
pub(super) const HELD_UP: u8 = 16;
/// A unit counts as stopped once it has spent so much patience: about 20 ticks among standing units.
const STOPPED_AFTER: u8 = 8;
/// A path that has grown by so many 16ths of a world unit is a new one.
const SETBACK: u32 = 64;
/// One setback in so many costs patience, since tolls bring many about.
const SETBACKS_A_POINT: u64 = 4;

/// The nearest that a unit has come to its goal by path, in 16ths of a world unit, above a byte
/// with the patience that it has spent. That never falls, so a unit that is driven in circles stops
/// too. Once the march is over, it holds how that ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, bytemuck::NoUninit)]
#[repr(transparent)]
pub(crate) struct Progress(u32);

/// What holds a unit up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hindrance {
    /// It is not slowed, though it may be going in circles.
    None,
    /// Walls or buildings, so that waiting is of no use.
    Ground,
    /// Others that march. It may only be waiting its turn.
    Crowd,
    Standing,
    /// Flockmates that have given up.
    StoppedFront,
}

impl Hindrance {
    /// The patience that it costs at each stall, and at each replan. That lasts for about 16 s against
    /// the ground, 5 minutes in a crowd, 20 s against standing units and 1 s behind a stopped front.
    fn costs(self) -> (u8, u8) {
        match self {
            Self::Ground => (80, 0),
            Self::None | Self::Crowd => (3, 0),
            Self::Standing => (0, 2),
            Self::StoppedFront => (0, 8),
        }
    }
}

impl Progress {
    const FARTHEST: u32 = u32::MAX >> 8;
    const PATIENCE: u8 = 240;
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

    /// That of a march which has just come to this effort, in `Fx` bits.
    pub(super) fn at(effort: u64) -> Self {
        Self(sixteenths(effort) << 8)
    }

    /// The least effort that was left so far, once that has been recorded.
    pub(super) fn effort(self) -> Option<u64> {
        let nearest = self.0 >> 8;
        (nearest != Self::FARTHEST).then_some(u64::from(nearest) << 12)
    }

    /// Whether the unit has been held up for long enough that even a short step needs a path.
    pub(super) fn has_been_stopped(self) -> bool {
        self.0 as u8 >= STOPPED_AFTER
    }

    /// Whether the unit has been held up for too long to go on.
    pub(super) fn is_spent(self) -> bool {
        self.0 as u8 >= Self::PATIENCE
    }
}

fn sixteenths(effort: u64) -> u32 {
    (effort >> 12).min(Progress::FARTHEST.into()) as u32
}

/// Records the effort that is left, in `Fx` bits. Returns whether the unit has just stalled once more.
pub(super) fn record(scene: &Scene<'_>, body: &mut Body, effort: u64, by: Hindrance) -> bool {
    let now = sixteenths(effort);
    let mut nearest = body.progress.0 >> 8;
    let (of_stall, mut cost) = by.costs();
    let enough = (scene.core.own_step(body).to_bits() as u32 >> 10).max(1);
    let has_got_on = now + enough <= nearest || now == Progress::FARTHEST;
    let has_stalled = !has_got_on && body.stalled == u8::MAX;
    if has_got_on {
        // A way also gets shorter when a toll falls, though the unit has not moved.
        if nearest.saturating_sub(now) < SETBACK / 4 || by == Hindrance::None {
            body.stalled = 0;
        }
        nearest = now;
    } else if has_stalled {
        cost += of_stall;
        body.stalled = LONG_STALL;
    } else if now > nearest + SETBACK + enough {
        let lot = mix(body.entity.id() ^ u64::from(scene.tick.0) << 32);
        cost += u8::from(lot.is_multiple_of(SETBACKS_A_POINT));
        nearest = now;
    }
    let spent = (body.progress.0 as u8).saturating_add(cost);
    body.progress = Progress(nearest << 8 | u32::from(spent));
    has_stalled
}
