//! The anchor of a formation: a point that walks the group's way at the pace of its slowest, and
//! holds back for those who lag.

use std::collections::BTreeMap;

use super::Scene;
use super::direction::{direction_of, dot};
use super::progress::{self, Hindrance, Progress};
use super::way::{self, Way};
use crate::body::{Heading, Mode};
use crate::formations::{GroupKey, Station};
use crate::goals::footprint;
use crate::paths::Requests;
use crate::runtime::Workers;
use crate::setup::{Domain, Map};
use crate::world::Core;
use crate::{Body, Entity, Fx, State, Vec2, limits};

/// The ticks from one muster of the groups to the next.
const INTERVAL: u32 = 8;
/// An anchor keeps at least this part of its pace, so that no unit holds a group back for good.
const LEAST_THROTTLE: Fx = Fx::ratio(1, 4);
/// A lag of so many of the leader's radii is not heeded, and one of so many more slows the anchor most.
const FREE_LAG: i32 = 1;
const FULL_LAG: i32 = 14;
/// An anchor takes at most one over this of its remaining way in a tick, or its members would overshoot.
const BRAKING: i64 = 16;

/// The point that a group keeps around.
#[derive(Clone, Copy, Debug, State)]
pub(crate) struct Anchor {
    pub(super) at: Vec2,
    pub(super) heading: Heading,
    /// What is left of its way, as [`Course::effort`](way::Course::effort) counts it.
    pub(super) effort: u64,
    /// Whether it has come as near to the centre as it can.
    pub(super) is_there: bool,
    /// The member whose way it walks: the widest of those on the ground.
    leader: Entity,
    /// The step of the slowest member on plain ground, and the part of that which it takes.
    pub(super) pace: Fx,
    pub(super) throttle: Fx,
    /// The radius of the blob that the members would make.
    pub(super) spread: Fx,
    progress: Progress,
    stalled: u8,
}

/// What a muster finds of one group.
struct Muster {
    leader: Body,
    pace: Fx,
    footprints: u64,
    count: i64,
    /// The sum of the points at which the members would have the anchor.
    middles: [i64; 2],
    /// The farthest that a member is behind.
    lag: Fx,
}

impl Muster {
    fn new(body: &Body) -> Self {
        Self {
            leader: *body,
            pace: Fx::int(limits::STEP as i32),
            footprints: 0,
            count: 0,
            middles: [0; 2],
            lag: Fx::ZERO,
        }
    }

    fn add(&mut self, core: &Core, body: &Body, station: &Station, anchor: Option<&Anchor>) {
        let rank = |body: &Body| (core.kinds.of(body).domain == Domain::Ground, body.radius);
        if rank(body) > rank(&self.leader) {
            self.leader = *body;
        }
        // One that is held fast sets no pace.
        let step = core.own_step(body);
        if step > Fx::ZERO {
            self.pace = self.pace.min(step);
        }
        self.footprints += footprint(body);
        self.count += 1;
        let [x, y] = (body.position - station.slot.unwrap_or_default()).wide();
        self.middles = [self.middles[0] + x, self.middles[1] + y];
        let lag = anchor.map(|anchor| anchor.lag_of(body, station, core.terrain.map().tile_size()));
        self.lag = self.lag.max(lag.unwrap_or_default());
    }

    /// Where the anchor sets out: in the group's middle, unless a wall parts that from the leader.
    fn start(&self, scene: &Scene<'_>) -> Vec2 {
        let middle = Vec2::narrow(self.middles.map(|sum| sum / self.count));
        let middle = scene.map.clamp(middle);
        let guide = scene.core.guide(&self.leader);
        if guide.is_none_or(|guide| guide.sees(self.leader.position, middle)) {
            middle
        } else {
            self.leader.position
        }
    }
}

impl Anchor {
    fn new(at: Vec2) -> Self {
        Self {
            at,
            heading: Heading::default(),
            effort: u32::MAX.into(),
            is_there: false,
            leader: Entity::NONE,
            pace: Fx::ZERO,
            throttle: Fx::ONE,
            spread: Fx::ZERO,
            progress: Progress::START,
            stalled: 0,
        }
    }

    pub fn is_sound(&self, map: &Map) -> bool {
        map.contains(self.at)
            && self.heading.is_direction()
            && (Fx::ZERO..=Fx::int(limits::STEP as i32)).contains(&self.pace)
            && (LEAST_THROTTLE..=Fx::ONE).contains(&self.throttle)
            && self.spread >= Fx::ZERO
    }

    /// How far it walks in a tick on plain ground.
    pub(super) fn step(&self) -> Fx {
        let braked = Fx::saturating(self.effort as i64 / BRAKING).max(self.pace * LEAST_THROTTLE);
        braked.min(self.pace * self.throttle)
    }

    /// How far a member is behind its station: by its way to the centre, or in a straight line.
    fn lag_of(&self, body: &Body, station: &Station, tile_size: Fx) -> Fx {
        let longer = body
            .progress
            .effort()
            .map(|it| it.saturating_sub(self.effort));
        // A flow field knows a way only to a tile or two.
        let longer = Fx::saturating(longer.unwrap_or(0) as i64) - tile_size * 2;
        let Some(slot) = station.slot else {
            // The rear of the blob is not late.
            return longer - self.spread * 3 / 2;
        };
        let behind = dot((self.at + slot - body.position).wide(), self.heading.wide());
        Fx::saturating(behind).max(longer - slot.length())
    }

    fn take_muster(&mut self, muster: &Muster) {
        self.leader = muster.leader.entity;
        self.pace = muster.pace;
        // A marching crowd is half as wide again as one at rest.
        self.spread = Fx::saturating(muster.footprints.isqrt() as i64 * 1536);
        let radius = muster.leader.radius + self.spread / 32;
        let excess = (muster.lag - radius * FREE_LAG).max(Fx::ZERO);
        self.throttle = (Fx::ONE - excess / (radius * FULL_LAG)).max(LEAST_THROTTLE);
    }

    /// Takes one step of the way that the leader would take from here.
    fn walk(&mut self, scene: &Scene<'_>, centre: Vec2, requests: &mut Requests) {
        let Some(leader) = scene.space.get(self.leader) else {
            return;
        };
        let mut walker = Body {
            position: self.at,
            mode: Mode::Direct,
            progress: self.progress,
            stalled: self.stalled,
            ..*leader
        };
        let way = way::find(scene, &walker, centre, requests);
        let Some(course) = way.course(scene, &walker, centre) else {
            return;
        };
        let step = scene.core.speed_factor(&walker) * self.step();
        let step = step.min(scene.map.tile_size());
        let end = way.end(centre).filter(|end| end.is_within(step, self.at));
        let ahead = Vec2::narrow(course.ahead).with_length(step);
        self.at = scene.map.clamp(end.unwrap_or(self.at + ahead));
        self.heading = Heading::of(direction_of(course.ahead).0);
        self.effort = course.effort;

        walker.stalled = walker.stalled.saturating_add(1);
        let has_stalled = progress::record(scene, &mut walker, course.effort, Hindrance::None);
        self.progress = walker.progress;
        self.stalled = walker.stalled;
        self.is_there =
            end.is_some() || has_stalled || walker.progress.is_spent() || matches!(way, Way::Lost);
    }
}

/// Moves every anchor for one tick.
pub(super) fn step_anchors(core: &mut Core, workers: Workers, requests: &mut Requests) {
    if core.traits.stations.is_empty() && core.formations.anchors.is_empty() {
        return;
    }
    let mut anchors = std::mem::take(&mut core.formations.anchors);
    if std::mem::take(&mut core.formations.has_recruits) || core.tick.0.is_multiple_of(INTERVAL) {
        dismiss(core, &anchors);
        muster(&Scene::of(core, workers), &mut anchors);
    }
    let scene = Scene::of(core, workers);
    for (&(_, _, centre), anchor) in anchors.iter_mut().filter(|it| !it.1.is_there) {
        anchor.walk(&scene, centre, requests);
    }
    drop(scene);
    core.formations.anchors = anchors;
}

/// Takes their stations from the units that have stopped, and from those that can go on alone.
fn dismiss(core: &mut Core, anchors: &BTreeMap<GroupKey, Anchor>) {
    let is_over = |&(unit, station): &(Entity, &Station)| {
        let body = core.space.get(unit).expect("a trait has a unit");
        let anchor = anchors.get(&station.key(body.player));
        !body.is_marching() || anchor.is_some_and(|it| it.releases(body, station))
    };
    let over = core.traits.stations.iter().filter(is_over);
    for unit in Vec::from_iter(over.map(|(unit, _)| unit)) {
        core.traits.stations.remove(unit);
    }
}

/// Gives each group an anchor that suits its members as they are, and drops those of no group.
fn muster(scene: &Scene<'_>, anchors: &mut BTreeMap<GroupKey, Anchor>) {
    let mut musters = BTreeMap::new();
    for (unit, station) in scene.core.traits.stations.iter() {
        let body = scene.space.get(unit).expect("a trait has a unit");
        let key = station.key(body.player);
        let muster = musters.entry(key).or_insert_with(|| Muster::new(body));
        muster.add(scene.core, body, station, anchors.get(&key));
    }
    anchors.retain(|key, _| musters.contains_key(key));
    for (key, muster) in musters {
        let start = || Anchor::new(muster.start(scene));
        anchors
            .entry(key)
            .or_insert_with(start)
            .take_muster(&muster);
    }
}
