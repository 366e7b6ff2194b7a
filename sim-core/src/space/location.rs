//! Where an entity's body is stored, and what can be known of it without going there.

use crate::{Body, KindId, PlayerId, limits};

/// What is known of a unit without fetching its body. For many units at once that is several times
/// faster, since tags lie in the order of entities and bodies by where they stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tag {
    /// Its kind.
    pub kind: KindId,
    /// Its owner.
    pub player: PlayerId,
    /// Whether it is in play.
    pub active: bool,
}

const HANDLE_BITS: u32 = 25;
const REGION_BITS: u32 = 18;
const KIND_BITS: u32 = 11;
const PLAYER_BITS: u32 = 9;

const _: () = assert!(
    limits::ENTITIES <= 1 << HANDLE_BITS
        && limits::KINDS < 1 << KIND_BITS
        && limits::PLAYERS < 1 << PLAYER_BITS
);
// Three domains, each with regions of 64 and 512 world units and one of the whole world.
const _: () = assert!(
    3 * ((limits::MAP_SIDE / 64).pow(2) + (limits::MAP_SIDE / 512).pow(2) + 1)
        < (1 << REGION_BITS) - 1
);

/// A handle, a region and a [`Tag`], from the lowest bits up. An obstacle's kind and the neutral owner are all ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BodyLocation(u64);

impl BodyLocation {
    /// The location of an entity without a body. Its region is one that no world has.
    pub const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn new(region: u32, handle: u32, body: &Body) -> Self {
        let parts = [
            (body.player.0.into(), PLAYER_BITS),
            (body.kind.0.into(), KIND_BITS),
            (region, REGION_BITS),
            (handle, HANDLE_BITS),
        ];
        let mut word = u64::from(body.is_active());
        for (part, bits) in parts {
            word = word << bits | u64::from(part & ((1 << bits) - 1));
        }
        Self(word)
    }

    #[inline(always)]
    fn field(self, first: u32, bits: u32) -> u32 {
        (self.0 >> first) as u32 & ((1 << bits) - 1)
    }

    #[inline(always)]
    pub fn handle(self) -> u32 {
        self.field(0, HANDLE_BITS)
    }

    #[inline(always)]
    pub fn region(self) -> usize {
        self.field(HANDLE_BITS, REGION_BITS) as usize
    }

    #[inline(always)]
    pub fn tag(self) -> Option<Tag> {
        let id = |first, bits| {
            Some(self.field(first, bits) as u16)
                .filter(|&id| id != (1 << bits) - 1)
                .unwrap_or(u16::MAX)
        };
        (self != Self::NONE).then(|| Tag {
            kind: KindId(id(HANDLE_BITS + REGION_BITS, KIND_BITS)),
            player: PlayerId(id(HANDLE_BITS + REGION_BITS + KIND_BITS, PLAYER_BITS)),
            active: self.0 >> 63 == 1,
        })
    }
}
