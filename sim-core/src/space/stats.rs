//! The memory of the index, and its statistics for diagnostics.

use super::{Region, Space, Which};
use crate::{IndexFigures, Rect};

/// From so many items on, a list takes an eighth more than it needs.
const SHORT: usize = 1024;

/// The memory that a list has taken.
pub(crate) fn bytes_of<T>(list: &Vec<T>) -> u64 {
    (list.capacity() * size_of::<T>()) as u64
}

/// Makes room for so many, and some more. Doubling would leave a third of a large index unused.
#[inline]
pub(super) fn fit<T>(list: &mut Vec<T>, len: usize) {
    if list.capacity() < len {
        list.reserve_exact(with_slack(len) - list.len());
    }
}

/// Gives back what [`fit`] would not have taken.
pub(super) fn trim<T>(list: &mut Vec<T>) {
    list.shrink_to(with_slack(list.len()));
}

/// Short lists come in two sizes for each power of two. Small matches take and free many of them,
/// and in all sizes they would leave ever more gaps in the heap that nothing fits.
fn with_slack(len: usize) -> usize {
    match len {
        0..16 => 16,
        16..SHORT => (len + 1).next_multiple_of(1 << (len.ilog2() - 1)),
        _ => len + len / 8,
    }
}

impl Space {
    /// The memory of the bodies and the index. Unlike the statistics, it looks at no cell.
    pub fn bytes(&self) -> u64 {
        let of_region = |it: &Region| bytes_of(&it.arena.bodies) + it.index_bytes();
        self.directory_bytes() + self.regions.iter().map(of_region).sum::<u64>()
    }

    fn directory_bytes(&self) -> u64 {
        let directories = self.tiers.iter().map(|tier| bytes_of(&tier.directory));
        directories.sum::<u64>() + bytes_of(&self.locations) + bytes_of(&self.regions)
    }

    /// The bodies in the cells that an area meets. The count stops soon after it has passed `enough`.
    pub fn count_around(&self, area: Rect, enough: usize) -> usize {
        let mut count = 0;
        for region in self.tiers.iter().flat_map(|tier| tier.regions_in(area)) {
            self.cells_of(region, Which::All, |_| area, |slots| count += slots.len());
            if count > enough {
                break;
            }
        }
        count
    }

    pub fn stats(&self) -> IndexFigures {
        let mut stats = IndexFigures {
            index_bytes: self.directory_bytes(),
            ..IndexFigures::default()
        };
        for region in &self.regions {
            stats.rebuilds += region.rebuilds;
            stats.body_bytes += bytes_of(&region.arena.bodies);
            stats.index_bytes += region.index_bytes();
            if region.len() > 0 {
                let cells = &region.arena.cells;
                let counts = || cells.iter().map(|cell| cell.slots().len() as u64);
                stats.regions += 1;
                stats.awake_regions += u64::from(region.awake);
                stats.occupied_cells += counts().filter(|&count| count > 0).count() as u64;
                stats.fullest_cell = counts().fold(stats.fullest_cell, u64::max);
                stats.bodies += region.len() as u64;
                stats.slots += region.arena.bodies.len() as u64;
            }
        }
        stats
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_list_never_gets_less_room_and_short_ones_have_few_sizes() {
        let mut sizes = Vec::from_iter((0..4 * SHORT).map(with_slack));
        assert!(sizes.is_sorted());
        for (len, &size) in sizes.iter().enumerate() {
            assert!(len < size && size <= (len + len / 2).max(16), "{len}");
        }
        sizes.truncate(SHORT);
        sizes.dedup();
        assert_eq!(sizes.len(), 13);
    }
}
