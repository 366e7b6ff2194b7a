//! Spatial queries. No result depends on the index's layout.

mod cast;
mod found;

pub use found::Found;

use crate::body::Form;
use crate::collision::{Part, Thing, Things};
use crate::setup::Layers;
use crate::{Body, Entity, Fx, Rect, Vec2};

/// How far the first round of a search by distance looks. Each further round looks twice as far.
const FIRST_RANGE: Fx = Fx::int(3);

/// A body that a search found, and how far away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The body.
    pub body: Body,
    /// The distance to its outline, rounded down; zero from inside.
    pub distance: Fx,
}

/// A search among the active bodies, by their outlines. Get one from [`Context::query`](crate::Context::query).
///
/// It finds each body once, works from parallel systems, and takes any point and range, on the map
/// or off it. Ties go to the lower entity.
///
/// ```
/// use phalanx_sim::setup::Layers;
/// use phalanx_sim::{Body, Context, Entity, Fx};
///
/// fn nearest_enemy(context: &Context<'_>, own: &Body) -> Option<Entity> {
///     let enemies = context.query().on(Layers::GROUND).matching(|other| other.player() != own.player());
///     Some(enemies.nearest(own.position(), Fx::int(12))?.body.entity())
/// }
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Query<'a, F = fn(&Body) -> bool> {
    things: Things<'a>,
    layers: Layers,
    except: Entity,
    sensors: bool,
    matches: F,
}

impl<'a> Query<'a> {
    /// The side of a [`cell`](Self::cell), in units.
    pub const CELL: Fx = Fx::int(8);

    pub(crate) fn new(things: Things<'a>) -> Query<'a, impl Fn(&Body) -> bool + Copy> {
        Query {
            things,
            layers: Layers::ALL,
            except: Entity::NONE,
            sensors: false,
            matches: |_: &Body| true,
        }
    }
}

impl<'a, F: Fn(&Body) -> bool + Copy> Query<'a, F> {
    /// Only what is on one of these layers. Domains without any are not searched at all.
    pub fn on(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Leaves out one entity, usually the one that asks.
    pub fn except(self, entity: Entity) -> Self {
        Self {
            except: entity,
            ..self
        }
    }

    /// Finds sensors too.
    pub fn with_sensors(self) -> Self {
        Self {
            sensors: true,
            ..self
        }
    }

    /// Only what passes a test. It is asked in no fixed order and perhaps more than once, so it must
    /// have no effect.
    pub fn matching(
        self,
        test: impl Fn(&Body) -> bool + Copy,
    ) -> Query<'a, impl Fn(&Body) -> bool + Copy> {
        let Self {
            things,
            layers,
            except,
            sensors,
            matches,
        } = self;
        Query {
            things,
            layers,
            except,
            sensors,
            matches: move |body: &Body| matches(body) && test(body),
        }
    }

    #[inline(always)]
    fn admits(&self, thing: Thing<'_>) -> bool {
        thing.filter.category.meets(self.layers)
            && thing.body.entity != self.except
            && (self.sensors || thing.body.form != Form::Sensor)
            && (self.matches)(thing.body)
    }

    #[inline(always)]
    fn each(&self, area: Rect, mut each: impl FnMut(Thing<'a>)) {
        self.things
            .each(self.things.kinds.domains_on(self.layers), area, |thing| {
                if self.admits(thing) {
                    each(thing);
                }
            });
    }

    fn meeting(&self, part: Part) -> Found {
        let mut found = Found::new();
        if part.radius >= Fx::ZERO && part.core.meets(part.core) {
            self.each(part.bounds(), |thing| {
                if thing.outline.meets(part) {
                    found.offer(thing.body.entity.index, thing.body);
                }
            });
        }
        found.keep(usize::MAX)
    }

    /// What reaches within `radius` of a point, in the order of entities.
    pub fn in_radius(&self, centre: Vec2, radius: Fx) -> Found {
        self.meeting(Part::disc(centre, radius))
    }

    /// What reaches into a rectangle, in the order of entities.
    pub fn in_rect(&self, area: Rect) -> Found {
        self.meeting(Part {
            core: area,
            radius: Fx::ZERO,
        })
    }

    /// What has its centre in the same square of [`CELL`](Query::CELL) units as a point, in the order
    /// of entities. The squares are fixed, whatever cells the index is tuned to.
    pub fn cell(&self, point: Vec2) -> Found {
        let corner = |part: Fx| Fx::from_bits(part.to_bits() & -Query::CELL.to_bits());
        let min = Vec2::new(corner(point.x), corner(point.y));
        let mut found = Found::new();
        let square = Rect {
            min,
            max: min + Vec2::splat(Query::CELL - Fx::STEP),
        };
        self.things.centred_in(self.layers, square, |thing| {
            if self.admits(thing) {
                found.offer(thing.body.entity.index, thing.body);
            }
        });
        found.keep(usize::MAX)
    }

    /// The nearest, if it is within `range`.
    pub fn nearest(&self, point: Vec2, range: Fx) -> Option<Hit> {
        ranges(range).find_map(|range| {
            let mut best: Option<Hit> = None;
            self.each(Rect::around(point, range + Fx::STEP), |thing| {
                let bound =
                    best.map_or((range, Entity::NONE), |hit| (hit.distance, hit.body.entity));
                // The cheap test spares most roots.
                if thing.outline.meets(Part::disc(point, bound.0 + Fx::STEP)) {
                    let distance = thing.outline.distance(point);
                    if (distance, thing.body.entity) < bound {
                        best = Some(Hit {
                            body: *thing.body,
                            distance,
                        });
                    }
                }
            });
            best
        })
    }

    /// The `count` nearest within `range`, nearest first.
    pub fn nearest_k(&self, point: Vec2, range: Fx, count: usize) -> Found {
        let mut found = Found::new();
        for range in ranges(range) {
            found.clear();
            self.each(Rect::around(point, range + Fx::STEP), |thing| {
                let near = thing.outline.meets(Part::disc(point, range + Fx::STEP));
                if let Some(distance) = near
                    .then(|| thing.outline.distance(point))
                    .filter(|&distance| distance <= range)
                {
                    found.offer(distance.to_bits() as u32, thing.body);
                }
            });
            if found.offered() >= count {
                break;
            }
        }
        found.keep(count)
    }
}

/// Growing ranges that end with `most`; none if that is negative.
fn ranges(most: Fx) -> impl Iterator<Item = Fx> {
    let first = (most >= Fx::ZERO).then(|| FIRST_RANGE.min(most));
    std::iter::successors(first, move |&range| {
        (range < most).then(|| (range * 2).min(most))
    })
}
