//! Moves one unit for one tick, given the sums over its neighbours.

use super::direction::{direction_of, dot};
use super::drive::accelerated;
use super::felt::Felt;
use super::idle::{coast, idle};
use super::pair::Touches;
use super::replan::replan;
use super::solids::{Solids, avoid, enters};
use super::standing::is_pressed_deeper;
use super::steering::{marching, speed_limit};
use super::xy::Xy;
use super::{Reports, Scene};
use crate::body::{Heading, Mode};
use crate::goals::footprint;
use crate::kernel::Lane;
use crate::number::scale_down;
use crate::setup::Domain;
use crate::traits::Drive;
use crate::{Body, Fx, Vec2};

/// The most ticks until the next replan of a unit that has met something hard.
const HINDERED_REVIEW: u8 = 2;

/// What is around a unit.
pub(super) struct Surroundings<'a> {
    /// Its flockmates' pull on it.
    pub pull: Xy<Lane>,
    pub touches: Touches<Lane>,
    /// Its new velocity if it marches on with its heading, where that is known.
    pub steered: Option<Vec2>,
    /// The solids to keep out of; `None` if none is within [`farthest_reach`].
    pub solids: Option<&'a dyn Solids>,
    /// True only if no wall or edge is within that reach either.
    pub open: bool,
}

/// How far from its centre a unit can meet a wall or a solid within a tick.
pub(super) fn farthest_reach(radius: Fx, step: Fx) -> Fx {
    radius + step * 2 + Fx::int(2)
}

/// Moves a unit. One at rest that this leaves as it is would stay so on any later tick with these neighbours.
#[inline(always)]
pub(super) fn advance(
    scene: &Scene<'_>,
    body: &mut Body,
    around: &Surroundings<'_>,
    reports: &mut Reports,
) {
    if body.is_driven() {
        advance_driven(scene, body, around, reports);
    } else if body.is_marching() {
        let heading = body.heading;
        if goes_on(scene, body, around, reports) {
            let steered = around.steered.filter(|_| body.heading == heading);
            body.velocity = steered.unwrap_or_else(|| steer(scene, body, body.heading, around));
            go(scene, body, body.velocity, around);
        }
    } else if body.is_active() {
        idle(scene, body, around);
    }
}

/// [`advance`] for a unit with a [`Drive`]. A change to that is reported.
#[inline(never)]
fn advance_driven(
    scene: &Scene<'_>,
    body: &mut Body,
    around: &Surroundings<'_>,
    reports: &mut Reports,
) {
    let old: Drive = *scene
        .core
        .traits
        .drives
        .get(body.entity)
        .expect("it is driven");
    let mut drive = old;
    let from = body.position;
    if !body.is_active() {
        return;
    } else if !body.is_marching() {
        drive.turn(scene, body);
        idle(scene, body, around);
    } else if drive.speed == Some(Fx::ZERO) {
        // It is held fast, and no march is given up for that.
        coast(scene, body, around);
    } else if goes_on(scene, body, around, reports) {
        let heading = drive.steer(scene, body);
        let steered = steer(scene, body, heading, around);
        body.velocity = accelerated(scene, body, steered, around.touches.push.into());
        go(scene, body, body.velocity, around);
    }
    if drive.drift != Vec2::ZERO {
        let before = body.position;
        let step = drive.drift_after(before - from);
        go(scene, body, step, around);
        drive.fade(step, body.position - before);
        if body.is_marching() {
            body.review = 0;
        }
    }
    if drive != old {
        reports.drives.push((body.entity, drive));
    }
}

/// Replans a march if that is due. Returns false if it is over, and the unit has taken its last step.
#[inline(always)]
fn goes_on(
    scene: &Scene<'_>,
    body: &mut Body,
    around: &Surroundings<'_>,
    reports: &mut Reports,
) -> bool {
    let felt = Felt::of(&around.touches);
    let has_flockmates = around.pull != Xy::default();
    if felt.by_standing() {
        body.review = body.review.min(2 * HINDERED_REVIEW);
    }
    body.stalled = body.stalled.saturating_add(1);
    if body.review > 0 && !felt.by_arrived_flockmate() {
        body.review -= 1;
    } else if let Some(arrival) = replan(scene, body, felt, has_flockmates, reports) {
        reports
            .arrivals
            .push((body.goal, footprint(body), arrival.found_room));
        *body = body.arrived(arrival.end);
        go(scene, body, arrival.last_step, around);
        return false;
    }
    true
}

#[inline(always)]
fn steer(scene: &Scene<'_>, body: &Body, heading: Heading, around: &Surroundings<'_>) -> Vec2 {
    let velocity = body.velocity.into();
    let sizes = [scene.core.step_of(body), body.radius].map(|size| Lane(size.to_bits()));
    marching(
        velocity,
        heading.into(),
        sizes,
        around.pull,
        &around.touches,
    )
    .into()
}

/// All that [`advance`] does to a marching unit with no drive, no replan due, no arrived flockmate or standing unit in touch, and nothing hard in reach.
/// Returns the new body's hash.
#[inline(always)]
pub(super) fn cruise(old: &Body, new: &mut Body, velocity: Vec2) -> u64 {
    let [x, y] = old.position.wide();
    let [dx, dy] = velocity.wide();
    let position = Vec2::narrow([x + dx, y + dy]);
    let counters = [old.review - 1, old.stalled.saturating_add(1)];
    *new = *old;
    new.position = position;
    new.velocity = velocity;
    [new.review, new.stalled] = counters;
    old.hash_with(velocity, position, counters)
}

/// Takes a step, as far as standing units, solids, walls and the map's edges allow.
#[inline(always)]
pub(super) fn go(scene: &Scene<'_>, body: &mut Body, step: Vec2, around: &Surroundings<'_>) {
    let from = body.position;
    go_past_solids(scene, body, step, around);
    let felt = Felt::of(&around.touches);
    if felt.is_crushed_on_standing() && is_pressed_deeper(scene, body, from) {
        body.position = from;
        body.velocity = Vec2::ZERO;
    }
}

#[inline(always)]
fn go_past_solids(scene: &Scene<'_>, body: &mut Body, step: Vec2, around: &Surroundings<'_>) {
    if around.open {
        let at = body.position.wide();
        let [x, y] = step.wide();
        body.position = Vec2::narrow([at[0] + x, at[1] + y]);
        return;
    }
    let solids = around.solids;
    let from = body.position;
    let wanted = body.position + step;
    let limit = || speed_limit(body.radius, scene.core.step_of(body));
    let step = solids.map_or(step, |solids| avoid(scene, body, step, limit(), solids));
    body.position = match scene.kinds.of(body).domain {
        Domain::Ground => scene.core.walls_of(body).walk(from, step, body.radius),
        _ => scene.map.clamp(from + step),
    };
    if body.position != wanted {
        // The walls had the last word, and may have slid it into something.
        if solids.is_some_and(|solids| enters(scene, body, from, body.position, solids)) {
            body.position = from;
        }
        hinder(body, wanted);
    }
}

/// Something hard was in the way: the unit loses its velocity into it, and looks at its way again.
fn hinder(body: &mut Body, wanted: Vec2) {
    let (normal, _) = direction_of((body.position - wanted).wide());
    let into = dot(normal, body.velocity.wide()).min(0);
    body.velocity -= Vec2::narrow(normal.map(|part| scale_down(part * into, 14)));
    if body.is_marching() {
        body.review = body.review.min(HINDERED_REVIEW);
        body.mode = Mode::Routed;
    }
}
