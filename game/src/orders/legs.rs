//! Gives each unit of a group that keeps together its own waypoint, on ground that it can stand on.

use std::collections::BTreeMap;

use phalanx_sim::setup::Walls;
use phalanx_sim::{Body, Context, Fx, Station, Vec2};

use super::formation::{Formation, Recruit, middle_of, slots};
use crate::{Rules, Waypoint};

/// The side of the squares by which a slot finds its neighbours, in world units.
const SQUARE: i32 = 4;
/// A shape goes on beyond a rock that one of these steps to the side gets past, in world units.
const SIDESTEPS: [i32; 3] = [2, 5, 10];

/// How a group is to keep together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Style {
    pub formation: Formation,
    pub together: bool,
    pub span: Vec2,
}

/// The waypoints of one march: to its point, and for a patrol back from there.
pub(super) struct Legs {
    pub out: Vec<Waypoint>,
    pub back: Vec<Waypoint>,
}

impl Style {
    pub fn has_slots(self) -> bool {
        self.formation != Formation::Loose || self.span != Vec2::ZERO
    }

    /// The legs of units that set out from these points.
    pub fn legs(
        self,
        context: &Context<'_>,
        starts: &[(&Body, Vec2)],
        to: Vec2,
        returns: bool,
    ) -> Legs {
        let rules = Rules::of(context);
        let recruit = |&(body, from): &(&Body, Vec2)| Recruit {
            from,
            radius: body.radius(),
            range: rules.arms(body.kind()).map(|arms| arms.weapon.range),
        };
        let mut recruits = Vec::from_iter(starts.iter().map(recruit));
        let bodies = Vec::from_iter(starts.iter().map(|it| it.0));
        let out = self.leg(context, &bodies, &recruits, to);
        let mut back = Vec::new();
        if returns {
            let home = middle_of(&recruits);
            for (recruit, point) in recruits.iter_mut().zip(&out) {
                recruit.from = to + point.station.and_then(|it| it.slot).unwrap_or_default();
            }
            back = self.leg(context, &bodies, &recruits, home);
        }
        Legs { out, back }
    }

    fn leg(
        self,
        context: &Context<'_>,
        bodies: &[&Body],
        recruits: &[Recruit],
        centre: Vec2,
    ) -> Vec<Waypoint> {
        let centre = context.terrain().clamp(centre);
        // Two groups that are sent to one point at once come from different places. An id would
        // tell a thin client how many units there are.
        let Vec2 { x, y } = middle_of(recruits);
        let place = (x.to_bits() as u32).rotate_left(16) ^ y.to_bits() as u32;
        let group = Station::new(context.tick().0 ^ place, centre);
        let Some(slots) = slots(self.formation, self.span, recruits, centre) else {
            return vec![Waypoint::new(centre).with_station(group); bodies.len()];
        };
        let ends = on_ground(context, bodies, &slots, centre);
        let waypoint = |(end, slot)| Waypoint::new(end).with_station(group.with_slot(slot));
        ends.into_iter().zip(slots).map(waypoint).collect()
    }
}

/// Where each unit ends.
fn on_ground(context: &Context<'_>, bodies: &[&Body], slots: &[Vec2], centre: Vec2) -> Vec<Vec2> {
    let rules = Rules::of(context);
    let mut ends = Vec::from_iter(slots.iter().map(|&it| context.terrain().clamp(centre + it)));
    let class_of = |index: usize| rules.kind(bodies[index].kind()).map(|stats| stats.class);
    let mut outward = Vec::from_iter((0..slots.len()).filter(|&it| !rules.flies(bodies[it])));
    outward.sort_by_key(|&it| (class_of(it), slots[it].length_squared()));
    for of_class in outward.chunk_by(|&a, &b| class_of(a) == class_of(b)) {
        let Some(class) = class_of(of_class[0]) else {
            continue;
        };
        let walls = context.terrain_known_to(bodies[0].player()).walls(class);
        let mut points = [centre]
            .into_iter()
            .chain(of_class.iter().map(|&it| ends[it]));
        let origin = points.find(|&it| walls.is_free(it));
        let mut ground = Ground::new(walls, origin.unwrap_or(centre));
        for &index in of_class {
            ends[index] = ground.spot_for(ends[index], bodies[index].radius());
        }
    }
    ends
}

/// The ground that a shape covers as it grows from its middle: around rocks, but not through walls.
struct Ground<'a> {
    walls: Walls<'a>,
    origin: Vec2,
    /// By square, a slot there that the shape has come to, or else the spot in its stead.
    reached: BTreeMap<(i32, i32), Vec2>,
    cut_off: BTreeMap<(i32, i32), Vec2>,
}

impl<'a> Ground<'a> {
    fn new(walls: Walls<'a>, origin: Vec2) -> Self {
        Self {
            walls,
            origin,
            reached: BTreeMap::new(),
            cut_off: BTreeMap::new(),
        }
    }

    /// A slot if the shape comes to it, and else the spot before the first wall on the way there.
    fn spot_for(&mut self, slot: Vec2, radius: Fx) -> Vec2 {
        let (x, y) = (slot.x.floor() / SQUARE, slot.y.floor() / SQUARE);
        let squares = (0..9).map(|it| (x + it % 3 - 1, y + it / 3 - 1));
        let mut around = squares.filter_map(|square| self.reached.get(&square));
        if !around.any(|&other| self.is_clear(other, slot)) {
            if let Some(&spot) = self.cut_off.get(&(x, y)) {
                return spot;
            }
            if let Some(room) = self.walls.cast(self.origin, slot) {
                let length = (room - radius).max(Fx::ZERO);
                let spot = self.origin + (slot - self.origin).with_length(length);
                if !self.walls.is_free(slot) {
                    return spot;
                }
                if !self.leads_round(spot, slot) {
                    self.cut_off.insert((x, y), spot);
                    return spot;
                }
            }
        }
        self.reached.insert((x, y), slot);
        slot
    }

    fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        self.walls.cast(from, to).is_none()
    }

    /// Whether a short step to one side takes a line past what is in its way.
    fn leads_round(&self, from: Vec2, to: Vec2) -> bool {
        let right = Vec2::new(from.y - to.y, to.x - from.x);
        let asides = SIDESTEPS.map(|length| right.with_length(Fx::int(length)));
        asides.into_iter().flat_map(|it| [it, -it]).any(|aside| {
            let corners = [from, from + aside, to + aside, to];
            corners.windows(2).all(|it| self.is_clear(it[0], it[1]))
        })
    }
}
