//! What a unit feels of those that it touches, besides their pushes.

use super::pair::Touches;
use crate::kernel::{Lane, Lanes};

const ARRIVED_FLOCKMATE: i32 = 1;
const STANDING: i32 = 2;
const DISPLACED: i32 = 4;
const CRUSHED: i32 = 8;
const STOPPED_FLOCKMATE: i32 = 16;
const CRUSHED_ON_STANDING: i32 = 32;
/// From this bit on, one is set for each level of jostling. So an "or" finds the highest.
const FIRST_LEVEL: i32 = 6;
/// A marching unit jostles at the highest level, and any other at one less than its own. So a
/// jostle spreads only so many units far, and dies out.
const LEVELS: i32 = 8;
/// A level lasts for 2² ticks.
const LEVEL_BITS: i32 = 2;
const FLAG_BITS: i32 = 16;
/// No rule tells more contacts than this apart.
const MOST_CONTACTS: u32 = 64;

/// The number of contacts, above 16 bits of flags that any of them has set.
#[derive(Clone, Copy, Debug)]
pub(super) struct Felt(pub i32);

/// What one other unit is to a unit. All but `jostled` are tests.
pub(super) struct Contact<L> {
    pub is_arrived_flockmate: L,
    pub has_given_up: L,
    /// Whether the other stands firm.
    pub is_standing: L,
    /// Whether the unit is at rest, and is moved off its post.
    pub displaces: L,
    /// Whether the two overlap deeply.
    pub crushes: L,
    /// Whether the unit is at rest, and takes the other's push.
    pub jostles: L,
    /// Whether the other marches, and else for how many ticks it counts as jostled itself.
    pub marches: L,
    pub jostled: L,
}

impl Felt {
    pub fn new(contacts: u64, flags: i32) -> Self {
        Self((contacts.min(MOST_CONTACTS.into()) as i32) << FLAG_BITS | flags)
    }

    #[inline(always)]
    pub fn of(touches: &Touches<Lane>) -> Self {
        Self(touches.tally.0)
    }

    /// The words for one contact in each lane.
    #[inline(always)]
    pub fn contact<L: Lanes>(contact: Contact<L>) -> L {
        let n = L::splat;
        let passed_on = (contact.jostled - n(1)).floored(LEVEL_BITS) - n(1);
        let level = contact.marches.select(n(LEVELS), passed_on);
        let level = contact.jostles & level.max(n(0)).min(n(LEVELS));
        n(1 << FLAG_BITS)
            | (contact.is_arrived_flockmate & n(ARRIVED_FLOCKMATE))
            | (contact.is_arrived_flockmate & contact.has_given_up & n(STOPPED_FLOCKMATE))
            | (contact.is_standing & n(STANDING))
            | (contact.crushes & n(CRUSHED))
            | (contact.crushes & contact.is_standing & n(CRUSHED_ON_STANDING))
            | (contact.displaces & n(0).less(level) & n(DISPLACED))
            | (((n(1) << level) - n(1)) << n(FIRST_LEVEL))
    }

    #[inline(always)]
    pub fn flags<L: Lanes>(words: L) -> L {
        words.field(0, FLAG_BITS)
    }

    /// What is felt of both. `None` if the count overflows.
    #[inline(always)]
    pub fn with(self, other: Self) -> Option<Self> {
        let flags = other.0 & ((1 << FLAG_BITS) - 1);
        Some(Self(self.0.checked_add(other.0 - flags)? | flags))
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        ((self.0 >> FLAG_BITS) as u32).min(MOST_CONTACTS)
    }

    #[inline(always)]
    pub fn by_arrived_flockmate(self) -> bool {
        self.0 & ARRIVED_FLOCKMATE != 0
    }

    /// Whether it touches a flockmate that came to rest short of the goal.
    #[inline(always)]
    pub fn by_stopped_flockmate(self) -> bool {
        self.0 & STOPPED_FLOCKMATE != 0
    }

    #[inline(always)]
    pub fn by_standing(self) -> bool {
        self.0 & STANDING != 0
    }

    /// Whether a marching unit feels nothing that brings its replan forward.
    #[inline(always)]
    pub fn lets_cruise(self) -> bool {
        self.0 & (ARRIVED_FLOCKMATE | STANDING) == 0
    }

    #[inline(always)]
    pub fn is_displaced(self) -> bool {
        self.0 & DISPLACED != 0
    }

    #[inline(always)]
    pub fn is_crushed(self) -> bool {
        self.0 & CRUSHED != 0
    }

    #[inline(always)]
    pub fn is_crushed_on_standing(self) -> bool {
        self.0 & CRUSHED_ON_STANDING != 0
    }

    /// The ticks for which a unit at rest counts as jostled from now on.
    #[inline(always)]
    pub fn jostled_for(self) -> u8 {
        let levels = (self.0 >> FIRST_LEVEL) & ((1 << LEVELS) - 1);
        (levels.count_ones() << LEVEL_BITS) as u8
    }
}
