//! The whole map as units of one size can walk it: sectors, joined by portals into islands.

mod line;

use std::sync::Arc;

use super::eikonal::{Bits, SIDE};
use super::ground::{Block, Ground};
use super::sector::{Portal, SIDES, Sector, SectorShape, border, border_bits};
use crate::lookup::Lookup;
use crate::runtime::Workers;
use crate::setup::Map;
use crate::space::bytes_of;
use crate::terrain::{WIDEST, ring};
use crate::{State, Vec2, limits};

/// Up to so many changed sectors are rebuilt in their own memory.
const FEW_SECTORS: usize = 32;
/// What looking at every tile of a sector is charged.
const SCAN_STEPS: u32 = 32;
/// What a graph keeps for an open sector: its tiles, its eight portals and its entries in the
/// lists.
const OPEN_SECTOR_BYTES: usize = 256;

/// A column and a row. For a unit wider than a tile it names the square with this top left tile.
pub(crate) type Tile = (i32, i32);
/// A position in tiles, with 16 bits of fraction, shifted so that its whole part is the unit's [`Tile`].
pub(crate) type Spot = (i64, i64);

/// A connected part of a sector. An island, all that is connected, goes by the name of its first subsector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct Subsector {
    pub sector: u32,
    pub number: u16,
}

/// A portal as a way out of its sector.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub sector: u32,
    /// The same portal as a way out of the neighbour.
    pub twin: u32,
}

/// The sectors and portals of the map, for units of one width.
#[derive(Debug, Default)]
pub(crate) struct PortalGraph {
    /// The side of the square that a unit needs, in tiles.
    pub size: i32,
    columns: i32,
    rows: i32,
    pub(super) open: Vec<Bits>,
    /// By sector: whether every tile is passable.
    whole: Vec<bool>,
    pub(super) sectors: Vec<Arc<Sector>>,
    pub(super) first_node: Vec<u32>,
    pub(super) nodes: Vec<Node>,
    first_subsector: Vec<u32>,
    /// The island of each subsector, in the order of the sectors.
    islands: Vec<Subsector>,
    /// Working memory: by subsector, a lower one that it is connected to.
    parents: Vec<u32>,
    /// Working memory: the sectors whose shapes have changed.
    changed: Vec<usize>,
    /// The memory of the sectors whose shape is their own. It is counted whenever they are linked.
    sector_bytes: u64,
}

#[inline(always)]
pub(crate) fn tile_of((x, y): Spot) -> Tile {
    ((x >> 16) as i32, (y >> 16) as i32)
}

/// Whether a tile is on the largest map, or as near it as a wide unit's can be.
pub(super) fn is_tile((x, y): Tile) -> bool {
    let lines = -WIDEST..=limits::MAP_SIDE as i32;
    lines.contains(&x) && lines.contains(&y)
}

#[inline(always)]
pub(super) fn within_sector((x, y): Tile) -> Tile {
    (x & 31, y & 31)
}

impl PortalGraph {
    /// A graph that is blocked everywhere until its first [`refresh`](Self::refresh).
    pub(super) fn new(size: i32, ground: &Ground) -> Self {
        let count = (ground.columns * ground.rows) as usize;
        Self {
            size,
            columns: ground.columns,
            rows: ground.rows,
            open: vec![[0; SIDE]; count],
            whole: vec![false; count],
            sectors: vec![Arc::default(); count],
            ..Self::default()
        }
    }

    /// The memory of a graph of this map whose sectors are all open.
    pub(super) fn least_bytes(map: &Map) -> usize {
        let sectors = map.width().div_ceil(32) * map.height().div_ceil(32);
        sectors as usize * OPEN_SECTOR_BYTES
    }

    pub(super) fn bytes(&self) -> u64 {
        let by_sector = bytes_of(&self.open)
            + bytes_of(&self.sectors)
            + bytes_of(&self.first_node)
            + bytes_of(&self.first_subsector);
        let by_subsector = bytes_of(&self.islands) + bytes_of(&self.parents);
        by_sector + by_subsector + bytes_of(&self.nodes) + self.sector_bytes
    }

    /// Reads some blocks of sectors afresh.
    pub(super) fn refresh(
        &mut self,
        ground: &Ground,
        blocks: impl Iterator<Item = Block>,
        workers: Workers,
    ) {
        let mut changed = std::mem::take(&mut self.changed);
        for (columns, rows) in blocks {
            for position in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
                workers.check_halt();
                let number = (position.1 * self.columns + position.0) as usize;
                let open = ground.open(position, self.size);
                let old = std::mem::replace(&mut self.open[number], open);
                if old != open {
                    self.whole[number] = open == [u32::MAX; SIDE];
                    let sides =
                        (0..4).filter(|&side| border_bits(&old, side) != border_bits(&open, side));
                    changed.extend(sides.filter_map(|side| self.neighbour(number, side)));
                    changed.push(number);
                }
            }
        }
        changed.sort_unstable();
        changed.dedup();
        if changed.len() > FEW_SECTORS {
            self.rebuild_many(&changed, workers);
        } else {
            for &number in &changed {
                let shape = self.shape(number);
                Arc::make_mut(&mut self.sectors[number]).rebuild(&shape);
            }
        }
        if !changed.is_empty() || self.first_node.is_empty() {
            self.link();
        }
        changed.clear();
        self.changed = changed;
    }

    /// Builds each distinct shape once.
    fn rebuild_many(&mut self, changed: &[usize], workers: Workers) {
        let mut known = Lookup::default();
        let mut built = Vec::new();
        let shapes = changed.iter().map(|&number| {
            let shape = self.shape(number);
            known.get(&shape).copied().unwrap_or_else(|| {
                known.insert(shape, built.len());
                built.push((shape, Arc::default()));
                built.len() - 1
            })
        });
        let shapes: Vec<usize> = shapes.collect();
        workers.each(&mut built, |_, (shape, sector)| {
            let sector = Arc::<Sector>::make_mut(sector);
            sector.rebuild(shape);
            workers.claim(sector.bytes() as usize);
        });
        for (&number, shape) in changed.iter().zip(shapes) {
            self.sectors[number] = built[shape].1.clone();
        }
    }

    fn shape(&self, number: usize) -> SectorShape {
        let edge = |number: usize, side| {
            if self.whole[number] {
                u32::MAX
            } else {
                border_bits(&self.open[number], side)
            }
        };
        let crossings = |side| {
            self.neighbour(number, side)
                .map_or(0, |other| edge(number, side) & edge(other, side ^ 1))
        };
        SectorShape {
            open: self.open[number],
            crossings: std::array::from_fn(crossings),
        }
    }

    /// Numbers the nodes and subsectors, and joins the subsectors into islands.
    fn link(&mut self) {
        let mut nodes = 0;
        let mut subsectors = 0;
        self.first_node.clear();
        self.first_subsector.clear();
        self.sector_bytes = 0;
        for sector in &self.sectors {
            if Arc::strong_count(sector) == 1 {
                self.sector_bytes += sector.bytes();
            }
            self.first_node.push(nodes);
            self.first_subsector.push(subsectors);
            nodes += sector.portals.len() as u32;
            subsectors += u32::from(sector.subsectors);
        }
        let mut parents = std::mem::take(&mut self.parents);
        parents.clear();
        parents.extend(0..subsectors);
        self.nodes.clear();
        for (number, sector) in self.sectors.iter().enumerate() {
            for (index, &Portal { side, along }) in sector.portals.iter().enumerate() {
                let other = self
                    .neighbour(number, side)
                    .expect("a portal leads somewhere");
                let twin = self.sectors[other].first_on(side ^ 1) + index - sector.first_on(side);
                self.nodes.push(Node {
                    sector: number as u32,
                    twin: self.first_node[other] + twin as u32,
                });
                let here = root(&mut parents, self.subsector(number, border(side, along)));
                let there = root(&mut parents, self.subsector(other, border(side ^ 1, along)));
                parents[here.max(there) as usize] = here.min(there);
            }
        }
        self.islands.clear();
        for (sector, subsectors) in (0..).zip(self.sectors.iter().map(|sector| sector.subsectors)) {
            for number in 0..subsectors {
                let parent = self.islands.get(parents[self.islands.len()] as usize);
                let island = parent.copied().unwrap_or(Subsector { sector, number });
                self.islands.push(island);
            }
        }
        self.parents = parents;
    }

    #[inline]
    fn subsector(&self, sector: usize, tile: Tile) -> u32 {
        self.first_subsector[sector] + u32::from(self.sectors[sector].subsector_at(tile))
    }

    /// The nodes by which a subsector can be left.
    pub(super) fn exits(&self, subsector: Subsector) -> impl Iterator<Item = usize> {
        let first = self.first_node[subsector.sector as usize] as usize;
        let sector = &self.sectors[subsector.sector as usize];
        let is_exit =
            move |it: &Portal| sector.subsector_at(border(it.side, it.along)) == subsector.number;
        let nodes = (first..).zip(&sector.portals);
        nodes.filter_map(move |(node, portal)| is_exit(portal).then_some(node))
    }

    pub(super) fn neighbour(&self, number: usize, side: usize) -> Option<usize> {
        let (x, y) = self.corner(number);
        self.sector_at((x + SIDES[side].0 * 32, y + SIDES[side].1 * 32))
    }

    fn corner(&self, number: usize) -> Tile {
        let number = number as i32;
        (number % self.columns * 32, number / self.columns * 32)
    }

    #[inline(always)]
    pub fn sector_at(&self, (x, y): Tile) -> Option<usize> {
        let inside = (0..self.columns).contains(&(x >> 5)) && (0..self.rows).contains(&(y >> 5));
        inside.then(|| ((y >> 5) * self.columns + (x >> 5)) as usize)
    }

    #[inline(always)]
    pub fn is_open(&self, tile: Tile) -> bool {
        let (x, y) = within_sector(tile);
        self.sector_at(tile)
            .is_some_and(|sector| (self.open[sector][y as usize] >> x) & 1 == 1)
    }

    /// Whether a tile and the eight around it are passable.
    #[inline]
    pub fn is_open_around(&self, tile: Tile) -> bool {
        let (x, y) = within_sector(tile);
        match self
            .sector_at(tile)
            .and_then(|sector| self.open[sector].get((y as usize).checked_sub(1)?..y as usize + 2))
        {
            Some(rows) if (1..31).contains(&x) => (rows[0] & rows[1] & rows[2]) >> (x - 1) & 7 == 7,
            _ => (-1..=1)
                .all(|down| (-1..=1).all(|right| self.is_open((tile.0 + right, tile.1 + down)))),
        }
    }

    /// The subsector and the island of a passable tile.
    #[inline]
    pub fn locate(&self, tile: Tile) -> Option<(Subsector, Subsector)> {
        let sector = self.sector_at(tile).filter(|_| self.is_open(tile))?;
        let subsector = Subsector {
            sector: sector as u32,
            number: self.sectors[sector].subsector_at(within_sector(tile)),
        };
        Some((subsector, self.island_of(subsector)?))
    }

    /// The island of a subsector, or `None` if there is no such subsector.
    #[inline]
    pub(super) fn island_of(&self, Subsector { sector, number }: Subsector) -> Option<Subsector> {
        (number < self.sectors.get(sector as usize)?.subsectors).then(|| {
            self.islands[self.first_subsector[sector as usize] as usize + usize::from(number)]
        })
    }

    #[inline(always)]
    pub fn spot_at(&self, map: &Map, point: Vec2) -> Spot {
        let tiles = point / map.tile_size();
        let shift = i64::from(self.size - 1) << 15;
        (tiles.x.wide() - shift, tiles.y.wide() - shift)
    }

    /// Where a unit stands when it is in the middle of its square.
    #[inline]
    pub fn centre_of(&self, map: &Map, tile: Tile) -> Vec2 {
        map.corner_of(tile) + Vec2::splat(map.tile_size() * self.size / 2)
    }

    /// Whether a tile is on the map, or no farther off it than a goal can be.
    pub(super) fn is_near(&self, tile: Tile) -> bool {
        is_tile(tile) && tile.0 <= self.columns * 32 && tile.1 <= self.rows * 32
    }

    /// The tile of an island that is nearest to another, which is [near](Self::is_near), and the steps it took.
    pub(super) fn nearest_on(&self, island: Subsector, to: Tile) -> (Tile, u32) {
        let squared = |(x, y): Tile| i64::from(x - to.0).pow(2) + i64::from(y - to.1).pow(2);
        let is_on = |tile: &Tile| self.locate(*tile).is_some_and(|(_, found)| found == island);
        let mut best = (if is_on(&to) { 0 } else { i64::MAX }, to);
        let mut steps = 0;
        for distance in 0..=self.columns.max(self.rows) {
            if i64::from((distance - 1).max(0) * 32).pow(2) >= best.0 {
                break;
            }
            steps += distance as u32;
            for sector in ring((to.0 >> 5, to.1 >> 5), distance)
                .filter_map(|(x, y)| self.sector_at((x * 32, y * 32)))
            {
                let (left, top) = self.corner(sector);
                let subsectors = &self.islands[self.first_subsector[sector] as usize..]
                    [..self.sectors[sector].subsectors.into()];
                if squared((to.0.clamp(left, left + 31), to.1.clamp(top, top + 31))) < best.0
                    && subsectors.contains(&island)
                {
                    steps += SCAN_STEPS;
                    for tile in (0..32 * 32).map(|i| (left + i % 32, top + i / 32)) {
                        if squared(tile) < best.0 && is_on(&tile) {
                            best = (squared(tile), tile);
                        }
                    }
                }
            }
        }
        (best.1, steps)
    }
}

/// Finds a union-find set's root, with path halving. A subsector's parent is never higher than
/// itself.
fn root(parents: &mut [u32], mut subsector: u32) -> u32 {
    while parents[subsector as usize] != subsector {
        parents[subsector as usize] = parents[parents[subsector as usize] as usize];
        subsector = parents[subsector as usize];
    }
    subsector
}
