//! Looks at the units in one sector, as far as a team can tell of them, and sets its tolls.

use std::sync::Arc;

use super::TrafficKey;
use super::standing::mark_standing;
use super::tolls::{Disc, LONGEST_DELAY, MOST_STANDING, Tolls};
use crate::paths::eikonal::SIDE;
use crate::paths::frame::Frame;
use crate::paths::surveys::Survey;
use crate::setup::Domain;
use crate::sight::Target;
use crate::space::{Which, tiers_of};
use crate::world::Core;
use crate::{Body, Query};

/// It takes so many slowed units to begin a queue, so that a small group stays together. The queue
/// lasts until there are fewer than so many.
const LEAST_QUEUE: usize = 14;
const LAST_OF_QUEUE: usize = 4;
/// A queue covers the tiles up to so many of a unit's widths from its slowed units.
const COVER: i32 = 1;
/// A unit's whole speed, as a pace is counted.
const FULL_PACE: u32 = 64;

/// The units of a sector that matter to a survey.
#[derive(Default)]
struct Count {
    friends: Vec<Disc>,
    strangers: Vec<Disc>,
    /// The team's marching units, each with the part of its speed that it makes.
    marching: Vec<(Disc, u32)>,
}

/// A sector's tolls, if it has any.
pub(super) fn take(
    core: &Core,
    (survey, sector): TrafficKey,
    old: Option<&Tolls>,
) -> Option<Tolls> {
    let frame = Frame::new(core.terrain.map(), survey, sector);
    let remembered = old.map_or(&[][..], |old| &old.strangers);
    let mut count = Count::of(core, survey, &frame);
    let is_unseen = |&&(at, _): &&Disc| !is_seen(core, survey, Target::point(at));
    count.strangers.extend(remembered.iter().filter(is_unseen));
    thin_out(&mut count.strangers, &frame);
    count.friends.extend(&count.strangers);
    thin_out(&mut count.friends, &frame);

    let mut tolls = Tolls {
        delays: delays(&count.marching, &frame, old),
        strangers: count.strangers,
        ..Tolls::default()
    };
    mark_standing(core.path_sources(), &frame, &mut count.friends, &mut tolls);
    (!tolls.is_empty()).then_some(tolls)
}

impl Count {
    fn of(core: &Core, survey: Survey, frame: &Frame<'_>) -> Self {
        let mut count = Self::default();
        let walker = core.kinds.get(survey.kind);
        let area = frame.area().grown(frame.width + frame.map.tile_size());
        let visit = |body: &Body| {
            let params = core.kinds.of(body);
            if !walker.filter.collides(params.filter) {
                return;
            }
            let disc = (body.position, body.radius);
            let team = core.teams.of(body.player);
            let is_hostile = core.teams.are_hostile(team, survey.team);
            if body.is_marching() {
                let pace = pace_of(core, body).filter(|_| team == survey.team);
                count.marching.extend(pace.map(|pace| (disc, pace)));
            } else if body.is_holding() || params.stands_firm_against(walker, is_hostile) {
                if team == survey.team {
                    count.friends.push(disc);
                } else if is_noticed(core, survey, body) {
                    count.strangers.push(disc);
                }
            }
        };
        let tiers = tiers_of(Domain::Ground);
        core.space
            .bodies_in(tiers, Which::Plain(u32::MAX), area, visit);
        count
    }
}

fn is_seen(core: &Core, survey: Survey, target: Target) -> bool {
    !core.teams.has_fog || core.watcher(survey.team, target).is_some()
}

/// Whether a team sees a unit, or one of its own all but touches it.
fn is_noticed(core: &Core, survey: Survey, body: &Body) -> bool {
    let is_touched = || {
        let own = Query::new(core.collision()).of(core.teams.players(survey.team));
        let walkers = own.matching(|own| core.kinds.of(own).domain == Domain::Ground);
        let reach = body.radius + body.radius / 4;
        walkers.nearest(body.position, reach).is_some()
    };
    let settled = core.visibility_to(survey.team, body);
    settled.unwrap_or_else(|| is_seen(core, survey, core.target(body))) || is_touched()
}

/// Bounds the work on a mass: it keeps the largest disc of each square that is small beside a tile or
/// beside the survey's units.
fn thin_out(discs: &mut Vec<Disc>, frame: &Frame<'_>) {
    let side = (frame.map.tile_size() / 2).max(frame.width / 4).to_bits();
    let square = |&(at, _): &Disc| (at.x.to_bits() / side, at.y.to_bits() / side);
    discs.sort_unstable_by_key(|disc| (square(disc), -disc.1, disc.0));
    discs.dedup_by_key(|disc| square(disc));
    discs.truncate(MOST_STANDING);
}

/// The part of the speed that it wants which a unit makes, unless it wants hardly any.
fn pace_of(core: &Core, body: &Body) -> Option<u32> {
    let [x, y] = body.heading.wide();
    let [u, v] = body.velocity.wide();
    let wanted = (((x * x + y * y) >> 14) * core.step_of(body).wide()) >> 14;
    let made = (x * u + y * v) >> 14;
    let full = i64::from(FULL_PACE);
    (wanted >= 256).then(|| (made * full / wanted).clamp(0, full) as u32)
}

/// The delays of a sector's tiles. All that a queue covers get the same, or its units would circle
/// from lane to lane. They rise by halves and fall by quarters, so that not all of a queue leaves it at
/// once, and those who have left are not called back.
fn delays(marching: &[(Disc, u32)], frame: &Frame<'_>, old: Option<&Tolls>) -> Option<Arc<[u8]>> {
    let slowed = Vec::from_iter(marching.iter().filter(|it| it.1 < FULL_PACE / 2));
    let has_queue = old.is_some_and(|old| old.delays.is_some());
    let is_queue = slowed.len()
        >= if has_queue {
            LAST_OF_QUEUE
        } else {
            LEAST_QUEUE
        };
    let paces: u64 = slowed.iter().map(|it| u64::from(it.1)).sum();
    let halves = 2 * u64::from(FULL_PACE) * slowed.len() as u64 / paces.max(1);
    let delay = halves.saturating_sub(2).min(LONGEST_DELAY.into()) as u32;
    let mut measured = [0; SIDE * SIDE];
    for &((at, radius), _) in slowed.into_iter().filter(|_| is_queue) {
        for (x, y) in frame.tiles_within(at, radius + frame.width * COVER) {
            measured[y as usize * SIDE + x as usize] = delay;
        }
    }
    let delays: [u8; SIDE * SIDE] = std::array::from_fn(|index| {
        let measured = measured[index];
        let tile = ((index % SIDE) as i32, (index / SIDE) as i32);
        let known = u32::from(old.map_or(0, |old| old.delay(tile)));
        if measured > known {
            (known + measured).div_ceil(2) as u8
        } else {
            ((3 * known + measured) / 4) as u8
        }
    });
    delays.iter().any(|&it| it > 0).then(|| delays.into())
}
