//! What a system, an order or a hook can see.

use std::any::{Any, TypeId, type_name};
use std::ops::{Deref, DerefMut};

use crate::commands::InChunk;
use crate::entity::{self, Components, Events, Resource};
use crate::game::{COLLIDERS, Role, TableId, UNITS};
use crate::setup::{Field, Map, Scope, Setup, Walls};
use crate::state::Value;
use crate::world::Core;
use crate::{
    Angle, Body, Contact, Entity, Fx, Game, KindId, PathQuery, PlayerId, Players, Query, Random,
    State, Station, Store, System, Tag, Tick, Vec2,
};

/// What the holder of a [`Context`] may read and write.
#[derive(Clone, Copy)]
pub(crate) enum Access<'a> {
    /// Anything. Orders and hooks have this, since they run alone.
    All,
    Declared(&'a System),
    /// No writing. This is for code outside a step, since only orders may change the world.
    ReadOnly,
}

/// A view of the world.
///
/// Asking for a type that the game never registered, or that the system didn't declare, is a fault
/// in the game and panics with the type's name.
///
/// ```
/// use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
/// use phalanx_sim::{Context, Fx, Game, KindId, PlayerId, Runtime, Vec2, World};
///
/// fn units_near(context: &Context<'_>, point: Vec2) -> usize {
///     context.query().in_radius(point, Fx::int(10)).len()
/// }
///
/// let mut setup = Setup::new(Map::open(64, 64, Fx::ONE)?);
/// setup.kinds.push(Kind::new("scout", Fx::ONE, Fx::int(6)));
/// setup.spawns.push(Spawn::new(PlayerId(0), KindId(0), 3, Vec2::int(20, 20)));
/// let game = Game::builder("scouts", 1).build()?;
/// let world = World::new(&game, setup.into(), &Runtime::default())?;
/// // A system is given its context. Between steps, `view` gives one that can only read.
/// assert_eq!(units_near(&world.view(), Vec2::int(22, 20)), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub(crate) core: &'a Core,
    pub(crate) access: Access<'a>,
}

impl<'a> Context<'a> {
    /// The world's tick. During a step it is still the tick that the step began at.
    pub fn tick(&self) -> Tick {
        self.core.tick
    }

    /// What the match started from. For the map as it is now, there is [`terrain`](Self::terrain).
    pub fn setup(&self) -> &'a Setup {
        &self.core.setup
    }

    /// The map as it is now, with all that [commands](crate::Commands::set_terrain) have changed.
    #[inline]
    pub fn terrain(&self) -> &'a Map {
        self.core.terrain.map()
    }

    /// The map at tick 0: the setup's, with what the game's [set-up](crate::System::set_up) changed.
    pub fn first_terrain(&self) -> &'a Map {
        self.core.terrain.first()
    }

    /// The map as a player's team last saw it. Its units plan their ways by this.
    pub fn terrain_known_to(&self, player: PlayerId) -> &'a Map {
        self.core.terrain.known_to(self.core.teams.of(player))
    }

    /// The game being played.
    pub fn game(&self) -> &'a Game {
        &self.core.game
    }

    /// The players of a player's team, that player among them.
    pub fn allies_of(&self, player: PlayerId) -> Players {
        self.core.teams.allies_of(player)
    }

    /// The players of all other teams. What is neutral has no enemies, and is none.
    pub fn enemies_of(&self, player: PlayerId) -> &'a Players {
        self.core.teams.enemies_of(player)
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
        let body = self.body(unit)?;
        (body.is_marching() || body.has_arrived()).then(|| self.core.goals.get(body.goal).0)
    }

    /// The [station](crate::Commands::keep_station) that a marching unit keeps.
    pub fn station(&self, unit: Entity) -> Option<Station> {
        self.body(unit).filter(|body| body.is_marching())?;
        self.core.traits.stations.get(unit).copied()
    }

    /// Which way a unit faces, if it has a facing.
    #[inline]
    pub fn facing(&self, unit: Entity) -> Option<Angle> {
        self.core.traits.drives.get(unit)?.facing
    }

    /// Each unit that has a facing, with that, in the order of entities.
    pub fn facings(&self) -> impl Iterator<Item = (Entity, Angle)> + use<'a> {
        let drives = self.core.traits.drives.iter();
        drives.filter_map(|(unit, drive)| Some((unit, drive.facing?)))
    }

    /// A unit's speed on plain ground, in world units a second: its [own](crate::Commands::set_speed),
    /// or else its kind's.
    pub fn speed_of(&self, unit: &Body) -> Fx {
        self.core.speed_of(unit)
    }

    /// How far a unit walks in a tick at full speed, on the terrain that it stands on.
    #[inline]
    pub fn step_of(&self, unit: &Body) -> Fx {
        self.core.step_of(unit)
    }

    /// The walls that stop the units of a kind now. For one that flies, that is only the map's edge.
    #[inline]
    pub fn walls_for(&self, kind: KindId) -> Walls<'a> {
        self.terrain()
            .wall_layer(self.core.kinds.get(kind).wall_layer)
    }

    /// Whether a unit stands on a tile that it can't enter, as after a flood.
    pub fn is_stranded(&self, unit: &Body) -> bool {
        !self.core.walls_of(unit).is_free(unit.position)
    }

    /// Starts a question about where a unit can go, and how.
    pub fn path(&self, unit: Entity) -> PathQuery<'a> {
        PathQuery::new(self.core, unit)
    }

    /// Every body, active or not and obstacles too, in the order of entities.
    pub fn bodies(&self) -> impl Iterator<Item = &'a Body> + use<'a> {
        self.core.space.ordered()
    }

    /// Starts a search among the bodies.
    pub fn query(&self) -> Query<'a, impl Fn(&Body) -> bool + Copy + use<'a>> {
        Query::new(self.core.collision())
    }

    /// This step's contacts, from the crowd step on. They come by reporter, then by what it touches.
    pub fn contacts(&self) -> &'a [Contact] {
        &self.core.contacts.reports
    }

    /// All components of a type.
    pub fn read<T: State>(&self) -> impl Deref<Target = Store<T>> + use<'a, T> {
        self.read_by_id(self.table_of::<T>(Role::Component))
    }

    /// All components of a type, to change them. Adding and removing go through commands.
    pub fn write<T: State>(&self) -> impl DerefMut<Target = Store<T>> + use<'a, T> {
        self.write_by_id(self.table_of::<T>(Role::Component))
    }

    /// A resource.
    pub fn resource<T: State>(&self) -> impl Deref<Target = T> + use<'a, T> {
        self.resource_by_id(self.table_of::<T>(Role::Resource))
    }

    /// A resource, to change it.
    pub fn resource_mut<T: State>(&self) -> impl DerefMut<Target = T> + use<'a, T> {
        self.resource_mut_by_id(self.table_of::<T>(Role::Resource))
    }

    /// The events of a type that this step has flushed so far, in order.
    pub fn events<T: State>(&self) -> &'a [T] {
        self.events_by_id(self.table_of::<T>(Role::Event))
    }

    /// [`read`](Self::read) for the component with this id, which must hold `T`s.
    #[inline]
    pub fn read_by_id<T: State>(
        &self,
        table: TableId,
    ) -> impl Deref<Target = Store<T>> + use<'a, T> {
        entity::read(&self.borrow::<Components<T>>(table, false).store)
    }

    /// [`write`](Self::write) for the component with this id, which must hold `T`s.
    #[inline]
    pub fn write_by_id<T: State>(
        &self,
        table: TableId,
    ) -> impl DerefMut<Target = Store<T>> + use<'a, T> {
        entity::write(&self.borrow::<Components<T>>(table, true).store)
    }

    /// The resource with this id, which must be a `T`.
    #[inline]
    pub fn resource_by_id<T: State>(&self, table: TableId) -> impl Deref<Target = T> + use<'a, T> {
        entity::read(&self.borrow::<Resource<T>>(table, false).value)
    }

    /// The resource with this id, which must be a `T`, to change it.
    #[inline]
    pub fn resource_mut_by_id<T: State>(
        &self,
        table: TableId,
    ) -> impl DerefMut<Target = T> + use<'a, T> {
        let resource = self.borrow::<Resource<T>>(table, true);
        *entity::lock(&resource.hash) = None;
        entity::write(&resource.value)
    }

    /// [`events`](Self::events) for the event with this id, which must hold `T`s.
    #[inline]
    pub fn events_by_id<T: State>(&self, table: TableId) -> &'a [T] {
        &self.table::<Events<T>>(table).0
    }

    /// An entity's component as named values, whatever its Rust type. For a resource, any entity will do.
    pub fn value_by_id(&self, table: TableId, entity: Entity) -> Option<Value> {
        let storage = self.core.tables.get(table.index())?;
        self.require(table, false);
        storage.value_of(entity)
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
        let mut prepared = self.core.prepared.iter();
        let found = prepared.find_map(|value| value.downcast_ref());
        found.unwrap_or_else(|| panic!("the game prepares no {}", type_name::<T>()))
    }

    #[inline]
    fn fields<F: Field>(&self, scope: Scope) -> &'a [Option<F>] {
        let mut known = self.core.game.0.fields.iter();
        let number =
            known.position(|field| field.id == Some(TypeId::of::<F>()) && field.scope == scope);
        let values =
            number.and_then(|number| self.core.fields[number].downcast_ref::<Vec<Option<F>>>());
        values.unwrap_or_else(|| panic!("{} is no registered {scope:?} field", type_name::<F>()))
    }

    #[inline]
    fn table_of<T: State>(&self, role: Role) -> TableId {
        let table = self.core.game.0.table_of::<T>(role);
        table.unwrap_or_else(|| panic!("{} is no registered {role:?}", type_name::<T>()))
    }

    #[inline]
    fn table<Storage: 'static>(&self, table: TableId) -> &'a Storage {
        let storage = self.core.tables.get(table.index());
        let storage = storage.and_then(|storage| (&**storage as &dyn Any).downcast_ref());
        storage.unwrap_or_else(|| panic!("{table:?} is no {}", type_name::<Storage>()))
    }

    #[inline]
    fn borrow<Storage: 'static>(&self, table: TableId, write: bool) -> &'a Storage {
        let storage = self.table(table);
        self.require(table, write);
        storage
    }

    /// Panics unless whoever has this context may use a table in this way.
    #[inline]
    fn require(&self, table: TableId, write: bool) {
        let name = || self.core.game.0.tables[table.index()].label.clone();
        assert!(table != UNITS, "a Unit is seen through Context::body");
        assert!(
            !write || table != COLLIDERS,
            "a Collider is changed by removing it and adding another"
        );
        assert!(
            !write || !InChunk::now(),
            "{} can't be written through the context inside for_each: emit an event",
            name()
        );
        match self.access {
            Access::All => {}
            Access::ReadOnly => assert!(
                !write,
                "only an order can change {} from outside a step",
                name()
            ),
            Access::Declared(system) => assert!(
                system.may(table, write),
                "the system {} must declare that it {} {}",
                system.name,
                if write { "writes" } else { "reads" },
                name()
            ),
        }
    }
}
