//! What one seat may put into turns: token buckets of orders, of bytes and of units named.
//!
//! They refill by the turn and not by the clock, so a match that slows down grants no more work
//! for each tick, which would slow it further.

use phalanx_protocol::limits::{
    SEAT_BYTES_PER_SECOND, SEAT_BYTES_PER_TURN, SEAT_ORDERS_PER_SECOND, SEAT_ORDERS_PER_TURN,
    SEAT_WORLDS_PER_SECOND, SEAT_WORLDS_PER_TURN, SMALLEST_BUDGETED_WORLD,
};

/// A seat's three buckets, which start full.
#[derive(Default)]
pub(super) struct OrderBudget {
    orders: Bucket,
    bytes: Bucket,
    units: Bucket,
}

impl OrderBudget {
    /// Adds one turn's worth. `world` is the most units that one order can name.
    pub(super) fn refill(&mut self, world: u32, tick_rate: u16) {
        let size = u64::from(world.max(SMALLEST_BUDGETED_WORLD));
        self.orders.refill(
            SEAT_ORDERS_PER_SECOND as u64,
            SEAT_ORDERS_PER_TURN as u64,
            tick_rate,
        );
        self.bytes.refill(
            SEAT_BYTES_PER_SECOND as u64,
            SEAT_BYTES_PER_TURN as u64,
            tick_rate,
        );
        self.units.refill(
            size * u64::from(SEAT_WORLDS_PER_SECOND),
            size * u64::from(SEAT_WORLDS_PER_TURN),
            tick_rate,
        );
    }

    /// Pays for one order from all three buckets or from none, and says which.
    pub(super) fn spend(&mut self, world: u32, bytes: usize, units: u32) -> bool {
        let charges = [
            (&mut self.orders, 1),
            (&mut self.bytes, bytes as u64),
            (&mut self.units, units.min(world).into()),
        ];
        let affordable = charges.iter().all(|(bucket, cost)| bucket.holds(*cost));
        if affordable {
            for (bucket, cost) in charges {
                bucket.take(cost);
            }
        }
        affordable
    }
}

/// A bucket counts what is missing and not what is left, so that a greater burst is there to use at once.
#[derive(Default)]
struct Bucket {
    /// The parts in a token. It is the tick rate, so a turn's refill is a whole number of parts.
    parts: u64,
    /// The parts that have been spent and not refilled.
    missing: u64,
    /// The tokens that a full bucket holds.
    burst: u64,
}

impl Bucket {
    fn refill(&mut self, per_second: u64, burst: u64, tick_rate: u16) {
        *self = Self {
            parts: tick_rate.into(),
            missing: self.missing.saturating_sub(per_second),
            burst,
        };
    }

    fn holds(&self, tokens: u64) -> bool {
        self.missing + tokens * self.parts <= self.burst * self.parts
    }

    fn take(&mut self, tokens: u64) {
        self.missing += tokens * self.parts;
    }
}
