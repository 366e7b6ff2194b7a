//! Finds where two replays first diverge, and the fields in which that shows.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use phalanx_protocol::{EndReason, Entry, Rules};
use phalanx_sim::{Divergence, Game, Runtime, StateHash, Tick, Verdict};
use serde_json::{Value, json};

use crate::{
    Differences, Era, FileError, FileSource, Playback, Reader, Record, ReplayError, ReplayFile,
    Ruleset,
};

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
    /// Whether both have the same rules at that tick, and those are at hand.
    is_playable: bool,
}

/// Compares the replays `a` and `b`: their setups, orders, hashes and results.
///
/// They may be of any game. If both have the same rules, and `game` or one of its modules plays
/// those, it simulates to name the fields that differ.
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
    let mut sides = [Side::open(&files[0])?, Side::open(&files[1])?];
    let mut diff = compare_records(&mut sides, game)?;
    diff.rules = Some(rules).filter(|[a, b]| a != b);
    diff.setup = compare_setups(&files, game)?;
    if let Some(state) = &mut diff.state
        && state.is_playable
    {
        // A run's true state is known where this machine reproduces it, and at its own keyframes.
        let ticks = candidates(state.tick, *diff.shared.end(), &sides);
        state.compared = ticks.into_iter().find_map(|tick| {
            let playback = |file: &ReplayFile| file.playback_at(game, runtime, tick).ok();
            let [a, b] = files.each_ref().map(playback);
            state.reproduces.get_or_insert([a.is_some(), b.is_some()]);
            let found = compare_states(&a?, b?)?;
            Some((tick, Differences::new(found, SIDES)))
        });
    }
    Ok(diff)
}

/// The rules that play both eras, if they are the same and at hand.
fn common_rules([a, b]: [&Era; 2], game: &Game) -> Option<Box<dyn Ruleset>> {
    (a.rules == b.rules).then(|| a.ruleset(game, &Runtime::default()).ok())?
}

fn compare_states(a: &Playback<FileSource>, b: Playback<FileSource>) -> Option<Vec<Divergence>> {
    let setup = b.era().setup.clone();
    let state = b.simulation().state().ok()?;
    // Three large worlds need not fit the memory.
    drop(b);
    let found = a
        .simulation()
        .diff_match(&setup, &state, Differences::LIMIT);
    found.ok()
}

fn compare_setups([a, b]: &[ReplayFile; 2], game: &Game) -> Result<Option<Differences>, FileError> {
    let eras = [a.first_era()?, b.first_era()?];
    let [left, right] = eras.each_ref().map(Arc::as_ref);
    if left.rules.rules_version != right.rules.rules_version || left.setup == right.setup {
        return Ok(None);
    }
    let knows_the_game = common_rules([left, right], game).is_some();
    let describe = |era: &Era| {
        let ruleset = match knows_the_game {
            true => Some(era.ruleset(game, &Runtime::default())?),
            false => era.engine(game)?,
        };
        let described = ruleset.map(|ruleset| ruleset.describe_setup(knows_the_game));
        Ok::<_, ReplayError>(described.transpose()?)
    };
    let left = describe(left).map_err(|cause| a.error(cause))?;
    let right = describe(right).map_err(|cause| b.error(cause))?;
    let both = left.zip(right);
    let found = both.map(|(left, right)| Differences::between(&left, &right, SIDES));
    Ok(found.filter(|found| !found.fields.is_empty()))
}

/// What a replay says of one tick.
struct RecordedTick {
    hash: StateHash,
    /// The entries of the turn that follows the tick, unless the replay ends with it.
    entries: Option<Vec<Entry>>,
    verdict: Option<Verdict>,
}

/// One of the two replays.
struct Side<'a> {
    file: &'a ReplayFile,
    reader: Reader<FileSource>,
    /// The last tick whose hash has been read, or the replay's first.
    tick: Tick,
    keyframes: BTreeSet<Tick>,
}

impl<'a> Side<'a> {
    fn open(file: &'a ReplayFile) -> Result<Self, FileError> {
        Ok(Self {
            file,
            reader: file.reader()?,
            tick: file.header().start,
            keyframes: BTreeSet::new(),
        })
    }

    /// Reads on to the next tick that is not before `first`.
    fn next_from(&mut self, first: Tick) -> Result<Option<RecordedTick>, FileError> {
        let failed = |cause| self.file.error(cause);
        while let Some(record) = self.reader.next_record().map_err(failed)? {
            let recorded = match record {
                Record::Turn(turn) => {
                    self.tick = Tick(turn.tick.0 - 1);
                    RecordedTick {
                        hash: turn.previous_hash,
                        entries: Some(turn.entries),
                        verdict: None,
                    }
                }
                Record::End(end) => {
                    self.tick = end.tick;
                    RecordedTick {
                        hash: end.hash,
                        entries: None,
                        verdict: end.verdict().cloned(),
                    }
                }
                Record::Keyframe(keyframe) => {
                    self.keyframes.insert(keyframe.tick);
                    continue;
                }
                Record::Upgrade(upgrade) => {
                    self.keyframes.insert(upgrade.keyframe.tick);
                    continue;
                }
                _ => continue,
            };
            if self.tick >= first {
                return Ok(Some(recorded));
            }
        }
        Ok(None)
    }
}

/// Reads both replays side by side, without simulating, for the first orders and hashes that differ.
fn compare_records([left, right]: &mut [Side; 2], game: &Game) -> Result<Diff, FileError> {
    let first = left.tick.max(right.tick);
    let mut last = None;
    let mut orders = None;
    let mut state = None;
    let mut results = None;
    loop {
        let (a, b) = match (left.next_from(first)?, right.next_from(first)?) {
            (Some(a), Some(b)) => (a, b),
            (None, None) => break,
            _ => continue,
        };
        let tick = left.tick;
        last = Some((tick, Some(a.hash).filter(|&hash| hash == b.hash)));
        let rules = || common_rules([left.reader.era(), right.reader.era()], game);
        if a.hash != b.hash {
            state.get_or_insert_with(|| StateDifference {
                tick,
                hashes: [a.hash, b.hash],
                reproduces: None,
                compared: None,
                is_playable: rules().is_some(),
            });
        }
        if state.is_none() && orders.is_none() {
            orders = compare_entries(tick.after(1), [a.entries, b.entries], rules);
        }
        if state.is_none() && a.verdict != b.verdict {
            results = Some((tick, [a.verdict, b.verdict]));
        }
    }
    let (last, last_hash) = last.ok_or(FileError::NoCommonTick)?;
    Ok(Diff {
        shared: first..=last,
        last_hash,
        last_ticks: [left.tick, right.tick],
        rules: None,
        setup: None,
        orders,
        state,
        results,
    })
}

/// The first `bad` tick, each side's next keyframe, and the next keyframe that both have.
fn candidates(bad: Tick, last: Tick, sides: &[Side; 2]) -> BTreeSet<Tick> {
    let [a, b] = sides.each_ref().map(|side| &side.keyframes);
    let of_both = a.range(bad..=last).find(|tick| b.contains(tick));
    let of_each = [a, b].map(|side| side.range(bad..=last).next());
    let ticks = of_each.into_iter().chain([of_both, Some(&bad)]);
    ticks.flatten().copied().collect()
}

fn compare_entries(
    tick: Tick,
    [a, b]: [Option<Vec<Entry>>; 2],
    rules: impl FnOnce() -> Option<Box<dyn Ruleset>>,
) -> Option<OrderDifference> {
    let mut turns = [a?, b?];
    // Sequence numbers don't count: a client that logs in anew numbers its orders from elsewhere.
    for entry in turns.iter_mut().flatten() {
        if let Entry::Order { sequence, .. } = entry {
            *sequence = 0;
        }
    }
    let [a, b] = turns;
    let index = (0..a.len().max(b.len())).find(|&index| a.get(index) != b.get(index))?;
    let rules = rules();
    Some(OrderDifference {
        tick,
        index,
        entries: [a, b].map(|entries| describe(entries.get(index), rules.as_deref())),
    })
}

fn describe(entry: Option<&Entry>, rules: Option<&dyn Ruleset>) -> Value {
    match entry {
        Some(Entry::Order { player, bytes, .. }) => {
            let order = rules
                .and_then(|rules| rules.describe_order(bytes).ok()?)
                .map_or_else(|| json!({ "bytes": bytes.len() }), |order| order.to_json());
            json!({ "player": player.0, "order": order })
        }
        Some(other) => json!({ "player": other.player().0, "forfeit": true }),
        None => Value::Null,
    }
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
