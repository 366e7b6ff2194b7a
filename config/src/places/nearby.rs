//! Finds free ground near a place, in steps of a world unit that never pass through a wall.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::rc::Rc;

use phalanx_sim::setup::{Map, MovementClass};
use phalanx_sim::{Fx, Vec2};

use super::{NUDGE, PlaceError};

/// The radius of what walks the steps. It fits a [`WAY`](super::WAY), but no gap of one world unit.
const WALKER: Fx = Fx::ratio(3, 4);
/// How much longer than the straight line the way to an offset may be.
const DETOUR: Fx = Fx::int(12);
/// How many tiles and discs the search may look at for one scenario: a few seconds' work.
const WORK: usize = 1 << 28;
/// What a step costs beside its tiles, in the same measure.
const STEP_WORK: usize = 32;

/// A point, and the direction that counts as ahead there.
#[derive(Clone, Copy)]
pub(crate) struct Pose {
    pub at: Vec2,
    /// The direction, of length 1.
    pub ahead: Vec2,
}

#[derive(Clone, Copy)]
pub(crate) struct Disc {
    pub at: Vec2,
    pub radius: Fx,
}

/// A search for one movement class.
#[derive(Clone)]
pub(crate) struct Nearby<'a> {
    map: &'a Map,
    /// Aircraft have none, and meet no walls.
    class: Option<MovementClass>,
    /// What the searches of all classes have spent.
    work: Rc<Cell<usize>>,
}

impl<'a> Nearby<'a> {
    /// A search for those who go by land.
    pub fn new(map: &'a Map) -> Self {
        Self {
            map,
            class: Some(MovementClass::LAND),
            work: Rc::default(),
        }
    }

    pub fn for_class(&self, class: Option<MovementClass>) -> Self {
        Self {
            class,
            ..self.clone()
        }
    }

    /// Whether the class can be at a point.
    pub fn is_free(&self, point: Vec2) -> bool {
        let walls = self.class.map(|class| self.map.walls(class));
        walls.is_none_or(|walls| walls.is_free(point))
    }

    /// The point at an offset, or the nearest to it that can be walked to without a long detour.
    /// From where the class can't be there is nothing to walk, so the offset is taken as it is.
    pub fn offset(&self, from: Pose, ahead: Fx, right: Fx) -> Result<Pose, PlaceError> {
        let offset = from.ahead * ahead + rightward(from.ahead) * right;
        let goal = from.at + offset;
        if !self.is_free(from.at) {
            let at = self.map.clamp(goal);
            return Ok(Pose { at, ..from });
        }
        let most = offset.length() + DETOUR;
        // Whole steps from here end exactly at the goal.
        let whole = |part: Fx| Fx::int((part.to_bits() + (part.to_bits().signum() << 15)) / 65_536);
        let first = goal - Vec2::new(whole(offset.x), whole(offset.y));
        let on_the_way = |point: Vec2| point.distance(from.at) + point.distance(goal) <= most;
        let mut nearest = from.at;
        let toward = Pose { at: goal, ..from };
        let allowed = |point| on_the_way(point) && self.is_clear(point, WALKER);
        self.search(first, toward, allowed, |point| {
            if point.distance(goal) < nearest.distance(goal) && self.is_clear(point, WALKER) {
                nearest = point;
            }
            nearest == goal
        })?;
        Ok(Pose {
            at: nearest,
            ..from
        })
    }

    /// The nearest point at which a disc touches neither a wall nor any of `taken`. From where the
    /// class can't be, such as a boat from a start, the search goes over walls too.
    pub fn room(&self, near: Pose, radius: Fx, taken: &[Disc]) -> Result<Vec2, PlaceError> {
        let touches =
            |disc: &Disc, at: Vec2, radius: Fx| at.is_within(radius + disc.radius, disc.at);
        self.charge(taken.len());
        let within_reach = |disc: &&Disc| touches(disc, near.at, radius + NUDGE);
        let taken: Vec<&Disc> = taken.iter().filter(within_reach).collect();
        let fits = |point: Vec2| {
            self.charge(taken.len());
            !taken.iter().any(|disc| touches(disc, point, radius)) && self.is_clear(point, radius)
        };
        let walks = self.is_free(near.at);
        let allowed = |point: Vec2| {
            point.is_within(NUDGE, near.at) && (!walks || self.is_clear(point, WALKER))
        };
        self.search(near.at, near, allowed, fits)?
            .ok_or(PlaceError::Room)
    }

    /// Whether the straight line between two points is free of walls.
    pub fn sees(&self, from: Vec2, to: Vec2) -> bool {
        let steps = from.distance(to).floor() + 1;
        let stride = (to - from) / steps;
        (1..steps).all(|step| self.is_clear(from + stride * step, WALKER))
    }

    /// Visits the points that allowed steps lead to, always the nearest to `toward` next, until one is found.
    fn search(
        &self,
        first: Vec2,
        toward: Pose,
        allowed: impl Fn(Vec2) -> bool,
        mut found: impl FnMut(Vec2) -> bool,
    ) -> Result<Option<Vec2>, PlaceError> {
        // Ties go by the pose and not by the axes, so that turned bases get turned layouts.
        let entry = |point: Vec2| {
            let offset = point - toward.at;
            let along = |axis: Vec2| offset.x * axis.x + offset.y * axis.y;
            let ties = (along(toward.ahead), along(rightward(toward.ahead)));
            Reverse((offset.length_squared(), ties, point))
        };
        let mut front = BinaryHeap::from([entry(first)]);
        let mut seen = BTreeSet::from([first]);
        while let Some(Reverse((_, _, point))) = front.pop() {
            self.charge(STEP_WORK);
            if self.work.get() > WORK {
                return Err(PlaceError::Time);
            }
            if found(point) {
                return Ok(Some(point));
            }
            for (x, y) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                let next = point + Vec2::int(x, y);
                if seen.insert(next) && allowed(next) {
                    front.push(entry(next));
                }
            }
        }
        Ok(None)
    }

    /// Whether a disc is on the map and overlaps no wall.
    fn is_clear(&self, at: Vec2, radius: Fx) -> bool {
        let reach = Vec2::splat(radius - Fx::STEP);
        let tile = self.map.tile_size();
        let (min, max) = (at - reach, at + reach);
        if !self.map.contains(min) || !self.map.contains(max) {
            return false;
        }
        let Some(walls) = self.class.map(|class| self.map.walls(class)) else {
            return true;
        };
        let lines =
            |low: Fx, high: Fx| low.to_bits() / tile.to_bits()..=high.to_bits() / tile.to_bits();
        let overlaps = |column: i32, row: i32| {
            let corner = Vec2::new(tile * column, tile * row);
            at.is_within(reach.x, at.clamp_to(corner, corner + Vec2::splat(tile)))
        };
        lines(min.y, max.y).all(|row| {
            self.charge(lines(min.x, max.x).count());
            let is_hit =
                |column: i32| walls.is_blocked(column as u32, row as u32) && overlaps(column, row);
            !lines(min.x, max.x).any(is_hit)
        })
    }

    fn charge(&self, work: usize) {
        self.work.set(self.work.get().saturating_add(work));
    }
}

/// A quarter turn clockwise, as y runs down.
fn rightward(ahead: Vec2) -> Vec2 {
    Vec2::new(-ahead.y, ahead.x)
}
