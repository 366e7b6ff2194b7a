//! A map's tiles in pages of 32 × 32, which copies of the map share until they change.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Map;
use super::palette::{Variety, WallLayers};
use crate::State;
use crate::lookup::Lookup;
use crate::setup::TerrainId;
use crate::state::hash_of;

/// The side of a page, in tiles.
pub(crate) const PAGE: usize = 32;

/// The terrain of each of a page's tiles, row by row. Tiles beyond the map are ground.
pub(crate) type PageTiles = [[u8; PAGE]; PAGE];

/// The tiles of one page, and the walls that follow from them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Page {
    pub tiles: PageTiles,
    /// By layer and row, a bit for each wall.
    pub walls: Box<[[u32; PAGE]]>,
}

/// Rows of pages. A copy costs a pointer for each row.
pub(super) type Pages = Vec<Arc<[Arc<Page>]>>;

/// Tiles of one terrain that lie side by side in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Serialize, Deserialize)]
#[serde(from = "RunParts", into = "RunParts")]
pub struct TileRun {
    /// The column of the first.
    pub column: u32,
    /// Their row.
    pub row: u32,
    /// How many they are, which is at most 32.
    pub length: u8,
    /// Their terrain.
    pub terrain: TerrainId,
}

type RunParts = (u32, u32, u8, TerrainId);

impl From<RunParts> for TileRun {
    fn from((column, row, length, terrain): RunParts) -> Self {
        Self {
            column,
            row,
            length,
            terrain,
        }
    }
}

impl From<TileRun> for RunParts {
    fn from(run: TileRun) -> Self {
        (run.column, run.row, run.length, run.terrain)
    }
}

impl TileRun {
    /// The column and row of each of its tiles.
    pub fn tiles(self) -> impl Iterator<Item = (u32, u32)> {
        let end = self.column.saturating_add(self.length.into());
        (self.column..end).map(move |column| (column, self.row))
    }
}

impl Map {
    /// The page that holds a tile on the map.
    #[inline(always)]
    pub(crate) fn page(&self, column: u32, row: u32) -> &Page {
        &self.pages[row as usize / PAGE][column as usize / PAGE]
    }

    /// The terrain of a tile on the map.
    #[inline(always)]
    pub(crate) fn byte(&self, column: u32, row: u32) -> u8 {
        self.page(column, row).tiles[row as usize % PAGE][column as usize % PAGE]
    }

    /// The memory of a page that is not shared.
    pub(crate) fn page_bytes(&self) -> usize {
        size_of::<Page>() + size_of_val(&*self.page(0, 0).walls)
    }

    fn page_mut(&mut self, column: u32, row: u32) -> &mut Page {
        let pages = Arc::make_mut(&mut self.pages[row as usize / PAGE]);
        Arc::make_mut(&mut pages[column as usize / PAGE])
    }

    /// Replaces every page, given the top left tile of each. Equal pages share their memory.
    pub(super) fn fill_pages(&mut self, mut tiles_at: impl FnMut(u32, u32) -> PageTiles) {
        let mut variety = Variety::default();
        let mut known = Lookup::default();
        let mut last: Option<Arc<Page>> = None;
        let mut page_at = |left, top| {
            let tiles = tiles_at(left, top);
            last.take_if(|last| last.tiles != tiles);
            let page = last.get_or_insert_with(|| {
                let terrains = tiles.as_flattened().iter();
                terrains.for_each(|&terrain| variety.note(&self.palette, terrain));
                self.shared_page(tiles, &mut known)
            });
            page.clone()
        };
        let lefts = || (0..self.width).step_by(PAGE);
        let tops = (0..self.height).step_by(PAGE);
        let pages = tops.map(|top| lefts().map(|left| page_at(left, top)).collect());
        self.pages = pages.collect();
        self.variety = variety;
        if variety.has_heights {
            for row in 0..self.height {
                (0..self.width).for_each(|column| self.refresh_walls(column, row));
            }
        }
    }

    /// A page without cliffs. `known` has the earlier ones, by their hashes.
    fn shared_page(&self, tiles: PageTiles, known: &mut Lookup<u64, Arc<Page>>) -> Arc<Page> {
        let hash = hash_of(0, &bytemuck::cast::<_, [u64; PAGE * PAGE / 8]>(tiles));
        if let Some(page) = known.get(&hash).filter(|page| page.tiles == tiles) {
            return page.clone();
        }
        let walls = (0..=self.palette.shot_layer()).map(|layer| {
            let is_wall = |terrain| self.palette.closed(terrain) >> layer & 1;
            tiles.map(|row| row.iter().rfold(0, |bits, &it| bits << 1 | is_wall(it)))
        });
        let walls = walls.collect();
        let page = Arc::new(Page { tiles, walls });
        known.insert(hash, page.clone());
        page
    }

    /// Changes a tile on the map to a terrain that the map has.
    pub(super) fn set_byte(&mut self, column: u32, row: u32, terrain: u8) {
        if self.byte(column, row) == terrain {
            return;
        }
        self.page_mut(column, row).tiles[row as usize % PAGE][column as usize % PAGE] = terrain;
        self.variety.note(&self.palette, terrain);
        self.refresh_walls(column, row);
        if self.variety.has_heights {
            for (column, row) in self.beside(column, row) {
                self.refresh_walls(column, row);
            }
        }
    }

    /// The tiles on the map that share a side with one.
    pub(crate) fn beside(&self, column: u32, row: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let Self { width, height, .. } = *self;
        let sides = [
            (column.wrapping_sub(1), row),
            (column + 1, row),
            (column, row.wrapping_sub(1)),
            (column, row + 1),
        ];
        sides
            .into_iter()
            .filter(move |&(column, row)| column < width && row < height)
    }

    fn refresh_walls(&mut self, column: u32, row: u32) {
        let terrain = self.byte(column, row);
        let mut layers = self.palette.closed(terrain);
        if self.variety.has_heights {
            for (column, row) in self.beside(column, row) {
                layers |= self.palette.cliff(terrain, self.byte(column, row));
            }
        }
        let line = row as usize % PAGE;
        let bit = column as usize % PAGE;
        let walls = self.page(column, row).walls.iter();
        let old: WallLayers = walls.rfold(0, |old, walls| old << 1 | walls[line] >> bit & 1);
        if old != layers {
            for (layer, walls) in self.page_mut(column, row).walls.iter_mut().enumerate() {
                walls[line] ^= ((old ^ layers) >> layer & 1) << bit;
            }
        }
    }

    /// The top left tile of each page whose tiles differ from those of a map of the same size.
    pub(crate) fn pages_unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (u32, u32)> {
        let rows = (0..).step_by(PAGE).zip(self.pages.iter().zip(&other.pages));
        let rows = rows.filter(|(_, (own, others))| !Arc::ptr_eq(own, others));
        rows.flat_map(|(top, (own, others))| {
            let pages = (0..).step_by(PAGE).zip(own.iter().zip(others.iter()));
            pages.filter_map(move |(left, (own, other))| {
                (!Arc::ptr_eq(own, other) && own.tiles != other.tiles).then_some((left, top))
            })
        })
    }

    /// The tiles in which it differs from an earlier copy of itself. The work goes with the change,
    /// and not with the map.
    pub fn changes_since(&self, earlier: &Self) -> Vec<TileRun> {
        let mut runs = Vec::new();
        for (left, top) in self.pages_unlike(earlier) {
            let lines = self.page(left, top).tiles.iter();
            for (row, (new, old)) in (top..).zip(lines.zip(&earlier.page(left, top).tiles)) {
                let changes: [Option<u8>; PAGE] =
                    std::array::from_fn(|x| (new[x] != old[x]).then_some(new[x]));
                let mut column = left;
                for run in changes.chunk_by(|a, b| a == b) {
                    runs.extend(run[0].map(|terrain| TileRun {
                        column,
                        row,
                        length: run.len() as u8,
                        terrain: TerrainId(terrain),
                    }));
                    column += run.len() as u32;
                }
            }
        }
        runs
    }

    /// Whether a run lies on the map, and has one of its terrains.
    pub fn fits(&self, run: TileRun) -> bool {
        usize::from(run.length) <= PAGE
            && run.row < self.height
            && run.column.saturating_add(run.length.into()) <= self.width
            && self.has_terrain(run.terrain)
    }
}
