//! Turns a thin client's order, which has that client's own ids, into one for the world.

use phalanx_protocol::limits::{SEAT_QUEUE_BYTES, SEAT_WORLDS_PER_TURN, SMALLEST_BUDGETED_WORLD};
use phalanx_protocol::{Json, Refusal, SquadCommand};
use phalanx_sim::view::Squad;
use phalanx_sim::{Entity, OrderError};

use super::{Checked, EarlierRules, OrderQueue, check_form};
use crate::core::Core;
use crate::views::ThinSeat;

/// The most that a unit takes in an order, but for one whose index has been reused very often.
const BYTES_PER_UNIT: usize = 4;

/// Translates one order of the thin client at `seat`.
pub(crate) struct Translator<'a> {
    pub(crate) core: &'a Core,
    pub(crate) queue: &'a OrderQueue,
    pub(crate) seat: &'a mut ThinSeat,
}

impl Translator<'_> {
    /// Translates an encoded order. A run of ids takes a few bytes and much work, so that work is
    /// only done for an order that the queue will take.
    pub(crate) fn order(self, bytes: &[u8]) -> Result<Checked, Refusal> {
        let viewpoint = self.seat.viewpoint();
        let units = check_form(self.core, bytes)?.min(viewpoint.ids_given());
        self.check_room(bytes.len() + BYTES_PER_UNIT * units as usize, units)?;
        let world = self.core.world();
        let translated = viewpoint.translate(world, bytes).map_err(malformed)?;
        check_form(self.core, &translated)?;
        Ok(self.checked(translated, units))
    }

    /// Translates an order that is encoded as the match's earlier `rules` have it.
    pub(crate) fn earlier_order(
        self,
        rules: &EarlierRules,
        bytes: &[u8],
    ) -> Result<Checked, Refusal> {
        let migrated = rules.migrate_order(self.core.world().game(), bytes)?;
        self.order(&migrated)
    }

    /// Translates an order that is given by its name, its units and its fields as JSON.
    pub(crate) fn command(
        self,
        name: &str,
        units: &[u32],
        fields: &Json,
    ) -> Result<Checked, Refusal> {
        // An order cannot hold every number, and 0 is as unknown as any other.
        let known = self.seat.viewpoint().ids_given();
        let ids = units.iter().map(|&id| if id <= known { id } else { 0 });
        let entities = ids.filter_map(|id| Entity::from_id(id.into()));
        let game = self.core.world().game();
        let bytes = game.order_from_json(entities, name, fields.as_str());
        self.order(&bytes.map_err(malformed)?)
    }

    /// Translates an order for the members of a squad.
    pub(crate) fn squad_command(self, command: &SquadCommand) -> Result<Checked, Refusal> {
        let world = self.core.world();
        let game = world.game();
        let order = game.order_from_json([], &command.name, command.fields.as_str());
        let order = order.map_err(malformed)?;
        let known = self.seat.known_units();
        let check_room = |units| check_room(self.queue, known, 0, units);
        let units = self
            .seat
            .squads
            .addressees(self.core, command, check_room)?;
        let count = units.len() as u32;
        if count > self.core.settings.units_per_order {
            return Err(Refusal::TooManyUnits(self.core.settings.units_per_order));
        }
        let squad = Squad::of(&world.view(), units);
        let viewpoint = self.seat.viewpoint();
        let translated = viewpoint.translate_for(world, &order, &squad);
        let bytes = translated.map_err(malformed)?;
        game.check_order(&bytes).map_err(malformed)?;
        self.check_room(bytes.len(), count)?;
        Ok(self.checked(bytes, count))
    }

    fn check_room(&self, bytes: usize, units: u32) -> Result<(), Refusal> {
        check_room(self.queue, self.seat.known_units(), bytes, units)
    }

    fn checked(&self, bytes: Vec<u8>, units: u32) -> Checked {
        Checked {
            bytes,
            units,
            known_units: Some(self.seat.known_units()),
        }
    }
}

/// The queue of a client that knows of `known` units may name what its budget allows in two turns.
fn check_room(queue: &OrderQueue, known: u32, bytes: usize, units: u32) -> Result<(), Refusal> {
    let worlds = 2 * u64::from(SEAT_WORLDS_PER_TURN);
    let most = worlds * u64::from(known.max(SMALLEST_BUDGETED_WORLD));
    let has_room = queue.has_room(bytes.min(SEAT_QUEUE_BYTES))
        && queue.queued_units() + u64::from(units) <= most;
    has_room.then_some(()).ok_or(Refusal::QueueFull)
}

fn malformed(error: OrderError) -> Refusal {
    Refusal::malformed(&error)
}
