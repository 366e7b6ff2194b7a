//! Remembers what one client has been shown, and finds what has changed since.

use std::collections::BTreeMap;

use super::density::Tally;
use super::events::Sample;
use super::ids::{Ids, stand_in};
use super::sight::{Eyes, Sight};
use super::{Changes, Density, Move, SCALE, ShownTo, Sighting};
use crate::state::Value;
use crate::{Body, Entity, Fx, OrderError, PlayerId, Rect, Vec2, World};

/// In place of a digest, for a unit without the component.
const ABSENT: u64 = 0;

/// One client's view of a match. All that it gives follows from what the client's team sees.
///
/// Use it with one match's world only, at ticks that never fall.
// No part of the API: it is public only for the other Phalanx crates.
#[doc(hidden)]
pub struct Viewer {
    eyes: Eyes,
    area: Rect,
    ids: Ids,
    /// There is none while the client knows nothing.
    shown: Option<Shown>,
    /// By type.
    events: Vec<Sample>,
}

/// What the client has.
#[derive(Default)]
struct Shown {
    /// Rising.
    entities: Vec<Entity>,
    units: Vec<Sighting>,
    /// By component, then by unit.
    digests: Vec<Vec<u64>>,
    status: Option<Value>,
}

impl Shown {
    fn id_of(&self, entity: Entity) -> Option<u32> {
        Some(self.units[self.entities.binary_search(&entity).ok()?].id)
    }
}

fn whole_map(world: &World) -> Rect {
    let map = &world.setup().map;
    Rect::between(Vec2::ZERO, map.clamp(map.size()))
}

fn sighting(body: &Body, id: u32) -> Sighting {
    const STEP: i32 = (1 << 16) / SCALE as i32;
    let rounded = |part: Fx| (part.to_bits() + STEP / 2).div_euclid(STEP);
    Sighting {
        id,
        player: body.player,
        kind: body.kind,
        x: rounded(body.position.x),
        y: rounded(body.position.y),
        radius: body.radius,
    }
}

impl Viewer {
    /// The view of a player's team, or else of a spectator, on the whole map.
    pub fn new(world: &World, player: Option<PlayerId>) -> Self {
        let types = &world.game().0.showing.events;
        Self {
            eyes: Eyes::new(world, player),
            area: whole_map(world),
            ids: Ids::default(),
            shown: None,
            events: types.iter().map(|_| Sample::default()).collect(),
        }
    }

    /// Moves the viewport: to left, top, right and bottom in whole units, or to the whole map.
    pub fn set_area(&mut self, world: &World, area: Option<[i32; 4]>) {
        let on_map = |x: i32, y: i32| {
            let [x, y] = [x, y].map(|part| part.clamp(0, crate::limits::MAP_SIDE as i32));
            world.setup().map.clamp(Vec2::int(x, y))
        };
        self.area = match area {
            Some([left, top, right, bottom]) => {
                Rect::between(on_map(left, top), on_map(right, bottom))
            }
            None => whole_map(world),
        };
    }

    /// Makes the next changes complete. Units keep their ids.
    pub fn start_over(&mut self) {
        self.shown = None;
    }

    /// Keeps the last step's events for the next changes, up to `most` of each type. Call it after each step.
    pub fn note_events(&mut self, world: &World, most: usize) {
        Self::note_events_for(world, [(self, most)]);
    }

    /// The same for many viewers, each with its `most`. They share most of the work.
    pub fn note_events_for<'a>(
        world: &World,
        viewers: impl IntoIterator<Item = (&'a mut Self, usize)>,
    ) {
        let (types, mut ranked) = (&world.game().0.showing.events, None);
        let rank_all = || Vec::from_iter(types.iter().map(|it| (it.how.ranks)(&world.view())));
        for (viewer, most) in viewers {
            let (sight, ranks) = (
                viewer.eyes.on(world, viewer.area),
                ranked.get_or_insert_with(rank_all),
            );
            for ((shown, sample), ranks) in types.iter().zip(&mut viewer.events).zip(ranks) {
                (shown.how.collect)(sample, &sight, ranks, most);
            }
        }
    }

    /// What has changed since the last call. With more than `most` units in view, it lists none.
    pub fn changes(&mut self, world: &World, most: usize) -> Changes {
        self.changes_from(world, most, false)
    }

    /// The same as a whole, for a client that keeps nothing. Its events may still name what it last saw.
    pub fn everything(&mut self, world: &World, most: usize) -> Changes {
        self.changes_from(world, most, true)
    }

    fn changes_from(&mut self, world: &World, most: usize, nothing: bool) -> Changes {
        let (sight, mut bodies) = (self.eyes.on(world, self.area), Vec::new());
        sight.each_seen(|body| bodies.push(body));
        let mut changes = Changes {
            tick: world.tick(),
            complete: nothing || self.shown.is_none(),
            in_view: bodies.len(),
            ..Changes::default()
        };
        if bodies.len() > most {
            let mut tally = Tally::new(self.area);
            bodies.drain(..).for_each(|body| tally.add(body));
            changes.overview = Some(tally.finish());
        }
        bodies.sort_unstable_by_key(|body| body.entity);

        let (last, empty) = (self.shown.take().unwrap_or_default(), Shown::default());
        let before = if nothing { &empty } else { &last };
        let (mut now, places) = compare_units(before, &bodies, &mut self.ids, &mut changes);
        now.digests = compare_details(&sight, before, &now, &places, &mut changes);

        let showing = &world.game().0.showing;
        let in_view = &mut |entity| stand_in(now.id_of(entity).unwrap_or(0));
        let status =
            (showing.status.as_ref()).map(|of| of(&world.view(), self.eyes.player, in_view));
        changes.status = status.clone().filter(|_| status != before.status);
        let known = &mut |entity| stand_in(now.id_of(entity).or(last.id_of(entity)).unwrap_or(0));
        for (shown, sample) in showing.events.iter().zip(&mut self.events) {
            let events = sample
                .take()
                .map(|(tick, value)| (tick, shown.name, value(known)));
            changes.events.extend(events);
        }
        self.ids.forget_the_dead(&world.view());
        self.shown = Some(Shown { status, ..now });
        changes
    }

    /// An overview of all that the team sees, whatever the viewport is.
    pub fn minimap(&self, world: &World) -> Density {
        let mut tally = Tally::new(whole_map(world));
        (self.eyes.on(world, whole_map(world))).each_seen(|body| tally.add(body));
        tally.finish()
    }

    /// The entity that has this id for the client. It may be dead or hidden by now.
    pub fn entity(&self, id: u32) -> Option<Entity> {
        self.ids.entity(stand_in(id))
    }

    /// How many ids the client has been given.
    pub fn ids_given(&self) -> u32 {
        self.ids.given()
    }

    /// An order in the client's ids, in the world's. Whatever the team does not see becomes
    /// [`Entity::NONE`], so no answer tells the hidden from the dead or the unknown.
    ///
    /// # Errors
    /// If the bytes are no order of this game.
    pub fn translate(&self, world: &World, order: &[u8]) -> Result<Vec<u8>, OrderError> {
        let (sight, mut found) = (self.eyes.on(world, self.area), BTreeMap::new());
        let seen = &mut |id| {
            let entity = self.ids.entity(id);
            let is_seen = |&it: &Entity| *found.entry(it).or_insert_with(|| sight.sees_unit(it));
            entity.filter(is_seen).unwrap_or(Entity::NONE)
        };
        let (runs, action) = world.game().rewrite_order(order, seen)?;
        let is_own =
            |unit: &Entity| world.view().tag(*unit).map(|it| it.player) == self.eyes.player;
        let named = runs.iter().flat_map(|&run| self.ids.entities(run));
        let mut units: Vec<Entity> = named.filter(is_own).collect();
        if units.is_empty() && !runs.is_empty() {
            // An order that names no unit is another than one whose units are all dead.
            units.extend(Entity::from_id(u64::from(Entity::PROVISIONAL - 2) << 32));
        }
        Ok(action.given_to(units))
    }
}

/// Gives what the client will have, and each unit's place in what it had, unless it is sent anew.
fn compare_units(
    before: &Shown,
    bodies: &[&Body],
    ids: &mut Ids,
    changes: &mut Changes,
) -> (Shown, Vec<Option<usize>>) {
    let (mut now, mut places, mut fresh) = (Shown::default(), Vec::new(), Vec::new());
    let mut old = before
        .entities
        .iter()
        .zip(&before.units)
        .enumerate()
        .peekable();
    for body in bodies {
        while let Some((_, (_, unit))) = old.next_if(|(_, (entity, _))| **entity < body.entity) {
            changes.gone.push(unit.id);
        }
        let known = old.next_if(|(_, (entity, _))| **entity == body.entity);
        let unit = sighting(body, known.map_or(0, |(_, (_, unit))| unit.id));
        let looks = |it: &Sighting| (it.player, it.kind, it.radius);
        let same = known.filter(|(_, (_, was))| looks(was) == looks(&unit));
        match same.map(|(_, (_, was))| (unit.x - was.x, unit.y - was.y)) {
            Some((0, 0)) => {}
            Some((x, y)) => changes.moves.push(Move { id: unit.id, x, y }),
            None => fresh.push(now.units.len()),
        }
        places.push(same.map(|(place, _)| place));
        now.entities.push(body.entity);
        now.units.push(unit);
    }
    changes.gone.extend(old.map(|(_, (_, unit))| unit.id));

    // New ids go by what is seen, since the order of the world's own tells of its past.
    fresh.sort_by_key(|&place| {
        let unit = &now.units[place];
        (unit.player, unit.kind, unit.y, unit.x, unit.radius)
    });
    for place in fresh {
        now.units[place].id = ids.of(now.entities[place]);
        changes.units.push(now.units[place]);
    }
    changes.gone.sort_unstable();
    changes.units.sort_unstable_by_key(|unit| unit.id);
    changes.moves.sort_unstable_by_key(|step| step.id);
    (now, places)
}

/// Gives the digests of `now`. Each value that has changed is built once, for all who have it.
fn compare_details(
    sight: &Sight<'_>,
    before: &Shown,
    now: &Shown,
    places: &[Option<usize>],
    changes: &mut Changes,
) -> Vec<Vec<u64>> {
    let in_view = &mut |entity| stand_in(now.id_of(entity).unwrap_or(0));
    let (context, mut all) = (&sight.context, Vec::new());
    for (number, shown) in context.game().0.showing.components.iter().enumerate() {
        let mut digests = vec![ABSENT; now.units.len()];
        (shown.how.digest)(context, &now.entities, in_view, &mut |place, digest| {
            if shown.how.to == ShownTo::All || sight.is_ally(now.units[place].player) {
                digests[place] = digest | 1;
            }
        });
        let mut holders = BTreeMap::<u64, (Entity, Vec<u32>)>::new();
        for (place, &digest) in digests.iter().enumerate() {
            if digest != places[place].map_or(ABSENT, |old| before.digests[number][old]) {
                let entry = holders.entry(digest);
                let (_, ids) = entry.or_insert((now.entities[place], Vec::new()));
                ids.push(now.units[place].id);
            }
        }
        for (digest, (unit, mut ids)) in holders {
            let value = match digest {
                ABSENT => Value::Absent,
                _ => (shown.how.value)(context, unit, in_view),
            };
            ids.sort_unstable();
            changes.details.push((shown.name, value, ids));
        }
        all.push(digests);
    }
    all
}
