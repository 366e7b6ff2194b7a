//! How a unit gets to where it can shoot at its target, and how soon.

use phalanx_sim::setup::{Domain, Layers};
use phalanx_sim::{Angle, Body, Entity, Found, Fx, Vec2};

use super::conduct::LONGEST_SLEEP;
use super::fan::{Fan, Ray};
use super::fighter::Flanking;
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
/// So is a firing line that ends within so many of its radii. A gap of a third of that is an end.
const SHORT_LINE: i32 = 20;
/// A marching unit that makes no more than so many eighths of its speed is in the way, as if it stood.
const CRAWL: i32 = 3;
/// The most steps that a unit takes along a firing line, before it waits.
const TRIES: u8 = 20;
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
    /// Stand until there is room to walk along a firing line, which this unit takes up. In a ring
    /// round the target, any may make room.
    Pause(Option<Entity>),
    /// Stand behind a firing line that has no room, with this unit next in the way.
    Wait(Option<Entity>),
    /// March on, since that leads to the target as well.
    Onward,
    Hopeless,
}

impl Aim<'_> {
    /// The way to a target that the unit can't shoot at from where it is. `is_named` if it was told
    /// to attack that one.
    pub fn approach(&self, target: &Body, gap: Fx, flanking: Flanking, is_named: bool) -> Approach {
        let body = self.body;
        let has_tried = |to: Vec2| {
            let end = self
                .context
                .destination(body.entity())
                .filter(|_| body.has_arrived());
            end.is_some_and(|end| end.is_within(body.radius(), to))
        };
        match self.way_to(target, gap, flanking, is_named) {
            Approach::ByPath(to) if is_named && has_tried(to) && !self.is_under_fire(target) => {
                Approach::Hopeless
            }
            approach => approach,
        }
    }

    fn way_to(&self, target: &Body, gap: Fx, flanking: Flanking, is_named: bool) -> Approach {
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
            return Approach::ByPath(self.way_round(target));
        }
        if !is_named && self.is_closing_in(target) {
            return Approach::Onward;
        }
        let is_near = gap - self.arms.weapon.range <= LAST_STRETCH;
        let past_others = || self.past_others(target, gap, flanking, is_named);
        is_near.then(past_others).flatten().unwrap_or_else(|| {
            let can_walk_up = is_way_clear(self.context, self.body, target.position());
            Approach::ByPath(match can_walk_up {
                true => target.position(),
                false => self.straight_into_range(target, gap),
            })
        })
    }

    /// Whether the unit marches at nearly its full speed, and well into range of a target that waits.
    fn is_closing_in(&self, target: &Body) -> bool {
        let body = self.body;
        let velocity = body.velocity();
        let from = body.position();
        let passes_near = |end: Vec2| {
            let ahead = from + (end - from).at_most(self.arms.horizon + target.radius());
            let nearest = target.position().nearest_on_segment(from, ahead);
            nearest.is_within(self.circle_of_fire(target) / 2, target.position())
        };
        body.is_marching()
            && !velocity.is_within(self.stats.step * 3 / 4, Vec2::ZERO)
            && velocity.dot(target.position() - from) > Fx::ZERO
            && !self.is_fled_by(target)
            && self
                .context
                .destination(body.entity())
                .is_some_and(passes_near)
    }

    /// Whether a unit that has just come in range walks on by its own width, so that an ally who is
    /// close behind it gets in range too.
    pub fn makes_room(&self, target: &Body) -> bool {
        let body = self.body;
        let width = body.radius() * 2;
        let weapon = &self.arms.weapon;
        let is_followed = || {
            let behind = body.position() - body.velocity().with_length(width * 3 / 2);
            let allies = self
                .context
                .query()
                .of(&self.side.allies)
                .except(body.entity());
            allies
                .matching(Body::is_marching)
                .nearest(behind, width)
                .is_some()
        };
        body.is_marching()
            && !target.is_marching()
            && weapon.range - weapon.min_range >= width * 4
            && body.velocity().dot(target.position() - body.position())
                > self.stats.step * weapon.range / 2
            && gap(body, target) > weapon.range - width
            && is_followed()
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
        flanking: Flanking,
        is_named: bool,
    ) -> Option<Approach> {
        let body = self.body;
        let look = body.radius() * LOOK_AHEAD;
        let is_stuck =
            body.is_marching() && body.velocity().is_within(self.stats.step / 4, Vec2::ZERO);
        let circle = self.circle_of_fire(target);
        let mut fan = Fan::new(body, self.lead(target, gap), circle, look, !is_stuck);
        let others = self.standing_around(fan.middle(), look * 2 / 3, target);
        others.iter().for_each(|other| fan.add(other));

        let may_try = flanking.tries < TRIES;
        let taken_side = flanking.side.signum();
        let mut has_met_wall = false;
        let mut take = |ray| {
            let approach = self.along(ray, target);
            has_met_wall |= approach.is_none();
            approach.filter(|it| may_try || !matches!(it, Approach::Sidestep { .. }))
        };
        if let Some(approach) = fan.near_ray(taken_side, &mut take) {
            return Some(approach);
        }
        let first = if taken_side == 0 { 1 } else { taken_side };
        let is_ring =
            is_named || !self.rules.can_move(target) || circle <= body.radius() * SMALL_CIRCLE;
        let mut way_round = None;
        for side in [first, -first] {
            if may_try && (side == taken_side || is_ring || self.has_end(&fan, side)) {
                way_round.get_or_insert(side);
                if let Some(approach) = fan.wide_ray(side, is_ring, &mut take) {
                    return Some(approach);
                }
            }
        }
        let is_firing = |other| self.is_firing_at(other, target);
        let entity_of = |number: usize| others[number].entity();
        if has_met_wall || !(others.iter().any(is_firing) || self.is_under_fire(target)) {
            None
        } else if let Some(side) = way_round {
            let beside = fan.first_beside(side).filter(|_| !is_ring);
            Some(Approach::Pause(beside.map(entity_of)))
        } else {
            Some(Approach::Wait(fan.first_in_way().map(entity_of)))
        }
    }

    /// Those near a point whom the unit could not push aside, or who hardly get on, but for its target.
    fn standing_around(&self, centre: Vec2, radius: Fx, target: &Body) -> Found {
        let own = self.body;
        let flies = self.stats.domain == Domain::Air;
        let is_firm =
            |other: &Body| self.rules.is_enemy(own.player(), other) || !self.rules.can_move(other);
        let crawl = |other: &Body| self.rules.kind(other.kind()).map(|it| it.step * CRAWL / 8);
        let is_in_way = |other: &Body| {
            let stands = match other.is_marching() {
                true => crawl(other).is_some_and(|it| other.velocity().is_within(it, Vec2::ZERO)),
                false => other.is_holding() || is_firm(other),
            };
            stands && other.entity() != target.entity()
        };
        let layers = if flies {
            self.stats.layers
        } else {
            self.stats.layers | Layers::BUILDING
        };
        let others = self.context.query().on(layers).except(own.entity());
        others.matching(is_in_way).in_radius(centre, radius)
    }

    /// The step along a ray, unless walls are in the way of that, or of a shot from its end.
    fn along(&self, ray: Ray, target: &Body) -> Option<Approach> {
        let body = self.body;
        let (approach, end) = match ray {
            Ray::IntoRange { direction, walk } => {
                let to = body.position() + direction * (walk + self.depth(target));
                (Approach::Straight { to, walk }, to)
            }
            Ray::Aside { to, side } => (Approach::Sidestep { to, side }, to),
        };
        let walls = self.context.walls_for(body.kind());
        let is_open = is_way_clear(self.context, body, end) && walls.fits(end, body.radius() / 2);
        (is_open && self.has_line(end, target)).then_some(approach)
    }

    /// Whether a firing line is likely to end not far to one side.
    fn has_end(&self, fan: &Fan, side: i8) -> bool {
        let length = self.body.radius() * SHORT_LINE;
        let standing = self
            .context
            .query()
            .of(&self.side.allies)
            .matching(Body::is_holding);
        standing
            .nearest(fan.along_line(side, length), length / 6)
            .is_none()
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

    /// Where to march for a target that is behind a wall, or beyond ground that the unit can't cross.
    /// No vantage is sure to be found, so without one it goes as near as it can.
    fn way_round(&self, target: &Body) -> Vec2 {
        let centre = target.position();
        let beside = target.radius() + self.body.radius();
        let path = self.context.path(self.body.entity()).within(beside);
        let vantage = (!path.can_reach(centre)).then(|| self.vantage(target));
        vantage.flatten().unwrap_or(centre)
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
