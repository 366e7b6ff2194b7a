//! A body as rows of eight words, which the kernels turn into lanes.

use std::mem::offset_of;

use super::xy::Xy;
use crate::body::{Form, FormByte, Mode};
use crate::kernel::{Lanes, Wide};
use crate::{Body, KindId, Vec2};

impl Body {
    #[inline(always)]
    fn words(&self) -> &[i32; 12] {
        bytemuck::cast_ref(self)
    }

    /// Velocity, position, radius, goal, heading and [`Status`].
    #[inline(always)]
    pub(super) fn motion_row(&self) -> [i32; 8] {
        let [_, _, row @ .., _, _] = *self.words();
        row
    }

    /// Its hash if it had this motion, and these as `review` and `stalled`. Reading those back
    /// from a body, as whole words, would wait for the writes.
    #[inline(always)]
    pub(super) fn hash_with(&self, velocity: Vec2, position: Vec2, counters: [u8; 2]) -> u64 {
        let [entity, _, _, size, way, rest]: [u64; 6] = bytemuck::cast(*self);
        let rest = rest & !0xffff_0000 | u64::from(u16::from_le_bytes(counters)) << 16;
        let [velocity, position] = [velocity, position].map(bytemuck::cast);
        Self::hash_of_words([entity, velocity, position, size, way, rest])
    }

    /// What [`PairUnit::new`] takes.
    #[inline(always)]
    pub(super) fn contact_row(&self) -> [i32; 8] {
        let [_, _, _, _, row @ ..] = *self.words();
        row
    }
}

const _: () = {
    assert!(offset_of!(Body, velocity) == 8);
    assert!(offset_of!(Body, position) == 16);
    assert!(offset_of!(Body, radius) == 24);
    assert!(offset_of!(Body, goal) == 28);
    assert!(offset_of!(Body, heading) == 32);
    assert!(offset_of!(Body, kind) == 36);
    assert!(offset_of!(Body, mode) == 38);
    assert!(offset_of!(Body, form) == 39);
    assert!(offset_of!(Body, player) == 40);
    assert!(offset_of!(Body, review) == 42);
    assert!(offset_of!(Body, stalled) == 43);
    assert!(offset_of!(Body, progress) == 44);
};

/// A body's kind, mode and form.
#[derive(Clone, Copy)]
pub(super) struct Status<L>(pub L);

#[inline(always)]
pub(super) fn kind_in(status: i32) -> KindId {
    KindId(status as u16)
}

/// Whether the statuses in all lanes have the same kind.
#[inline(always)]
pub(super) fn is_one_kind<W: Wide>(statuses: W) -> bool {
    let differences = statuses ^ W::splat(statuses.spilled()[0]);
    differences.field(0, 16).is_zero().count() == W::LANES
}

const _: () = assert!(Mode::Direct as u8 == 0 && Mode::Routed as u8 == 1);

impl<L: Lanes> Status<L> {
    #[inline(always)]
    pub fn is(self, mode: Mode) -> L {
        self.0.field(16, 8).equal(L::splat(mode as i32))
    }

    #[inline(always)]
    pub fn is_marching(self) -> L {
        self.0.field(17, 7).is_zero()
    }

    #[inline(always)]
    pub fn is_plain(self) -> L {
        let form = self.0.field(24, FormByte::FORM_BITS);
        form.equal(L::splat(Form::Disc as i32)) & self.is(Mode::Inactive).not()
    }
}

/// One of two units that may touch.
#[derive(Clone, Copy)]
pub(super) struct PairUnit<L> {
    pub index: L,
    pub position: Xy<L>,
    pub radius: L,
    pub goal: L,
    /// Zero unless it marches.
    pub heading: Xy<L>,
    /// Whether it is at rest, and off its post.
    pub is_displaced: L,
    /// While it is at rest, the ticks for which it still counts as jostled.
    pub jostled: L,
    /// Whether it is on its way back to its post.
    pub is_returning: L,
    /// Whether it is at rest because it could not get on.
    pub has_given_up: L,
    pub status: Status<L>,
    pub player: L,
    pub stalled: L,
}

impl<L: Lanes> PairUnit<L> {
    /// Whether it is at rest where it did not choose to be.
    #[inline(always)]
    pub fn intrudes(&self) -> L {
        self.has_given_up | self.jostled.is_zero().not()
    }

    #[inline(always)]
    pub fn new(index: L, [x, y, radius, goal, heading, status, owner, progress]: [L; 8]) -> Self {
        let marches = Status(status).is_marching();
        let is_displaced = (marches | heading.is_zero()).not();
        let jostled = marches.not() & owner.field(16, 8);
        Self {
            index,
            position: Xy::new(x, y),
            radius,
            goal,
            heading: Xy::unpacked(heading & marches),
            is_displaced,
            jostled,
            is_returning: is_displaced & jostled.is_zero(),
            has_given_up: (marches | progress.is_zero()).not(),
            status: Status(status),
            player: owner.field(0, 16),
            stalled: owner.field(24, 8),
        }
    }
}
