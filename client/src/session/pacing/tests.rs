//! Plays made-up links under a virtual clock, and counts what a player would see.

use std::ops::Range;

use super::*;

const RATE: u16 = 30;
const BUFFER: Duration = Duration::from_millis(500);
const LATENCY: f64 = 0.04;
const SEEDS: Range<u64> = 0..8;

/// SplitMix64.
struct Dice(u64);

impl Dice {
    /// From 0 to 1.
    fn roll(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
    }
}

/// A server, a link and a frame loop. The functions are of the time in seconds.
#[derive(Clone)]
struct Trial {
    seconds: f64,
    /// The server's, with 1 as its tick rate.
    speed: fn(f64) -> f64,
    /// What a turn that is sent then takes beyond the latency.
    jitter: fn(f64, &mut Dice) -> f64,
    pause: Range<f64>,
    frame: fn(f64) -> f64,
}

const CLEAN: Trial = Trial {
    seconds: 120.0,
    speed: |_| 1.0,
    jitter: |_, _| 0.0,
    pause: 0.0..0.0,
    frame: |_| 1.0 / 60.0,
};

/// One frame.
struct Shown {
    time: f64,
    /// With 1 as the server's.
    pace: f64,
    /// Since the moment that it shows would have come without jitter.
    delay: f64,
    /// The ticks that have arrived and are not yet shown.
    held: f64,
}

#[derive(Debug, Default)]
struct Stats {
    /// The share of frames that move by less than three quarters of the server's pace.
    stalls: f64,
    /// That of those which move by more than five quarters.
    jumps: f64,
    /// The mean, in milliseconds.
    delay: f64,
}

impl Trial {
    /// When each tick is sealed, from tick 0 on.
    fn schedule(&self) -> Vec<f64> {
        let after = |&time: &f64| {
            let next = time + 1.0 / (f64::from(RATE) * (self.speed)(time));
            let is_paused = self.pause.contains(&next);
            let next = if is_paused {
                self.pause.end + next - time
            } else {
                next
            };
            (next < self.seconds + 1.0).then_some(next)
        };
        std::iter::successors(Some(0.0), after).collect()
    }

    fn play(&self, seed: u64, buffer: Duration) -> Vec<Shown> {
        let mut dice = Dice(seed);
        let sealed = self.schedule();
        let arrive = |&time: &f64| time + LATENCY + (self.jitter)(time, &mut dice);
        let arrived: Vec<f64> = sealed.iter().map(arrive).collect();
        let mut pacer = Pacer::new(RATE, buffer);
        let mut shown = Vec::new();
        let mut time = LATENCY;
        let mut reach = 0;
        while time < self.seconds {
            // No two frames are quite alike.
            let elapsed = (self.frame)(time) * (0.97 + 0.06 * dice.roll());
            time += elapsed;
            while arrived.get(reach + 1).is_some_and(|&at| at <= time) {
                reach += 1;
            }
            let supply = match self.pause.contains(&(time - LATENCY)) {
                true => Supply::Halted(Tick(reach as u32)),
                false => Supply::Arriving(Tick(reach as u32)),
            };
            let before = pacer.playhead;
            let wanted = pacer.advance(Duration::from_secs_f64(elapsed), supply);
            assert!(wanted.0 as usize <= reach && pacer.playhead >= before);
            let tick = pacer.playhead as usize;
            let share = pacer.playhead.fract();
            let next = sealed.get(tick + 1).unwrap_or(&sealed[tick]);
            shown.push(Shown {
                time,
                pace: (pacer.playhead - before) / (elapsed * f64::from(RATE) * (self.speed)(time)),
                delay: time - LATENCY - (sealed[tick] + share * (next - sealed[tick])),
                held: reach as f64 - pacer.playhead,
            });
        }
        shown
    }

    /// Over all seeds, for the frames `during` these seconds.
    fn stats(&self, buffer: Duration, during: Range<f64>) -> Stats {
        let frames = SEEDS.flat_map(|seed| self.play(seed, buffer));
        let frames: Vec<Shown> = frames
            .filter(|frame| during.contains(&frame.time))
            .collect();
        let mean = |of: fn(&Shown) -> f64| frames.iter().map(of).sum::<f64>() / frames.len() as f64;
        let stats = Stats {
            stalls: mean(|frame| (frame.pace < 0.75).into()),
            jumps: mean(|frame| (frame.pace > 1.25).into()),
            delay: mean(|frame| frame.delay * 1e3),
        };
        println!("{during:?} s with a buffer of {buffer:?}: {stats:.4?}");
        stats
    }

    /// Without a buffer and with one, once the first seconds are over.
    fn compare(&self) -> [Stats; 2] {
        [Duration::ZERO, BUFFER].map(|buffer| self.stats(buffer, 5.0..self.seconds))
    }
}

impl Stats {
    fn uneven(&self) -> f64 {
        self.stalls + self.jumps
    }
}

fn up_to_100_ms(_time: f64, dice: &mut Dice) -> f64 {
    0.1 * dice.roll()
}

#[test]
fn a_clean_link_is_steady_at_any_frame_rate_and_costs_under_a_tick() {
    let frames: [fn(f64) -> f64; 3] = [|_| 1.0 / 60.0, |_| 1.0 / 144.0, |_| 1.0 / 24.0];
    for frame in frames {
        let [bare, buffered] = Trial { frame, ..CLEAN }.compare();
        assert_eq!(buffered.uneven(), 0.0);
        assert!(buffered.delay - bare.delay < 30.0);
    }
}

#[test]
fn even_jitter_is_hidden_for_about_its_own_width() {
    let jitter = up_to_100_ms;
    let [bare, buffered] = Trial { jitter, ..CLEAN }.compare();
    assert!(bare.uneven() > 0.3);
    assert!(buffered.uneven() < 0.001);
    assert!(buffered.delay < 33.4 + 100.0 + 40.0);
}

#[test]
fn jitter_with_a_long_tail_is_nearly_hidden() {
    let jitter = |_, dice: &mut Dice| -0.02 * (1.0 - dice.roll()).ln();
    let [bare, buffered] = Trial { jitter, ..CLEAN }.compare();
    assert!(bare.uneven() > 0.15);
    assert!(buffered.uneven() < 0.003);
    assert!(buffered.delay - bare.delay < 130.0);
}

#[test]
fn lost_packets_that_hold_up_the_stream_are_hidden() {
    let jitter = |_, dice: &mut Dice| if dice.roll() < 0.02 { 0.2 } else { 0.0 };
    let [bare, buffered] = Trial { jitter, ..CLEAN }.compare();
    assert!(bare.uneven() > 0.08);
    assert!(buffered.uneven() < 0.003);
    assert!(buffered.delay < 33.4 + 200.0 + 50.0);
}

#[test]
fn the_buffer_grows_and_shrinks_again_within_a_tenth_of_the_pace() {
    let trial = Trial {
        seconds: 70.0,
        jitter: |time, dice| 0.2 * dice.roll() * f64::from((20.0..40.0).contains(&time)),
        ..CLEAN
    };
    let [before, during, after] =
        [10.0..20.0, 25.0..40.0, 55.0..70.0].map(|during| trial.stats(BUFFER, during));
    assert!(during.delay > before.delay + 150.0 && during.uneven() < 0.002);
    assert!(after.delay < before.delay + 3.0);
    for frame in SEEDS.flat_map(|seed| trial.play(seed, BUFFER)) {
        assert!(frame.pace < 1.101, "at {} s", frame.time);
    }
}

#[test]
fn the_playhead_follows_a_server_that_slows_down_and_recovers() {
    let speeds: [fn(f64) -> f64; 3] = [
        |time| {
            if (10.0..50.0).contains(&time) {
                0.9
            } else {
                1.0
            }
        },
        |time| {
            if (10.0..50.0).contains(&time) {
                0.5
            } else {
                1.0
            }
        },
        |time| {
            if (10.0..50.0).contains(&time) {
                0.1
            } else {
                1.0
            }
        },
    ];
    for speed in speeds {
        let trial = Trial {
            seconds: 80.0,
            speed,
            jitter: |_, dice| 0.02 * dice.roll(),
            ..CLEAN
        };
        let [bare, slow] = [Duration::ZERO, BUFFER].map(|it| trial.stats(it, 25.0..49.0));
        assert!(bare.uneven() > 0.08 && slow.uneven() < 0.01);
        assert!(slow.delay < 33.4 / speed(20.0) + 80.0);
        let recovered = trial.stats(BUFFER, 65.0..80.0);
        assert!(recovered.uneven() < 0.001 && recovered.delay < 80.0);
    }
}

#[test]
fn a_pause_plays_out_what_is_held_and_teaches_nothing() {
    let trial = Trial {
        seconds: 60.0,
        jitter: up_to_100_ms,
        pause: 20.0..40.0,
        ..CLEAN
    };
    for frame in trial.play(0, BUFFER) {
        assert!(!(20.4..40.0).contains(&frame.time) || frame.held == 0.0);
    }
    let [before, after] = [10.0..20.0, 40.3..45.0].map(|during| trial.stats(BUFFER, during));
    assert!(after.uneven() < 0.002 && after.delay < before.delay + 15.0);
}

#[test]
fn after_an_outage_the_playhead_fast_forwards_and_keeps_no_larger_buffer() {
    let trial = Trial {
        seconds: 40.0,
        jitter: |time, _| (25.0 - time) * f64::from((20.0..25.0).contains(&time)),
        ..CLEAN
    };
    let [before, soon, after] =
        [10.0..20.0, 27.5..28.0, 32.0..33.0].map(|during| trial.stats(BUFFER, during));
    assert!(soon.delay < 350.0 && soon.uneven() == 0.0);
    assert!(after.delay < before.delay + 10.0);
}

#[test]
fn a_slow_frame_is_not_taken_for_jitter() {
    let trial = Trial {
        frame: |time| if time % 3.0 < 0.02 { 0.3 } else { 1.0 / 60.0 },
        ..CLEAN
    };
    let [steady, hitching] = [CLEAN, trial].map(|it| it.stats(BUFFER, 10.0..it.seconds));
    assert!(hitching.uneven() < 0.001 && hitching.delay < steady.delay + 5.0);
}

#[test]
fn the_pacer_never_holds_back_more_than_a_second_whatever_is_asked() {
    let trial = Trial {
        jitter: |_, dice| 0.95 * dice.roll(),
        ..CLEAN
    };
    let frames = trial.play(0, Duration::MAX);
    let most = frames.iter().map(|frame| frame.held).fold(0.0, f64::max);
    assert!(most < 1.5 * f64::from(RATE), "{most}");
}

#[test]
fn on_demand_the_playhead_runs_at_its_speed_and_makes_up_no_freeze() {
    let mut pacer = Pacer::new(RATE, BUFFER);
    pacer.restart_at(Tick(100));
    let frame = Duration::from_micros(62_500);
    assert_eq!(pacer.advance(frame, Supply::OnDemand(2.0)), Tick(104));
    assert_eq!(pacer.share_of(Tick(104)), 0.75);
    let freeze = Duration::from_secs(60);
    assert_eq!(pacer.advance(freeze, Supply::OnDemand(1.0)), Tick(112));
}

#[test]
fn a_server_that_loses_a_few_ticks_now_and_then_is_followed_without_stalls() {
    // One turn in two seconds takes four ticks, and the schedule starts anew from it.
    let speed = |time: f64| if time % 2.0 < 0.034 { 0.25 } else { 1.0 };
    let shares = [Duration::ZERO, BUFFER].map(|buffer| {
        let frames = Trial { speed, ..CLEAN }.play(0, buffer);
        let stands = |frame: &&Shown| frame.time > 5.0 && frame.pace < 0.5;
        frames.iter().filter(stands).count() as f64 / frames.len() as f64
    });
    assert!(shares[0] > 0.03 && shares[1] < 0.002, "{shares:?}");
}
