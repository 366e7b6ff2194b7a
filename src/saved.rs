//! Loads one tick of a replay to play on from, for a server or for a local match.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use phalanx_lockstep::MatchSettings;
use phalanx_protocol::{End, EndReason, Entry, Name, Occupant, SeatView};
use phalanx_replay::{FileError, Playback, Record, ReplayFile};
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
    names: BTreeMap<u16, Name>,
    forfeited: BTreeSet<u16>,
    seats: BTreeMap<u16, SeatView>,
    waiting: Vec<Entry>,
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

    #[cfg(feature = "cli")]
    pub(crate) fn tick(&self) -> Tick {
        self.tick
    }

    /// The seats as they were at that tick, if the replay has them.
    pub(crate) fn seats(&self) -> impl Iterator<Item = &SeatView> {
        self.seats.values()
    }

    /// The orders that this player had given when the game was saved, and that had not applied.
    pub(crate) fn waiting_orders(&self, player: PlayerId) -> impl Iterator<Item = &[u8]> {
        self.waiting.iter().filter_map(move |entry| match entry {
            Entry::Order { bytes, .. } if entry.player() == player => Some(bytes.as_slice()),
            _ => None,
        })
    }

    /// Gives the world, and puts the players' names and those who are out into `settings`.
    ///
    /// `goes_on` sees each tick on the way. There is no world if it returns `false`.
    pub(crate) fn load(
        &self,
        game: &Game,
        runtime: &Runtime,
        settings: &mut MatchSettings,
        mut goes_on: impl FnMut(&World) -> bool,
    ) -> Result<Option<World>, LoadError> {
        let file = &self.file;
        let tick = self.tick;
        let too_late = |why| {
            let path = file.path().to_owned();
            Err(LoadError::TooLate { path, why })
        };
        // Nobody has verified the file, so a player's order must not pass for a keyframe.
        let open = || Playback::open_near_by_reading(file.source()?, game, runtime, tick);
        let mut playback = file.attempt(tick, open)?;
        while playback.world().tick() < tick && file.step(&mut playback)? {
            if !goes_on(playback.world()) {
                return Ok(None);
            }
        }
        file.seek(&mut playback, tick)?;
        let world = playback.into_world();
        if world.verdict().is_some() {
            let verdict = End::at(&world, EndReason::Stopped).reason;
            return too_late(format!("the game is decided at tick {tick}: {verdict}"));
        }

        let seats = world.setup().players;
        let eliminated = file.attempt(tick.after(1), || Ok(eliminated(&world, runtime)))?;
        let forfeited = self.forfeited.range(..seats).copied();
        settings.out = forfeited.chain(eliminated).collect();
        if settings.out.len() == usize::from(seats) && seats > 0 {
            return too_late(format!("every player is out at tick {tick}"));
        }
        settings.names = self.names.clone();
        settings.names.retain(|&player, _| player < seats);
        Ok(Some(world))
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
