//! Spatial queries. No result depends on the index's layout.

mod cast;
mod found;
mod frontier;

pub use found::Found;

use crate::body::Form;
use crate::collision::{Collidable, CollisionScene, Outline, Part};
use crate::players::owner_bit;
use crate::setup::Layers;
use crate::space::tiers_of;
use crate::{Body, Entity, Fx, Players, Rect, Vec2};

/// How far the first round of a search by distance looks. Each further round looks twice as far.
const FIRST_RANGE: Fx = Fx::int(3);
/// How far the first round of a search for the one nearest looks. It visits few of the cells in its
/// range.
const FIRST_SWEEP: Fx = Fx::int(16);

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
    collision: CollisionScene<'a>,
    layers: Layers,
    owners: &'a Players,
    except: Entity,
    sensors: bool,
    matches: F,
}

impl<'a> Query<'a> {
    /// The side of a [`cell`](Self::cell), in world units.
    pub const CELL: Fx = Fx::int(8);

    pub(crate) fn new(collision: CollisionScene<'a>) -> Query<'a, impl Fn(&Body) -> bool + Copy> {
        Query {
            collision,
            layers: Layers::ALL,
            owners: &Players::ALL,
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

    /// Only what these players own. Ground that none of them stands on is passed over, so this is far
    /// cheaper than the same test in [`matching`](Self::matching).
    pub fn of(self, owners: &'a Players) -> Self {
        Self { owners, ..self }
    }

    /// Leaves out one entity, usually the one that asks.
    pub fn except(mut self, entity: Entity) -> Self {
        self.except = entity;
        self
    }

    /// Finds sensors too.
    pub fn with_sensors(mut self) -> Self {
        self.sensors = true;
        self
    }

    /// Only what passes a test. It is asked in no fixed order and perhaps more than once, so it must
    /// have no effect.
    pub fn matching(
        self,
        test: impl Fn(&Body) -> bool + Copy,
    ) -> Query<'a, impl Fn(&Body) -> bool + Copy> {
        let matches = self.matches;
        Query {
            collision: self.collision,
            layers: self.layers,
            owners: self.owners,
            except: self.except,
            sensors: self.sensors,
            matches: move |body: &Body| matches(body) && test(body),
        }
    }

    #[inline(always)]
    fn admits(&self, object: Collidable<'_>) -> bool {
        object.filter.category.meets(self.layers)
            && self.owners.contains(object.body.player)
            && object.body.entity != self.except
            && (self.sensors || object.body.form() != Form::Sensor)
            && (self.matches)(object.body)
    }

    #[inline(always)]
    fn each(&self, area: Rect, mut each: impl FnMut(Collidable<'a>)) {
        let domains = self.collision.kinds.domains_on(self.layers);
        let owners = self.owners.owner_bits;
        self.collision.each_of(owners, domains, area, |object| {
            if self.admits(object) {
                each(object);
            }
        });
    }

    /// The bodies whose bounding squares meet `area`, in no fixed order.
    pub(crate) fn each_around(&self, area: Rect, mut each: impl FnMut(&'a Body)) {
        self.each(area, |object| {
            if area.meets(Rect::around(object.body.position, object.body.radius)) {
                each(object.body);
            }
        });
    }

    fn meeting(&self, part: Part) -> Found {
        let mut found = Found::new();
        if part.radius >= Fx::ZERO && part.core.meets(part.core) {
            self.each(part.bounds(), |object| {
                if object.outline.meets(part) {
                    found.offer(object.body.entity.index, object.body);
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
        self.meeting(Part::rect(area))
    }

    /// What has its centre in the same square of [`CELL`](Query::CELL) world units as a point, in
    /// the order of entities. The squares are fixed, whatever cells the index is tuned to.
    pub fn cell(&self, point: Vec2) -> Found {
        let corner = |part: Fx| Fx::from_bits(part.to_bits() & -Query::CELL.to_bits());
        let min = Vec2::new(corner(point.x), corner(point.y));
        let mut found = Found::new();
        let square = Rect::sized(min, Vec2::splat(Query::CELL - Fx::STEP));
        self.collision.centred_in(self.layers, square, |object| {
            if self.admits(object) {
                found.offer(object.body.entity.index, object.body);
            }
        });
        found.keep(usize::MAX)
    }

    /// The nearest, if it is within `range`.
    pub fn nearest(&self, point: Vec2, range: Fx) -> Option<Hit> {
        let CollisionScene {
            space,
            kinds,
            collider_set,
        } = self.collision;
        ranges(FIRST_SWEEP, range).find_map(|range| {
            // The distance and entity to beat, and the body that has them.
            let mut bound = (range, Entity::NONE);
            let mut best = None;
            let mut offer = |object: Collidable<'a>, bound: &mut (Fx, Entity)| {
                if self.admits(object) {
                    let rank = (object.outline.distance(point), object.body.entity);
                    if rank < *bound {
                        *bound = rank;
                        best = Some(object.body);
                    }
                }
            };
            let tiers = kinds.domains_on(self.layers).map(tiers_of);
            space.nearest_first(tiers, self.owners.owner_bits, point, range, |bodies| {
                for body in bodies {
                    // These cheap tests spare most roots.
                    let near = Outline::of(body, &[]).meets(Part::disc(point, bound.0 + Fx::STEP));
                    if near & (owner_bit(body.player) & self.owners.owner_bits != 0)
                        && body.is_plain()
                    {
                        offer(Collidable::new(body, None, kinds), &mut bound);
                    }
                }
                bound.0
            });
            collider_set.each(Rect::around(point, bound.0 + Fx::STEP), |entry| {
                offer(entry.object(), &mut bound)
            });
            best.map(|&body| Hit {
                body,
                distance: bound.0,
            })
        })
    }

    /// The `count` nearest within `range`, nearest first.
    pub fn nearest_k(&self, point: Vec2, range: Fx, count: usize) -> Found {
        let mut found = Found::new();
        for range in ranges(FIRST_RANGE, range) {
            found.clear();
            self.each(Rect::around(point, range + Fx::STEP), |object| {
                if object.outline.meets(Part::disc(point, range + Fx::STEP))
                    && let distance = object.outline.distance(point)
                    && distance <= range
                {
                    found.offer(distance.to_bits() as u32, object.body);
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
fn ranges(first: Fx, most: Fx) -> impl Iterator<Item = Fx> {
    let first = (most >= Fx::ZERO).then(|| first.min(most));
    std::iter::successors(first, move |&range| {
        (range < most).then(|| (range * 2).min(most))
    })
}
