//! A buffer's commands in a form that outlasts the flush and can be compared.

use crate::commands::{Alteration, Buffer, Motion, Op, Tiles};
use crate::game::COLLIDERS;
use crate::game::{Registry, TableId};
use crate::setup::TerrainId;
use crate::{Entity, Vec2};

/// A command without the values that it carries. Those show in the state after the flush.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Command {
    /// [`Entity::NONE`] if it concerns none.
    pub entity: Entity,
    pub verb: Verb,
}

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Spawn,
    Despawn,
    Add(TableId),
    Remove(TableId),
    Emit(TableId),
    MoveTo(Vec2),
    KeepStation,
    PressOn(Vec2),
    Motion(Motion),
    Alter(Alteration),
    Terrain(Tiles, TerrainId),
    Order,
}

impl Command {
    fn of(op: Op) -> Option<Self> {
        let (entity, verb) = match op {
            Op::Spawn { entity, .. } => (entity, Verb::Spawn),
            Op::Despawn(entity) => (entity, Verb::Despawn),
            Op::Add { entity, table, .. } => (entity, Verb::Add(table)),
            Op::Remove { entity, table } => (entity, Verb::Remove(table)),
            Op::ClearCollider(entity) => (entity, Verb::Remove(COLLIDERS)),
            Op::Emit { table, .. } => (Entity::NONE, Verb::Emit(table)),
            Op::March(entity, to) => (entity, Verb::MoveTo(to)),
            Op::KeepStation(entity, _) => (entity, Verb::KeepStation),
            Op::PressOn(entity, to) => (entity, Verb::PressOn(to)),
            Op::Motion(entity, motion) => (entity, Verb::Motion(motion)),
            Op::Alter(entity, alteration) => (entity, Verb::Alter(alteration)),
            Op::Terrain(tiles, terrain) => (Entity::NONE, Verb::Terrain(tiles, terrain)),
            Op::Order(_) => (Entity::NONE, Verb::Order),
            Op::Unregistered(_) | Op::Fork(_) | Op::Join => return None,
        };
        Some(Self { entity, verb })
    }

    /// Whether a hook may hear of it.
    pub fn is_structural(&self) -> bool {
        matches!(
            self.verb,
            Verb::Spawn | Verb::Despawn | Verb::Add(_) | Verb::Remove(_) | Verb::Alter(_)
        )
    }

    /// The command as text, much as a game writes it.
    pub fn describe(&self, registry: &Registry) -> String {
        let entity = self.entity;
        match self.verb {
            Verb::Spawn => format!("spawn({entity})"),
            Verb::Despawn => format!("despawn({entity})"),
            Verb::Add(table) => format!("add({entity}, {})", registry.name_of(table)),
            Verb::Remove(table) => format!("remove({entity}, {})", registry.name_of(table)),
            Verb::Emit(table) => format!("emit({})", registry.name_of(table)),
            Verb::MoveTo(to) => format!("move_to({entity}, {to})"),
            Verb::Order => "order()".into(),
            Verb::KeepStation => format!("keep_station({entity})"),
            Verb::PressOn(to) => format!("press_on({entity}, {to})"),
            Verb::Motion(Motion::Stop) => format!("stop({entity})"),
            Verb::Motion(Motion::Hold) => format!("hold({entity})"),
            Verb::Motion(Motion::Place(at)) => format!("place({entity}, {at})"),
            Verb::Motion(Motion::SetActive(active)) => format!("set_active({entity}, {active})"),
            Verb::Alter(alteration) => describe(entity, alteration),
            Verb::Terrain(Tiles::At(at), terrain) => format!("set_terrain({at}, {terrain:?})"),
            Verb::Terrain(Tiles::In(area), terrain) => {
                format!("fill_terrain({} to {}, {terrain:?})", area.min, area.max)
            }
        }
    }
}

fn describe(entity: Entity, alteration: Alteration) -> String {
    match alteration {
        Alteration::Owner(player) => format!("set_owner({entity}, {player})"),
        Alteration::Kind(kind) => format!("set_kind({entity}, {kind})"),
        Alteration::Radius(radius) => format!("set_radius({entity}, {radius})"),
        Alteration::Speed(speed) => format!("set_speed({entity}, {speed:?})"),
        Alteration::Impulse(impulse) => format!("impulse({entity}, {impulse})"),
        Alteration::Turn(facing) => format!("turn_to({entity}, {facing})"),
        Alteration::Facing(facing) => format!("set_facing({entity}, {facing})"),
        Alteration::Sight(range) => format!("set_sight({entity}, {range:?})"),
        Alteration::Visibility(None, it) => format!("set_visibility({entity}, {it:?})"),
        Alteration::Visibility(Some(to), it) => {
            format!("set_visibility_to({entity}, {to}, {it:?})")
        }
    }
}

/// A buffer's commands with its chunks', in the order of the flush.
pub(super) fn listed(buffer: &Buffer) -> Vec<Command> {
    let mut chunks: Vec<_> = buffer.chunks.iter().map(|chunk| chunk.ops.iter()).collect();
    let mut commands = Vec::new();
    for &op in &buffer.ops {
        commands.extend(Command::of(op));
        if let Op::Fork(count) = op {
            for chunk in &mut chunks[..count as usize] {
                let part = chunk.take_while(|op| !matches!(op, Op::Join));
                commands.extend(part.filter_map(|&op| Command::of(op)));
            }
        }
    }
    commands
}
