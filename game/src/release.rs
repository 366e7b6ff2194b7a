//! The standard game's types as Phalanx 0.1.0 stored them, where today's differ.

use phalanx_sim::{Entity, Fx, GameBuilder, KindId, State, Vec2};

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

pub(crate) fn register(game: GameBuilder) -> GameBuilder {
    game.released_as::<orders::Move, March>()
        .released_as::<orders::AttackMove, March>()
        .released_as::<orders::Patrol, March>()
        .released_as::<crate::Agenda, Agenda>()
        .unreleased::<orders::Follow>()
}
