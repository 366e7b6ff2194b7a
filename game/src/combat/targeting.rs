//! Finds and weighs targets for one unit's weapon.

use phalanx_sim::setup::Layers;
use phalanx_sim::{Body, Context, Entity, Fx, Hit, Store, Vec2};

use super::shot::is_high;
use super::volley::Incoming;
use crate::fields::Weapon;
use crate::ground::{gap, is_shot_clear};
use crate::rules::Arms;
use crate::sight::SightCache;
use crate::{Construction, Health, Rules, Side, Stance, Stats, limits};

/// How far out of range the first round of a search looks.
const NEAR: Fx = Fx::int(3);

/// What a unit has to shoot at.
#[derive(Clone, Copy, Debug)]
pub(super) enum TargetSearch<'a> {
    InRange(&'a Body),
    /// The unit has to move to shoot at the target. The length is the gap to it.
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

/// How much an enemy matters to a unit, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Threat {
    /// It has no weapon, or is a building site.
    Harmless,
    /// Its weapon is made for others.
    Armed,
    /// It can hit the unit.
    Dangerous,
}

/// What all fighters go by in one tick.
pub(super) struct Battlefield<'a> {
    pub context: &'a Context<'a>,
    pub rules: &'a Rules,
    pub sight: SightCache,
    pub sites: &'a Store<Construction>,
    pub stances: &'a Store<Stance>,
    pub healths: &'a Store<Health>,
    pub incoming: Incoming,
}

/// An armed unit, with all that its choice of target depends on.
pub(super) struct Aim<'a> {
    battlefield: &'a Battlefield<'a>,
    pub context: &'a Context<'a>,
    pub rules: &'a Rules,
    pub body: &'a Body,
    pub arms: &'a Arms,
    pub stats: &'a Stats,
    pub side: &'a Side,
    /// The point that the unit's leash is tied to, or `None` if it may not chase.
    pub leash: Option<Vec2>,
}

impl<'a> Aim<'a> {
    pub fn new(battlefield: &'a Battlefield<'a>, unit: Entity) -> Option<Self> {
        let Battlefield { context, rules, .. } = *battlefield;
        let body = context.body(unit)?;
        let stats = rules.kind(body.kind())?;
        Some(Self {
            battlefield,
            context,
            rules,
            body,
            arms: stats.arms.as_ref()?,
            stats,
            side: rules.side(body.player())?,
            leash: None,
        })
    }

    /// Whether an ally that is nearer to a target stands in range of it.
    pub fn is_under_fire(&self, target: &Body) -> bool {
        let allies = self.context.query().of(&self.side.allies);
        let firing = allies.matching(|ally| self.is_firing_at(ally, target));
        let at = target.position();
        firing
            .nearest(at, at.distance(self.body.position()))
            .is_some()
    }

    /// Whether a unit is an ally that stands, and has a shot at a target.
    pub fn is_firing_at(&self, other: &Body, target: &Body) -> bool {
        let from = other.position();
        let to = target.position();
        let has_shot = |arms: &Arms| {
            let beside = other.radius() + target.radius();
            let Weapon {
                range, min_range, ..
            } = arms.weapon;
            from.is_within(range + beside, to)
                && (min_range == Fx::ZERO || !from.is_within(min_range + beside, to))
                && self.rules.can_attack(other, target)
                && (is_high(self.rules, arms, other, target)
                    || is_shot_clear(self.context, from, to))
        };
        other.is_holding()
            && other.entity() != self.body.entity()
            && self.side.allies.contains(other.player())
            && self.rules.arms(other.kind()).is_some_and(has_shot)
            && self.battlefield.stances.get(other.entity()) != Some(&Stance::HoldFire)
    }

    pub fn threat_of(&self, enemy: &Body) -> Threat {
        match self.rules.arms(enemy.kind()) {
            None => Threat::Harmless,
            Some(_)
                if !self.rules.can_move(enemy)
                    && self.battlefield.sites.contains(enemy.entity()) =>
            {
                Threat::Harmless
            }
            Some(arms) if arms.layers.meets(self.stats.layers) => Threat::Dangerous,
            Some(_) => Threat::Armed,
        }
    }

    /// Whether a target is in range, and stands to shoot at the unit or at those beside it.
    pub fn is_firing_on_us(&self, found: TargetSearch<'_>) -> bool {
        let TargetSearch::InRange(enemy) = found else {
            return false;
        };
        let reaches = |arms: &Arms| gap(self.body, enemy) <= arms.weapon.range;
        (enemy.is_holding() || !self.rules.can_move(enemy))
            && self.threat_of(enemy) == Threat::Dangerous
            && self.rules.arms(enemy.kind()).is_some_and(reaches)
    }

    pub fn threat_in(&self, found: TargetSearch<'_>) -> Option<Threat> {
        found.target().map(|target| self.threat_of(target))
    }

    /// The one of two that is the greater threat, or else the first.
    pub fn worse_of(&self, first: TargetSearch<'a>, second: TargetSearch<'a>) -> TargetSearch<'a> {
        if self.threat_in(first) < self.threat_in(second) {
            second
        } else {
            first
        }
    }

    /// The health that a target has left once the shots in flight of the unit's player have hit it.
    pub fn health_to_take(&self, target: &Body) -> u32 {
        let health = self.battlefield.healths.get(target.entity());
        let incoming = self
            .battlefield
            .incoming
            .on(target.entity(), self.body.player());
        health.map_or(u32::MAX, |health| health.0.saturating_sub(incoming))
    }

    /// Whether those shots will kill it.
    pub fn is_doomed(&self, target: &Body) -> bool {
        self.battlefield
            .incoming
            .on(target.entity(), self.body.player())
            > 0
            && self.health_to_take(target) == 0
    }

    /// Weighs a target that the unit was told to attack, regardless of leash and walls. `None` if it
    /// is lost. A building stays where it was seen.
    pub fn ordered(&self, target: Entity) -> Option<TargetSearch<'a>> {
        let target = self.context.body(target)?;
        let is_known = self.rules.stays_known(self.context, self.body, target) || self.sees(target);
        if !(is_known && self.rules.can_attack(self.body, target)) {
            return None;
        }
        let gap = gap(self.body, target);
        Some(
            if self.is_in_range(gap) && self.has_line(self.body.position(), target) {
                TargetSearch::InRange(target)
            } else {
                TargetSearch::Beyond(target, gap)
            },
        )
    }

    /// What the unit may do about another of its own accord.
    pub fn weigh(&self, target: &'a Body) -> Option<TargetSearch<'a>> {
        let gap = gap(self.body, target);
        let is_in_range = gap <= self.arms.weapon.range;
        let is_fair = self.rules.can_attack(self.body, target)
            && self.may_reach(target, gap)
            && !self.is_doomed(target)
            && self.has_line(self.body.position(), target)
            && (is_in_range || self.has_straight_way(target, gap))
            && self.sees(target);
        is_fair.then_some(if is_in_range {
            TargetSearch::InRange(target)
        } else {
            TargetSearch::Beyond(target, gap)
        })
    }

    /// The nearest enemy within the horizon that the weapon is made for, seen or not.
    pub fn nearest_enemy(&self) -> Option<Hit> {
        self.nearest_within(self.arms.horizon)
    }

    fn nearest_within(&self, gap: Fx) -> Option<Hit> {
        let shootable = self.context.query().on(self.arms.layers);
        let range = self.body.radius() + gap;
        shootable
            .of(&self.side.enemies)
            .nearest(self.body.position(), range)
    }

    /// The nearest of the greatest threats in aggro range that the unit may go for. One that `joins`
    /// fights looks as far as its horizon for one.
    pub fn search(&self, joins: bool) -> TargetSearch<'a> {
        // One that stands in a fight mostly has an enemy near, and a short search is cheaper.
        let near = self
            .body
            .is_holding()
            .then(|| self.nearest_within(self.arms.weapon.range + NEAR));
        let Some(hit) = near.flatten().or_else(|| self.nearest_enemy()) else {
            return TargetSearch::Nothing { nearest: None };
        };
        let nearest = hit.distance - self.body.radius();
        let nothing = TargetSearch::Nothing {
            nearest: Some(nearest),
        };
        let arms = self.arms;
        let reach = match self.leash {
            None => arms.weapon.range,
            Some(_) if nearest > arms.aggro && joins && self.is_under_fire(&hit.body) => {
                arms.horizon
            }
            Some(_) => arms.aggro,
        };
        if nearest > reach {
            return nothing;
        }
        let first = self.weigh_found(&hit.body);
        let of_threat = |threat| {
            let first = first.filter(|&it| self.threat_in(it) == Some(threat));
            first.or_else(|| self.nearest_of(threat, reach))
        };
        let threats = [Threat::Dangerous, Threat::Armed, Threat::Harmless];
        threats.into_iter().find_map(of_threat).unwrap_or(nothing)
    }

    /// A dangerous enemy that is nearer than such a target and fair to go for, or else that target.
    pub fn nearer_than(&self, target: &'a Body, gap: Fx) -> TargetSearch<'a> {
        let shootable = self.context.query().on(self.arms.layers);
        let enemies = shootable.of(&self.side.enemies).except(target.entity());
        let dangerous = enemies.matching(|it| self.threat_of(it) == Threat::Dangerous);
        let nearer = dangerous.nearest(self.body.position(), gap + self.body.radius());
        let nearer = nearer.and_then(|hit| self.weigh_found(&hit.body));
        nearer.unwrap_or(TargetSearch::Beyond(target, gap))
    }

    fn nearest_of(&self, threat: Threat, reach: Fx) -> Option<TargetSearch<'a>> {
        let player = self.body.player();
        let fits = |other: &Body| {
            self.threat_of(other) == threat
                && self.may_reach(other, gap(self.body, other))
                && !self.context.is_hidden_from(player, other.entity())
                && !self.is_doomed(other)
        };
        let shootable = self.context.query().on(self.arms.layers);
        let enemies = shootable.of(&self.side.enemies).matching(fits);
        let at = self.body.position();
        let range = self.body.radius() + reach;
        let nearest = enemies.nearest(at, range)?;
        self.weigh_found(&nearest.body).or_else(|| {
            let candidates = enemies.nearest_k(at, range, limits::CANDIDATES);
            candidates
                .iter()
                .skip(1)
                .find_map(|it| self.weigh_found(it))
        })
    }

    fn weigh_found(&self, found: &Body) -> Option<TargetSearch<'a>> {
        self.weigh(self.context.body(found.entity())?)
    }

    fn sees(&self, target: &Body) -> bool {
        self.context.watches(self.body, target)
            || self
                .battlefield
                .sight
                .sees(self.context, self.body.player(), target)
    }

    pub fn is_too_near(&self, gap: Fx) -> bool {
        gap.max(Fx::ZERO) < self.arms.weapon.min_range
    }

    pub fn is_in_range(&self, gap: Fx) -> bool {
        gap <= self.arms.weapon.range && !self.is_too_near(gap)
    }

    pub fn is_on_leash(&self, post: Vec2) -> bool {
        post.is_within(self.arms.weapon.leash, self.body.position())
    }

    /// Whether a target is in range, or would be from somewhere within the leash.
    pub fn may_reach(&self, target: &Body, gap: Fx) -> bool {
        let weapon = &self.arms.weapon;
        let tethered = weapon.leash + weapon.range + self.body.radius() + target.radius();
        let allows =
            |post: Vec2| post.is_within(tethered, target.position()) && self.is_on_leash(post);
        !self.is_too_near(gap) && (gap <= weapon.range || self.leash.is_some_and(allows))
    }

    /// Whether nothing would stop the unit's shot from a point.
    pub fn has_line(&self, from: Vec2, target: &Body) -> bool {
        let to = target.position();
        is_high(self.rules, self.arms, self.body, target)
            || is_shot_clear(self.context, from, to) && !self.is_screened(from, to)
    }

    /// Whether the unit's projectile would end on a building that it can't hurt.
    fn is_screened(&self, from: Vec2, to: Vec2) -> bool {
        let screens =
            |other: &Body| !self.rules.can_move(other) && !self.rules.can_attack(self.body, other);
        let buildings = self.context.query().on(Layers::BUILDING);
        self.arms.flight.is_some()
            && !self.arms.layers.meets(Layers::BUILDING)
            && buildings
                .of(&self.side.strangers)
                .matching(screens)
                .cast(from, to)
                .is_some()
    }
}
