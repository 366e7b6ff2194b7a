//! `serve --from`: makes a request to play on from one tick of a replay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use phalanx_protocol::replay::Record;
use phalanx_protocol::{End, EndReason, Entry, Name, Occupant, SeatView};
use phalanx_server::{MatchSettings, NewMatch};
use phalanx_sim::{Input, PlayerId, Runtime, Tick, World};

use crate::Context;
use crate::console::describe;
use crate::failure::Failure;
use crate::panics::catch;
use crate::progress::Progress;
use crate::replay::file::ReplayFile;

/// A replay, and its tick to play on from, by default the last.
pub(super) struct Saved<'a> {
    pub(super) path: &'a Path,
    pub(super) tick: Option<Tick>,
}

/// What a replay says up to a tick, without being simulated.
#[derive(Default)]
struct Past {
    tick: Tick,
    names: BTreeMap<u16, Name>,
    forfeited: BTreeSet<u16>,
}

impl Saved<'_> {
    /// There is none if it is time to `give_up` before the tick is reached.
    pub(super) fn request(
        &self,
        context: &Context,
        runtime: &Runtime,
        mut settings: MatchSettings,
        give_up: impl Fn() -> bool,
    ) -> Result<Option<NewMatch>, Failure> {
        let mut progress = Progress::new(&context.console, "loading", None);
        let file = ReplayFile::open(self.path)?;
        let past = Past::read(&file, self.tick)?;
        let tick = past.tick;
        if let Some(limit) = settings.tick_limit.filter(|&limit| limit <= tick) {
            return Err(Failure::Usage(format!(
                "--ticks (match.ticks) would end the match at tick {limit}, and it plays on from \
                 tick {tick}; give a later tick, or none"
            )));
        }
        let mut playback = file.playback_to_play_on(&context.game, runtime, tick)?;
        while playback.world().tick() < tick && file.step(&mut playback)? {
            if give_up() {
                return Ok(None);
            }
            progress.show(0, || describe(playback.world()));
        }
        file.seek(&mut playback, tick)?;
        let world = playback.into_world();
        if world.verdict().is_some() {
            let verdict = End::at(&world, EndReason::Stopped).reason;
            return Err(self.too_late(format!("the game is decided at tick {tick}: {verdict}")));
        }

        let seats = world.setup().players;
        let eliminated = catch(|| eliminated(&world, runtime));
        let out = past.forfeited.into_iter().filter(|&player| player < seats);
        settings.out = (out.chain(eliminated.map_err(file.panicked(tick.after(1)))?)).collect();
        if settings.out.len() == usize::from(seats) && seats > 0 {
            return Err(self.too_late(format!("every player is out at tick {tick}")));
        }
        settings.names = past.names;
        settings.names.retain(|&player, _| player < seats);
        let label = self.path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Some(NewMatch::playing_on(&world, settings, label)))
    }

    fn too_late(&self, why: String) -> Failure {
        let path = self.path.display();
        Failure::Usage(format!("{path}: {why}; choose an earlier one with --tick"))
    }
}

impl Past {
    /// Damage after the `wanted` tick does no harm.
    fn read(file: &ReplayFile, wanted: Option<Tick>) -> Result<Self, Failure> {
        let (mut reader, mut past) = (file.reader()?, Self::default());
        let (start, last) = (reader.header().start, wanted.unwrap_or(Tick(u32::MAX)));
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
                    (past.forfeited).extend(forfeits.map(|entry| entry.player().0));
                }
                Ok(Some(Record::Seats(seats))) => {
                    has_seats = true;
                    past.add_seats(seats, reader.tick() == start);
                }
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
                self.names.insert(seat.player.0, seat.name);
            }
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
