//! What a unit with a [`Drive`] does besides the common rule: it turns, gains speed, and drifts.

use super::Scene;
use super::direction::direction_of;
use crate::body::Heading;
use crate::traits::Drive;
use crate::{Angle, Body, Fx, Vec2, limits};

/// A unit that faces this far from its heading turns on the spot. With more, it could circle its goal.
const PIVOT: Angle = Angle::degrees(Fx::int(45));
/// Turning counts as one stalled tick for each such angle, so that a slow turn is no reason
/// to give up, and an endless one is.
const TURN_A_STALL: Angle = Angle::degrees(Fx::int(30));
/// A drift loses one over this of its speed in a tick.
const FADING: i32 = 8;
/// A drift that is slower than this is over.
const SPENT: Fx = Fx::ratio(1, 256);

impl Drive {
    /// Turns a marching unit toward its heading. Returns the heading to walk by, which is the way
    /// that it faces, and is shorter the farther it has yet to turn.
    pub(super) fn steer(&mut self, scene: &Scene<'_>, body: &mut Body) -> Heading {
        self.turning_to = None;
        let Some(facing) = self.facing.filter(|_| body.heading != Heading::default()) else {
            return body.heading;
        };
        let wanted = Vec2::narrow(body.heading.wide()).angle();
        let turn = scene.kinds.of(body).turn;
        let facing = facing.toward(wanted, turn);
        self.facing = Some(facing);
        if facing == wanted {
            return body.heading;
        }
        let pivot = i64::from(PIVOT.to_bits());
        let share = (pivot - i64::from(facing.apart(wanted).to_bits())).max(0);
        let ticks_a_stall = (TURN_A_STALL.to_bits() / turn.to_bits().max(1)).max(2);
        if !scene.tick.0.is_multiple_of(ticks_a_stall) {
            body.stalled = body.stalled.saturating_sub(1);
        }
        let (_, length) = direction_of(body.heading.wide());
        Heading::of(
            facing
                .direction()
                .wide()
                .map(|it| it * (length * share / pivot) / (1 << 16)),
        )
    }

    /// Turns a unit at rest toward the facing that it was told.
    pub(super) fn turn(&mut self, scene: &Scene<'_>, body: &Body) {
        if let Some((facing, wanted)) = self.facing.zip(self.turning_to) {
            let facing = facing.toward(wanted, scene.kinds.of(body).turn);
            self.facing = Some(facing);
            self.turning_to.take_if(|_| facing == wanted);
        }
    }

    /// The step that the drift adds to one that the unit has taken. Together they keep to the limit.
    pub(super) fn drift_after(&self, step: Vec2) -> Vec2 {
        let room = Fx::int(limits::STEP as i32) - step.length();
        self.drift.at_most(room.max(Fx::ZERO))
    }

    /// Fades the drift, of which a step of `tried` came to `taken`. What a wall stopped is lost.
    pub(super) fn fade(&mut self, tried: Vec2, taken: Vec2) {
        if taken != tried {
            self.drift = taken.at_most(tried.length());
        }
        self.drift -= self.drift / FADING;
        if self.drift.is_within(SPENT, Vec2::ZERO) {
            self.drift = Vec2::ZERO;
        }
    }
}

/// Holds a new velocity to what the unit's kind can gain in a tick. A push is not its own doing.
pub(super) fn accelerated(scene: &Scene<'_>, body: &Body, velocity: Vec2, push: Vec2) -> Vec2 {
    match scene.kinds.of(body).gain {
        Some(gain) => velocity.at_most(body.velocity.length() + gain + push.length()),
        None => velocity,
    }
}
