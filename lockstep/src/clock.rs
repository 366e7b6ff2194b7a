//! Decides when the next turn of a running match is due.

mod pacer;
mod time;

use std::num::NonZero;
use std::time::{Duration, Instant};

use phalanx_sim::{PlayerId, Tick};

pub(crate) use pacer::Pacer;
pub(crate) use time::{Time, later, ticks_in, time_for};

use crate::MatchSettings;
use crate::authority::Authority;
use crate::by_seat::BySeat;
use crate::core::Core;
use crate::orders::Orders;
use crate::roster::{Roster, Side};
use crate::views::Cadence;

pub(crate) enum Clock {
    /// Turns come at the tick rate.
    Paced(Pacer),
    /// The match takes a step of some ticks whenever every seat has asked for one. An order waits
    /// until its seat asks, so no hash depends on when a message arrives.
    Stepped(Stepper),
}

pub(crate) struct Stepper {
    first_tick: Tick,
    /// The ticks in a step.
    length: NonZero<u32>,
    timeout: Duration,
    /// When the wait for the seats began.
    began: Instant,
    seats: BySeat<SteppingSeat>,
}

#[derive(Default)]
struct SteppingSeat {
    /// The last tick from which the seat has asked for a step.
    asked: Option<Tick>,
    /// Whether it was away when a step timed out, and has not been back. So a seat that is away
    /// holds up one step, and not each.
    is_skipped: bool,
}

impl Stepper {
    fn ends_step(&self, tick: Tick) -> bool {
        tick == self.first_tick || tick.0 % self.length == 0
    }

    /// Moves on to the turn after `newest`, and waits no longer for the seats that have not asked.
    pub(crate) fn advance(
        &mut self,
        now: Instant,
        newest: Tick,
        roster: &Roster,
        orders: &mut Orders,
    ) {
        self.began = now;
        let ends_step = self.ends_step(newest);
        for (seat, stepping) in roster.seats().zip(self.seats.iter_mut()) {
            if ends_step && stepping.asked != Some(newest) {
                orders.queue_mut(seat.player).release();
                stepping.is_skipped = seat.client.is_none();
            }
        }
    }

    /// Takes a seat's request for the step from the newest `tick`, and releases its orders for it.
    pub(crate) fn on_step(&mut self, player: PlayerId, tick: Tick, orders: &mut Orders) {
        if self.ends_step(tick) && self.seats[player].asked.replace(tick) != Some(tick) {
            orders.queue_mut(player).release();
        }
    }

    /// Waits for a player who has just connected. The first to come gets a step's whole time.
    pub(crate) fn on_join(&mut self, now: Instant, player: PlayerId, roster: &Roster) {
        self.seats[player].is_skipped = false;
        if roster.seats().filter(|seat| seat.client.is_some()).count() == 1 {
            self.began = now;
        }
    }
}

impl Clock {
    pub(crate) fn new(now: Instant, authority: &Authority, settings: &MatchSettings) -> Self {
        let setup = authority.world().setup();
        match settings.step {
            None => Self::Paced(Pacer::new(now, setup.tick_rate)),
            Some(length) => Self::Stepped(Stepper {
                first_tick: authority.first_tick,
                length,
                timeout: settings.step_timeout,
                began: now,
                seats: BySeat::new(setup.players, |_| SteppingSeat::default()),
            }),
        }
    }

    /// Counts the wait for the next turn from `now`, since the match has just begun to run.
    pub(crate) fn restart(&mut self, now: Instant, tick_rate: u16) {
        match self {
            Self::Paced(pacer) => *pacer = Pacer::new(now, tick_rate),
            Self::Stepped(stepper) => stepper.began = now,
        }
    }

    /// When the next turn is due.
    pub(crate) fn due(&self, core: &Core) -> Instant {
        match self {
            Self::Paced(pacer) => pacer.due(),
            Self::Stepped(_) if !core.awaits_any_step() => core.now(),
            Self::Stepped(stepper) => {
                // With every player away, steps would use up the time for their return in a moment.
                let patience = match core.roster.has_active_player() {
                    true => stepper.timeout,
                    false => stepper.timeout.max(core.settings.deserted_time),
                };
                later(stepper.began, patience).min(core.lifecycle.expires)
            }
        }
    }

    pub(crate) fn reset_seat(&mut self, player: PlayerId) {
        if let Self::Stepped(stepper) = self {
            stepper.seats[player].asked = None;
        }
    }

    /// Whether the turn after `newest` begins a step for which this seat has yet to ask.
    pub(crate) fn awaits(&self, player: PlayerId, newest: Tick) -> bool {
        self.stepper().is_some_and(|stepper| {
            let seat = &stepper.seats[player];
            stepper.ends_step(newest) && !seat.is_skipped && seat.asked != Some(newest)
        })
    }

    /// Whether further turns follow `newest` at once.
    pub(crate) fn is_within_step(&self, newest: Tick) -> bool {
        self.stepper()
            .is_some_and(|stepper| !stepper.ends_step(newest))
    }

    /// Whether turns come by themselves, and orders go into them as they arrive.
    pub(crate) fn is_paced(&self) -> bool {
        self.stepper().is_none()
    }

    /// When the thin clients of `side` get views. `moves` says that more ticks are coming for them.
    pub(crate) fn cadence(&self, side: Side, newest: Tick, moves: bool) -> Cadence {
        let ends_step = self.stepper().map(|stepper| stepper.ends_step(newest));
        match ends_step {
            Some(ends_step) if side == Side::Players => Cadence::EachStep { ends_step },
            _ => Cadence::Timed {
                stands_still: !moves || ends_step == Some(true),
            },
        }
    }

    /// How long a seat may be silent for good reason.
    pub(crate) fn think_time(&self) -> Duration {
        self.stepper()
            .map_or(Duration::ZERO, |stepper| stepper.timeout)
    }

    /// How many turns may come at once.
    pub(crate) fn burst(&self) -> u32 {
        self.stepper().map_or(0, |stepper| stepper.length.get())
    }

    fn stepper(&self) -> Option<&Stepper> {
        match self {
            Self::Paced(_) => None,
            Self::Stepped(stepper) => Some(stepper),
        }
    }
}
