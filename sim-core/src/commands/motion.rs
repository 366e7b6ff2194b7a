//! What commands do to bodies, keeping goals, paths and colliders in step with the index.

use super::CommandError;
use crate::body::{Form, Mode};
use crate::collision::Outline;
use crate::setup::{Domain, Filter};
use crate::terrain::nearest_free;
use crate::world::Core;
use crate::{Body, Collider, Entity, KindId, PlayerId, Rect, Unit, Vec2};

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
                let mode = if active {
                    Mode::Resting
                } else {
                    Mode::Inactive
                };
                let new = Body {
                    mode,
                    ..old.resting()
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
            core.collider_set.mark_changed(entity);
        }
        Ok(())
    }
}

/// The area that an active, solid body takes.
#[derive(Clone, Copy)]
struct SolidArea {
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
        let at = self
            .ground_for(domain, unit.at)
            .ok_or(CommandError::BadUnit(entity))?;
        let body = Body::new(entity, unit.kind, unit.player, at, radius);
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

    /// Makes a change to an entity's outline or position, and tells the paths, the sleeping regions
    /// and the collider set of it.
    pub(super) fn reshape<T>(&mut self, entity: Entity, change: impl FnOnce(&mut Self) -> T) -> T {
        if let Some(solid) = self.solid_area_of(entity) {
            self.space.mark_dirty(entity, solid.bounds);
            if solid.blocks_paths {
                self.paths.remove_blocker(solid.bounds);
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
            self.collider_set.mark_changed(entity);
        }
        self.announce(entity);
        result
    }

    /// Tells the paths, the sleeping regions and the collider set that an entity is there.
    pub(crate) fn announce(&mut self, entity: Entity) {
        if self.colliders_mut().contains(entity) {
            self.collider_set.mark_changed(entity);
        }
        if let Some(solid) = self.solid_area_of(entity) {
            self.space.mark_dirty(entity, solid.bounds);
            if solid.blocks_paths {
                self.paths.add_blocker(solid.bounds);
            }
        }
    }

    fn solid_area_of(&self, entity: Entity) -> Option<SolidArea> {
        let body = self
            .space
            .get(entity)
            .filter(|body| body.is_active() && body.form != Form::Sensor)?;
        let colliders = self.colliders();
        let params = self.kinds.of(body);
        let collider = colliders.get(entity);
        let filter = collider
            .and_then(|collider| collider.layers)
            .unwrap_or(params.filter);
        Some(SolidArea {
            bounds: Outline::of(body, collider.map_or(&[], |collider| &collider.shapes)).bounds(),
            blocks_paths: params.domain == Domain::Static && filter.collides(Filter::GROUND),
        })
    }
}
