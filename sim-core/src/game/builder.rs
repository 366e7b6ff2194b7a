//! Registers the parts of a game.

use std::any::{Any, TypeId, type_name};
use std::collections::BTreeSet;
use std::sync::Arc;

use super::{
    Added, Bot, BotType, FieldType, Game, Hook, Order, OrderType, Removed, Role, Rules, System,
    TableType, Verdict,
};
use crate::entity::{Change, Components, Directory, Events, Resource, Table, Values, lock};
use crate::setup::{Field, Scope, Setup};
use crate::state::{Value, decode};
use crate::{Collider, Commands, Contact, Context, Entity, PlayerId, State, Unit};

/// The names that every dump record has already.
const DUMPED: [&str; 8] = ["tick", "id", "player", "kind", "x", "y", "radius", "active"];

/// Parts of a game that don't fit together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct GameError(String);

/// Collects a game's parts. The order of registration is part of the rules.
#[must_use]
pub struct GameBuilder(pub(crate) Rules, Option<GameError>);

impl GameBuilder {
    pub(super) fn new(name: &'static str, version: u32) -> Self {
        Self(
            Rules {
                name,
                version,
                ..Rules::default()
            },
            None,
        )
        .component::<Unit>("unit")
        .component::<Collider>("collider")
    }

    /// State that entities can have. It is hashed, snapshotted, and dumped under this name.
    pub fn component<T: State>(self, name: &'static str) -> Self {
        self.table::<T>(name, Role::Component, |watched| {
            Box::new(Components::<T>::new(watched))
        })
    }

    /// State that the world has once. It is hashed and snapshotted.
    pub fn resource<T: State + Default>(self, name: &'static str) -> Self {
        self.table::<T>(name, Role::Resource, |_| {
            Box::new(Resource::new(T::default()))
        })
    }

    /// News that lasts for the rest of its step, and for whoever looks at the world after it.
    pub fn event<T: State>(self, name: &'static str) -> Self {
        self.table::<T>(name, Role::Event, |_| Box::new(Events::<T>(Vec::new())))
    }

    fn table<T: State>(
        mut self,
        name: &'static str,
        role: Role,
        new: fn(bool) -> Box<dyn Table>,
    ) -> Self {
        self.0.tables.push(TableType {
            id: TypeId::of::<T>(),
            name,
            version: T::VERSION,
            role,
            new,
            new_pending: || Box::new(Values::<T>::new()),
            run_hooks: run_hooks::<T>,
        });
        self
    }

    /// Calls `hook` for each entity that gains the component, on one thread, as part of the flush.
    /// Later commands of that flush have applied by then, so the component may be gone again.
    pub fn on_added<T: State>(self, hook: fn(&Context<'_>, &mut Commands<'_>, Entity)) -> Self {
        self.hook::<T>(Box::new(hook))
    }

    /// Calls `hook` with each such component that is removed or despawned, in the same way.
    pub fn on_removed<T: State>(
        self,
        hook: fn(&Context<'_>, &mut Commands<'_>, Entity, &T),
    ) -> Self {
        self.hook::<T>(Box::new(hook))
    }

    /// Calls `callback` with each [`Contact`], on one thread, after the crowd step. They come by
    /// reporter, then by what it touches, the map first.
    pub fn on_contact(mut self, callback: fn(&Context<'_>, &mut Commands<'_>, Contact)) -> Self {
        self.0.on_contact.push(callback);
        self
    }

    /// Calls `callback` among the orders of the turn in which a player leaves a hosted match for
    /// good. Without one, that player's units merely get no more orders.
    pub fn on_forfeit(mut self, callback: fn(&Context<'_>, &mut Commands<'_>, PlayerId)) -> Self {
        self.0.on_forfeit.push(callback);
        self
    }

    /// How to read the lists of allies from a setup and write them to one. A server needs the first
    /// for team chat, and the second to let players choose their teams in the lobby.
    pub fn teams(
        mut self,
        read: fn(&Setup) -> Vec<Vec<PlayerId>>,
        write: fn(&mut Setup, Vec<Vec<PlayerId>>),
    ) -> Self {
        self.0.teams = Some((read, write));
        self
    }

    fn hook<T: State>(mut self, function: Box<dyn Any + Send + Sync>) -> Self {
        self.0.hooks.push(Hook {
            id: TypeId::of::<T>(),
            type_name: type_name::<T>(),
            function,
        });
        self
    }

    /// A value that scenarios can give, at the top or in each kind.
    pub fn field<F: Field>(mut self, scope: Scope) -> Self {
        self.0.fields.push(FieldType {
            id: TypeId::of::<F>(),
            name: F::NAME,
            scope,
            parse: |from, into| erased_serde::deserialize::<F>(from).map(|value| into.set(&value)),
            check: |bytes, setup| {
                decode::<F>(bytes)
                    .map_err(|error| format!("{}: {error}", F::NAME))?
                    .check(setup)
            },
            describe: |bytes| Some(Value::of(&decode::<F>(bytes).ok()?)),
            resolve: resolve::<F>,
        });
        self
    }

    /// A check of the whole setup before a match starts, such as for a kind or field that the game
    /// can't do without. Its message is shown with the scenario's name.
    pub fn check(mut self, check: fn(&Setup) -> Result<(), String>) -> Self {
        self.0.checks.push(check);
        self
    }

    /// A check of the state in a snapshot, which may come from a stranger. It runs after the engine's
    /// own, and its error names what is impossible, such as `"queues"`.
    ///
    /// Refuse whatever would make a system panic or work without bound, and nothing that a match can reach.
    pub fn check_restored(mut self, check: fn(&Context<'_>) -> Result<(), &'static str>) -> Self {
        self.0.state_checks.push(check);
        self
    }

    /// A value that is worked out once from a checked setup, such as a table by kind. It is no state,
    /// so it must never change. Read it with [`Context::prepared`].
    pub fn prepare<T: Send + Sync + 'static>(mut self, prepare: fn(&Setup) -> T) -> Self {
        self.0
            .preparations
            .push(Box::new(move |setup| Box::new(prepare(setup))));
        self
    }

    /// An order that players and scenarios can give.
    pub fn order<O: Order>(mut self) -> Self {
        self.0.orders.push(OrderType::of::<O>());
        self
    }

    /// A system. Those of one phase behave as if they ran in the order of registration.
    pub fn system(mut self, system: System) -> Self {
        self.0.systems.push(system);
        self
    }

    /// A system that comes just before the one of that name, if they share a phase.
    pub fn system_before(self, name: &str, system: System) -> Self {
        self.at_system(name, |systems, place| systems.insert(place, system))
    }

    /// Puts a system in the place of the one with the same name.
    pub fn replace_system(self, system: System) -> Self {
        self.at_system(system.name, |systems, place| systems[place] = system)
    }

    /// Takes out the system of that name.
    pub fn without_system(self, name: &str) -> Self {
        self.at_system(name, |systems, place| drop(systems.remove(place)))
    }

    fn at_system(mut self, name: &str, change: impl FnOnce(&mut Vec<System>, usize)) -> Self {
        match self.0.systems.iter().position(|system| system.name == name) {
            Some(place) => change(&mut self.0.systems, place),
            None => self.1 = Some(GameError(format!("there is no system {name:?}"))),
        }
        self
    }

    /// Takes out an order, which frees its name for another.
    pub fn without_order<O: Order>(mut self) -> Self {
        match self.0.orders.iter().position(|order| order.name == O::NAME) {
            Some(place) => drop(self.0.orders.remove(place)),
            None => self.1 = Some(GameError(format!("there is no order {:?}", O::NAME))),
        }
        self
    }

    /// How to read the match's result from the state. It is asked after every step, and replaces any earlier one.
    pub fn verdict(mut self, verdict: fn(&Context<'_>) -> Option<Verdict>) -> Self {
        self.0.verdict = Some(verdict);
        self
    }

    /// How to read from the state that a player is out of a match that may go on. A server lets such
    /// a player hold nobody up. Without this, only those who forfeit are out.
    pub fn is_out(mut self, is_out: fn(&Context<'_>, PlayerId) -> bool) -> Self {
        self.0.is_out = Some(is_out);
        self
    }

    /// A bot that can take a seat.
    pub fn bot(mut self, name: &'static str, new: fn(PlayerId) -> Box<dyn Bot>) -> Self {
        self.0.bots.push(BotType { name, new });
        self
    }

    /// The finished game.
    ///
    /// # Errors
    /// If a name or type is registered twice, or something is named that never was. State can't have
    /// the name of a field of the [dump](crate::World::dump), such as `player` or `kind`.
    pub fn build(self) -> Result<Game, GameError> {
        let Self(mut rules, mistake) = self;
        mistake.map_or(Ok(()), Err)?;
        rules.systems.sort_by_key(|system| system.phase);
        let tables = || rules.tables.iter();
        if let Some(table) = tables().find(|table| DUMPED.contains(&table.name)) {
            return Err(GameError(format!(
                "the name {:?} is taken by a field that every dump has; choose another",
                table.name
            )));
        }
        distinct("state", tables().map(|table| (table.name, table.name)))?;
        distinct("type of", tables().map(|table| (table.id, table.name)))?;
        distinct(
            "field",
            rules
                .fields
                .iter()
                .map(|field| ((field.scope == Scope::Kind, field.name), field.name)),
        )?;
        distinct(
            "order",
            rules.orders.iter().map(|order| (order.name, order.name)),
        )?;
        distinct(
            "system",
            rules
                .systems
                .iter()
                .map(|system| (system.name, system.name)),
        )?;
        distinct("bot", rules.bots.iter().map(|bot| (bot.name, bot.name)))?;
        let thin_bots = rules.thin_bots.iter();
        distinct("thin bot", thin_bots.map(|bot| (bot.name, bot.name)))?;

        let is = |id: TypeId, roles: &[Role]| {
            tables().any(|table| table.id == id && roles.contains(&table.role))
        };
        for system in &rules.systems {
            if let Some(used) = system
                .uses
                .iter()
                .find(|used| !is(used.id, &[Role::Component, Role::Resource]))
            {
                let system = system.name;
                let used = used.type_name;
                return Err(GameError(format!(
                    "the system {system} uses {used}, which is no component or resource"
                )));
            }
        }
        if let Some(hook) = rules
            .hooks
            .iter()
            .find(|hook| !is(hook.id, &[Role::Component]))
        {
            return Err(GameError(format!(
                "a hook watches {}, which is no component",
                hook.type_name
            )));
        }
        rules.showing.name_after(&rules.tables).map_err(GameError)?;
        rules.directory = Directory::new(&rules);
        Ok(Game(Arc::new(rules)))
    }
}

fn distinct<K: Ord>(
    what: &str,
    mut items: impl Iterator<Item = (K, &'static str)>,
) -> Result<(), GameError> {
    let mut seen = BTreeSet::new();
    items.try_for_each(|(key, name)| {
        let twice = || GameError(format!("the {what} {name:?} is registered twice"));
        seen.insert(key).then_some(()).ok_or_else(twice)
    })
}

fn resolve<F: Field>(scope: Scope, setup: &Setup) -> Box<dyn Any + Send + Sync> {
    let values: Vec<Option<F>> = match scope {
        Scope::Scenario => vec![setup.fields.get()],
        Scope::Kind => setup.kinds.iter().map(|kind| kind.fields.get()).collect(),
    };
    Box::new(values)
}

fn run_hooks<T: State>(context: &Context<'_>, commands: &mut Commands<'_>) {
    let Some(changes) = &context.components::<T>().changes else {
        return;
    };
    let hooks = context
        .game()
        .0
        .hooks
        .iter()
        .filter(|hook| hook.id == TypeId::of::<T>());
    for change in lock(changes).drain(..) {
        let functions = hooks.clone().map(|hook| &hook.function);
        match change {
            Change::Added(entity) => {
                functions
                    .filter_map(|f| f.downcast_ref::<Added>())
                    .for_each(|f| f(context, commands, entity));
            }
            Change::Removed(entity, value) => {
                let hooks = functions.filter_map(|f| f.downcast_ref::<Removed<T>>());
                hooks.for_each(|f| f(context, commands, entity, &value));
            }
        }
    }
}
