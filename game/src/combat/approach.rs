//! How a unit gets to where it can shoot at its target, and how soon.

use phalanx_sim::setup::Domain;
use phalanx_sim::{Angle, Body, Fx, Vec2};

use super::conduct::LONGEST_SLEEP;
use super::fan::{Fan, Ray};
use super::targeting::Aim;
use crate::ground::{gap, is_way_clear};

/// How far into its range a unit aims to walk, since a march ends a little short of its point.
const MARGIN: Fx = Fx::ONE;
/// A unit that is farther out of range marches to the target itself, in a flock with the others.
const LAST_STRETCH: Fx = Fx::int(12);
/// A unit looks so many of its radii ahead for those who stand in its way.
const LOOK_AHEAD: i32 = 10;
/// A circle of fire that is no more than so many of a unit's radii is worth walking round.
const SMALL_CIRCLE: i32 = 8;
/// The most steps that a unit takes along a firing line, before it waits.
const SIDESTEPS: i8 = 10;
/// The points around a target that are tried for a shot lie in so many directions.
const DIRECTIONS: u32 = 32;
/// The path steps that a guard may spend on learning how long its way to an attacker is.
const SEEKING_BUDGET: u32 = 4096;

#[derive(Clone, Copy, Debug)]
pub(super) enum Approach {
    /// March to the point by whatever way leads there.
    ByPath(Vec2),
    /// Walk straight to the point, past all who stand. The target is in range after the walk.
    Straight {
        to: Vec2,
        walk: Fx,
    },
    /// Walk along a firing line toward its end, which is on the left if the side is -1.
    Sidestep {
        to: Vec2,
        side: i8,
    },
    /// Stand behind a firing line that has no room.
    Wait,
    Hopeless,
}

impl Aim<'_> {
    /// The way to a target that the unit can't shoot at from where it is. `is_named` if it was told
    /// to attack that one.
    pub fn approach(&self, target: &Body, gap: Fx, sidesteps: i8, is_named: bool) -> Approach {
        let from = self.body.position();
        if !self.rules.can_move(self.body) {
            return Approach::Hopeless;
        }
        if self.is_too_near(gap) {
            return self
                .vantage(target)
                .map_or(Approach::Hopeless, Approach::ByPath);
        }
        // Any other target has been weighed.
        if is_named && !(self.has_line(from, target) && self.has_straight_way(target, gap)) {
            return self.way_round(target);
        }
        let is_near = gap - self.arms.weapon.range <= LAST_STRETCH;
        let past_others = || self.past_others(target, gap, sidesteps, is_named);
        is_near.then(past_others).flatten().unwrap_or_else(|| {
            let can_walk_up = is_way_clear(self.context, self.body, target.position());
            Approach::ByPath(match can_walk_up {
                true => target.position(),
                false => self.straight_into_range(target, gap),
            })
        })
    }

    /// The distance between the centres at which a target comes in range.
    fn circle_of_fire(&self, target: &Body) -> Fx {
        self.arms.weapon.range + self.body.radius() + target.radius()
    }

    /// The last stretch to a target, unless walls or strangers make it a matter for the paths.
    fn past_others(
        &self,
        target: &Body,
        gap: Fx,
        sidesteps: i8,
        is_named: bool,
    ) -> Option<Approach> {
        let body = self.body;
        let circle = self.circle_of_fire(target);
        let look = body.radius() * LOOK_AHEAD;
        let is_in_way = |other: &Body| {
            let stands = other.is_holding()
                || !other.is_marching()
                    && (self.rules.is_enemy(body.player(), other) || !self.rules.can_move(other));
            stands
                && other.entity() != body.entity()
                && other.entity() != target.entity()
                && self.rules.flies(other) == (self.stats.domain == Domain::Air)
        };
        let mut fan = Fan::new(body, self.lead(target, gap), circle, look);
        let mut is_behind_line = false;
        let others = self.context.query().matching(is_in_way);
        for other in &others.in_radius(fan.middle(), look * 2 / 3) {
            fan.add(other);
            is_behind_line = is_behind_line || self.is_firing_at(other, target);
        }
        let is_ringed =
            is_named || !self.rules.can_move(target) || circle <= body.radius() * SMALL_CIRCLE;
        let has_steps_left = sidesteps.saturating_abs() < SIDESTEPS;
        let goes_wide = has_steps_left && (is_ringed || sidesteps != 0 && body.is_marching());
        let (approach, end) = match fan.free_ray(sidesteps.signum(), goes_wide) {
            Some(Ray::IntoRange { direction, walk }) => {
                let to = body.position() + direction * (walk + self.depth(target));
                (Approach::Straight { to, walk }, to)
            }
            Some(Ray::Aside { to, side }) if has_steps_left => {
                (Approach::Sidestep { to, side }, to)
            }
            _ => return (is_behind_line || self.is_under_fire(target)).then_some(Approach::Wait),
        };
        let walls = self.context.walls_for(body.kind());
        let is_open = is_way_clear(self.context, body, end) && walls.fits(end, body.radius() / 2);
        (is_open && self.has_line(end, target)).then_some(approach)
    }

    /// How far into its range a unit walks.
    fn depth(&self, target: &Body) -> Fx {
        let weapon = &self.arms.weapon;
        if self.rules.can_move(target) && weapon.min_range == Fx::ZERO {
            MARGIN
        } else {
            MARGIN.min((weapon.range - weapon.min_range) * 3 / 4)
        }
    }

    /// Where to make for a target: ahead of it, if it walks away.
    fn lead(&self, target: &Body, gap: Fx) -> Vec2 {
        let at = target.position();
        if !self.is_fled_by(target) {
            return at;
        }
        let ticks = self.ticks_to_walk(gap - self.arms.weapon.range + MARGIN);
        at + target.velocity() * ticks.min(LONGEST_SLEEP) as i32
    }

    fn is_fled_by(&self, target: &Body) -> bool {
        let away = target.position() - self.body.position();
        target.is_marching() && target.velocity().dot(away) > Fx::ZERO
    }

    /// Whether a target that walks on will be out of range after so many ticks.
    pub fn gets_away(&self, target: &Body, ticks: u32) -> bool {
        let then = target.position() + target.velocity() * ticks.min(u16::MAX.into()) as i32;
        self.is_fled_by(target)
            && !then.is_within(self.circle_of_fire(target), self.body.position())
    }

    /// The point on the straight line to a target at which that is well in range.
    fn straight_into_range(&self, target: &Body, gap: Fx) -> Vec2 {
        let from = self.body.position();
        from + (target.position() - from).at_most(gap - self.arms.weapon.range + MARGIN)
    }

    /// Whether no wall keeps the unit from getting in range. A way around may not exist, or be longer
    /// than the leash.
    pub fn has_straight_way(&self, target: &Body, gap: Fx) -> bool {
        let is_clear = |to| is_way_clear(self.context, self.body, to);
        is_clear(target.position())
            || is_clear(self.straight_into_range(target, gap + self.body.radius()))
    }

    /// The way to a target that is behind a wall, or beyond ground that the unit can't cross.
    fn way_round(&self, target: &Body) -> Approach {
        let body = self.body;
        let centre = target.position();
        let bound_for = self.context.destination(body.entity());
        let beside = target.radius() + body.radius();
        if self
            .context
            .path(body.entity())
            .within(beside)
            .can_reach(centre)
        {
            return Approach::ByPath(centre);
        }
        // No vantage is sure to be found, so it first goes as near as it can.
        let has_tried =
            body.has_arrived() && bound_for.is_some_and(|it| it.is_within(beside, centre));
        match self.vantage(target) {
            Some(point) => Approach::ByPath(point),
            None if has_tried => Approach::Hopeless,
            None => Approach::ByPath(centre),
        }
    }

    /// A point in the unit's reach from which it could shoot at a target: the one that it is bound
    /// for, or else the nearest.
    fn vantage(&self, target: &Body) -> Option<Vec2> {
        let body = self.body;
        let centre = target.position();
        let beside = target.radius() + body.radius();
        let walls = self.context.walls_for(body.kind());
        let path = self.context.path(body.entity());
        let is_good = |&point: &Vec2| {
            self.is_in_range(point.distance(centre) - beside)
                && walls.fits(point, body.radius())
                && self.has_line(point, target)
                && path.can_reach(point)
        };
        let bound_for = self.context.destination(body.entity());
        if let Some(point) = bound_for.filter(|_| body.is_marching()).filter(is_good) {
            return Some(point);
        }
        let weapon = &self.arms.weapon;
        let margin = MARGIN.min((weapon.range - weapon.min_range) / 2);
        let middle = (weapon.min_range + weapon.range) / 2;
        let gaps = [weapon.min_range + margin, middle, weapon.range - margin];
        let bearing = (body.position() - centre).angle();
        let turns = (0..DIRECTIONS).map(|it| Angle::from_bits(it * (u32::MAX / DIRECTIONS)));
        let along =
            |turn: Angle| gaps.map(|gap| centre + (bearing + turn).direction() * (beside + gap));
        let mut points = Vec::from_iter(turns.flat_map(along));
        points.sort_by_key(|&point| (point - body.position()).length_squared());
        points.into_iter().find(is_good)
    }

    /// Whether a guard could get in range of an attacker without leaving its leash. It goes by the
    /// straight distance, unless it `measures` the way.
    pub fn can_seek(&self, attacker: &Body, measures: bool) -> bool {
        let body = self.body;
        let gap = gap(body, attacker);
        let at = attacker.position();
        let has_way = || {
            let beside = attacker.radius() + body.radius();
            let path = self
                .context
                .path(body.entity())
                .within(beside)
                .budget(SEEKING_BUDGET);
            let longest = self.arms.weapon.leash + self.arms.weapon.range;
            let is_short = |time: Fx| time * self.context.speed_of(body) <= longest;
            match measures {
                true => path.time_to(at).is_ok_and(is_short),
                false => path.can_reach(at),
            }
        };
        self.rules.can_attack(body, attacker)
            && !self
                .context
                .is_hidden_from(body.player(), attacker.entity())
            && self.may_reach(attacker, gap)
            && (self.has_line(body.position(), attacker) && self.has_straight_way(attacker, gap)
                || has_way())
    }

    /// The ticks that the unit takes for a distance on plain ground.
    pub fn ticks_to_walk(&self, distance: Fx) -> u32 {
        ticks_for(distance, self.stats.step)
    }

    /// The fewest ticks in which the unit and a target close a distance.
    pub fn ticks_to_meet(&self, target: &Body, distance: Fx) -> u32 {
        let may_come = !target.is_holding() && !self.is_fled_by(target);
        let stats = self.rules.kind(target.kind()).filter(|_| may_come);
        ticks_for(
            distance,
            self.stats.longest_step + stats.map_or(Fx::ZERO, |it| it.longest_step),
        )
    }

    /// The fewest ticks in which a target comes in range, unless it is.
    pub fn ticks_to_range(&self, target: &Body, gap: Fx) -> Option<u32> {
        let left = gap - self.arms.weapon.range;
        (left > Fx::ZERO).then(|| self.ticks_to_meet(target, left))
    }

    /// The same for an enemy of any kind.
    pub fn ticks_to_any(&self, gap: Fx) -> Option<u32> {
        let left = gap - self.arms.weapon.range;
        (left > Fx::ZERO)
            .then(|| ticks_for(left, self.stats.longest_step + self.arms.fastest_target))
    }

    /// How many ticks the unit chases without getting in range: enough to walk its leash twice.
    pub fn patience(&self) -> u32 {
        self.ticks_to_walk(self.arms.weapon.leash * 2)
    }
}

fn ticks_for(distance: Fx, step: Fx) -> u32 {
    (distance.to_bits().max(0) / step.to_bits().max(1)) as u32
}
