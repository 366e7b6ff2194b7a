//! Migrates a snapshot: rewrites its bytes, loads them, and runs the hook's steps on the world.

use std::sync::Arc;

use super::error::{Fault, Source};
use super::pass::Pass;
use super::route::Route;
use super::setup::MigratedSetup;
use super::steps::Step;
use super::{Migration, MigrationError, StoredRules, check_versions, kinds, release};
use crate::schema::{Envelope, GameSchema, Part};
use crate::setup::Setup;
use crate::state::{DecodeError, Reader, Writer, append, hash_of};
use crate::world::{Header, Patch};
use crate::{Commands, Context, Entity, Game, RULES_VERSION, RestoreError, Runtime};
use crate::{State, StateHash, World};

const ENGINE: &str = "the engine's state";

/// A stored snapshot, opened as far as all versions agree.
struct Stored<'a> {
    header: Header,
    hash: StateHash,
    /// At the start of the engine's state.
    reader: Reader<'a>,
    /// Whether a checksum has shown that the bytes are as they were written.
    is_checked: bool,
}

impl<'a> Stored<'a> {
    /// The snapshot, and the schema that it carries.
    fn open(bytes: &'a [u8]) -> Result<(Self, Option<GameSchema>), DecodeError> {
        let envelope = Envelope::open(bytes)?;
        envelope.as_ref().map(Envelope::check).transpose()?;
        let mut reader = Reader::new(envelope.as_ref().map_or(bytes, |it| it.bare));
        let stored = Self {
            header: Header::read(&mut reader)?,
            hash: StateHash::read(&mut reader)?,
            reader,
            is_checked: envelope.is_some(),
        };
        Ok((stored, GameSchema::of_snapshot(bytes)?))
    }
}

/// A state in today's layout.
struct Rewritten {
    /// The engine's state and the tables.
    bytes: Vec<u8>,
    /// By step: the entities and values that it is to be given.
    taken: Vec<Vec<u8>>,
}

fn damaged(cause: DecodeError) -> MigrationError {
    RestoreError::Damaged(cause).into()
}

fn foreign(what: &str) -> MigrationError {
    RestoreError::Foreign(what.into()).into()
}

impl Migration {
    /// The world that a snapshot holds, with the setup that it was stored with, under today's rules.
    /// The snapshot may be bare or carry its schema.
    ///
    /// # Errors
    /// If the bytes are damaged or of other rules than this migration's, a value can't be migrated,
    /// or the result is a state that [`World::restore`] would refuse.
    pub fn world(
        &mut self,
        old_setup: &[u8],
        old_snapshot: &[u8],
        runtime: &Runtime,
    ) -> Result<World, MigrationError> {
        let (stored, carried) = Stored::open(old_snapshot).map_err(damaged)?;
        match carried {
            Some(schema) if self.is_release && schema.0.rules == release::RULES => {
                self.replace_rules(schema)?;
            }
            Some(schema) if schema != self.schema => {
                return Err(foreign("another schema than its match"));
            }
            _ => {}
        }
        let MigratedSetup { played, updated } = self.migrate_setup(old_setup)?;
        if self.plans.is_copy(self.setup_plan)
            && Setup::decode(old_setup).is_ok_and(|old| hash_of(0, &old) != stored.header.setup)
        {
            return Err(foreign("another setup"));
        }
        let played = Arc::new(played);
        let setup = updated.map_or_else(|| played.clone(), Arc::new);
        self.load(stored, &played, setup, runtime)
    }

    /// Goes by a schema from now on, where the game's types were only assumed.
    fn replace_rules(&mut self, schema: GameSchema) -> Result<(), MigrationError> {
        let mut informed = Self::new(&self.game, StoredRules::Schema(schema))?;
        informed.todays_kinds = self.todays_kinds.take();
        informed.report = std::mem::take(&mut self.report);
        *self = informed;
        Ok(())
    }

    /// [`World::restore`] for a snapshot that today's types can't read as it is.
    pub(crate) fn restore(
        game: &Game,
        setup: Arc<Setup>,
        runtime: &Runtime,
        bytes: &[u8],
    ) -> Result<World, MigrationError> {
        let (stored, carried) = Stored::open(bytes).map_err(damaged)?;
        let (name, game_version) = stored.header.game.clone();
        check_versions(game, &name, game_version, stored.header.rules)?;
        let rules = match carried {
            Some(schema) => StoredRules::Schema(schema),
            None => StoredRules::Release {
                game: name,
                game_version,
            },
        };
        let mut migration = Self::new(game, rules)?;
        if migration.keeps_setups() && hash_of(0, &*setup) != stored.header.setup {
            return Err(foreign("another setup"));
        }
        let world = migration.load(stored, &setup, setup.clone(), runtime)?;
        for dropped in migration.dropped() {
            tracing::warn!("restoring an older snapshot dropped {dropped}");
        }
        Ok(world)
    }

    fn load(
        &mut self,
        stored: Stored<'_>,
        played: &Arc<Setup>,
        setup: Arc<Setup>,
        runtime: &Runtime,
    ) -> Result<World, MigrationError> {
        self.check_header(&stored.header)?;
        let mut world = World::empty(&self.game, setup.clone(), runtime)?;
        let mut pass = Pass::new(
            &self.plans,
            &self.steps,
            Source::Snapshot,
            stored.reader.rest().len(),
        );
        let reader = &mut stored.reader.clone();
        let mut bytes = Vec::new();
        let engine = pass.transcoder.carry(self.engine_plan, reader, &mut bytes);
        engine.map_err(|fault| fault.into_error(Source::Snapshot, ENGINE.into()))?;

        let blame = |error| match self.is_release {
            true => self.misread(error),
            false => error,
        };
        let tables = self.rewrite_tables(&mut pass, reader, &mut bytes);
        let starts = tables.map_err(blame)?;
        let losses = pass.losses();
        let state = Rewritten {
            bytes,
            taken: pass.taken,
        };
        let hash = self.check_hash(&stored, &starts, &state, &setup, runtime);
        hash.map_err(blame)?;
        let patch = Patch {
            played,
            keeps_paths: self.schema.0.rules == RULES_VERSION && Arc::ptr_eq(played, &setup),
            has_knowledge: self.schema.0.rules != release::RULES,
        };
        let read = world.read_state(&mut Reader::new(&state.bytes), Some(patch));
        read.map_err(|error| blame(error.into()))?;
        let has_units = |kind| world.bodies().any(|body| body.kind == kind);
        kinds::check_domains(played, &setup, has_units)?;
        let world = self.finish(world, &state, runtime)?;
        self.report.record(Source::Snapshot, losses);
        Ok(world)
    }

    /// Refuses a header that is not of the stored rules. The release's says which tables there were.
    fn check_header(&mut self, header: &Header) -> Result<(), MigrationError> {
        let (name, version) = &header.game;
        check_versions(&self.game, name, *version, header.rules)?;
        if header.rules != self.schema.0.rules || *version != self.schema.game_version() {
            let rules = header.rules;
            return Err(foreign(&format!(
                "version {version} of the game under engine rules {rules}, whose schema is not at hand"
            )));
        }
        if self.is_release {
            self.assume_tables(header)?;
        }
        let listed = header.tables.iter().map(|(name, version)| (name, *version));
        let known = self.tables().map(|it| (&it.stored.name, it.stored.version));
        match listed.eq(known) {
            true => Ok(()),
            false => Err(foreign("a game with other state than its schema has")),
        }
    }

    /// The routes of the stored tables, in the order of their bytes.
    fn tables(&self) -> impl Iterator<Item = &Route> {
        self.routes.iter().filter(|it| it.stored.part.is_table())
    }

    /// Appends today's tables. One that is new is as in a new world. Returns where each stored one began.
    fn rewrite_tables<'p, 'r>(
        &'p self,
        pass: &mut Pass<'p>,
        reader: &mut Reader<'r>,
        out: &mut Vec<u8>,
    ) -> Result<Vec<Reader<'r>>, MigrationError> {
        let mut starts = Vec::new();
        let mut tables = vec![None; self.game.0.tables.len()];
        for route in self.tables() {
            starts.push(reader.clone());
            let mut bytes = Vec::new();
            match route.stored.part {
                Part::Component => rewrite_components(pass, route, reader, &mut bytes)?,
                Part::Resource => pass.carry(route, Entity::NONE, reader, &mut bytes)?,
                _ => {}
            }
            if let Some(heir) = route.heir {
                tables[heir] = Some(bytes);
            }
        }
        reader.finish().map_err(damaged)?;
        for (known, stored) in self.game.0.tables.iter().zip(tables) {
            match stored {
                Some(bytes) => out.extend(bytes),
                None => (known.new)(false).visit(&mut Writer(out)),
            }
        }
        Ok(starts)
    }

    /// How to hash a component that is stored in the type which the game says that the release had.
    fn released_hasher(&self, route: &Route) -> Option<release::HashTable> {
        let heir = &self.today[route.heir?];
        let is_released = heir.released.as_ref()?.layout == route.stored.layout;
        heir.hash_released
            .filter(|_| is_released && route.is(Part::Component))
    }

    /// A bare snapshot has no checksum, but its hash can be worked out again while every value
    /// keeps its bytes. That also shows a type that has changed without saying so.
    fn check_hash(
        &self,
        stored: &Stored<'_>,
        starts: &[Reader<'_>],
        state: &Rewritten,
        setup: &Arc<Setup>,
        runtime: &Runtime,
    ) -> Result<(), MigrationError> {
        let is_hashable = |route: &Route| {
            route.is_unchanged || route.is(Part::Event) || self.released_hasher(route).is_some()
        };
        if stored.is_checked
            || stored.header.rules != release::RULES
            || !self.tables().all(is_hashable)
        {
            return Ok(());
        }
        let mut world = World::empty(&self.game, setup.clone(), runtime)?;
        world.read_state(&mut Reader::new(&state.bytes), None)?;
        let hash_of_table =
            |(route, start): (&Route, &Reader<'_>)| match self.released_hasher(route) {
                Some(hash) => hash(&mut start.clone()).map_err(damaged),
                None => Ok(route
                    .heir
                    .map_or(0, |heir| world.core.tables[heir].rehash())),
            };
        let tables = self.tables().zip(starts).map(hash_of_table);
        let tables: Vec<u64> = tables.collect::<Result<_, _>>()?;
        let paths = release::paths_hash(&mut stored.reader.clone()).map_err(damaged)?;
        let computed = world.hash_under_rules_1(stored.header.setup, paths, &tables);
        let saved = stored.hash;
        match computed == saved {
            true => Ok(()),
            false => Err(RestoreError::Hash { saved, computed }.into()),
        }
    }

    /// Checks a world that was read, and runs the steps that need one.
    fn finish(
        &self,
        mut world: World,
        state: &Rewritten,
        runtime: &Runtime,
    ) -> Result<World, MigrationError> {
        let needs_world = |step: &Step| matches!(step, Step::ForEach(..) | Step::UpdateWorld(_));
        if !self.steps.iter().any(needs_world) {
            return Ok(world.start_restored()?);
        }
        // Commands rely on the engine's invariants. The game's own may hold only after its steps.
        runtime.enter(usize::MAX, |workers| world.resume_engine(workers))?;
        for (step, taken) in self.steps.iter().zip(&state.taken) {
            let outcome = world.run_step(|context, commands| run(step, taken, context, commands));
            outcome.map_err(|reason| MigrationError::Incompatible {
                place: "the world".into(),
                reason: format!("a step of the `migrate` hook failed: {reason}"),
            })?;
        }
        // Restoring checks all that the steps did, and leaves nothing behind that a snapshot lacks.
        let bytes = world.snapshot().encode();
        let setup = world.setup().clone();
        drop(world);
        Ok(World::restore(&self.game, setup, runtime, &bytes)?)
    }
}

fn rewrite_components<'p>(
    pass: &mut Pass<'p>,
    route: &'p Route,
    reader: &mut Reader<'_>,
    out: &mut Vec<u8>,
) -> Result<(), MigrationError> {
    let unread = |cause| route.error(Fault::Damaged(cause), Source::Snapshot);
    let length = u32::read(reader).map_err(unread)?;
    append(out, &length);
    for _ in 0..length {
        let entity = Entity::read(reader).map_err(unread)?;
        append(out, &entity);
        pass.carry(route, entity, reader, out)?;
    }
    Ok(())
}

fn run(
    step: &Step,
    taken: &[u8],
    context: &Context<'_>,
    commands: &mut Commands<'_>,
) -> Result<(), DecodeError> {
    match step {
        Step::UpdateWorld(update) => update(context, commands),
        Step::ForEach(_, visit) => {
            let reader = &mut Reader::new(taken);
            while !reader.rest().is_empty() {
                let (entity, value) = <(Entity, Vec<u8>)>::read(reader)?;
                visit(context, commands, entity, &value)?;
            }
        }
        Step::Convert(..) | Step::UpdateSetup(_) => {}
    }
    Ok(())
}
