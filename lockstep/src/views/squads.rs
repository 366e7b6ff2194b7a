//! A seat's selection and control groups. They are noted, so that they outlast a restart.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec;
use phalanx_protocol::limits::{SEAT_QUEUE_ORDERS, SQUAD_SLOTS};
use phalanx_protocol::{Dismissal, Refusal, Select, ServerMessage, SquadCommand};
use phalanx_sim::view::{Squad, Viewpoint};
use phalanx_sim::{Entity, KindId, PlayerId, World};
use serde::{Deserialize, Serialize};

use crate::clock::time_for;
use crate::core::Core;
use crate::limits::{
    FORMER_SQUAD_BYTES, NOTED_SQUAD_BYTES, ORDERED_UNITS_PER_SECOND, ORDERING_BURST,
    SELECTED_UNITS_PER_SECOND, SELECTION_BURST, SELECTION_TIME,
};
use crate::log::Note;
use crate::rate_limiter::WeightedRateLimiter;

const FASTEST_DEFLATE: u8 = 1;

/// A squad and its number.
pub(super) type Numbered = (u32, Arc<Squad>);

#[derive(Default)]
pub(crate) struct Squads {
    pub(super) player: PlayerId,
    /// The selection, and then the control groups.
    slots: [Option<Numbered>; SQUAD_SLOTS],
    /// The squads that have left their slots, oldest first. An order that is sent again may name one.
    former: VecDeque<Numbered>,
    /// The number of the newest squad.
    last: u32,
    /// The most units that one squad has had.
    pub(super) largest: u32,
    /// The work of forming squads.
    selecting: WeightedRateLimiter,
    /// The work of finding the units that orders go to.
    ordering: WeightedRateLimiter,
    /// About what the squads take in the session log.
    noted_bytes: usize,
}

/// A squad as the session log has it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SquadNote {
    number: u32,
    slot: u8,
    units: NotedUnits,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum NotedUnits {
    /// The units of the squad that was in this slot.
    Slot(u8),
    /// The runs of entities, under raw DEFLATE.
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

impl Squads {
    pub(super) fn new(player: PlayerId) -> Self {
        Self {
            player,
            ..Self::default()
        }
    }

    pub(super) fn selection(&self) -> Option<&Numbered> {
        self.slots[0].as_ref()
    }

    pub(super) fn in_slots(&self) -> impl Iterator<Item = &Numbered> {
        self.slots.iter().flatten()
    }

    /// Tells a client the squads' numbers, and that its ids up to `kept_ids` have outlasted a restart.
    pub(super) fn message(&self, kept_ids: u32) -> ServerMessage {
        let number = |slot: &Option<Numbered>| slot.as_ref().map_or(0, |(number, _)| *number);
        let slots = self.slots.iter().map(number).collect();
        ServerMessage::Squads(phalanx_protocol::Squads::new(self.last, slots, kept_ids))
    }

    /// Forms the squad that `select` describes, unless it has come before. Says whether it did.
    pub(super) fn select(
        &mut self,
        core: &Core,
        viewpoint: &Viewpoint,
        select: &Select,
    ) -> Result<bool, Dismissal> {
        if select.squad <= self.last {
            return Ok(false);
        }
        if !self.selecting.has_room(core.now(), SELECTION_BURST) {
            return Err(Dismissal::Busy("it has had too many selections".to_owned()));
        }
        let (squad, units, cost) = match copied_slot(select) {
            Some(slot) => (self.in_slot(slot), NotedUnits::Slot(slot), Duration::ZERO),
            None => {
                let (squad, searched) = self.form(core.world(), viewpoint, select);
                let packed = compress_to_vec(&squad.to_bytes(), FASTEST_DEFLATE);
                let cost = time_for(searched, SELECTED_UNITS_PER_SECOND);
                (Arc::new(squad), NotedUnits::Runs(packed), cost)
            }
        };
        self.selecting.pay(core.now(), cost.max(SELECTION_TIME));
        self.put(select.slot.into(), select.squad, squad);
        let note = SquadNote {
            number: select.squad,
            slot: select.slot,
            units,
        };
        self.noted_bytes += note.bytes();
        // Beyond that, a restart finds the slots as they were, and the client is told so by `last`.
        if self.noted_bytes <= NOTED_SQUAD_BYTES {
            core.out.note(&Note::Squad(self.player, note));
        }
        Ok(true)
    }

    /// Gives the squad, and how many units were searched for it.
    fn form(&mut self, world: &World, viewpoint: &Viewpoint, select: &Select) -> (Squad, usize) {
        let context = &world.view();
        let mut units = Vec::from_iter(entities_of(viewpoint, &select.units));
        let mut searched = select.units.len() + select.except.len();
        for &slot in &select.slots {
            let squad = self.in_slot(slot);
            units.extend(squad.members(context, self.player).map(|(unit, _)| unit));
            searched += squad.extent();
        }
        if select.all || select.area.is_some() {
            let area = select.area.filter(|_| !select.all);
            units.extend(viewpoint.own_units(context, area));
            searched += world.unit_count();
        }
        let except = BTreeSet::from_iter(entities_of(viewpoint, &select.except));
        let is_wanted = kind_test(select.kinds.as_deref());
        units.retain(|&unit| {
            viewpoint.owns(context, unit)
                && is_wanted(context.tag(unit).map(|tag| tag.kind))
                && !except.contains(&unit)
        });
        let squad = Squad::of(context, units);
        let members = squad.members(context, self.player).count() as u32;
        self.largest = self.largest.max(members);
        (squad, searched)
    }

    /// The units that `command` goes to. Going through a large squad takes milliseconds, so
    /// `check_room` is first asked whether an order for as many as there may be would be taken.
    pub(crate) fn addressees(
        &mut self,
        core: &Core,
        command: &SquadCommand,
        check_room: impl FnOnce(u32) -> Result<(), Refusal>,
    ) -> Result<Vec<Entity>, Refusal> {
        let unknown = || Refusal::Malformed("the server no longer has that selection".to_owned());
        let squad = self.get(command.squad).ok_or_else(unknown)?;
        if !self.ordering.has_room(core.now(), ORDERING_BURST) {
            return Err(Refusal::QueueFull);
        }
        let (index, parts) = command.part.unwrap_or((0, 1));
        let part = squad.part(index, parts);
        let has_room = check_room((part.extent() as u32).min(self.largest));
        let work = squad.runs() + has_room.as_ref().map_or(0, |()| part.extent());
        self.ordering
            .pay(core.now(), time_for(work, ORDERED_UNITS_PER_SECOND));
        has_room?;

        let is_wanted = kind_test(command.kinds.as_deref());
        let context = core.world().view();
        let members = part.members(&context, self.player);
        let wanted = members.filter_map(|(unit, tag)| is_wanted(Some(tag.kind)).then_some(unit));
        Ok(wanted.collect())
    }

    /// Takes the seat's squads from the session log. A note that cannot be read costs one squad,
    /// which is no reason to give up the match.
    pub(super) fn restore(&mut self, notes: &[Note]) {
        for note in notes {
            let note = match note {
                Note::Squad(player, note) if *player == self.player => note,
                _ => continue,
            };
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
        let all = self.in_slots().chain(&self.former);
        let extents = all.map(|(_, squad)| squad.extent());
        self.largest = extents.max().unwrap_or(0) as u32;
    }

    fn get(&self, number: u32) -> Option<Arc<Squad>> {
        let mut all = self.in_slots().chain(self.former.iter().rev());
        all.find(|(own, _)| *own == number)
            .map(|(_, squad)| squad.clone())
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

/// Says whether a kind is among `kinds`. Without a list, anything is.
fn kind_test(kinds: Option<&[KindId]>) -> impl Fn(Option<KindId>) -> bool {
    let kinds = kinds.map(BTreeSet::from_iter);
    move |kind| match &kinds {
        Some(kinds) => kind.is_some_and(|kind| kinds.contains(&kind)),
        None => true,
    }
}
