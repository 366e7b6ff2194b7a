//! What a unit does about other units that hold it up, of which paths know nothing: it feels its way
//! around those that won't be pushed, and gives way where there is no room to pass.

use super::Scene;
use super::direction::{ONE, dot};
use super::progress::HELD_UP;
use super::way::is_narrow;
use crate::number::scale_near;
use crate::random::mix;
use crate::space::{Which, tiers_of};
use crate::{Body, Rect};

/// A unit that gives way walks at one over this of its speed. Its short heading tells those behind it.
pub(super) const GIVING_WAY: i64 = 16;
/// After so many ticks without progress, a third of a crowd stops pushing until its stuck count
/// next rises.
const LOCKED: u8 = 225;

/// The cosine and sine of each turn that is tried, a sixteenth of a circle apart.
const TURNS: [[i64; 2]; 8] = [
    [ONE, 0],
    [15_137, 6270],
    [11_585, 11_585],
    [6270, 15_137],
    [0, ONE],
    [-6270, 15_137],
    [-11_585, 11_585],
    [-15_137, 6270],
];

/// What a unit that is held up finds around it.
#[derive(Clone, Copy, Default)]
pub(super) struct Blockage {
    /// The least turn that clears the units in its way, if there are any.
    pub detour: Option<[i64; 2]>,
    /// Whether it is among others that march, and may only be waiting its turn.
    pub in_queue: bool,
    /// Whether a unit that won't be pushed is near.
    pub by_immovable: bool,
    /// Whether it faces one that has the right of way, with no room to pass.
    pub is_outranked: bool,
    /// Whether it stops pushing: because it is outranked, is behind one that has stopped, or to
    /// clear a clog.
    pub gives_way: bool,
}

pub(super) fn is_giving_way(body: &Body) -> bool {
    let heading = body.heading.wide();
    heading != [0, 0] && dot(heading, heading) < ONE / 2
}

/// The higher rank has the right of way: whoever can push the other, or else one whole group,
/// chosen by a hash of its goal.
fn rank(scene: &Scene<'_>, body: &Body) -> impl Ord {
    (scene.kinds.of(body).hard, mix(body.goal.0.into()))
}

/// The directions to try. A detour turns right at first, and changes sides each second time that
/// the unit is stuck.
fn detours(body: &Body, [x, y]: [i64; 2]) -> [[i64; 2]; TURNS.len()] {
    let is_right = body.progress.stuck_count().wrapping_add(1) & 2 == 0;
    let side = if is_right { 1 } else { -1 };
    TURNS.map(|[cos, sin]| {
        [x * cos - y * sin * side, y * cos + x * sin * side].map(|part| scale_near(part, 14))
    })
}

pub(super) fn look_around(scene: &Scene<'_>, body: &Body, ahead: [i64; 2]) -> Blockage {
    let params = scene.kinds.of(body);
    let sight = body.radius * 3;
    let ways = detours(body, ahead);
    let mut found = Blockage::default();
    let mut blocked = 0_u8;
    let mut is_opposed = false;
    let tiers = tiers_of(params.domain);
    let area = Rect::around(body.position, sight);
    scene.space.bodies_in(tiers, Which::All, area, |other| {
        let others = scene.kinds.of(other);
        let range = sight + other.radius;
        if other.entity == body.entity
            || !other.is_plain()
            || !other.position.is_within(range, body.position)
            || !params.filter.collides(others.filter)
        {
            return;
        }
        let offset = (other.position - body.position).wide();
        let width = (body.radius + other.radius).wide() * 7 / 8;
        let is_across =
            |[x, y]: [i64; 2]| dot(offset, [x, y]) > 0 && dot(offset, [-y, x]).abs() < width;
        if other.is_marching() {
            found.in_queue = true;
            if is_across(ahead) {
                let along = dot(ahead, other.heading.wide());
                let outranks = rank(scene, other) > rank(scene, body);
                is_opposed |= along < 0 && outranks;
                // Only from one that goes much the same way, or two could each wait for the other.
                found.gives_way |= is_giving_way(other)
                    && along * GIVING_WAY > ONE * 2 / 3
                    && (outranks || other.goal == body.goal);
            }
        } else if other.is_holding() || others.hard && !params.hard {
            found.by_immovable = true;
            for (turn, way) in ways.into_iter().enumerate() {
                blocked |= u8::from(is_across(way)) << turn;
            }
        }
    });
    // One that has been pushed out into the open presses on again, or it would be driven far back.
    let goes_on_waiting = is_giving_way(body) && body.stalled > HELD_UP;
    found.is_outranked = is_opposed && (goes_on_waiting || is_narrow(scene, body, ahead));
    found.gives_way |= found.is_outranked;
    // A few units that close in on a gap can wedge in an arch, which falls when one of them stops
    // pushing.
    let tie_break = mix(body.entity.id() << 8 | u64::from(body.progress.stuck_count()));
    found.gives_way |= found.in_queue && body.stalled >= LOCKED && tie_break.is_multiple_of(3);
    let turn = blocked.trailing_ones() as usize;
    found.detour = ways.get(turn).copied().filter(|_| turn > 0);
    found
}
