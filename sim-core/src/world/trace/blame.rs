//! Finds the first stage in which two traces part.
//!
//! Writes are plain to see. A flush applies the commands of several systems, and one system's
//! fault shifts the ids and goals of the others, so there the commands themselves decide.

use std::collections::BTreeMap;

use super::command::{Command, Verb};
use super::{Producer, Round, Stage, Trace};
use crate::game::{Rules, UNITS};
use crate::state::Value;
use crate::world::diff::divergences;
use crate::{Divergence, Entity};

/// The most fields of a flush that are traced back to commands.
const EXAMINED: usize = 100_000;

/// The fields of a body that come from its `Unit`.
const OF_UNIT: [&str; 4] = ["position", "radius", "kind", "player"];

/// Where two worlds first differed within a step.
// No part of the API: it is public only for the command line.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blame {
    /// The first stage that did not do the same in both.
    pub stage: Stage,
    /// By what means, if the stage is the game's code.
    pub effect: Option<Effect>,
    /// What differed right after it. An event's field starts with its name and its number in the
    /// step. `commands.N` is a command that was given in another order.
    pub differences: Vec<Divergence>,
}

/// How a game's code changes the world.
// No part of the API: it is public only for the command line.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// It wrote to a component or a resource.
    Write,
    /// It gave commands.
    Command,
    /// It emitted events.
    Event,
}

impl Trace {
    /// Compares the same step of two worlds of one game, giving at most `most` fields. Returns
    /// `None` if they ended with the same hash, events and verdict.
    pub fn compare(&self, other: &Self, most: usize) -> Option<Blame> {
        if self.ending == other.ending && self.events == other.events {
            return None;
        }
        let pair = Pair {
            traces: [self, other],
            rules: &self.game.0,
            most,
        };
        let mut blame = pair.in_rounds().unwrap_or_else(|| pair.at_the_end());
        blame.differences.truncate(most);
        Some(blame)
    }
}

struct Pair<'a> {
    traces: [&'a Trace; 2],
    rules: &'a Rules,
    most: usize,
}

type Rounds<'a> = [&'a Round; 2];
type Producers<'a> = [&'a Producer; 2];

impl Round {
    fn is_of_hooks(&self) -> bool {
        let first = self.producers.first();
        first.is_some_and(|producer| matches!(producer.stage, Stage::Hooks(_)))
    }

    fn stages(&self) -> impl Iterator<Item = Stage> {
        let producers = self.producers.iter().map(|producer| producer.stage);
        producers.chain([self.stage])
    }
}

impl Producer {
    fn count(&self, verb: Verb) -> usize {
        let commands = self.commands.iter();
        commands.filter(|command| command.verb == verb).count()
    }

    fn by_entity(&self) -> BTreeMap<Entity, Vec<Verb>> {
        let mut verbs = BTreeMap::<_, Vec<_>>::new();
        for command in &self.commands {
            verbs.entry(command.entity).or_default().push(command.verb);
        }
        verbs
    }
}

fn producers([left, right]: Rounds<'_>) -> impl Iterator<Item = Producers<'_>> {
    left.producers.iter().zip(&right.producers).map(Into::into)
}

fn blame(producer: &Producer, effect: Effect, differences: Vec<Divergence>) -> Blame {
    Blame {
        stage: producer.stage,
        effect: Some(effect),
        differences,
    }
}

impl Pair<'_> {
    fn in_rounds(&self) -> Option<Blame> {
        let [left, right] = self.traces;
        // Commands in another order may leave the same state, and still be told apart by hooks.
        let mut reordered = None;
        for rounds in left.rounds.iter().zip(&right.rounds).map(Rounds::from) {
            if !rounds.iter().any(|round| round.is_of_hooks()) {
                reordered = None;
            }
            let found = if rounds[0].stages().eq(rounds[1].stages()) {
                self.in_round(rounds)
            } else {
                Some(self.out_of_step(rounds))
            };
            match (found, reordered) {
                (Some(found), None) => return Some(found),
                (
                    Some(found),
                    Some(Blame {
                        stage,
                        effect,
                        differences,
                    }),
                ) => {
                    let differences = [differences, found.differences].concat();
                    return Some(Blame {
                        stage,
                        effect,
                        differences,
                    });
                }
                (None, earlier) => {
                    reordered = earlier.or_else(|| self.reordered(rounds, Command::is_structural));
                }
            }
        }
        reordered.filter(|_| left.rounds.len() != right.rounds.len())
    }

    /// Different code ran in the two, so only their last states can be compared.
    fn out_of_step(&self, [left, right]: Rounds<'_>) -> Blame {
        let parting = left.stages().zip(right.stages()).find(|(a, b)| a != b);
        let [ours, theirs] = self.traces.map(|trace| &trace.latest);
        Blame {
            stage: parting.map_or(left.stage, |(stage, _)| stage),
            effect: None,
            differences: ours.diff(theirs, self.rules, self.most),
        }
    }

    fn at_the_end(&self) -> Blame {
        let [left, right] = self.traces.map(|trace| {
            let (hash, verdict) = trace.ending.clone().unzip();
            let hash = hash.map_or(Value::Absent, |hash| Value::Text(hash.to_string()));
            let verdict = verdict.unwrap_or(Value::Absent);
            Value::Record(vec![("hash", hash), ("verdict", verdict)])
        });
        let is_hash = left.get("hash") != right.get("hash");
        Blame {
            stage: if is_hash { Stage::Hash } else { Stage::Verdict },
            effect: None,
            differences: divergences(None, &left, &right, self.most),
        }
    }

    fn in_round(&self, rounds: Rounds<'_>) -> Option<Blame> {
        let flushed = || rounds[0].after.diff(&rounds[1].after, self.rules, EXAMINED);
        for [left, right] in producers(rounds) {
            let written = left.after.diff(&right.after, self.rules, self.most);
            // One more spawn changes the ids that later systems get, and so what they write.
            if left.count(Verb::Spawn) != right.count(Verb::Spawn) {
                let mut found = commanded([left, right], flushed());
                found.differences.extend(written);
                return Some(found);
            }
            if !written.is_empty() {
                return Some(blame(left, Effect::Write, written));
            }
        }
        let flushed = flushed();
        if flushed.is_empty() {
            return self.emitter(rounds);
        }
        if let Some(culprit) =
            commander(rounds, &flushed).or_else(|| self.carrier(rounds, &flushed))
        {
            return Some(commanded(culprit, flushed));
        }
        let is_no_event = |command: &Command| !matches!(command.verb, Verb::Emit(_));
        let mut found = self.reordered(rounds, is_no_event).unwrap_or(Blame {
            stage: rounds[0].stage,
            effect: None,
            differences: Vec::new(),
        });
        found.differences.extend(flushed);
        Some(found)
    }

    /// The first whose events differ. Each one's follow those of the one before.
    fn emitter(&self, rounds: Rounds<'_>) -> Option<Blame> {
        let mut ends = rounds.map(|round| round.events_before.clone());
        producers(rounds).find_map(|producers| {
            let [left, right] = [0, 1].map(|side| {
                let tables = (0..).zip(&self.rules.tables).zip(&mut ends[side]);
                let lists = tables.map(|((table, known), end)| {
                    *end += producers[side].count(Verb::Emit(table));
                    let events = &self.traces[side].events[usize::from(table)];
                    (known.name, Value::List(events[..*end].to_vec()))
                });
                Value::Record(lists.collect())
            });
            let found = divergences(None, &left, &right, self.most);
            (!found.is_empty()).then(|| blame(producers[0], Effect::Event, found))
        })
    }

    /// The one whose `add` or `spawn` brought a component that differs.
    fn carrier<'a>(&self, rounds: Rounds<'a>, flushed: &[Divergence]) -> Option<Producers<'a>> {
        let mut history = BTreeMap::<Entity, Vec<(Verb, Producers<'a>)>>::new();
        for producers in producers(rounds) {
            for command in &producers[0].commands {
                let commands = history.entry(command.entity).or_default();
                commands.push((command.verb, producers));
            }
        }
        flushed.iter().find_map(|found| {
            let commands = history.get(&found.entity?)?;
            let table = self.table_of(&found.field)?;
            let removal = commands.iter().rposition(|c| c.0 == Verb::Remove(table));
            let first = |verb| {
                commands[removal.unwrap_or(0)..]
                    .iter()
                    .find(|c| c.0 == verb)
            };
            Some(first(Verb::Add(table)).or_else(|| first(Verb::Spawn))?.1)
        })
    }

    /// The component that a command could have carried to a field.
    fn table_of(&self, field: &str) -> Option<u16> {
        let is_in = |name: &str| {
            let rest = field.strip_prefix(name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let own = self.rules.tables.iter().position(|known| is_in(known.name));
        let is_unit = field == "alive" || OF_UNIT.into_iter().any(is_in);
        own.map(|table| table as u16).or(is_unit.then_some(UNITS))
    }

    /// The first whose commands differ in any way, among those that pass a test.
    fn reordered(&self, rounds: Rounds<'_>, test: fn(&Command) -> bool) -> Option<Blame> {
        producers(rounds).find_map(|producers| {
            let [left, right] = producers.map(|producer| {
                let numbered = producer.commands.iter().enumerate();
                Vec::from_iter(numbered.filter(|(_, command)| test(command)))
            });
            let sides = (0..left.len().max(right.len()))
                .map(|place| [left.get(place), right.get(place)])
                .find(|[ours, theirs]| ours.map(|c| c.1) != theirs.map(|c| c.1))?;
            let (number, command) = sides[0].or(sides[1])?;
            let [left, right] = sides
                .map(|side| side.map_or(Value::Absent, |c| Value::Text(c.1.describe(self.rules))));
            let found = Divergence {
                entity: Some(command.entity),
                field: format!("commands.{number}"),
                left,
                right,
            };
            Some(blame(producers[0], Effect::Command, vec![found]))
        })
    }
}

/// The first that gave other commands to an entity that differs.
fn commander<'a>(rounds: Rounds<'a>, flushed: &[Divergence]) -> Option<Producers<'a>> {
    producers(rounds).find(|producers| {
        let [left, right] = producers.map(Producer::by_entity);
        let mut entities = flushed.iter().filter_map(|found| found.entity);
        entities.any(|entity| left.get(&entity) != right.get(&entity))
    })
}

/// Puts first the entities that the culprit treated differently, and then the others that it named.
fn commanded(culprit: Producers<'_>, mut flushed: Vec<Divergence>) -> Blame {
    let [left, right] = culprit.map(Producer::by_entity);
    flushed.sort_by_key(|found| match found.entity {
        Some(entity) if left.get(&entity) != right.get(&entity) => 0,
        Some(entity) if left.contains_key(&entity) => 1,
        _ => 2,
    });
    blame(culprit[0], Effect::Command, flushed)
}
