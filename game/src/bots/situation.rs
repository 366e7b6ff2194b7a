//! What the rush bot knows when it thinks, in one form for a replica and a thin client.

use phalanx_sim::setup::Map;
use phalanx_sim::{Entity, Fx, Game, KindId, Order, Random, Vec2};

/// The bot's knowledge during one thought, and the orders that it gives.
pub(super) struct Situation<'a> {
    pub game: &'a Game,
    pub map: &'a Map,
    pub kinds: &'a [Kind<'a>],
    /// The seat's active units.
    pub own: &'a [OwnUnit<'a>],
    /// The seat's funds, less what this thought has spent or set aside.
    pub funds: u64,
    /// How many more units the cap allows.
    pub room: u32,
    /// The centres of the zones that the team holds.
    pub held_zones: Vec<Vec2>,
    /// The centres of all other zones.
    pub open_zones: Vec<Vec2>,
    pub senses: &'a dyn Senses,
    pub random: Random,
    pub orders: &'a mut Vec<Vec<u8>>,
}

/// The bot's questions about the ground around a point.
pub(super) trait Senses {
    /// Where the team sees an enemy, among those that are nearest to `point`.
    fn enemy_near(&self, point: Vec2, range: Fx) -> Option<Vec2>;
    fn has_ally_near(&self, point: Vec2, range: Fx) -> bool;
    fn has_allied_building_near(&self, point: Vec2, range: Fx) -> bool;
    /// Whether a disc overlaps an obstacle, or a building that the team sees.
    fn is_occupied(&self, centre: Vec2, radius: Fx) -> bool;
}

/// What the bot chooses kinds by. It knows none by name, so it plays a scenario's own kinds too.
pub(super) struct Kind<'a> {
    pub name: &'a str,
    pub radius: Fx,
    pub sight: Fx,
    pub cost: u32,
    pub is_armed: bool,
    pub is_earner: bool,
    pub is_building: bool,
    pub has_speed: bool,
    pub produces: &'a [KindId],
    pub builds: &'a [KindId],
}

pub(super) struct OwnUnit<'a> {
    pub entity: Entity,
    pub position: Vec2,
    pub kind: &'a Kind<'a>,
    /// For a fighter: whether it has no order and, as far as the bot can tell, no target.
    pub is_idle: bool,
    /// The kind that it is on its way to build.
    pub building: Option<KindId>,
    /// What it is making, if it is a finished factory.
    pub queue: Option<Vec<KindId>>,
}

impl Kind<'_> {
    pub fn is_factory(&self) -> bool {
        !self.produces.is_empty()
    }

    pub fn is_builder(&self) -> bool {
        !self.builds.is_empty()
    }
}

impl<'a> Situation<'a> {
    pub fn kind(&self, kind: KindId) -> Option<&'a Kind<'a>> {
        self.kinds.get(usize::from(kind.0))
    }

    pub fn give(&mut self, units: impl IntoIterator<Item = Entity>, order: &impl Order) {
        self.orders.push(self.game.order(units, order));
    }
}
