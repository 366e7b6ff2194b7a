//! The commands that change the terrain, and what they do to the units that stand on it.

use super::{CommandError, Commands, Op};
use crate::setup::{Domain, TerrainId};
use crate::space::{Which, tiers_of};
use crate::world::Core;
use crate::{Body, Entity, Fx, Rect, Vec2};

/// The tiles that a command changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tiles {
    /// The one that holds a point.
    At(Vec2),
    /// Those whose centres are in an area.
    In(Rect),
}

/// The terrain. Each team learns of a change when it sees it.
///
/// A unit whose tile closes under it steps onto an open one beside it. If there is none it is
/// [stranded](crate::Context::is_stranded), and stays until the ground changes or it is placed elsewhere.
impl Commands<'_> {
    /// Gives the tile that holds a point a terrain.
    pub fn set_terrain(&mut self, at: Vec2, terrain: TerrainId) {
        self.buffer.ops.push(Op::Terrain(Tiles::At(at), terrain));
    }

    /// Gives a terrain to every tile whose centre is in an area.
    pub fn fill_terrain(&mut self, area: Rect, terrain: TerrainId) {
        self.buffer.ops.push(Op::Terrain(Tiles::In(area), terrain));
    }
}

/// The changes of terrain within one flush.
#[derive(Debug, Default)]
pub(super) struct TerrainChanges {
    areas: Vec<Rect>,
    /// The ground units in those areas, each with the height at which it stood.
    units: Vec<(Entity, i8)>,
}

impl TerrainChanges {
    pub fn set(
        &mut self,
        tiles: Tiles,
        terrain: TerrainId,
        core: &mut Core,
    ) -> Result<(), CommandError> {
        let map = core.terrain.map();
        if !map.has_terrain(terrain) {
            return Err(CommandError::BadTerrain(terrain));
        }
        let half = Vec2::splat(map.tile_size() / 2);
        let corners = match tiles {
            Tiles::At(point) => [point; 2],
            Tiles::In(area) => [area.min + half - Vec2::splat(Fx::STEP), area.max - half],
        };
        let [(left, top), (right, bottom)] = corners.map(|corner| map.tile_at(corner));
        let columns = left.max(0)..right.saturating_add(1).min(map.width() as i32);
        let rows = top.max(0)..bottom.saturating_add(1).min(map.height() as i32);
        let area = Rect {
            min: map.corner_of((columns.start, rows.start)),
            max: map.corner_of((columns.end, rows.end)) - Vec2::splat(Fx::STEP),
        };
        // A tile beside the area may become a cliff.
        let with_cliffs = area.grown(map.tile_size());
        let tiles = rows.flat_map(|row| columns.clone().map(move |it| (it as u32, row as u32)));
        let tiers = tiers_of(Domain::Ground);
        core.space
            .bodies_in(tiers, Which::All, with_cliffs, |body| {
                if with_cliffs.contains(body.position) {
                    self.units.push((body.entity, map.height_at(body.position)));
                }
            });
        if core
            .terrain
            .set(tiles, terrain, &core.teams, &mut core.fresh)
        {
            core.terrain.stamp(with_cliffs);
            core.paths.surveys.mark_changed(area);
            self.areas.push(with_cliffs);
        }
        Ok(())
    }

    /// Wakes the units near the changes, and has those whose tile has closed step onto one beside
    /// it. Any that can't are stranded.
    pub fn settle(&mut self, core: &mut Core) {
        if core.is_starting && !self.areas.is_empty() {
            core.terrain.publish();
        }
        for area in self.areas.drain(..) {
            core.space.wake_around(area);
        }
        self.units.sort_by_key(|&(unit, _)| unit);
        self.units.dedup_by_key(|&mut (unit, _)| unit);
        for (unit, height) in self.units.drain(..) {
            if let Some(&body) = core.space.get(unit)
                && core.kinds.of(&body).domain == Domain::Ground
                && let Some(position) = core.walls_of(&body).beside(body.position, height)
                && position != body.position
            {
                core.refile(Body { position, ..body });
            }
        }
    }
}
