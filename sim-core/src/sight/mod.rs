//! What teams see, and what they remember of it.
//!
//! Sight is worked out when it is asked for, from the units near the point in question. Only what a
//! team has *not* yet seen is state: new buildings, the ghosts of old ones, and changed tiles.

mod ghosts;
mod learning;
mod teams;

pub(crate) use ghosts::{Building, Ghost, Ghosts};
pub(crate) use learning::{LOOK_INTERVAL, Lookouts, News, turn_at};
pub(crate) use teams::{Team, Teams};

use crate::body::Form;
use crate::collision::{Outline, Part};
use crate::setup::Domain;
use crate::world::Core;
use crate::{Body, Context, Entity, Fx, PlayerId, Players, Query, Vec2};

/// Something that may be seen.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub at: Vec2,
    pub radius: Fx,
    pub flies: bool,
}

impl Target {
    pub fn point(at: Vec2) -> Self {
        Self {
            at,
            radius: Fx::ZERO,
            flies: false,
        }
    }
}

impl Core {
    #[inline]
    pub fn target(&self, body: &Body) -> Target {
        Target {
            at: body.position,
            radius: body.radius,
            flies: self.kinds.of(body).domain == Domain::Air,
        }
    }

    #[inline]
    pub fn sight_of(&self, body: &Body) -> Fx {
        let own = self.traits.sights.get(body.entity).copied();
        own.unwrap_or_else(|| self.teams.sight_of(body.kind))
    }

    /// No unit sees farther. It may be more than any does, so it can only bound a search.
    #[inline]
    pub fn longest_sight(&self) -> Fx {
        self.teams.longest_sight.max(self.traits.longest_sight)
    }

    /// Whether a target reaches into a unit's sight, with no ground in between that hides it.
    #[inline]
    pub fn watches(&self, own: &Body, target: Target) -> bool {
        let range = self.sight_of(own) + target.radius;
        // Searches for watchers go by outlines, and a shape need not hold its unit's centre.
        own.position.is_within(range, target.at)
            && (own.form() != Form::Shaped || self.outline_meets(own, Part::disc(target.at, range)))
            && self.is_unscreened(own, target)
    }

    fn outline_meets(&self, body: &Body, part: Part) -> bool {
        if body.form() == Form::Disc {
            return Outline::of(body, &[]).meets(part);
        }
        let colliders = self.colliders();
        let collider = colliders.get(body.entity);
        Outline::of(body, collider.map_or(&[], |it| &it.shapes)).meets(part)
    }

    /// Whether no ground hides a target from a unit, however far it is.
    #[inline]
    fn is_unscreened(&self, own: &Body, target: Target) -> bool {
        let map = self.terrain.map();
        let is_clear = || {
            // A disc may overlap a wall a little, so only a large one is seen by its near side.
            let near_side = (target.radius - map.tile_size()).max(Fx::ZERO);
            let aim = target.at + (own.position - target.at).at_most(near_side);
            map.is_sight_clear(own.position, aim)
        };
        !map.variety.has_screens
            || target.flies
            || self.kinds.of(own).domain == Domain::Air
            || is_clear()
    }

    /// The nearest of a team's units that watches a target.
    pub fn watcher(&self, team: Team, target: Target) -> Option<Body> {
        let allies = Query::new(self.collision()).of(self.teams.players(team));
        let watchers = allies.matching(|own| self.watches(own, target));
        let nearest = watchers.nearest(target.at, self.longest_sight() + target.radius)?;
        Some(nearest.body)
    }

    /// Whether a team sees a unit, if that is settled wherever the unit is.
    #[inline]
    pub fn visibility_to(&self, team: Team, body: &Body) -> Option<bool> {
        if self.teams.of(body.player) == team {
            return Some(true);
        }
        if !body.is_active() {
            return Some(false);
        }
        let exceptions = self.traits.visibilities.get(body.entity)?;
        exceptions.to(self.teams.first_of(team))
    }

    /// The players of other teams from whom a unit is hidden.
    pub fn hidden_from(&self, unit: Entity) -> Players {
        let found = self.traits.visibilities.get(unit).zip(self.space.get(unit));
        found.map_or_else(Players::default, |(exceptions, body)| {
            let allies = self.teams.allies_of(body.player);
            exceptions.hidden_from.without(allies)
        })
    }
}

/// Sight. These go by the units' eyes even in a game [without fog](crate::GameBuilder::without_fog).
impl Context<'_> {
    /// How far a unit sees: its [own](crate::Commands::set_sight) range, or else its
    /// [kind's](crate::GameBuilder::sight).
    #[inline]
    pub fn sight_of(&self, unit: &Body) -> Fx {
        self.core.sight_of(unit)
    }

    /// Whether a player's team sees a unit. It sees its own, those that are
    /// [revealed](crate::Commands::set_visibility) to it, and any that one of its units [watches](Self::watches).
    pub fn sees(&self, player: PlayerId, unit: &Body) -> bool {
        let core = self.core;
        let team = core.teams.of(player);
        let settled = core.visibility_to(team, unit);
        settled.unwrap_or_else(|| core.watcher(team, core.target(unit)).is_some())
    }

    /// Whether a unit is [hidden](crate::Commands::set_visibility) from a player's team, or was when
    /// it left the world in this step.
    #[inline]
    pub fn is_hidden_from(&self, player: PlayerId, unit: Entity) -> bool {
        let core = self.core;
        match core.traits.visibilities.get(unit) {
            Some(_) => core.hidden_from(unit).contains(player),
            None => {
                let departed = core.traits.departed.get(&unit);
                departed.is_some_and(|hidden_from| hidden_from.contains(player))
            }
        }
    }

    /// Whether one of the units of a player's team has a point in sight.
    pub fn sees_point(&self, player: PlayerId, point: Vec2) -> bool {
        let team = self.core.teams.of(player);
        self.core.watcher(team, Target::point(point)).is_some()
    }

    /// Whether one unit sees another with its own eyes: the other reaches into its range, is not
    /// hidden from its team, and the [ground](crate::setup::Map::is_sight_clear) is not in the way.
    /// Aircraft see over all ground, and are seen over it.
    #[inline]
    pub fn watches(&self, own: &Body, other: &Body) -> bool {
        let core = self.core;
        core.watches(own, core.target(other))
            && core.visibility_to(core.teams.of(own.player), other) != Some(false)
    }
}
