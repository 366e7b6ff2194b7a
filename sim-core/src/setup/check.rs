//! The check of a setup against the limits, before any memory is taken for it.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::{Domain, Fields, Kind, Scope, Setup, Spawn};
use crate::reflect::SmolStr;
use crate::{Body, Fx, Game, PlayerId, Vec2, limits};

/// The part of a setup that an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A field at the top.
    Scenario,
    /// The map.
    Map,
    /// The terrain with this index.
    Terrain(usize),
    /// The kind with this index.
    Kind(usize),
    /// The obstacle with this index.
    Obstacle(usize),
    /// The spawn with this index.
    Spawn(usize),
    /// The scenario order with this index.
    Order(usize),
}

/// A setup that no match can start from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct SetupError {
    /// The part of the setup that is wrong.
    pub place: Place,
    /// The field there; empty if it is about no single one.
    pub field: SmolStr,
    /// What is wrong, and what is allowed.
    pub message: String,
}

type Checked = Result<(), SetupError>;

impl Place {
    pub(crate) fn error(self, field: &str, message: String) -> SetupError {
        SetupError {
            place: self,
            field: field.into(),
            message,
        }
    }

    pub(super) fn within<T: PartialOrd + Display>(
        self,
        field: &str,
        value: T,
        low: T,
        high: T,
    ) -> Checked {
        if low <= value && value <= high {
            return Ok(());
        }
        let message = format!("{field} is {value}, but must be from {low} to {high}");
        Err(self.error(field, message))
    }

    fn at_most(self, field: &str, count: usize, most: usize) -> Checked {
        if count <= most {
            return Ok(());
        }
        let message = format!("there are {count} {field}, but {most} is the most");
        Err(self.error(field, message))
    }

    fn radius(self, radius: Fx) -> Checked {
        self.within("radius", radius, Body::SMALLEST, Body::LARGEST)
    }
}

impl Setup {
    /// Checks every value against its limits and against the game. The error is about the first
    /// that is wrong.
    pub fn check(&self, game: &Game) -> Checked {
        let game = &game.for_setup(self)?;
        let top = Place::Scenario;
        top.within("players", self.players, 1, limits::PLAYERS)?;
        top.within("tick_rate", self.tick_rate, 1, limits::TICK_RATE)?;
        top.within("max_entities", self.max_entities, 1, limits::ENTITIES)?;
        top.at_most("kinds", self.kinds.len(), limits::KINDS)?;
        let most_obstacles = limits::OBSTACLES.min(self.max_entities as usize);
        top.at_most("obstacles", self.obstacles.len(), most_obstacles)?;
        top.at_most("spawns", self.spawns.len(), limits::SPAWNS)?;
        top.at_most("orders", self.orders.len(), limits::SCRIPTED_ORDERS)?;

        let mut names = BTreeSet::new();
        for (index, kind) in self.kinds.iter().enumerate() {
            let place = Place::Kind(index);
            if !names.insert(&kind.name) {
                return Err(place.error("name", format!("two kinds are named {:?}", kind.name)));
            }
            self.check_kind(place, kind)?;
            self.check_fields(game, place, Scope::Kind, &kind.fields)?;
        }
        for (index, obstacle) in self.obstacles.iter().enumerate() {
            self.check_point(Place::Obstacle(index), obstacle.at)?;
            Place::Obstacle(index).radius(obstacle.radius)?;
        }
        let mut entities = self.obstacles.len() as u64;
        for (index, spawn) in self.spawns.iter().enumerate() {
            entities += u64::from(spawn.count);
            self.check_spawn(Place::Spawn(index), spawn, entities)?;
            self.check_stack(index)?;
        }
        self.check_orders(game)?;
        self.check_fields(game, top, Scope::Scenario, &self.fields)?;
        self.check_sections(game)?;
        for check in &game.0.checks {
            check(self).map_err(|message| top.error("", message))?;
        }
        Ok(())
    }

    fn check_kind(&self, place: Place, kind: &Kind) -> Checked {
        if !(1..=limits::NAME_BYTES).contains(&kind.name.len()) {
            let most = limits::NAME_BYTES;
            let message = format!("a kind's name must have from 1 to {most} bytes");
            return Err(place.error("name", message));
        }
        place.radius(kind.radius)?;
        self.check_motion(place, kind)?;
        let heaviest = Fx::int(limits::MASS as i32);
        place.within("mass", kind.mass, Fx::ratio(1, 100), heaviest)?;
        let flock = &kind.flock;
        let weight = limits::FLOCK_WEIGHT;
        let parts = [
            ("the flock's radius", flock.radius, limits::FLOCK_RADIUS),
            ("separation", flock.separation, weight),
            ("alignment", flock.alignment, weight),
            ("cohesion", flock.cohesion, weight),
        ];
        for (name, value, most) in parts {
            let checked = place.within(name, value, Fx::ZERO, Fx::int(most as i32));
            checked.map_err(|error| place.error("flock", error.message))?;
        }
        Ok(())
    }

    fn check_motion(&self, place: Place, kind: &Kind) -> Checked {
        let fastest = Fx::int(limits::STEP as i32) * i32::from(self.tick_rate);
        place.within("speed", kind.speed, Fx::ZERO, fastest)?;
        let optional = [
            ("top_speed", kind.top_speed, kind.speed, fastest),
            ("acceleration", kind.acceleration, Fx::ratio(1, 8), Fx::MAX),
            ("turn_rate", kind.turn_rate, Fx::ONE, Fx::MAX),
        ];
        for (field, value, least, most) in optional {
            place.within(field, value.unwrap_or(least), least, most)?;
        }
        if self.map.class_named(&kind.moves).is_none() {
            let class = &kind.moves[..kind.moves.floor_char_boundary(limits::NAME_BYTES)];
            let known = Vec::from_iter(self.map.classes()).join(", ");
            let message =
                format!("no terrain has a speed for {class:?}; the movement classes are {known}");
            return Err(place.error("moves", message));
        }
        if kind.gate && kind.domain != Domain::Static {
            return Err(place.error("gate", "a gate needs `domain: Static`".into()));
        }
        Ok(())
    }

    fn check_point(&self, place: Place, at: Vec2) -> Checked {
        if self.map.contains(at) {
            return Ok(());
        }
        let Vec2 { x, y } = self.map.size();
        let message = format!("at {at} is off the map, which is {x} by {y} units");
        Err(place.error("at", message))
    }

    fn check_spawn(&self, place: Place, spawn: &Spawn, entities: u64) -> Checked {
        if spawn.player.0 >= self.players && spawn.player != PlayerId::NEUTRAL {
            let player = spawn.player;
            let players = self.players;
            let message = format!(
                "there is no player {player}: `players` is {players}, and they count from 0"
            );
            return Err(place.error("player", message));
        }
        if usize::from(spawn.kind.0) >= self.kinds.len() {
            return Err(place.error("kind", format!("there is no kind {}", spawn.kind)));
        }
        if entities > u64::from(self.max_entities) {
            let count = spawn.count;
            let most = self.max_entities;
            let message = format!(
                "count {count} makes {entities} entities in all, but max_entities is {most}"
            );
            return Err(place.error("count", message));
        }
        self.check_point(place, spawn.at)?;
        let spread = spawn.spread.unwrap_or_default();
        place.within("spread", spread, Fx::ZERO, Fx::int(limits::MAP_SIDE as i32))
    }

    /// Counts the units that this spawn and the earlier ones scatter onto its own spot.
    fn check_stack(&self, index: usize) -> Checked {
        let spawn = &self.spawns[index];
        let spot = Fx::int(limits::STACK_RADIUS as i32);
        let size = self.map.size();
        let on_the_spot = |other: &Spawn| {
            let spread = other
                .spread
                .filter(|&spread| spawn.at.is_within(spread + spot, other.at))?;
            // A spread that is wider than the map scatters over the map alone. A disc has 3 r².
            let area = spread.wide().pow(2).min(size.x.wide() * size.y.wide() / 3) as u128;
            let spot = spot.wide().pow(2) as u128;
            Some(u128::from(other.count) * spot / area.max(spot))
        };
        let stacked: u128 = self.spawns[..=index].iter().filter_map(on_the_spot).sum();
        if spawn.spread.is_none() || stacked <= u128::from(limits::STACK) {
            return Ok(());
        }
        let count = spawn.count;
        let most = limits::STACK;
        let message = format!(
            "count {count} stacks {stacked} units within {spot} of one spot, but {most} is the most: widen the spread"
        );
        Err(Place::Spawn(index).error("count", message))
    }

    fn check_orders(&self, game: &Game) -> Checked {
        for (index, order) in self.orders.iter().enumerate() {
            let place = Place::Order(index);
            let is_unknown = |spawn: &&u32| **spawn as usize >= self.spawns.len();
            if let Some(spawn) = order.spawns.iter().find(is_unknown) {
                return Err(place.error("group", format!("there is no spawn {spawn}")));
            }
            place.at_most("spawns", order.spawns.len(), limits::SPAWNS)?;
            let checked = game.check_action(&order.action, self);
            checked.map_err(|message| place.error("order", message))?;
        }
        Ok(())
    }

    fn check_sections(&self, game: &Game) -> Checked {
        let error = |message| Place::Scenario.error("sections", message);
        for (tag, bytes) in &self.sections.0 {
            let Some(section) = game.0.sections.iter().find(|section| section.tag == tag) else {
                let tag = &tag[..tag.floor_char_boundary(limits::NAME_BYTES)];
                return Err(error(format!(
                    "the setup has a section {tag:?}, which this build of {} does not know",
                    game.name()
                )));
            };
            let size = bytes.len();
            let most = limits::SECTION_BYTES;
            if size > most {
                let message = format!("{tag} takes {size} bytes, but {most} is the most");
                return Err(error(message));
            }
            (section.check)(bytes, self).map_err(error)?;
        }
        Ok(())
    }

    fn check_fields(&self, game: &Game, place: Place, scope: Scope, fields: &Fields) -> Checked {
        for (name, bytes) in &fields.0 {
            let Some(field) = game.field_type(scope, name) else {
                let name = &name[..name.floor_char_boundary(limits::NAME_BYTES)];
                let message = format!("the game {} has no field {name:?}", game.name());
                return Err(place.error("fields", message));
            };
            let size = bytes.len();
            let most = limits::FIELD_BYTES;
            if size > most {
                let message = format!("{name} takes {size} bytes, but {most} is the most");
                return Err(place.error(&field.name, message));
            }
            (field.check)(bytes, self).map_err(|message| place.error(&field.name, message))?;
        }
        Ok(())
    }
}
