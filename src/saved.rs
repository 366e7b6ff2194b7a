//! Loads one tick of a replay to play on from, for a server or for a local match.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use phalanx_lockstep::MatchSettings;
use phalanx_protocol::{End, EndReason, Entry, Name, Occupant, SeatView};
use phalanx_replay::{
    Era, FileError, FileSource, Keyframe, Playback, Record, ReplayError, ReplayFile, RulesError,
    StateSummary,
};
use phalanx_sim::schema::{Dropped, MigrationError};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, Input, PlayerId, Runtime, Tick, World};

/// Why a match cannot be played on from a replay.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LoadError {
    #[error(transparent)]
    File(#[from] FileError),
    /// There is nothing left to play at the chosen tick.
    #[error("{}: {why}", path.display())]
    TooLate { path: PathBuf, why: String },
}

/// A replay that has been read up to a tick, but not simulated.
pub(crate) struct SavedGame {
    file: ReplayFile,
    tick: Tick,
    /// The era of that tick.
    era: Arc<Era>,
    /// The last keyframe up to that tick.
    keyframe: Option<Keyframe>,
    names: BTreeMap<u16, Name>,
    forfeited: BTreeSet<u16>,
    seats: BTreeMap<u16, SeatView>,
    waiting: Vec<Entry>,
}

/// A saved game as a world of this build's game.
pub(crate) struct Loaded {
    pub world: World,
    /// The orders that had been given and had not applied, each with its player.
    pub waiting: Vec<(PlayerId, Vec<u8>)>,
    /// The stored data that the game has no place for any more.
    pub dropped: Vec<Dropped>,
}

impl SavedGame {
    /// Reads the replay up to the `wanted` tick, by default its last. Damage after that does no harm.
    pub(crate) fn open(path: &Path, wanted: Option<Tick>) -> Result<Self, LoadError> {
        let file = ReplayFile::open(path)?;
        let mut reader = file.reader()?;
        let start = file.header().start;
        let last = wanted.unwrap_or(Tick(u32::MAX));
        if last < start {
            return Err(file.no_tick(last, start).into());
        }
        let mut saved = Self {
            file,
            tick: start,
            era: reader.era().clone(),
            keyframe: None,
            names: BTreeMap::new(),
            forfeited: BTreeSet::new(),
            seats: BTreeMap::new(),
            waiting: Vec::new(),
        };
        // A cut replay may have its seats at the end.
        let mut has_seats = false;
        while reader.tick() <= last || !has_seats {
            match reader.next_record() {
                Ok(Some(Record::Turn(turn))) if turn.tick <= last => {
                    for entry in turn.entries {
                        if let Entry::Forfeit { player } = entry {
                            saved.forfeited.insert(player.0);
                        }
                    }
                }
                Ok(Some(Record::Seats(seats))) => {
                    has_seats = true;
                    saved.add_seats(seats, reader.tick() == start);
                }
                Ok(Some(Record::Waiting(orders))) if reader.tick() <= last => {
                    saved.waiting = orders;
                }
                Ok(Some(Record::Keyframe(keyframe))) if keyframe.tick <= last => {
                    saved.keyframe = Some(keyframe);
                }
                Ok(Some(Record::Upgrade(upgrade))) if reader.tick() <= last => {
                    saved.keyframe = Some(upgrade.keyframe);
                    saved.era = reader.era().clone();
                }
                Ok(Some(Record::Schema(_))) if reader.tick() <= last => {
                    saved.era = reader.era().clone();
                }
                Ok(Some(_)) => {}
                Err(error) if reader.tick() < last => return Err(saved.file.error(error).into()),
                Ok(None) | Err(_) => break,
            }
        }
        saved.tick = last.min(reader.tick());
        match wanted {
            Some(tick) if tick > saved.tick => Err(saved.file.no_tick(tick, saved.tick).into()),
            _ => Ok(saved),
        }
    }

    #[cfg(all(feature = "cli", not(target_family = "wasm")))]
    pub(crate) fn tick(&self) -> Tick {
        self.tick
    }

    /// The seats as they were at that tick, if the replay has them.
    pub(crate) fn seats(&self) -> impl Iterator<Item = &SeatView> {
        self.seats.values()
    }

    /// Gives the world, and puts the players' names and those who are out into `settings`.
    ///
    /// What other rules have stored is migrated, and takes the kinds of `todays_kinds` if that is
    /// given. `goes_on` sees each tick on the way. There is no world if it returns `false`.
    pub(crate) fn load(
        &self,
        game: &Game,
        runtime: &Runtime,
        todays_kinds: Option<&Setup>,
        settings: &mut MatchSettings,
        goes_on: impl FnMut(StateSummary) -> bool,
    ) -> Result<Option<Loaded>, LoadError> {
        let is_migrated = !self.era.is_of(game) || todays_kinds.is_some();
        let keyframe = self.keyframe.as_ref().filter(|it| it.tick == self.tick);
        let loaded = if is_migrated && (keyframe.is_some() || self.tick == Tick(0)) {
            // Nothing is simulated, so the old rules need not be at hand.
            let state = keyframe.map(|it| self.unpack(it)).transpose()?;
            self.migrate(&self.era, state.as_deref(), game, runtime, todays_kinds)?
        } else {
            let Some(playback) = self.play(game, runtime, goes_on)? else {
                return Ok(None);
            };
            if is_migrated {
                let era = playback.era_as_played();
                let state = playback.simulation().state();
                let state = state.map_err(|cause| self.file.error(cause))?;
                drop(playback);
                self.migrate(&era, Some(&state), game, runtime, todays_kinds)?
            } else {
                let reached = playback.into_world();
                Loaded {
                    world: reached.map_err(|cause| self.file.error(cause))?.world,
                    waiting: self.waiting_orders().collect(),
                    dropped: Vec::new(),
                }
            }
        };
        self.settle(&loaded.world, runtime, settings)?;
        Ok(Some(loaded))
    }

    fn unpack(&self, keyframe: &Keyframe) -> Result<Vec<u8>, FileError> {
        keyframe.state.unpack(usize::MAX).map_err(|error| {
            let tick = keyframe.tick;
            let cause = error.to_string();
            self.file.error(ReplayError::Keyframe { tick, cause })
        })
    }

    fn waiting_orders(&self) -> impl Iterator<Item = (PlayerId, Vec<u8>)> {
        self.waiting.iter().filter_map(|entry| match entry {
            Entry::Order { player, bytes, .. } => Some((*player, bytes.clone())),
            _ => None,
        })
    }

    /// Plays up to the tick by the replay's own rules, unless `goes_on` returns `false`.
    fn play(
        &self,
        game: &Game,
        runtime: &Runtime,
        mut goes_on: impl FnMut(StateSummary) -> bool,
    ) -> Result<Option<Playback<FileSource>>, FileError> {
        let file = &self.file;
        let tick = self.tick;
        // Nobody has verified the file, so a player's order must not pass for a keyframe.
        let open = || Playback::open_near_by_reading(file.source()?, game, runtime, tick);
        let mut playback = file.attempt(tick, open)?;
        while playback.tick() < tick && file.step(&mut playback)? {
            if !goes_on(playback.simulation().summary()) {
                return Ok(None);
            }
        }
        file.seek(&mut playback, tick)?;
        Ok(Some(playback))
    }

    /// Migrates a `state` of `era`, or without one its setup, and the waiting orders.
    fn migrate(
        &self,
        era: &Era,
        state: Option<&[u8]>,
        game: &Game,
        runtime: &Runtime,
        todays_kinds: Option<&Setup>,
    ) -> Result<Loaded, FileError> {
        let migrate = || {
            let mut migration = era.migration(game)?;
            if let Some(kinds) = todays_kinds {
                migration = migration.with_todays_kinds(kinds);
            }
            let world = era.world_by(&mut migration, runtime, state)?;
            if world.tick() != self.tick {
                let cause = format!("it holds tick {}", world.tick());
                let tick = self.tick;
                return Err(ReplayError::Keyframe { tick, cause });
            }
            let mut waiting = Vec::new();
            for (player, order) in self.waiting_orders() {
                match migration.order(&order) {
                    Ok(order) => waiting.push((player, order)),
                    // The migration counts it among what it has dropped.
                    Err(MigrationError::DroppedOrder(_)) => {}
                    Err(error) => return Err(RulesError::Migration(error.to_string()).into()),
                }
            }
            let dropped = migration.dropped().to_vec();
            for data in &dropped {
                tracing::warn!("{}: dropped {data}", self.file.path().display());
            }
            Ok(Loaded {
                world,
                waiting,
                dropped,
            })
        };
        self.file.attempt(self.tick, migrate)
    }

    /// Checks that there is something left to play, and fills in the names and who is out.
    fn settle(
        &self,
        world: &World,
        runtime: &Runtime,
        settings: &mut MatchSettings,
    ) -> Result<(), LoadError> {
        let file = &self.file;
        let tick = self.tick;
        let too_late = |why| {
            let path = file.path().to_owned();
            Err(LoadError::TooLate { path, why })
        };
        if world.verdict().is_some() {
            let verdict = End::at(world, EndReason::Stopped).reason;
            return too_late(format!("the game is decided at tick {tick}: {verdict}"));
        }

        let seats = world.setup().players;
        let eliminated = file.attempt(tick.after(1), || Ok(eliminated(world, runtime)))?;
        let forfeited = self.forfeited.range(..seats).copied();
        settings.out = forfeited.chain(eliminated).collect();
        if settings.out.len() == usize::from(seats) && seats > 0 {
            return too_late(format!("every player is out at tick {tick}"));
        }
        settings.names = self.names.clone();
        settings.names.retain(|&player, _| player < seats);
        Ok(())
    }

    /// A seat's forfeit counts only at the start. Later, it may be marked a turn before it applies.
    fn add_seats(&mut self, seats: Vec<SeatView>, is_at_the_start: bool) {
        for seat in seats {
            if seat.forfeited && is_at_the_start {
                self.forfeited.insert(seat.player.0);
            }
            if seat.occupant != Occupant::Bot {
                self.names.insert(seat.player.0, seat.name.clone());
            }
            self.seats.insert(seat.player.0, seat);
        }
    }
}

/// The players whom the game itself has put out. No turn tells of that, so the game is asked by a
/// trial step: they have no units, and their forfeit changes nothing although another's does.
fn eliminated(world: &World, runtime: &Runtime) -> Vec<u16> {
    let owners: BTreeSet<PlayerId> = world.bodies().map(|body| body.player()).collect();
    let players = (0..world.setup().players).map(PlayerId);
    let (with_units, without): (Vec<_>, Vec<_>) =
        players.partition(|player| owners.contains(player));
    if without.is_empty() {
        return Vec::new();
    }
    let state = world.snapshot().encode();
    let after_forfeits = |players: &[PlayerId]| {
        let mut copy = World::restore(world.game(), world.setup().clone(), runtime, &state).ok()?;
        let forfeits = players.iter().map(|&player| Input::Forfeit { player });
        copy.step(&Vec::from_iter(forfeits));
        Some(copy.hash())
    };
    let unchanged = after_forfeits(&[]);
    if after_forfeits(&with_units) == unchanged {
        return Vec::new();
    }
    let is_out = |player: &PlayerId| after_forfeits(&[*player]) == unchanged;
    without.into_iter().filter(is_out).map(|it| it.0).collect()
}
