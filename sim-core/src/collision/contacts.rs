//! Finds what the reporting colliders touch, and tells that from what they touched a tick ago.

use std::sync::Arc;

use super::{Collidable, Collider, CollisionScene, Part};
use crate::runtime::Workers;
use crate::setup::{Domain, Map, Walls};
use crate::space::bytes_of;
use crate::state::hash_of;
use crate::{Entity, Fx, Rect, State, Store, Vec2};

/// Things this near count as touching, since hard ones are kept just apart.
const SKIN: Fx = Fx::ratio(1, 64);
/// How many reporters one piece of parallel work takes.
const SHARE: usize = 256;
/// The memory of one contact: it is found, sorted, kept for the next tick, and reported.
const CONTACT_BYTES: usize = 3 * size_of::<Pair>() + size_of::<Contact>();

/// How a contact compares with the tick before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub enum Touch {
    /// The two touch now, and didn't a tick ago.
    Enter,
    /// The two still touch.
    Stay,
    /// It has ended: the two parted, one was despawned or deactivated, or the reporter lost its collider.
    Leave,
}

/// What a reporting collider is told. If both report, each is told of the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Contact {
    /// The collider that reports. On leaving, it may be dead.
    pub entity: Entity,
    /// What it touches, or `None` for the map. On leaving, it may be dead.
    pub other: Option<Entity>,
    /// Whether the contact begins, goes on or has ended.
    pub touch: Touch,
}

/// A reporter and what it touches.
type Pair = (Entity, Option<Entity>);
/// The contact set, sorted. It is state.
pub(crate) type Pairs = Arc<[Pair]>;

/// The pairs that touch, and how they changed in the last step.
#[derive(Debug, Default)]
pub(crate) struct Contacts {
    pairs: Vec<Pair>,
    hash: u64,
    /// This step's contacts, by reporter and then by what it touches.
    pub reports: Vec<Contact>,
    /// Working memory: the pairs that each piece of parallel work found.
    found: Vec<Vec<Pair>>,
    next: Vec<Pair>,
}

impl Contacts {
    pub fn restore(pairs: &Pairs) -> Self {
        let hash = pairs
            .iter()
            .fold(0_u64, |sum, pair| sum.wrapping_add(hash_of(0, pair)));
        Self {
            pairs: pairs.to_vec(),
            hash,
            ..Self::default()
        }
    }

    pub fn is_sound(&self) -> bool {
        self.pairs.is_sorted_by(|a, b| a < b)
    }

    pub fn pairs(&self) -> Pairs {
        self.pairs.as_slice().into()
    }

    /// A copy with only this step's reports.
    pub fn reports_only(&self) -> Self {
        Self {
            reports: self.reports.clone(),
            ..Self::default()
        }
    }

    /// The memory that it keeps.
    pub fn bytes(&self) -> u64 {
        let lists = self.found.iter().chain([&self.pairs, &self.next]);
        bytes_of(&self.reports) + lists.map(bytes_of).sum::<u64>()
    }

    pub fn hash(&self) -> u64 {
        // Without `..`, so that a new field doesn't compile until it is hashed or called derived.
        let Self {
            pairs: _,
            hash,
            reports: _,
            found: _,
            next: _,
        } = self;
        *hash
    }

    pub fn update(
        &mut self,
        collision: CollisionScene<'_>,
        colliders: &Store<Collider>,
        map: &Map,
        workers: Workers,
    ) {
        let reporters = &collision.collider_set.reporters;
        let shares = reporters.len().div_ceil(SHARE);
        self.found
            .resize_with(self.found.len().max(shares), Vec::new);
        workers.each(&mut self.found[..shares], |share, found| {
            for &entity in reporters[share * SHARE..].iter().take(SHARE) {
                workers.check_halt();
                let room = found.capacity();
                find(entity, collision, colliders, map, found);
                if found.capacity() > room {
                    workers.claim((found.capacity() - room) * CONTACT_BYTES);
                }
            }
        });
        self.next.clear();
        self.found
            .iter_mut()
            .for_each(|found| self.next.append(found));
        workers.sort(&mut self.next);
        self.compare();
        self.pairs.clone_from(&self.next);
    }

    /// Walks the old and the new set together.
    fn compare(&mut self) {
        let mut report = |pair: &Pair, touch| {
            match touch {
                Touch::Enter => self.hash = self.hash.wrapping_add(hash_of(0, pair)),
                Touch::Leave => self.hash = self.hash.wrapping_sub(hash_of(0, pair)),
                Touch::Stay => {}
            }
            self.reports.push(Contact {
                entity: pair.0,
                other: pair.1,
                touch,
            });
        };
        let mut old = self.pairs.iter().peekable();
        for pair in &self.next {
            while let Some(ended) = old.next_if(|&old| old < pair) {
                report(ended, Touch::Leave);
            }
            let stays = old.next_if_eq(&pair).is_some();
            report(pair, if stays { Touch::Stay } else { Touch::Enter });
        }
        old.for_each(|ended| report(ended, Touch::Leave));
    }
}

/// Adds the pairs of one reporter. Of two that both report, the lower entity finds the pair for
/// both.
fn find(
    entity: Entity,
    collision: CollisionScene<'_>,
    colliders: &Store<Collider>,
    map: &Map,
    found: &mut Vec<Pair>,
) {
    let kinds = collision.kinds;
    let body = collision.space.get(entity).expect("a reporter has a body");
    let collider = colliders.get(entity).expect("a reporter has a collider");
    let own = Collidable::new(body, Some(collider), kinds);
    let with_skin = |part: Part| Part {
        radius: part.radius + SKIN,
        ..part
    };
    let parts = || own.outline.parts().map(with_skin);
    let area = own.outline.bounds().grown(SKIN);
    collision.each(kinds.domains_on(own.filter.mask), area, |other| {
        let id = other.body.entity;
        if id == entity || !own.filter.collides(other.filter) {
            return;
        }
        let reports = colliders.get(id).is_some_and(|collider| collider.reports);
        if (!reports || entity < id) && parts().any(|part| other.outline.meets(part)) {
            found.push((entity, Some(id)));
            found.extend(reports.then_some((id, Some(entity))));
        }
    });
    let flies = kinds.of(body).domain == Domain::Air;
    let walls = map.walls(kinds.of(body).class);
    if collider.map && !flies && parts().any(|part| meets_wall(walls, part)) {
        found.push((entity, None));
    }
}

fn meets_wall(walls: Walls<'_>, part: Part) -> bool {
    let map = walls.map;
    let bounds = part.bounds();
    let row_meets = |row: i32| {
        let top = map.corner_of((0, row)).y;
        let line = |(left, right)| Rect::between(Vec2::new(left, top), Vec2::new(right, top));
        part.span(top, top + map.tile_size())
            .is_some_and(|span| !walls.is_clear(line(span)))
    };
    !walls.is_clear(bounds)
        && (map.line_at(bounds.min.y)..=map.line_at(bounds.max.y)).any(row_meets)
}
