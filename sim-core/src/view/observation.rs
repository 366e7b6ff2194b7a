//! What a thin client knows of its match, and the bots that play on that alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::ids::stand_in;
use super::{Density, FACING, Remembered};
use crate::game::BotType;
use crate::setup::{Domain, Map};
use crate::{Angle, Entity, Fx, Game, GameBuilder, KindId, PlayerId, Tick, Vec2};

/// A player that is a program, and has no world: it knows what its team sees.
///
/// ```
/// use phalanx_sim::view::{Observation, ThinBot};
/// use phalanx_sim::{Game, PlayerId};
///
/// struct Counter;
///
/// impl ThinBot for Counter {
///     fn think(&mut self, _: &Game, seen: &Observation, _: &mut Vec<Vec<u8>>) {
///         println!("{} of its own at tick {}", seen.own().count(), seen.tick);
///     }
/// }
///
/// let game = Game::builder("census", 1).thin_bot("counter", |_| Box::new(Counter)).build()?;
/// assert!(game.thin_bot("counter", PlayerId(0)).is_some());
/// # Ok::<(), phalanx_sim::GameError>(())
/// ```
pub trait ThinBot: Send {
    /// Called after each view, which may skip ticks. Push the bytes that [`Game::order`] makes of
    /// the units' [entities](ObservedUnit::entity).
    ///
    /// The game's values come from the server, so expect any JSON. When a restart of the server
    /// changes the ids, a new bot takes over.
    fn think(&mut self, game: &Game, seen: &Observation, orders: &mut Vec<Vec<u8>>);
}

/// All that a thin client knows. In the game's values an entity is a unit's id, or 0 if not in view.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Observation {
    /// Its seat, unless it is a spectator.
    pub player: Option<PlayerId>,
    /// The tick of the last view.
    pub tick: Tick,
    /// Ticks a second.
    pub tick_rate: u16,
    /// The ground, as its team last saw it.
    pub map: Map,
    /// The centre and the radius of each round obstacle.
    pub obstacles: Vec<(Vec2, Fx)>,
    /// The kinds, which a [`KindId`] indexes.
    pub kinds: Vec<ObservedKind>,
    /// The number of each player's team, by player.
    pub teams: Vec<u16>,
    /// What the game [shows](GameBuilder::show_rules) of its rules.
    pub rules: Value,
    /// What the game [shows](GameBuilder::show_status) this player.
    pub status: Value,
    /// The units in view, by id.
    pub units: BTreeMap<u32, ObservedUnit>,
    /// The buildings in the viewport that its team has seen, and does not see now.
    pub remembered: Vec<Remembered>,
    /// What was seen to happen between the last two views, by tick.
    pub events: Vec<ObservedEvent>,
    /// Stands for the units while too many are in view.
    pub overview: Option<Density>,
    /// The last overview of the whole map, if the client asks for those.
    pub minimap: Option<Density>,
}

/// What all units of one kind share.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObservedKind {
    /// Its name.
    pub name: String,
    /// The usual radius of its disc.
    pub radius: Fx,
    /// Its speed, in world units a second.
    pub speed: Fx,
    /// Where it lives.
    pub domain: Domain,
    /// How far it sees, unless the game has no fog.
    pub sight: Option<Fx>,
}

/// A unit in view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObservedUnit {
    /// The client's id for it.
    pub id: u32,
    /// Its owner.
    pub player: PlayerId,
    /// Its kind.
    pub kind: KindId,
    /// Its centre, rounded to one over [`SCALE`](super::SCALE).
    pub position: Vec2,
    /// Its radius.
    pub radius: Fx,
    /// Its shown components, sorted by name. Units that got one value together share it.
    details: Vec<(Arc<str>, Arc<Value>)>,
}

/// One of the game's events.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObservedEvent {
    /// The tick that its step led to.
    pub tick: Tick,
    /// The name of its type.
    pub name: String,
    /// Its fields.
    pub value: Value,
}

impl Observation {
    /// The observation of a spectator who has seen nothing on this map yet.
    pub fn new(map: Map, tick_rate: u16) -> Self {
        Self {
            player: None,
            tick: Tick(0),
            tick_rate,
            map,
            obstacles: Vec::new(),
            kinds: Vec::new(),
            teams: Vec::new(),
            rules: Value::Null,
            status: Value::Null,
            units: BTreeMap::new(),
            remembered: Vec::new(),
            events: Vec::new(),
            overview: None,
            minimap: None,
        }
    }

    /// A kind. That of a unit in view is always known.
    pub fn kind(&self, kind: KindId) -> Option<&ObservedKind> {
        self.kinds.get(usize::from(kind.0))
    }

    /// Whether a player is in this client's team. A spectator has no allies.
    pub fn is_ally(&self, player: PlayerId) -> bool {
        self.shares_a_team(player) == Some(true)
    }

    /// Whether a player is in another team. A spectator has no enemies, and what is neutral is none.
    pub fn is_enemy(&self, player: PlayerId) -> bool {
        self.shares_a_team(player) == Some(false)
    }

    fn shares_a_team(&self, player: PlayerId) -> Option<bool> {
        let team = |player: PlayerId| self.teams.get(usize::from(player.0));
        Some(team(self.player?)? == team(player)?)
    }

    /// The seat's own units in view, by id.
    pub fn own(&self) -> impl Iterator<Item = &ObservedUnit> + Clone {
        self.units
            .values()
            .filter(|unit| Some(unit.player) == self.player)
    }

    /// The enemies' units in view, by id.
    pub fn enemies(&self) -> impl Iterator<Item = &ObservedUnit> + Clone {
        self.units
            .values()
            .filter(|unit| self.is_enemy(unit.player))
    }
}

impl ObservedKind {
    /// A kind with these fields.
    pub fn new(name: &str, radius: Fx, speed: Fx, domain: Domain, sight: Option<Fx>) -> Self {
        Self {
            name: name.to_owned(),
            radius,
            speed,
            domain,
            sight,
        }
    }
}

impl ObservedUnit {
    /// A unit without details.
    pub fn new(id: u32, player: PlayerId, kind: KindId, position: Vec2, radius: Fx) -> Self {
        Self {
            id,
            player,
            kind,
            position,
            radius,
            details: Vec::new(),
        }
    }

    /// What stands for it in this client's orders. It is no entity of the world.
    pub fn entity(&self) -> Entity {
        stand_in(self.id)
    }

    /// Its component of that name, if it has one that the game [shows](GameBuilder::show).
    pub fn detail(&self, name: &str) -> Option<&Value> {
        Some(&self.details[self.index_of(name).ok()?].1)
    }

    /// Which way it faces, to a degree, if it has a facing.
    pub fn facing(&self) -> Option<Angle> {
        let degrees = self.detail(FACING)?.as_u64()?;
        Some(Angle::degrees(Fx::int((degrees % 360) as i32)))
    }

    /// All of its components that the game shows, by name.
    pub fn details(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.details.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Gives it a component, or with `null` takes that away.
    pub fn set_detail(&mut self, name: &Arc<str>, value: &Arc<Value>) {
        match (self.index_of(name), value.is_null()) {
            (Ok(index), true) => drop(self.details.remove(index)),
            (Ok(index), false) => self.details[index].1 = value.clone(),
            (Err(index), false) => self.details.insert(index, (name.clone(), value.clone())),
            (Err(_), true) => {}
        }
    }

    fn index_of(&self, name: &str) -> Result<usize, usize> {
        self.details
            .binary_search_by(|(known, _)| (**known).cmp(name))
    }
}

impl ObservedEvent {
    /// An event with these fields.
    pub fn new(tick: Tick, name: String, value: Value) -> Self {
        Self { tick, name, value }
    }
}

impl GameBuilder {
    /// A bot that can take a seat as a thin client. It may have the name of a [`bot`](Self::bot).
    pub fn thin_bot(
        mut self,
        name: &str,
        new: impl Fn(PlayerId) -> Box<dyn ThinBot> + Send + Sync + 'static,
    ) -> Self {
        self.registry.thin_bots.push(BotType::new(name, new));
        self
    }
}

impl Game {
    /// The thin bots that it has.
    pub fn thin_bot_names(&self) -> impl Iterator<Item = &str> {
        self.0.thin_bots.iter().map(|bot| &*bot.name)
    }

    /// A new thin bot of that name, for a seat.
    pub fn thin_bot(&self, name: &str, player: PlayerId) -> Option<Box<dyn ThinBot>> {
        let bot = self.0.thin_bots.iter().find(|bot| bot.name == name)?;
        Some((bot.make)(player))
    }
}
