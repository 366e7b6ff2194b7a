//! Reads two replays side by side, without simulating, for the first orders and hashes that differ.

use std::collections::BTreeSet;

use phalanx_protocol::Entry;
use phalanx_sim::{Game, StateHash, Tick, Verdict};
use serde_json::{Value, json};

use super::{Diff, OrderDifference, StateDifference};
use crate::{FileError, FileSource, Reader, Record, ReplayFile};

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
        while let Some(record) = self
            .reader
            .next_record()
            .map_err(|it| self.file.error(it))?
        {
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
                _ => continue,
            };
            if self.tick >= first {
                return Ok(Some(recorded));
            }
        }
        Ok(None)
    }
}

/// Gives what the records after the headers show, and the ticks at which to compare the states.
pub(super) fn compare_records(
    files: &[ReplayFile; 2],
    game: Option<&Game>,
) -> Result<(Diff, BTreeSet<Tick>), FileError> {
    let mut left = Side::open(&files[0])?;
    let mut right = Side::open(&files[1])?;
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
        if a.hash != b.hash {
            state.get_or_insert(StateDifference {
                tick,
                hashes: [a.hash, b.hash],
                reproduces: None,
                compared: None,
            });
        }
        if state.is_none() && orders.is_none() {
            orders = compare_entries(tick.after(1), [a.entries, b.entries], game);
        }
        if state.is_none() && a.verdict != b.verdict {
            results = Some((tick, [a.verdict, b.verdict]));
        }
    }
    let (last, last_hash) = last.ok_or(FileError::NoCommonTick)?;
    let keyframes = [&left.keyframes, &right.keyframes];
    let ticks = state
        .as_ref()
        .map(|it| candidates(it.tick, last, keyframes));
    let diff = Diff {
        shared: first..=last,
        last_hash,
        last_ticks: [left.tick, right.tick],
        rules: None,
        setup: None,
        orders,
        state,
        results,
    };
    Ok((diff, ticks.unwrap_or_default()))
}

/// The first `bad` tick, each side's next keyframe, and the next keyframe that both have.
fn candidates(bad: Tick, last: Tick, [a, b]: [&BTreeSet<Tick>; 2]) -> BTreeSet<Tick> {
    let of_both = a.range(bad..=last).find(|tick| b.contains(tick));
    let of_each = [a, b].map(|side| side.range(bad..=last).next());
    let ticks = of_each.into_iter().chain([of_both, Some(&bad)]);
    ticks.flatten().copied().collect()
}

fn compare_entries(
    tick: Tick,
    [a, b]: [Option<Vec<Entry>>; 2],
    game: Option<&Game>,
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
    Some(OrderDifference {
        tick,
        index,
        entries: [a, b].map(|entries| describe(entries.get(index), game)),
    })
}

fn describe(entry: Option<&Entry>, game: Option<&Game>) -> Value {
    match entry {
        Some(Entry::Order { player, bytes, .. }) => {
            let order = game
                .and_then(|game| game.describe_order(bytes).ok())
                .map_or_else(|| json!({ "bytes": bytes.len() }), |order| order.to_json());
            json!({ "player": player.0, "order": order })
        }
        Some(other) => json!({ "player": other.player().0, "forfeit": true }),
        None => Value::Null,
    }
}
