//! The places that units march to. Units that share a goal are mates: they flock, and rest as one blob.

use crate::body::Mode;
use crate::entity::FreeList;
use crate::lookup::Lookup;
use crate::setup::{Domain, Map};
use crate::state::hash_of;
use crate::{Body, PlayerId, State, Tick, Vec2};

#[derive(Clone, Copy, Debug, PartialEq, Eq, State, bytemuck::NoUninit)]
#[repr(transparent)]
pub(crate) struct GoalId(pub u32);

impl GoalId {
    pub const NONE: Self = Self(u32::MAX);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
struct Aim {
    target: Vec2,
    player: PlayerId,
    domain: Domain,
}

/// The part that is state.
#[derive(Clone, Debug, Default, State)]
pub(crate) struct Aims {
    /// Each with the tick at which a unit last found room there.
    slots: Vec<Option<(Aim, Tick)>>,
    free: FreeList<u32>,
}

/// How a goal's units stand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Muster {
    /// Summed [`footprint`]s.
    pub all: u64,
    pub arrived: u64,
    /// When one last arrived with room around it; zero if none has.
    pub found_room: Tick,
}

/// The [`footprint`]s of a goal's units, summed. They follow from the bodies.
#[derive(Clone, Copy, Debug, Default)]
struct Footprints {
    all: u64,
    arrived: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Goals {
    aims: Aims,
    musters: Vec<Footprints>,
    ids: Lookup<Aim, GoalId>,
    hash: u64,
}

/// The squared radius, in 1/64 units. It is never zero, and a world's sum fits 64 bits.
#[inline]
pub(crate) fn footprint(body: &Body) -> u64 {
    (body.radius.wide() as u64 >> 10).pow(2)
}

impl Goals {
    /// The goal that a player has at a target, or a new one. A unit must then [`join`](Self::join) it.
    #[inline]
    pub fn at(&mut self, target: Vec2, player: PlayerId, domain: Domain) -> GoalId {
        let aim = Aim {
            target,
            player,
            domain,
        };
        self.ids
            .get(&aim)
            .copied()
            .unwrap_or_else(|| self.open(aim))
    }

    #[inline(always)]
    pub fn join(&mut self, body: &Body) {
        self.musters[body.goal.0 as usize].all += footprint(body);
    }

    fn open(&mut self, aim: Aim) -> GoalId {
        let id = GoalId(self.aims.free.pop().unwrap_or_else(|| {
            self.aims.slots.push(None);
            self.musters.push(Footprints::default());
            self.musters.len() as u32 - 1
        }));
        let slot = (aim, Tick(0));
        self.aims.slots[id.0 as usize] = Some(slot);
        self.ids.insert(aim, id);
        self.hash = self.hash.wrapping_add(hash_of(id.0.into(), &slot));
        id
    }

    /// Counts a unit out of its goal, if it has one. The last one closes it.
    #[inline]
    pub fn leave(&mut self, body: &Body) {
        if self.count_out(body) {
            self.close_if_empty(body.goal);
        }
    }

    /// The same without closing. Returns whether it was the last.
    #[inline(always)]
    pub fn count_out(&mut self, body: &Body) -> bool {
        let Some(muster) = self.musters.get_mut(body.goal.0 as usize) else {
            return false;
        };
        muster.all -= footprint(body);
        if body.mode == Mode::Arrived {
            muster.arrived -= footprint(body);
        }
        muster.all == 0
    }

    pub fn close_if_empty(&mut self, GoalId(id): GoalId) {
        if let Some(slot) =
            self.aims.slots[id as usize].take_if(|_| self.musters[id as usize].all == 0)
        {
            self.ids.remove(&slot.0);
            self.hash = self.hash.wrapping_sub(hash_of(id.into(), &slot));
            self.aims.free.push(id);
        }
    }

    /// `found_room` is the tick, if the unit has room around it.
    pub fn arrive(&mut self, goal: GoalId, footprint: u64, found_room: Option<Tick>) {
        self.musters[goal.0 as usize].arrived += footprint;
        if let (Some(slot), Some(now)) = (&mut self.aims.slots[goal.0 as usize], found_room) {
            self.hash = self.hash.wrapping_sub(hash_of(goal.0.into(), slot));
            slot.1 = now;
            self.hash = self.hash.wrapping_add(hash_of(goal.0.into(), slot));
        }
    }

    #[inline]
    pub fn get(&self, goal: GoalId) -> (Vec2, Muster) {
        let (aim, found_room) =
            self.aims.slots[goal.0 as usize].expect("a goal lasts as long as its units");
        let Footprints { all, arrived } = self.musters[goal.0 as usize];
        let muster = Muster {
            all,
            arrived,
            found_room,
        };
        (aim.target, muster)
    }

    pub fn aims(&self) -> &Aims {
        &self.aims
    }

    pub fn hash(&self) -> u64 {
        let Self {
            aims: Aims { slots, free },
            hash,
            musters: _,
            ids: _,
        } = self;
        hash_of(0, &(*hash, slots.len() as u32, free.hash()))
    }

    /// Rebuilds what follows from the state.
    pub fn restore<'a>(aims: Aims, bodies: impl Iterator<Item = &'a Body>) -> Self {
        let mut goals = Self {
            musters: vec![Footprints::default(); aims.slots.len()],
            aims,
            ..Self::default()
        };
        for (id, slot) in (0..)
            .zip(&goals.aims.slots)
            .filter_map(|(id, slot)| Some((id, (*slot)?)))
        {
            goals.ids.insert(slot.0, GoalId(id));
            goals.hash = goals.hash.wrapping_add(hash_of(id.into(), &slot));
        }
        for body in bodies {
            if let Some(muster) = goals.musters.get_mut(body.goal.0 as usize) {
                muster.all += footprint(body);
                muster.arrived += if body.mode == Mode::Arrived {
                    footprint(body)
                } else {
                    0
                };
            }
        }
        goals
    }

    /// Whether a restored body may name this goal.
    pub fn is_open(&self, goal: GoalId) -> bool {
        self.aims
            .slots
            .get(goal.0 as usize)
            .is_some_and(Option::is_some)
    }

    /// Whether restored goals are ones that a match could have made.
    pub fn is_sound(&self, map: &Map) -> bool {
        let Aims { slots, free } = &self.aims;
        let mut free = free.items().to_vec();
        free.sort_unstable();
        let unused = (0..)
            .zip(slots)
            .filter(|(_, aim)| aim.is_none())
            .map(|(id, _)| id);
        let is_sound = |(id, slot): (u32, &Option<(Aim, Tick)>)| {
            slot.is_none_or(|(aim, _)| {
                map.contains(aim.target)
                    && self.ids.get(&aim) == Some(&GoalId(id))
                    && self.musters[id as usize].all > 0
            })
        };
        unused.eq(free) && (0..).zip(slots).all(is_sound)
    }
}
