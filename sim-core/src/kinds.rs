//! The setup's kinds, in the form that the tick uses.

use crate::crowd::{Boids, Terms};
use crate::setup::{Domain, Filter, Kind, Layers, Setup};
use crate::{Body, Fx, KindId};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    pub radius: Fx,
    /// The distance walked in a tick.
    pub step: Fx,
    pub mass: Fx,
    pub domain: Domain,
    pub hard: bool,
    pub filter: Filter,
    pub boids: Boids,
}

/// By kind, with the obstacles' last.
#[derive(Clone, Debug)]
pub(crate) struct Kinds {
    traits: Vec<Traits>,
    /// By domain: the layers of all its kinds.
    layers: [Layers; 3],
    /// For each kind, against each.
    terms: Vec<Terms>,
}

impl Kinds {
    pub fn new(setup: &Setup) -> Self {
        let obstacle = Kind {
            domain: Domain::Static,
            ..Kind::new("obstacle", Fx::ONE, Fx::ZERO)
        };
        let traits = setup.kinds.iter().chain([&obstacle]).map(|kind| {
            let step = kind.speed / i32::from(setup.tick_rate);
            Traits {
                radius: kind.radius,
                step,
                mass: kind.mass,
                domain: kind.domain,
                hard: kind.hard,
                filter: kind.filter(),
                boids: Boids::new(kind, step),
            }
        });
        let traits = traits.collect::<Vec<_>>();
        let mut layers = [Layers::NONE; 3];
        traits
            .iter()
            .for_each(|kind| layers[kind.domain as usize].0 |= kind.filter.category.0);
        let terms = traits
            .iter()
            .flat_map(|own| traits.iter().map(move |other| Terms::new(own, other)))
            .collect();
        Self {
            traits,
            layers,
            terms,
        }
    }

    #[inline(always)]
    pub fn get(&self, kind: KindId) -> &Traits {
        &self.traits[usize::from(kind.0).min(self.traits.len() - 1)]
    }

    #[inline(always)]
    pub fn of(&self, body: &Body) -> &Traits {
        self.get(body.kind)
    }

    #[inline(always)]
    pub fn terms(&self, own: KindId, other: KindId) -> Terms {
        let index = |kind: KindId| usize::from(kind.0).min(self.traits.len() - 1);
        self.terms[index(own) * self.traits.len() + index(other)]
    }

    /// The domains that have a kind on one of these layers.
    #[inline(always)]
    pub fn domains_on(&self, layers: Layers) -> impl Iterator<Item = Domain> {
        let all = [Domain::Ground, Domain::Air, Domain::Static].into_iter();
        all.filter(move |&domain| self.layers[domain as usize].meets(layers))
    }

    /// The setup's own kinds.
    pub fn iter(&self) -> impl Iterator<Item = &Traits> + Clone {
        self.traits[..self.traits.len() - 1].iter()
    }
}
