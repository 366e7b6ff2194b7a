//! One region's bodies: an arena in cell order, with headroom in each cell.

use std::ops::Range;
use std::sync::Arc;

use super::Moves;
use super::layout::Layout;
use super::stats::{bytes_of, fit, trim};
use crate::players::owner_bit;
use crate::{Body, Fx, Rect, Vec2};

/// How many cells a full one asks for a slot before its region is rebuilt.
const LENDERS: usize = 6;

/// A cell's bodies. Its headroom reaches to the next cell's start.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cell {
    start: u32,
    len: u32,
    /// The owner bits of its bodies.
    pub owners: u32,
}

impl Cell {
    #[inline(always)]
    pub fn slots(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// What a snapshot shares with the live world.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arena {
    pub bodies: Vec<Body>,
    /// One more than the layout has. The last is the spill: bodies that wait for a rebuild.
    pub cells: Vec<Cell>,
}

impl Arena {
    pub fn iter(&self) -> impl Iterator<Item = &Body> {
        self.cells
            .iter()
            .flat_map(|cell| &self.bodies[cell.slots()])
    }
}

/// Working memory for a rebuild: each body with its handle and its cell.
pub(crate) type Sorting = Vec<(Body, u32, u32)>;

/// One square of the index. A body's slot changes as it moves between cells, but its handle stays
/// the same while it is in the region.
#[derive(Clone, Debug, Default)]
pub(crate) struct Region {
    pub tier: usize,
    pub origin: Vec2,
    side: Fx,
    pub arena: Arc<Arena>,
    /// The handle of the body in each slot.
    handles: Vec<u32>,
    /// The slot of each handle's body.
    slots: Vec<u32>,
    free_handles: Vec<u32>,
    /// A bit for each grid that may hold a body.
    pub occupied: u32,
    /// At least the owner bits of its bodies.
    pub owners: u32,
    /// The sum of its bodies' hashes.
    pub hash: u64,
    /// Whether some body is not in its cell.
    pub misfiled: bool,
    /// Where something changed since the last crowd step.
    pub dirty: Rect,
    pub awake: bool,
    /// False while it waits for reuse.
    pub in_use: bool,
    pub rebuilds: u64,
}

/// A region's arena, open for moving bodies about.
struct Filing<'a> {
    arena: &'a mut Arena,
    handles: &'a mut Vec<u32>,
    slots: &'a mut [u32],
}

impl Filing<'_> {
    /// Puts a body into a cell's headroom. Returns true if it went into the spill instead.
    #[inline]
    fn put(&mut self, body: Body, handle: u32, cell: usize) -> bool {
        let spills = !self.make_room(cell);
        let Arena { bodies, cells } = self.arena;
        let cell = if spills { cells.len() - 1 } else { cell };
        let slot = cells[cell].slots().end;
        if slot == bodies.len() {
            fit(bodies, slot + 1);
            bodies.push(body);
            fit(self.handles, slot + 1);
            self.handles.push(handle);
        }
        cells[cell].len += 1;
        cells[cell].owners |= owner_bit(body.player);
        bodies[slot] = body;
        self.handles[slot] = handle;
        self.slots[handle as usize] = slot as u32;
        spills
    }

    /// Sees that a cell has a free slot, if one of the next few can spare it.
    #[inline]
    fn make_room(&mut self, cell: usize) -> bool {
        let Arena { bodies, cells } = self.arena;
        let mut neighbours = cells[cell..].windows(2).take(LENDERS + 1);
        let Some(lender) = neighbours.position(|pair| pair[0].slots().end < pair[1].start as usize)
        else {
            return false;
        };
        // Each cell in between moves up by a slot, as its first body goes to its end.
        for cell in cells[cell + 1..=cell + lender].iter_mut().rev() {
            let Range { start, end } = cell.slots();
            if start < end {
                bodies[end] = bodies[start];
                self.handles[end] = self.handles[start];
                self.slots[self.handles[end] as usize] = end as u32;
            }
            cell.start += 1;
        }
        true
    }

    /// Takes a body out, and returns it with its handle. The cell's last body fills the gap.
    #[inline]
    fn take(&mut self, slot: usize, cell: usize) -> (Body, u32) {
        let bodies = &mut self.arena.bodies;
        let cell = &mut self.arena.cells[cell];
        cell.len -= 1;
        let taken = (bodies[slot], self.handles[slot]);
        let last = cell.slots().end;
        bodies[slot] = bodies[last];
        self.handles[slot] = self.handles[last];
        self.slots[self.handles[slot] as usize] = slot as u32;
        if cell.len == 0 || !cell.owners.is_power_of_two() {
            cell.owners = bodies[cell.slots()]
                .iter()
                .fold(0, |owner_bits, body| owner_bits | owner_bit(body.player));
        }
        taken
    }
}

impl Region {
    /// Puts an empty region to use, with the memory that it had.
    pub(super) fn open(&mut self, tier: usize, origin: Vec2, layout: &Layout) {
        let arena = Arc::make_mut(&mut self.arena);
        arena.bodies.clear();
        arena.cells.clear();
        arena.cells.resize(layout.cells + 1, Cell::default());
        self.handles.clear();
        self.slots.clear();
        self.free_handles.clear();
        self.tier = tier;
        self.origin = origin;
        self.occupied = 0;
        self.in_use = true;
        self.side = Fx::from_bits(1 << layout.bits);
        self.owners = 0;
    }

    /// Whether a rebuild would leave it less than half its slots, as after a crowd has moved on.
    pub(super) fn is_sparse(&self, headroom: u32) -> bool {
        let held = self.len();
        let cells = self.arena.cells.len();
        let needed = held + held * headroom as usize / 100 + (2 * cells).min(4 * held);
        self.arena.bodies.len() > 2 * needed + 16
    }

    /// Whether it waits for reuse, and would have to copy its memory from a snapshot for that.
    pub(super) fn is_spent(&self) -> bool {
        !self.in_use && Arc::strong_count(&self.arena) > 1
    }

    /// Where its bodies' centres can be.
    #[inline(always)]
    pub fn area(&self) -> Rect {
        Rect::sized(self.origin, Vec2::splat(self.side - Fx::STEP))
    }

    pub(super) fn index_bytes(&self) -> u64 {
        bytes_of(&self.arena.cells)
            + bytes_of(&self.handles)
            + bytes_of(&self.slots)
            + bytes_of(&self.free_handles)
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.free_handles.len()
    }

    #[inline(always)]
    pub(super) fn get(&self, handle: u32) -> &Body {
        &self.arena.bodies[self.slots[handle as usize] as usize]
    }

    /// Changes the bodies with these handles. Their positions, radii and owners must stay as they are.
    #[inline(always)]
    pub(super) fn edit<T>(
        &mut self,
        edits: impl Iterator<Item = (u32, T)>,
        mut edit: impl FnMut(&mut Body, T),
    ) {
        let bodies = &mut Arc::make_mut(&mut self.arena).bodies;
        for (handle, how) in edits {
            let held = &mut bodies[self.slots[handle as usize] as usize];
            let mut body = *held;
            edit(&mut body, how);
            self.hash = self.hash.wrapping_sub(held.hash());
            self.hash = self.hash.wrapping_add(body.hash());
            self.dirty = self.dirty.union(body.bounds());
            *held = body;
        }
    }

    /// Stores a body, and returns its handle.
    #[inline]
    pub(super) fn insert(&mut self, body: Body, layout: &Layout) -> u32 {
        let handle = self.free_handles.pop().unwrap_or_else(|| {
            let handle = self.slots.len();
            fit(&mut self.slots, handle + 1);
            self.slots.push(0);
            handle as u32
        });
        self.hash = self.hash.wrapping_add(body.hash());
        self.dirty = self.dirty.union(body.bounds());
        let (grid, cell) = layout.file(body.position - self.origin, &body);
        self.misfiled |= self.filing().put(body, handle, cell);
        self.occupied |= 1 << grid;
        self.owners |= owner_bit(body.player);
        handle
    }

    #[inline]
    pub(super) fn remove(&mut self, handle: u32) -> Body {
        let slot = self.slots[handle as usize];
        let cell = self.arena.cells.partition_point(|cell| cell.start <= slot) - 1;
        let (body, _) = self.filing().take(slot as usize, cell);
        self.free_handles.push(handle);
        self.hash = self.hash.wrapping_sub(body.hash());
        self.dirty = self.dirty.union(body.bounds());
        body
    }

    /// Moves each body that crossed to its new cell, unless a rebuild will, or out of the region.
    pub(super) fn refile(&mut self, moves: &mut Moves, layout: &Layout) {
        let area = self.area();
        let awaits_rebuild = self.misfiled;
        let mut filing = Filing {
            arena: Arc::make_mut(&mut self.arena),
            handles: &mut self.handles,
            slots: &mut self.slots,
        };
        // From the back, since taking a body out moves only a later one.
        for &(slot, cell) in moves.crossed.iter().rev() {
            let slot = slot as usize;
            let cell = cell as usize;
            let position = filing.arena.bodies[slot].position;
            if !area.contains(position) {
                let (body, handle) = filing.take(slot, cell);
                self.free_handles.push(handle);
                self.hash = self.hash.wrapping_sub(body.hash());
                moves.emigrants.push(body);
            } else if !awaits_rebuild
                && let Some(grid) = layout.grids.iter().find(|grid| cell < grid.cells().end)
                && grid.cell_at(position - area.min) != cell
            {
                moves.movers.push(filing.take(slot, cell));
            }
        }
        for (body, handle) in moves.movers.drain(..) {
            let (grid, cell) = layout.file(body.position - area.min, &body);
            self.misfiled |= filing.put(body, handle, cell);
            self.occupied |= 1 << grid;
        }
    }

    #[inline]
    fn filing(&mut self) -> Filing<'_> {
        Filing {
            arena: Arc::make_mut(&mut self.arena),
            handles: &mut self.handles,
            slots: &mut self.slots,
        }
    }

    /// Takes bodies that are laid out as the arena's are, and gives the old ones back unless a
    /// snapshot holds them.
    pub(super) fn swap_bodies(&mut self, next: &mut Vec<Body>) {
        match Arc::get_mut(&mut self.arena) {
            Some(arena) => std::mem::swap(&mut arena.bodies, next),
            None => {
                // This tick allocates anyway, so it gives back what a crowd that has moved on took.
                trim(next);
                trim(&mut self.handles);
                self.arena = Arc::new(Arena {
                    bodies: std::mem::take(next),
                    cells: self.arena.cells.clone(),
                })
            }
        }
    }

    /// A counting sort that empties the spill and shares out fresh headroom, in percent.
    pub(super) fn rebuild(&mut self, layout: &Layout, headroom: u32, sorting: &mut Sorting) {
        let Arena { bodies, cells } = Arc::make_mut(&mut self.arena);
        sorting.clear();
        self.occupied = 0;
        self.owners = 0;
        for slot in cells.iter().flat_map(|cell| cell.slots()) {
            let body = bodies[slot];
            let (grid, cell) = layout.file(body.position - self.origin, &body);
            self.occupied |= 1 << grid;
            sorting.push((body, self.handles[slot], cell as u32));
        }
        cells.fill(Cell::default());
        sorting
            .iter()
            .for_each(|&(_, _, cell)| cells[cell as usize].len += 1);

        let mut start = 0;
        for grid in &layout.grids {
            let cells = &mut cells[grid.cells()];
            let held: u32 = cells.iter().map(|cell| cell.len).sum();
            // A cell's numbers swing even when it is nearly empty, unless the whole grid is.
            let floor = if headroom == 0 {
                0
            } else {
                (4 * held / cells.len() as u32).min(2)
            };
            for cell in cells {
                let room =
                    cell.len + (u64::from(cell.len) * u64::from(headroom) / 100) as u32 + floor;
                *cell = Cell {
                    start,
                    ..Cell::default()
                };
                start += room;
            }
        }
        cells[layout.cells].start = start;
        fit(bodies, start as usize);
        bodies.resize(start as usize, Body::VACANT);
        fit(&mut self.handles, start as usize);
        self.handles.resize(start as usize, 0);
        for &(body, handle, cell) in sorting.iter() {
            let cell = &mut cells[cell as usize];
            let slot = cell.slots().end;
            cell.len += 1;
            cell.owners |= owner_bit(body.player);
            self.owners |= owner_bit(body.player);
            bodies[slot] = body;
            self.handles[slot] = handle;
            self.slots[handle as usize] = slot as u32;
        }
        self.misfiled = false;
        self.rebuilds += 1;
    }
}
