//! Builds a portal graph, and rebuilds the sectors that a change concerns.

use std::sync::Arc;

use super::district::{District, SPAN};
use super::islands::Islands;
use super::{PortalGraph, SectorId};
use crate::lookup::Lookup;
use crate::paths::chart::unobstructed;
use crate::paths::eikonal::{SIDE, TILE};
use crate::paths::sector::{Sector, SectorShape, border_weights};
use crate::paths::tiles::Tiles;
use crate::runtime::Workers;
use crate::setup::Map;

/// The sectors that one update has built, so that each distinct shape is built once for all graphs.
#[derive(Default)]
pub(in crate::paths) struct Built {
    numbers: Lookup<SectorShape, usize>,
    sectors: Vec<Arc<Sector>>,
}

impl Built {
    /// The sector of each shape, and the memory of those that are new.
    fn all(
        &mut self,
        shapes: impl Iterator<Item = SectorShape>,
        workers: Workers,
    ) -> (Vec<Arc<Sector>>, u64) {
        let mut new = Vec::new();
        let numbers = Vec::from_iter(shapes.map(|shape| {
            self.numbers.get(&shape).copied().unwrap_or_else(|| {
                let number = self.sectors.len() + new.len();
                self.numbers.insert(shape.clone(), number);
                new.push((shape, Sector::default()));
                number
            })
        }));
        workers.each(&mut new, |_, (shape, sector)| {
            *sector = Sector::new(shape, workers.kernel);
            workers.claim(sector.bytes() as usize);
        });
        let bytes = new.iter().map(|(_, sector)| sector.bytes()).sum();
        let new = new.into_iter().map(|(_, sector)| Arc::new(sector));
        self.sectors.extend(new);
        let sectors = numbers.into_iter().map(|it| self.sectors[it].clone());
        (sectors.collect(), bytes)
    }
}

impl PortalGraph {
    /// A graph that is blocked everywhere until its first [`refresh`](Self::refresh). `lightest` is
    /// the least weight of any terrain.
    pub(in crate::paths) fn closed(map: &Map, size: i32, lightest: u32) -> Self {
        let [columns, rows] = [map.width(), map.height()].map(|tiles| tiles.div_ceil(32));
        let districts = (columns.div_ceil(SPAN as u32) * rows.div_ceil(SPAN as u32)) as usize;
        let closed = Arc::new(District::closed());
        let mut graph = Self {
            size,
            map_size: (map.width(), map.height()),
            columns: columns as i32,
            rows: rows as i32,
            districts: vec![closed; districts],
            islands: Islands::new(districts),
            lightest,
            obstructed: 0,
            weighted: 0,
            quick: 0,
            sector_bytes: 0,
        };
        // A sector is closed on an open map too if a unit's square would reach over the edge.
        let lines = |tiles: u32| (tiles + 1).saturating_sub(size as u32).div_ceil(32);
        graph.obstructed = lines(map.width()) * lines(map.height());
        graph
    }

    /// A copy to refresh for another survey, or with tolls.
    pub(in crate::paths) fn sibling(&self) -> Self {
        Self {
            sector_bytes: 0,
            ..self.clone()
        }
    }

    /// Reads some sorted sectors afresh. Returns the sectors that have changed, sorted.
    pub(in crate::paths) fn refresh(
        &mut self,
        tiles_of: impl Fn(SectorId) -> Tiles + Sync,
        sectors: &[SectorId],
        built: &mut Built,
        workers: Workers,
    ) -> Vec<SectorId> {
        let mut read = Vec::from_iter(sectors.iter().map(|&id| (id, Tiles::default())));
        workers.each(&mut read, |_, (id, tiles)| *tiles = tiles_of(*id));
        read.retain(|(id, tiles)| self.sector(*id).tiles != *tiles);
        let is_reopened = read
            .iter()
            .any(|(id, tiles)| self.sector(*id).tiles.open != tiles.open);
        let mut changed = Vec::new();
        for (id, tiles) in &read {
            self.recount(*id, tiles);
            let old = &self.sector(*id).tiles;
            let sides =
                (0..4).filter(|&side| border_weights(old, side) != border_weights(tiles, side));
            changed.extend(sides.filter_map(|side| self.neighbour(*id, side)));
            changed.push(*id);
        }
        changed.sort_unstable();
        changed.dedup();
        let (sectors, bytes) = built.all(changed.iter().map(|&id| self.shape(id, &read)), workers);
        self.sector_bytes += bytes;
        for (&id, sector) in changed.iter().zip(sectors) {
            let (district, index) = self.address(id);
            let slot = &mut Arc::make_mut(&mut self.districts[district]).sectors[index];
            let freed = Arc::into_inner(std::mem::replace(slot, sector));
            let freed = freed.map_or(0, |sector| sector.bytes());
            self.sector_bytes = self.sector_bytes.saturating_sub(freed);
        }
        if is_reopened {
            self.connect(&changed, workers);
        }
        changed
    }

    /// Keeps count of the sectors that are not plain, as one of them gets new tiles.
    fn recount(&mut self, id: SectorId, new: &Tiles) {
        let plain = Tiles::plain(unobstructed(self.map_size, id, self.size));
        let old = self.sector(id).tiles.clone();
        self.obstructed = self.obstructed + u32::from(*new != plain) - u32::from(old != plain);
        self.weighted =
            self.weighted + u32::from(!new.all_weigh(TILE)) - u32::from(!old.all_weigh(TILE));
        self.quick = self.quick + u32::from(new.is_quick()) - u32::from(old.is_quick());
    }

    /// A sector's shape once these sorted sectors have their new tiles.
    fn shape(&self, id: SectorId, read: &[(SectorId, Tiles)]) -> SectorShape {
        let tiles = |id| match read.binary_search_by_key(&id, |(id, _)| *id) {
            Ok(index) => &read[index].1,
            Err(_) => &self.sector(id).tiles,
        };
        let beyond = |side| {
            self.neighbour(id, side)
                .map_or([0; SIDE], |other| border_weights(tiles(other), side ^ 1))
        };
        SectorShape {
            tiles: tiles(id).clone(),
            beyond: std::array::from_fn(beyond),
        }
    }

    /// Finds what is connected now that some sectors have changed.
    fn connect(&mut self, changed: &[SectorId], workers: Workers) {
        let mut districts = Vec::from_iter(changed.iter().map(|&id| self.address(id).0));
        districts.sort_unstable();
        districts.dedup();
        for &district in &districts {
            workers.check_halt();
            let first = self.first_sector_of(district);
            Arc::make_mut(&mut self.districts[district]).connect(first);
        }
        // The links of the districts to the west and to the north name these parts too.
        let backs = [0, 1, self.district_columns()];
        let linked = backs.into_iter().flat_map(|back| {
            let districts = districts.iter();
            districts.filter_map(move |district| district.checked_sub(back))
        });
        let mut linked = Vec::from_iter(linked);
        linked.sort_unstable();
        linked.dedup();
        let links = linked.into_iter().map(|it| (it, self.links_of(it)));
        self.islands.relink(links.collect());
    }
}
