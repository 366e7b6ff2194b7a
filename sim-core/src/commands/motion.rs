//! What commands do to bodies, keeping goals, paths and colliders in step with the index.

use super::CommandError;
use crate::body::{Form, Mode};
use crate::collision::Outline;
use crate::entity::Change;
use crate::game::UNITS;
use crate::setup::Domain;
use crate::sight::Building;
use crate::traits::Drive;
use crate::world::Core;
use crate::{Body, Collider, Entity, KindId, PlayerId, Unit, Vec2};

/// A unit that is spawned in a wall lands on free ground up to so many tiles away.
const SPAWN_RINGS: u32 = 64;

/// A command for one body, other than a march.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Motion {
    Stop,
    Hold,
    Place(Vec2),
    SetActive(bool),
}

impl Motion {
    #[inline]
    pub(super) fn apply(self, entity: Entity, core: &mut Core) -> Result<(), CommandError> {
        let absent = || CommandError::no_unit(entity);
        let old = *core.space.get(entity).ok_or_else(absent)?;
        let domain = core.kinds.of(&old).domain;
        let new = match self {
            Self::Stop if old.is_active() && old != old.resting() => old.resting(),
            Self::Hold if old.is_active() && old.mode != Mode::Holding => Body {
                mode: Mode::Holding,
                ..old.resting()
            },
            Self::SetActive(active) if active != old.is_active() => {
                let mut new = old.resting();
                new.mode = if active {
                    Mode::Resting
                } else {
                    Mode::Inactive
                };
                core.goals.leave(&old);
                core.reshape(entity, |core| core.space.replace(new));
                if let Some(drive) = core.traits.drives.get(entity) {
                    core.set_drive(entity, drive.halted());
                }
                return Ok(());
            }
            Self::Stop | Self::Hold | Self::SetActive(_) => return Ok(()),
            Self::Place(at) => {
                let mut position = core.terrain.map().clamp(at);
                if domain == Domain::Ground {
                    let reached = core.walls_of(&old).short_of(old.position, position);
                    position = reached.ok_or(CommandError::NoGround(entity))?;
                }
                let moved = if old.is_marching() {
                    old.marching(old.goal)
                } else {
                    old.without_post()
                };
                core.refile(Body { position, ..moved });
                return Ok(());
            }
        };
        core.goals.leave(&old);
        core.space.replace(new);
        if old.form() != Form::Disc {
            core.collider_set.mark_changed(entity);
        }
        Ok(())
    }
}

impl Core {
    /// Whether a body's comings and goings concern only the index.
    #[inline]
    fn is_ordinary(&mut self, entity: Entity, domain: Domain) -> bool {
        domain != Domain::Static && !self.colliders_mut().contains(entity)
    }

    /// Gives an entity a body. Returns false if it has one already.
    pub(super) fn add_body(&mut self, entity: Entity, unit: Unit) -> Result<bool, CommandError> {
        if self.space.get(entity).is_some() {
            return Ok(false);
        }
        let params = self.kinds.get(unit.kind);
        let domain = params.domain;
        let radius = unit.radius.map_or(params.radius, |own| {
            own.clamp(Body::SMALLEST, Body::LARGEST)
        });
        let is_driven = params.is_driven();
        let map = self.terrain.map();
        let at = match domain {
            Domain::Ground => map.walls(params.class).nearest_free(unit.at, SPAWN_RINGS),
            _ => Some(map.clamp(unit.at)),
        };
        let at = at.ok_or(CommandError::NoGround(entity))?;
        let body = Body::new(entity, unit.kind, unit.player, at, radius);
        if self.is_ordinary(entity, domain) {
            self.space.insert(body, domain);
        } else {
            self.reshape(entity, |core| core.space.insert(body, domain));
        }
        self.need_survey(&body);
        if is_driven {
            self.set_drive(entity, Drive::default());
        }
        self.record_change(Change::Added(entity));
        Ok(true)
    }

    /// Takes an entity's body. Returns false if it had none.
    #[inline]
    pub(super) fn remove_body(&mut self, entity: Entity) -> bool {
        let Some(&body) = self.space.get(entity) else {
            return false;
        };
        if self.traits.visibilities.contains(entity) {
            let hidden_from = self.hidden_from(entity);
            self.traits.departed.insert(entity, hidden_from);
        }
        if self.is_ordinary(entity, self.kinds.of(&body).domain) {
            self.space.remove(entity);
        } else {
            self.reshape(entity, |core| core.space.remove(entity));
        }
        self.goals.leave(&body);
        self.traits.remove(entity);
        self.record_change(Change::Removed(entity, body.unit()));
        true
    }

    /// Replaces a body by one that may belong elsewhere in the index.
    pub(super) fn refile(&mut self, body: Body) {
        self.reshape(body.entity, |core| {
            core.space.remove(body.entity);
            core.space.insert(body, core.kinds.of(&body).domain);
        });
    }

    pub(super) fn record_change(&mut self, change: Change<Unit>) {
        let units = self.tables[UNITS.index()].components_mut();
        units.record_change(change);
    }

    pub(crate) fn knows(&self, kind: KindId, player: PlayerId) -> bool {
        (usize::from(kind.0) < self.setup.kinds.len() || kind == KindId::OBSTACLE)
            && (player.0 < self.setup.players || player == PlayerId::NEUTRAL)
    }

    /// Makes a change to an entity's outline or position, and tells the paths, the teams, the
    /// sleeping regions and the collider set of it.
    pub(super) fn reshape<T>(&mut self, entity: Entity, change: impl FnOnce(&mut Self) -> T) -> T {
        self.announce(entity);
        let was = self.building(entity);
        let result = change(self);
        let collider = self.colliders_mut().get(entity);
        let form = collider.map_or(Form::Disc, Collider::form);
        if let Some(mut body) = self
            .space
            .get(entity)
            .filter(|it| it.form() != form)
            .copied()
        {
            body.set_form(form);
            self.space.replace(body);
        }
        self.announce(entity);
        self.replace_building(entity, was, self.building(entity).as_ref());
        result
    }

    /// Tells the paths, the sleeping regions and the collider set that an entity is there, or is
    /// about to go.
    pub(crate) fn announce(&mut self, entity: Entity) {
        if self.colliders_mut().contains(entity) {
            self.collider_set.mark_changed(entity);
        }
        let Some(body) = self.solid_body(entity) else {
            return;
        };
        let is_static = self.kinds.of(body).domain == Domain::Static;
        let bounds = {
            let colliders = self.colliders();
            let collider = colliders.get(entity);
            Outline::of(body, collider.map_or(&[], |it| &it.shapes)).bounds()
        };
        self.space.mark_dirty(entity, bounds);
        if is_static {
            self.paths.mark_blocker(bounds);
        }
    }

    fn solid_body(&self, entity: Entity) -> Option<&Body> {
        let is_solid = |body: &&Body| body.is_active() && body.form() != Form::Sensor;
        self.space.get(entity).filter(is_solid)
    }

    /// What there is to remember of an entity, if it is an active, solid, static body.
    pub(crate) fn building(&self, entity: Entity) -> Option<Building> {
        let is_static = |body: &&Body| self.kinds.of(body).domain == Domain::Static;
        let body = self.solid_body(entity).filter(is_static)?;
        let collider = self.colliders().get(entity).cloned().unwrap_or_default();
        Some(Building {
            kind: body.kind,
            player: body.player,
            position: body.position,
            radius: body.radius,
            filter: collider.layers.unwrap_or(self.kinds.of(body).filter),
            shapes: collider.shapes,
        })
    }
}
