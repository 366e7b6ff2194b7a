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
use tree::{Member, Tree};

use crate::body::Form;
use crate::kinds::Kinds;
use crate::setup::{Domain, Filter, Layers};
use crate::space::{Space, Which, tiers_of};
use crate::{Body, Entity, Fx, Rect, Store};

/// The active bodies that have colliders. It follows from the state, and is told of each change.
#[derive(Clone, Debug, Default)]
pub(crate) struct Members {
    /// Those that are no plain discs: the static ones, then the others.
    trees: [Tree; 2],
    /// Those that report, in order.
    reporters: Vec<Entity>,
    /// Those that gained or lost a collider or body, or were moved or switched by a command.
    changed: Vec<Entity>,
    /// The farthest that any outline has reached from its body's centre, along an axis.
    reach: Fx,
    /// The same among the solid ones that can move, if there has been any.
    pub moving_reach: Option<Fx>,
}

impl Members {
    pub fn note(&mut self, entity: Entity) {
        self.changed.push(entity);
    }

    /// Takes in what was noted.
    pub fn settle(&mut self, colliders: &Store<Collider>, space: &Space, kinds: &Kinds) {
        self.changed.sort_unstable();
        self.changed.dedup();
        let stays = |entity: Entity| self.changed.binary_search(&entity).is_err();
        self.reporters.retain(|&entity| stays(entity));
        let mut stale = self.trees.each_mut().map(|tree| {
            let before = tree.members.len();
            tree.members.retain(|member| stays(member.body.entity));
            tree.members.len() != before
        });
        for entity in self.changed.drain(..) {
            let Some((body, collider)) = space
                .get(entity)
                .filter(|body| body.is_active())
                .zip(colliders.get(entity))
            else {
                continue;
            };
            self.reporters.extend(collider.reports.then_some(entity));
            if body.form != Form::Disc {
                let traits = kinds.of(body);
                let bounds = Outline::of(body, &collider.shapes).bounds();
                let tree = usize::from(traits.domain != Domain::Static);
                let filter = collider.layers.unwrap_or(traits.filter);
                self.trees[tree].members.push(Member {
                    body: *body,
                    collider: collider.clone(),
                    filter,
                    bounds,
                });
                stale[tree] = true;
                let (low, high) = (body.position - bounds.min, bounds.max - body.position);
                let reach = low.x.max(low.y).max(high.x).max(high.y);
                self.reach = self.reach.max(reach);
                if tree == 1 && body.form == Form::Shaped {
                    self.moving_reach = self.moving_reach.max(Some(reach));
                }
            }
        }
        self.reporters.sort_unstable();
        self.trees
            .iter_mut()
            .zip(stale)
            .filter(|(_, stale)| *stale)
            .for_each(|(tree, _)| tree.build());
    }

    pub fn is_settled(&self) -> bool {
        self.changed.is_empty()
    }

    /// Catches up with a crowd step.
    pub fn follow(&mut self, space: &Space) {
        let tree = &mut self.trees[1];
        let mut moved = false;
        for member in &mut tree.members {
            let body = space
                .get(member.body.entity)
                .expect("members are told of every removal");
            moved |= std::mem::replace(&mut member.body, *body).position != body.position;
            member.bounds = member.outline().bounds();
        }
        if moved {
            tree.build();
        }
    }

    /// Every member that is no plain disc and whose bounds meet the area, in an order that must never show.
    #[inline]
    pub fn each<'a>(&'a self, area: Rect, mut each: impl FnMut(&'a Member)) {
        self.trees
            .iter()
            .for_each(|tree| tree.each(area, &mut each));
    }
}

/// Something that takes up room.
#[derive(Clone, Copy)]
pub(crate) struct Thing<'a> {
    pub body: &'a Body,
    pub outline: Outline<'a>,
    pub filter: Filter,
}

/// The index and the colliders, as one place to look for things.
#[derive(Clone, Copy)]
pub(crate) struct Things<'a> {
    pub space: &'a Space,
    pub kinds: &'a Kinds,
    pub members: &'a Members,
}

impl<'a> Things<'a> {
    /// The active plain discs of some domains, and all other outlines, whose bounds meet an area.
    #[inline(always)]
    pub fn each(
        self,
        domains: impl IntoIterator<Item = Domain>,
        area: Rect,
        each: impl FnMut(Thing<'a>),
    ) {
        self.each_of(u32::MAX, domains, area, each);
    }

    /// The same, but it may leave out the things of owners without one of these marks.
    #[inline(always)]
    pub fn each_of(
        self,
        owners: u32,
        domains: impl IntoIterator<Item = Domain>,
        area: Rect,
        mut each: impl FnMut(Thing<'a>),
    ) {
        for domain in domains {
            self.space
                .bodies_in(tiers_of(domain), Which::Plain(owners), area, |body| {
                    each(self.disc(body))
                });
        }
        self.members.each(area, |member| each(member.thing()));
    }

    /// The active things on some layers, and perhaps others, whose centres are in an area.
    #[inline(always)]
    pub fn centred_in(self, layers: Layers, area: Rect, mut each: impl FnMut(Thing<'a>)) {
        for domain in self.kinds.domains_on(layers) {
            self.space
                .centred_in(tiers_of(domain), area, |body| each(self.disc(body)));
        }
        // Shapes can lie away from their body's centre.
        self.members.each(area.grown(self.members.reach), |member| {
            if area.contains(member.body.position) {
                each(member.thing());
            }
        });
    }

    #[inline(always)]
    pub fn disc(self, body: &'a Body) -> Thing<'a> {
        Thing {
            body,
            outline: Outline::of(body, &[]),
            filter: self.kinds.of(body).filter,
        }
    }

    /// What units can't walk through: static bodies, and solid shapes.
    #[inline]
    pub fn solids(self, area: Rect, mut each: impl FnMut(Thing<'a>)) {
        self.each([Domain::Static], area, |thing| {
            if thing.body.form != Form::Sensor {
                each(thing);
            }
        });
    }
}
