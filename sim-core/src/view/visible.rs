//! What is in view at one tick, and how that differs from what a client had before.

use std::collections::BTreeMap;

use super::density::Tally;
use super::ids::{Ids, stand_in};
use super::sight::Sight;
use super::{Changes, Density, EventSamples, Move, SCALE, ShownTo, Sighting, Squad};
use crate::state::Value;
use crate::{Body, Context, Entity, Fx};

/// In place of a digest, for a unit without the component.
const ABSENT: u64 = 0;

/// All that one [`Viewpoint`](super::Viewpoint) sees in a viewport at one tick. It says nothing of
/// any client, so all who look at the same share one.
// No part of the API: it is public only for the other Phalanx crates.
#[doc(hidden)]
#[derive(Default)]
pub struct VisibleSet {
    /// Rising.
    entities: Vec<Entity>,
    units: Vec<Sighting>,
    /// By component, then by unit.
    digests: Vec<Vec<u64>>,
    status: Option<Value>,
    /// Stands for the units, if they are too many.
    overview: Option<Density>,
    /// How many units are in view, listed or not.
    in_view: usize,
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

impl VisibleSet {
    /// The units in sight, with the ids that `earlier` has for them, and else with 0.
    pub(super) fn find(sight: &Sight<'_>, most: usize, earlier: &Self) -> Self {
        let mut set = Self::default();
        let mut bodies = Vec::new();
        let mut tally = Tally::new(sight.area);
        sight.each_seen(|body| {
            set.in_view += 1;
            bodies.push(body);
            if set.in_view > most {
                bodies.drain(..).for_each(|body| tally.add(body));
            }
        });
        set.overview = (set.in_view > most).then(|| tally.finish());
        bodies.sort_unstable_by_key(|body| body.entity);
        set.entities = bodies.iter().map(|body| body.entity).collect();
        let ids = earlier
            .places_of(&set.entities)
            .map(|place| place.map_or(0, |place| earlier.units[place].id));
        let units = bodies.iter().zip(ids);
        set.units = units.map(|(body, id)| sighting(body, id)).collect();
        set
    }

    /// Gives ids to the units that have none. New ones go by what is seen, since the order of the
    /// world's own tells of its past.
    pub(super) fn name_units(&mut self, ids: &mut Ids) {
        let mut unnamed =
            Vec::from_iter((0..self.units.len()).filter(|&it| self.units[it].id == 0));
        unnamed.sort_by_key(|&place| {
            let unit = &self.units[place];
            (unit.player, unit.kind, unit.y, unit.x, unit.radius)
        });
        for place in unnamed {
            self.units[place].id = ids.of(self.entities[place]);
        }
    }

    /// Reads the components and the status, once every unit has its id.
    pub(super) fn read_details(&mut self, sight: &Sight<'_>) {
        let context = &sight.context;
        let showing = &context.game().0.showing;
        let in_view = &mut |entity| self.stand_in(entity);
        let mut all = Vec::new();
        for shown in &showing.components {
            let mut digests = vec![ABSENT; self.units.len()];
            (shown.how.digest)(context, &self.entities, in_view, &mut |place, digest| {
                if shown.how.to == ShownTo::All || sight.is_ally(self.units[place].player) {
                    digests[place] = digest | 1;
                }
            });
            all.push(digests);
        }
        let status = showing.status.as_ref();
        self.status = status.map(|of| of(context, sight.eyes.player, in_view));
        self.digests = all;
    }

    /// How many units are in view, listed or not.
    pub fn in_view(&self) -> usize {
        self.in_view
    }

    /// Whether an overview stands for the units.
    pub fn is_overview(&self) -> bool {
        self.overview.is_some()
    }

    /// What a client that has `last` must be told, to have this. `context` is of this set's tick.
    ///
    /// They start from nothing without `last`, or if they are to be `complete`. The events may name
    /// what was in `last` either way.
    pub fn changes(
        &self,
        context: &Context<'_>,
        last: Option<&Self>,
        complete: bool,
        events: &EventSamples,
    ) -> Changes {
        let nothing = Self::default();
        let before = last.filter(|_| !complete).unwrap_or(&nothing);
        let known = &mut |entity| {
            let id = self.id_of(entity).or_else(|| last?.id_of(entity));
            stand_in(id.unwrap_or(0))
        };
        let mut changes = Changes {
            tick: context.tick(),
            complete: complete || last.is_none(),
            events: events.values(context, known),
            status: self.status.clone().filter(|_| self.status != before.status),
            overview: self.overview.clone(),
            in_view: self.in_view,
            ..Changes::default()
        };
        let places = self.compare_units(before, &mut changes);
        self.compare_details(context, before, &places, &mut changes);
        changes
    }

    /// The ids of a squad's units in this set, rising, without those that were in `last`.
    pub fn ids_in(&self, squad: &Squad, last: Option<&Self>) -> Vec<u32> {
        let nothing = Self::default();
        let earlier = last.unwrap_or(&nothing).places_of(&self.entities);
        let units = self.entities.iter().zip(&self.units).zip(earlier);
        let new = units.filter(|((entity, _), place)| place.is_none() && squad.contains(**entity));
        let mut ids = Vec::from_iter(new.map(|((_, unit), _)| unit.id));
        ids.sort_unstable();
        ids
    }

    fn id_of(&self, entity: Entity) -> Option<u32> {
        Some(self.units[self.entities.binary_search(&entity).ok()?].id)
    }

    fn stand_in(&self, entity: Entity) -> Entity {
        stand_in(self.id_of(entity).unwrap_or(0))
    }

    /// The place in this set of each of some rising entities.
    fn places_of<'a>(&'a self, entities: &'a [Entity]) -> impl Iterator<Item = Option<usize>> {
        let mut own = self.entities.iter().enumerate().peekable();
        entities.iter().map(move |entity| {
            while own.next_if(|(_, it)| *it < entity).is_some() {}
            own.next_if(|(_, it)| *it == entity).map(|(place, _)| place)
        })
    }

    /// Gives each unit's place in what the client had, unless it is sent anew.
    fn compare_units(&self, before: &Self, changes: &mut Changes) -> Vec<Option<usize>> {
        let looks = |it: &Sighting| (it.player, it.kind, it.radius);
        let mut places = Vec::from_iter(before.places_of(&self.entities));
        for (unit, place) in self.units.iter().zip(&mut places) {
            place.take_if(|place| looks(&before.units[*place]) != looks(unit));
            let was = place.map(|place| &before.units[place]);
            match was.map(|was| (unit.x - was.x, unit.y - was.y)) {
                Some((0, 0)) => {}
                Some((x, y)) => changes.moves.push(Move { id: unit.id, x, y }),
                None => changes.units.push(*unit),
            }
        }
        let fates = before.units.iter().zip(self.places_of(&before.entities));
        let gone = fates.filter_map(|(unit, place)| place.is_none().then_some(unit.id));
        changes.gone.extend(gone);
        changes.gone.sort_unstable();
        changes.units.sort_unstable_by_key(|unit| unit.id);
        changes.moves.sort_unstable_by_key(|step| step.id);
        places
    }

    /// Each value that has changed is built once, for all who have it.
    fn compare_details(
        &self,
        context: &Context<'_>,
        before: &Self,
        places: &[Option<usize>],
        changes: &mut Changes,
    ) {
        let in_view = &mut |entity| self.stand_in(entity);
        for (number, shown) in context.game().0.showing.components.iter().enumerate() {
            let mut holders = BTreeMap::<u64, (Entity, Vec<u32>)>::new();
            for (place, &digest) in self.digests[number].iter().enumerate() {
                if digest != places[place].map_or(ABSENT, |old| before.digests[number][old]) {
                    let entry = holders.entry(digest);
                    let (_, ids) = entry.or_insert((self.entities[place], Vec::new()));
                    ids.push(self.units[place].id);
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
        }
    }
}
