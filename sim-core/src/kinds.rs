//! The setup's kinds, in the form that the tick uses.

use crate::crowd::{Boids, PairParams};
use crate::setup::{Domain, Filter, Kind, Layers, Setup};
use crate::{Body, Fx, KindId};

/// What the tick needs to know of one kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KindParams {
    pub radius: Fx,
    /// The distance walked in a tick.
    pub step: Fx,
    pub mass: Fx,
    pub domain: Domain,
    pub hard: bool,
    pub filter: Filter,
    pub boids: Boids,
}

/// The parameters of every kind, by [`KindId`]. The obstacles' come last.
#[derive(Clone, Debug)]
pub(crate) struct Kinds {
    params: Vec<KindParams>,
    /// By domain: the layers of all its kinds.
    layers: [Layers; 3],
    /// The parameters of each ordered pair of kinds, row by row.
    pair_params: Vec<PairParams>,
}

impl Kinds {
    pub fn new(setup: &Setup) -> Self {
        let obstacle = Kind {
            domain: Domain::Static,
            ..Kind::new("obstacle", Fx::ONE, Fx::ZERO)
        };
        let params = setup.kinds.iter().chain([&obstacle]).map(|kind| {
            let step = kind.speed / i32::from(setup.tick_rate);
            KindParams {
                radius: kind.radius,
                step,
                mass: kind.mass,
                domain: kind.domain,
                hard: kind.hard,
                filter: kind.filter(),
                boids: Boids::new(kind, step),
            }
        });
        let params = params.collect::<Vec<_>>();
        let mut layers = [Layers::NONE; 3];
        params
            .iter()
            .for_each(|kind| layers[kind.domain as usize].0 |= kind.filter.category.0);
        let pair_params = params
            .iter()
            .flat_map(|own| params.iter().map(move |other| PairParams::new(own, other)))
            .collect();
        Self {
            params,
            layers,
            pair_params,
        }
    }

    #[inline(always)]
    pub fn get(&self, kind: KindId) -> &KindParams {
        &self.params[usize::from(kind.0).min(self.params.len() - 1)]
    }

    #[inline(always)]
    pub fn of(&self, body: &Body) -> &KindParams {
        self.get(body.kind)
    }

    #[inline(always)]
    pub fn pair_params(&self, own: KindId, other: KindId) -> PairParams {
        let index = |kind: KindId| usize::from(kind.0).min(self.params.len() - 1);
        self.pair_params[index(own) * self.params.len() + index(other)]
    }

    /// The domains that have a kind on one of these layers.
    #[inline(always)]
    pub fn domains_on(&self, layers: Layers) -> impl Iterator<Item = Domain> {
        let all = [Domain::Ground, Domain::Air, Domain::Static].into_iter();
        all.filter(move |&domain| self.layers[domain as usize].meets(layers))
    }

    /// The setup's own kinds.
    pub fn iter(&self) -> impl Iterator<Item = &KindParams> + Clone {
        self.params[..self.params.len() - 1].iter()
    }
}
