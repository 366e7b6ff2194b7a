//! Registers the parts of a game.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Bot, BotType, FieldType, Game, Registry, SectionType, System, Verdict};
use crate::entity::TableIndex;
use crate::reflect::SmolStr;
use crate::schema::TypeInfo;
use crate::setup::{Field, Scope, Section, Setup};
use crate::state::{Value, decode, encode};
use crate::{Collider, Commands, Contact, Context, PlayerId, Unit, limits};

/// The names that every dump record has already.
const DUMPED: [&str; 8] = ["tick", "id", "player", "kind", "x", "y", "radius", "active"];

type Deferred = Box<dyn FnOnce(&mut Registry) -> Result<(), String> + Send + Sync>;

/// Parts of a game that don't fit together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct GameError(pub(super) String);

impl GameError {
    /// The error with this message.
    pub fn new(message: String) -> Self {
        Self(message)
    }
}

/// Collects a game's parts. The order of registration is part of the rules.
///
/// A callback may be a closure, but what it captures must never change: only registered state is
/// hashed and saved, so anything else that it remembered would make replicas differ.
///
/// ```
/// use phalanx_sim::{Game, Phase, PlayerId, State, System, Verdict};
///
/// #[derive(Clone, Default, State)]
/// struct Score(u32);
///
/// let count = System::new("count", Phase::Late, |context, _| {
///     context.resource_mut::<Score>().0 += 1;
/// });
/// let game = Game::builder("race", 1)
///     .resource::<Score>("score")
///     .system(count.writes::<Score>())
///     .verdict(|context| {
///         let has_won = context.resource::<Score>().0 >= 100;
///         has_won.then(|| Verdict::new([PlayerId(0)], "score"))
///     })
///     .build()?;
/// assert_eq!(game.name(), "race");
/// # Ok::<(), phalanx_sim::GameError>(())
/// ```
#[must_use]
pub struct GameBuilder {
    pub(crate) registry: Registry,
    /// The registrations that name a table. They wait for `build`, since it may come after them.
    deferred: Vec<Deferred>,
    /// A mistake that was noticed on the way, for `build` to return.
    mistake: Option<String>,
}

impl Game {
    /// Starts a game without rules. Raise the version with any change that alters a hash: a match
    /// and a replay carry both, and a build with another game refuses them.
    pub fn builder(name: &str, version: u32) -> GameBuilder {
        let registry = Registry {
            name: SmolStr::new(name),
            version,
            ..Registry::default()
        };
        let builder = GameBuilder {
            registry,
            deferred: Vec::new(),
            mistake: None,
        };
        builder
            .component::<Unit>("unit")
            .component::<Collider>("collider")
    }
}

impl GameBuilder {
    /// Calls `callback` with each [`Contact`], on one thread, after the crowd step. They come by
    /// reporter, then by what it touches, the map first.
    pub fn on_contact(
        mut self,
        callback: impl Fn(&Context<'_>, &mut Commands<'_>, Contact) + Send + Sync + 'static,
    ) -> Self {
        self.registry.on_contact.push(Box::new(callback));
        self
    }

    /// Calls `callback` among the orders of the turn in which a player leaves a hosted match for
    /// good. Without one, that player's units merely get no more orders.
    pub fn on_forfeit(
        mut self,
        callback: impl Fn(&Context<'_>, &mut Commands<'_>, PlayerId) + Send + Sync + 'static,
    ) -> Self {
        self.registry.on_forfeit.push(Box::new(callback));
        self
    }

    /// How to read the lists of allies from a setup and write them to one. A server needs the first
    /// for team chat, and the second to let players choose their teams in the lobby.
    pub fn teams(
        mut self,
        read: impl Fn(&Setup) -> Vec<Vec<PlayerId>> + Send + Sync + 'static,
        write: impl Fn(&mut Setup, Vec<Vec<PlayerId>>) + Send + Sync + 'static,
    ) -> Self {
        self.registry.teams = Some((Box::new(read), Box::new(write)));
        self
    }

    /// A value that scenarios can give, at the top or in each kind.
    pub fn field<F: Field>(mut self, scope: Scope) -> Self {
        self.registry.fields.push(FieldType {
            id: Some(TypeId::of::<F>()),
            name: F::NAME.into(),
            scope,
            info: TypeInfo::of::<F>(),
            parse: Box::new(|from| {
                erased_serde::deserialize::<F>(from).map(|value| encode(&value))
            }),
            check: Box::new(|bytes, setup| {
                decode::<F>(bytes)
                    .map_err(|error| format!("{}: {error}", F::NAME))?
                    .check(setup)
            }),
            describe: Box::new(|bytes| Some(Value::of(&decode::<F>(bytes).ok()?))),
            resolve: |scope, setup| {
                let values: Vec<Option<F>> = match scope {
                    Scope::Scenario => vec![setup.fields.get()],
                    Scope::Kind => setup.kinds.iter().map(|kind| kind.fields.get()).collect(),
                };
                Box::new(values)
            },
        });
        self
    }

    /// An optional part that a setup may have.
    pub fn section<S: Section>(mut self) -> Self {
        self.registry.sections.push(SectionType {
            tag: S::TAG,
            info: TypeInfo::of::<S>(),
            check: |bytes, setup| {
                decode::<S>(bytes)
                    .map_err(|error| format!("{}: {error}", S::TAG))?
                    .check(setup)
            },
        });
        self
    }

    /// A check of the whole setup before a match starts, such as for a kind or field that the game
    /// can't do without. Its message is shown with the scenario's name.
    pub fn check(
        mut self,
        check: impl Fn(&Setup) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.registry.checks.push(Box::new(check));
        self
    }

    /// A check of the state in a snapshot, which may come from a stranger. It runs after the engine's
    /// own, and its error names what is impossible, such as `"queues"`.
    ///
    /// Refuse whatever would make a system panic or work without bound, and nothing that a match can reach.
    pub fn check_restored(
        mut self,
        check: impl Fn(&Context<'_>) -> Result<(), &'static str> + Send + Sync + 'static,
    ) -> Self {
        self.registry.state_checks.push(Box::new(check));
        self
    }

    /// A value that is worked out once from a checked setup, such as a table by kind. It is no state,
    /// so it must never change. Read it with [`Context::prepared`].
    pub fn prepare<T: Send + Sync + 'static>(
        mut self,
        prepare: impl Fn(&Setup) -> T + Send + Sync + 'static,
    ) -> Self {
        self.registry
            .preparations
            .push(Box::new(move |setup| Box::new(prepare(setup))));
        self
    }

    /// A system. Those of one phase behave as if they ran in the order of registration.
    pub fn system(mut self, system: System) -> Self {
        self.registry.systems.push(system);
        self
    }

    /// A system that comes just before the one of that name, if they share a phase.
    pub fn system_before(self, name: &str, system: System) -> Self {
        self.at_system(name, |systems, index| systems.insert(index, system))
    }

    /// Puts a system in the place of the one with the same name.
    pub fn replace_system(self, system: System) -> Self {
        self.at_system(&system.name.clone(), |systems, index| {
            systems[index] = system
        })
    }

    /// Takes out the system of that name.
    pub fn without_system(self, name: &str) -> Self {
        self.at_system(name, |systems, index| drop(systems.remove(index)))
    }

    fn at_system(mut self, name: &str, change: impl FnOnce(&mut Vec<System>, usize)) -> Self {
        let systems = &mut self.registry.systems;
        match systems.iter().position(|system| system.name == name) {
            Some(index) => change(systems, index),
            None => self.mistake = Some(format!("there is no system {name:?}")),
        }
        self
    }

    /// How to read the match's result from the state. It is asked after every step, and replaces any earlier one.
    pub fn verdict(
        mut self,
        verdict: impl Fn(&Context<'_>) -> Option<Verdict> + Send + Sync + 'static,
    ) -> Self {
        self.registry.verdict = Some(Box::new(verdict));
        self
    }

    /// Like [`verdict`](Self::verdict), but any earlier one is still asked while this has none.
    pub fn verdict_first(
        mut self,
        verdict: impl Fn(&Context<'_>) -> Option<Verdict> + Send + Sync + 'static,
    ) -> Self {
        let earlier = self.registry.verdict.take();
        self.verdict(move |context| verdict(context).or_else(|| earlier.as_ref()?(context)))
    }

    /// How to read from the state that a player is out of a match that may go on. A server lets such
    /// a player hold nobody up. Without this, only those who forfeit are out.
    pub fn is_out(
        mut self,
        is_out: impl Fn(&Context<'_>, PlayerId) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.registry.is_out = Some(Box::new(is_out));
        self
    }

    /// A bot that can take a seat.
    pub fn bot(
        mut self,
        name: &str,
        new: impl Fn(PlayerId) -> Box<dyn Bot> + Send + Sync + 'static,
    ) -> Self {
        self.registry.bots.push(BotType::new(name, new));
        self
    }

    /// Has `build` fail with this message.
    pub(crate) fn mistaken(mut self, message: String) -> Self {
        self.mistake = Some(message);
        self
    }

    pub(crate) fn defer(
        mut self,
        register: impl FnOnce(&mut Registry) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.deferred.push(Box::new(register));
        self
    }

    /// The version of the game that it builds.
    pub fn version(&self) -> u32 {
        self.registry.version
    }

    /// Itself, unless [`build`](Self::build) is sure to fail for what has been registered so far.
    ///
    /// # Errors
    /// If a name is taken, or a system or an order was named that isn't there.
    pub fn checked(mut self) -> Result<Self, GameError> {
        let checked = self.mistake.take().map_or(Ok(()), Err);
        let checked = checked.and_then(|()| check_names(&self.registry));
        checked.map(|()| self).map_err(GameError)
    }

    /// The finished game.
    ///
    /// # Errors
    /// If a name or type is registered twice, or something is named that never was. State can't have
    /// the name of a field of the [dump](crate::World::dump), such as `player` or `kind`.
    pub fn build(self) -> Result<Game, GameError> {
        let Self {
            mut registry,
            deferred,
            ..
        } = self.checked()?;
        registry.systems.sort_by_key(|system| system.phase);
        for system in &mut registry.systems {
            system.resolve(&registry.tables).map_err(GameError)?;
        }
        for register in deferred {
            register(&mut registry).map_err(GameError)?;
        }
        registry.table_index = TableIndex::new(&registry.tables);
        Ok(Game(Arc::new(registry), Arc::default(), None))
    }
}

fn check_names(registry: &Registry) -> Result<(), String> {
    let tables = || registry.tables.iter();
    if tables().len().max(registry.orders.len()) > limits::TABLES {
        let most = limits::TABLES;
        return Err(format!(
            "a game has at most {most} tables, and as many orders"
        ));
    }
    if let Some(table) = tables().find(|table| DUMPED.contains(&&*table.name)) {
        return Err(format!(
            "the name {:?} is taken by a field that every dump has; choose another",
            table.name
        ));
    }
    distinct("state", tables(), |table| (&table.name, &table.name))?;
    let by_type = tables().filter(|table| table.is_found_by_type);
    distinct("type of", by_type, |table| (table.value_type, &table.name))?;
    distinct("field", &registry.fields, |field| {
        ((field.scope == Scope::Kind, &field.name), &field.name)
    })?;
    distinct("section", &registry.sections, |it| (it.tag, it.tag))?;
    distinct("order", &registry.orders, |order| {
        (&order.name, &order.name)
    })?;
    distinct("system", &registry.systems, |it| (&it.name, &it.name))?;
    distinct("bot", &registry.bots, |bot| (&bot.name, &bot.name))?;
    distinct("thin bot", &registry.thin_bots, |bot| {
        (&bot.name, &bot.name)
    })
}

/// `describe` gives an item's key, which no other may have, and its name for the error.
fn distinct<'a, T, K: Ord>(
    what: &str,
    items: impl IntoIterator<Item = T>,
    describe: impl Fn(T) -> (K, &'a str),
) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for (key, name) in items.into_iter().map(describe) {
        if !seen.insert(key) {
            return Err(format!("the {what} {name:?} is registered twice"));
        }
    }
    Ok(())
}
