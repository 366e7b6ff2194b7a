//! The commands that change what one unit is: its owner, kind, size, speed, facing and sight.

use super::CommandError;
use crate::entity::Change;
use crate::setup::Domain;
use crate::traits::{Drive, assign};
use crate::world::Core;
use crate::{Angle, Body, Entity, Fx, KindId, PlayerId, Vec2, Visibility, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alteration {
    Owner(PlayerId),
    Kind(KindId),
    Radius(Fx),
    Speed(Option<Fx>),
    Impulse(Vec2),
    /// To a facing, at the kind's rate.
    Turn(Angle),
    /// To a facing, at once.
    Facing(Angle),
    Sight(Option<Fx>),
    /// To one player's team, or to all.
    Visibility(Option<PlayerId>, Visibility),
}

impl Alteration {
    pub(super) fn apply(self, entity: Entity, core: &mut Core) -> Result<(), CommandError> {
        let absent = || CommandError::no_unit(entity);
        let old = *core.space.get(entity).ok_or_else(absent)?;
        let params = *core.kinds.of(&old);
        let can_move = old.is_active() && params.domain != Domain::Static;
        let mut drive = core.traits.drives.get(entity).copied().unwrap_or_default();
        match self {
            Self::Owner(player) => return core.alter(old, Body { player, ..old }),
            Self::Kind(kind) if kind == old.kind => return Ok(()),
            Self::Kind(kind) => {
                let radius = core.kinds.get(kind).radius;
                return core.alter(
                    old,
                    Body {
                        kind,
                        radius,
                        ..old
                    },
                );
            }
            Self::Radius(radius) => {
                let radius = radius.clamp(Body::SMALLEST, Body::LARGEST);
                return core.alter(old, Body { radius, ..old });
            }
            Self::Speed(Some(speed)) if !(Fx::ZERO..=params.top_speed).contains(&speed) => {
                return Err(CommandError::BadSpeed(entity, speed));
            }
            Self::Speed(speed) if speed == Some(Fx::ZERO) => {
                drive.speed = speed;
                let velocity = Vec2::ZERO;
                core.space.replace(Body { velocity, ..old });
                if !old.is_plain() {
                    core.collider_set.mark_changed(entity);
                }
            }
            Self::Speed(speed) => drive.speed = speed,
            Self::Impulse(_) if !can_move => return Err(CommandError::Immobile(entity)),
            Self::Impulse(impulse) => {
                let gained = impulse / i32::from(core.setup.tick_rate) / params.mass;
                drive.drift = (drive.drift + gained).at_most(Fx::int(limits::STEP as i32));
            }
            Self::Turn(facing) if drive.facing.is_some() && can_move => {
                drive.turning_to = Some(facing);
            }
            Self::Turn(facing) | Self::Facing(facing) => {
                drive.facing = Some(facing);
                drive.turning_to = None;
            }
            Self::Sight(sight) => {
                let sight = sight.map(|it| it.clamp(Fx::ZERO, Body::LARGEST));
                core.traits.set_sight(entity, sight);
            }
            Self::Visibility(to, visibility) => core.set_visibility(entity, to, visibility)?,
        }
        core.set_drive(entity, drive);
        Ok(())
    }
}

impl Core {
    /// Gives a unit a drive, or takes away one that says nothing, and wakes it.
    pub(crate) fn set_drive(&mut self, unit: Entity, mut drive: Drive) {
        let mut body = *self.space.get(unit).expect("a drive is a unit's");
        let params = self.kinds.of(&body);
        if params.has_facing {
            drive.facing.get_or_insert_default();
        }
        let is_driven = params.is_driven() || drive != Drive::default();
        let drive = is_driven.then_some(drive);
        if self.traits.drives.get(unit) == drive.as_ref() && body.is_driven() == is_driven {
            return;
        }
        assign(&mut self.traits.drives, unit, drive);
        self.space.mark_dirty(unit, body.bounds());
        if body.is_driven() != is_driven {
            body.set_driven(is_driven);
            self.space.replace(body);
            if !body.is_plain() {
                self.collider_set.mark_changed(unit);
            }
        }
    }

    fn set_visibility(
        &mut self,
        unit: Entity,
        to: Option<PlayerId>,
        visibility: Visibility,
    ) -> Result<(), CommandError> {
        let players = match to {
            Some(player) if self.knows(KindId::OBSTACLE, player) => self.teams.allies_of(player),
            Some(_) => return Err(CommandError::BadUnit(unit)),
            None => self.teams.seated.with(PlayerId::NEUTRAL),
        };
        let visibilities = &mut self.traits.visibilities;
        let old = visibilities.get(unit).copied().unwrap_or_default();
        let mut exceptions = old;
        exceptions.set(players, visibility);
        let is_normal = exceptions == Default::default();
        assign(visibilities, unit, (!is_normal).then_some(exceptions));
        if exceptions != old {
            self.revise_visibility(unit, old, exceptions);
        }
        Ok(())
    }

    /// Gives a unit another owner, kind or radius.
    fn alter(&mut self, old: Body, mut new: Body) -> Result<(), CommandError> {
        let entity = old.entity;
        let is_obstacle = [old.kind, new.kind].contains(&KindId::OBSTACLE);
        let is_same_unit = (old.kind, old.player) == (new.kind, new.player);
        if !self.knows(new.kind, new.player) || is_obstacle && !is_same_unit {
            return Err(CommandError::BadUnit(entity));
        }
        if new == old {
            return Ok(());
        }
        let domain = self.kinds.of(&new).domain;
        if new.kind != old.kind && domain != Domain::Air {
            let map = self.terrain.map();
            let walls = map.walls(self.kinds.of(&new).class);
            let position = walls.beside(old.position, map.height_at(old.position));
            new.position = position.ok_or(CommandError::NoGround(entity))?;
        }
        let marches_on =
            old.is_marching() && old.player == new.player && domain == self.kinds.of(&old).domain;
        if marches_on {
            new = new.marching(old.goal);
            self.goals.join(&new);
        } else if old.is_active() && !(old.is_holding() && old.player == new.player) {
            new = new.resting();
        }
        self.goals.leave(&old);
        self.refile(new);
        self.need_survey(&new);
        if new.kind != old.kind {
            let mut drive = self.traits.drives.get(entity).copied().unwrap_or_default();
            drive.speed = None;
            if domain == Domain::Static {
                drive = drive.halted();
            }
            self.set_drive(entity, drive);
        }
        self.record_change(Change::Altered(entity, [old.unit(), new.unit()]));
        Ok(())
    }
}
