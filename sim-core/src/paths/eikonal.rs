//! The costs of walking over one sector's tiles, at any angle.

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

/// The cost of a tile of this weight, from its cheapest neighbour along each axis.
///
/// A parabola stands in for the eikonal equation's root. The result never falls when an input
/// rises, so the solution is unique, and more sources never make a tile dearer.
#[inline(always)]
pub(crate) fn arrive(a: u32, b: u32, weight: u32) -> u32 {
    let even = weight - a.abs_diff(b).min(weight);
    a.min(b) + weight - ((even * even * ((19 << 10) / weight)) >> 16)
}

/// Lowers the costs of passable tiles, from those that are set, by sweeps until nothing changes.
#[inline(always)]
pub(super) fn solve(open: &Bits, weight: impl Fn((i32, i32)) -> u32, costs: &mut Costs) {
    // The rows that may change. One is visited again only after it or a neighbour changed.
    let mut due = u32::MAX;
    let mut downward = true;
    while due != 0 {
        for turn in 0..SIDE {
            let y = if downward { turn } else { SIDE - 1 - turn };
            if due & (1 << y) != 0 {
                due &= !(1 << y);
                if relax_row(open[y], |x| weight((x as i32, y as i32)), y, costs) {
                    due |= ((0b101_u64 << y) >> 1) as u32;
                }
            }
        }
        downward = !downward;
    }
}

/// A pass each way leaves a row final for the rows around it.
#[inline(always)]
fn relax_row(open: u32, weight: impl Fn(usize) -> u32, y: usize, costs: &mut Costs) -> bool {
    let (above, rest) = costs[y * WIDE..(y + 3) * WIDE].split_at_mut(WIDE);
    let (row, below) = rest.split_at_mut(WIDE);
    let left = row[0];
    let right = row[WIDE - 1];
    let mut changed = false;
    let mut relax = |x: usize, previous: u32| {
        let blocked = if (open >> (x - 1)) & 1 == 0 { FAR } else { 0 };
        let cost = arrive(previous, above[x].min(below[x]), weight(x - 1));
        let cost = (cost | blocked).min(row[x]);
        changed |= cost != row[x];
        row[x] = cost;
        cost
    };
    // Side by side, since each pass is one long chain of dependent steps.
    (1..=SIDE).fold((left, right), |(left, right), x| {
        (relax(x, left), relax(SIDE + 1 - x, right))
    });
    changed
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn open_ground_costs_about_the_straight_distance() {
        let mut costs = [FAR; WIDE * WIDE];
        costs[at(0, 0)] = 0;
        solve(&[u32::MAX; SIDE], |_| TILE, &mut costs);
        assert_eq!(costs[at(31, 0)], 31 * TILE);
        assert!(costs[at(24, 18)].abs_diff(30 * TILE) < 30 * TILE / 16);
    }

    proptest! {
        #[test]
        fn sweeps_reach_the_fixed_point(a: Bits, b: Bits, slow in 16..1280_u32, x in -1..33, y in 0..32) {
            let weight = |(x, y): (i32, i32)| if (a[x as usize] >> y) & 1 == 1 { slow } else { TILE };
            let open: Bits = std::array::from_fn(|i| a[i] | b[i]);
            let mut costs = [FAR; WIDE * WIDE];
            costs[at(x, y)] = 0;
            let mut slow = costs;
            solve(&open, weight, &mut costs);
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
