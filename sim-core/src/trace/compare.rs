//! Finds the first stage in which two traces part.
//!
//! Writes are plain to see. A flush applies the commands of several systems, and one system's
//! fault shifts the ids and goals of the others, so there the commands themselves decide.

use std::collections::BTreeMap;

use super::command::{Command, Verb};
use super::{Producer, Span, Stage, Trace};
use crate::game::{Registry, TableId, UNITS};
use crate::state::Value;
use crate::world::divergences;
use crate::{Divergence, Entity};

/// The most fields of a flush that are traced back to commands.
const EXAMINED: usize = 100_000;

/// The fields of a body that come from its `Unit`.
const OF_UNIT: [&str; 4] = ["position", "radius", "kind", "player"];

/// Where two worlds first differed within a step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FirstDivergence {
    /// The first stage that did not do the same in both.
    pub stage: Stage,
    /// By what means, if the stage is the game's code.
    pub effect: Option<Effect>,
    /// What differed right after it. An event's field starts with its name and its number in the
    /// step. `commands.N` is a command that was given in another order.
    pub differences: Vec<Divergence>,
}

/// How a game's code changes the world.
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
    pub fn compare(&self, other: &Self, most: usize) -> Option<FirstDivergence> {
        if self.ending == other.ending && self.events == other.events {
            return None;
        }
        let pair = Pair {
            traces: [self, other],
            registry: &self.latest.game.0,
            most,
        };
        let mut found = pair.in_spans().unwrap_or_else(|| pair.at_the_end());
        found.differences.truncate(most);
        Some(found)
    }
}

struct Pair<'a> {
    traces: [&'a Trace; 2],
    registry: &'a Registry,
    most: usize,
}

type Spans<'a> = [&'a Span; 2];
type Producers<'a> = [&'a Producer; 2];

impl Span {
    fn is_of_hooks(&self) -> bool {
        let first = self.producers.first();
        first.is_some_and(|producer| matches!(producer.stage, Stage::Hooks(_)))
    }

    fn stages(&self) -> impl Iterator<Item = Stage> {
        let producers = self.producers.iter().map(|producer| producer.stage.clone());
        producers.chain([self.stage.clone()])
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

fn producers([left, right]: Spans<'_>) -> impl Iterator<Item = Producers<'_>> {
    left.producers.iter().zip(&right.producers).map(Into::into)
}

fn caused_by(producer: &Producer, effect: Effect, differences: Vec<Divergence>) -> FirstDivergence {
    FirstDivergence {
        stage: producer.stage.clone(),
        effect: Some(effect),
        differences,
    }
}

/// A divergence that no write, command or event explains.
fn seen_after(stage: Stage, differences: Vec<Divergence>) -> FirstDivergence {
    FirstDivergence {
        stage,
        effect: None,
        differences,
    }
}

impl Pair<'_> {
    fn in_spans(&self) -> Option<FirstDivergence> {
        let [left, right] = self.traces;
        // Commands in another order may leave the same state, and still be told apart by hooks.
        let mut reordered: Option<FirstDivergence> = None;
        for spans in left.spans.iter().zip(&right.spans).map(Spans::from) {
            if !spans.iter().any(|span| span.is_of_hooks()) {
                reordered = None;
            }
            let found = if spans[0].stages().eq(spans[1].stages()) {
                self.in_span(spans)
            } else {
                Some(self.out_of_step(spans))
            };
            if let Some(found) = found {
                let Some(mut cause) = reordered else {
                    return Some(found);
                };
                cause.differences.extend(found.differences);
                return Some(cause);
            }
            reordered = reordered.or_else(|| self.reordered(spans, Command::is_structural));
        }
        reordered.filter(|_| left.spans.len() != right.spans.len())
    }

    /// Different code ran in the two, so only their last states can be compared.
    fn out_of_step(&self, [left, right]: Spans<'_>) -> FirstDivergence {
        let parting = left.stages().zip(right.stages()).find(|(a, b)| a != b);
        let [ours, theirs] = self.traces.map(|trace| &trace.latest);
        let stage = parting.map_or(left.stage.clone(), |(stage, _)| stage);
        seen_after(stage, ours.diff(theirs, self.most))
    }

    fn at_the_end(&self) -> FirstDivergence {
        let [left, right] = self.traces.map(|trace| {
            let (hash, verdict) = trace.ending.clone().unzip();
            let hash = hash.map_or(Value::Absent, |hash| Value::Text(hash.to_string()));
            let verdict = verdict.unwrap_or(Value::Absent);
            Value::record([("hash", hash), ("verdict", verdict)])
        });
        let is_hash = left.get("hash") != right.get("hash");
        let stage = if is_hash { Stage::Hash } else { Stage::Verdict };
        seen_after(stage, divergences(None, &left, &right, self.most))
    }

    fn in_span(&self, spans: Spans<'_>) -> Option<FirstDivergence> {
        let flushed = || spans[0].after.diff(&spans[1].after, EXAMINED);
        for [left, right] in producers(spans) {
            let written = left.after.diff(&right.after, self.most);
            // One more spawn changes the ids that later systems get, and so what they write.
            if left.count(Verb::Spawn) != right.count(Verb::Spawn) {
                let mut found = commanded([left, right], flushed());
                found.differences.extend(written);
                return Some(found);
            }
            if !written.is_empty() {
                return Some(caused_by(left, Effect::Write, written));
            }
        }
        let flushed = flushed();
        if flushed.is_empty() {
            return self.emitter(spans);
        }
        let culprit = commander(spans, &flushed).or_else(|| self.carrier(spans, &flushed));
        if let Some(culprit) = culprit {
            return Some(commanded(culprit, flushed));
        }
        let is_no_event = |command: &Command| !matches!(command.verb, Verb::Emit(_));
        let reordered = self.reordered(spans, is_no_event);
        let mut found = reordered.unwrap_or(seen_after(spans[0].stage.clone(), Vec::new()));
        found.differences.extend(flushed);
        Some(found)
    }

    /// The first producer whose events differ. Each one's events follow those of the one before.
    fn emitter(&self, spans: Spans<'_>) -> Option<FirstDivergence> {
        let mut ends = spans.map(|span| span.events_before.clone());
        producers(spans).find_map(|producers| {
            let [left, right] = [0, 1].map(|side| {
                let tables = self.registry.tables.iter().zip(&mut ends[side]);
                let lists = tables.map(|(known, end)| {
                    *end += producers[side].count(Verb::Emit(known.id));
                    let events = &self.traces[side].events[known.id.index()];
                    (known.name.clone(), Value::List(events[..*end].to_vec()))
                });
                Value::Record(lists.collect())
            });
            let found = divergences(None, &left, &right, self.most);
            (!found.is_empty()).then(|| caused_by(producers[0], Effect::Event, found))
        })
    }

    /// The producer whose `add` or `spawn` brought a component that differs.
    fn carrier<'a>(&self, spans: Spans<'a>, flushed: &[Divergence]) -> Option<Producers<'a>> {
        let mut history = BTreeMap::<Entity, Vec<(Verb, Producers<'a>)>>::new();
        for producers in producers(spans) {
            for command in &producers[0].commands {
                let commands = history.entry(command.entity).or_default();
                commands.push((command.verb, producers));
            }
        }
        flushed.iter().find_map(|found| {
            let commands = history.get(&found.entity?)?;
            let table = self.table_of(&found.field)?;
            let removal = commands.iter().rposition(|c| c.0 == Verb::Remove(table));
            let since_removal = &commands[removal.unwrap_or(0)..];
            let first = |verb| since_removal.iter().find(|c| c.0 == verb);
            Some(first(Verb::Add(table)).or_else(|| first(Verb::Spawn))?.1)
        })
    }

    /// The component that a command could have carried to a field.
    fn table_of(&self, field: &str) -> Option<TableId> {
        let is_in = |name: &str| {
            let rest = field.strip_prefix(name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let own = self.registry.tables.iter().find(|known| is_in(&known.name));
        let is_unit = field == "alive" || OF_UNIT.into_iter().any(is_in);
        own.map(|known| known.id).or(is_unit.then_some(UNITS))
    }

    /// The first producer whose commands differ in any way, among the commands that pass a test.
    fn reordered(&self, spans: Spans<'_>, test: fn(&Command) -> bool) -> Option<FirstDivergence> {
        producers(spans).find_map(|producers| {
            let [left, right] = producers.map(|producer| {
                let numbered = producer.commands.iter().enumerate();
                Vec::from_iter(numbered.filter(|(_, command)| test(command)))
            });
            let sides = (0..left.len().max(right.len()))
                .map(|index| [left.get(index), right.get(index)])
                .find(|[ours, theirs]| ours.map(|c| c.1) != theirs.map(|c| c.1))?;
            let (number, command) = sides[0].or(sides[1])?;
            let [left, right] = sides.map(|side| {
                side.map_or(Value::Absent, |c| Value::Text(c.1.describe(self.registry)))
            });
            let found = Divergence {
                entity: Some(command.entity),
                field: format!("commands.{number}"),
                left,
                right,
            };
            Some(caused_by(producers[0], Effect::Command, vec![found]))
        })
    }
}

/// The first producer that gave other commands to an entity that differs.
fn commander<'a>(spans: Spans<'a>, flushed: &[Divergence]) -> Option<Producers<'a>> {
    producers(spans).find(|producers| {
        let [left, right] = producers.map(Producer::by_entity);
        let mut entities = flushed.iter().filter_map(|found| found.entity);
        entities.any(|entity| left.get(&entity) != right.get(&entity))
    })
}

/// Puts first the entities that the culprit treated differently, and then the others that it named.
fn commanded(culprit: Producers<'_>, mut flushed: Vec<Divergence>) -> FirstDivergence {
    let [left, right] = culprit.map(Producer::by_entity);
    flushed.sort_by_key(|found| match found.entity {
        Some(entity) if left.get(&entity) != right.get(&entity) => 0,
        Some(entity) if left.contains_key(&entity) => 1,
        _ => 2,
    });
    caused_by(culprit[0], Effect::Command, flushed)
}
