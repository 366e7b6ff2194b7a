//! Districts of 16 × 16 sectors. Each knows what is connected within it, so a change costs a
//! district's worth of work, whatever the size of the map.

use std::sync::Arc;

use super::islands::UnionFind;
use super::{PortalGraph, SectorId, Subsector};
use crate::paths::sector::{Sector, border};
use crate::space::bytes_of;

/// The side of a district, in sectors.
pub(super) const SPAN: i32 = 16;
pub(crate) const SECTORS: usize = (SPAN * SPAN) as usize;
/// The sides by which a sector is joined to those that come after it: east and south.
const ONWARD: [usize; 2] = [1, 3];

/// Two parts of neighbouring districts that a portal joins.
pub(super) type Link = (Subsector, Subsector);

#[derive(Clone, Debug)]
pub(super) struct District {
    /// Row by row. Those beyond the map are closed.
    pub sectors: [Arc<Sector>; SECTORS],
    /// By sector, where its subsectors begin in `parts`.
    first_subsectors: [u32; SECTORS],
    /// By subsector, the first one that it is connected to within the district. That names its part.
    parts: Vec<Subsector>,
}

impl District {
    pub fn closed() -> Self {
        let closed = Arc::<Sector>::default();
        Self {
            sectors: std::array::from_fn(|_| closed.clone()),
            first_subsectors: [0; SECTORS],
            parts: Vec::new(),
        }
    }

    pub fn bytes(&self) -> u64 {
        size_of::<Self>() as u64 + bytes_of(&self.parts)
    }

    /// Finds the parts anew. `first` is the district's top left sector.
    pub fn connect(&mut self, first: SectorId) {
        self.parts.clear();
        for (index, sector) in self.sectors.iter().enumerate() {
            self.first_subsectors[index] = self.parts.len() as u32;
            let id = sector_in(first, index);
            let subsectors = (0..sector.subsectors).map(|number| Subsector { sector: id, number });
            self.parts.extend(subsectors);
        }
        let mut sets = UnionFind::new(self.parts.len());
        for (index, sector) in self.sectors.iter().enumerate() {
            for side in ONWARD.into_iter().filter(|&side| !is_outer(index, side)) {
                let next = index + if side == 1 { 1 } else { SPAN as usize };
                for [own, other] in joined(sector, side, &self.sectors[next]) {
                    sets.join(self.number(index, own), self.number(next, other));
                }
            }
        }
        for number in 0..self.parts.len() {
            self.parts[number] = self.parts[sets.first(number)];
        }
    }

    #[inline(always)]
    fn number(&self, sector: usize, subsector: u16) -> usize {
        self.first_subsectors[sector] as usize + usize::from(subsector)
    }
}

fn sector_in(first: SectorId, index: usize) -> SectorId {
    let (column, row) = first.position();
    SectorId::at(column + index as i32 % SPAN, row + index as i32 / SPAN)
}

/// Whether an onward side of a sector is its district's border.
fn is_outer(index: usize, side: usize) -> bool {
    let line = if side == 1 {
        index as i32 % SPAN
    } else {
        index as i32 / SPAN
    };
    line == SPAN - 1
}

/// The subsectors that each portal on a side joins: the sector's own, and its neighbour's.
fn joined(sector: &Sector, side: usize, next: &Sector) -> impl Iterator<Item = [u16; 2]> {
    let portals = sector.portals[sector.portals_on(side)].iter();
    portals.map(move |portal| {
        let own = sector.subsector_at(border(side, portal.along));
        [own, next.subsector_at(border(side ^ 1, portal.along))]
    })
}

impl PortalGraph {
    pub(in crate::paths) fn district_count(&self) -> usize {
        self.districts.len()
    }

    /// The districts in a row.
    #[inline(always)]
    pub(super) fn district_columns(&self) -> usize {
        (self.columns as usize).div_ceil(SPAN as usize)
    }

    /// A sector's district, and its index there.
    #[inline(always)]
    pub(in crate::paths) fn address(&self, sector: SectorId) -> (usize, usize) {
        let (column, row) = sector.position();
        let [column, row] = [column as usize, row as usize];
        let span = SPAN as usize;
        let district = row / span * self.district_columns() + column / span;
        (district, row % span * span + column % span)
    }

    pub(super) fn first_sector_of(&self, district: usize) -> SectorId {
        let columns = self.district_columns();
        SectorId::at(
            (district % columns) as i32 * SPAN,
            (district / columns) as i32 * SPAN,
        )
    }

    /// The name of the part of its district that a subsector belongs to.
    #[inline(always)]
    pub(super) fn part_of(&self, subsector: Subsector) -> Subsector {
        let (district, index) = self.address(subsector.sector);
        let district = &self.districts[district];
        district.parts[district.number(index, subsector.number)]
    }

    /// A district's links to the east and to the south, sorted.
    pub(super) fn links_of(&self, district: usize) -> Vec<Link> {
        let first = self.first_sector_of(district);
        let mut links = Vec::new();
        for (index, sector) in self.districts[district].sectors.iter().enumerate() {
            let id = sector_in(first, index);
            for side in ONWARD.into_iter().filter(|&side| is_outer(index, side)) {
                let Some(next) = self.neighbour(id, side) else {
                    continue;
                };
                let part = |sector, number| self.part_of(Subsector { sector, number });
                let pairs = joined(sector, side, self.sector(next));
                links.extend(pairs.map(|[own, other]| (part(id, own), part(next, other))));
            }
        }
        links.sort_unstable();
        links.dedup();
        links
    }
}
