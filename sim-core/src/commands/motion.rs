//! What commands do to bodies, keeping goals, paths and colliders in step with the index.

use super::CommandError;
use crate::body::{Form, Mode};
use crate::collision::Outline;
use crate::entity::Change;
use crate::game::UNITS;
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
        let absent = CommandError::ComponentAbsent(entity, "unit");
        let old = *core.space.get(entity).ok_or(absent)?;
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
                core.reshape(entity, |core| core.space.replace(new));
                new
            }
            Self::Stop | Self::Hold | Self::SetActive(_) => return Ok(()),
            Self::Place(at) => {
                let position = core.ground_for(entity, domain, at)?;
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
    fn ground_for(&self, entity: Entity, domain: Domain, at: Vec2) -> Result<Vec2, CommandError> {
        match domain {
            Domain::Ground => {
                nearest_free(&self.setup.map, at).ok_or(CommandError::BadUnit(entity))
            }
            _ => Ok(self.setup.map.clamp(at)),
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
        let at = self.ground_for(entity, domain, unit.at)?;
        let body = Body::new(entity, unit.kind, unit.player, at, radius);
        if self.is_ordinary(entity, domain) {
            self.space.insert(body, domain);
        } else {
            self.reshape(entity, |core| core.space.insert(body, domain));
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
        if self.is_ordinary(entity, self.kinds.of(&body).domain) {
            self.space.remove(entity);
        } else {
            self.reshape(entity, |core| core.space.remove(entity));
        }
        self.goals.leave(&body);
        let unit = Unit::new(body.kind, body.player, body.position).with_radius(body.radius);
        self.record_change(Change::Removed(entity, unit));
        true
    }

    fn record_change(&mut self, change: Change<Unit>) {
        let units = self.tables[UNITS.index()].components_mut();
        units.record_change(change);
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
        let collider = self.colliders_mut().get(entity);
        let form = collider.map_or(Form::Disc, Collider::form);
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
        let is_solid = |body: &&Body| body.is_active() && body.form != Form::Sensor;
        let body = self.space.get(entity).filter(is_solid)?;
        let colliders = self.colliders();
        let params = self.kinds.of(body);
        let collider = colliders.get(entity);
        let own_filter = collider.and_then(|collider| collider.layers);
        let filter = own_filter.unwrap_or(params.filter);
        Some(SolidArea {
            bounds: Outline::of(body, collider.map_or(&[], |collider| &collider.shapes)).bounds(),
            blocks_paths: params.domain == Domain::Static && filter.collides(Filter::GROUND),
        })
    }
}
