//! Where and how to draw each unit, at a tick and between two.

use std::f32::consts::{PI, TAU};

use phalanx::replay::Figure;
use phalanx::sim::setup::Layers;
use phalanx::sim::view::Remembered;
use phalanx::sim::{Body, Context, Entity, Fx, KindId, Vec2};

/// One unit in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Pose {
    /// The unit's id, for the whole match. A remembered building has [`NO_ID`](Self::NO_ID).
    pub id: u64,
    /// To the right, in world units.
    pub x: f32,
    /// Downward, in world units.
    pub y: f32,
    /// In radians from x toward y. A unit that has no facing looks where it last went.
    pub facing: f32,
    /// The radius of its disc, in world units.
    pub radius: f32,
    /// An index into the scene's kinds.
    pub kind: u16,
    /// Its owner, or 65535 if it is neutral.
    pub player: u16,
    /// A sum of [`MARCHING`](Self::MARCHING) and its neighbours.
    pub flags: u32,
}

impl Pose {
    /// The id of what has none.
    pub const NO_ID: u64 = u64::MAX;
    /// It is on its way to a goal.
    pub const MARCHING: u32 = 1;
    /// It is a projectile.
    pub const SHOT: u32 = 2;
    /// Others pass through it.
    pub const SENSOR: u32 = 4;
    /// It is a building as the team last saw it, and may be gone.
    pub const REMEMBERED: u32 = 8;
}

/// A unit at one tick, as the simulation has it.
pub(crate) struct Sample {
    entity: Entity,
    pose: Pose,
    has_facing: bool,
}

fn float(value: Fx) -> f32 {
    value.to_bits() as f32 / Fx::ONE.to_bits() as f32
}

fn flags(is_marching: bool, is_shot: bool, is_sensor: bool) -> u32 {
    u32::from(is_marching) * Pose::MARCHING
        + u32::from(is_shot) * Pose::SHOT
        + u32::from(is_sensor) * Pose::SENSOR
}

fn standing(at: Vec2, radius: Fx, kind: KindId) -> Pose {
    Pose {
        x: float(at.x),
        y: float(at.y),
        radius: float(radius),
        kind: kind.0,
        ..Pose::default()
    }
}

impl Sample {
    pub fn of_body(context: &Context<'_>, body: &Body) -> Self {
        let entity = body.entity();
        let kind = &context.setup().kinds[usize::from(body.kind().0)];
        let is_shot = kind.filter().category == Layers::PROJECTILE;
        let facing = context.facing(entity);
        let pose = Pose {
            id: entity.id(),
            facing: facing.map_or(0.0, |it| float(it.to_degrees()).to_radians()),
            player: body.player().0,
            flags: flags(body.is_marching(), is_shot, body.is_sensor()),
            ..standing(body.position(), body.radius(), body.kind())
        };
        Self {
            entity,
            pose,
            has_facing: facing.is_some(),
        }
    }

    pub fn of_figure(figure: &Figure) -> Self {
        let pose = Pose {
            id: figure.entity.id(),
            player: figure.player.0,
            flags: flags(figure.is_marching, figure.is_shot, figure.is_sensor),
            ..standing(figure.position, figure.radius, figure.kind)
        };
        Self {
            entity: figure.entity,
            pose,
            has_facing: false,
        }
    }

    pub fn of_remembered(building: &Remembered) -> Self {
        let pose = Pose {
            id: Pose::NO_ID,
            player: building.player.0,
            flags: Pose::REMEMBERED,
            ..standing(building.position(), building.radius, building.kind)
        };
        Self {
            entity: Entity::NONE,
            pose,
            has_facing: true,
        }
    }
}

/// The units at one tick, and how each has got there from an earlier one.
#[derive(Default)]
pub(crate) struct Tracks {
    /// They are sorted.
    entities: Vec<Entity>,
    poses: Vec<Pose>,
    /// By how much x, y and the facing have changed.
    changes: Vec<[f32; 3]>,
}

impl Tracks {
    pub const EMPTY: Self = Self {
        entities: Vec::new(),
        poses: Vec::new(),
        changes: Vec::new(),
    };

    /// `samples` are in the order of their entities.
    pub fn after(earlier: &Self, samples: impl Iterator<Item = Sample>) -> Self {
        let count = samples.size_hint().0;
        let mut tracks = Self {
            entities: Vec::with_capacity(count),
            poses: Vec::with_capacity(count),
            changes: Vec::with_capacity(count),
        };
        let mut before = earlier.entities.iter().zip(&earlier.poses).peekable();
        for mut sample in samples {
            while before.next_if(|it| *it.0 < sample.entity).is_some() {}
            let found = before.next_if(|it| *it.0 == sample.entity && it.1.id != Pose::NO_ID);
            let change = found.map(|(_, was)| sample.follow(was));
            tracks.entities.push(sample.entity);
            tracks.poses.push(sample.pose);
            tracks.changes.push(change.unwrap_or_default());
        }
        tracks
    }

    /// The poses while a share of the way from the earlier tick is `left`.
    #[inline]
    pub fn poses(&self, left: f32) -> impl ExactSizeIterator<Item = Pose> + use<'_> {
        let tracks = self.poses.iter().zip(&self.changes);
        tracks.map(move |(pose, change)| short_of(pose, change, left))
    }

    pub fn pose(&self, unit: Entity, left: f32) -> Option<Pose> {
        let index = self.entities.binary_search(&unit).ok()?;
        Some(short_of(&self.poses[index], &self.changes[index], left))
    }
}

#[inline]
fn short_of(pose: &Pose, [x, y, turn]: &[f32; 3], left: f32) -> Pose {
    Pose {
        x: pose.x - x * left,
        y: pose.y - y * left,
        facing: pose.facing - turn * left,
        ..*pose
    }
}

impl Sample {
    /// Gives the change since `was`. A unit turns the short way round.
    fn follow(&mut self, was: &Pose) -> [f32; 3] {
        let pose = &mut self.pose;
        let x = pose.x - was.x;
        let y = pose.y - was.y;
        if !self.has_facing {
            // One that is only pushed aside keeps looking where it did.
            let is_going = pose.flags & (Pose::MARCHING | Pose::SHOT) != 0 && [x, y] != [0.0; 2];
            pose.facing = if is_going { y.atan2(x) } else { was.facing };
        }
        let turn = match pose.facing - was.facing {
            turn if turn > PI => turn - TAU,
            turn if turn < -PI => turn + TAU,
            turn => turn,
        };
        [x, y, turn]
    }
}
