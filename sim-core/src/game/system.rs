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
    /// The crowd step, then systems in parallel.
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
    pub const fn is_parallel(self) -> bool {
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
