//! The points that units march to. Units that share a goal are flockmates: they flock, and rest as
//! one blob.

use crate::body::Mode;
use crate::entity::FreeList;
use crate::lookup::Lookup;
use crate::setup::{Domain, Map};
use crate::state::hash_of;
use crate::{Body, PlayerId, State, Tick, Vec2};

/// An index into the world's goals. It is reused once a goal's last unit has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, bytemuck::NoUninit)]
#[repr(transparent)]
pub(crate) struct GoalId(pub u32);

impl GoalId {
    pub const NONE: Self = Self(u32::MAX);
}

/// What units must have in common to share a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
struct GoalKey {
    target: Vec2,
    player: PlayerId,
    domain: Domain,
}

/// The part of [`Goals`] that is hashed and saved.
#[derive(Clone, Debug, Default, State)]
pub(crate) struct GoalTable {
    /// Each open goal, with the tick at which a unit last found room there.
    slots: Vec<Option<(GoalKey, Tick)>>,
    free: FreeList<u32>,
}

/// How much ground a goal's units need, and how far they have come with filling it. It follows from
/// the bodies.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Footprints {
    /// The sum of the [`footprint`]s of all its units. `arrived` sums those that have arrived.
    pub all: u64,
    pub arrived: u64,
    /// How many of its units have yet to arrive.
    pub marching: u32,
}

/// Every goal that some unit marches to or rests at.
#[derive(Clone, Debug, Default)]
pub(crate) struct Goals {
    table: GoalTable,
    footprints: Vec<Footprints>,
    ids: Lookup<GoalKey, GoalId>,
    hash: u64,
}

/// A body's squared radius, with the radius in 64ths of a world unit. It is never zero, and a
/// world's sum fits 64 bits.
#[inline]
pub(crate) fn footprint(body: &Body) -> u64 {
    (body.radius.wide() as u64 >> 10).pow(2)
}

impl Goals {
    /// The goal that a player has at a target, or a new one. A unit must then [`join`](Self::join) it.
    #[inline]
    pub fn at(&mut self, target: Vec2, player: PlayerId, domain: Domain) -> GoalId {
        let key = GoalKey {
            target,
            player,
            domain,
        };
        let known = self.ids.get(&key).copied();
        known.unwrap_or_else(|| self.open(key))
    }

    /// The goal that a player has at a target, if there is one.
    pub fn find(&self, target: Vec2, player: PlayerId, domain: Domain) -> Option<GoalId> {
        let key = GoalKey {
            target,
            player,
            domain,
        };
        self.ids.get(&key).copied()
    }

    #[inline(always)]
    pub fn join(&mut self, body: &Body) {
        let footprints = &mut self.footprints[body.goal.0 as usize];
        footprints.all += footprint(body);
        footprints.marching += 1;
    }

    fn open(&mut self, key: GoalKey) -> GoalId {
        let id = GoalId(self.table.free.pop().unwrap_or_else(|| {
            self.table.slots.push(None);
            self.footprints.push(Footprints::default());
            self.footprints.len() as u32 - 1
        }));
        let slot = (key, Tick(0));
        self.table.slots[id.0 as usize] = Some(slot);
        self.ids.insert(key, id);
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

    /// Counts a unit out of its goal, but leaves the goal open. Returns whether it was the last.
    #[inline(always)]
    pub fn count_out(&mut self, body: &Body) -> bool {
        let Some(footprints) = self.footprints.get_mut(body.goal.0 as usize) else {
            return false;
        };
        footprints.all -= footprint(body);
        if body.mode == Mode::Arrived {
            footprints.arrived -= footprint(body);
        } else {
            footprints.marching -= 1;
        }
        footprints.all == 0
    }

    pub fn close_if_empty(&mut self, GoalId(id): GoalId) {
        if let Some(slot) =
            self.table.slots[id as usize].take_if(|_| self.footprints[id as usize].all == 0)
        {
            self.ids.remove(&slot.0);
            self.hash = self.hash.wrapping_sub(hash_of(id.into(), &slot));
            self.table.free.push(id);
        }
    }

    /// Counts a unit as arrived. `found_room` is the current tick, if the unit has room around it.
    pub fn arrive(&mut self, goal: GoalId, footprint: u64, found_room: Option<Tick>) {
        let footprints = &mut self.footprints[goal.0 as usize];
        footprints.arrived += footprint;
        footprints.marching -= 1;
        if let (Some(slot), Some(now)) = (&mut self.table.slots[goal.0 as usize], found_room) {
            self.hash = self.hash.wrapping_sub(hash_of(goal.0.into(), slot));
            slot.1 = now;
            self.hash = self.hash.wrapping_add(hash_of(goal.0.into(), slot));
        }
    }

    /// A goal's target, its footprints, and the tick at which a unit last found room there.
    #[inline]
    pub fn get(&self, goal: GoalId) -> (Vec2, Footprints, Tick) {
        let (key, found_room) =
            self.table.slots[goal.0 as usize].expect("a goal lasts as long as its units");
        (key.target, self.footprints[goal.0 as usize], found_room)
    }

    /// How many units march to a goal.
    #[inline]
    pub fn marching_to(&self, goal: GoalId) -> u32 {
        let footprints = self.footprints.get(goal.0 as usize);
        footprints.map_or(0, |it| it.marching)
    }

    pub fn table(&self) -> &GoalTable {
        &self.table
    }

    pub fn hash(&self) -> u64 {
        let Self {
            table: GoalTable { slots, free },
            hash,
            footprints: _,
            ids: _,
        } = self;
        hash_of(0, &(*hash, slots.len() as u32, free.hash()))
    }

    /// Rebuilds what follows from the state.
    pub fn restore<'a>(table: GoalTable, bodies: impl Iterator<Item = &'a Body>) -> Self {
        let mut goals = Self {
            footprints: vec![Footprints::default(); table.slots.len()],
            table,
            ..Self::default()
        };
        for (id, slot) in (0..).zip(&goals.table.slots) {
            if let Some(slot) = slot {
                goals.ids.insert(slot.0, GoalId(id));
                goals.hash = goals.hash.wrapping_add(hash_of(id.into(), slot));
            }
        }
        for body in bodies {
            if let Some(footprints) = goals.footprints.get_mut(body.goal.0 as usize) {
                footprints.all += footprint(body);
                if body.mode == Mode::Arrived {
                    footprints.arrived += footprint(body);
                } else {
                    footprints.marching += 1;
                }
            }
        }
        goals
    }

    /// Whether some unit has this goal.
    pub fn is_open(&self, goal: GoalId) -> bool {
        matches!(self.table.slots.get(goal.0 as usize), Some(Some(_)))
    }

    /// Whether restored goals are ones that a match could have made.
    pub fn is_sound(&self, map: &Map) -> bool {
        let GoalTable { slots, free } = &self.table;
        let mut free = free.items().to_vec();
        free.sort_unstable();
        let unused = (0..slots.len() as u32).filter(|&id| slots[id as usize].is_none());
        let is_sound = |(id, slot): (u32, &Option<(GoalKey, Tick)>)| {
            slot.is_none_or(|(key, _)| {
                map.contains(key.target)
                    && self.ids.get(&key) == Some(&GoalId(id))
                    && self.footprints[id as usize].all > 0
            })
        };
        unused.eq(free) && (0..).zip(slots).all(is_sound)
    }
}
