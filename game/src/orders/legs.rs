//! Gives each unit of a group that keeps together its own waypoint, on ground that it can stand on.

use std::collections::BTreeMap;

use phalanx_sim::{Body, Context, Fx, Station, Vec2};

use super::formation::{Formation, Recruit, middle_of, slots};
use crate::{Rules, Waypoint};

/// The side of the squares by which a slot finds its neighbours, in world units.
const SQUARE: i32 = 4;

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
        let group = Station::new(context.tick().0, centre);
        let Some(slots) = slots(self.formation, self.span, recruits, centre) else {
            return vec![Waypoint::new(centre).with_station(group); bodies.len()];
        };
        let ends = on_ground(context, bodies, &slots, centre);
        let waypoint = |(end, slot)| Waypoint::new(end).with_station(group.with_slot(slot));
        ends.into_iter().zip(slots).map(waypoint).collect()
    }
}

/// Where each unit ends. The shape grows from its centre, around rocks but not through walls. A slot
/// that it does not come to is drawn in toward the centre, as far as the wall between.
fn on_ground(context: &Context<'_>, bodies: &[&Body], slots: &[Vec2], centre: Vec2) -> Vec<Vec2> {
    let rules = Rules::of(context);
    let mut ends = Vec::from_iter(slots.iter().map(|&it| context.terrain().clamp(centre + it)));
    let mut outward = Vec::from_iter((0..slots.len()).filter(|&it| !rules.flies(bodies[it])));
    outward.sort_by_key(|&it| slots[it].length_squared());
    let mut reached = BTreeMap::new();
    for index in outward {
        let walls = context.walls_for(bodies[index].kind());
        let end = ends[index];
        let (x, y) = (end.x.floor() / SQUARE, end.y.floor() / SQUARE);
        let mut around = (0..9).filter_map(|it| reached.get(&(x + it % 3 - 1, y + it / 3 - 1)));
        let is_joined = around.any(|&other| walls.cast(other, end).is_none());
        match (!is_joined).then(|| walls.cast(centre, end)).flatten() {
            Some(room) => {
                let length = (room - bodies[index].radius()).max(Fx::ZERO);
                ends[index] = centre + (end - centre).with_length(length);
            }
            None => _ = reached.insert((x, y), end),
        }
    }
    ends
}
