//! Counts the receipts for a seat's orders, and reports refusals without flooding.

use phalanx_protocol::{Receipt, Refusal};
use phalanx_sim::Tick;
use serde_json::json;

use crate::bots::OrderCounts;
use crate::cli::console::{Console, Fields};
use crate::cli::failure::Failure;

/// So many refusals are all reported. Later ones are, if a second has passed since the last report.
const REPORTED_IN_FULL: u64 = 20;

#[derive(Default)]
pub(super) struct Receipts {
    pub(super) counts: OrderCounts,
    /// The tick from which the next refusal is reported, beyond the first few.
    next_report: Tick,
}

impl Receipts {
    /// Counts a receipt that has come at `tick`, and reports it if it is a refusal.
    pub(super) fn add(
        &mut self,
        console: &Console,
        tick: Tick,
        tick_rate: u16,
        receipt: &Receipt,
    ) -> Result<(), Failure> {
        if receipt.outcome == Err(Refusal::Undone) {
            // It takes back an earlier receipt.
            self.counts.applied = self.counts.applied.saturating_sub(1);
        }
        self.counts.add(receipt);
        let Err(reason) = &receipt.outcome else {
            return Ok(());
        };
        let sequence = receipt.sequence;
        let so_far = self.counts.refused;
        if so_far > REPORTED_IN_FULL && tick < self.next_report {
            tracing::debug!(tick = tick.0, sequence, %reason, "an order was refused");
            return Ok(());
        }
        self.next_report = tick.after(tick_rate.into());
        tracing::info!(tick = tick.0, sequence, so_far, %reason, "an order was refused");
        let fields = Fields::of(json!({
            "tick": tick.0,
            "sequence": sequence,
            "reason": reason.to_string(),
            "refused_orders": so_far,
        }));
        console.report_json("order_refused", fields)
    }
}
