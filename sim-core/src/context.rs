//! What a system, an order or a hook can see.

use std::any::{Any, TypeId, type_name};
use std::ops::{Deref, DerefMut};

use crate::commands::InLane;
use crate::entity::{self, Components, Events, Resource};
use crate::game::Role;
use crate::setup::{Field, Scope, Setup};
use crate::world::Core;
use crate::{
    Body, Collider, Contact, Entity, Game, KindId, Query, Random, State, Store, System, Tag, Tick,
    Vec2,
};

#[derive(Clone, Copy)]
pub(crate) enum Access<'a> {
    /// Orders and hooks, which run alone.
    All,
    Declared(&'a System),
    /// From outside a step, where only orders may change the world.
    ReadOnly,
}

/// A view of the world.
///
/// Asking for a type that the game never registered, or that the system didn't declare, is a fault
/// in the game and panics with the type's name.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub(crate) core: &'a Core,
    pub(crate) access: Access<'a>,
}

impl<'a> Context<'a> {
    /// During a step, the tick that it leaves.
    pub fn tick(&self) -> Tick {
        self.core.tick
    }

    /// What the match started from.
    pub fn setup(&self) -> &'a Setup {
        &self.core.setup
    }

    /// The game being played.
    pub fn game(&self) -> &'a Game {
        &self.core.game
    }

    /// Random numbers for this tick, an entity and a purpose.
    pub fn random(&self, entity: Entity, purpose: &str) -> Random {
        Random::new(self.setup().seed, self.tick(), entity, purpose)
    }

    /// Whether an entity exists. One that is spawned or despawned changes at the flush.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.core.alive.contains(entity)
    }

    /// An entity's body.
    #[inline]
    pub fn body(&self, entity: Entity) -> Option<&'a Body> {
        self.core.space.get(entity)
    }

    /// A unit's kind and owner, without fetching its body.
    #[inline]
    pub fn tag(&self, unit: Entity) -> Option<Tag> {
        self.core.space.tag(unit).filter(|_| self.is_alive(unit))
    }

    /// The point that a unit marches to, or has arrived for.
    #[inline]
    pub fn destination(&self, unit: Entity) -> Option<Vec2> {
        let body = self
            .body(unit)
            .filter(|body| body.is_marching() || body.has_arrived())?;
        Some(self.core.goals.get(body.goal).0)
    }

    /// Every body, active or not and obstacles too, in the order of entities.
    pub fn bodies(&self) -> impl Iterator<Item = &'a Body> + use<'a> {
        self.core.space.ordered()
    }

    /// Starts a search among the bodies.
    pub fn query(&self) -> Query<'a, impl Fn(&Body) -> bool + Copy + use<'a>> {
        Query::new(self.core.things())
    }

    /// This step's contacts, from the crowd step on. They come by reporter, then by what it touches.
    pub fn contacts(&self) -> &'a [Contact] {
        &self.core.contacts.news
    }

    /// All components of a type.
    pub fn read<T: State>(&self) -> impl Deref<Target = Store<T>> + use<'a, T> {
        self.require::<T>(false);
        entity::read(&self.components::<T>().store)
    }

    /// All components of a type, to change them. Adding and removing go through commands.
    pub fn write<T: State>(&self) -> impl DerefMut<Target = Store<T>> + use<'a, T> {
        self.require::<T>(true);
        entity::write(&self.components::<T>().store)
    }

    /// A resource.
    pub fn resource<T: State>(&self) -> impl Deref<Target = T> + use<'a, T> {
        self.require::<T>(false);
        entity::read(&self.table::<T, Resource<T>>(Role::Resource).value)
    }

    /// A resource, to change it.
    pub fn resource_mut<T: State>(&self) -> impl DerefMut<Target = T> + use<'a, T> {
        self.require::<T>(true);
        let resource = self.table::<T, Resource<T>>(Role::Resource);
        *entity::lock(&resource.hash) = None;
        entity::write(&resource.value)
    }

    /// The events of a type that this step has flushed so far, in order.
    pub fn events<T: State>(&self) -> &'a [T] {
        &self.table::<T, Events<T>>(Role::Event).0
    }

    /// A field at the top of the scenario, if it was given.
    pub fn field<F: Field>(&self) -> Option<&'a F> {
        self.fields(Scope::Scenario).first()?.as_ref()
    }

    /// A field of a kind, if it was given.
    #[inline]
    pub fn kind_field<F: Field>(&self, kind: KindId) -> Option<&'a F> {
        self.fields(Scope::Kind).get(usize::from(kind.0))?.as_ref()
    }

    /// What the game [prepared](crate::GameBuilder::prepare) from the setup.
    #[inline]
    pub fn prepared<T: 'static>(&self) -> &'a T {
        let found = self
            .core
            .prepared
            .iter()
            .find_map(|value| value.downcast_ref());
        found.unwrap_or_else(|| panic!("the game prepares no {}", type_name::<T>()))
    }

    #[inline]
    fn fields<F: Field>(&self, scope: Scope) -> &'a [Option<F>] {
        let mut known = self.core.game.0.fields.iter();
        let number = known.position(|field| field.id == TypeId::of::<F>() && field.scope == scope);
        let values =
            number.and_then(|number| self.core.fields[number].downcast_ref::<Vec<Option<F>>>());
        values.unwrap_or_else(|| panic!("{} is no registered {scope:?} field", type_name::<F>()))
    }

    pub(crate) fn components<T: State>(&self) -> &'a Components<T> {
        self.table::<T, _>(Role::Component)
    }

    fn table<T: State, Table: 'static>(&self, role: Role) -> &'a Table {
        let number = self.core.game.0.table_of::<T>(role);
        let table =
            number.and_then(|number| (&*self.core.tables[number] as &dyn Any).downcast_ref());
        table.unwrap_or_else(|| panic!("{} is no registered {role:?}", type_name::<T>()))
    }

    fn require<T: State>(&self, write: bool) {
        let name = type_name::<T>();
        let verb = if write { "writes" } else { "reads" };
        assert!(
            TypeId::of::<T>() != TypeId::of::<crate::Unit>(),
            "a Unit is seen through Context::body"
        );
        assert!(
            !write || TypeId::of::<T>() != TypeId::of::<Collider>(),
            "a Collider is changed by removing it and adding another"
        );
        assert!(
            !write || !InLane::now(),
            "{name} can't be written through the context inside for_each: emit an event"
        );
        match self.access {
            Access::All => {}
            Access::ReadOnly => assert!(
                !write,
                "only an order can change {name} from outside a step"
            ),
            Access::Declared(system) => {
                assert!(
                    system.may(TypeId::of::<T>(), write),
                    "the system {} must declare that it {verb} {name}",
                    system.name
                );
            }
        }
    }
}
