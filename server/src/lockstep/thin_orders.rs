//! Turns a thin client's order, which has that client's own ids, into one for the world.

use phalanx_protocol::limits::{SEAT_QUEUE_BYTES, SEAT_WORLDS_PER_TURN, SMALLEST_BUDGETED_WORLD};
use phalanx_protocol::{Json, Refusal};
use phalanx_sim::Entity;
use phalanx_sim::view::Viewpoint;

use super::{ClientId, Match};

/// The most that a unit takes in an order, but for one whose index has been reused very often.
const BYTES_PER_UNIT: usize = 4;

impl Match {
    fn viewpoint_of(&self, client: ClientId) -> &Viewpoint {
        self.peers[&client]
            .viewing()
            .expect("it is thin")
            .viewpoint()
    }

    pub(super) fn take_command(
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

    /// Gives the units that the order is charged for too. A run of ids takes a few bytes and much
    /// work, so that work is only done for an order that the queue will take.
    pub(super) fn translate(
        &self,
        client: ClientId,
        seat: usize,
        bytes: &[u8],
    ) -> Result<(Vec<u8>, u32), Refusal> {
        let viewpoint = self.viewpoint_of(client);
        let units = self.check_form(bytes)?.min(viewpoint.ids_given());
        let known = viewpoint.ids_given().max(SMALLEST_BUDGETED_WORLD);
        let size = (bytes.len() + BYTES_PER_UNIT * units as usize).min(SEAT_QUEUE_BYTES);
        let orders = &self.seats[seat].orders;
        let most = 2 * u64::from(SEAT_WORLDS_PER_TURN) * u64::from(known);
        if !orders.has_room(size) || orders.queued_units() + u64::from(units) > most {
            return Err(Refusal::QueueFull);
        }
        let bytes = viewpoint.translate(&self.world, bytes);
        let bytes = bytes.map_err(|error| Refusal::malformed(&error))?;
        self.check_form(&bytes).map(|_| (bytes, units))
    }
}
