//! Turns a thin client's order, which has that client's own ids, into one for the world.

use std::collections::BTreeSet;

use phalanx_protocol::limits::{SEAT_QUEUE_BYTES, SEAT_WORLDS_PER_TURN, SMALLEST_BUDGETED_WORLD};
use phalanx_protocol::{Json, Refusal, SquadCommand};
use phalanx_sim::Entity;
use phalanx_sim::view::{Squad, Viewpoint};

use crate::limits::{ORDERED_UNITS_PER_SECOND, ORDERING_BURST};
use crate::squads::time_for;
use crate::{ClientId, Match};

/// The most that a unit takes in an order, but for one whose index has been reused very often.
const BYTES_PER_UNIT: usize = 4;

impl Match {
    pub(crate) fn viewpoint_of(&self, client: ClientId) -> &Viewpoint {
        self.peers[&client]
            .viewing()
            .expect("it is thin")
            .viewpoint()
    }

    pub(crate) fn take_command(
        &mut self,
        client: ClientId,
        seat: usize,
        sequence: u32,
        (name, units, fields): (&str, &[u32], &Json),
    ) {
        self.take_order_by(seat, sequence, |hosted| {
            // An order cannot hold every number, and 0 is as unknown as any other.
            let known = hosted.viewpoint_of(client).ids_given();
            let ids = units.iter().map(|&id| if id <= known { id } else { 0 });
            let units = ids.filter_map(|id| Entity::from_id(id.into()));
            let bytes = hosted
                .world
                .game()
                .order_from_json(units, name, fields.as_str());
            hosted.translate(client, seat, &bytes.map_err(|it| Refusal::malformed(&it))?)
        });
    }

    pub(crate) fn take_squad_command(
        &mut self,
        client: ClientId,
        seat: usize,
        command: &SquadCommand,
    ) {
        self.take_order_by(seat, command.sequence, |hosted| {
            let name = &command.name;
            let fields = command.fields.as_str();
            let order = hosted.world.game().order_from_json([], name, fields);
            let order = order.map_err(|error| Refusal::malformed(&error))?;
            let units = hosted.addressees(client, seat, command)?;
            let count = units.len() as u32;
            if count > hosted.settings.units_per_order {
                return Err(Refusal::TooManyUnits(hosted.settings.units_per_order));
            }
            let squad = Squad::of(&hosted.world.view(), units);
            let viewpoint = hosted.viewpoint_of(client);
            let bytes = viewpoint.translate_for(&hosted.world, &order, &squad);
            let bytes = bytes.map_err(|error| Refusal::malformed(&error))?;
            let checked = hosted.world.game().check_order(&bytes);
            checked.map_err(|error| Refusal::malformed(&error))?;
            hosted.check_room_for(client, seat, bytes.len(), count)?;
            Ok((bytes, count))
        });
    }

    /// Going through a large squad takes milliseconds, so whatever can refuse the order comes first.
    fn addressees(
        &mut self,
        client: ClientId,
        seat: usize,
        command: &SquadCommand,
    ) -> Result<Vec<Entity>, Refusal> {
        let squads = &mut self.seats[seat].squads;
        let unknown = || Refusal::Malformed("the server no longer has that selection".to_owned());
        let squad = squads.get(command.squad).ok_or_else(unknown)?;
        if !squads.ordering.has_room(self.now, ORDERING_BURST) {
            return Err(Refusal::QueueFull);
        }
        let (part, parts) = command.part.unwrap_or((0, 1));
        let part = squad.part(part, parts);
        let at_most = (part.extent() as u32).min(squads.largest);
        let has_room = self.check_room_for(client, seat, 0, at_most);
        let work = squad.runs() + has_room.as_ref().map_or(0, |()| part.extent());
        let cost = time_for(work, ORDERED_UNITS_PER_SECOND);
        self.seats[seat].squads.ordering.pay(self.now, cost);
        has_room?;

        let kinds = command.kinds.as_ref().map(BTreeSet::from_iter);
        let is_wanted = |kind| kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind));
        let context = self.world.view();
        let members = part.members(&context, self.seats[seat].player);
        let wanted = members.filter_map(|(unit, tag)| is_wanted(tag.kind).then_some(unit));
        Ok(wanted.collect())
    }

    fn check_room_for(
        &self,
        client: ClientId,
        seat: usize,
        bytes: usize,
        units: u32,
    ) -> Result<(), Refusal> {
        let place = &self.seats[seat];
        let known = place.known_units(self.viewpoint_of(client));
        let worlds = 2 * u64::from(SEAT_WORLDS_PER_TURN);
        let most = worlds * u64::from(known.max(SMALLEST_BUDGETED_WORLD));
        let has_room = place.orders.has_room(bytes.min(SEAT_QUEUE_BYTES))
            && place.orders.queued_units() + u64::from(units) <= most;
        has_room.then_some(()).ok_or(Refusal::QueueFull)
    }

    /// Gives the units that the order is charged for too. A run of ids takes a few bytes and much
    /// work, so that work is only done for an order that the queue will take.
    pub(crate) fn translate(
        &self,
        client: ClientId,
        seat: usize,
        bytes: &[u8],
    ) -> Result<(Vec<u8>, u32), Refusal> {
        let viewpoint = self.viewpoint_of(client);
        let units = self.check_form(bytes)?.min(viewpoint.ids_given());
        let size = bytes.len() + BYTES_PER_UNIT * units as usize;
        self.check_room_for(client, seat, size, units)?;
        let bytes = viewpoint.translate(&self.world, bytes);
        let bytes = bytes.map_err(|error| Refusal::malformed(&error))?;
        self.check_form(&bytes).map(|_| (bytes, units))
    }
}
