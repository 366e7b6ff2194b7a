//! What a renderer reads: the world, and where its units were a tick earlier.

use phalanx_sim::{Angle, Body, Entity, Fx, Tick, Vec2, World};

/// A moment between two ticks.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    world: &'a World,
    previous: &'a [(Entity, Vec2)],
    facings: &'a [(Entity, Angle)],
    alpha: f32,
}

/// A unit in a [`Frame`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pose<'a> {
    /// The unit at the world's tick.
    pub body: &'a Body,
    /// Where it was a tick earlier. A new unit has none, and no unit has after a snapshot, or in a
    /// frame that ran out of time before its tick.
    pub previous: Option<Vec2>,
    /// Where to draw it, in world units.
    pub position: [f32; 2],
    /// Which way to draw it facing, if it has a facing: in radians from x toward y, from 0 up to 2π.
    pub facing: Option<f32>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(world: &'a World, previous: &'a Positions, alpha: f32) -> Self {
        let fits = previous.tick.map(|tick| tick.after(1)) == Some(world.tick());
        Self {
            world,
            previous: if fits { &previous.units } else { &[] },
            facings: if fits { &previous.facings } else { &[] },
            alpha,
        }
    }

    /// The later of the two ticks, with all of its components and resources.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// How far the frame is on the way from the previous tick to the world's, from 0 to 1.
    pub fn alpha(&self) -> f32 {
        self.alpha
    }

    /// All units, in the order of their entities.
    pub fn units(&self) -> impl Iterator<Item = Pose<'a>> + use<'a> {
        let frame = *self;
        let mut earlier = self.previous.iter().peekable();
        self.world.bodies().map(move |body| {
            while earlier.next_if(|(unit, _)| *unit < body.entity()).is_some() {}
            let found = earlier.next_if(|(unit, _)| *unit == body.entity());
            frame.interpolate(body, found.map(|&(_, at)| at))
        })
    }

    /// One body, such as one that a query of the world has found on the screen.
    pub fn pose(&self, body: &'a Body) -> Pose<'a> {
        let found = self
            .previous
            .binary_search_by_key(&body.entity(), |&(unit, _)| unit);
        self.interpolate(body, found.ok().map(|index| self.previous[index].1))
    }

    fn interpolate(&self, body: &'a Body, previous: Option<Vec2>) -> Pose<'a> {
        let from = previous.unwrap_or(body.position());
        let to = body.position();
        let float = |value: Fx| value.to_bits() as f32 / Fx::ONE.to_bits() as f32;
        let between = |from, to| float(from) + (float(to) - float(from)) * self.alpha;
        Pose {
            body,
            previous,
            position: [between(from.x, to.x), between(from.y, to.y)],
            facing: self
                .facing_of(body.entity())
                .map(|it| float(it.to_degrees()).to_radians()),
        }
    }

    /// It turns the short way round.
    fn facing_of(&self, unit: Entity) -> Option<Angle> {
        let to = self.world.view().facing(unit)?;
        let found = self.facings.binary_search_by_key(&unit, |&(unit, _)| unit);
        let from = found.map_or(to, |index| self.facings[index].1);
        let part = Fx::from_bits((self.alpha * Fx::ONE.to_bits() as f32) as i32);
        Some(from.lerp(to, part))
    }
}

/// Every unit's position and facing at one tick, in the order of their entities.
///
/// A snapshot would keep more, but would make the next step copy every region that it touches.
#[derive(Default)]
pub(super) struct Positions {
    tick: Option<Tick>,
    units: Vec<(Entity, Vec2)>,
    facings: Vec<(Entity, Angle)>,
}

impl Positions {
    pub(super) fn record(&mut self, world: &World) {
        if self.tick.replace(world.tick()) != Some(world.tick()) {
            self.units.clear();
            self.units
                .extend(world.bodies().map(|body| (body.entity(), body.position())));
            self.facings.clear();
            self.facings.extend(world.view().facings());
        }
    }
}
