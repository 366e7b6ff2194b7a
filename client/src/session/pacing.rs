//! Says which moment of the match each frame shows. It does no I/O and reads no clock.
//!
//! A playhead runs at the server's rate, as far behind the newest turn as [`arrivals`] finds
//! necessary. Where it is off that mark, it runs a little faster or slower.

mod arrivals;
#[cfg(test)]
mod tests;

use std::time::Duration;

use phalanx_sim::Tick;

use arrivals::Arrivals;

/// The largest buffer, far below the 15 s that a server lets a replica fall behind.
const MOST_BUFFER: Duration = Duration::from_secs(1);
/// The share by which the pace may differ from the server's without being noticed.
const GENTLE: f64 = 0.1;
/// A playhead that is this many seconds behind its mark gains at the whole gentle share.
const GENTLE_FROM: f64 = 0.1;
/// One that is this many seconds ahead brakes by the whole gentle share. It is shorter, since a
/// stall is worse than a delay.
const BRAKE_FROM: f64 = 0.04;
/// Beyond this many seconds behind it fast-forwards, which would otherwise take minutes.
const HURRY_FROM: f64 = 0.25;
/// The seconds in which it would make up the part beyond that, at its first pace.
const HURRY_TIME: f64 = 0.5;
/// The seconds of one frame that count for a correction, so that it never overshoots, and for a
/// match that runs on demand, so that a frozen window loses no game.
const LONGEST_FRAME: f64 = 0.25;

/// How turns come at present, with the tick that those at hand reach.
#[derive(Clone, Copy, Debug)]
pub(super) enum Supply {
    /// Turns arrive by a server's clock.
    Arriving(Tick),
    /// No more come for now: the match is paused or over, or has not begun.
    Halted(Tick),
    /// Turns come by no clock, in a stepped match.
    Unpaced(Tick),
    /// A turn comes whenever one is wanted, to be played at this speed.
    OnDemand(f64),
}

/// The playhead of a session.
pub(super) struct Pacer {
    tick_rate: f64,
    /// What is known of the link. A session without a buffer keeps nothing.
    arrivals: Option<Arrivals>,
    /// The moment that is shown, in ticks. The world is at the next whole one.
    playhead: f64,
    /// Whether the playhead stands until its buffer has filled.
    is_filling: bool,
}

impl Pacer {
    /// The pacer evens out jitter up to `buffer`.
    pub(super) fn new(tick_rate: u16, buffer: Duration) -> Self {
        let tick_rate = f64::from(tick_rate);
        let most = buffer.min(MOST_BUFFER).as_secs_f64();
        Self {
            tick_rate,
            arrivals: (most > 0.0).then(|| Arrivals::new(tick_rate, most)),
            playhead: 0.0,
            is_filling: true,
        }
    }

    /// Moves to a world that has been loaded. What is known of the link still holds.
    pub(super) fn restart_at(&mut self, tick: Tick) {
        self.playhead = tick.0.into();
        self.is_filling = true;
        self.arrivals.iter_mut().for_each(Arrivals::interrupt);
    }

    /// Moves on by one frame, and gives the tick that the world should be at.
    pub(super) fn advance(&mut self, elapsed: Duration, supply: Supply) -> Tick {
        let seconds = elapsed.as_secs_f64();
        let before = self.playhead;
        let playhead = match supply {
            Supply::Arriving(reach) => self.follow(seconds, reach.0.into()).min(reach.0.into()),
            Supply::Halted(reach) => self.run_out(seconds, reach.0.into()).min(reach.0.into()),
            Supply::Unpaced(reach) => reach.0.into(),
            Supply::OnDemand(speed) => before + speed * self.tick_rate * seconds.min(LONGEST_FRAME),
        };
        self.playhead = playhead.max(before);
        Tick(self.playhead.ceil() as u32)
    }

    /// The next playhead while turns arrive.
    fn follow(&mut self, seconds: f64, reach: f64) -> f64 {
        let Some(arrivals) = &mut self.arrivals else {
            return (self.playhead + self.tick_rate * seconds).max(reach - 1.0);
        };
        let Some(mark) = arrivals.observe(seconds, reach) else {
            return self.playhead + self.tick_rate * seconds;
        };
        let rate = arrivals.rate();
        self.is_filling &= mark < self.playhead;
        if self.is_filling {
            return self.playhead;
        }
        self.approach(mark, rate, seconds)
    }

    /// Plays out what is held of a match that stands, or the server would take the replica for stalled.
    fn run_out(&mut self, seconds: f64, reach: f64) -> f64 {
        self.is_filling = self.playhead >= reach;
        let Some(arrivals) = &mut self.arrivals else {
            return self.follow(seconds, reach);
        };
        arrivals.interrupt();
        let rate = arrivals.rate();
        let held = arrivals.held();
        let mark = (reach - held).max(self.playhead + rate * seconds);
        self.approach(mark, rate, seconds)
    }

    /// The next playhead, at a pace that is bent toward `mark`.
    fn approach(&self, mark: f64, rate: f64, seconds: f64) -> f64 {
        let playhead = self.playhead + rate * seconds;
        let behind = (mark - playhead) / rate;
        let from = if behind < 0.0 {
            BRAKE_FROM
        } else {
            GENTLE_FROM
        };
        let gentle = GENTLE * (behind / from).clamp(-1.0, 1.0);
        let hurry = (behind - HURRY_FROM).max(0.0) / HURRY_TIME;
        playhead + (gentle + hurry) * rate * seconds.min(LONGEST_FRAME)
    }

    /// Takes the playhead back to `tick`, if the world has come only so far.
    pub(super) fn stop_at(&mut self, tick: Tick) {
        self.playhead = self.playhead.min(tick.0.into());
    }

    /// How much of the step that leads to `tick` has been shown.
    pub(super) fn share_of(&self, tick: Tick) -> f32 {
        (self.playhead + 1.0 - f64::from(tick.0)).clamp(0.0, 1.0) as f32
    }

    /// The match time from the playhead to `tick`.
    pub(super) fn time_to(&self, tick: Tick) -> Duration {
        Duration::from_secs_f64((f64::from(tick.0) - self.playhead).max(0.0) / self.tick_rate)
    }

    /// The whole ticks in so much match time.
    pub(super) fn ticks_in(&self, time: Duration) -> u32 {
        (time.as_secs_f64() * self.tick_rate) as u32
    }
}
