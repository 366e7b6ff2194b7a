//! What commands do to bodies, keeping goals and paths in step with the index.

use super::CommandError;
use crate::setup::Domain;
use crate::terrain::nearest_free;
use crate::world::Core;
use crate::{Body, Entity, KindId, PlayerId, Unit, Vec2};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Motion {
    MoveTo(Vec2),
    Stop,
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
            Self::MoveTo(_) if domain == Domain::Static => {
                return Err(CommandError::Immobile(entity));
            }
            Self::MoveTo(target) => {
                old.marching(core.goals.join(&old, domain, core.setup.map.clamp(target)))
            }
            Self::Stop => old.resting(),
        };
        core.goals.leave(&old);
        core.space.replace(new);
        Ok(())
    }
}

impl Core {
    /// Returns false if the entity has a body already.
    pub(super) fn add_body(&mut self, entity: Entity, unit: Unit) -> Result<bool, CommandError> {
        let Unit {
            kind,
            player,
            at,
            radius,
        } = unit;
        if !self.knows(kind, player) {
            return Err(CommandError::BadUnit(entity));
        }
        if self.space.get(entity).is_some() {
            return Ok(false);
        }
        let (map, traits) = (&self.setup.map, self.kinds.get(kind));
        let at = match traits.domain {
            Domain::Ground => nearest_free(map, at).ok_or(CommandError::BadUnit(entity))?,
            Domain::Air | Domain::Static => map.clamp(at),
        };
        let radius = radius.map_or(traits.radius, |radius| {
            radius.clamp(Body::SMALLEST, Body::LARGEST)
        });
        self.file_body(Body::new(entity, kind, player, at, radius));
        Ok(true)
    }

    pub(crate) fn knows(&self, kind: KindId, player: PlayerId) -> bool {
        (usize::from(kind.0) < self.setup.kinds.len() || kind == KindId::OBSTACLE)
            && (player.0 < self.setup.players || player == PlayerId::NEUTRAL)
    }

    pub(crate) fn file_body(&mut self, body: Body) {
        let traits = self.kinds.of(&body);
        if traits.blocks_paths() {
            self.paths.raise(body.bounds());
        }
        self.space.insert(body, traits.domain);
    }

    pub(super) fn remove_body(&mut self, entity: Entity) -> Option<Unit> {
        let body = self.space.remove(entity)?;
        if self.kinds.of(&body).blocks_paths() {
            self.paths.raze(body.bounds());
        }
        self.goals.leave(&body);
        Some(Unit::new(body.kind, body.player, body.position).with_radius(body.radius))
    }
}
