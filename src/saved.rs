//! Loads one tick of a replay to play on from, for a server or for a local match.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use phalanx_lockstep::MatchSettings;
use phalanx_protocol::{End, EndReason, Entry, Name, Occupant, SeatView};
use phalanx_replay::Record;
use phalanx_sim::{Game, Input, PlayerId, Runtime, Tick, World};

use crate::cli::failure::Failure;
use crate::cli::panics::catch;
use crate::cli::replay::file::ReplayFile;

/// A replay that has been read up to a tick, but not simulated.
pub(crate) struct SavedGame {
    file: ReplayFile,
    past: Past,
}

/// What a replay says up to a tick, without being simulated.
#[derive(Default)]
struct Past {
    tick: Tick,
    names: BTreeMap<u16, Name>,
    forfeited: BTreeSet<u16>,
    seats: BTreeMap<u16, SeatView>,
    waiting: Vec<Entry>,
}

impl SavedGame {
    /// The `tick` is by default the last.
    pub(crate) fn open(path: &Path, tick: Option<Tick>) -> Result<Self, Failure> {
        let file = ReplayFile::open(path)?;
        let past = Past::read(&file, tick)?;
        Ok(Self { file, past })
    }

    pub(crate) fn tick(&self) -> Tick {
        self.past.tick
    }

    /// As they were at that tick, if the replay has them.
    pub(crate) fn seats(&self) -> impl Iterator<Item = &SeatView> {
        self.past.seats.values()
    }

    /// The orders that this player had given when the game was saved, and that had not applied.
    pub(crate) fn waiting_orders(&self, player: PlayerId) -> impl Iterator<Item = &[u8]> {
        self.past
            .waiting
            .iter()
            .filter_map(move |entry| match entry {
                Entry::Order { bytes, .. } if entry.player() == player => Some(bytes.as_slice()),
                _ => None,
            })
    }

    /// Gives the world, and puts the players' names and those who are out into `settings`.
    ///
    /// `goes_on` is shown each tick on the way. There is no world if it says no.
    pub(crate) fn load(
        &self,
        game: &Game,
        runtime: &Runtime,
        settings: &mut MatchSettings,
        mut goes_on: impl FnMut(&World) -> bool,
    ) -> Result<Option<World>, Failure> {
        let file = &self.file;
        let tick = self.past.tick;
        let mut playback = file.playback_to_play_on(game, runtime, tick)?;
        while playback.world().tick() < tick && file.step(&mut playback)? {
            if !goes_on(playback.world()) {
                return Ok(None);
            }
        }
        file.seek(&mut playback, tick)?;
        let world = playback.into_world();
        if world.verdict().is_some() {
            let verdict = End::at(&world, EndReason::Stopped).reason;
            return Err(self.too_late(format!("the game is decided at tick {tick}: {verdict}")));
        }

        let seats = world.setup().players;
        let eliminated = catch(|| eliminated(&world, runtime));
        let out = self.past.forfeited.range(..seats).copied();
        settings.out = out
            .chain(eliminated.map_err(file.panicked(tick.after(1)))?)
            .collect();
        if settings.out.len() == usize::from(seats) && seats > 0 {
            return Err(self.too_late(format!("every player is out at tick {tick}")));
        }
        settings.names = self.past.names.clone();
        settings.names.retain(|&player, _| player < seats);
        Ok(Some(world))
    }

    fn too_late(&self, why: String) -> Failure {
        let path = self.file.path().to_owned();
        Failure::TooLate { path, why }
    }
}

impl Past {
    /// Damage after the `wanted` tick does no harm.
    fn read(file: &ReplayFile, wanted: Option<Tick>) -> Result<Self, Failure> {
        let mut reader = file.reader()?;
        let mut past = Self::default();
        let start = reader.header().start;
        let last = wanted.unwrap_or(Tick(u32::MAX));
        if last < start {
            return Err(file.lacks(last, start));
        }
        // A piece of a replay has its seats at the end.
        let mut has_seats = false;
        while reader.tick() <= last || !has_seats {
            match reader.next_record() {
                Ok(Some(Record::Turn(turn))) if turn.tick <= last => {
                    let is_forfeit = |entry: &&Entry| matches!(entry, Entry::Forfeit { .. });
                    let forfeits = turn.entries.iter().filter(is_forfeit);
                    past.forfeited
                        .extend(forfeits.map(|entry| entry.player().0));
                }
                Ok(Some(Record::Seats(seats))) => {
                    has_seats = true;
                    past.add_seats(seats, reader.tick() == start);
                }
                Ok(Some(Record::Waiting(orders))) if reader.tick() <= last => past.waiting = orders,
                Ok(Some(_)) => {}
                Err(error) if reader.tick() < last => return Err(file.wrong()(error)),
                Ok(None) | Err(_) => break,
            }
        }
        past.tick = last.min(reader.tick());
        match wanted {
            Some(tick) if tick > past.tick => Err(file.lacks(tick, past.tick)),
            _ => Ok(past),
        }
    }

    /// Later on a seat may be marked a turn before the simulation learns of its forfeit.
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
    let (with_units, without): (Vec<_>, Vec<_>) = players.partition(|it| owners.contains(it));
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
