//! Finds and weighs targets for one unit's weapon.

use phalanx_sim::setup::Layers;
use phalanx_sim::{Body, Context, Entity, Fx, Vec2};

use crate::ground::{gap, is_shot_clear, is_way_clear};
use crate::rules::Arms;
use crate::sight::SightCache;
use crate::{Rules, Side, Stats, limits};

/// How far beyond its aggro a unit looks, to learn how long it may sleep.
const LOOKOUT: Fx = Fx::int(4);
/// How far into its range a unit aims to walk, since a march ends a little short of its point.
const MARGIN: Fx = Fx::ONE;

/// What a unit has to shoot at.
#[derive(Clone, Copy, Debug)]
pub(super) enum TargetSearch<'a> {
    InRange(&'a Body),
    /// The target has to be chased. The length is the gap to it.
    Beyond(&'a Body, Fx),
    /// There is no target. The length is the gap to the nearest enemy within the horizon.
    Nothing {
        nearest: Option<Fx>,
    },
}

impl<'a> TargetSearch<'a> {
    pub fn target(self) -> Option<&'a Body> {
        match self {
            Self::InRange(target) | Self::Beyond(target, _) => Some(target),
            Self::Nothing { .. } => None,
        }
    }
}

/// An armed unit, with all that its choice of target depends on.
pub(super) struct Aim<'a> {
    pub context: &'a Context<'a>,
    pub rules: &'a Rules,
    pub body: &'a Body,
    pub arms: &'a Arms,
    pub stats: &'a Stats,
    side: &'a Side,
    sight: &'a SightCache,
    /// The point that the unit's leash is tied to, or `None` if it may not chase.
    pub leash: Option<Vec2>,
}

impl<'a> Aim<'a> {
    pub fn new(
        context: &'a Context<'a>,
        rules: &'a Rules,
        sight: &'a SightCache,
        unit: Entity,
    ) -> Option<Self> {
        let body = context.body(unit)?;
        let stats = rules.kind(body.kind())?;
        Some(Self {
            context,
            rules,
            body,
            arms: stats.arms.as_ref()?,
            stats,
            side: rules.side(body.player())?,
            sight,
            leash: None,
        })
    }

    /// The gap up to which the unit looks for enemies.
    pub fn horizon(&self) -> Fx {
        self.arms.aggro + LOOKOUT
    }

    /// The fewest ticks in which a gap can close to weapon range if the enemy takes such steps, or
    /// `None` if it is in range.
    pub fn ticks_to_range(&self, gap: Fx, step: Fx) -> Option<u32> {
        let left = gap - self.arms.weapon.range;
        let closing = (self.stats.longest_step + step).max(Fx::STEP);
        (left > Fx::ZERO).then(|| (left.to_bits() / closing.to_bits()) as u32)
    }

    /// How many ticks the unit chases without getting in range: enough to walk its leash twice.
    pub fn patience(&self) -> u32 {
        (self.arms.weapon.leash * 2).to_bits() as u32 / self.stats.step.to_bits().max(1) as u32
    }

    /// Whether an ally that is nearer to a target stands firm, and can attack it.
    pub fn is_behind_firing_line(&self, target: &Body) -> bool {
        let fights = |ally: &Body| ally.is_holding() && self.rules.can_attack(ally, target);
        let allies = self.context.query().of(&self.side.allies).matching(fights);
        let at = target.position();
        allies
            .nearest(at, at.distance(self.body.position()))
            .is_some()
    }

    /// Whether the unit marches and makes almost no progress.
    pub fn is_held_up(&self) -> bool {
        let body = self.body;
        body.is_marching()
            && body
                .velocity()
                .is_within(self.context.step_of(body) / 2, Vec2::ZERO)
    }

    /// Whether a unit can shoot back at anything.
    pub fn is_threat(&self, target: &Body) -> bool {
        self.rules.arms(target.kind()).is_some()
    }

    /// Weighs a target that the unit was told to attack, regardless of leash and walls. `None` if that
    /// is hopeless for now.
    pub fn ordered(&self, target: Entity) -> Option<TargetSearch<'a>> {
        let target = self.context.body(target)?;
        if !self.rules.can_attack(self.body, target) || !self.sees(target) {
            return None;
        }
        let gap = gap(self.body, target);
        if self.is_too_near(gap) {
            None
        } else if gap <= self.arms.weapon.range && self.has_line(target) {
            Some(TargetSearch::InRange(target))
        } else {
            let can_chase = self.rules.can_move(self.body);
            can_chase.then_some(TargetSearch::Beyond(target, gap))
        }
    }

    /// What the unit may do about another of its own accord.
    pub fn weigh(&self, target: &'a Body) -> Option<TargetSearch<'a>> {
        let gap = gap(self.body, target);
        let is_in_range = gap <= self.arms.weapon.range;
        let is_fair = self.rules.can_attack(self.body, target)
            && self.may_reach(target, gap)
            && self.has_line(target)
            && (is_in_range || self.has_way(target))
            && self.sees(target);
        is_fair.then_some(if is_in_range {
            TargetSearch::InRange(target)
        } else {
            TargetSearch::Beyond(target, gap)
        })
    }

    /// The nearest enemy in aggro range that the unit may go for: an armed one, if there is any.
    pub fn search(&self) -> TargetSearch<'a> {
        let at = self.body.position();
        let radius = self.body.radius();
        let shootable = self.context.query().on(self.arms.layers);
        let enemies = shootable.of(&self.side.enemies);
        let Some(hit) = enemies.nearest(at, radius + self.horizon()) else {
            return TargetSearch::Nothing { nearest: None };
        };
        let nearest = hit.distance - radius;
        let reach = if self.leash.is_some() {
            self.arms.aggro
        } else {
            self.arms.weapon.range
        };
        let nothing = TargetSearch::Nothing {
            nearest: Some(nearest),
        };
        if nearest > reach {
            return nothing;
        }
        let weigh = |found: &Body| self.weigh(self.context.body(found.entity())?);
        let among = |only_threats: bool| {
            let fits = |other: &Body| {
                (!only_threats || self.is_threat(other))
                    && self.may_reach(other, gap(self.body, other))
                    && !self
                        .context
                        .is_hidden_from(self.body.player(), other.entity())
            };
            enemies
                .matching(fits)
                .nearest_k(at, radius + reach, limits::CANDIDATES)
                .iter()
                .find_map(weigh)
        };
        match weigh(&hit.body) {
            Some(first) if self.is_threat(&hit.body) => first,
            first => among(true)
                .or(first)
                .or_else(|| among(false))
                .unwrap_or(nothing),
        }
    }

    /// The point to march to for a target. The ground nearest to a building's centre may be on its far side.
    pub fn approach(&self, target: &Body) -> Vec2 {
        let from = self.body.position();
        let centre = target.position();
        if !is_way_clear(self.context, self.body, centre) {
            return self.vantage(target).unwrap_or(centre);
        }
        if self.rules.can_move(target) {
            return centre;
        }
        let standoff = self.arms.weapon.range.min(Fx::int(4)) / 2;
        centre + (from - centre).at_most(target.radius() + self.body.radius() + standoff)
    }

    /// A point from which the unit could shoot at a target over ground that it can't cross, if it
    /// can walk straight there.
    fn vantage(&self, target: &Body) -> Option<Vec2> {
        let from = self.body.position();
        let walk = gap(self.body, target) - self.arms.weapon.range + MARGIN;
        let ahead = |length: Fx| from + (target.position() - from).at_most(length);
        (self.has_line(target)
            && is_way_clear(self.context, self.body, ahead(walk + self.body.radius())))
        .then(|| ahead(walk))
    }

    /// Whether no wall keeps the unit from getting in range. A way around may not exist, or be longer
    /// than the leash.
    fn has_way(&self, target: &Body) -> bool {
        is_way_clear(self.context, self.body, target.position()) || self.vantage(target).is_some()
    }

    fn sees(&self, target: &Body) -> bool {
        self.context.watches(self.body, target)
            || self.sight.sees(self.context, self.body.player(), target)
    }

    fn is_too_near(&self, gap: Fx) -> bool {
        gap.max(Fx::ZERO) < self.arms.weapon.min_range
    }

    /// Whether a target is in range, or would be from somewhere within the leash.
    fn may_reach(&self, target: &Body, gap: Fx) -> bool {
        let weapon = &self.arms.weapon;
        let tethered = weapon.leash + weapon.range + self.body.radius() + target.radius();
        let allows = |post: Vec2| {
            post.is_within(tethered, target.position())
                && post.is_within(weapon.leash, self.body.position())
        };
        !self.is_too_near(gap) && (gap <= weapon.range || self.leash.is_some_and(allows))
    }

    /// Whether a shot at a unit passes above walls, obstacles and buildings.
    pub fn is_high(&self, target: &Body) -> bool {
        self.arms.weapon.lobbed || self.rules.flies(self.body) || self.rules.flies(target)
    }

    fn has_line(&self, target: &Body) -> bool {
        let from = self.body.position();
        let to = target.position();
        self.is_high(target) || is_shot_clear(self.context, from, to) && !self.is_screened(to)
    }

    /// Whether the unit's projectile would end on a building that it can't hurt.
    fn is_screened(&self, to: Vec2) -> bool {
        let screens =
            |other: &Body| !self.rules.can_move(other) && !self.rules.can_attack(self.body, other);
        let buildings = self.context.query().on(Layers::BUILDING);
        self.arms.flight.is_some()
            && !self.arms.layers.meets(Layers::BUILDING)
            && buildings
                .of(&self.side.strangers)
                .matching(screens)
                .cast(self.body.position(), to)
                .is_some()
    }
}
