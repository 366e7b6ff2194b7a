//! A playback's present tick: its era, the rules that play that, and the simulation.

use std::io::{Read, Seek};
use std::sync::Arc;

use phalanx_sim::{Divergence, Game, Runtime, Tick};

use crate::keyframe::KeyframeInfo;
use crate::{Era, Migrated, Reader, ReplayError, RulesError, Ruleset, Simulation, Upgrade};

pub(super) struct Present {
    pub era: Arc<Era>,
    /// Where the upgrade starts that began the era, or 0.
    pub upgrade_offset: u64,
    pub ruleset: Box<dyn Ruleset>,
    pub simulation: Box<dyn Simulation>,
}

impl Present {
    /// Builds the tick of a keyframe, or without one the first. The reader goes on from there.
    pub fn load(
        reader: &mut Reader<impl Read + Seek>,
        game: &Game,
        runtime: &Runtime,
        info: Option<KeyframeInfo>,
    ) -> Result<Self, ReplayError> {
        let loaded = Self::load_in_its_era(reader, game, runtime, info);
        if let Some(info) = info.filter(|info| info.era == 0)
            && let Err(ReplayError::Keyframe { .. } | ReplayError::Rules { .. }) = loaded
        {
            // Damage to an earlier keyframe may have hidden an upgrade, and is then the true cause.
            reader.find_from_the_front(info.tick)?;
        }
        loaded
    }

    fn load_in_its_era(
        reader: &mut Reader<impl Read + Seek>,
        game: &Game,
        runtime: &Runtime,
        mut info: Option<KeyframeInfo>,
    ) -> Result<Self, ReplayError> {
        reader.go_to(info)?;
        let era = reader.era().clone();
        let ruleset = era.ruleset(game, runtime)?;
        if info.is_none() && reader.header().start > Tick(0) {
            reader.next_record()?;
            info = reader.position.keyframe;
            reader.go_to(info)?;
        }
        let simulation = match info {
            Some(info) => {
                let state = unpack(reader, info, ruleset.as_ref())?;
                restore(&era, ruleset.as_ref(), info, &state)?
            }
            None => ruleset.start()?,
        };
        if simulation.tick() != reader.tick() {
            let cause = "the rules module starts a match at another tick than 0";
            return Err(RulesError::Module(cause.to_owned()).into());
        }
        Ok(Self {
            era,
            upgrade_offset: reader.position.era(),
            ruleset,
            simulation,
        })
    }

    /// The same tick under the rules of `upgrade`, which must follow from it.
    pub fn after(
        &self,
        upgrade: Upgrade,
        offset: u64,
        game: &Game,
        runtime: &Runtime,
    ) -> Result<Self, ReplayError> {
        // A match that was stopped on its deciding tick gets its verdict from the new rules.
        ReplayError::check_hash(self.simulation.as_ref(), upgrade.previous_hash)?;
        let ruleset = upgrade.era.ruleset(game, runtime)?;
        let simulation = ruleset.migrate(&self.era_as_played(), &self.simulation.state()?)?;
        let tick = upgrade.keyframe.tick;
        let recorded = upgrade.keyframe.hash;
        let computed = simulation.hash();
        if computed != recorded || simulation.tick() != tick {
            return Err(ReplayError::Upgrade {
                tick,
                recorded,
                computed,
            });
        }
        Ok(Self {
            era: Arc::new(upgrade.era),
            upgrade_offset: offset,
            ruleset,
            simulation,
        })
    }

    /// The first `most` fields in which the keyframe at `info` differs from the simulation.
    pub fn compare(
        &self,
        reader: &mut Reader<impl Read + Seek>,
        info: KeyframeInfo,
        most: usize,
    ) -> Result<Vec<Divergence>, ReplayError> {
        let state = unpack(reader, info, self.ruleset.as_ref())?;
        let differences = self.simulation.diff_state(&state, most);
        differences.map_err(|error| keyframe_error(info, error))
    }

    pub fn era_as_played(&self) -> Era {
        // A module tells only the schema of its compiled game.
        let schema = self.era.scripted_schema().unwrap_or(self.ruleset.schema());
        Era {
            schema: Some(schema.clone()),
            ..Era::clone(&self.era)
        }
    }

    pub fn into_world(self, game: &Game, runtime: &Runtime) -> Result<Migrated, ReplayError> {
        if self.era.is_of(game) {
            let world = self.simulation.into_world();
            return Ok(Migrated {
                world: world.expect("no module plays this build's own rules"),
                dropped: Vec::new(),
                upgrade: None,
            });
        }
        let era = self.era_as_played();
        let state = self.simulation.state()?;
        let hash = self.simulation.hash();
        // Two large worlds need not fit the memory.
        drop(self);
        era.upgrade(game, runtime, &state, hash)
    }
}

fn restore(
    era: &Era,
    ruleset: &dyn Ruleset,
    info: KeyframeInfo,
    state: &[u8],
) -> Result<Box<dyn Simulation>, ReplayError> {
    let is_recorded = |it: &dyn Simulation| it.tick() == info.tick && it.hash() == info.hash;
    // A module tells only the schema of its compiled game, which says nothing of the scripts' layout.
    let is_hosts = era.scripted_schema().is_some() && ruleset.schema().host_version().is_none();
    if !is_hosts && !era.fits(ruleset.schema()) {
        // The game has changed under one version. That is harmless if no hash has, as with a new event.
        let by_names = ruleset.migrate(era, state).ok();
        let by_names = by_names.filter(|simulation| is_recorded(simulation.as_ref()));
        return by_names.ok_or_else(|| ReplayError::Unversioned(era.rules.clone()));
    }
    let simulation = ruleset.restore(state);
    let simulation = simulation.map_err(|error| keyframe_error(info, error))?;
    if !is_recorded(simulation.as_ref()) {
        let cause = "the snapshot holds impossible contents for its tick and hash";
        return Err(keyframe_error(info, RulesError::State(cause.to_owned())));
    }
    Ok(simulation)
}

fn unpack(
    reader: &mut Reader<impl Read + Seek>,
    info: KeyframeInfo,
    ruleset: &dyn Ruleset,
) -> Result<Vec<u8>, ReplayError> {
    let limit = usize::try_from(ruleset.summary().state_bytes).unwrap_or(usize::MAX);
    let state = reader.keyframe_at(info)?.state.unpack(limit);
    state.map_err(|error| info.damaged(error))
}

fn keyframe_error(info: KeyframeInfo, error: RulesError) -> ReplayError {
    let tick = info.tick;
    match error {
        RulesError::State(cause) => ReplayError::Keyframe { tick, cause },
        error => error.into(),
    }
}
