//! What commands do to the terrain, and to the units that stand on it.

use super::CommandError;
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

/// The changes of terrain within one flush.
#[derive(Debug, Default)]
pub(super) struct Earthworks {
    areas: Vec<Rect>,
    /// Working memory: the units that have lost their ground.
    caught: Vec<Entity>,
}

impl Earthworks {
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
        if core
            .terrain
            .set(tiles, terrain, &core.teams, &mut core.fresh)
        {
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
            let tiers = tiers_of(Domain::Ground);
            core.space.bodies_in(tiers, Which::All, area, |body| {
                if area.contains(body.position) && !core.walls_of(body).is_free(body.position) {
                    self.caught.push(body.entity);
                }
            });
        }
        self.caught.sort_unstable();
        self.caught.dedup();
        for unit in self.caught.drain(..) {
            let body = *core.space.get(unit).expect("it was just found");
            if let Some(position) = core.walls_of(&body).beside(body.position) {
                core.refile(Body { position, ..body });
            }
        }
    }
}
