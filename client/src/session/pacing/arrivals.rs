//! Learns from the times at which turns arrive how fast the server runs, and how late a turn can be.
//!
//! Times are seconds of play, and it looks once a frame. A turn counts as late only for as long as
//! frames have missed it, so a slow frame is not taken for a slow link.

use std::collections::VecDeque;

/// The quickest turn of this many seconds says where the server is.
const FRONT_TIME: f64 = 1.0;
/// For so long a late turn keeps the buffer large.
const MEMORY: f64 = 8.0;
/// The jitter that is assumed at first, and for how long.
const FIRST_GUESS: (f64, f64) = (0.05, 2.0);
/// Seconds held back beyond the jitter that was seen: frames miss some, and the next turn may be later.
const MARGIN: f64 = 0.01;
/// The share of that jitter which is added for the same reason.
const MARGIN_SHARE: f64 = 0.15;
/// The server's rate is measured over spans of this length at least.
const SPAN_TIME: f64 = 0.5;
/// The rate is the median of so many spans, since one stall says nothing about the next span.
const SPANS: usize = 3;
/// The slowest server that is followed smoothly, as a share of the tick rate.
const SLOWEST: f64 = 0.02;

/// An estimate of the server's rate and of the link's jitter.
pub(super) struct Arrivals {
    tick_rate: f64,
    /// The most jitter that is evened out. A longer wait is an outage, and teaches nothing.
    most: f64,
    now: f64,
    /// The time and the tick of each recent arrival.
    recent: VecDeque<(f64, f64)>,
    /// The newest tick when arrivals began to be looked for.
    start: Option<f64>,
    /// How overdue the next turn was in the last frame.
    overdue: f64,
    /// The latest turns that were late: when each is forgotten, and how late it was. Each is newer
    /// and less late than the one before.
    peaks: VecDeque<(f64, f64)>,
    span: Option<Span>,
    last_span: Option<Span>,
    /// Ticks a second in the latest spans.
    rates: [f64; SPANS],
}

/// A stretch of time over which the rate is measured.
#[derive(Clone, Copy)]
struct Span {
    began: f64,
    /// How far its quickest turn was behind a server that never slows, in ticks from any origin.
    lag: f64,
}

impl Arrivals {
    pub(super) fn new(tick_rate: f64, most: f64) -> Self {
        let (jitter, until) = FIRST_GUESS;
        Self {
            tick_rate,
            most,
            now: 0.0,
            recent: VecDeque::new(),
            start: None,
            overdue: 0.0,
            peaks: VecDeque::from([(until, jitter)]),
            span: None,
            last_span: None,
            rates: [tick_rate; SPANS],
        }
    }

    /// The next turns are on another schedule, as after a pause.
    pub(super) fn interrupt(&mut self) {
        self.recent.clear();
        self.start = None;
        self.span = None;
        self.last_span = None;
        self.overdue = 0.0;
    }

    /// Takes one frame, and gives the tick at which the playhead is safe, once a turn has come.
    pub(super) fn observe(&mut self, seconds: f64, reach: f64) -> Option<f64> {
        self.now += seconds;
        let start = *self.start.get_or_insert(reach);
        let newest = self.recent.back().map_or(start, |&(_, tick)| tick);
        if reach > newest {
            self.record_lateness();
            self.measure_rate(reach);
            self.recent.push_back((self.now, reach));
        }
        let rate = self.rate();
        let by_now = |&(time, tick): &(f64, f64)| tick + (self.now - time) * rate;
        let front = self.recent.iter().map(by_now).reduce(f64::max)?;
        self.overdue = (front - reach.max(newest) - 1.0) / rate;
        Some(front - self.held())
    }

    /// The server's ticks a second.
    pub(super) fn rate(&self) -> f64 {
        let mut rates = self.rates;
        rates.sort_by(f64::total_cmp);
        rates[SPANS / 2].clamp(SLOWEST * self.tick_rate, self.tick_rate)
    }

    /// The ticks to stay behind the server: the one that is interpolated, and the jitter.
    pub(super) fn held(&self) -> f64 {
        let jitter = self.peaks.front().map_or(0.0, |&(_, late)| late);
        1.0 + (jitter * (1.0 + MARGIN_SHARE) + MARGIN).min(self.most) * self.rate()
    }

    fn record_lateness(&mut self) {
        let now = self.now;
        let late = self.overdue.max(0.0);
        if late > self.most {
            self.recent.clear();
        } else {
            while self.peaks.pop_back_if(|peak| peak.1 <= late).is_some() {}
            self.peaks.push_back((now + MEMORY, late));
        }
        while self.peaks.pop_front_if(|peak| peak.0 < now).is_some() {}
        while self
            .recent
            .pop_front_if(|old| old.0 < now - FRONT_TIME)
            .is_some()
        {}
    }

    /// Only the quickest turn of each span counts, since the others say more about the link.
    fn measure_rate(&mut self, reach: f64) {
        let began = self.now;
        let lag = self.now * self.tick_rate - reach;
        match &mut self.span {
            Some(span) if began - span.began < SPAN_TIME => span.lag = span.lag.min(lag),
            span => {
                let ended = span.replace(Span { began, lag });
                if let (Some(first), Some(second)) = (self.last_span, ended) {
                    let lost = (second.lag - first.lag) / (second.began - first.began);
                    self.rates.rotate_left(1);
                    self.rates[SPANS - 1] = self.tick_rate - lost;
                }
                self.last_span = ended;
            }
        }
    }
}
