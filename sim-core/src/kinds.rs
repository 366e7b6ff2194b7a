//! The setup's kinds, in the form that the tick uses.

use crate::crowd::{Boids, PairParams};
use crate::setup::{Domain, Filter, Kind, Layers, MovementClass, Setup, Walls};
use crate::{Angle, Body, Fx, KindId, limits};

/// Shortening a velocity rounds it down by up to this much, which must not eat up a small gain.
const GAIN_ROUNDING: Fx = Fx::from_bits(2);

/// What the tick needs to know of one kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KindParams {
    pub radius: Fx,
    /// The distance walked in a tick, at its own speed on plain ground.
    pub step: Fx,
    /// In world units a second: its speed, and the most that a command may make it.
    pub speed: Fx,
    pub top_speed: Fx,
    /// The most that its step grows in a tick.
    pub gain: Option<Fx>,
    /// The most that it turns in a tick.
    pub turn: Angle,
    pub has_facing: bool,
    pub class: MovementClass,
    /// The longest step that terrain makes of its own.
    pub best_step: Fx,
    /// The layer of the walls that stop it.
    pub wall_layer: u8,
    /// The first kind that is stopped by all that stops this one, and by nothing else.
    pub surveyed_as: KindId,
    pub gate: bool,
    pub mass: Fx,
    pub domain: Domain,
    pub hard: bool,
    pub filter: Filter,
    pub boids: Boids,
}

impl KindParams {
    fn new(kind: &Kind, setup: &Setup) -> Self {
        let rate = i32::from(setup.tick_rate);
        let step = kind.speed / rate;
        let class = setup.map.class_named(&kind.moves);
        let class = class.expect("the setup was checked");
        let flies = kind.domain == Domain::Air;
        let best_factor = if flies {
            Fx::ONE
        } else {
            setup.map.best_factor(class)
        };
        let half_turn = Fx::int(180);
        let turn = kind
            .turn_rate
            .map_or(half_turn, |it| half_turn.min(it / rate));
        let is_alike = |other: &Kind| {
            (other.domain, &other.moves, other.filter(), other.hard)
                == (kind.domain, &kind.moves, kind.filter(), kind.hard)
        };
        let surveyed_as = setup.kinds.iter().position(is_alike);
        Self {
            radius: kind.radius,
            step,
            speed: kind.speed,
            top_speed: kind.top_speed.unwrap_or(kind.speed),
            gain: kind.acceleration.map(|it| it / rate / rate + GAIN_ROUNDING),
            turn: Angle::degrees(turn),
            has_facing: kind.turn_rate.is_some(),
            class,
            best_step: scaled(step, best_factor),
            wall_layer: if flies { Walls::NONE } else { class.0 },
            surveyed_as: surveyed_as.map_or(KindId::OBSTACLE, |it| KindId(it as u16)),
            gate: kind.gate,
            mass: kind.mass,
            domain: kind.domain,
            hard: kind.hard,
            filter: kind.filter(),
            boids: Boids::new(kind, step),
        }
    }

    /// Whether one of its units, when idle, stays where it is for a marching one of another kind.
    pub fn stands_firm_against(&self, walker: &Self, is_hostile: bool) -> bool {
        if self.hard == walker.hard {
            is_hostile
        } else {
            self.hard
        }
    }

    /// Whether each of its units needs a [`Drive`](crate::traits::Drive).
    #[inline]
    pub fn is_driven(&self) -> bool {
        self.has_facing || self.gain.is_some()
    }
}

/// A step on terrain that multiplies speed by a factor.
#[inline(always)]
pub(crate) fn scaled(step: Fx, factor: Fx) -> Fx {
    (step * factor).min(Fx::int(limits::STEP as i32))
}

/// The parameters of every kind, by [`KindId`]. The obstacles' come last.
#[derive(Clone, Debug)]
pub(crate) struct Kinds {
    params: Vec<KindParams>,
    /// By domain: the layers of all its kinds.
    layers: [Layers; 3],
    /// The parameters of each ordered pair of kinds, row by row.
    pair_params: Vec<PairParams>,
    /// By kind and terrain, the distance walked in a tick at the kind's speed.
    steps: Vec<[Fx; 256]>,
    /// A bit for the movement class of each ground kind.
    pub ground_classes: u32,
}

impl Kinds {
    pub fn new(setup: &Setup) -> Self {
        let obstacle = Kind {
            domain: Domain::Static,
            ..Kind::new("obstacle", Fx::ONE, Fx::ZERO)
        };
        let kinds = setup.kinds.iter().chain([&obstacle]);
        let params = Vec::from_iter(kinds.map(|kind| KindParams::new(kind, setup)));
        let mut layers = [Layers::NONE; 3];
        params
            .iter()
            .for_each(|kind| layers[kind.domain as usize].0 |= kind.filter.category.0);
        let pair_params = params
            .iter()
            .flat_map(|own| params.iter().map(move |other| PairParams::new(own, other)))
            .collect();
        let walkers = params.iter().filter(|it| it.domain == Domain::Ground);
        let steps_of = |kind: &KindParams| match kind.domain {
            Domain::Ground => {
                let factors = setup.map.palette.factors(kind.class);
                factors.map(|factor| scaled(kind.step, factor))
            }
            _ => [kind.step; 256],
        };
        Self {
            steps: params.iter().map(steps_of).collect(),
            ground_classes: walkers.fold(0, |classes, it| classes | 1 << it.class.0),
            params,
            layers,
            pair_params,
        }
    }

    #[inline(always)]
    pub fn get(&self, kind: KindId) -> &KindParams {
        &self.params[usize::from(kind.0).min(self.params.len() - 1)]
    }

    /// The distance that a kind walks in a tick on a terrain.
    #[inline(always)]
    pub fn step_on(&self, kind: KindId, terrain: u8) -> Fx {
        self.steps[usize::from(kind.0).min(self.steps.len() - 1)][usize::from(terrain)]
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
