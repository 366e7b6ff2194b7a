//! What a game shows its thin clients. Nothing of its own is shown unless it says so.

use super::events::{Ranks, Sample, ranks};
use super::ids::stand_in;
use super::presentation::{Count, Presentation};
use super::{Sight, unit_details};
use crate::game::{Registry, Role, TableId, TableRef};
use crate::reflect::SmolStr;
use crate::state::{Value, hash_of};
use crate::{Body, Context, Entity, Fx, GameBuilder, KindId, PlayerId, State, World};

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
/// Gives each unit's index among these and a digest of its component, if it has one.
type Digest = fn(&Context<'_>, TableId, &[Entity], Rename<'_>, &mut dyn FnMut(usize, u64));
type SightRange = Box<dyn Fn(&Context<'_>, KindId) -> Fx + Send + Sync>;
type Collect = Box<dyn Fn(&mut Sample, &Sight<'_>, &Ranks, usize) + Send + Sync>;
type Status = Box<dyn Fn(&Context<'_>, Option<PlayerId>, Rename<'_>) -> Value + Send + Sync>;

/// All that a game has said about what thin clients see.
pub(crate) struct ViewRules {
    sight: Option<SightRange>,
    pub is_clear: bool,
    pub(super) components: Vec<ShownComponent>,
    pub(super) events: Vec<ShownEvent>,
    pub(super) status: Option<Status>,
    rules: Option<Status>,
    pub(super) presentation: Presentation,
    /// One for each of the presentation's counters.
    pub(super) counts: Vec<Count>,
}

impl Default for ViewRules {
    fn default() -> Self {
        Self {
            sight: None,
            is_clear: false,
            components: unit_details::all(),
            events: Vec::new(),
            status: None,
            rules: None,
            presentation: Presentation::default(),
            counts: Vec::new(),
        }
    }
}

impl ViewRules {
    /// How far each kind sees.
    pub fn sights(&self, context: &Context<'_>) -> Vec<Fx> {
        let range = |kind| match &self.sight {
            Some(range) => range(context, KindId(kind as u16)).clamp(Fx::ZERO, Body::LARGEST),
            None => USUAL_SIGHT,
        };
        (0..context.setup().kinds.len()).map(range).collect()
    }
}

pub(super) struct ShownEvent {
    pub table: TableId,
    pub ranks: fn(&Context<'_>, TableId) -> Ranks,
    pub collect: Collect,
}

pub(super) struct ShownComponent {
    pub name: SmolStr,
    pub table: TableId,
    pub to: ShownTo,
    pub digest: Digest,
    pub value: fn(&Context<'_>, TableId, Entity, Rename<'_>) -> Value,
}

pub(super) fn value_of<T: State>(mut value: T, rename: Rename<'_>) -> Value {
    value.rewrite(rename);
    Value::of(&value)
}

fn shown_table(registry: &Registry, shown: TableRef, role: Role) -> Result<TableId, String> {
    let table = shown.resolve(&registry.tables, &[role]);
    table.ok_or_else(|| format!("{shown} is shown, but is no {role:?}"))
}

/// Sight. It is part of the rules, since a team plans its ways around only what it has seen.
impl GameBuilder {
    /// How far each kind sees for its team. Without this it is 12 world units. It is asked once,
    /// before the first unit is placed, so make it of the setup alone.
    pub fn sight(
        mut self,
        range: impl Fn(&Context<'_>, KindId) -> Fx + Send + Sync + 'static,
    ) -> Self {
        self.registry.view_rules.sight = Some(Box::new(range));
        self.registry.view_rules.is_clear = false;
        self
    }

    /// Shows every player all units that are not [hidden](crate::Commands::set_visibility), and lets
    /// every team know all buildings and all changes of terrain at once.
    pub fn without_fog(mut self) -> Self {
        self.registry.view_rules.is_clear = true;
        self
    }
}

/// What thin clients are shown. None of it is part of the rules, or changes a hash.
impl GameBuilder {
    /// Shows a component of the units in view. Each entity in it becomes the client's id, or 0 if it
    /// is not in view. Show none whose other fields follow from hidden things.
    pub fn show<T: State>(self, to: ShownTo) -> Self {
        self.show_component::<T>(None, to)
    }

    /// [`show`](Self::show) for the component with this id, which must hold `T`s.
    pub fn show_by_id<T: State>(self, table: TableId, to: ShownTo) -> Self {
        self.show_component::<T>(Some(table), to)
    }

    /// Of two entries for one table, the later counts.
    fn show_component<T: State>(self, table: Option<TableId>, to: ShownTo) -> Self {
        let digest: Digest = |context, table, units, rename, each| {
            let store = context.read_by_id::<T>(table);
            for (index, &unit) in units.iter().enumerate().take_while(|_| !store.is_empty()) {
                if let Some(mut value) = store.get(unit).cloned() {
                    value.rewrite(rename);
                    each(index, hash_of(0, &value));
                }
            }
        };
        self.defer(move |registry| {
            let table = shown_table(registry, TableRef::of::<T>(table), Role::Component)?;
            let name = SmolStr::new(registry.name_of(table));
            let components = &mut registry.view_rules.components;
            components.retain(|earlier| earlier.name != name);
            components.push(ShownComponent {
                name,
                table,
                to,
                digest,
                value: |context, table, unit, rename| {
                    let value = context.read_by_id::<T>(table).get(unit).cloned();
                    value.map_or(Value::Absent, |value| value_of(value, rename))
                },
            });
            Ok(())
        })
    }

    /// Shows the events of a type that pass a test. Their entities are treated as a component's.
    pub fn show_event<T: State>(
        self,
        test: impl Fn(&T, &Sight<'_>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.show_events(None, test)
    }

    /// [`show_event`](Self::show_event) for the event with this id, which must hold `T`s.
    pub fn show_event_by_id<T: State>(
        self,
        table: TableId,
        test: impl Fn(&T, &Sight<'_>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.show_events(Some(table), test)
    }

    fn show_events<T: State>(
        self,
        table: Option<TableId>,
        test: impl Fn(&T, &Sight<'_>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.defer(move |registry| {
            let table = shown_table(registry, TableRef::of::<T>(table), Role::Event)?;
            let events = &mut registry.view_rules.events;
            events.retain(|earlier| earlier.table != table);
            events.push(ShownEvent {
                table,
                ranks: ranks::<T>,
                collect: Box::new(move |sample, sight, ranks, most| {
                    sample.add(sight, table, &test, ranks, most)
                }),
            });
            Ok(())
        })
    }

    /// Shows each player a value of its own, such as its funds. A spectator is no player.
    pub fn show_status<T: State>(
        mut self,
        of: impl Fn(&Context<'_>, Option<PlayerId>) -> T + Send + Sync + 'static,
    ) -> Self {
        let status: Status = Box::new(move |at, player, rename| value_of(of(at, player), rename));
        self.registry.view_rules.status = Some(status);
        self
    }

    /// Shows everybody one value before the match, such as what each kind costs. Make it of the setup alone.
    pub fn show_rules<T: State>(
        mut self,
        of: impl Fn(&Context<'_>) -> T + Send + Sync + 'static,
    ) -> Self {
        self.registry.view_rules.rules =
            Some(Box::new(move |at, _, rename| value_of(of(at), rename)));
        self
    }
}

impl World {
    /// How far each kind [sees](GameBuilder::sight), unless the game has no fog.
    pub fn sight_ranges(&self) -> Option<Vec<Fx>> {
        let teams = &self.core.teams;
        let kinds = (0..self.setup().kinds.len() as u16).map(KindId);
        teams
            .has_fog
            .then(|| kinds.map(|it| teams.sight_of(it)).collect())
    }

    /// What the game [shows](GameBuilder::show_rules) of its rules.
    pub fn shown_rules(&self) -> Value {
        let rules = self.game().0.view_rules.rules.as_ref();
        rules.map_or(Value::Absent, |of| {
            of(&self.view(), None, &mut |_| stand_in(0))
        })
    }
}
