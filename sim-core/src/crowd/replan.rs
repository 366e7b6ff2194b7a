//! A marching unit's replan: where to head, how it is getting on, and whether it has arrived.

use super::arrival::{Arrival, MarchStatus};
use super::direction::dot;
use super::felt::Felt;
use super::formation;
use super::pair::JAM;
use super::progress::{self, HELD_UP, Hindrance};
use super::way::{self, Way, direction, is_clear, weight_under};
use super::{Reports, Scene};
use crate::body::{Form, Heading};
use crate::paths::{Holdup, SectorId, TILE};
use crate::{Body, Fx, MarchEnd, Vec2};

/// The most ticks between replans, outside an army. Units take turns, so that replans don't bunch up.
const INTERVAL: u32 = 16;
/// So many units that march to one goal are an army.
const ARMY: u32 = 256;
/// An army's interval where its heading holds so long. After more ticks a unit would count as jammed.
const ARMY_INTERVAL: u32 = JAM as u32;
/// On mixed terrain an army keeps its heading for so many tiles. It is too wide to follow every turn
/// of a flow field, and gets on as fast with half of the replans.
const ARMY_STRETCH: i32 = 4;
/// On even ground, and not beside a wall, a smaller flock keeps its heading for so many tiles. Its
/// units align, which evens out the turns that each of them misses.
const SQUAD_STRETCH: Fx = Fx::ratio(5, 2);

/// Sets a unit's heading and the ticks until its next replan, or else ends its march.
#[inline(never)]
pub(super) fn replan(
    scene: &Scene<'_>,
    body: &mut Body,
    felt: Felt,
    has_flockmates: bool,
    reports: &mut Reports,
) -> Option<Arrival> {
    let (target, footprints, found_room) = scene.goals.get(body.goal);
    let is_slowed = is_slowed(scene, body);
    if is_slowed && felt.count() > 0 && !way::is_short_step(scene, body, target) {
        report_holdup(scene, body, felt.by_standing(), reports);
    }
    let hindrance = match is_slowed {
        false => Hindrance::None,
        true if felt.count() > 0 && scene.core.presses_on(body) => Hindrance::Crowd,
        true if felt.by_stopped_flockmate() => Hindrance::StoppedFront,
        true if felt.by_standing() => Hindrance::Standing,
        true if felt.count() > 0 || has_flockmates => Hindrance::Crowd,
        true => Hindrance::Ground,
    };
    let member = scene.core.formations.member(scene.core, body);
    if member.is_none() && scene.core.formations.is_recruit(scene.core, body) {
        wait(body, target);
        return None;
    }
    if let Some(member) = member.filter(|it| it.has_slot_to_keep(body)) {
        formation::keep_slot(scene, body, member, hindrance, reports);
        return None;
    }
    let step = scene.core.step_of(body);
    let way = way::find(scene, body, target, &mut reports.requests);
    body.mode = way.mode();
    if let Some(end) = way
        .end(target)
        .filter(|end| end.is_within(step, body.position))
    {
        return Some(last_step(scene, body, end, target));
    }
    let Some(mut course) = way.course(scene, body, target) else {
        wait(body, target);
        return None;
    };
    if felt.by_arrived_flockmate()
        && scene.is_weighted_for(body)
        && !matches!(way, Way::Occupied { .. })
        && is_clear(scene, body, body.position, course.end)
    {
        // Over mixed ground a cost says little of how near the blob's middle is.
        course.distance = body.position.distance(course.end).wide() as u64;
    }

    // A field knows distances only to a tile. Overrating them makes the change to a straight line count as progress.
    let mut effort = course.effort;
    if matches!(way, Way::Flow(_)) {
        let tile_size = scene.map.tile_size();
        let weight = weight_under(scene, body);
        effort += 2 * tile_size.wide() as u64 * u64::from(weight) / u64::from(TILE);
        if has_flockmates && footprints.marching >= ARMY {
            if course.stretch > tile_size && scene.is_mixed_for(body) {
                course.stretch = tile_size * ARMY_STRETCH;
            }
        } else if body.stalled > HELD_UP && felt.count() == 0 {
            // It may be swinging to and fro across a narrow lane, which it must not step over.
            course.stretch = course.stretch.min(tile_size / 2);
        } else if has_flockmates && course.stretch > tile_size && !scene.is_weighted_for(body) {
            course.stretch = tile_size * SQUAD_STRETCH;
        }
    }
    // Shapes meet no flockmates by touch, and can be too wide for a path that fits the unit's disc.
    let has_no_path = matches!(way, Way::Lost) || body.form() == Form::Shaped;
    let hindrance = match hindrance {
        Hindrance::None | Hindrance::Crowd if has_no_path => Hindrance::Ground,
        other => other,
    };
    progress::record(scene, body, effort, hindrance);
    let status = MarchStatus {
        way,
        target,
        course,
        footprints,
        found_room,
        felt,
        is_slowed,
    };
    let arrival = status.arrival(scene, body);
    if arrival.is_none() {
        let ahead = member.map_or(course.ahead, |it| it.paced(scene, body, course));
        march_on(scene, body, ahead, course.stretch);
    }
    arrival
}

fn last_step(scene: &Scene<'_>, body: &Body, end: Vec2, goal: Vec2) -> Arrival {
    let is_there = end == goal || way::leads_to(scene, body, goal);
    Arrival {
        last_step: end - body.position,
        found_room: false,
        end: if is_there {
            MarchEnd::Arrived
        } else {
            MarchEnd::OutOfReach
        },
    }
}

/// Keeps a unit going while its flow field or its anchor is not ready.
pub(super) fn wait(body: &mut Body, target: Vec2) {
    if body.heading == Heading::default() {
        body.heading = Heading::of(direction(target - body.position));
    }
    body.review = 0;
    body.stalled = 0;
}

/// Whether a unit makes less than half of the speed that it wants.
#[inline]
pub(super) fn is_slowed(scene: &Scene<'_>, body: &Body) -> bool {
    let heading = body.heading.wide();
    let wanted = dot(heading, heading) * scene.core.step_of(body).wide();
    dot(body.velocity.wide(), heading) << 15 < wanted
}

/// Tells the paths that a unit is held up by others. On open ground a queue is not worth that.
fn report_holdup(scene: &Scene<'_>, body: &Body, by_standing: bool, reports: &mut Reports) {
    let Some(survey) = scene.core.march_survey_of(body) else {
        return;
    };
    if survey.is_pressing_on || !by_standing && scene.core.paths.tolled_graph(survey).is_none() {
        return;
    }
    let mut report = |point| {
        reports.holdups.push(Holdup {
            survey,
            sector: SectorId::of(survey.tile_at(scene.map, point)),
            by_standing,
        });
    };
    report(body.position);
    if by_standing {
        // Those who stand may be in the next sector.
        let reach = body.radius + scene.map.tile_size();
        report(body.position + Vec2::narrow(body.heading.wide()).with_length(reach));
    }
}

/// Sets a unit's heading, which holds for a stretch, and the ticks until its next replan.
#[inline(always)]
pub(super) fn march_on(scene: &Scene<'_>, body: &mut Body, ahead: [i64; 2], stretch: Fx) {
    let step = scene.core.step_of(body);
    let ticks = stretch.to_bits() as u32 / step.to_bits().max(1) as u32;
    let turn = ticks_to_turn(scene, body, ticks);
    body.review = ticks.clamp(1, turn) as u8 - 1;
    body.heading = Heading::of(ahead);
}

/// The ticks until a unit's turn to replan, if its heading holds for so many. An army takes its turns
/// by sector, so that a flow field comes into the processor's cache once for all who read it.
#[inline(always)]
fn ticks_to_turn(scene: &Scene<'_>, body: &Body, ticks: u32) -> u32 {
    let until = |phase: u32, interval: u32| interval - scene.tick.0.wrapping_add(phase) % interval;
    if scene.goals.marching_to(body.goal) < ARMY {
        return until(body.entity.index, INTERVAL);
    }
    let (column, row) = SectorId::of(scene.map.tile_at(body.position)).position();
    let phase = (column + 5 * row) as u32;
    if ticks >= ARMY_INTERVAL {
        until(phase, ARMY_INTERVAL)
    } else {
        until(phase, INTERVAL)
    }
}
