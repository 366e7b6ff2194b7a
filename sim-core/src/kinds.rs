//! The setup's kinds, in the form that the tick uses.

use crate::crowd::Boids;
use crate::setup::{Domain, Filter, Kind, Setup};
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

impl Traits {
    pub fn blocks_paths(&self) -> bool {
        self.domain == Domain::Static && self.filter.collides(Filter::GROUND)
    }
}

/// By kind, with the obstacles' last.
#[derive(Clone, Debug)]
pub(crate) struct Kinds(Vec<Traits>);

impl Kinds {
    pub fn new(setup: &Setup) -> Self {
        let obstacle = Kind {
            domain: Domain::Static,
            ..Kind::new("obstacle", Fx::ONE, Fx::ZERO)
        };
        let traits = setup.kinds.iter().chain([&obstacle]).map(|kind| Traits {
            radius: kind.radius,
            step: kind.speed / i32::from(setup.tick_rate),
            mass: kind.mass,
            domain: kind.domain,
            hard: kind.hard,
            filter: kind.filter(),
            boids: Boids::new(kind, kind.speed / i32::from(setup.tick_rate)),
        });
        Self(traits.collect())
    }

    #[inline(always)]
    pub fn get(&self, kind: KindId) -> &Traits {
        &self.0[usize::from(kind.0).min(self.0.len() - 1)]
    }

    #[inline(always)]
    pub fn of(&self, body: &Body) -> &Traits {
        self.get(body.kind)
    }

    /// The setup's own kinds.
    pub fn iter(&self) -> impl Iterator<Item = &Traits> + Clone {
        self.0[..self.0.len() - 1].iter()
    }
}
