//! Systems, and the phases that they run in.

use std::fmt;
use std::sync::Arc;

use super::{Role, TableId, TableRef, TableType};
use crate::reflect::SmolStr;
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

type SystemFn = Arc<dyn Fn(&Context<'_>, &mut Commands<'_>) + Send + Sync>;
type TearDown = Arc<dyn Fn(&Context<'_>) + Send + Sync>;

/// A function that runs every tick, with what it reads and writes.
///
/// Keep all that changes in components and resources. What a closure captures is neither hashed
/// nor saved, and every world of the game shares it.
///
/// ```
/// use phalanx_sim::{Commands, Context, Game, Phase, State, System};
///
/// #[derive(Clone, State)]
/// struct Health(u32);
///
/// fn heal(context: &Context<'_>, commands: &mut Commands<'_>) {
///     commands.for_each_mut(&mut context.write::<Health>(), |_, _, health| health.0 += 1);
/// }
///
/// Game::builder("clinic", 1)
///     .component::<Health>("health")
///     .system(System::new("heal", Phase::Late, heal).writes::<Health>())
///     .build()?;
/// # Ok::<(), phalanx_sim::GameError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct System {
    pub(crate) name: SmolStr,
    pub(crate) phase: Phase,
    pub(crate) run: SystemFn,
    /// The tables that it names, each with whether it writes to it.
    declared: Vec<(TableRef, bool)>,
    /// `declared`, resolved when the game is built.
    uses: Vec<(TableId, bool)>,
    /// Whether it may use every table, and has final ids.
    pub(crate) is_exclusive: bool,
    pub(crate) set_up: Option<SystemFn>,
    pub(crate) tear_down: Option<TearDown>,
}

impl System {
    /// A system that may look at bodies, events and the setup, and give commands.
    pub fn new(
        name: &str,
        phase: Phase,
        run: impl Fn(&Context<'_>, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: SmolStr::new(name),
            phase,
            run: Arc::new(run),
            declared: Vec::new(),
            uses: Vec::new(),
            is_exclusive: false,
            set_up: None,
            tear_down: None,
        }
    }

    /// Runs once in a match, after the scenario's spawns and before tick 0 is hashed. It runs alone
    /// and may touch all state. A restored world has what it did, and doesn't run it again.
    pub fn set_up(
        mut self,
        set_up: impl Fn(&Context<'_>, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.set_up = Some(Arc::new(set_up));
        self
    }

    /// Runs when a world is dropped, in the reverse order of systems, with its last state to read.
    pub fn tear_down(mut self, tear_down: impl Fn(&Context<'_>) + Send + Sync + 'static) -> Self {
        self.tear_down = Some(Arc::new(tear_down));
        self
    }

    /// Lets it read and write all state. No other system runs beside it, and in any phase `spawn`
    /// gives it final ids.
    pub fn exclusive(mut self) -> Self {
        self.is_exclusive = true;
        self
    }

    /// Lets it read a component or resource.
    pub fn reads<T: 'static>(self) -> Self {
        self.using(TableRef::of::<T>(None), false)
    }

    /// Lets it read and write a component or resource.
    pub fn writes<T: 'static>(self) -> Self {
        self.using(TableRef::of::<T>(None), true)
    }

    /// Lets it read the component or resource with this id.
    pub fn reads_by_id(self, table: TableId) -> Self {
        self.using(TableRef::by_id(table), false)
    }

    /// Lets it read and write the component or resource with this id.
    pub fn writes_by_id(self, table: TableId) -> Self {
        self.using(TableRef::by_id(table), true)
    }

    fn using(mut self, table: TableRef, writes: bool) -> Self {
        self.declared.push((table, writes));
        self
    }

    pub(super) fn resolve(&mut self, tables: &[TableType]) -> Result<(), String> {
        for &(used, writes) in &self.declared {
            let Some(table) = used.resolve(tables, &[Role::Component, Role::Resource]) else {
                let system = self.name.clone();
                return Err(format!(
                    "the system {system} uses {used}, which is no component or resource"
                ));
            };
            self.uses.push((table, writes));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn may(&self, table: TableId, write: bool) -> bool {
        let mut uses = self.uses.iter();
        self.is_exclusive || uses.any(|&(used, writes)| used == table && (writes || !write))
    }

    /// Whether one of the two writes what the other uses.
    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        let mut uses = self.uses.iter();
        self.is_exclusive
            || other.is_exclusive
            || uses.any(|&(table, writes)| other.may(table, !writes))
    }
}

impl fmt::Debug for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "System({:?} in {:?})", self.name, self.phase)
    }
}
