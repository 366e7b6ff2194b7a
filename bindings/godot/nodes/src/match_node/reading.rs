//! The methods of `PhalanxMatch` that read a match: its status, units, selection, state and ground.

use godot::prelude::*;
use phalanx_embed::{EmbeddedMatch, Json, Pose, Status};

use super::{PhalanxMatch, ids_of, in_range};
use crate::scene::{kind_named, kind_names, map_rect};
use crate::{Result, images, json};

#[godot_api(secondary)]
impl PhalanxMatch {
    /// Whether there is a world to read.
    #[func]
    fn has_world(&self) -> bool {
        self.get_tick() >= 0
    }

    /// Whether the match has ended or failed.
    #[func]
    fn is_over(&self) -> bool {
        self.embedded().is_ok_and(EmbeddedMatch::is_over)
    }

    /// The tick, or -1 without a world.
    #[func]
    fn get_tick(&self) -> i64 {
        let tick = self.embedded().ok().and_then(EmbeddedMatch::tick);
        tick.map_or(-1, i64::from)
    }

    /// The tick's hash in 16 hex digits, or an empty text without a world.
    #[func]
    fn get_hash(&self) -> String {
        let hash = self.embedded().ok().and_then(EmbeddedMatch::hash);
        hash.map_or_else(String::new, |hash| format!("{hash:016x}"))
    }

    /// The player's seat, or -1 if it has none.
    #[func]
    fn get_player(&self) -> i64 {
        let player = self.embedded().ok().and_then(|it| it.status().player);
        player.map_or(-1, |player| player.0.into())
    }

    /// The seats, the phase and the end.
    #[func]
    fn get_status(&self) -> VarDictionary {
        let unopened = Status::default();
        let status = self.embedded().map_or(&unopened, EmbeddedMatch::status);
        json::to_dictionary(&status.to_json())
    }

    /// The map's size, the terrains, the kinds, the orders, the bots, and the game's presentation.
    #[func]
    fn get_scene(&self) -> VarDictionary {
        self.read(|it| it.scene().map(json::to_dictionary))
    }

    /// What the game shows the player alone, such as its funds.
    #[func]
    fn get_player_status(&self) -> Variant {
        json::to_variant(&self.read(EmbeddedMatch::player_status))
    }

    /// An entity's component, or null if it has none.
    #[func]
    fn get_component(&self, id: i64, name: String) -> Variant {
        json::to_variant(&self.read(|it| it.component(id.cast_unsigned(), &name)))
    }

    /// One number of a component for each of some entities, or NAN where one lacks the component.
    #[func]
    fn get_numbers(
        &self,
        ids: PackedInt64Array,
        component: String,
        #[opt(default = "")] field: GString,
    ) -> PackedFloat64Array {
        let field = field.to_string();
        let numbers = self.read(|it| it.numbers(&ids_of(&ids), &component, &field));
        numbers.into()
    }

    /// One of the world's resources.
    #[func]
    fn get_resource(&self, name: String) -> Variant {
        json::to_variant(&self.read(|it| it.resource(&name)))
    }

    /// A unit in this frame. The dictionary is empty if the unit is dead or unseen.
    #[func]
    fn get_pose(&self, id: i64) -> VarDictionary {
        self.read(|embedded| {
            let scene = embedded.scene()?;
            let pose = embedded.pose(id.cast_unsigned());
            Ok(pose.map(|it| describe(&it, scene)).unwrap_or_default())
        })
    }

    /// The units that the player sees, without shots: all, or those of one owner and one kind.
    #[func]
    fn get_units(
        &self,
        #[opt(default = -1)] owner: i64,
        #[opt(default = "")] kind: GString,
    ) -> PackedInt64Array {
        self.read(|embedded| {
            let scene = embedded.scene()?;
            let owner = owner_of(owner)?;
            let kind = (!kind.is_empty()).then(|| kind_named(scene, &kind.to_string()));
            let kind = kind.transpose()?;
            let is_wanted = |pose: &Pose| {
                pose.flags & (Pose::SHOT | Pose::REMEMBERED) == 0
                    && owner.is_none_or(|it| it == pose.player)
                    && kind.is_none_or(|it| it == usize::from(pose.kind))
            };
            Ok(packed(embedded.poses().filter(is_wanted).map(|it| it.id)))
        })
    }

    /// The unit at a point, or else the nearest one within `slack` of it, or else `NO_UNIT`.
    #[func]
    fn pick_point(&self, point: Vector2, #[opt(default = 0.0)] slack: f32) -> i64 {
        let unit = self.read(|it| Ok(it.pick_point(point.to_array(), slack)));
        unit.map_or(Self::NO_UNIT.into(), u64::cast_signed)
    }

    /// The units in a rectangle: all, or those of one owner.
    #[func]
    fn pick_box(&self, rect: Rect2, #[opt(default = -1)] owner: i64) -> PackedInt64Array {
        self.read(|it| Ok(packed(it.pick_box(images::area_of(rect), owner_of(owner)?))))
    }

    /// Replaces the selection, which only the layers use.
    #[func]
    fn set_selection(&mut self, units: PackedInt64Array) {
        self.selected = ids_of(&units);
        self.selected.sort_unstable();
        self.selected.dedup();
    }

    /// The selected units that are alive and seen.
    #[func]
    fn get_selection(&self) -> PackedInt64Array {
        let embedded = self.embedded().ok();
        let is_there = |&id: &u64| embedded.is_some_and(|it| it.pose(id).is_some());
        packed(self.selected.iter().copied().filter(is_there))
    }

    /// The colour of a player, or of `NEUTRAL`.
    #[func]
    pub fn get_player_color(&self, player: i64) -> Color {
        let colours = self.player_colors.as_slice();
        if colours.is_empty() || !(0..Self::NEUTRAL.into()).contains(&player) {
            return self.neutral_color;
        }
        colours[player as usize % colours.len()]
    }

    /// The map in world units.
    #[func]
    fn get_map_rect(&self) -> Rect2 {
        self.read(|it| it.scene().map(map_rect))
    }

    /// Each tile's index into the scene's terrains, row by row.
    #[func]
    fn get_terrain(&self) -> PackedByteArray {
        self.read(EmbeddedMatch::terrain).into()
    }

    /// An `Image` with a pixel for each tile, in its terrain's colour.
    #[func]
    fn get_terrain_image(&self) -> Variant {
        self.read(images::terrain)
    }

    /// Whether the player's team sees a point now.
    #[func]
    fn sees(&self, point: Vector2) -> bool {
        self.read(|embedded| {
            let mut cell = [0];
            let area = images::area_of(Rect2::new(point, Vector2::ZERO));
            embedded.fog(area, 1, &mut cell)?;
            Ok(cell != [0])
        })
    }

    /// An `Image` of a rectangle, which is white where the player's team sees now and else black.
    #[func]
    fn get_fog_image(&self, rect: Rect2, size: Vector2i) -> Variant {
        self.read(|it| images::fog(it, rect, size))
    }
}

impl PhalanxMatch {
    /// Reports a failure, and gives an empty value in its place.
    fn read<T: Default>(&self, read: impl FnOnce(&EmbeddedMatch) -> Result<T>) -> T {
        let outcome = self.embedded().and_then(read);
        let outcome = outcome.inspect_err(|error| self.report(error));
        outcome.unwrap_or_default()
    }
}

fn packed(ids: impl IntoIterator<Item = u64>) -> PackedInt64Array {
    ids.into_iter().map(u64::cast_signed).collect()
}

/// -1 stands for any owner.
fn owner_of(owner: i64) -> Result<Option<u16>> {
    (owner != -1).then(|| in_range(owner, "player")).transpose()
}

fn describe(pose: &Pose, scene: &Json) -> VarDictionary {
    let kind_name = kind_names(scene).nth(pose.kind.into());
    vdict! {
        "id" => pose.id.cast_signed(),
        "position" => Vector2::new(pose.x, pose.y),
        "facing" => pose.facing,
        "radius" => pose.radius,
        "kind" => pose.kind,
        "kind_name" => kind_name.unwrap_or_default(),
        "player" => pose.player,
        "is_marching" => pose.flags & Pose::MARCHING != 0,
        "is_shot" => pose.flags & Pose::SHOT != 0,
        "is_sensor" => pose.flags & Pose::SENSOR != 0,
    }
}
