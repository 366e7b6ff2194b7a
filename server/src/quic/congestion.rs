//! Congestion control that goes by delay, and takes moderate loss for noise.
//!
//! Cubic shrinks its window at each loss, so on a link that loses a tenth at random it sends a few
//! packets a round trip. On a clean one it fills the bottleneck's queue, in which turns then wait
//! behind a snapshot. This controller keeps that queue short instead. It judges once a round trip,
//! by the round's fastest packet, which jitter and delayed acknowledgements hardly affect.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn::congestion::{Controller, ControllerFactory};
use quinn_proto::RttEstimator;

const PACKET_BYTES: u64 = 1200;
/// The smallest window is enough for the turns of a busy match on any link.
const MIN_WINDOW: u64 = 8 * PACKET_BYTES;
/// The setup of a usual match goes out in one round trip.
const INITIAL_WINDOW: u64 = 32 * PACKET_BYTES;
/// A client takes no more on one stream.
const MAX_WINDOW: u64 = 2 << 20;
/// The window grows while packets wait in queues for less than this.
const SHORT_QUEUE: Duration = Duration::from_millis(25);
/// The window shrinks when packets wait longer: half of the 100 ms by which a turn may be late.
const LONG_QUEUE: Duration = Duration::from_millis(50);
/// The window also shrinks when more than one byte in this many is lost, as behind a shallow queue.
const HEAVY_LOSS: u64 = 5;
/// Fewer bytes say too little about the share that is lost.
const LOSS_SAMPLE: u64 = 64 * PACKET_BYTES;
/// A window that has not been filled for this long says nothing about the link any more.
const STALE_WINDOW: Duration = Duration::from_secs(3);
/// The round trip of an empty link is the fastest of this long, so that a new route is learnt.
const BASE_TIME: Duration = Duration::from_secs(30);

#[derive(Clone)]
struct DelayControl {
    window: u64,
    /// Whether the window still doubles each round.
    is_slow_start: bool,
    /// When the window last held the sender back.
    filled: Instant,
    round: MinRtt,
    /// The current period of [`BASE_TIME`].
    period: MinRtt,
    last_period_rtt: Duration,
    delivered: u64,
    lost: u64,
    /// Whether the last whole sample of delivered and lost bytes had heavy loss.
    lossy: bool,
    /// Whether a router has marked a packet of this round.
    marked: bool,
}

/// The shortest round trip since some instant.
#[derive(Clone)]
struct MinRtt {
    began: Instant,
    rtt: Duration,
}

impl MinRtt {
    fn since(began: Instant) -> Self {
        let rtt = Duration::MAX;
        Self { began, rtt }
    }
}

pub(super) struct DelayControlFactory;

impl ControllerFactory for DelayControlFactory {
    fn build(self: Arc<Self>, now: Instant, _mtu: u16) -> Box<dyn Controller> {
        Box::new(DelayControl::new(now))
    }
}

impl DelayControl {
    fn new(now: Instant) -> Self {
        Self {
            window: INITIAL_WINDOW,
            is_slow_start: true,
            filled: now,
            round: MinRtt::since(now),
            period: MinRtt::since(now),
            last_period_rtt: Duration::MAX,
            delivered: 0,
            lost: 0,
            lossy: false,
            marked: false,
        }
    }

    fn acknowledge(&mut self, now: Instant, sent: Instant, bytes: u64, app_limited: bool) {
        if sent >= self.round.began {
            self.end_round(now);
        }
        let round_trip = now.saturating_duration_since(sent);
        self.round.rtt = self.round.rtt.min(round_trip);
        if now >= self.period.began + BASE_TIME {
            self.last_period_rtt = self.period.rtt;
            self.period = MinRtt::since(now);
        }
        self.period.rtt = self.period.rtt.min(round_trip);
        self.delivered += bytes;
        if !app_limited {
            self.filled = now;
            if self.is_slow_start && self.queue(self.round.rtt) < SHORT_QUEUE {
                self.resize(self.window + bytes);
            }
        }
    }

    fn end_round(&mut self, now: Instant) {
        let round = std::mem::replace(&mut self.round, MinRtt::since(now));
        let congested = std::mem::take(&mut self.marked) | self.take_heavy_loss();
        if now >= self.filled + STALE_WINDOW {
            self.window = INITIAL_WINDOW;
            self.is_slow_start = true;
        }
        if self.filled < round.began || round.rtt == Duration::MAX {
            return;
        }
        let queue = self.queue(round.rtt);
        if congested || queue > LONG_QUEUE {
            // No more at once, since nothing is sent, not even a turn, until that much has drained.
            self.resize(self.window * 3 / 4);
            self.is_slow_start = false;
        } else if queue < SHORT_QUEUE && !self.is_slow_start && !self.lossy {
            self.resize(self.window + self.window / 8);
        }
    }

    /// How much of this round trip was spent waiting.
    fn queue(&self, round_trip: Duration) -> Duration {
        round_trip.saturating_sub(self.last_period_rtt.min(self.period.rtt))
    }

    fn take_heavy_loss(&mut self) -> bool {
        let sent = self.delivered + self.lost;
        let lost = self.lost;
        if sent < LOSS_SAMPLE {
            return false;
        }
        self.delivered = 0;
        self.lost = 0;
        self.lossy = lost * HEAVY_LOSS > sent;
        self.lossy
    }

    fn resize(&mut self, window: u64) {
        self.window = window.clamp(MIN_WINDOW, MAX_WINDOW);
    }
}

impl Controller for DelayControl {
    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, limited: bool, _: &RttEstimator) {
        self.acknowledge(now, sent, bytes, limited);
    }

    fn on_congestion_event(&mut self, _: Instant, _: Instant, persistent: bool, lost_bytes: u64) {
        self.lost += lost_bytes;
        self.marked |= lost_bytes == 0;
        if persistent {
            self.window = MIN_WINDOW;
            self.is_slow_start = true;
        }
    }

    fn on_mtu_update(&mut self, _mtu: u16) {}

    fn window(&self) -> u64 {
        self.window
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn initial_window(&self) -> u64 {
        INITIAL_WINDOW
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EMPTY_TRIP: Duration = Duration::from_millis(150);

    /// A sender that fills its window once a round trip.
    struct Path {
        control: DelayControl,
        now: Instant,
    }

    impl Path {
        fn new() -> Self {
            let now = Instant::now();
            let control = DelayControl::new(now);
            Self { control, now }
        }

        /// The link holds `capacity` bytes, queues the rest, and loses `percent` of all.
        fn send(&mut self, rounds: u32, capacity: u64, percent: u64) -> Duration {
            let mut trip = EMPTY_TRIP;
            for _ in 0..rounds {
                let sent = self.now;
                let window = self.control.window;
                trip = EMPTY_TRIP.mul_f64((window as f64 / capacity as f64).max(1.0));
                self.now += trip;
                let lost = window * percent / 100;
                if lost > 0 {
                    self.control
                        .on_congestion_event(self.now, sent, false, lost);
                }
                self.control
                    .acknowledge(self.now, sent, window - lost, false);
            }
            trip
        }
    }

    #[test]
    fn random_loss_of_a_tenth_does_not_hold_the_window_down() {
        let mut path = Path::new();
        path.send(10, u64::MAX, 10);
        assert_eq!(path.control.window, MAX_WINDOW);
    }

    #[test]
    fn heavy_loss_shrinks_the_window_to_its_least() {
        let mut path = Path::new();
        path.send(100, u64::MAX, 30);
        assert_eq!(path.control.window, MIN_WINDOW);
    }

    #[test]
    fn a_bottleneck_is_filled_and_its_queue_stays_short() {
        let mut path = Path::new();
        let capacity = 100_000;
        path.send(20, capacity, 0);
        for _ in 0..50 {
            assert!(path.send(1, capacity, 0) < EMPTY_TRIP + 2 * LONG_QUEUE);
            assert!(path.control.window > capacity * 2 / 3);
        }
    }

    #[test]
    fn a_window_that_is_not_used_does_not_grow_and_is_forgotten() {
        let mut path = Path::new();
        path.send(10, u64::MAX, 0);
        for _ in 0..100 {
            let sent = path.now;
            path.now += EMPTY_TRIP;
            path.control.acknowledge(path.now, sent, 500, true);
        }
        assert_eq!(path.control.window, INITIAL_WINDOW);
    }
}
