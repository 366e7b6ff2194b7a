//! What a migration needs of a world beyond restoring it.

use crate::setup::Setup;
use crate::state::{DecodeError, hash_of};
use crate::trace::Stage;
use crate::world::Core;
use crate::{Body, Commands, Context, PlayerId, StateHash, World};

/// How a state that is read was played under other rules or another setup than its new world's.
#[derive(Clone, Copy)]
pub(crate) struct Patch<'a> {
    /// The setup that it was played with.
    pub played: &'a Setup,
    /// Whether its routes and flow fields still hold. Without them, marching units ask again.
    pub keeps_paths: bool,
    /// Whether it says which buildings each team has seen. Rules 1 did not keep that.
    pub has_knowledge: bool,
}

impl Patch<'_> {
    /// Fits a body to its kind as the world has it.
    pub(super) fn apply(self, body: &mut Body, core: &Core) {
        let Some(played) = self.played.kinds.get(usize::from(body.kind.0)) else {
            return;
        };
        if body.radius == played.radius {
            body.radius = core.kinds.of(body).radius;
        }
    }
}

impl Core {
    /// Has every team forget the buildings of the others, until it sees them again.
    pub(super) fn forget_buildings(&mut self) {
        let is_owned = |body: &&Body| self.teams.has_fog && body.player != PlayerId::NEUTRAL;
        let owned = self.space.ordered().filter(is_owned);
        let buildings = owned.filter_map(|body| Some((body.entity, self.building(body.entity)?)));
        for (entity, building) in Vec::from_iter(buildings) {
            self.mark_unseen(entity, &building, self.teams.seated);
        }
        // A snapshot does not hold these. Each building is looked for in its turn.
        self.fresh.clear();
    }

    /// Fits each unit's drive to its kind as the world has it.
    pub(super) fn fit_drives(&mut self) {
        let needs_drive = |body: &&Body| body.is_driven() || self.kinds.of(body).is_driven();
        for body in Vec::from_iter(self.space.ordered().filter(needs_drive).copied()) {
            let drive = self.traits.drives.get(body.entity);
            let mut drive = drive.copied().unwrap_or_default();
            let top_speed = self.kinds.of(&body).top_speed;
            drive.speed = drive.speed.map(|speed| speed.min(top_speed));
            self.set_drive(body.entity, drive);
        }
    }
}

impl World {
    /// Runs a step of a `migrate` hook alone, and applies its commands.
    pub(crate) fn run_step(
        &mut self,
        step: impl FnOnce(&Context<'_>, &mut Commands<'_>) -> Result<(), DecodeError> + Send,
    ) -> Result<(), String> {
        let mut outcome = Ok(());
        self.runtime.clone().enter(usize::MAX, |workers| {
            self.begin_stage(Stage::SetUp("migrate".into()));
            self.run_alone(workers, |context, commands| {
                outcome = step(context, commands);
            });
            self.core.space.rebuild_misfiled(workers);
        });
        self.rehash();
        outcome.map_err(|error| error.to_string())?;
        let failed = self.command_errors().first();
        failed.map_or(Ok(()), |error| Err(error.to_string()))
    }

    /// The hash that rules 1 gave this state, for a setup, paths and tables of these hashes.
    ///
    /// It holds while the other parts that rules 1 had are laid out and hashed as they were then. The
    /// release's fixtures fail to load when that ends.
    pub(crate) fn hash_under_rules_1(
        &mut self,
        setup: u64,
        paths: u64,
        tables: &[u64],
    ) -> StateHash {
        let core = &mut self.core;
        let parts = [
            self.allocator.hash(),
            core.alive.rehash(),
            core.space.hash(),
            core.goals.hash(),
            paths,
            core.contacts.hash(),
        ];
        let seed = hash_of(setup, &core.tick);
        let parts = parts.into_iter().chain(tables.iter().copied());
        StateHash(parts.fold(seed, |hash, part| hash_of(hash, &part)))
    }
}
