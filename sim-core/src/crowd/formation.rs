//! How a member of a formation keeps its station.
//!
//! It walks straight for its slot where nothing is in between. Elsewhere it follows the group's
//! flow field, at the anchor's pace. So a shape narrows at a choke, and forms again behind it.

use super::anchor::Anchor;
use super::direction::{ONE, at_most, dot};
use super::progress::{self, Hindrance, LONG_STALL, Progress};
use super::replan::{is_slowed, march_on, wait};
use super::way::{self, Course, Way};
use super::{Reports, Scene};
use crate::formations::{Formations, Station};
use crate::world::Core;
use crate::{Body, Fx, Vec2};

/// A unit makes up the distance to its slot in about so many ticks, and replans twice in that time.
const CATCH_UP: i32 = 16;
/// The ground must be clear for so many of a unit's radii ahead of its slot.
const FORESIGHT: i32 = 8;
/// A unit on the group's way keeps this part of the pace however far ahead it is, so that it plugs no door.
const LEAST_PACE: Fx = Fx::ratio(1, 4);

/// A unit's station, and the anchor of its group.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    station: &'a Station,
    anchor: &'a Anchor,
}

impl Formations {
    /// Whether a unit has a station, and its group may have no anchor until this tick's end.
    #[inline]
    pub(super) fn is_recruit(&self, core: &Core, body: &Body) -> bool {
        self.has_recruits && core.traits.stations.contains(body.entity)
    }

    #[inline]
    pub(super) fn member<'a>(&'a self, core: &'a Core, body: &Body) -> Option<Member<'a>> {
        if self.anchors.is_empty() {
            return None;
        }
        let station = core.traits.stations.get(body.entity)?;
        let anchor = self.anchors.get(&station.key(body.player))?;
        Some(Member { station, anchor })
    }
}

impl Anchor {
    /// Whether a member is to find its own way from here: the anchor has ended its walk, and the
    /// member is near the centre, or does not get there.
    pub(super) fn releases(&self, body: &Body, station: &Station) -> bool {
        let range = |slot: Vec2| slot.length() + self.spread / 2 + body.radius * FORESIGHT;
        let is_near = |slot| body.position.is_within(range(slot), station.centre);
        // Where the anchor could not get to the centre, a member won't.
        let is_short = !self.at.is_within(self.spread, station.centre);
        let is_stuck = body.stalled >= LONG_STALL || body.progress.is_spent();
        self.is_there && (station.slot.is_none_or(is_near) || is_short || is_stuck)
    }
}

impl Member<'_> {
    /// Whether the unit is to [keep its slot](keep_slot), and not to head for its own goal yet.
    pub fn has_slot_to_keep(self, body: &Body) -> bool {
        let Self { station, anchor } = self;
        station.slot.is_some() && !anchor.releases(body, station)
    }

    /// The heading of a unit on the group's way: the shorter, the farther it is ahead of its station.
    pub fn paced(self, scene: &Scene<'_>, body: &mut Body, course: Course) -> [i64; 2] {
        let Self { station, anchor } = self;
        if anchor.is_there {
            return course.ahead;
        }
        let slot = station.slot.unwrap_or_default();
        let lead = (anchor.effort as i64).saturating_sub(course.effort as i64);
        let lead = Fx::saturating(lead.saturating_sub(dot(slot.wide(), anchor.heading.wide())));
        // Without slots, any place in the blob will do. Else all would draw level, in one rank.
        let depth = station.slot.map_or(anchor.spread, |_| Fx::ZERO);
        let lead = lead - lead.clamp(-depth, depth);
        let part = anchor.throttle - lead / (anchor.spread + body.radius * FORESIGHT);
        let own = scene.core.own_step(body).max(Fx::STEP);
        let share = (anchor.pace * part.max(LEAST_PACE) / own).min(Fx::ONE);
        if !is_slowed(scene, body) {
            body.stalled = 0;
        }
        course.ahead.map(|part| (part * share.wide()) >> 16)
    }

    /// The heading that takes a unit to its slot and along with it, if its way there is open.
    fn toward_slot(self, scene: &Scene<'_>, body: &Body, way: &Way) -> Option<[i64; 2]> {
        let Self { station, anchor } = self;
        let offset = station.slot.filter(|_| !anchor.is_there)?;
        let slot = anchor.at + offset;
        let onward = anchor.heading.wide();
        let along = |length: Fx| Vec2::narrow(onward).with_length(length);
        // Behind a bend, and in a dead end, the group's way leads against the anchor's.
        let is_astray = matches!(way, Way::Flow(course) if dot(course.ahead, onward) < -ONE / 4)
            && !body.position.is_within(offset.length() * 2, station.centre);
        let foresight = (body.radius * FORESIGHT).min(anchor.at.distance(station.centre));
        let lead = Fx::saturating(dot((body.position - slot).wide(), onward)).max(Fx::ZERO);
        let ahead = slot + along(lead + foresight);
        let is_open = scene.core.tolled_guide(body).is_none_or(|guide| {
            guide.is_unbarred(body.position, ahead)
                && guide.is_unbarred(body.position, slot + along(lead))
        });
        if is_astray || !is_open || !scene.map.contains(ahead) {
            return None;
        }
        let pace = scene.core.speed_factor(body) * anchor.step();
        // A unit that is ahead of its slot waits for it, and doesn't walk back.
        let forward = (pace - lead / CATCH_UP).max(Fx::ZERO);
        let velocity = along(forward) + (slot + along(lead) - body.position) / CATCH_UP;
        let step = scene.core.step_of(body).wide().max(1);
        let heading = velocity.at_most(Fx::saturating(step)).wide();
        Some(at_most(heading.map(|part| part * ONE / step), ONE))
    }
}

/// The replan of a member with a slot. It neither arrives nor gives up before it is released.
pub(super) fn keep_slot(
    scene: &Scene<'_>,
    body: &mut Body,
    member: Member<'_>,
    hindrance: Hindrance,
    reports: &mut Reports,
) {
    let centre = member.station.centre;
    let way = way::find(scene, body, centre, &mut reports.requests);
    body.mode = way.mode();
    let course = way.course(scene, body, centre);
    match course {
        Some(course) if member.anchor.is_there => {
            progress::record(scene, body, course.effort, hindrance);
        }
        Some(course) => body.progress = Progress::at(course.effort),
        None => {}
    }
    if hindrance == Hindrance::None && !member.anchor.is_there {
        body.stalled = 0;
    }
    if let Some(heading) = member.toward_slot(scene, body, &way) {
        let stretch = scene.core.step_of(body) * (CATCH_UP / 2);
        march_on(scene, body, heading, stretch);
    } else if let Some(course) = course {
        let heading = member.paced(scene, body, course);
        march_on(scene, body, heading, course.stretch);
    } else {
        wait(body, centre);
    }
}
