//! What commands do to bodies, keeping goals, paths and colliders in step with the index.

use super::CommandError;
use crate::body::{Form, Mode};
use crate::collision::Outline;
use crate::setup::{Domain, Filter};
use crate::terrain::nearest_free;
use crate::world::Core;
use crate::{Body, Collider, Entity, KindId, PlayerId, Rect, Unit, Vec2};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Motion {
    Stop,
    Hold,
    Place(Vec2),
    SetActive(bool),
}

impl Motion {
    #[inline]
    pub(super) fn apply(self, entity: Entity, core: &mut Core) -> Result<(), CommandError> {
        let old = *core
            .space
            .get(entity)
            .ok_or(CommandError::ComponentAbsent(entity, "unit"))?;
        let domain = core.kinds.of(&old).domain;
        let new = match self {
            Self::Stop if old.is_active() && old != old.resting() => old.resting(),
            Self::Hold if old.is_active() && old.mode != Mode::Holding => Body {
                mode: Mode::Holding,
                ..old.resting()
            },
            Self::SetActive(active) if active != old.is_active() => {
                let new = if active {
                    old.resting()
                } else {
                    Body {
                        mode: Mode::Inactive,
                        ..old.resting()
                    }
                };
                core.reshape(entity, |core| core.space.replace(new));
                new
            }
            Self::Stop | Self::Hold | Self::SetActive(_) => return Ok(()),
            Self::Place(at) => {
                let position = core
                    .ground_for(domain, at)
                    .ok_or(CommandError::BadUnit(entity))?;
                let moved = if old.is_marching() {
                    old.marching(old.goal)
                } else {
                    old
                };
                core.reshape(entity, |core| {
                    core.space.remove(entity);
                    core.space.insert(Body { position, ..moved }, domain);
                });
                return Ok(());
            }
        };
        core.goals.leave(&old);
        core.space.replace(new);
        if old.form != Form::Disc {
            core.members.note(entity);
        }
        Ok(())
    }
}

/// The room that an active, solid body takes.
#[derive(Clone, Copy)]
struct Room {
    bounds: Rect,
    blocks_paths: bool,
}

impl Core {
    /// The nearest place to a point at which a body of a domain can be.
    fn ground_for(&self, domain: Domain, at: Vec2) -> Option<Vec2> {
        let map = &self.setup.map;
        if domain == Domain::Ground {
            nearest_free(map, at)
        } else {
            Some(map.clamp(at))
        }
    }

    /// Whether a body's comings and goings concern only the index.
    #[inline]
    fn is_ordinary(&mut self, entity: Entity, domain: Domain) -> bool {
        domain != Domain::Static && !self.colliders_mut().contains(entity)
    }

    /// Returns false if the entity has a body already.
    pub(super) fn add_body(&mut self, entity: Entity, unit: Unit) -> Result<bool, CommandError> {
        let Unit {
            kind,
            player,
            at,
            radius,
        } = unit;
        if self.space.get(entity).is_some() {
            return Ok(false);
        }
        let domain = self.kinds.get(kind).domain;
        let usual = self.kinds.get(kind).radius;
        let at = self
            .ground_for(domain, at)
            .ok_or(CommandError::BadUnit(entity))?;
        let body = Body::new(
            entity,
            kind,
            player,
            at,
            radius.map_or(usual, |r| r.clamp(Body::SMALLEST, Body::LARGEST)),
        );
        if self.is_ordinary(entity, domain) {
            self.space.insert(body, domain);
        } else {
            self.reshape(entity, |core| core.space.insert(body, domain));
        }
        Ok(true)
    }

    pub(super) fn remove_body(&mut self, entity: Entity) -> Option<Unit> {
        let body = *self.space.get(entity)?;
        if self.is_ordinary(entity, self.kinds.of(&body).domain) {
            self.space.remove(entity);
        } else {
            self.reshape(entity, |core| core.space.remove(entity));
        }
        self.goals.leave(&body);
        Some(Unit::new(body.kind, body.player, body.position).with_radius(body.radius))
    }

    pub(crate) fn knows(&self, kind: KindId, player: PlayerId) -> bool {
        (usize::from(kind.0) < self.setup.kinds.len() || kind == KindId::OBSTACLE)
            && (player.0 < self.setup.players || player == PlayerId::NEUTRAL)
    }

    /// The engine's own hook around any change to an entity's outline or place: it tells paths,
    /// sleepers and the colliders' membership.
    pub(super) fn reshape<T>(&mut self, entity: Entity, change: impl FnOnce(&mut Self) -> T) -> T {
        if let Some(room) = self.room_of(entity) {
            self.space.stir(entity, room.bounds);
            if room.blocks_paths {
                self.paths.raze(room.bounds);
            }
        }
        let had_collider = self.colliders_mut().contains(entity);
        let result = change(self);
        let form = self
            .colliders_mut()
            .get(entity)
            .map_or(Form::Disc, Collider::form);
        if let Some(&body) = self.space.get(entity).filter(|body| body.form != form) {
            self.space.replace(Body { form, ..body });
        }
        if had_collider {
            self.members.note(entity);
        }
        self.announce(entity);
        result
    }

    /// Tells paths, sleepers and membership that an entity is there.
    pub(crate) fn announce(&mut self, entity: Entity) {
        if self.colliders_mut().contains(entity) {
            self.members.note(entity);
        }
        if let Some(room) = self.room_of(entity) {
            self.space.stir(entity, room.bounds);
            if room.blocks_paths {
                self.paths.raise(room.bounds);
            }
        }
    }

    fn room_of(&self, entity: Entity) -> Option<Room> {
        let body = self
            .space
            .get(entity)
            .filter(|body| body.is_active() && body.form != Form::Sensor)?;
        let colliders = self.colliders();
        let traits = self.kinds.of(body);
        let collider = colliders.get(entity);
        let filter = collider
            .and_then(|collider| collider.layers)
            .unwrap_or(traits.filter);
        Some(Room {
            bounds: Outline::of(body, collider.map_or(&[], |collider| &collider.shapes)).bounds(),
            blocks_paths: traits.domain == Domain::Static && filter.collides(Filter::GROUND),
        })
    }
}
