//! What some units have beyond a body. It lies apart, so that the others don't pay for it.

use std::collections::BTreeMap;

use crate::reflect::SmolStr;
use crate::sight::LOOK_INTERVAL;
use crate::state::{Value, hash_of};
use crate::world::Core;
use crate::{Angle, Body, Entity, Fx, PlayerId, Players, State, Station, Store, Vec2, limits};

/// Whether other teams see a unit. See [`Commands::set_visibility`](crate::Commands::set_visibility).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State)]
#[non_exhaustive]
pub enum Visibility {
    /// While it is in the sight of one of their units.
    #[default]
    Normal,
    /// Never.
    Hidden,
    /// Wherever it is.
    Revealed,
}

/// How a unit moves, where that is more than its kind's speed says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State)]
pub(crate) struct Drive {
    /// Its own speed, in world units a second.
    pub speed: Option<Fx>,
    pub facing: Option<Angle>,
    /// The facing that it turns to while it is at rest.
    pub turning_to: Option<Angle>,
    /// How far an impulse still carries it in a tick.
    pub drift: Vec2,
}

impl Drive {
    /// What is left of it when its unit can't move: any turn is done, and any drift is over.
    pub fn halted(self) -> Self {
        Self {
            speed: self.speed,
            facing: self.turning_to.or(self.facing),
            ..Self::default()
        }
    }
}

/// The players to whom a unit's [`Visibility`] is not normal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State)]
pub(crate) struct Exceptions {
    pub hidden_from: Players,
    pub revealed_to: Players,
}

impl Exceptions {
    /// Whether a player sees the unit, if that is settled wherever it is.
    #[inline]
    pub fn to(&self, player: PlayerId) -> Option<bool> {
        let is_revealed = self.revealed_to.contains(player);
        (is_revealed || self.hidden_from.contains(player)).then_some(is_revealed)
    }

    pub fn set(&mut self, players: Players, visibility: Visibility) {
        self.hidden_from = self.hidden_from.without(players);
        self.revealed_to = self.revealed_to.without(players);
        match visibility {
            Visibility::Normal => {}
            Visibility::Hidden => self.hidden_from = self.hidden_from.union(players),
            Visibility::Revealed => self.revealed_to = self.revealed_to.union(players),
        }
    }
}

/// A building that some players have not seen as it is now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub(crate) struct Unseen {
    pub by: Players,
    /// The tick of each interval in which it is looked for.
    pub turn: u8,
}

pub(crate) struct Traits {
    pub drives: Store<Drive>,
    pub sights: Store<Fx>,
    pub visibilities: Store<Exceptions>,
    pub unseen: Store<Unseen>,
    pub stations: Store<Station>,
    /// No unit's own sight is longer. It is no state.
    pub longest_sight: Fx,
    /// The hidden units that have gone in this step, and from whom they were hidden. Like the events
    /// that tell of them, it is no state.
    pub departed: BTreeMap<Entity, Players>,
}

/// What a snapshot holds of the [`Traits`].
#[derive(Clone, Debug, Default, State)]
pub(crate) struct SavedTraits {
    drives: Vec<(Entity, Drive)>,
    sights: Vec<(Entity, Fx)>,
    visibilities: Vec<(Entity, Exceptions)>,
    unseen: Vec<(Entity, Unseen)>,
    #[state(default)]
    stations: Vec<(Entity, Station)>,
}

/// Gives an entity a value, another value, or none.
pub(crate) fn assign<T: State>(store: &mut Store<T>, entity: Entity, value: Option<T>) {
    match (store.get_mut(entity), value) {
        (Some(held), Some(value)) => *held = value,
        (None, Some(value)) => _ = store.insert(entity, value),
        (Some(_), None) => _ = store.remove(entity),
        (None, None) => {}
    }
}

impl Traits {
    pub fn new() -> Self {
        Self {
            drives: Store::new(),
            sights: Store::new(),
            visibilities: Store::new(),
            unseen: Store::new(),
            stations: Store::new(),
            longest_sight: Fx::ZERO,
            departed: BTreeMap::new(),
        }
    }

    pub fn share(&self) -> Self {
        Self {
            drives: self.drives.share(),
            sights: self.sights.share(),
            visibilities: self.visibilities.share(),
            unseen: self.unseen.share(),
            stations: self.stations.share(),
            longest_sight: self.longest_sight,
            departed: self.departed.clone(),
        }
    }

    pub fn set_sight(&mut self, unit: Entity, sight: Option<Fx>) {
        self.longest_sight = self.longest_sight.max(sight.unwrap_or_default());
        assign(&mut self.sights, unit, sight);
    }

    /// Lowers the bound on sight again, since every search for a watcher goes by it.
    pub fn tighten_sight(&mut self) {
        let sights = self.sights.iter().map(|(_, &sight)| sight);
        self.longest_sight = sights.max().unwrap_or_default();
    }

    /// Whether a player knows a static body as it is.
    #[inline]
    pub fn is_known_to(&self, building: Entity, player: PlayerId) -> bool {
        let unseen = self.unseen.get(building);
        unseen.is_none_or(|unseen| !unseen.by.contains(player))
    }

    /// Lets some players know a static body as it is.
    pub fn show(&mut self, building: Entity, players: Players) {
        let unseen = self.unseen.get(building).map(|unseen| Unseen {
            by: unseen.by.without(players),
            ..*unseen
        });
        assign(
            &mut self.unseen,
            building,
            unseen.filter(|it| !it.by.is_empty()),
        );
    }

    /// Drops what goes with a body that is no more, other than who has seen it.
    #[inline]
    pub fn remove(&mut self, unit: Entity) {
        if self.drives.len() + self.sights.len() + self.visibilities.len() + self.stations.len() > 0
        {
            self.drives.remove(unit);
            self.sights.remove(unit);
            self.visibilities.remove(unit);
            self.stations.remove(unit);
        }
    }

    pub fn rehash(&mut self) -> u64 {
        // Without `..`, so that a new field doesn't compile until it is hashed or called derived.
        let Self {
            drives,
            sights,
            visibilities,
            unseen,
            stations,
            longest_sight: _,
            departed: _,
        } = self;
        let parts = [
            drives.rehash(),
            sights.rehash(),
            visibilities.rehash(),
            unseen.rehash(),
            stations.rehash(),
        ];
        hash_of(0, &parts)
    }

    pub fn bytes(&self) -> u64 {
        let of_sight = self.sights.bytes() + self.visibilities.bytes() + self.unseen.bytes();
        self.drives.bytes() + self.stations.bytes() + of_sight
    }

    /// What an entity has, by name. The dot keeps the names apart from a game's own.
    pub fn values(&self, entity: Entity) -> impl Iterator<Item = (SmolStr, Value)> {
        let values = [
            ("unit.drive", self.drives.get(entity).map(Value::of)),
            ("unit.sight", self.sights.get(entity).map(Value::of)),
            (
                "unit.visibility",
                self.visibilities.get(entity).map(Value::of),
            ),
            ("unit.unseen", self.unseen.get(entity).map(Value::of)),
            ("unit.station", self.stations.get(entity).map(Value::of)),
        ];
        values
            .into_iter()
            .filter_map(|(name, value)| Some((SmolStr::new_static(name), value?)))
    }

    pub fn saved(&self) -> SavedTraits {
        fn listed<T: State>(store: &Store<T>) -> Vec<(Entity, T)> {
            Vec::from_iter(store.iter().map(|(entity, it)| (entity, it.clone())))
        }
        SavedTraits {
            drives: listed(&self.drives),
            sights: listed(&self.sights),
            visibilities: listed(&self.visibilities),
            unseen: listed(&self.unseen),
            stations: listed(&self.stations),
        }
    }

    /// The saved traits, unless one is there twice or belongs to no unit.
    pub fn restore(saved: SavedTraits, is_unit: impl Fn(Entity) -> bool) -> Option<Self> {
        fn stored<T: State>(
            list: Vec<(Entity, T)>,
            is_unit: impl Fn(Entity) -> bool,
        ) -> Option<Store<T>> {
            let mut store = Store::new();
            let fits = |(entity, value)| is_unit(entity) && store.insert(entity, value);
            list.into_iter().all(fits).then_some(store)
        }
        let mut traits = Self {
            drives: stored(saved.drives, &is_unit)?,
            sights: stored(saved.sights, &is_unit)?,
            visibilities: stored(saved.visibilities, &is_unit)?,
            unseen: stored(saved.unseen, &is_unit)?,
            stations: stored(saved.stations, &is_unit)?,
            ..Self::new()
        };
        traits.tighten_sight();
        Some(traits)
    }

    /// Whether restored traits are ones that a match could have made.
    pub fn is_sound(&self, core: &Core) -> bool {
        let is_drive_sound = |(unit, drive): (Entity, &Drive)| {
            let top = core
                .space
                .get(unit)
                .map(|body| core.kinds.of(body).top_speed);
            let longest = Fx::int(limits::STEP as i32);
            drive
                .speed
                .is_none_or(|it| Fx::ZERO <= it && Some(it) <= top)
                && drive
                    .drift
                    .clamp_to(Vec2::splat(-longest), Vec2::splat(longest))
                    == drive.drift
        };
        let is_unseen_sound = |(unit, unseen): (Entity, &Unseen)| {
            core.teams.has_fog
                && core.building(unit).is_some()
                && unseen.turn < LOOK_INTERVAL
                && unseen.by.without(core.teams.seated).is_empty()
        };
        let mut sights = self.sights.iter();
        self.drives.iter().all(is_drive_sound)
            && self.stations.iter().all(|(_, it)| it.bounded(core) == *it)
            && self.unseen.iter().all(is_unseen_sound)
            && sights.all(|(_, sight)| (Fx::ZERO..=Body::LARGEST).contains(sight))
    }
}
