//! A record of what each stage of a step did, for telling which of them made two worlds differ.
//!
//! It is taken while the step runs. Running the step again would not do, since a fault that comes
//! from a clock, a hash map's seed or a hidden counter need not recur.

mod blame;
mod command;
mod stage;
mod still;

use std::sync::{Arc, Mutex};

pub use blame::{Blame, Effect};
use command::Command;
pub use stage::Stage;
use still::Still;

use super::{Core, World};
use crate::commands::Buffer;
use crate::entity::{Allocator, lock};
use crate::setup::{Setup, SetupError};
use crate::state::Value;
use crate::{Game, Runtime, StateHash, System};

/// What each stage of a world's last step wrote, commanded and emitted.
///
/// ```
/// use std::sync::Arc;
///
/// use phalanx_sim::setup::{Map, Setup};
/// use phalanx_sim::{Fx, Game, Phase, Runtime, Stage, State, System, World};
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
/// let blame = left.trace().unwrap().compare(right.trace().unwrap(), 10).unwrap();
/// assert_eq!((blame.stage, &*blame.differences[0].field), (Stage::System("blow"), "wind"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
// No part of the API: it is public only for the command line.
#[doc(hidden)]
pub struct Trace {
    game: Game,
    rounds: Vec<Round>,
    /// Those that have run since the last round.
    producers: Vec<Producer>,
    /// The state as last seen.
    latest: Still,
    /// By table.
    events: Vec<Vec<Value>>,
    /// The hash and the verdict, once the step is over.
    ending: Option<(StateHash, Value)>,
    under_way: Stage,
    /// The systems that have begun and not returned.
    running: Mutex<Vec<&'static str>>,
    /// What is going to run alone.
    alone: Stage,
    set_ups: usize,
    most_lanes: usize,
}

/// A flush with all that fed it, or a stage of the engine's own.
struct Round {
    producers: Vec<Producer>,
    stage: Stage,
    after: Still,
    /// How many events each table had before it.
    events_before: Vec<usize>,
}

/// Some of a game's code that has run.
struct Producer {
    stage: Stage,
    /// With its writes and those of the earlier ones, but none of their commands.
    after: Still,
    commands: Vec<Command>,
}

impl World {
    /// Like [`new`](Self::new), and [traced](Self::start_tracing) from its set-up on.
    ///
    /// # Errors
    /// The same.
    // No part of the API: it is public only for the command line.
    #[doc(hidden)]
    pub fn new_traced(
        game: &Game,
        setup: Arc<Setup>,
        runtime: &Runtime,
    ) -> Result<Self, SetupError> {
        let mut world = Self::empty(game, setup, runtime)?;
        world.attach_trace();
        world.start()
    }

    /// Has every further step leave a [`Trace`]. That changes no hash, but makes steps slower.
    // No part of the API: it is public only for the command line.
    #[doc(hidden)]
    pub fn start_tracing(&mut self) {
        self.attach_trace();
        self.open_trace();
        self.close_trace();
    }

    /// Of the last step, if the world is traced. It outlasts a panic in that step.
    // No part of the API: it is public only for the command line.
    #[doc(hidden)]
    pub fn trace(&self) -> Option<&Trace> {
        self.schedule.trace.as_deref()
    }

    fn attach_trace(&mut self) {
        self.schedule.trace = Some(Box::new(Trace::new(&self.core, &self.allocator)));
    }

    pub(super) fn open_trace(&mut self) {
        if let Some(trace) = &mut self.schedule.trace {
            trace.open(&self.core, &self.allocator);
        }
    }

    /// Marks the start of one of the engine's stages.
    pub(super) fn begin_stage(&mut self, stage: Stage) {
        if let Some(trace) = &mut self.schedule.trace {
            trace.begin(stage);
        }
    }

    pub(super) fn end_stage(&mut self) {
        if let Some(trace) = &mut self.schedule.trace {
            trace.end_round(&self.core, &self.allocator);
        }
    }

    pub(super) fn close_trace(&mut self) {
        if self.schedule.trace.is_some() {
            self.begin_stage(Stage::Verdict);
            let ending = (self.hash, Value::of(&self.verdict()));
            if let Some(trace) = &mut self.schedule.trace {
                trace.ending = Some(ending);
            }
        }
    }
}

impl Trace {
    /// Where the step panicked, if it did.
    pub fn panicked_in(&self) -> Option<Stage> {
        let system = lock(&self.running).first().copied().map(Stage::System);
        self.ending
            .is_none()
            .then(|| system.unwrap_or(self.under_way))
    }

    /// Whether some [`for_each`](crate::Commands::for_each) had enough entities to be cut into
    /// pieces that threads can share.
    pub fn has_split_work(&self) -> bool {
        self.most_lanes > 1
    }

    fn new(core: &Core, allocator: &Allocator) -> Self {
        Self {
            game: core.game.clone(),
            rounds: Vec::new(),
            producers: Vec::new(),
            latest: Still::of(core, allocator, None),
            events: vec![Vec::new(); core.tables.len()],
            ending: None,
            under_way: Stage::Placement,
            running: Mutex::default(),
            alone: Stage::Placement,
            set_ups: 0,
            most_lanes: 0,
        }
    }

    fn open(&mut self, core: &Core, allocator: &Allocator) {
        self.rounds.clear();
        self.events.iter_mut().for_each(Vec::clear);
        self.ending = None;
        self.most_lanes = 0;
        self.begin(Stage::Start);
        self.end_round(core, allocator);
    }

    pub(super) fn begin(&mut self, stage: Stage) {
        self.under_way = stage;
    }

    pub(super) fn announce(&mut self, stage: Stage) {
        self.alone = stage;
    }

    /// Set-ups run in the order of their systems.
    pub(super) fn announce_set_up(&mut self) {
        let systems = self.game.0.systems.iter();
        let next = systems
            .filter(|system| system.set_up.is_some())
            .nth(self.set_ups);
        self.alone = next.map_or(self.alone, |system| Stage::SetUp(system.name));
        self.set_ups += 1;
    }

    pub(super) fn begin_alone(&mut self) {
        self.begin(self.alone);
    }

    /// Notes what has just run alone.
    pub(super) fn ran_alone(&mut self, core: &Core, buffer: &Buffer) {
        self.latest.renew_tables(core, |_| true);
        // The hooks of several components fill one buffer in turn.
        let given = self.producers.iter().map(|p| p.commands.len()).sum();
        self.add_producer(self.under_way, buffer, given);
    }

    pub(super) fn system_begins(&self, system: &System) {
        lock(&self.running).push(system.name);
    }

    pub(super) fn system_returns(&self, system: &System) {
        lock(&self.running).retain(|&name| name != system.name);
    }

    /// Of systems that ran at once, only one may write a table. So each one's writes are known.
    pub(super) fn ran_system(&mut self, system: &System, core: &Core, buffer: &Buffer) {
        self.latest
            .renew_tables(core, |table| system.may(table.id, true));
        self.add_producer(Stage::System(system.name), buffer, 0);
    }

    fn add_producer(&mut self, stage: Stage, buffer: &Buffer, skipped: usize) {
        self.most_lanes = self.most_lanes.max(command::most_lanes(buffer));
        self.producers.push(Producer {
            stage,
            after: self.latest.clone(),
            commands: command::listed(buffer).split_off(skipped),
        });
    }

    /// Gives the commands the ids that the flush is about to assign.
    pub(super) fn begin_flush(&mut self, core: &Core, allocator: &Allocator) {
        self.begin(Stage::Flush);
        let mut lists: Vec<_> = self.producers.iter_mut().map(|p| &mut p.commands).collect();
        command::assign_ids(&mut lists, allocator, core.setup.max_entities);
    }

    pub(super) fn end_round(&mut self, core: &Core, allocator: &Allocator) {
        let is_idle = |producer: &Producer| producer.commands.is_empty();
        if self.under_way != Stage::Flush || !self.producers.iter().all(is_idle) {
            self.latest = Still::of(core, allocator, Some(&self.latest));
        }
        let events_before = self.events.iter().map(Vec::len).collect();
        for (seen, table) in self.events.iter_mut().zip(&core.tables) {
            seen.extend((seen.len()..).map_while(|number| table.event(number)));
        }
        self.rounds.push(Round {
            producers: std::mem::take(&mut self.producers),
            stage: self.under_way,
            after: self.latest.clone(),
            events_before,
        });
    }
}

impl std::fmt::Debug for Trace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Trace({} rounds)", self.rounds.len())
    }
}
