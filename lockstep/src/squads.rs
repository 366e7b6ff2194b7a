//! Keeps a seat's selection and control groups, and notes them and its ids to outlast a restart.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec;
use phalanx_protocol::limits::{SEAT_QUEUE_ORDERS, SQUAD_SLOTS};
use phalanx_protocol::{Dismissal, Select, ServerMessage, Squads};
use phalanx_sim::view::{Squad, Viewpoint};
use phalanx_sim::{Context, Entity, Tick};
use serde::{Deserialize, Serialize};

use crate::limits::{
    FORMER_SQUAD_BYTES, NOTED_SQUAD_BYTES, SELECTED_UNITS_PER_SECOND, SELECTION_BURST,
    SELECTION_TIME,
};
use crate::notes::Note;
use crate::throttle::Debt;
use crate::{ClientId, Match};

const FASTEST_DEFLATE: u8 = 1;

/// A squad and its number.
pub(crate) type Numbered = (u32, Arc<Squad>);

#[derive(Default)]
pub(crate) struct SeatSquads {
    pub(crate) slots: [Option<Numbered>; SQUAD_SLOTS],
    /// Those that have left their slots, oldest first. An order that is sent again may name one.
    former: VecDeque<Numbered>,
    last: u32,
    /// The most units that one has had.
    pub(crate) largest: u32,
    selecting: Debt,
    /// For finding the units that its orders go to.
    pub(crate) ordering: Debt,
    /// About what its squads take in the notes.
    noted_bytes: usize,
    /// The ids up to this one are in the notes.
    noted_ids: u32,
    /// The ids up to this one were restored from the notes.
    kept_ids: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SquadNote {
    number: u32,
    slot: u8,
    units: NotedUnits,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum NotedUnits {
    /// Those of the squad that was in this slot.
    Slot(u8),
    /// Under raw DEFLATE.
    Runs(#[serde(with = "hex")] Vec<u8>),
}

impl SquadNote {
    fn bytes(&self) -> usize {
        const WITHOUT_RUNS: usize = 64;
        match &self.units {
            NotedUnits::Slot(_) => WITHOUT_RUNS,
            NotedUnits::Runs(runs) => WITHOUT_RUNS + 2 * runs.len(),
        }
    }
}

/// Takes the place of all that was noted of the ids after `known`.
#[derive(Serialize, Deserialize)]
pub(crate) struct IdsNote {
    /// A power cut may take the turns up to this tick, and other units may then be these entities.
    tick: Tick,
    known: u32,
    entities: Vec<Option<Entity>>,
}

impl SeatSquads {
    pub(crate) fn get(&self, number: u32) -> Option<Arc<Squad>> {
        let mut all = self.slots.iter().flatten().chain(self.former.iter().rev());
        all.find(|(own, _)| *own == number).map(|it| it.1.clone())
    }

    fn in_slot(&self, slot: u8) -> Arc<Squad> {
        let found = self.slots.get(usize::from(slot)).and_then(Option::as_ref);
        found.map(|(_, squad)| squad.clone()).unwrap_or_default()
    }

    fn put(&mut self, slot: usize, number: u32, squad: Arc<Squad>) {
        self.last = number;
        self.former
            .extend(self.slots[slot].replace((number, squad)));
        let mut bytes = 0;
        let newest_first = self.former.iter().rev().take(SEAT_QUEUE_ORDERS);
        let kept = newest_first.take_while(|(_, squad)| {
            let has_room = bytes < FORMER_SQUAD_BYTES;
            bytes += squad.memory();
            has_room
        });
        let dropped = self.former.len() - kept.count();
        self.former.drain(..dropped);
    }

    /// A note that cannot be read costs one squad, which is no reason to give up the match.
    fn restore(&mut self, note: &SquadNote) {
        let squad = match &note.units {
            NotedUnits::Slot(slot) => self.in_slot(*slot),
            NotedUnits::Runs(packed) => {
                let bytes = decompress_to_vec(packed).unwrap_or_default();
                Arc::new(Squad::from_bytes(&bytes).unwrap_or_default())
            }
        };
        self.noted_bytes += note.bytes();
        if usize::from(note.slot) < SQUAD_SLOTS {
            self.put(note.slot.into(), note.number, squad);
        }
    }
}

impl Match {
    pub(crate) fn send_squads(&mut self, client: ClientId, seat: usize) {
        self.note_ids(seat);
        let squads = &self.seats[seat].squads;
        let number = |slot: &Option<Numbered>| slot.as_ref().map_or(0, |(number, _)| *number);
        let slots = squads.slots.iter().map(number).collect();
        let message = Squads::new(squads.last, slots, squads.kept_ids);
        self.send(client, ServerMessage::Squads(message));
        self.ask_for_roster(client);
    }

    /// In the lobby there are no ids yet, and the world may be built again.
    pub(crate) fn take_select(
        &mut self,
        now: Instant,
        client: ClientId,
        seat: usize,
        select: &Select,
    ) -> Result<(), Dismissal> {
        if usize::from(select.slot) >= SQUAD_SLOTS || select.slots.len() > SQUAD_SLOTS {
            let what = format!("a seat has {SQUAD_SLOTS} slots for its squads");
            return Err(Dismissal::violation(what));
        }
        let squads = &self.seats[seat].squads;
        if select.squad <= squads.last || self.is_in_lobby() {
            return Ok(());
        }
        if !squads.selecting.has_room(now, SELECTION_BURST) {
            return Err(Dismissal::Busy("it has had too many selections".to_owned()));
        }
        let (squad, units, cost) = match copied_slot(select) {
            Some(slot) => (squads.in_slot(slot), NotedUnits::Slot(slot), Duration::ZERO),
            None => {
                let (squad, searched) = self.form_squad(client, seat, select);
                let packed = compress_to_vec(&squad.to_bytes(), FASTEST_DEFLATE);
                let cost = time_for(searched, SELECTED_UNITS_PER_SECOND);
                (Arc::new(squad), NotedUnits::Runs(packed), cost)
            }
        };
        let place = &mut self.seats[seat];
        place.squads.selecting.pay(now, cost.max(SELECTION_TIME));
        place.squads.put(select.slot.into(), select.squad, squad);
        let note = SquadNote {
            number: select.squad,
            slot: select.slot,
            units,
        };
        place.squads.noted_bytes += note.bytes();
        // Beyond that, a restart finds the slots as they were, and the client is told so by `last`.
        if place.squads.noted_bytes <= NOTED_SQUAD_BYTES {
            let note = Note::Squad(place.player, note);
            self.note(&note);
        }
        self.ask_for_roster(client);
        Ok(())
    }

    /// Gives how many units it has gone through too.
    fn form_squad(&mut self, client: ClientId, seat: usize, select: &Select) -> (Squad, usize) {
        let context = &self.world.view();
        let viewpoint = self.viewpoint_of(client);
        let place = &self.seats[seat];
        let mut units = Vec::from_iter(entities_of(viewpoint, &select.units));
        let mut searched = select.units.len() + select.except.len();
        for &slot in &select.slots {
            let squad = place.squads.in_slot(slot);
            units.extend(squad.members(context, place.player).map(|(unit, _)| unit));
            searched += squad.extent();
        }
        if select.all || select.area.is_some() {
            let area = select.area.filter(|_| !select.all);
            units.extend(viewpoint.own_units(context, area));
            searched += self.world.unit_count();
        }
        let except = BTreeSet::from_iter(entities_of(viewpoint, &select.except));
        let is_wanted = kind_test(context, select);
        units.retain(|unit| {
            viewpoint.owns(context, *unit) && is_wanted(*unit) && !except.contains(unit)
        });
        let squad = Squad::of(context, units);
        let members = squad.members(context, place.player).count() as u32;
        let squads = &mut self.seats[seat].squads;
        squads.largest = squads.largest.max(members);
        (squad, searched)
    }

    /// Call it before an interactive client is sent a view, so that it knows no id that is not noted.
    pub(crate) fn note_ids(&mut self, seat: usize) {
        let place = &mut self.seats[seat];
        let known = place.squads.noted_ids;
        let viewpoint = place.viewpoint.as_ref();
        let entities = viewpoint.map_or(Vec::new(), |it| it.ids_after(known));
        if !entities.is_empty() {
            place.squads.noted_ids += entities.len() as u32;
            self.write_ids(seat, known, entities);
        }
    }

    fn write_ids(&mut self, seat: usize, known: u32, entities: Vec<Option<Entity>>) {
        let note = IdsNote {
            tick: self.world.tick(),
            known,
            entities,
        };
        self.note(&Note::Ids(self.seats[seat].player, note));
    }

    /// `last` is the tick of the journal's last turn.
    pub(crate) fn restore_squads(&mut self, notes: &[Note], last: Tick) {
        for seat in 0..self.seats.len() {
            let place = &mut self.seats[seat];
            let mut ids = Vec::new();
            let mut has_lost_ids = false;
            for note in notes {
                match note {
                    Note::Squad(player, note) if *player == place.player => {
                        place.squads.restore(note);
                    }
                    Note::Ids(player, note) if *player == place.player => {
                        has_lost_ids = note.tick > last || note.known as usize > ids.len();
                        if !has_lost_ids {
                            ids.truncate(note.known as usize);
                            ids.extend(&note.entities);
                        }
                    }
                    _ => {}
                }
            }
            let all = place.squads.slots.iter().flatten();
            let all = all.chain(&place.squads.former);
            let largest = all.map(|(_, squad)| squad.extent()).max();
            place.squads.largest = largest.unwrap_or(0) as u32;
            let kept = ids.len() as u32;
            place.squads.kept_ids = kept;
            place.squads.noted_ids = kept;
            if kept > 0 {
                let viewpoint = Viewpoint::new(&self.world, Some(place.player));
                place.viewpoint = Some(Arc::new(viewpoint.with_ids(ids)));
            }
            // At a later start the match will have come to their tick again.
            if has_lost_ids {
                self.write_ids(seat, kept, Vec::new());
            }
        }
    }
}

/// The slot whose squad is wanted just as it is.
fn copied_slot(select: &Select) -> Option<u8> {
    let is_plain = select.units.is_empty()
        && select.except.is_empty()
        && select.area.is_none()
        && select.kinds.is_none()
        && !select.all;
    match select.slots[..] {
        [slot] if is_plain => Some(slot),
        _ => None,
    }
}

fn entities_of(viewpoint: &Viewpoint, ids: &[u32]) -> impl Iterator<Item = Entity> {
    ids.iter().filter_map(|&id| viewpoint.entity(id))
}

fn kind_test(context: &Context<'_>, select: &Select) -> impl Fn(Entity) -> bool {
    let kinds = select.kinds.as_ref().map(BTreeSet::from_iter);
    move |unit| {
        let kind = context.tag(unit).map(|tag| tag.kind);
        kinds
            .as_ref()
            .is_none_or(|kinds| kind.is_some_and(|kind| kinds.contains(&kind)))
    }
}

pub(crate) fn time_for(amount: usize, per_second: u64) -> Duration {
    Duration::from_secs_f64(amount as f64 / per_second as f64)
}
