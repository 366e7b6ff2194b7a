//! The methods of [`Commands`] that change what one unit is.

use super::{Alteration, Commands, Op};
use crate::{Angle, Entity, Fx, KindId, PlayerId, Vec2, Visibility};

/// Altering one unit.
impl Commands<'_> {
    /// Gives a unit to another player, or to [nobody](PlayerId::NEUTRAL). It ends its march or its hold.
    /// [`on_altered`](crate::GameBuilder::on_altered) hears of it.
    pub fn set_owner(&mut self, unit: Entity, player: PlayerId) {
        self.alter(unit, Alteration::Owner(player));
    }

    /// Turns a unit into another kind, with that kind's radius and speed. It keeps its components,
    /// and its march unless the domain changes. [`on_altered`](crate::GameBuilder::on_altered) hears of it.
    ///
    /// It fails if the new kind can stand neither on the unit's tile nor on one beside it.
    pub fn set_kind(&mut self, unit: Entity, kind: KindId) {
        self.alter(unit, Alteration::Kind(kind));
    }

    /// Gives a unit another radius, which is kept within the limits. Its paths make room for that.
    /// [`on_altered`](crate::GameBuilder::on_altered) hears of it.
    pub fn set_radius(&mut self, unit: Entity, radius: Fx) {
        self.alter(unit, Alteration::Radius(radius));
    }

    /// Gives a unit a speed of its own, in world units a second, or with `None` its kind's again.
    /// Terrain multiplies either.
    ///
    /// It fails unless the speed is from zero to the kind's [`top_speed`](crate::setup::Kind::top_speed).
    pub fn set_speed(&mut self, unit: Entity, speed: Option<Fx>) {
        self.alter(unit, Alteration::Speed(speed));
    }

    /// Knocks a unit away, whatever it is doing. It drifts at `impulse` over its mass, in world units
    /// a second, and loses an eighth of that in each tick. So it goes as far as eight ticks at the
    /// first speed would take it, unless a wall or a building stops it.
    pub fn impulse(&mut self, unit: Entity, impulse: Vec2) {
        self.alter(unit, Alteration::Impulse(impulse));
    }

    /// Has a unit at rest turn to a facing, at its kind's [rate](crate::setup::Kind::turn_rate).
    /// Without a rate it turns at once. A marching unit faces the way that it goes.
    pub fn turn_to(&mut self, unit: Entity, facing: Angle) {
        self.alter(unit, Alteration::Turn(facing));
    }

    /// Has a unit face a way at once. It has a facing from then on, whatever its kind.
    pub fn set_facing(&mut self, unit: Entity, facing: Angle) {
        self.alter(unit, Alteration::Facing(facing));
    }

    /// Gives a unit a range of sight of its own, or with `None` its kind's again.
    pub fn set_sight(&mut self, unit: Entity, range: Option<Fx>) {
        self.alter(unit, Alteration::Sight(range));
    }

    /// Hides a unit from all other teams, reveals it to them, or has them see it as usual.
    pub fn set_visibility(&mut self, unit: Entity, visibility: Visibility) {
        self.alter(unit, Alteration::Visibility(None, visibility));
    }

    /// [`set_visibility`](Self::set_visibility) for one player's team alone.
    pub fn set_visibility_to(&mut self, unit: Entity, player: PlayerId, visibility: Visibility) {
        self.alter(unit, Alteration::Visibility(Some(player), visibility));
    }

    fn alter(&mut self, unit: Entity, alteration: Alteration) {
        self.buffer.ops.push(Op::Alter(unit, alteration));
    }
}
