//! Finds where two replays first diverge, and the fields in which that shows.

mod scan;

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;

use phalanx_protocol::{EndReason, Rules};
use phalanx_sim::{Game, Runtime, StateHash, Tick, Verdict};
use serde_json::Value;

use crate::{Differences, FileError, ReplayFile};

const SIDES: [&str; 2] = ["a", "b"];

/// How two replays differ. Each pair has `a` first. It displays as the command line's text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diff {
    /// The ticks of which both replays have a hash.
    pub shared: RangeInclusive<Tick>,
    /// The hash of the last shared tick, if they agree on it.
    pub last_hash: Option<StateHash>,
    /// The last tick of which each replay has a hash.
    pub last_ticks: [Tick; 2],
    /// Their rules, if those differ. That alone is no divergence.
    pub rules: Option<[Rules; 2]>,
    /// The fields in which their setups differ.
    pub setup: Option<Differences>,
    /// The first orders that differ, unless the states differ earlier: players react to those.
    pub orders: Option<OrderDifference>,
    /// The first tick whose hashes differ.
    pub state: Option<StateDifference>,
    /// A tick at which the states are equal but the verdicts are not, and those verdicts.
    pub results: Option<(Tick, [Option<Verdict>; 2])>,
}

/// The first entry in which the turns of two replays differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OrderDifference {
    /// The turn's tick.
    pub tick: Tick,
    /// The entry's index in the turn.
    pub index: usize,
    /// Each entry as JSON: its `player`, and its `order` or `forfeit`. It is null past a turn's end.
    pub entries: [Value; 2],
}

/// The first tick at which two replays have different hashes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StateDifference {
    /// That tick.
    pub tick: Tick,
    /// Its hash in each replay.
    pub hashes: [StateHash; 2],
    /// Whether this machine reproduces each replay at that tick. `None` if they are of other rules.
    pub reproduces: Option<[bool; 2]>,
    /// The first tick from there on at which both states are known, and how they differ at it.
    pub compared: Option<(Tick, Differences)>,
}

/// Compares the replays `a` and `b`: their setups, orders, hashes and results.
///
/// They may be of any game. If both are of `game`, it simulates to name the fields that differ.
///
/// ```
/// # let (game, a) = (phalanx_game::standard(), "../tests/corpus/replays/standard/rout.replay");
/// # let b = a;
/// let diff = phalanx_replay::diff(a, b, &game, &phalanx_sim::Runtime::default())?;
/// assert!(diff.first_divergence().is_none(), "{diff}");
/// # Ok::<(), phalanx_replay::FileError>(())
/// ```
///
/// # Errors
///
/// If a replay is unreadable or damaged, or the two have no tick in common.
pub fn diff(
    a: impl AsRef<Path>,
    b: impl AsRef<Path>,
    game: &Game,
    runtime: &Runtime,
) -> Result<Diff, FileError> {
    let files = [ReplayFile::open(a.as_ref())?, ReplayFile::open(b.as_ref())?];
    let rules = files.each_ref().map(|file| file.header().rules.clone());
    let game = Some(game).filter(|game| rules.iter().all(|it| *it == Rules::of(game)));
    let (mut diff, ticks_to_compare) = scan::compare_records(&files, game)?;
    diff.rules = Some(rules).filter(|[a, b]| a != b);
    diff.setup = compare_setups(&files, game)?;
    if let Some(state) = &mut diff.state
        && let Some(game) = game
    {
        // A run's true state is known where this machine reproduces it, and at its own keyframes.
        state.compared = ticks_to_compare.into_iter().find_map(|tick| {
            let playback = |file: &ReplayFile| file.playback_at(game, runtime, tick).ok();
            let [a, b] = files.each_ref().map(playback);
            state.reproduces.get_or_insert([a.is_some(), b.is_some()]);
            let found = a?.world().diff(b?.world(), Differences::LIMIT);
            Some((tick, Differences::new(found, SIDES)))
        });
    }
    Ok(diff)
}

fn compare_setups(
    [a, b]: &[ReplayFile; 2],
    game: Option<&Game>,
) -> Result<Option<Differences>, FileError> {
    let are_readable = a.header().has_readable_setup() && b.header().has_readable_setup();
    if !are_readable || a.header().setup == b.header().setup {
        return Ok(None);
    }
    let describe = |file: &ReplayFile| match file.header().unpack_setup() {
        Ok(setup) => Ok(setup.describe(game)),
        Err(cause) => Err(file.error(cause)),
    };
    let found = Differences::between(&describe(a)?, &describe(b)?, SIDES);
    Ok(Some(found).filter(|found| !found.fields.is_empty()))
}

impl Diff {
    /// Where they first diverge, if they do: in the `setup`, `orders`, `state` or `result`, and when.
    pub fn first_divergence(&self) -> Option<(&'static str, Tick)> {
        let setup = self.setup.as_ref().map(|_| ("setup", Tick(0)));
        setup
            .or(self.orders.as_ref().map(|orders| ("orders", orders.tick)))
            .or(self.state.as_ref().map(|state| ("state", state.tick)))
            .or(self.results.as_ref().map(|(tick, _)| ("result", *tick)))
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((part, tick)) = self.first_divergence() {
            write!(f, "The replays part at tick {tick}, first in the {part}")?;
        } else {
            let (first, last) = self.shared.clone().into_inner();
            write!(f, "The replays agree from tick {first} to {last}")?;
        }
        if let Some([a, b]) = &self.rules {
            write!(f, "\nThe rules differ: a is of {a}, and b of {b}")?;
        }
        if let Some(setup) = &self.setup {
            write!(f, "\nThe setups differ:\n{setup}")?;
        }
        if let Some(orders) = &self.orders {
            write!(f, "\n{orders}")?;
        }
        if let Some(state) = &self.state {
            write!(f, "\n{state}")?;
        }
        if let Some((tick, verdicts)) = self.results.clone() {
            let [a, b] = verdicts.map(|verdict| match verdict {
                Some(verdict) => EndReason::Verdict(verdict).to_string(),
                None => "it is undecided".to_owned(),
            });
            write!(f, "\nAt tick {tick} the states are equal, ")?;
            write!(f, "but in a {a}, and in b {b}")?;
        }
        let [a, b] = self.last_ticks;
        if a != b {
            write!(f, "\nThe last tick with a hash is {a} in a, and {b} in b.")?;
        }
        Ok(())
    }
}

impl fmt::Display for OrderDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, index, .. } = self;
        let [a, b] = self.entries.each_ref().map(|entry| match entry {
            Value::Null => "nothing more".to_owned(),
            entry => entry.to_string().replace(char::is_control, "?"),
        });
        write!(f, "The orders first differ in the turn of tick {tick}, ")?;
        write!(f, "at entry {index}:\n  a  {a}\n  b  {b}")
    }
}

impl fmt::Display for StateDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tick = self.tick;
        let [a, b] = self.hashes;
        write!(f, "The hashes first differ at tick {tick}: ")?;
        writeln!(f, "{a} in a, {b} in b")?;
        let known = match self.reproduces {
            None => return f.write_str("Only a build of their game can name the fields."),
            Some([true, true]) => "Both states at that tick are known here.",
            Some([true, false]) => "This machine reproduces a, but not b.",
            Some([false, true]) => "This machine reproduces b, but not a.",
            Some([false, false]) => "This machine reproduces neither.",
        };
        writeln!(f, "{known}")?;
        let Some((compared_at, found)) = &self.compared else {
            return f.write_str(
                "No later keyframe shows both states. Record them with the same --keyframe-every.",
            );
        };
        if *compared_at == tick {
            write!(f, "At tick {tick}")?;
        } else {
            write!(
                f,
                "At the next keyframe that shows both, tick {compared_at}"
            )?;
        }
        if found.fields.is_empty() {
            return f.write_str(", no field of the state differs; the hash covers the setup too.");
        }
        write!(f, ":\n{found}")
    }
}
