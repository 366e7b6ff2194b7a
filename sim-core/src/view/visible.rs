//! What is in view at one tick, and how that differs from what a client had before.

use std::collections::BTreeMap;

use super::density::DensityBuilder;
use super::ids::{Ids, stand_in};
use super::sight::Sight;
use super::{Changes, Density, EventSamples, Move, Remembered, SCALE, ShownTo, Sighting, Squad};
use crate::setup::Map;
use crate::state::Value;
use crate::{Body, Context, Entity, Fx};

/// In place of a digest, for a unit without the component.
const ABSENT: u64 = 0;

/// All that one [`Viewpoint`](super::Viewpoint) sees in a viewport at one tick. It says nothing of
/// any client, so all who look at the same share one.
#[derive(Default)]
pub struct VisibleSet {
    /// The entities in view, sorted.
    entities: Vec<Entity>,
    units: Vec<Sighting>,
    /// The digests of the shown components, by component and then by unit. A component's list ends
    /// with the last unit that has it.
    digests: Vec<Vec<u64>>,
    /// The buildings in the viewport that are known and not seen, sorted.
    remembered: Vec<Remembered>,
    /// The whole map, as far as its changes are known. Without it, that is the one at tick 0.
    map: Option<Map>,
    status: Option<Value>,
    /// Stands for the units, if they are too many.
    overview: Option<Density>,
    /// How many units are in view, listed or not.
    in_view: usize,
}

/// A coordinate as a view has it.
pub(super) fn scaled(part: Fx) -> i32 {
    const STEP: i32 = (1 << 16) / SCALE as i32;
    (part.to_bits() + STEP / 2).div_euclid(STEP)
}

fn sighting(body: &Body, id: u32) -> Sighting {
    Sighting {
        id,
        player: body.player,
        kind: body.kind,
        x: scaled(body.position.x),
        y: scaled(body.position.y),
        radius: body.radius,
    }
}

impl VisibleSet {
    /// The units in sight, with the ids that `earlier` has for them, and else with 0.
    pub(super) fn find(sight: &Sight<'_>, most: usize, earlier: &Self) -> Self {
        let mut set = Self::default();
        let mut bodies = Vec::new();
        let mut density = DensityBuilder::new(sight.area);
        sight.each_seen(|body| {
            set.in_view += 1;
            bodies.push(body);
            if set.in_view > most {
                bodies.drain(..).for_each(|body| density.add(body));
            }
        });
        set.overview = (set.in_view > most).then(|| density.finish());
        bodies.sort_unstable_by_key(|body| body.entity);
        set.entities = bodies.iter().map(|body| body.entity).collect();
        let ids = earlier
            .indices_of(&set.entities)
            .map(|index| index.map_or(0, |index| earlier.units[index].id));
        let units = bodies.iter().zip(ids);
        set.units = units.map(|(body, id)| sighting(body, id)).collect();
        if set.overview.is_none() {
            let remembered = Some(sight.remembered(&set.entities));
            set.remembered = remembered.filter(|it| it.len() <= most).unwrap_or_default();
        }
        let terrain = &sight.context.core.terrain;
        let known = sight.vision.team.map(|team| terrain.known_to(team));
        set.map = Some(known.unwrap_or(terrain.map()).clone());
        set
    }

    /// Gives ids to the units that have none. New ones go by what is seen, since the order of the
    /// world's own tells of its past.
    pub(super) fn name_units(&mut self, ids: &mut Ids) {
        let mut unnamed =
            Vec::from_iter((0..self.units.len()).filter(|&it| self.units[it].id == 0));
        unnamed.sort_by_key(|&index| {
            let unit = &self.units[index];
            (unit.player, unit.kind, unit.y, unit.x, unit.radius)
        });
        for index in unnamed {
            self.units[index].id = ids.of(self.entities[index]);
        }
    }

    /// Reads the components and the status, once every unit has its id.
    pub(super) fn read_details(&mut self, sight: &Sight<'_>) {
        let context = &sight.context;
        let view_rules = &context.game().0.view_rules;
        let in_view = &mut |entity| self.stand_in(entity);
        let mut all = Vec::new();
        for shown in &view_rules.components {
            let mut digests = Vec::new();
            let record = &mut |index: usize, digest: u64| {
                if shown.to == ShownTo::All || sight.is_ally(self.units[index].player) {
                    digests.resize(index, ABSENT);
                    digests.push(digest | 1);
                }
            };
            (shown.digest)(context, shown.table, &self.entities, in_view, record);
            all.push(digests);
        }
        let status = view_rules.status.as_ref();
        let status = status.map(|of| of(context, sight.vision.player, in_view));
        self.status = super::presentation::with_counters(status, context, sight.vision.player);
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
        let start = context.first_terrain();
        let [map, old_map] = [self, before].map(|set| set.map.as_ref().unwrap_or(start));
        let mut changes = Changes {
            tiles: map.changes_since(old_map),
            forgotten: Remembered::only_in(&before.remembered, &self.remembered),
            remembered: Remembered::only_in(&self.remembered, &before.remembered),
            tick: context.tick(),
            complete: complete || last.is_none(),
            events: events.values(context, known),
            status: self.status.clone().filter(|_| self.status != before.status),
            overview: self.overview.clone(),
            in_view: self.in_view,
            ..Changes::default()
        };
        let indices = self.compare_units(before, &mut changes);
        self.compare_details(context, before, &indices, &mut changes);
        changes
    }

    /// The ids of a squad's units in this set, rising, without those that were in `last`.
    pub fn ids_in(&self, squad: &Squad, last: Option<&Self>) -> Vec<u32> {
        let nothing = Self::default();
        let earlier = last.unwrap_or(&nothing).indices_of(&self.entities);
        let units = self.entities.iter().zip(&self.units).zip(earlier);
        let new = units.filter(|((entity, _), index)| index.is_none() && squad.contains(**entity));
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

    /// The index in this set of each of some sorted entities.
    fn indices_of<'a>(&'a self, entities: &'a [Entity]) -> impl Iterator<Item = Option<usize>> {
        let mut own = self.entities.iter().enumerate().peekable();
        entities.iter().map(move |entity| {
            while own.next_if(|(_, it)| *it < entity).is_some() {}
            own.next_if(|(_, it)| *it == entity).map(|(index, _)| index)
        })
    }

    /// Gives each unit's index in what the client had, unless it is sent anew.
    fn compare_units(&self, before: &Self, changes: &mut Changes) -> Vec<Option<usize>> {
        let looks = |it: &Sighting| (it.player, it.kind, it.radius);
        let mut indices = Vec::from_iter(before.indices_of(&self.entities));
        for (unit, index) in self.units.iter().zip(&mut indices) {
            index.take_if(|index| looks(&before.units[*index]) != looks(unit));
            let was = index.map(|index| &before.units[index]);
            match was.map(|was| (unit.x - was.x, unit.y - was.y)) {
                Some((0, 0)) => {}
                Some((x, y)) => changes.moves.push(Move { id: unit.id, x, y }),
                None => changes.units.push(*unit),
            }
        }
        let fates = before.units.iter().zip(self.indices_of(&before.entities));
        let gone = fates.filter_map(|(unit, index)| index.is_none().then_some(unit.id));
        changes.gone.extend(gone);
        changes.gone.sort_unstable();
        changes.units.sort_unstable_by_key(|unit| unit.id);
        changes.moves.sort_unstable_by_key(|step| step.id);
        indices
    }

    /// Each value that has changed is built once, for all who have it.
    fn compare_details(
        &self,
        context: &Context<'_>,
        before: &Self,
        indices: &[Option<usize>],
        changes: &mut Changes,
    ) {
        let in_view = &mut |entity| self.stand_in(entity);
        for (number, shown) in context.game().0.view_rules.components.iter().enumerate() {
            let mut holders = BTreeMap::<u64, (Entity, Vec<u32>)>::new();
            let [new, old] =
                [self, before].map(|it| it.digests.get(number).map_or(&[][..], Vec::as_slice));
            if new.is_empty() && old.is_empty() {
                continue;
            }
            let at = |digests: &[u64], index| digests.get(index).copied().unwrap_or(ABSENT);
            for (index, old_index) in indices.iter().enumerate() {
                let digest = at(new, index);
                if digest != old_index.map_or(ABSENT, |index| at(old, index)) {
                    let entry = holders.entry(digest);
                    let (_, ids) = entry.or_insert((self.entities[index], Vec::new()));
                    ids.push(self.units[index].id);
                }
            }
            for (digest, (unit, mut ids)) in holders {
                let value = match digest {
                    ABSENT => Value::Absent,
                    _ => (shown.value)(context, shown.table, unit, in_view),
                };
                ids.sort_unstable();
                changes.details.push((shown.name.clone(), value, ids));
            }
        }
    }
}
