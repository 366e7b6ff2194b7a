//! Lists a region's units, and then those within reach around it. A unit that stands still on hold
//! needs no steering, so it is listed only where another may touch it.

use super::Scene;
use super::pair::SLACK;
use crate::body::Form;
use crate::space::{REGION_BITS, Region, Which};
use crate::{Body, Fx, Rect, Vec2, limits};

/// A region is cut into 32 × 32 squares, to find those who stand near others.
const SQUARE_BITS: u32 = REGION_BITS - 5;

/// The extremes among a region's own units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extremes {
    pub radius: Fx,
    pub step: Fx,
    /// The greatest flocking radius of those that march, in grains.
    pub reach: i32,
    pub moving: bool,
    pub shaped: bool,
    pub driven: bool,
    /// A bit for each layer of walls that stops some unit.
    pub wall_layers: u32,
}

impl Extremes {
    #[inline(never)]
    fn add(&mut self, scene: &Scene<'_>, body: &Body) {
        let params = scene.kinds.of(body);
        let reach = params.boids.reach & -i32::from(body.is_marching());
        self.radius = self.radius.max(body.radius);
        // A drive may have any speed, and units that are alike but for that come here only once.
        let step = match body.is_driven() {
            true => Fx::int(limits::STEP as i32),
            false => params.best_step,
        };
        self.step = self.step.max(step);
        self.driven |= body.is_driven();
        self.wall_layers |= 1 << params.wall_layer;
        self.reach = self.reach.max(reach);
        self.moving |= body.is_marching();
        self.shaped |= body.form() == Form::Shaped;
    }
}

/// A region's units and those around it. The lists may be longer than `len`.
#[derive(Debug, Default)]
pub(super) struct UnitList<'a> {
    /// The region's own that don't stand still, in the order of their slots, and then the others.
    pub bodies: Vec<&'a Body>,
    pub positions: Vec<Vec2>,
    /// The bodies in the order of the grid's columns.
    pub sorted: Vec<&'a Body>,
    pub len: usize,
    /// How many come first, as they need steering.
    pub steered: usize,
    /// The region's own that stand still.
    still: Vec<&'a Body>,
}

impl<'a> UnitList<'a> {
    /// An empty one with the same memory, which borrows nothing.
    #[inline(always)]
    pub fn emptied(self) -> UnitList<'static> {
        // Collecting a list's own items reuses its memory.
        let emptied = |list: Vec<&Body>| list.into_iter().take(0).map(|_| &Body::VACANT).collect();
        UnitList {
            bodies: emptied(self.bodies),
            positions: self.positions,
            sorted: emptied(self.sorted),
            len: 0,
            steered: 0,
            still: emptied(self.still),
        }
    }

    /// The slots for so many more units.
    #[inline(always)]
    fn reserve(&mut self, more: usize) -> (&mut [&'a Body], &mut [Vec2]) {
        let end = self.len + more;
        if self.bodies.len() < end {
            let len = end + end / 2;
            self.bodies.resize(len, &Body::VACANT);
            self.positions
                .resize(self.positions.len().max(len), Vec2::ZERO);
        }
        (
            &mut self.bodies[self.len..end],
            &mut self.positions[self.len..end],
        )
    }

    /// Takes in a region's own units.
    #[inline(always)]
    pub fn open(&mut self, scene: &Scene<'_>, region: &'a Region) -> Extremes {
        let mut still = std::mem::take(&mut self.still);
        let (bodies, positions) = self.reserve(region.len());
        let mut free = bodies.iter_mut().zip(positions);
        // No body has a radius of zero.
        let mut most = Extremes::default();
        let mut last = (0, Fx::ZERO);
        let mut motion = 0;
        for cell in &region.arena.cells {
            for body in &region.arena.bodies[cell.slots()] {
                // Most are like the one before, and can't be the extreme.
                if last.0 != body.motion_row()[7] || last.1 != body.radius {
                    last = (body.motion_row()[7], body.radius);
                    most.add(scene, body);
                }
                if body.stands_still() {
                    still.push(body);
                } else if let Some((listed, position)) = free.next() {
                    *listed = body;
                    *position = body.position;
                    motion |= bytemuck::cast::<Vec2, u64>(body.velocity) | body.unrest();
                }
            }
        }
        self.steered = region.len() - still.len();
        self.len = self.steered;
        if !still.is_empty() {
            self.admit_touched(&still, most.radius * 2 + SLACK);
        }
        self.still = still;
        most.moving |= motion != 0;
        most
    }

    /// Adds those of the region's own that may be within a reach of the listed, and at least one.
    #[inline(never)]
    fn admit_touched(&mut self, still: &[&'a Body], reach: Fx) {
        let line = |part: Fx| (part.to_bits() >> SQUARE_BITS) as usize % 32;
        let mut near = [0_u32; 32];
        for position in &self.positions[..self.len] {
            near[line(position.y)] |= 1 << line(position.x);
        }
        for _ in 0..=reach.to_bits() >> SQUARE_BITS {
            let wide = near.map(|row| row | row << 1 | row >> 1);
            near = std::array::from_fn(|y| {
                wide[y.saturating_sub(1)] | wide[y] | wide[(y + 1).min(31)]
            });
        }
        let (bodies, positions) = self.reserve(still.len());
        let mut kept = 0;
        for &body in still {
            bodies[kept] = body;
            positions[kept] = body.position;
            kept += (near[line(body.position.y)] >> line(body.position.x)) as usize & 1;
        }
        self.len = (self.len + kept).max(1);
    }

    /// Takes in the units of other regions that are within a margin of this one.
    #[inline(always)]
    pub fn surround(&mut self, scene: &Scene<'a>, number: usize, margin: Fx) {
        let space = scene.space;
        let region = &scene.space.regions[number];
        let area = region.area().grown(margin);
        let near = space.regions_in(region.tier, area);
        for other in near.filter(|&other| other != number) {
            let bodies = &space.regions[other].arena.bodies[..];
            space.cells_of(
                other,
                Which::All,
                |_| area,
                #[inline(always)]
                |slots| self.admit(&bodies[slots], area),
            );
        }
    }

    /// Adds the bodies that are in an area. It writes each and keeps some, because a branch would
    /// be unpredictable.
    #[inline(always)]
    fn admit(&mut self, held: &'a [Body], area: Rect) {
        let beyond = |low: Fx, part: Fx| part.to_bits().wrapping_sub(low.to_bits()) as u32;
        let width = beyond(area.min.x, area.max.x);
        let height = beyond(area.min.y, area.max.y);
        let (bodies, positions) = self.reserve(held.len());
        let mut kept = 0;
        for body in held {
            let Vec2 { x, y } = body.position;
            bodies[kept] = body;
            positions[kept] = body.position;
            kept +=
                usize::from((beyond(area.min.x, x) <= width) & (beyond(area.min.y, y) <= height));
        }
        self.len += kept;
    }
}
