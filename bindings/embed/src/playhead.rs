//! Says which moment a frame shows, and holds back the updates that it has not come to.
//!
//! A match in the background is shown one tick late. Its thread so has a whole tick's time for each
//! step, and frames stay even though a step takes longer than one of them.

use std::collections::VecDeque;
use std::mem;
use std::time::Instant;

use crate::picture::Picture;
use crate::runner::Update;

/// The latest frame of the match's own thread: its time, its moment, and its ticks a second.
struct Mark(Instant, f64, f64);

pub(crate) struct Playhead {
    is_delayed: bool,
    waiting: VecDeque<Update>,
    /// So many of those lead up to a world that has been loaded, and wait for nothing.
    overdue: usize,
    mark: Option<Mark>,
    /// The tick of the last picture that was given out.
    tick: f64,
    moment: f64,
}

impl Playhead {
    pub fn new(is_delayed: bool) -> Self {
        Self {
            is_delayed,
            waiting: VecDeque::new(),
            overdue: 0,
            mark: None,
            tick: 0.0,
            moment: 0.0,
        }
    }

    /// The moment that is shown, in ticks.
    pub fn moment(&self) -> f64 {
        self.moment
    }

    pub fn add(&mut self, time: Instant, update: Update) {
        self.mark = Some(Mark(time, update.moment, update.rate));
        if update.picture.as_ref().is_some_and(Picture::is_first) {
            self.overdue = self.waiting.len();
        }
        self.waiting.push_back(update);
    }

    /// Moves to the frame at `now`, and gives the updates up to it.
    pub fn advance(&mut self, now: Instant) -> Vec<Update> {
        let Some(Mark(time, moment, rate)) = self.mark else {
            return Vec::new();
        };
        let is_delayed = self.is_delayed && rate > 0.0;
        let since = now.saturating_duration_since(time).as_secs_f64();
        let target = if is_delayed {
            moment + rate * since - 1.0
        } else {
            moment
        };
        let mut due = Vec::from_iter(self.waiting.drain(..mem::take(&mut self.overdue)));
        while let Some(next) = self.waiting.front() {
            if let Some(picture) = &next.picture {
                if picture.is_first() {
                    self.moment = picture.tick.0.into();
                } else if is_delayed && target <= self.tick {
                    break;
                }
                self.tick = picture.tick.0.into();
            }
            due.extend(self.waiting.pop_front());
        }
        self.moment = self.moment.max(target.min(self.tick));
        due
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::runner;
    use crate::{GameData, Options, Origin};

    #[test]
    fn frames_stay_even_while_each_step_takes_most_of_a_tick() {
        const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 240);
        /// Of the eight frames in a tick.
        const STEP_FRAMES: u32 = 6;
        let origin = Origin::Scenario("duel".into());
        let mut runner = runner::open(&GameData::standard(), origin, &Options::default()).unwrap();
        let mut playhead = Playhead::new(true);
        let start = Instant::now();
        // The update that the match's thread is making, and the frame in which it is done.
        let mut under_way: Option<(u32, Instant, Update)> = None;
        let mut moments = Vec::new();
        for frame in 0..400 {
            let now = start + FRAME * frame;
            if let Some((_, time, update)) = under_way.take_if(|it| it.0 <= frame) {
                playhead.add(time, update);
            }
            under_way.get_or_insert_with(|| {
                let update = runner::run(&mut *runner, [], now);
                let frames = if update.picture.is_some() {
                    STEP_FRAMES
                } else {
                    1
                };
                (frame + frames, now, update)
            });
            playhead.advance(now);
            moments.push(playhead.moment());
        }
        for pair in moments[40..].windows(2) {
            assert!((pair[1] - pair[0] - 0.125).abs() < 0.001, "{pair:?}");
        }
    }
}
