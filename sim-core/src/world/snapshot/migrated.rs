//! What a migration needs of a world beyond restoring it.

use crate::crowd::speed_limit;
use crate::setup::Setup;
use crate::state::{DecodeError, hash_of};
use crate::trace::Stage;
use crate::world::Core;
use crate::{Body, Commands, Context, Fx, StateHash, Vec2, World};

/// How a state that is read was played under other rules or another setup than its new world's.
#[derive(Clone, Copy)]
pub(crate) struct Patch<'a> {
    /// The setup that it was played with.
    pub played: &'a Setup,
    /// Whether its routes and flow fields still hold. Without them, marching units ask again.
    pub keeps_paths: bool,
}

impl Patch<'_> {
    /// Fits a body to its kind as the world has it.
    pub(super) fn apply(self, body: &mut Body, core: &Core) {
        let Some(played) = self.played.kinds.get(usize::from(body.kind.0)) else {
            return;
        };
        let kind = core.kinds.of(body);
        if body.radius == played.radius {
            body.radius = kind.radius;
        }
        let is_in_range = (Body::SMALLEST..=Body::LARGEST).contains(&body.radius);
        if !self.keeps_paths && is_in_range && !is_within_speed(body, kind.step) {
            body.velocity = Vec2::ZERO;
        }
    }
}

/// Whether a body is no faster than a step can leave one of its size and pace.
pub(super) fn is_within_speed(body: &Body, step: Fx) -> bool {
    let fastest = speed_limit(body.radius, step) + Fx::ratio(1, 32);
    body.velocity.is_within(fastest, Vec2::ZERO)
}

impl World {
    /// Runs a step of a `migrate` hook alone, and applies its commands.
    pub(crate) fn run_step(
        &mut self,
        step: impl FnOnce(&Context<'_>, &mut Commands<'_>) -> Result<(), DecodeError> + Send,
    ) -> Result<(), String> {
        let mut outcome = Ok(());
        self.runtime.clone().enter(usize::MAX, |workers| {
            self.begin_stage(Stage::SetUp("migrate"));
            self.run_alone(workers, |context, commands| {
                outcome = step(context, commands);
            });
            self.core.space.rebuild_misfiled(workers);
            self.core.update_path_graphs(workers);
        });
        self.rehash();
        outcome.map_err(|error| error.to_string())?;
        let failed = self.command_errors().first();
        failed.map_or(Ok(()), |error| Err(error.to_string()))
    }

    /// The hash that rules 1 gave this state, for a setup of this hash and these tables of today's.
    /// `None` stands for an event that the game has lost.
    ///
    /// It holds while the engine's state is laid out and its parts are hashed as under rules 1. A
    /// migration sees to the first. Whoever changes only the second must delete this and its check.
    pub(crate) fn hash_under_rules_1(
        &mut self,
        setup: u64,
        tables: impl Iterator<Item = Option<usize>>,
    ) -> StateHash {
        let core = &mut self.core;
        let parts = [
            self.allocator.hash(),
            core.alive.rehash(),
            core.space.hash(),
            core.goals.hash(),
            core.paths.hash(),
            core.contacts.hash(),
        ];
        let seed = hash_of(setup, &core.tick);
        let tables = tables.map(|table| table.map_or(0, |table| core.tables[table].rehash()));
        let parts = parts.into_iter().chain(tables);
        StateHash(parts.fold(seed, |hash, part| hash_of(hash, &part)))
    }
}
