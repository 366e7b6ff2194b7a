//! Finds the buildings that cut a unit off from a point: a breadth-first search from that point, over
//! the islands and the buildings between them.

use super::Sources;
use super::graph::{Subsector, tile_of};
use super::guide::Guide;
use crate::collision::Collidable;
use crate::{Angle, Body, Entity, Fx, Rect, Vec2};

/// Every pair of buildings is looked at, so only so many count.
const MOST_BUILDINGS: usize = 256;
/// The ground around a building is looked at in so many directions.
const DIRECTIONS: u32 = 16;

struct Building {
    entity: Entity,
    /// The disc around its outline.
    centre: Vec2,
    radius: Fx,
    /// The islands that it borders on.
    islands: Vec<Subsector>,
}

pub(super) fn first(
    sources: Sources<'_>,
    guide: Guide<'_>,
    unit: &Body,
    to: Vec2,
    is_breakable: impl Fn(&Body) -> bool,
) -> Option<Entity> {
    let from = unit.position;
    let island_at = |point| Some(guide.footing(point, tile_of(guide.spot_at(point)))?.island);
    let own = island_at(from)?;
    let goal = island_at(to);
    if goal == Some(own) {
        return None;
    }
    let mut objects = Vec::new();
    let everywhere = Rect::between(Vec2::ZERO, guide.walls.map.size());
    sources.each_in_way(guide.survey, everywhere, |it| {
        objects.extend(is_breakable(it.body).then_some(it));
    });
    objects.sort_unstable_by_key(|it| {
        let [a, b] = [from, to].map(|end| (it.body.position - end).length_squared());
        (a.min(b), it.body.entity)
    });
    let nearest = objects.into_iter().take(MOST_BUILDINGS);
    let mut left = Vec::from_iter(nearest.map(|it| Building::new(guide, it)));

    let is_at_goal = |it: &mut Building| match goal {
        Some(island) => it.islands.contains(&island),
        None => it.centre.is_within(it.radius, to),
    };
    let mut layer = Vec::from_iter(left.extract_if(.., is_at_goal));
    while !layer.is_empty() {
        let in_reach = layer.iter().filter(|it| it.islands.contains(&own));
        let detour =
            |it: &&Building| from.distance(it.centre).wide() + it.centre.distance(to).wide();
        if let Some(building) = in_reach.min_by_key(|it| (detour(it), it.entity)) {
            return Some(building.entity);
        }
        let is_next = |it: &mut Building| layer.iter().any(|other| other.leads_to(guide, it));
        layer = Vec::from_iter(left.extract_if(.., is_next));
    }
    None
}

/// How far from a building the nearest passable tile can be.
fn clearance(guide: Guide<'_>) -> Fx {
    guide.walls.map.tile_size() * (guide.graph.size + 3) / 2
}

impl Building {
    fn new(guide: Guide<'_>, object: Collidable<'_>) -> Self {
        let bounds = object.outline.bounds();
        let half = (bounds.max - bounds.min) / 2;
        let centre = bounds.min + half;
        let radius = half.x.max(half.y);
        let map = guide.walls.map;
        let beside = (0..DIRECTIONS).filter_map(|turn| {
            let direction = Angle::from_bits(turn * (u32::MAX / DIRECTIONS)).direction();
            let outside = centre + direction * radius * 2;
            let inset = object.outline.distance(outside);
            let point = map.clamp(outside + direction * (clearance(guide) - inset));
            let footing = guide.footing_on(tile_of(guide.spot_at(point)))?;
            guide
                .walls
                .is_in_reach(centre, point)
                .then_some(footing.island)
        });
        let mut islands = Vec::from_iter(beside);
        islands.sort_unstable();
        islands.dedup();
        Self {
            entity: object.body.entity,
            centre,
            radius,
            islands,
        }
    }

    /// Whether a unit could get at another building from where this one stood.
    fn leads_to(&self, guide: Guide<'_>, other: &Self) -> bool {
        let reach = self.radius + other.radius + clearance(guide) * 2;
        self.islands.iter().any(|it| other.islands.contains(it))
            || self.centre.is_within(reach, other.centre)
                && guide.walls.is_in_reach(self.centre, other.centre)
    }
}
