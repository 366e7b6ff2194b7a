//! What a game shows its thin clients. Nothing of its own is shown unless it says so.

use std::any::{TypeId, type_name};

use super::Sight;
use super::events::{Ranks, Sample, ranks};
use super::ids::stand_in;
use crate::game::{Role, TableType};
use crate::state::{Value, hash_of};
use crate::{Context, Entity, Fx, GameBuilder, KindId, PlayerId, State, World, limits};

/// How far a unit sees in a game that doesn't say.
const USUAL_SIGHT: Fx = Fx::int(12);

/// Who is shown a component of a unit in view. Spectators always are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShownTo {
    /// Whoever sees the unit.
    All,
    /// Its owner's team.
    Team,
}

/// Gives the stand-in for an entity.
pub(super) type Rename<'a> = &'a mut dyn FnMut(Entity) -> Entity;
/// Gives each of these units' place among them and a digest of its component, if it has one.
type Digest = fn(&Context<'_>, &[Entity], Rename<'_>, &mut dyn FnMut(usize, u64));
type Collect = Box<dyn Fn(&mut Sample, &Sight<'_>, &Ranks, usize) + Send + Sync>;
type Status = Box<dyn Fn(&Context<'_>, Option<PlayerId>, Rename<'_>) -> Value + Send + Sync>;

#[derive(Default)]
pub(crate) struct Showing {
    sight: Option<fn(&Context<'_>, KindId) -> Fx>,
    is_clear: bool,
    pub(super) components: Vec<Shown<Component>>,
    pub(super) events: Vec<Shown<Event>>,
    pub(super) status: Option<Status>,
    rules: Option<Status>,
}

pub(super) struct Shown<T> {
    id: TypeId,
    /// The type's, until the game is built.
    pub(super) name: &'static str,
    pub(super) how: T,
}

pub(super) struct Event {
    pub(super) ranks: fn(&Context<'_>) -> Ranks,
    pub(super) collect: Collect,
}

pub(super) struct Component {
    pub(super) to: ShownTo,
    pub(super) digest: Digest,
    pub(super) value: fn(&Context<'_>, Entity, Rename<'_>) -> Value,
}

pub(super) fn value_of<T: State>(mut value: T, rename: Rename<'_>) -> Value {
    value.rewrite(rename);
    Value::of(&value)
}

fn put<T: State, H>(list: &mut Vec<Shown<H>>, how: H) {
    let id = TypeId::of::<T>();
    let name = type_name::<T>();
    list.retain(|shown| shown.id != id);
    list.push(Shown { id, name, how });
}

fn name_all<H>(list: &mut [Shown<H>], role: Role, tables: &[TableType]) -> Result<(), String> {
    for shown in list {
        let table = tables
            .iter()
            .find(|it| it.id == shown.id && it.role == role);
        let unknown = || format!("{} is shown, but is no {role:?}", shown.name);
        shown.name = table.ok_or_else(unknown)?.name;
    }
    Ok(())
}

impl Showing {
    pub(crate) fn name_after(&mut self, tables: &[TableType]) -> Result<(), String> {
        name_all(&mut self.components, Role::Component, tables)?;
        name_all(&mut self.events, Role::Event, tables)
    }
}

/// What thin clients are shown. None of it is part of the rules, or changes a hash.
impl GameBuilder {
    /// How far each kind sees for its team. Without this it is 12 units.
    pub fn sight(mut self, range: fn(&Context<'_>, KindId) -> Fx) -> Self {
        self.0.showing.sight = Some(range);
        self.0.showing.is_clear = false;
        self
    }

    /// Lets every player see every unit.
    pub fn without_fog(mut self) -> Self {
        self.0.showing.is_clear = true;
        self
    }

    /// Shows a component of the units in view. Each entity in it becomes the client's id, or 0 if it
    /// is not in view. Show none whose other fields follow from hidden things.
    pub fn show<T: State>(mut self, to: ShownTo) -> Self {
        let component = Component {
            to,
            digest: |context, units, rename, each| {
                let store = context.read::<T>();
                for (place, &unit) in units.iter().enumerate().take_while(|_| !store.is_empty()) {
                    if let Some(mut value) = store.get(unit).cloned() {
                        value.rewrite(rename);
                        each(place, hash_of(0, &value));
                    }
                }
            },
            value: |context, unit, rename| {
                let value = context.read::<T>().get(unit).cloned();
                value.map_or(Value::Absent, |value| value_of(value, rename))
            },
        };
        put::<T, _>(&mut self.0.showing.components, component);
        self
    }

    /// Shows the events of a type that pass a test. Their entities are treated as a component's.
    pub fn show_event<T: State>(mut self, test: fn(&T, &Sight<'_>) -> bool) -> Self {
        let event = Event {
            ranks: ranks::<T>,
            collect: Box::new(move |sample, sight, ranks, most| {
                sample.add(sight, test, ranks, most)
            }),
        };
        put::<T, _>(&mut self.0.showing.events, event);
        self
    }

    /// Shows each player a value of its own, such as its funds. A spectator is no player.
    pub fn show_status<T: State>(mut self, of: fn(&Context<'_>, Option<PlayerId>) -> T) -> Self {
        let status: Status = Box::new(move |at, player, rename| value_of(of(at, player), rename));
        self.0.showing.status = Some(status);
        self
    }

    /// Shows everybody one value before the match, such as what each kind costs. Make it of the setup alone.
    pub fn show_rules<T: State>(mut self, of: fn(&Context<'_>) -> T) -> Self {
        self.0.showing.rules = Some(Box::new(move |at, _, rename| value_of(of(at), rename)));
        self
    }
}

impl World {
    /// How far each kind [sees](GameBuilder::sight), unless the game has no fog.
    // No part of the API: it is public only for `phalanx-protocol`.
    #[doc(hidden)]
    pub fn sight_ranges(&self) -> Option<Vec<Fx>> {
        let showing = &self.game().0.showing;
        let range = |kind| {
            let given = showing
                .sight
                .map(|range| range(&self.view(), KindId(kind as u16)));
            given
                .unwrap_or(USUAL_SIGHT)
                .clamp(Fx::ZERO, Fx::int(limits::RADIUS as i32))
        };
        (!showing.is_clear).then(|| (0..self.setup().kinds.len()).map(range).collect())
    }

    /// What the game [shows](GameBuilder::show_rules) of its rules.
    // No part of the API: it is public only for `phalanx-protocol`.
    #[doc(hidden)]
    pub fn shown_rules(&self) -> Value {
        let rules = self.game().0.showing.rules.as_ref();
        rules.map_or(Value::Absent, |of| {
            of(&self.view(), None, &mut |_| stand_in(0))
        })
    }
}
