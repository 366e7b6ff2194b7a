//! The vision and the ids of one seat, or of all spectators together.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::density::DensityBuilder;
use super::ids::{Ids, stand_in};
use super::presentation::with_counters;
use super::sight::{Sight, Vision};
use super::{Density, EventRanks, EventSamples, Remembered, Squad, VisibleSet};
use crate::entity::lock;
use crate::game::{Action, Run};
use crate::state::Value;
use crate::{Body, Context, Entity, OrderError, PlayerId, Rect, Vec2, World, limits};

/// A viewport: left, top, right and bottom in whole world units, or the whole map.
pub type Area = Option<[i32; 4]>;

/// What one party may see of a match. All that it gives follows from what that party sees.
///
/// [Observe](Self::observe) one match only, on one thread at a time, at ticks that never fall.
pub struct Viewpoint {
    vision: Vision,
    /// Orders are translated on the match's thread while another makes a view.
    ids: Mutex<Ids>,
}

fn on_the_map(context: &Context<'_>, area: Area) -> Rect {
    let map = &context.setup().map;
    let corner = |x: i32, y: i32| {
        let [x, y] = [x, y].map(|part| part.clamp(0, limits::MAP_SIDE as i32));
        map.clamp(Vec2::int(x, y))
    };
    match area {
        Some([left, top, right, bottom]) => Rect::between(corner(left, top), corner(right, bottom)),
        None => Rect::between(Vec2::ZERO, map.clamp(map.size())),
    }
}

/// Stands for units that are all dead, since an order that names no unit is another order.
fn nobody() -> Entity {
    let last_generation = u64::from(Entity::PROVISIONAL - 2);
    Entity::from_id(last_generation << 32).expect("it is not provisional")
}

impl Viewpoint {
    /// The viewpoint of a player's team, or else of spectators.
    pub fn new(world: &World, player: Option<PlayerId>) -> Self {
        Self {
            vision: Vision::new(world, player),
            ids: Mutex::default(),
        }
    }

    /// This viewpoint with the ids of an earlier one: the entity of each from 1 on, unless it is
    /// forgotten.
    pub fn with_ids(self, entities: impl IntoIterator<Item = Option<Entity>>) -> Self {
        let mut ids = lock(&self.ids);
        entities.into_iter().for_each(|entity| ids.restore(entity));
        drop(ids);
        self
    }

    /// Like [`with_ids`](Self::with_ids), and even the dead keep their ids from now on, since a
    /// replay can be wound back.
    pub fn with_lasting_ids(self, entities: impl IntoIterator<Item = Option<Entity>>) -> Self {
        lock(&self.ids).keeps_the_dead = true;
        self.with_ids(entities)
    }

    /// About the work of searching a viewport: its bodies, seen or not, and one for each 1,024 by
    /// 1,024 world units of its ground. The count stops soon after `enough`.
    pub fn search_work(context: &Context<'_>, area: Area, enough: usize) -> usize {
        let area = on_the_map(context, area);
        let size = area.max - area.min;
        let ground = (size.x.floor() as usize * size.y.floor() as usize) >> 20;
        ground + context.core.space.count_around(area, enough)
    }

    /// What is in view. With more than `most` units, an overview stands for them.
    ///
    /// `earlier` may be any set of this viewpoint. It spares looking up the ids of its units.
    pub fn observe(
        &self,
        context: &Context<'_>,
        area: Area,
        most: usize,
        earlier: Option<&VisibleSet>,
    ) -> VisibleSet {
        let sight = self.sight(context, area);
        let mut set = VisibleSet::find(&sight, most, earlier.unwrap_or(&VisibleSet::default()));
        let mut ids = lock(&self.ids);
        set.name_units(&mut ids);
        ids.forget_the_dead(context);
        drop(ids);
        set.read_details(&sight);
        set
    }

    /// Adds the last step's events in a viewport to `samples`, up to `most` of each type.
    pub fn note_events(
        &self,
        context: &Context<'_>,
        area: Area,
        ranks: &EventRanks,
        most: usize,
        samples: &mut EventSamples,
    ) {
        samples.add(&self.sight(context, area), ranks, most);
    }

    /// All units that it sees, with the world's own ids and in their order, and the buildings that it
    /// only remembers. It is for the renderer of a replica.
    pub fn survey<'a>(&'a self, context: &Context<'a>) -> (Vec<&'a Body>, Vec<Remembered>) {
        let sight = self.sight(context, None);
        let mut bodies = Vec::new();
        sight.each_seen(|body| bodies.push((body.entity, body)));
        bodies.sort_unstable_by_key(|&(entity, _)| entity);
        let (entities, bodies): (Vec<_>, _) = bodies.into_iter().unzip();
        (bodies, sight.remembered(&entities))
    }

    /// What the game [shows](crate::GameBuilder::show_status) it alone, with the counters and the world's own ids.
    pub fn status(&self, context: &Context<'_>) -> Option<Value> {
        let player = self.vision.player;
        let status = context.game().0.view_rules.status.as_ref();
        let status = status.map(|of| of(context, player, &mut |entity| entity));
        with_counters(status, context, player)
    }

    /// An overview of all that it sees, whatever the viewport is.
    pub fn minimap(&self, context: &Context<'_>) -> Density {
        let sight = self.sight(context, None);
        let mut density = DensityBuilder::new(sight.area);
        sight.each_seen(|body| density.add(body));
        density.finish()
    }

    /// The entity that has this id. It may be dead or hidden by now.
    pub fn entity(&self, id: u32) -> Option<Entity> {
        lock(&self.ids).entity(stand_in(id))
    }

    /// How many ids it has given.
    pub fn ids_given(&self) -> u32 {
        lock(&self.ids).given
    }

    /// The entity of each id after `known`, as [`with_ids`](Self::with_ids) takes them.
    pub fn ids_after(&self, known: u32) -> Vec<Option<Entity>> {
        let ids = lock(&self.ids);
        let later = (known..ids.given).map(|before| stand_in(before + 1));
        later.map(|id| ids.entity(id)).collect()
    }

    /// Its player's active units that reach into an area. Without one, all of them, active or not.
    pub fn own_units(&self, context: &Context<'_>, area: Area) -> Vec<Entity> {
        let mut units = Vec::new();
        if area.is_some() {
            let owner = self.vision.player.into_iter().collect();
            let bodies = context.query().with_sensors().of(&owner);
            bodies.each_around(on_the_map(context, area), |body| units.push(body.entity));
        } else {
            let alive = context.core.alive.iter().map(|(entity, _)| entity);
            units.extend(alive.filter(|&entity| self.owns(context, entity)));
        }
        units
    }

    /// Whether a unit is alive and its player's.
    pub fn owns(&self, context: &Context<'_>, unit: Entity) -> bool {
        let tag = context.tag(unit);
        tag.is_some_and(|tag| Some(tag.player) == self.vision.player)
    }

    /// Translates an order from this viewpoint's ids into the world's. Whatever the team does not
    /// see becomes [`Entity::NONE`], so no answer tells the hidden from the dead or the unknown.
    pub fn translate(&self, world: &World, order: &[u8]) -> Result<Vec<u8>, OrderError> {
        let (runs, action) = self.translate_fields(world, order)?;
        let ids = lock(&self.ids);
        let named = runs.iter().flat_map(|&run| ids.entities(run));
        let mut units = Vec::from_iter(named.filter(|&unit| self.owns(&world.view(), unit)));
        if units.is_empty() && !runs.is_empty() {
            units.push(nobody());
        }
        Ok(action.given_to(units))
    }

    /// [Translates](Self::translate) an order that goes to a squad, in place of the units that it
    /// names.
    pub fn translate_for(
        &self,
        world: &World,
        order: &[u8],
        squad: &Squad,
    ) -> Result<Vec<u8>, OrderError> {
        let (_, action) = self.translate_fields(world, order)?;
        let if_empty = (squad.extent() == 0).then(nobody);
        Ok(action.given_to(squad.entities().chain(if_empty)))
    }

    fn translate_fields(
        &self,
        world: &World,
        order: &[u8],
    ) -> Result<(Vec<Run>, Action), OrderError> {
        let ids = lock(&self.ids);
        let sight = self.sight(&world.view(), None);
        let mut found = BTreeMap::new();
        let seen = &mut |id| {
            let is_seen = |&it: &Entity| *found.entry(it).or_insert_with(|| sight.sees_unit(it));
            ids.entity(id).filter(is_seen).unwrap_or(Entity::NONE)
        };
        world.game().rewrite_order(order, seen)
    }

    fn sight<'a>(&'a self, context: &Context<'a>, area: Area) -> Sight<'a> {
        Sight {
            context: *context,
            vision: &self.vision,
            area: on_the_map(context, area),
        }
    }
}
