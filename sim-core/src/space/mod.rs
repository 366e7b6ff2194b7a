//! The arena spatial hash, which is also where bodies are stored.
//!
//! The world is cut into regions, allocated when occupied. A region is the unit of parallel work,
//! of sleep, and of sharing with snapshots.

mod edits;
mod layout;
mod location;
mod nearest;
mod region;
mod stats;
mod update;

use std::ops::Range;
use std::sync::{Arc, Mutex};

pub(crate) use edits::Edits;
use layout::{Layout, TIERS, clip, tier_of};
pub(crate) use layout::{REGION_BITS, domain_of, tiers_of};
use location::BodyLocation;
pub use location::Tag;
pub(crate) use region::{Arena, Region};
pub(crate) use stats::bytes_of;
use stats::fit;
pub(crate) use update::{MoveRecorder, Moves};

use crate::kinds::Kinds;
use crate::setup::Domain;
use crate::{Body, Entity, Fx, KindId, Rect, Runtime, Tuning, Vec2};

const NONE: u32 = u32::MAX;

/// The regions of one domain at one scale.
#[derive(Clone, Debug)]
struct Tier {
    layout: Layout,
    columns: i32,
    rows: i32,
    /// A region's number for each square of the world. Empty until the tier's first body.
    directory: Vec<u32>,
    regions: usize,
    /// The largest radius that it has held.
    reach: Fx,
}

impl Tier {
    #[inline(always)]
    fn square_at(&self, point: Vec2) -> usize {
        let line = |part: Fx| part.to_bits() >> self.layout.bits;
        (line(point.y) * self.columns + line(point.x)) as usize
    }

    /// The regions that an area meets.
    #[inline(always)]
    fn regions_in(&self, area: Rect) -> impl Iterator<Item = usize> {
        let bits = self.layout.bits;
        let rows = if self.regions == 0 { 0 } else { self.rows };
        let columns = clip(area.min.x.wide(), area.max.x.wide(), bits, self.columns);
        let rows = clip(area.min.y.wide(), area.max.y.wide(), bits, rows);
        let mut column = columns.start;
        let mut row = if columns.is_empty() {
            rows.end
        } else {
            rows.start
        };
        // By hand, since a flattened pair of ranges compiles to far slower code.
        let squares = std::iter::from_fn(move || {
            let square = (row < rows.end).then(|| row * self.columns + column)?;
            (column, row) = if column + 1 < columns.end {
                (column + 1, row)
            } else {
                (columns.start, row + 1)
            };
            Some(square)
        });
        squares
            .map(|square| self.directory[square as usize])
            .filter(|&number| number != NONE)
            .map(|number| number as usize)
    }
}

/// The bodies that a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Which {
    All,
    /// Active discs without an outline of their own: at least those of the owners with these bits.
    Plain(u32),
}

/// Calls `each` with the bodies that pass a test. All are tested first, without a branch that could be mispredicted.
#[inline(always)]
fn each_passing<'a>(
    bodies: &'a [Body],
    test: impl Fn(&Body) -> bool,
    each: &mut impl FnMut(&'a Body),
) {
    for bodies in bodies.chunks(64) {
        let mut passed = bodies
            .iter()
            .rev()
            .fold(0_u64, |bits, body| bits << 1 | u64::from(test(body)));
        while passed != 0 {
            each(&bodies[passed.trailing_zeros() as usize]);
            passed &= passed - 1;
        }
    }
}

/// The spatial index, and the storage of all bodies.
#[derive(Debug, Default)]
pub(crate) struct Space {
    tuning: Arc<Tuning>,
    tiers: Vec<Tier>,
    pub regions: Vec<Region>,
    unused: Vec<u32>,
    /// Where each body is stored, by entity index.
    locations: Vec<BodyLocation>,
    /// Working memory for rebuilds, by worker.
    sortings: Vec<Mutex<region::Sorting>>,
    /// Whether some region is misfiled.
    has_misfiled: bool,
    /// How many bodies are no obstacles.
    units: usize,
}

impl Space {
    pub fn new(size: Vec2, kinds: &Kinds, runtime: &Runtime) -> Self {
        let tiers = (0..TIERS).map(|tier| {
            let layout = Layout::new(tier, kinds, &runtime.tuning);
            let lines = |side: Fx| ((side.to_bits() - 1) >> layout.bits) + 1;
            Tier {
                columns: lines(size.x),
                rows: lines(size.y),
                layout,
                directory: Vec::new(),
                regions: 0,
                reach: Fx::ZERO,
            }
        });
        Self {
            tuning: runtime.tuning.clone(),
            tiers: tiers.collect(),
            sortings: (0..runtime.threads()).map(|_| Mutex::default()).collect(),
            ..Self::default()
        }
    }

    /// A copy to search in, which shares the bodies. It cannot be stepped.
    pub fn share(&self) -> Self {
        Self {
            tuning: self.tuning.clone(),
            tiers: self.tiers.clone(),
            regions: self.regions.clone(),
            unused: Vec::new(),
            locations: self.locations.clone(),
            sortings: Vec::new(),
            ..*self
        }
    }

    pub fn units(&self) -> usize {
        self.units
    }

    /// No body's entity has an index this high.
    pub fn indices(&self) -> u32 {
        self.locations.len() as u32
    }

    pub fn hash(&self) -> u64 {
        self.regions
            .iter()
            .fold(0, |sum, region| sum.wrapping_add(region.hash))
    }

    /// All bodies in storage order, which must never show.
    pub fn unordered(&self) -> impl Iterator<Item = &Body> {
        self.regions.iter().flat_map(|region| region.arena.iter())
    }

    /// All bodies, in the order of their entities.
    pub fn ordered(&self) -> impl Iterator<Item = &Body> {
        self.range(0..self.locations.len())
    }

    /// The bodies whose entities have these indices, in order.
    pub fn range(&self, indices: Range<usize>) -> impl Iterator<Item = &Body> {
        self.locations
            .iter()
            .take(indices.end)
            .skip(indices.start)
            .filter_map(|location| self.at(*location))
    }

    #[inline(always)]
    fn at(&self, location: BodyLocation) -> Option<&Body> {
        Some(self.regions.get(location.region())?.get(location.handle()))
    }

    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<&Body> {
        self.at(*self.locations.get(entity.index as usize)?)
            .filter(|body| body.entity == entity)
    }

    /// The tag of whichever entity has this one's index.
    #[inline(always)]
    pub fn tag(&self, entity: Entity) -> Option<Tag> {
        self.locations.get(entity.index as usize)?.tag()
    }

    /// Stores a body. It may land in its region's spill, which slows queries until
    /// [`rebuild_misfiled`](Self::rebuild_misfiled).
    #[inline]
    pub fn insert(&mut self, body: Body, domain: Domain) {
        let index = body.entity.index as usize;
        if index >= self.locations.len() {
            fit(&mut self.locations, index + 1);
            self.locations.resize(index + 1, BodyLocation::NONE);
        }
        self.units += usize::from(body.kind != KindId::OBSTACLE);
        self.enter(body, tier_of(domain, body.radius));
    }

    #[inline]
    fn enter(&mut self, body: Body, tier_number: usize) {
        let tier = &mut self.tiers[tier_number];
        tier.reach = tier.reach.max(body.radius);
        tier.directory
            .resize((tier.columns * tier.rows) as usize, NONE);
        let square = tier.square_at(body.position);
        if tier.directory[square] == NONE {
            let number = self.unused.pop().unwrap_or_else(|| {
                self.regions.push(Region::default());
                self.regions.len() as u32 - 1
            });
            let corner = |part: Fx| Fx::from_bits(part.to_bits() & (-1 << tier.layout.bits));
            let origin = Vec2::new(corner(body.position.x), corner(body.position.y));
            self.regions[number as usize].open(tier_number, origin, &tier.layout);
            tier.directory[square] = number;
            tier.regions += 1;
        }
        let number = tier.directory[square];
        let region = &mut self.regions[number as usize];
        let handle = region.insert(body, &tier.layout);
        self.has_misfiled |= region.misfiled;
        self.locations[body.entity.index as usize] = BodyLocation::new(number, handle, &body);
    }

    #[inline]
    pub fn remove(&mut self, entity: Entity) -> Option<Body> {
        self.get(entity)?;
        let location = self.locations[entity.index as usize];
        self.locations[entity.index as usize] = BodyLocation::NONE;
        let body = self.regions[location.region()].remove(location.handle());
        self.units -= usize::from(body.kind != KindId::OBSTACLE);
        Some(body)
    }

    /// Replaces a stored body by one with the same entity, position and radius.
    #[inline]
    pub fn replace(&mut self, body: Body) {
        let location = &mut self.locations[body.entity.index as usize];
        let region = &mut self.regions[location.region()];
        let handle = location.handle();
        if region.get(handle).is_plain() == body.is_plain() {
            region.edit(std::iter::once((handle, ())), |held, ()| *held = body);
            *location = BodyLocation::new(location.region() as u32, handle, &body);
        } else {
            let tier = region.tier;
            region.remove(handle);
            self.enter(body, tier);
        }
    }

    /// The largest radius that a tier may hold now.
    pub fn reach(&self, tier: usize) -> Fx {
        self.tiers[tier].reach
    }

    /// Wakes whatever is within touch of an area around a stored body.
    pub fn mark_dirty(&mut self, entity: Entity, area: Rect) {
        let region = &mut self.regions[self.locations[entity.index as usize].region()];
        region.dirty = region.dirty.union(area);
    }

    /// The regions of a tier that an area meets.
    #[inline(always)]
    pub fn regions_in(&self, tier: usize, area: Rect) -> impl Iterator<Item = usize> {
        self.tiers[tier].regions_in(area)
    }

    /// Whether a disc of the owners with these bits may reach into an area.
    pub fn may_hold(&self, owners: u32, area: Rect) -> bool {
        let tiers = self.tiers.iter().filter(|tier| tier.regions > 0);
        let mut regions = tiers.flat_map(|tier| tier.regions_in(area.grown(tier.reach)));
        regions.any(|number| self.regions[number].owners & owners != 0)
    }

    /// Calls `each` with the slots of every cell of a region that may hold a centre in an area,
    /// which may depend on the largest radius in the cell.
    #[inline(always)]
    pub fn cells_of(
        &self,
        region: usize,
        which: Which,
        area: impl Fn(Fx) -> Rect,
        mut each: impl FnMut(Range<usize>),
    ) {
        let region = &self.regions[region];
        let tier = &self.tiers[region.tier];
        let (grids, owners) = match which {
            Which::All => (u32::MAX, u32::MAX),
            Which::Plain(owners) if owners & region.owners == 0 => return,
            Which::Plain(owners) => (tier.layout.plain_grids(), owners),
        };
        let mut occupied = region.occupied & grids;
        while occupied != 0 {
            let grid = &tier.layout.grids[occupied.trailing_zeros() as usize];
            occupied &= occupied - 1;
            let (columns, rows) = grid.lines_in(region.origin, area(grid.radius.min(tier.reach)));
            for row in rows.filter(|_| !columns.is_empty()) {
                for cell in
                    &region.arena.cells[grid.cell(columns.start, row)..grid.cell(columns.end, row)]
                {
                    if which == Which::All || cell.owners & owners != 0 {
                        each(cell.slots());
                    }
                }
            }
        }
        if region.misfiled {
            each(region.arena.cells[tier.layout.cells].slots());
        }
    }

    /// Calls `each` with every plain disc of some tiers whose centre is in the area, in storage order.
    #[inline(always)]
    pub fn centred_in<'a>(
        &'a self,
        tiers: Range<usize>,
        area: Rect,
        mut each: impl FnMut(&'a Body),
    ) {
        for tier in self.tiers[tiers].iter().filter(|tier| tier.regions > 0) {
            for region in tier.regions_in(area) {
                let bodies = &self.regions[region].arena.bodies;
                let test = |body: &Body| area.contains(body.position) & body.is_plain();
                self.cells_of(
                    region,
                    Which::Plain(u32::MAX),
                    |_| area,
                    #[inline(always)]
                    |slots| each_passing(&bodies[slots], test, &mut each),
                );
            }
        }
    }

    /// Calls `each` with every body of some tiers whose square meets the area, in storage order.
    #[inline(always)]
    pub fn bodies_in<'a>(
        &'a self,
        tiers: Range<usize>,
        which: Which,
        area: Rect,
        mut each: impl FnMut(&'a Body),
    ) {
        let test =
            |body: &Body| area.meets(body.bounds()) & ((which == Which::All) | body.is_plain());
        for tier in self.tiers[tiers].iter().filter(|tier| tier.regions > 0) {
            for region in tier.regions_in(area.grown(tier.reach)) {
                let bodies = &self.regions[region].arena.bodies;
                self.cells_of(
                    region,
                    which,
                    |radius| area.grown(radius),
                    #[inline(always)]
                    |slots| each_passing(&bodies[slots], test, &mut each),
                );
            }
        }
    }
}
