//! What a frame can read of a match: poses, what is under the pointer, state, the ground and the fog.

use phalanx::sim::reflect::{Role, TableId};
use phalanx::sim::state::Value;
use phalanx::sim::view::Frozen;
use phalanx::sim::{Context, Entity, Fx, Game, Vec2, World, spelling};

use super::{EmbeddedMatch, entity};
use crate::error::{ErrorKind, Result};
use crate::events::to_json;
use crate::picture::Picture;
use crate::pose::Tracks;
use crate::{Json, Pose};

/// A rectangle in world units, by any two opposite corners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    /// One corner.
    pub from: [f32; 2],
    /// The opposite one.
    pub to: [f32; 2],
}

impl Area {
    /// How far a point is outside it, along one axis.
    fn gap(&self, axis: usize, at: f32) -> f32 {
        let [from, to] = [self.from[axis], self.to[axis]];
        (from.min(to) - at).max(at - from.max(to)).max(0.0)
    }
}

/// What no pointer can pick.
const UNPICKED: u32 = Pose::SHOT | Pose::SENSOR | Pose::REMEMBERED;

static NO_TRACKS: Tracks = Tracks::EMPTY;

impl EmbeddedMatch {
    /// The later of the two ticks that the frame is between, once there is a world.
    pub fn tick(&self) -> Option<u32> {
        Some(self.picture.as_ref()?.tick.0)
    }

    /// The hash of that tick.
    pub fn hash(&self) -> Option<u64> {
        Some(self.picture.as_ref()?.hash.0)
    }

    /// The units that the player sees in this frame, and then the buildings that it remembers.
    #[inline]
    pub fn poses(&self) -> impl ExactSizeIterator<Item = Pose> + use<'_> {
        match &self.picture {
            Some(picture) => picture.tracks.poses(self.left(picture)),
            None => NO_TRACKS.poses(0.0),
        }
    }

    /// One of the [poses](Self::poses), unless the unit is dead or unseen.
    pub fn pose(&self, id: u64) -> Option<Pose> {
        let picture = self.picture.as_ref()?;
        let unit = Entity::from_id(id).filter(|&unit| unit != Entity::NONE)?;
        picture.tracks.pose(unit, self.left(picture))
    }

    /// The unit that is drawn at a point, or else the nearest one within `slack` of it.
    pub fn pick_point(&self, [x, y]: [f32; 2], slack: f32) -> Option<u64> {
        // Of two that overlap there, the smaller is harder to hit.
        let rank = |pose: Pose| {
            let gap = (pose.x - x).hypot(pose.y - y) - pose.radius;
            (gap <= slack).then_some(([gap.max(0.0), pose.radius, gap], pose.id))
        };
        let near = self.pickable().filter_map(rank);
        let best = near.reduce(|best, other| if other.0 < best.0 { other } else { best });
        best.map(|(_, id)| id)
    }

    /// The units that are drawn in an area, wholly or partly: all, or those of one owner.
    pub fn pick_box(&self, area: Area, owner: Option<u16>) -> Vec<u64> {
        let is_picked = |pose: &Pose| {
            let [x, y] = [area.gap(0, pose.x), area.gap(1, pose.y)];
            x * x + y * y <= pose.radius * pose.radius && owner.is_none_or(|it| it == pose.player)
        };
        if area.from.iter().chain(&area.to).any(|it| it.is_nan()) {
            return Vec::new();
        }
        let picked = self.pickable().filter(is_picked);
        picked.map(|pose| pose.id).collect()
    }

    /// The map's size, the terrains, the kinds, the orders, the bots, and the game's presentation.
    ///
    /// # Errors
    /// If there is no world yet.
    pub fn scene(&self) -> Result<&Json> {
        Ok(&self.picture()?.scene.json)
    }

    /// What the game shows the player alone, such as its funds and its counters. It may be null.
    ///
    /// # Errors
    /// If there is no world yet.
    pub fn player_status(&self) -> Result<Json> {
        let status = self.picture()?.player_status.as_ref();
        Ok(status.map_or(Json::Null, to_json))
    }

    /// An entity's component, or null if it has none. The fog does not hide it.
    ///
    /// # Errors
    /// If the game has no such component, or its state can't be read.
    pub fn component(&self, id: u64, name: &str) -> Result<Json> {
        let table = self.table(Role::Component, name)?;
        let value = self.context()?.value_by_id(table, entity(id)?);
        Ok(value.as_ref().map_or(Json::Null, to_json))
    }

    /// One number of a component for each of some entities, such as the health for their bars. It is
    /// NaN where an entity lacks the component. The field's name is empty if the component is a number.
    ///
    /// # Errors
    /// As [`component`](Self::component), or if a component has no such number.
    pub fn numbers(&self, ids: &[u64], name: &str, field: &str) -> Result<Vec<f64>> {
        let table = self.table(Role::Component, name)?;
        let context = self.context()?;
        let number = |&id: &u64| {
            let value = Entity::from_id(id).and_then(|it| context.value_by_id(table, it));
            value.map_or(Ok(f64::NAN), |value| {
                let cause = format_args!("{name} has no number {field:?}; it is {value}");
                number_in(&value, field).ok_or_else(|| ErrorKind::Argument.because(cause))
            })
        };
        ids.iter().map(number).collect()
    }

    /// One of the world's resources.
    ///
    /// # Errors
    /// As [`component`](Self::component).
    pub fn resource(&self, name: &str) -> Result<Json> {
        let table = self.table(Role::Resource, name)?;
        let value = self.context()?.value_by_id(table, Entity::NONE);
        Ok(value.as_ref().map_or(Json::Null, to_json))
    }

    /// Each tile's index into the scene's terrains, row by row, as the player knows it. A `terrain`
    /// event says when that changes.
    ///
    /// # Errors
    /// If there is no world yet.
    pub fn terrain(&self) -> Result<Vec<u8>> {
        let map = &self.picture()?.map;
        let row = |row| (0..map.width()).filter_map(move |column| map.tile(column, row));
        Ok((0..map.height()).flat_map(row).map(|it| it.0).collect())
    }

    /// Cuts an area into cells, row by row from its first corner, and sets those to 255 whose centre
    /// the player's team sees now, and the others to 0.
    ///
    /// # Errors
    /// If there is no world yet, or the cells are no whole number of rows.
    pub fn fog(&self, area: Area, columns: usize, cells: &mut [u8]) -> Result<()> {
        if columns == 0 || !cells.len().is_multiple_of(columns) {
            let cause = format_args!("{} cells make no rows of {columns}", cells.len());
            return Err(ErrorKind::Argument.because(cause));
        }
        let picture = self.picture()?;
        let Some(player) = picture.scene.fogged else {
            cells.fill(u8::MAX);
            return Ok(());
        };
        let context = self.context()?;
        let counts = [columns, cells.len() / columns];
        let centre = |axis: usize, index: usize| {
            let share = (index as f32 + 0.5) / counts[axis] as f32;
            let at = area.from[axis] + (area.to[axis] - area.from[axis]) * share;
            Fx::from_bits((at * Fx::ONE.to_bits() as f32) as i32)
        };
        for (index, cell) in cells.iter_mut().enumerate() {
            let point = Vec2::new(centre(0, index % columns), centre(1, index / columns));
            let is_seen = picture.map.contains(point) && context.sees_point(player, point);
            *cell = if is_seen { u8::MAX } else { 0 };
        }
        Ok(())
    }

    fn left(&self, picture: &Picture) -> f32 {
        picture.left_at(self.playhead.moment())
    }

    fn pickable(&self) -> impl Iterator<Item = Pose> {
        self.poses().filter(|pose| pose.flags & UNPICKED == 0)
    }

    fn picture(&self) -> Result<&Picture> {
        let missing = || ErrorKind::NotNow.because("the world has not been loaded yet");
        self.picture.as_ref().ok_or_else(missing)
    }

    pub(super) fn game(&self) -> Result<&Game> {
        let game = self.picture()?.scene.game.as_ref();
        let cause = "this replay is of older rules, and shows only poses, events and its first map";
        game.ok_or_else(|| ErrorKind::NotNow.because(cause))
    }

    fn context(&self) -> Result<Context<'_>> {
        let frozen = self.picture()?.frozen.as_ref().map(Frozen::view);
        let context = frozen.or_else(|| self.worker.world().map(World::view));
        context.ok_or_else(|| ErrorKind::NotNow.because("the match has failed"))
    }

    fn table(&self, role: Role, name: &str) -> Result<TableId> {
        let game = self.game()?;
        let alike = || game.tables().filter(|it| it.2 == role);
        let found = alike().find(|it| it.1 == name).map(|it| it.0);
        found.ok_or_else(|| {
            let what = format!("{role:?}").to_lowercase();
            ErrorKind::Argument.because(spelling::unknown(&what, name, alike().map(|it| it.1)))
        })
    }
}

fn number_in(value: &Value, field: &str) -> Option<f64> {
    let value = if field.is_empty() {
        value
    } else {
        value.get(field)?
    };
    match value {
        Value::Boolean(truth) => Some(u8::from(*truth).into()),
        other => to_json(other).as_f64(),
    }
}
