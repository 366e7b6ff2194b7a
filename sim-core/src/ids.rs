//! The small types that name things: ticks, players, kinds, entities and hashes.

use std::fmt;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use crate::State;
use crate::state::{DecodeError, Layout, LayoutId, Layouts, Notes, Reader, Visitor};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($inner:ty), $format:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(State, bytemuck::NoUninit)]
        #[repr(transparent)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, $format, self.0)
            }
        }
    };
}

id! {
    /// A number of steps from the start. Tick 0 is the initial state.
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    Tick(u32), "{}"
}
id! {
    /// A player, counted from 0.
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    PlayerId(u16), "{}"
}
id! {
    /// An index into the setup's list of kinds.
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    KindId(u16), "{}"
}
id! {
    /// The hash of a whole state. It detects accidents; it is no defence against forgery.
    StateHash(u64), "{:016x}"
}

/// A text format gets its hex digits, since JavaScript would round the number.
impl Serialize for StateHash {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.collect_str(self),
            false => serializer.serialize_u64(self.0),
        }
    }
}

impl<'de> Deserialize<'de> for StateHash {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return u64::deserialize(deserializer).map(Self);
        }
        let number = u64::from_str_radix(&String::deserialize(deserializer)?, 16);
        number
            .map(Self)
            .map_err(|_| serde::de::Error::custom("a hash is 16 hex digits"))
    }
}

impl Tick {
    /// The tick so many steps later.
    #[must_use]
    pub const fn after(self, ticks: u32) -> Self {
        Self(self.0.saturating_add(ticks))
    }
}

impl PlayerId {
    /// The owner of what no player owns, such as obstacles.
    pub const NEUTRAL: Self = Self(u16::MAX);
}

impl KindId {
    /// The kind of the setup's round obstacles, which is in no list.
    pub const OBSTACLE: Self = Self(u16::MAX);
}

/// A thing in the world. Its index is reused after its death, under a new generation, so an old
/// `Entity` never names a new thing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::NoUninit)]
#[repr(C)]
pub struct Entity {
    pub(crate) index: u32,
    pub(crate) generation: NonZeroU32,
}

impl Entity {
    /// Never alive. A refused spawn yields this.
    pub const NONE: Self = Self::first(u32::MAX);

    /// Generations from here up mark provisional ids, which never outlive a flush.
    pub(crate) const PROVISIONAL: u32 = 1 << 31;

    #[inline(always)]
    pub(crate) const fn new(index: u32, generation: NonZeroU32) -> Self {
        Self { index, generation }
    }

    /// The first entity to have this index.
    pub(crate) const fn first(index: u32) -> Self {
        Self::new(index, NonZeroU32::MIN)
    }

    /// A number that is this entity's alone for the whole match.
    #[inline]
    pub const fn id(self) -> u64 {
        ((self.generation.get() as u64 - 1) << 32) | self.index as u64
    }

    /// The entity whose [`id`](Self::id) this is, if any can have it.
    pub fn from_id(id: u64) -> Option<Self> {
        let generation = NonZeroU32::MIN.checked_add((id >> 32) as u32)?;
        let entity = Self::new(id as u32, generation);
        (!entity.is_provisional()).then_some(entity)
    }

    pub(crate) const fn is_provisional(self) -> bool {
        self.generation.get() >= Self::PROVISIONAL
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entity({}v{})", self.index, self.generation)
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id().fmt(f)
    }
}

impl State for Entity {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.unsigned(self.id(), 64);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::from_id(u64::read(reader)?).ok_or_else(|| reader.error("an impossible entity"))
    }

    fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(*self);
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        layouts.define::<Self>(|_| (Layout::Entity, Notes::default()))
    }
}

impl Serialize for Entity {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = u64::deserialize(deserializer)?;
        Self::from_id(id).ok_or_else(|| serde::de::Error::custom(format!("{id} is no entity's id")))
    }
}
