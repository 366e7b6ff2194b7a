//! The costs of walking over one sector's tiles, at any angle.

use crate::kernel::{Job, Kernel, Lane, Lanes, Wide};

/// A sector's side, in tiles.
pub(crate) const SIDE: usize = 32;
/// The side with a rim of one tile all around.
pub(crate) const WIDE: usize = SIDE + 2;
/// The cost of crossing a tile at a unit's own speed.
pub(crate) const TILE: u32 = 64;
/// The cost of a tile that can't be reached. Sums of two costs don't overflow.
pub(crate) const FAR: u32 = u32::MAX / 2;

/// A bit for each passable tile, row by row.
pub(crate) type Bits = [u32; SIDE];
pub(crate) type Costs = [u32; WIDE * WIDE];

/// Where a tile's cost is; -1 and 32 are on the rim.
#[inline(always)]
pub(crate) const fn at(x: i32, y: i32) -> usize {
    ((y + 1) * WIDE as i32 + x + 1) as usize
}

/// A word for each tile, row by row: its weight, the [`bend`] of that, and in the sign whether it is blocked.
pub(super) struct Ground([i32; SIDE * SIDE]);

const WEIGHT_BITS: i32 = 15;

impl Ground {
    /// Weights must fit 15 bits.
    #[inline(always)]
    pub fn new(open: &Bits, weight_of: impl Fn(usize) -> u32) -> Self {
        let mut words = [0; SIDE * SIDE];
        // Most tiles weigh what the last did, which spares a division.
        let mut last = (0, 0);
        for (index, word) in words.iter_mut().enumerate() {
            let weight = weight_of(index);
            if weight != last.0 {
                last = (weight, bend(weight) << WEIGHT_BITS | weight);
            }
            *word = (last.1 | !(open[index / SIDE] >> (index % SIDE)) << 31) as i32;
        }
        Self(words)
    }
}

#[inline(always)]
fn bend(weight: u32) -> u32 {
    (19 << 10) / weight
}

/// How much dearer a tile is than the cheaper of two neighbours whose costs lie so far apart.
///
/// A parabola stands in for the eikonal equation's root. A tile's cost never falls when an input
/// rises, so the solution is unique, and more sources never make a tile dearer.
#[inline(always)]
fn rise<L: Lanes>(apart: L, weight: L, bend: L) -> L {
    let even = weight - apart.min(weight);
    weight - (even * (even * bend)).floored(16)
}

/// The cost of a tile of this weight, from its cheapest neighbour along each axis.
#[inline(always)]
pub(crate) fn arrive(a: u32, b: u32, weight: u32) -> u32 {
    let [apart, weight, bend] = [a.abs_diff(b).min(weight), weight, bend(weight)];
    a.min(b) + rise(Lane(apart as i32), Lane(weight as i32), Lane(bend as i32)).0 as u32
}

/// Lowers the costs of passable tiles, from those that are set. None may exceed [`FAR`].
pub(super) fn solve(ground: &Ground, costs: &mut Costs) {
    sweep::<Lane>(
        bytemuck::cast_slice(&ground.0),
        bytemuck::cast_slice_mut(costs),
    );
}

/// [`solve`]s several sectors, one in each of a kernel's lanes.
pub(super) fn solve_all(kernel: Kernel, sectors: &mut [(&Ground, &mut Costs)]) {
    kernel.run(SolveAll(sectors));
}

struct SolveAll<'a, 'b, 'c>(&'a mut [(&'b Ground, &'c mut Costs)]);

impl Job for SolveAll<'_, '_, '_> {
    #[inline(always)]
    fn run<W: Wide>(self) {
        let mut ground = [W::splat(0); SIDE * SIDE];
        let mut costs = [W::splat(0); WIDE * WIDE];
        for batch in self.0.chunks_mut(W::LANES) {
            // Spare lanes repeat the last sector.
            let last = batch.len() - 1;
            weave(&mut ground, |lane| &batch[lane.min(last)].0.0);
            weave(&mut costs, |lane| {
                bytemuck::cast_slice(&batch[lane.min(last)].1[..])
            });
            sweep(&ground, &mut costs);
            for (index, costs) in costs.iter().enumerate() {
                for ((_, solved), cost) in batch.iter_mut().zip(costs.listed()) {
                    solved[index] = cost as u32;
                }
            }
        }
    }
}

/// Fills each lane of a list from a list of words that is as long.
#[inline(always)]
fn weave<'a, W: Wide>(woven: &mut [W], words_of: impl Fn(usize) -> &'a [i32]) {
    let last = woven.len() - 8;
    for first in (0..last).step_by(8).chain([last]) {
        let eight = W::load_across(
            #[inline(always)]
            |lane| {
                *words_of(lane)[first..]
                    .first_chunk()
                    .expect("it is as long")
            },
        );
        woven[first..first + 8].copy_from_slice(&eight);
    }
}

/// Sweeps the rows until nothing changes.
#[inline(always)]
fn sweep<L: Lanes>(ground: &[L], costs: &mut [L]) {
    // The rows that may change. One is visited again only after it or a neighbour changed.
    let mut due = u32::MAX;
    let mut downward = true;
    while due != 0 {
        for turn in 0..SIDE {
            let y = if downward { turn } else { SIDE - 1 - turn };
            if due & (1 << y) != 0 {
                due &= !(1 << y);
                let rows = &mut costs[y * WIDE..][..3 * WIDE];
                if relax_row(&ground[y * SIDE..][..SIDE], rows) {
                    due |= ((0b101_u64 << y) >> 1) as u32;
                }
            }
        }
        downward = !downward;
    }
}

/// A pass each way leaves the middle one of three rows final for the other two. Returns whether it changed.
#[inline(always)]
fn relax_row<L: Lanes>(ground: &[L], rows: &mut [L]) -> bool {
    let (above, rest) = rows.split_at_mut(WIDE);
    let (row, below) = rest.split_at_mut(WIDE);
    let mut previous = [row[0], row[WIDE - 1]];
    let mut changes = L::splat(0);
    // Side by side, since each pass is one long chain of dependent steps.
    for step in 1..=SIDE {
        for (previous, x) in previous.iter_mut().zip([step, SIDE + 1 - step]) {
            let word = ground[x - 1];
            let upright = above[x].min(below[x]);
            let least = upright.min(*previous);
            let apart = upright.max(*previous) - least;
            let rise = rise(
                apart,
                word.field(0, WEIGHT_BITS),
                word.field(WEIGHT_BITS, 16),
            );
            let blocked = word.is_negative() & L::splat(FAR as i32);
            // It adds no more than leads to the old cost, so nothing overflows.
            *previous = least + (rise | blocked).min(row[x] - least);
            changes = changes | (*previous ^ row[x]);
            row[x] = *previous;
        }
    }
    changes.is_zero().not().count() > 0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn open_ground_costs_about_the_straight_distance() {
        let mut costs = [FAR; WIDE * WIDE];
        costs[at(0, 0)] = 0;
        solve(&Ground::new(&[u32::MAX; SIDE], |_| TILE), &mut costs);
        assert_eq!(costs[at(31, 0)], 31 * TILE);
        assert!(costs[at(24, 18)].abs_diff(30 * TILE) < 30 * TILE / 16);
    }

    proptest! {
        #[test]
        fn sweeps_reach_the_fixed_point_in_every_lane(a: Bits, b: Bits, slow in prop_oneof![16..1280_u32, Just(32_000)], x in -1..33, y in 0..32) {
            let weight = |(x, y): (i32, i32)| if (a[x as usize] >> y) & 1 == 1 { slow } else { TILE };
            let open: Bits = std::array::from_fn(|i| a[i] | b[i]);
            let mut costs = [FAR; WIDE * WIDE];
            costs[at(x, y)] = 0;
            let mut slow = costs;
            let ground = Ground::new(&open, |index| weight(((index % SIDE) as i32, (index / SIDE) as i32)));
            solve(&ground, &mut costs);
            let closed = Ground::new(&[0; SIDE], |_| TILE);
            for kernel in Kernel::available() {
                let mut all = [slow; 19];
                let grounds = [&ground, &closed, &ground].into_iter().cycle();
                solve_all(kernel, &mut Vec::from_iter(grounds.zip(&mut all)));
                prop_assert!(all.iter().zip([costs, slow, costs].iter().cycle()).all(|(a, b)| a == b));
            }
            loop {
                let before = slow;
                for (x, y) in (0..32 * 32).map(|i| (i % 32, i / 32)).filter(|&(x, y)| (open[y as usize] >> x) & 1 == 1) {
                    let (a, b) = (slow[at(x - 1, y)].min(slow[at(x + 1, y)]), slow[at(x, y - 1)].min(slow[at(x, y + 1)]));
                    slow[at(x, y)] = slow[at(x, y)].min(arrive(a, b, weight((x, y))));
                }
                if slow == before {
                    break;
                }
            }
            prop_assert_eq!(costs, slow);
        }
    }
}
