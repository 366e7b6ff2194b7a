//! Reads two replays side by side, without simulating, for the first orders and hashes that differ.

use std::collections::BTreeSet;

use phalanx_protocol::Entry;
use phalanx_replay::{Reader, Record};
use phalanx_sim::{StateHash, Tick, Verdict};

use crate::cli::failure::Failure;
use crate::cli::replay::file::{ReplayFile, Source};

pub(super) struct Parting {
    /// The first and the last tick of which both have a hash.
    pub shared: (Tick, Tick),
    /// The hash at the last, if they agree on it.
    pub last_hash: Option<StateHash>,
    pub last_ticks: [Tick; 2],
    /// Only those before the hashes differ, since players and bots react to what they see.
    pub orders: Option<Orders>,
    pub hashes: Option<(Tick, [StateHash; 2])>,
    /// Verdicts that differ on a tick whose hashes don't.
    pub results: Option<(Tick, [Option<Verdict>; 2])>,
    /// The first tick whose hashes differ, each side's next keyframe, and the next that both have.
    pub ticks_to_compare: Vec<Tick>,
}

/// The first entry that differs.
pub(super) struct Orders {
    pub tick: Tick,
    pub number: usize,
    pub entries: [Option<Entry>; 2],
}

/// A tick's hash, and the entries of the turn that follows it.
struct Moment {
    tick: Tick,
    hash: StateHash,
    entries: Option<Vec<Entry>>,
    verdict: Option<Verdict>,
}

struct Side<'a> {
    file: &'a ReplayFile,
    reader: Reader<Source>,
    last_tick: Tick,
    keyframes: BTreeSet<Tick>,
}

impl<'a> Side<'a> {
    fn of(file: &'a ReplayFile) -> Result<Self, Failure> {
        let reader = file.reader()?;
        Ok(Self {
            file,
            last_tick: reader.tick(),
            reader,
            keyframes: BTreeSet::new(),
        })
    }

    /// The next moment that is not before `tick`.
    fn next_from(&mut self, tick: Tick) -> Result<Option<Moment>, Failure> {
        while let Some(record) = self.reader.next_record().map_err(self.file.wrong())? {
            let verdict = match &record {
                Record::End(end) => end.verdict().cloned(),
                _ => None,
            };
            let (at, hash, entries) = match record {
                Record::Turn(turn) => (turn.tick.0 - 1, turn.previous_hash, Some(turn.entries)),
                Record::End(end) => (end.tick.0, end.hash, None),
                Record::Keyframe(keyframe) => {
                    self.keyframes.insert(keyframe.tick);
                    continue;
                }
                _ => continue,
            };
            self.last_tick = Tick(at);
            if self.last_tick >= tick {
                return Ok(Some(Moment {
                    tick: self.last_tick,
                    hash,
                    entries,
                    verdict,
                }));
            }
        }
        Ok(None)
    }
}

impl Parting {
    pub(super) fn of(files: &[ReplayFile; 2]) -> Result<Self, Failure> {
        let mut sides = [Side::of(&files[0])?, Side::of(&files[1])?];
        let first = sides[0].last_tick.max(sides[1].last_tick);
        let mut last = None;
        let mut orders = None;
        let mut hashes = None;
        let mut results = None;
        loop {
            let moments = [sides[0].next_from(first)?, sides[1].next_from(first)?];
            let [a, b] = match moments {
                [Some(a), Some(b)] => [a, b],
                [None, None] => break,
                _ => continue,
            };
            last = Some((a.tick, Some(a.hash).filter(|&hash| hash == b.hash)));
            if a.hash != b.hash {
                hashes.get_or_insert((a.tick, [a.hash, b.hash]));
            }
            if hashes.is_none() && orders.is_none() {
                orders = first_other_entry(&a, &b);
            }
            if hashes.is_none() && a.verdict != b.verdict {
                results = Some((a.tick, [a.verdict, b.verdict]));
            }
        }
        let Some((last, last_hash)) = last else {
            let cause = "the two replays have no tick in common";
            return Err(Failure::Usage(cause.to_owned()));
        };
        let keyframes = sides.each_ref().map(|side| &side.keyframes);
        Ok(Self {
            shared: (first, last),
            last_hash,
            last_ticks: sides.each_ref().map(|side| side.last_tick),
            orders,
            hashes,
            results,
            ticks_to_compare: hashes.map_or(Vec::new(), |it| candidates(it.0, last, keyframes)),
        })
    }
}

fn candidates(bad: Tick, last: Tick, [a, b]: [&BTreeSet<Tick>; 2]) -> Vec<Tick> {
    let of_both = a.range(bad..=last).find(|tick| b.contains(tick));
    let of_each = [a, b].map(|side| side.range(bad..=last).next());
    let ticks = of_each.into_iter().chain([of_both, Some(&bad)]);
    Vec::from_iter(BTreeSet::from_iter(ticks.flatten().copied()))
}

/// An order's number is no part of it: a client that logs in anew counts on from elsewhere.
fn first_other_entry(a: &Moment, b: &Moment) -> Option<Orders> {
    let left = a.entries.as_ref()?;
    let right = b.entries.as_ref()?;
    let unnumbered = |entry: Option<&Entry>| {
        let mut entry = entry.cloned();
        if let Some(Entry::Order { sequence, .. }) = &mut entry {
            *sequence = 0;
        }
        entry
    };
    let pairs = (0..left.len().max(right.len()))
        .map(|number| (number, [left, right].map(|it| unnumbered(it.get(number)))));
    let (number, entries) = { pairs }.find(|(_, [left, right])| left != right)?;
    Some(Orders {
        tick: a.tick.after(1),
        number,
        entries,
    })
}
