//! The deferred command buffer: the one way in which the world's structure changes.

mod alteration;
mod assigned;
mod buffer;
mod bundle;
mod flush;
mod ground;
mod marches;
mod motion;
mod orders;
mod parallel;
mod unit;

pub(crate) use alteration::Alteration;
pub(crate) use buffer::{Buffer, Op};
pub use bundle::Bundle;
pub(crate) use flush::Flush;
pub(crate) use ground::Tiles;
pub(crate) use motion::Motion;
pub(crate) use orders::GivenOrder;
pub(crate) use parallel::InChunk;

use std::any::TypeId;

use crate::Collider;
use crate::entity::Allocator;
use crate::game::{Registry, Role, TableId};
use crate::reflect::SmolStr;
use crate::runtime::Workers;
use crate::setup::TerrainId;
use crate::world::ENTITY_BYTES;
use crate::{Entity, Fx, State, Station, Vec2};

/// A command that could not apply. It is logged, counted, and listed until the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// The entity is dead.
    #[error("{0:?} is gone")]
    EntityGone(Entity),
    /// The entity has the component of that name already.
    #[error("{0:?} has a {1} already")]
    ComponentPresent(Entity, SmolStr),
    /// The entity lacks the component of that name.
    #[error("{0:?} has no {1}")]
    ComponentAbsent(Entity, SmolStr),
    /// An id from a refused spawn, or a provisional one from another phase.
    #[error("an id was used that no spawn made good")]
    BadReservation,
    /// A spawn would pass `max_entities`, which is given.
    #[error("a spawn was refused: the world holds its limit of {0} entities")]
    Full(u32),
    /// The game never registered this type, or not for this use.
    #[error("{0} is not registered for this use")]
    Unregistered(SmolStr),
    /// The setup has no such kind or player as this entity's [`Unit`](crate::Unit) or a command names.
    #[error("the unit of {0:?} has an unknown kind or player")]
    BadUnit(Entity),
    /// This entity's [`Collider`] fails its check, for this reason.
    #[error("{0:?} is refused: {1}")]
    BadCollider(Entity, &'static str),
    /// The entity is static or inactive.
    #[error("{0:?} can't walk")]
    Immobile(Entity),
    /// There is no ground for this unit where the command would have it.
    #[error("{0:?} would have no ground that it can be on")]
    NoGround(Entity),
    /// This speed is negative, or above the top speed of the unit's kind.
    #[error("{0:?} can't have the speed {1}: it must be from 0 to its kind's top_speed")]
    BadSpeed(Entity, Fx),
    /// The map has no such terrain.
    #[error("the map has no {0:?}")]
    BadTerrain(TerrainId),
}

impl CommandError {
    #[cold]
    pub(crate) fn no_unit(entity: Entity) -> Self {
        Self::ComponentAbsent(entity, SmolStr::new_static("unit"))
    }
}

/// Changes that wait for the end of the phase. They apply in the order given.
///
/// In a parallel phase [`spawn`](Self::spawn) returns a provisional id. It works at once in later
/// commands and inside components, resources and events, and the flush replaces it everywhere.
///
/// ```
/// use phalanx_sim::setup::{Kind, Map, Setup};
/// use phalanx_sim::{Fx, Game, KindId, Phase, PlayerId, Runtime, System, Unit, Vec2, World};
///
/// let reinforce = System::new("reinforce", Phase::Early, |_, commands| {
///     let scout = commands.spawn((Unit::new(KindId(0), PlayerId(0), Vec2::int(5, 5)),));
///     commands.move_to(scout, Vec2::int(50, 50));
/// });
/// let game = Game::builder("stream", 1).system(reinforce).build()?;
/// let mut setup = Setup::new(Map::open(64, 64, Fx::ONE)?);
/// setup.kinds.push(Kind::new("scout", Fx::ONE, Fx::int(6)));
/// let mut world = World::new(&game, setup.into(), &Runtime::default())?;
/// world.step(&[]);
/// assert!(world.bodies().next().unwrap().is_marching());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Commands<'a> {
    registry: &'a Registry,
    buffer: &'a mut Buffer,
    /// The allocator and `max_entities`. They are present only on one thread, where ids are final
    /// at once.
    allocator: Option<(&'a mut Allocator, u32)>,
    pub(crate) workers: Workers<'a>,
}

impl<'a> Commands<'a> {
    pub(crate) fn new(
        registry: &'a Registry,
        buffer: &'a mut Buffer,
        allocator: Option<(&'a mut Allocator, u32)>,
        workers: Workers<'a>,
    ) -> Self {
        Self {
            registry,
            buffer,
            allocator,
            workers,
        }
    }

    /// Makes an entity from a tuple of components. With a bad unit or collider it is refused whole.
    ///
    /// Past `max_entities` it is refused too, and the id turns out as [`Entity::NONE`]. Ids are taken
    /// before anything applies, so a despawn makes room only for spawns after its flush.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, components: B) -> Entity {
        let entity = self.reserve();
        self.spawn_as(entity, components);
        entity
    }

    #[inline(always)]
    fn reserve(&mut self) -> Entity {
        match &mut self.allocator {
            Some((allocator, limit)) => allocator.reserve(*limit).unwrap_or(Entity::NONE),
            None => self.buffer.provisional(),
        }
    }

    /// Queues a spawn under an id that is already reserved.
    #[inline]
    pub(crate) fn spawn_as<B: Bundle>(&mut self, entity: Entity, components: B) {
        self.spawn_around(entity, |commands| components.spawn(commands, entity));
    }

    /// Queues a spawn, to which the ops of `parts` belong.
    #[inline(always)]
    fn spawn_around(&mut self, entity: Entity, parts: impl FnOnce(&mut Self)) {
        self.claim_growth(ENTITY_BYTES);
        let spawn = |components| Op::Spawn { entity, components };
        let first = self.buffer.ops.len();
        self.buffer.ops.push(spawn(0));
        parts(self);
        let following = self.buffer.ops.len() - 1 - first;
        if following > 0 {
            self.buffer.ops[first] = spawn(following as u8);
        }
    }

    /// Makes an entity from each tuple, faster than [`spawn`](Self::spawn) would one by one.
    pub fn spawn_batch<B: Bundle>(&mut self, batch: impl IntoIterator<Item = B>) {
        B::spawn_batch(self, batch.into_iter());
    }

    /// Ends an entity, with all its components.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) {
        self.buffer.ops.push(Op::Despawn(entity));
    }

    /// Gives an entity a tuple of components that it doesn't have yet.
    #[inline]
    pub fn add<B: Bundle>(&mut self, entity: Entity, components: B) {
        components.add(self, entity);
    }

    /// Takes a tuple of components from an entity.
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        B::remove(self, entity);
    }

    /// Gives a unit a collider in place of any that it has by then, or with `None` leaves it without.
    pub fn set_collider(&mut self, unit: Entity, collider: Option<Collider>) {
        self.buffer.ops.push(Op::ClearCollider(unit));
        if let Some(collider) = collider {
            self.add(unit, (collider,));
        }
    }

    /// Sends an event, which later phases of this step can read.
    pub fn emit<T: State>(&mut self, event: T) {
        let table = self.registry.table_of::<T>(Role::Event);
        self.carry(table, event, |table, value| Op::Emit { table, value });
    }

    /// Gives an entity the component with this id, which must hold `T`s.
    pub fn add_by_id<T: State>(&mut self, entity: Entity, table: TableId, component: T) {
        self.add_to(entity, self.checked::<T>(table, Role::Component), component);
    }

    /// Takes the component with this id from an entity.
    pub fn remove_by_id(&mut self, entity: Entity, table: TableId) {
        let op = match self.registry.tables.get(table.index()) {
            Some(known) if known.role == Role::Component => Op::Remove { entity, table },
            Some(_) => Op::Unregistered("a table that is no component"),
            None => Op::Unregistered("another game's table"),
        };
        self.buffer.ops.push(op);
    }

    /// Sends the event with this id, which must hold `T`s.
    pub fn emit_by_id<T: State>(&mut self, table: TableId, event: T) {
        let table = self.checked::<T>(table, Role::Event);
        self.carry(table, event, |table, value| Op::Emit { table, value });
    }

    /// Has a unit march to a point, or as near as it can get, and rest there.
    #[inline]
    pub fn move_to(&mut self, unit: Entity, target: Vec2) {
        self.buffer.ops.push(Op::March(unit, target));
    }

    /// Has a marching unit keep a station in a group, until that march is over. Give it after
    /// [`move_to`](Self::move_to), whose target is where the unit ends: for a slot, the centre plus
    /// its offset. A unit that isn't marching ignores it.
    ///
    /// The group walks one way to its centre, at the pace of its slowest, and holds back for those
    /// who lag. A unit that can't walk straight to its slot falls in on that way until it can.
    ///
    /// ```
    /// use phalanx_sim::{Commands, Context, Entity, Station, Vec2};
    ///
    /// fn march_abreast(context: &Context<'_>, commands: &mut Commands<'_>, pair: [Entity; 2], to: Vec2) {
    ///     let group = Station::new(context.tick().0, to);
    ///     for (unit, slot) in pair.into_iter().zip([Vec2::int(0, -2), Vec2::int(0, 2)]) {
    ///         commands.move_to(unit, to + slot);
    ///         commands.keep_station(unit, group.with_slot(slot));
    ///     }
    /// }
    /// ```
    pub fn keep_station(&mut self, unit: Entity, station: Station) {
        let index = self.buffer.stations.len() as u32;
        self.buffer.stations.push(station);
        self.buffer.ops.push(Op::KeepStation(unit, index));
    }

    /// The ticks for which [`press_on`](Self::press_on) holds.
    pub const PRESSING_TICKS: u32 = 150;

    /// Has all who march to a point for a unit's player pay no heed to the units in their way, for about
    /// [`PRESSING_TICKS`](Self::PRESSING_TICKS). They close up behind those who stand or queue, and look
    /// for no way round. That suits an army whose front has stopped to fight, and `leader` is one of
    /// that front. It does nothing unless one who marches there on the ground is within 16 world units of it.
    pub fn press_on(&mut self, leader: Entity, target: Vec2) {
        self.buffer.ops.push(Op::PressOn(leader, target));
    }

    /// Has a unit rest where it is.
    #[inline]
    pub fn stop(&mut self, unit: Entity) {
        self.buffer.ops.push(Op::Motion(unit, Motion::Stop));
    }

    /// Has a unit stand where it is until its next `move_to` or `stop`. No other unit's disc shoves it.
    #[inline]
    pub fn hold(&mut self, unit: Entity) {
        self.buffer.ops.push(Op::Motion(unit, Motion::Hold));
    }

    /// Puts a unit somewhere else at once. One that is marching marches on from there.
    ///
    /// If a ground unit can't be there, it comes as far along the straight line as the last tile that it
    /// can enter. So it ends on its own side of that wall.
    pub fn place(&mut self, unit: Entity, at: Vec2) {
        self.buffer.ops.push(Op::Motion(unit, Motion::Place(at)));
    }

    /// Takes a unit out of play, or brings it back. While inactive it stands still, touches nothing,
    /// and no query finds it. It keeps its components, but not its march.
    pub fn set_active(&mut self, unit: Entity, active: bool) {
        let motion = Motion::SetActive(active);
        self.buffer.ops.push(Op::Motion(unit, motion));
    }

    /// The id, if its table has this role and holds `T`s.
    fn checked<T: State>(&self, table: TableId, role: Role) -> Option<TableId> {
        let known = self.registry.tables.get(table.index())?;
        (known.role == role && known.value_type == TypeId::of::<T>()).then_some(table)
    }

    /// Queues an op that carries a value to a table, or an error if there is no table.
    #[inline]
    fn carry<T: State>(
        &mut self,
        table: Option<TableId>,
        value: T,
        op: impl FnOnce(TableId, u32) -> Op,
    ) {
        match table {
            Some(table) => {
                // The value lies in the buffer, and after the flush in its table too.
                self.claim_growth(2 * size_of::<T>());
                let index = self.buffer.keep(table, value);
                self.buffer.ops.push(op(table, index));
            }
            None => self.buffer.unregistered::<T>(),
        }
    }

    /// Claims the memory for as many commands again, each with so many bytes, if the buffer is
    /// about to double.
    #[inline(always)]
    fn claim_growth(&self, bytes: usize) {
        let ops = &self.buffer.ops;
        if ops.len() == ops.capacity() {
            self.workers.claim(ops.len() * (size_of::<Op>() + bytes));
        }
    }

    /// The table of a component that needs no op when it comes with a spawn.
    #[inline(always)]
    fn unordered_table<T: State>(&self) -> Option<TableId> {
        let entry = self.registry.table_index.find::<T>(Role::Component)?;
        (!entry.is_ordered).then_some(entry.table)
    }

    #[inline(always)]
    fn spawn_with<T: State>(&mut self, entity: Entity, component: T) {
        match self.unordered_table::<T>() {
            Some(table) => self.buffer.values(table).spawned.push((entity, component)),
            None => self.add_one(entity, component),
        }
    }

    #[inline]
    fn add_one<T: State>(&mut self, entity: Entity, component: T) {
        let table = self.registry.table_of::<T>(Role::Component);
        self.add_to(entity, table, component);
    }

    #[inline]
    fn add_to<T: State>(&mut self, entity: Entity, table: Option<TableId>, component: T) {
        self.carry(table, component, |table, value| Op::Add {
            entity,
            table,
            value,
        });
    }

    fn remove_one<T: State>(&mut self, entity: Entity) {
        match self.registry.table_of::<T>(Role::Component) {
            Some(table) => self.buffer.ops.push(Op::Remove { entity, table }),
            None => self.buffer.unregistered::<T>(),
        }
    }
}
