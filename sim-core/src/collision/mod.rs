//! Colliders: outlines other than a disc, sensors, and the contacts that they report.

mod collider;
mod contacts;
mod shape;
mod tree;

pub use collider::Collider;
pub use contacts::{Contact, Touch};
pub(crate) use contacts::{Contacts, Pairs};
pub use shape::Shape;
pub(crate) use shape::{Outline, Part, WHOLE_WAY};
use tree::{Tree, TreeEntry};

use crate::body::Form;
use crate::kinds::Kinds;
use crate::setup::{Domain, Filter, Layers};
use crate::space::{Space, Which, tiers_of};
use crate::{Body, Entity, Fx, Rect, Store};

/// The active bodies that have colliders. It is derived from the state, and must be told of each
/// change.
#[derive(Clone, Debug, Default)]
pub(crate) struct ColliderSet {
    /// The bodies that are no plain discs: the static ones in the first tree, the others in the
    /// second.
    trees: [Tree; 2],
    /// The colliders that report their contacts, sorted.
    reporters: Vec<Entity>,
    /// The entities that gained or lost a collider or body, or were moved or switched by a command.
    changed: Vec<Entity>,
    /// The farthest that any outline has reached from its body's centre, along an axis.
    reach: Fx,
    /// That reach among the solid outlines that can move, if there has been any.
    pub moving_reach: Option<Fx>,
}

impl ColliderSet {
    pub fn mark_changed(&mut self, entity: Entity) {
        self.changed.push(entity);
    }

    /// Brings the trees and the reporters up to date with the entities that were marked as changed.
    pub fn apply_changes(&mut self, colliders: &Store<Collider>, space: &Space, kinds: &Kinds) {
        self.changed.sort_unstable();
        self.changed.dedup();
        let stays = |entity: Entity| self.changed.binary_search(&entity).is_err();
        self.reporters.retain(|&entity| stays(entity));
        let mut stale = self.trees.each_mut().map(|tree| {
            let before = tree.entries.len();
            tree.entries.retain(|entry| stays(entry.body.entity));
            tree.entries.len() != before
        });
        for entity in self.changed.drain(..) {
            let body = space.get(entity).filter(|body| body.is_active());
            let Some((body, collider)) = body.zip(colliders.get(entity)) else {
                continue;
            };
            self.reporters.extend(collider.reports.then_some(entity));
            if body.form() != Form::Disc {
                let object = Collidable::new(body, Some(collider), kinds);
                let bounds = object.outline.bounds();
                let tree = usize::from(kinds.of(body).domain != Domain::Static);
                self.trees[tree].entries.push(TreeEntry {
                    body: *body,
                    collider: collider.clone(),
                    filter: object.filter,
                    bounds,
                });
                stale[tree] = true;
                let (low, high) = (body.position - bounds.min, bounds.max - body.position);
                let reach = low.x.max(low.y).max(high.x).max(high.y);
                self.reach = self.reach.max(reach);
                if tree == 1 && body.form() == Form::Shaped {
                    self.moving_reach = self.moving_reach.max(Some(reach));
                }
            }
        }
        self.reporters.sort_unstable();
        for (tree, is_stale) in self.trees.iter_mut().zip(stale) {
            if is_stale {
                tree.build();
            }
        }
    }

    pub fn is_up_to_date(&self) -> bool {
        self.changed.is_empty()
    }

    /// Catches up with a crowd step.
    pub fn follow(&mut self, space: &Space) {
        let tree = &mut self.trees[1];
        let mut moved = false;
        for entry in &mut tree.entries {
            let body = space
                .get(entry.body.entity)
                .expect("the collider set is told of every removal");
            moved |= std::mem::replace(&mut entry.body, *body).position != body.position;
            entry.bounds = entry.object().outline.bounds();
        }
        if moved {
            tree.build();
        }
    }

    /// Visits each entry of the trees whose bounds meet the area, in an order that must never show.
    #[inline]
    pub fn each<'a>(&'a self, area: Rect, mut each: impl FnMut(&'a TreeEntry)) {
        self.trees
            .iter()
            .for_each(|tree| tree.each(area, &mut each));
    }
}

/// A body with its outline and its layers.
#[derive(Clone, Copy)]
pub(crate) struct Collidable<'a> {
    pub body: &'a Body,
    pub outline: Outline<'a>,
    pub filter: Filter,
}

impl<'a> Collidable<'a> {
    /// Whatever a collider doesn't say is the body's own, or its kind's.
    #[inline(always)]
    pub fn new(body: &'a Body, collider: Option<&'a Collider>, kinds: &Kinds) -> Self {
        let layers = collider.and_then(|collider| collider.layers);
        Self {
            body,
            outline: Outline::of(body, collider.map_or(&[], |collider| &collider.shapes)),
            filter: layers.unwrap_or(kinds.of(body).filter),
        }
    }
}

/// The spatial index and the collider trees, to search together.
#[derive(Clone, Copy)]
pub(crate) struct CollisionScene<'a> {
    pub space: &'a Space,
    pub kinds: &'a Kinds,
    pub collider_set: &'a ColliderSet,
}

impl<'a> CollisionScene<'a> {
    /// The active plain discs of some domains, and all other outlines, whose bounds meet an area.
    #[inline(always)]
    pub fn each(
        self,
        domains: impl IntoIterator<Item = Domain>,
        area: Rect,
        each: impl FnMut(Collidable<'a>),
    ) {
        self.each_of(u32::MAX, domains, area, each);
    }

    /// Like [`each`](Self::each), but it may leave out the bodies of owners whose bit is not in
    /// `owners`.
    #[inline(always)]
    pub fn each_of(
        self,
        owners: u32,
        domains: impl IntoIterator<Item = Domain>,
        area: Rect,
        mut each: impl FnMut(Collidable<'a>),
    ) {
        for domain in domains {
            let found = |body| each(Collidable::new(body, None, self.kinds));
            self.space
                .bodies_in(tiers_of(domain), Which::Plain(owners), area, found);
        }
        self.collider_set.each(area, |entry| each(entry.object()));
    }

    /// Visits the active bodies on some layers, and perhaps others, whose centres are in an area.
    #[inline(always)]
    pub fn centred_in(self, layers: Layers, area: Rect, mut each: impl FnMut(Collidable<'a>)) {
        for domain in self.kinds.domains_on(layers) {
            let found = |body| each(Collidable::new(body, None, self.kinds));
            self.space.centred_in(tiers_of(domain), area, found);
        }
        // Shapes can lie away from their body's centre.
        self.collider_set
            .each(area.grown(self.collider_set.reach), |entry| {
                if area.contains(entry.body.position) {
                    each(entry.object());
                }
            });
    }

    /// What units can't walk through: static bodies, and solid shapes.
    #[inline]
    pub fn solids(self, area: Rect, mut each: impl FnMut(Collidable<'a>)) {
        self.each([Domain::Static], area, |object| {
            if object.body.form() != Form::Sensor {
                each(object);
            }
        });
    }
}
