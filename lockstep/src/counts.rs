//! What a match counts. The totals in its result are noted, so that they outlast a restart.

use std::time::Duration;

use phalanx_sim::Tick;
use serde::{Deserialize, Serialize};

use crate::Match;
use crate::notes::Note;

/// The least time between two notes of totals that keep changing, as in an overload.
const NOTE_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Counts {
    pub(crate) desyncs: u64,
    pub(crate) refused_orders: u64,
    pub(crate) late_ticks: u64,
    /// The turns since a player was last there.
    pub(crate) deserted_ticks: u32,
    /// The public part of the journal, for as long as the spectators are behind the history.
    pub(crate) public_at_resume: u64,
    /// The uptime of the last late tick.
    pub(crate) last_late: Option<Duration>,
    /// The uptime at which the next pulse is due.
    pub(crate) pulse_due: Duration,
    noted: Totals,
    /// The uptime from which the totals may be noted again.
    note_due: Duration,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Totals {
    desyncs: u64,
    refused_orders: u64,
    late_ticks: u64,
    /// Of each seat that has had any: its player, its desyncs, and the tick of the last.
    seat_desyncs: Vec<(u16, u32, Option<Tick>)>,
}

impl Counts {
    pub(crate) fn note_late(&mut self, uptime: Duration) {
        self.late_ticks += 1;
        self.last_late = Some(uptime);
    }
}

impl Match {
    pub(crate) fn note_totals_if_due(&mut self) {
        if self.uptime >= self.counts.note_due {
            self.note_totals();
        }
    }

    /// Stores the totals, if they have changed.
    pub(crate) fn note_totals(&mut self) {
        let seats = self.seats.iter().filter(|seat| seat.desyncs > 0);
        let seat_desyncs = seats.map(|seat| (seat.player.0, seat.desyncs, seat.last_desync));
        let totals = Totals {
            desyncs: self.counts.desyncs,
            refused_orders: self.counts.refused_orders,
            late_ticks: self.counts.late_ticks,
            seat_desyncs: seat_desyncs.collect(),
        };
        if totals != self.counts.noted {
            self.counts.noted = totals.clone();
            self.counts.note_due = self.uptime + NOTE_EVERY;
            self.note(&Note::Totals(totals));
        }
    }

    pub(crate) fn restore_totals(&mut self, totals: &Totals) {
        self.counts.desyncs = totals.desyncs;
        self.counts.refused_orders = totals.refused_orders;
        self.counts.late_ticks = totals.late_ticks;
        for &(player, desyncs, last) in &totals.seat_desyncs {
            if let Some(seat) = self.seats.get_mut(usize::from(player)) {
                seat.desyncs = desyncs;
                seat.last_desync = last;
            }
        }
        self.counts.noted = totals.clone();
    }
}
