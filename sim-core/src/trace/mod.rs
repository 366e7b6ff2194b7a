//! A record of what each stage of a step did, for telling which of them made two worlds differ.
//!
//! [`World::start_tracing`](crate::World::start_tracing) turns it on, and [`Trace::compare`] finds the
//! first stage that differed.
//!
//! A trace is taken while the step runs. Running the step again would not do, since a fault that comes
//! from a clock, a hash map's seed or a hidden counter need not recur.

mod command;
mod compare;
mod stage;

use std::collections::BTreeMap;
use std::sync::Mutex;

use command::{Command, Verb};
pub use compare::{Effect, FirstDivergence};
pub use stage::Stage;

use crate::commands::{Buffer, Op};
use crate::entity::{Allocator, lock};
use crate::reflect::SmolStr;
use crate::state::Value;
use crate::world::{Core, SharedState};
use crate::{Entity, StateHash, System};

/// What each stage of a world's last step wrote, commanded and emitted.
///
/// ```
/// use std::sync::Arc;
///
/// use phalanx_sim::setup::{Map, Setup};
/// use phalanx_sim::trace::Stage;
/// use phalanx_sim::{Fx, Game, Phase, Runtime, State, System, World};
///
/// #[derive(Clone, Default, State)]
/// struct Wind(u32);
///
/// static GUSTS: std::sync::Mutex<u32> = std::sync::Mutex::new(0);
/// let blow = System::new("blow", Phase::Late, |context, _| {
///     *GUSTS.lock().unwrap() += 1;
///     context.resource_mut::<Wind>().0 = *GUSTS.lock().unwrap();
/// });
/// let game = Game::builder("windy", 1).resource::<Wind>("wind");
/// let game = game.system(blow.writes::<Wind>()).build()?;
/// let setup = Arc::new(Setup::new(Map::open(8, 8, Fx::ONE)?));
///
/// let [left, right] = [(); 2].map(|()| {
///     let mut world = World::new_traced(&game, setup.clone(), &Runtime::default()).unwrap();
///     world.step(&[]);
///     world
/// });
/// let found = left.trace().unwrap().compare(right.trace().unwrap(), 10).unwrap();
/// assert_eq!((found.stage, &*found.differences[0].field), (Stage::System("blow".into()), "wind"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Trace {
    spans: Vec<Span>,
    /// The producers that have run since the last span.
    producers: Vec<Producer>,
    /// The state as last seen.
    latest: SharedState,
    /// The step's events so far, by table.
    events: Vec<Vec<Value>>,
    /// The hash and the verdict, once the step is over.
    pub(crate) ending: Option<(StateHash, Value)>,
    under_way: Stage,
    /// The systems that have begun and not returned.
    running: Mutex<Vec<SmolStr>>,
    has_split_work: bool,
}

/// A flush with all that fed it, or a stage of the engine's own.
struct Span {
    producers: Vec<Producer>,
    stage: Stage,
    after: SharedState,
    /// How many events each table had before it.
    events_before: Vec<usize>,
}

/// Some of a game's code that has run.
struct Producer {
    stage: Stage,
    /// The state with its writes and those of the earlier producers, but none of their commands.
    after: SharedState,
    commands: Vec<Command>,
}

impl Trace {
    /// Where the step panicked, if it did.
    pub fn panicked_in(&self) -> Option<Stage> {
        let system = lock(&self.running).first().cloned().map(Stage::System);
        self.ending
            .is_none()
            .then(|| system.unwrap_or_else(|| self.under_way.clone()))
    }

    /// Whether some [`for_each`](crate::Commands::for_each) had enough entities to be cut into
    /// pieces that threads can share.
    pub fn has_split_work(&self) -> bool {
        self.has_split_work
    }

    pub(crate) fn new(core: &Core, allocator: &Allocator) -> Self {
        Self {
            spans: Vec::new(),
            producers: Vec::new(),
            latest: SharedState::of(core, allocator, None),
            events: vec![Vec::new(); core.tables.len()],
            ending: None,
            under_way: Stage::Placement,
            running: Mutex::default(),
            has_split_work: false,
        }
    }

    pub(crate) fn open(&mut self, core: &Core, allocator: &Allocator) {
        self.spans.clear();
        self.events.iter_mut().for_each(Vec::clear);
        self.ending = None;
        self.has_split_work = false;
        self.begin(Stage::Start);
        self.end_round(core, allocator);
    }

    pub(crate) fn begin(&mut self, stage: Stage) {
        self.under_way = stage;
    }

    /// Notes what has just run alone.
    pub(crate) fn ran_alone(&mut self, core: &Core, buffer: &Buffer) {
        self.latest.renew_tables(core, |_| true);
        // The hooks of several components fill one buffer in turn.
        let given = self.producers.iter().map(|p| p.commands.len()).sum();
        self.add_producer(self.under_way.clone(), buffer, given);
    }

    /// Runs a system. If it panics, it stays on the list of those that are running.
    pub(crate) fn watch(&self, system: &System, run: impl FnOnce()) {
        lock(&self.running).push(system.name.clone());
        run();
        lock(&self.running).retain(|name| *name != system.name);
    }

    /// Of systems that ran at once, only one may write a table. So each one's writes are known.
    pub(crate) fn ran_system(&mut self, system: &System, core: &Core, buffer: &Buffer) {
        self.latest
            .renew_tables(core, |table| system.may(table, true));
        self.add_producer(Stage::System(system.name.clone()), buffer, 0);
    }

    fn add_producer(&mut self, stage: Stage, buffer: &Buffer, skipped: usize) {
        self.has_split_work |= buffer.ops.iter().any(|op| matches!(op, Op::Fork(2..)));
        self.producers.push(Producer {
            stage,
            after: self.latest.clone(),
            commands: command::listed(buffer).split_off(skipped),
        });
    }

    /// Gives the commands the ids that the flush is about to assign.
    pub(crate) fn begin_flush(&mut self, core: &Core, allocator: &Allocator) {
        self.begin(Stage::Flush);
        let mut allocator = allocator.clone();
        let mut ids = BTreeMap::new();
        for command in self.producers.iter().flat_map(|p| &p.commands) {
            if command.verb == Verb::Spawn && command.entity.is_provisional() {
                let id = allocator.reserve(core.setup.max_entities);
                ids.insert(command.entity, id.unwrap_or(Entity::NONE));
            }
        }
        for command in self.producers.iter_mut().flat_map(|p| &mut p.commands) {
            command.entity = *ids.get(&command.entity).unwrap_or(&command.entity);
        }
    }

    pub(crate) fn end_round(&mut self, core: &Core, allocator: &Allocator) {
        let is_idle = |producer: &Producer| producer.commands.is_empty();
        if self.under_way != Stage::Flush || !self.producers.iter().all(is_idle) {
            self.latest = SharedState::of(core, allocator, Some(&self.latest));
        }
        let events_before = self.events.iter().map(Vec::len).collect();
        for (seen, table) in self.events.iter_mut().zip(&core.tables) {
            seen.extend((seen.len()..).map_while(|number| table.event(number)));
        }
        self.spans.push(Span {
            producers: std::mem::take(&mut self.producers),
            stage: self.under_way.clone(),
            after: self.latest.clone(),
            events_before,
        });
    }
}

impl std::fmt::Debug for Trace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Trace({} spans)", self.spans.len())
    }
}
