//! The collider component.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Shape;
use crate::body::Form;
use crate::setup::Filter;
use crate::{Body, Fx, Rect, State, Vec2, limits};

/// Gives a unit another outline than its disc, makes it a sensor, or has it report its contacts.
///
/// A collider with shapes is hard: it pushes discs out, and gives way only to other shapes and to
/// static bodies. Walls, its own path and flocking still see the unit's disc, so make that cover
/// a moving outline; one that gets nowhere for 150 ticks stops.
///
/// To change a collider, remove it and add another. Clones share their shapes.
///
/// ```
/// use phalanx_sim::{Collider, Fx, Shape, Vec2};
///
/// let hall = Shape::Rect { offset: Vec2::ZERO, size: Vec2::int(8, 4) };
/// let tower = Shape::Circle { offset: Vec2::int(4, 0), radius: Fx::int(2) };
/// let keep = Collider::of([hall, tower]);
/// let tripwire = Collider::of([hall]).sensor().without_map();
/// assert!(!keep.reports && tripwire.reports);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, State, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Collider {
    /// The parts of the outline. Without any, the outline is the unit's disc.
    pub shapes: Arc<[Shape]>,
    /// A sensor neither pushes nor is pushed, and paths and ordinary queries pass it by.
    pub sensor: bool,
    /// Whether it gets a [`Contact`](crate::Contact) for what it touches.
    pub reports: bool,
    /// Whether walls and the map's edge are among the things that it reports. In the air they never are.
    pub map: bool,
    /// What it is and collides with, if not its kind's. With these even a plain disc is hard.
    pub layers: Option<Filter>,
}

/// The unit's own disc, reporting nothing.
impl Default for Collider {
    fn default() -> Self {
        Self {
            shapes: Arc::default(),
            sensor: false,
            reports: false,
            map: true,
            layers: None,
        }
    }
}

impl Collider {
    /// A solid collider of these shapes.
    pub fn of(shapes: impl Into<Arc<[Shape]>>) -> Self {
        Self {
            shapes: shapes.into(),
            ..Self::default()
        }
    }

    /// Makes it report its contacts.
    #[must_use]
    pub fn reporting(mut self) -> Self {
        self.reports = true;
        self
    }

    /// Makes it a sensor, which reports.
    #[must_use]
    pub fn sensor(mut self) -> Self {
        self.sensor = true;
        self.reporting()
    }

    /// Leaves the map out of its reports.
    #[must_use]
    pub fn without_map(self) -> Self {
        Self { map: false, ..self }
    }

    /// Gives it layers of its own.
    #[must_use]
    pub fn with_layers(mut self, layers: Filter) -> Self {
        self.layers = Some(layers);
        self
    }

    /// Checks the number and size of its shapes, as adding it does, and says what is wrong.
    pub fn check(&self) -> Result<(), &'static str> {
        let room = Rect::around(Vec2::ZERO, Body::LARGEST);
        let fits = |shape: &Shape| {
            let part = shape.at(Vec2::ZERO);
            let size = part.bounds().max - part.bounds().min;
            size.x.min(size.y) > Fx::ZERO && room.union(part.bounds()) == room
        };
        if self.shapes.len() > limits::SHAPES {
            Err("a collider has more shapes than limits::SHAPES")
        } else if !self.shapes.iter().all(fits) {
            Err("a collider's shape has no area, or reaches farther than limits::RADIUS")
        } else {
            Ok(())
        }
    }

    pub(crate) fn form(&self) -> Form {
        match (self.sensor, self.shapes.is_empty() && self.layers.is_none()) {
            (true, _) => Form::Sensor,
            (false, true) => Form::Disc,
            (false, false) => Form::Shaped,
        }
    }
}
