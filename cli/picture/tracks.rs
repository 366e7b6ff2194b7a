//! Remembers where a fair selection of the units went, in memory that neither they nor time can grow.
//!
//! Each unit has a rank that follows from its id alone, and the selection is those up to a cut-off.
//! When it is full the cut-off is halved, so a unit that stays in it has been followed all along.

use std::collections::BTreeMap;

use phalanx_replay::Figure;
use phalanx_sim::setup::Domain;
use phalanx_sim::{Entity, PlayerId, Random, Tick};
use tiny_skia::Point;

use super::canvas::{number, point};

/// Ticks between two samples. At a usual speed a unit walks about its own width in them.
pub(super) const SAMPLE_EVERY: u32 = 3;
/// The most units, living or gone, that can leave a mark: about 3 MB.
const UNITS: usize = 32_768;
/// The most of them that have a trail. More would only blur into each other.
const TRAILS: usize = 2048;
/// The most points in a trail: 13 MB in all.
const POINTS: usize = 512;
/// How many world units a crowd may push a unit between two samples, beyond what it walks.
const PUSH_DISTANCE: f32 = 3.0;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) at: Point,
    pub(super) tick: Tick,
}

/// What is remembered of one unit.
pub(super) struct Track {
    pub(super) player: PlayerId,
    pub(super) radius: f32,
    pub(super) flies: bool,
    /// Where and when it was last seen.
    pub(super) last: Sample,
    /// The way up to there, oldest first. Empty until it has moved, or if it is not chosen for a trail.
    pub(super) trail: Vec<Sample>,
}

#[derive(Default)]
pub(super) struct Tracks {
    /// The tracks in the order of rank, so that no player's are drawn over another's.
    tracks: BTreeMap<(u32, Entity), Track>,
    /// How often the cut-off for a track has been halved, and that for a trail.
    track_halvings: u32,
    trail_halvings: u32,
    trails: usize,
}

impl Tracks {
    pub(super) fn sample(
        &mut self,
        figures: impl Iterator<Item = Figure>,
        tick: Tick,
        tick_rate: u16,
    ) {
        for unit in figures.filter(|figure| figure.domain.is_some() && !figure.is_shot) {
            let rank = rank(unit.entity);
            if is_within(rank, self.track_halvings) {
                let speed = number(unit.speed) / f32::from(tick_rate);
                self.add(rank, &unit, speed, tick);
            }
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Track> {
        self.tracks.values()
    }

    /// Every position that is remembered.
    pub(super) fn points(&self) -> impl Iterator<Item = Point> {
        self.iter()
            .flat_map(|track| track.trail.iter().chain([&track.last]))
            .map(|sample| sample.at)
    }

    /// Adds a sample of one unit. `speed` is its kind's, in world units a tick.
    fn add(&mut self, rank: u32, unit: &Figure, speed: f32, tick: Tick) {
        let at = point(unit.position);
        let now = Sample { at, tick };
        let track = self.tracks.entry((rank, unit.entity)).or_insert(Track {
            player: unit.player,
            radius: number(unit.radius),
            flies: unit.domain == Some(Domain::Air),
            last: now,
            trail: Vec::new(),
        });
        if is_within(rank, self.trail_halvings) && at != track.last.at {
            self.trails += usize::from(track.trail.is_empty());
            let speed = speed.max(point(unit.velocity).length());
            track.extend(now, speed * SAMPLE_EVERY as f32 + PUSH_DISTANCE);
        }
        track.last = now;
        while self.tracks.len() > UNITS || self.trails > TRAILS {
            self.halve();
        }
    }

    fn halve(&mut self) {
        self.track_halvings += u32::from(self.tracks.len() > UNITS);
        self.trail_halvings += u32::from(self.trails > TRAILS);
        self.trails = 0;
        self.tracks.retain(|&(rank, _), track| {
            if !is_within(rank, self.trail_halvings) {
                track.trail = Vec::new();
            }
            let stays = is_within(rank, self.track_halvings);
            self.trails += usize::from(stays && !track.trail.is_empty());
            stays
        });
    }
}

impl Track {
    /// Adds to the trail. A unit that is farther than `reach` did not walk there, and starts anew.
    fn extend(&mut self, now: Sample, reach: f32) {
        if now.at.distance(self.last.at) > reach {
            self.trail = vec![now];
            return;
        }
        if self.trail.is_empty() {
            self.trail.push(self.last);
        }
        // Less than this is jostling, which would use up the points.
        let stride = self.radius / 2.0;
        let end = self.trail[self.trail.len() - 1];
        if end.at.distance(now.at) >= stride {
            if self.trail.len() == POINTS {
                thin(&mut self.trail);
            }
            self.trail.push(now);
        }
    }
}

fn rank(entity: Entity) -> u32 {
    Random::new(0, Tick(0), entity, "").bits() as u32
}

fn is_within(rank: u32, halvings: u32) -> bool {
    rank.leading_zeros() >= halvings
}

/// Drops a quarter of the points: of every second one, the half that bend the trail least.
fn thin(trail: &mut Vec<Sample>) {
    let bend = |index: usize| {
        let [before, at, after] = [index - 1, index, index + 1].map(|index| trail[index].at);
        // The detour, since an area would not see a turn straight back.
        before.distance(at) + at.distance(after) - before.distance(after)
    };
    let mut dropped: Vec<usize> = (1..trail.len() - 1).step_by(2).collect();
    dropped.sort_by(|&a, &b| bend(a).total_cmp(&bend(b)));
    dropped.truncate(trail.len() / 4);
    dropped.sort_unstable();
    for &index in dropped.iter().rev() {
        trail.remove(index);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use phalanx_replay::Simulation;
    use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
    use phalanx_sim::{Fx, Game, KindId, Runtime, Vec2, World};

    use super::*;

    #[test]
    fn a_large_crowd_is_sampled_within_the_limits_and_fairly() {
        let mut setup = Setup::new(Map::open(512, 512, Fx::ONE).unwrap());
        setup.players = 2;
        setup
            .kinds
            .push(Kind::new("walker", Fx::ratio(1, 2), Fx::int(6)));
        // They overlap, and so many of them move.
        setup.spawns.extend([0, 1].map(|player| {
            Spawn::new(
                PlayerId(player),
                KindId(0),
                UNITS as u32,
                Vec2::int(256, 256),
            )
            .with_spread(Fx::int(200))
        }));
        let game = Game::builder("crowd", 1).build().unwrap();
        let mut world = World::new(&game, Arc::new(setup), &Runtime::default()).unwrap();
        let mut tracks = Tracks::default();
        tracks.sample(world.figures().unwrap(), world.tick(), 30);
        world.step(&[]);
        tracks.sample(world.figures().unwrap(), world.tick(), 30);

        assert!((UNITS / 3..=UNITS).contains(&tracks.iter().count()));
        let trails = || tracks.iter().filter(|track| !track.trail.is_empty());
        let all = trails().count();
        let first = trails().filter(|track| track.player == PlayerId(0)).count();
        assert!((TRAILS / 3..=TRAILS).contains(&all), "{all}");
        assert!(
            (all * 2 / 5..all * 3 / 5).contains(&first),
            "{first} of {all}"
        );
    }

    #[test]
    fn a_long_trail_stays_within_its_limit_and_keeps_its_start_and_its_corner_until_a_jump() {
        let sample = |tick: u32| Sample {
            at: Point::from_xy(tick.min(777) as f32, tick.saturating_sub(777) as f32),
            tick: Tick(tick),
        };
        let mut track = Track {
            player: PlayerId(0),
            radius: 0.5,
            flies: false,
            last: sample(0),
            trail: Vec::new(),
        };
        for tick in 1..20_000 {
            track.extend(sample(tick), PUSH_DISTANCE);
            track.last = sample(tick);
            assert!(track.trail.capacity() <= POINTS);
        }
        for tick in [0, 777, 19_999].map(Tick) {
            assert!(track.trail.iter().any(|kept| kept.tick == tick), "{tick}");
        }
        track.extend(sample(20_010), PUSH_DISTANCE);
        assert_eq!(track.trail.len(), 1);
    }
}
