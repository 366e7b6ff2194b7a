//! The standard game's types as Phalanx 0.1.0 stored them, where today's differ.

use phalanx_sim::setup::Layers;
use phalanx_sim::{Entity, Fx, GameBuilder, KindId, PlayerId, State, Tick, Vec2};

use crate::orders;

#[derive(Clone, State)]
struct March {
    to: Vec2,
    queue: bool,
}

#[derive(Clone, State)]
struct Waypoint {
    to: Vec2,
    slack: Fx,
}

#[derive(Clone, State)]
enum Task {
    Move(Waypoint),
    AttackMove(Waypoint),
    Patrol(Waypoint),
    Attack(Entity),
    Build { kind: KindId, at: Vec2 },
    Stop,
    Hold,
    Resign,
}

#[derive(Clone, State)]
struct Agenda {
    current: Task,
    later: Vec<Task>,
}

#[derive(Clone, State)]
enum Tether {
    Free,
    Post(Vec2),
    Road(Vec2, Tick),
    Spent,
}

#[derive(Clone, State)]
struct Fighter {
    target: Option<Entity>,
    ready: Tick,
    wake: Tick,
    look: Tick,
    tether: Tether,
    braced: bool,
}

#[derive(Clone, State)]
struct Shot {
    by: Entity,
    player: PlayerId,
    kind: KindId,
    layers: Layers,
    high: bool,
}

#[derive(Clone, State)]
struct Projectile {
    at: Vec2,
    to: Vec2,
    shot: Shot,
}

pub(crate) fn register(game: GameBuilder) -> GameBuilder {
    game.released_as::<orders::Move, March>()
        .released_as::<orders::AttackMove, March>()
        .released_as::<orders::Patrol, March>()
        .released_as::<crate::Agenda, Agenda>()
        .released_as::<crate::Fighter, Fighter>()
        .released_as::<crate::Projectile, Projectile>()
        .unreleased::<orders::Follow>()
        .unreleased::<orders::SetStance>()
        .unreleased::<orders::CancelItem>()
        .unreleased::<orders::CancelSite>()
}
