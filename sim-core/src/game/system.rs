//! Systems, and the phases that they run in.

use std::any::{TypeId, type_name};

use crate::{Commands, Context};

/// The parts of a tick, in order. Commands are flushed after each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// The turn's orders, then systems in parallel.
    Early,
    /// Systems on one thread.
    Script,
    /// The crowd step, the callbacks for contacts, then systems in parallel.
    Collision,
    /// Systems in parallel: weapons, production.
    Late,
    /// Systems on one thread: despawns.
    Cleanup,
}

impl Phase {
    /// All five, in order.
    pub const ALL: [Self; 5] = [
        Self::Early,
        Self::Script,
        Self::Collision,
        Self::Late,
        Self::Cleanup,
    ];

    /// Whether systems that share nothing run at once, and `spawn` gives provisional ids.
    pub(crate) const fn is_parallel(self) -> bool {
        !matches!(self, Self::Script | Self::Cleanup)
    }
}

pub(crate) type Run = fn(&Context<'_>, &mut Commands<'_>);

/// A function that runs every tick, with what it reads and writes.
///
/// It is a plain function so that it can keep nothing outside the state.
#[derive(Clone, Debug)]
#[must_use]
pub struct System {
    pub(crate) name: &'static str,
    pub(crate) phase: Phase,
    pub(crate) run: Run,
    pub(crate) uses: Vec<Use>,
    pub(crate) set_up: Option<Run>,
    pub(crate) tear_down: Option<fn(&Context<'_>)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub id: TypeId,
    pub type_name: &'static str,
    pub writes: bool,
}

impl System {
    /// A system that may look at bodies, events and the setup, and give commands.
    pub fn new(name: &'static str, phase: Phase, run: fn(&Context<'_>, &mut Commands<'_>)) -> Self {
        Self {
            name,
            phase,
            run,
            uses: Vec::new(),
            set_up: None,
            tear_down: None,
        }
    }

    /// Runs once in a match, after the scenario's spawns and before tick 0 is hashed. It runs alone
    /// and may touch all state. A restored world has what it did, and doesn't run it again.
    pub fn set_up(self, set_up: fn(&Context<'_>, &mut Commands<'_>)) -> Self {
        Self {
            set_up: Some(set_up),
            ..self
        }
    }

    /// Runs when a world is dropped, in the reverse order of systems, with its last state to read.
    pub fn tear_down(self, tear_down: fn(&Context<'_>)) -> Self {
        Self {
            tear_down: Some(tear_down),
            ..self
        }
    }

    /// Lets it read a component or resource.
    pub fn reads<T: 'static>(self) -> Self {
        self.using::<T>(false)
    }

    /// Lets it read and write a component or resource.
    pub fn writes<T: 'static>(self) -> Self {
        self.using::<T>(true)
    }

    fn using<T: 'static>(mut self, writes: bool) -> Self {
        self.uses.push(Use {
            id: TypeId::of::<T>(),
            type_name: type_name::<T>(),
            writes,
        });
        self
    }

    pub(crate) fn may(&self, id: TypeId, write: bool) -> bool {
        self.uses
            .iter()
            .any(|used| used.id == id && (used.writes || !write))
    }

    /// Whether one of the two writes what the other uses.
    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        self.uses
            .iter()
            .any(|used| other.may(used.id, !used.writes))
    }
}
