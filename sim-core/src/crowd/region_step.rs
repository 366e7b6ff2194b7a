//! The crowd step for one region. It reads the old state and writes only its own results.

use super::advance::{Surroundings, advance, cruise, farthest_reach};
use super::boids::{FlockSums, NARROW_REACH};
use super::felt::Felt;
use super::grid::ScanGrid;
use super::marks::{SquareMask, WallMarks, is_clear};
use super::pair::{ManyTouches, SLACK, Touches};
use super::scan::Scan;
use super::solids::Solids;
use super::steering::speed_limit;
use super::unit_list::{Extremes, UnitList};
use super::xy::Xy;
use super::{Outcome, Reports, Scene};
use crate::body::Form;
use crate::kernel::{Job, Lane, Wide};
use crate::space::{MoveRecorder, Region, Which, domain_of, tiers_of};
use crate::{Body, CrowdFigures, Fx, Rect, Vec2};

/// With fewer units in a region, marking its walls costs more than it saves.
const CROWDED: usize = 32;

/// A worker's memory.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    units: UnitList<'static>,
    grid: ScanGrid,
    scan: Scan,
    /// The slot, cell and rank of each unit that does more than cruise or stand.
    others: Vec<[u32; 3]>,
}

/// The rank of a unit that stands still, and so has no sums.
const UNRANKED: u32 = u32::MAX;

/// One region's step, as a job that any kernel can run.
pub(super) struct RegionStep<'a> {
    pub scene: &'a Scene<'a>,
    pub number: usize,
    /// The region that is likely to come next.
    pub following: Option<usize>,
    pub scratch: &'a mut Scratch,
    pub outcome: &'a mut Outcome,
}

/// Which units of a region the kernels' sums hold for, and which may meet a solid.
struct KernelCoverage {
    by_large: SquareMask,
    by_solids: SquareMask,
    by_walls: SquareMask,
    /// The squares in which any of this may concern a unit.
    by_any: SquareMask,
    /// Whether some unit flocks farther than the kernels look.
    far_sighted: bool,
    /// Whether no unit flocks that far, and nothing hard or large is near the whole region.
    open: bool,
}

impl KernelCoverage {
    const OPEN: Self = Self {
        by_large: SquareMask::NONE,
        by_solids: SquareMask::NONE,
        by_walls: SquareMask::NONE,
        by_any: SquareMask::NONE,
        far_sighted: false,
        open: true,
    };

    fn new(scene: &Scene<'_>, region: &Region, most: Extremes, walls: &mut WallMarks) -> Self {
        let area = region.area();
        let mut by_large = SquareMask::NONE;
        let mut by_solids = SquareMask::NONE;
        let larger = region.tier + 1..tiers_of(domain_of(region.tier)).end;
        let flock = Fx::from_bits(most.reach.min(NARROW_REACH) << 8);
        let reach = most.radius.max(flock) + SLACK;
        let near = area.grown(reach);
        scene.space.bodies_in(larger, Which::All, near, |body| {
            by_large.mark(area, body.bounds().grown(reach))
        });
        let reach = farthest_reach(most.radius, most.step);
        scene.collision.solids(area.grown(reach), |solid| {
            by_solids.mark(area, solid.outline.bounds().grown(reach))
        });
        let far_sighted = most.reach > NARROW_REACH;
        let stride = most.radius + speed_limit(most.radius, most.step) + SLACK * 4;
        let has_walls = most.wall_layers & scene.map.variety.walls != 0;
        let is_marked = has_walls && region.len() >= CROWDED;
        let mut marks = || walls.marks(&scene.core.terrain, most.wall_layers, area, stride);
        // The marks are kept from tick to tick, so they tell of a wall sooner than a search.
        let open = [by_large, by_solids] == [SquareMask::NONE; 2]
            && !far_sighted
            && !most.shaped
            && (!is_marked || marks() == SquareMask::NONE)
            && is_clear(scene.map, most.wall_layers, area.grown(reach));
        let by_walls = if open || region.len() < CROWDED {
            SquareMask::ALL
        } else {
            marks()
        };
        let by_any = if far_sighted || most.shaped {
            SquareMask::ALL
        } else {
            by_large.with(by_solids).with(by_walls)
        };
        Self {
            by_large,
            by_solids,
            by_walls,
            by_any,
            far_sighted,
            open,
        }
    }

    /// Whether the kernels' sums hold for a unit.
    #[inline(always)]
    fn holds(&self, scene: &Scene<'_>, body: &Body) -> bool {
        self.open
            || !self.by_large.covers(body.position)
                && (!self.far_sighted || scene.kinds.of(body).boids.reach <= NARROW_REACH)
    }

    /// Whether the kernels' sums hold for a unit, and nothing hard is in the way of this step.
    #[inline(always)]
    fn is_open_for(&self, scene: &Scene<'_>, body: &Body, step: Vec2) -> bool {
        self.open
            || !self.by_any.covers(body.position)
            || self.holds(scene, body)
                && self.solids(scene, body).is_none()
                && (!self.by_walls.covers(body.position)
                    || scene
                        .core
                        .walls_of(body)
                        .is_step_clear(body.position, step, body.radius))
    }

    #[inline(always)]
    fn solids<'a>(&self, scene: &'a Scene<'_>, body: &Body) -> Option<&'a dyn Solids> {
        (!self.open && (self.by_solids.covers(body.position) || body.form() == Form::Shaped))
            .then_some(&scene.collision)
    }
}

/// What the kernels make of a region.
enum ScanOutcome {
    /// Nothing in it will move.
    AtRest,
    KernelCoverage(KernelCoverage),
    /// The kernels can't handle the region, so it takes the wide path.
    Wide,
}

impl Job for RegionStep<'_> {
    #[inline(always)]
    fn run<W: Wide>(mut self) {
        let scene = self.scene;
        let region = &self.scene.space.regions[self.number];
        self.outcome.reports.stats = CrowdFigures {
            awake_units: region.len() as u64,
            ..CrowdFigures::default()
        };
        let mut units = std::mem::take(&mut self.scratch.units);
        let scanned = self.scan::<W>(&mut units);
        self.scratch.units = units.emptied();

        if matches!(scanned, ScanOutcome::AtRest) {
            return;
        }
        let scratch = self.scratch;
        let Outcome { moves, reports, .. } = self.outcome;
        let recorder = scene.space.begin_moves(self.number, moves);
        match scanned {
            // Open ground gets a copy of the loop from which the compiler drops all that is about walls.
            ScanOutcome::KernelCoverage(KernelCoverage { open: true, .. }) => W::apart(
                #[inline(always)]
                || scratch.advance_all(scene, region, &KernelCoverage::OPEN, recorder, reports),
            ),
            ScanOutcome::KernelCoverage(coverage) => W::apart(
                #[inline(always)]
                || scratch.advance_all(scene, region, &coverage, recorder, reports),
            ),
            _ => advance_all_widely(scene, region, recorder, reports),
        }
    }
}

impl<'a> RegionStep<'a> {
    #[inline(always)]
    fn scan<W: Wide>(&mut self, units: &mut UnitList<'a>) -> ScanOutcome {
        let scene = self.scene;
        let Scratch { grid, scan, .. } = &mut *self.scratch;
        let region = &scene.space.regions[self.number];
        let outcome = &mut *self.outcome;
        if region.tier != tiers_of(domain_of(region.tier)).start {
            return ScanOutcome::Wide;
        }
        let most = W::apart(
            #[inline(always)]
            || units.open(scene, region),
        );
        if !grid.fill::<W>(scene, self.number, most, units) {
            return ScanOutcome::Wide;
        }
        scan.lookahead.clear();
        if most.moving {
            if let Some(following) = self.following {
                scan.lookahead
                    .add_region(scene, region, following, grid.margin);
            }
            scan.lookahead.add(&outcome.moves.next);
        }
        let stats = &mut outcome.reports.stats;
        scan.run::<W>(scene, grid, &units.sorted, stats);
        if scan.contacts.overflowed {
            // The wide path counts its own.
            stats.candidates = 0;
            stats.filtered = 0;
            return ScanOutcome::Wide;
        }
        let coverage = KernelCoverage::new(scene, region, most, &mut outcome.walls);
        let is_pushed = scan.contacts.pushed
            || [coverage.by_large, coverage.by_solids] != [SquareMask::NONE; 2];
        if !(most.moving || most.shaped || most.driven || is_pushed) {
            return ScanOutcome::AtRest;
        }
        if most.wall_layers & scene.map.variety.factors != 0 {
            scan.heed_terrain(scene, grid, &units.positions[..units.steered]);
        }
        W::apart(
            #[inline(always)]
            || scan.steer::<W>(grid, &units.sorted, stats),
        );
        ScanOutcome::KernelCoverage(coverage)
    }
}

impl Scratch {
    #[inline(always)]
    fn advance_all(
        &mut self,
        scene: &Scene<'_>,
        region: &Region,
        coverage: &KernelCoverage,
        (next, mut recorder): (&mut [Body], MoveRecorder<'_>),
        reports: &mut Reports,
    ) {
        let others = self.cruise_all(scene, region, coverage, next, &mut recorder);
        let Scan { pull, velocity, .. } = &self.scan;
        for other in &self.others[..others] {
            let [slot, _, rank] = other.map(|number| number as usize);
            let body = &mut next[slot];
            *body = region.arena.bodies[slot];
            if other[2] == UNRANKED {
                advance_alone(scene, body, coverage.solids(scene, body), reports);
            } else if coverage.holds(scene, body) {
                let around = Surroundings {
                    pull: Xy::new(Lane(pull.x[rank]), Lane(pull.y[rank])),
                    touches: self.scan.contacts.of(rank),
                    steered: Some(Vec2::from_bits(velocity.x[rank], velocity.y[rank])),
                    solids: coverage.solids(scene, body),
                    open: coverage.open,
                };
                advance(scene, body, &around, reports);
            } else {
                advance_widely(scene, body, reports);
            }
        }
        // Apart from the writes, so that reading them back as whole words doesn't wait.
        for other in &self.others[..others] {
            let [slot, cell, _] = other.map(|number| number as usize);
            recorder.add(slot, cell, &region.arena.bodies[slot], &next[slot]);
        }
        recorder.close();
    }

    /// Moves the units that only cruise, copies those on hold, and lists the others. Returns how many those are.
    #[inline(always)]
    fn cruise_all(
        &mut self,
        scene: &Scene<'_>,
        region: &Region,
        coverage: &KernelCoverage,
        next: &mut [Body],
        recorder: &mut MoveRecorder<'_>,
    ) -> usize {
        self.others
            .resize(self.others.len().max(region.len()), [0; 3]);
        let scan = &self.scan;
        let len = self.grid.len;
        let mut ranks = self.grid.ranks.iter();
        let tallies = &scan.contacts.sums.tally[..len];
        let x = &scan.velocity.x[..len];
        let y = &scan.velocity.y[..len];
        let others = &mut self.others[..];
        let mut listed = 0;
        for (cell, slots) in region.arena.cells.iter().map(|it| it.slots()).enumerate() {
            let bodies = region.arena.bodies[slots.clone()]
                .iter()
                .zip(&mut next[slots.clone()]);
            for (index, (old, body)) in bodies.enumerate() {
                let slot = slots.start + index;
                if old.stands_still() {
                    if coverage.is_open_for(scene, old, Vec2::ZERO) {
                        *body = *old;
                        recorder.add_unchanged(old);
                    } else {
                        others[listed] = [slot as u32, cell as u32, UNRANKED];
                        listed += 1;
                    }
                    continue;
                }
                let rank = *ranks.next().expect("it is listed") as u32 as usize;
                let velocity = Vec2::from_bits(x[rank], y[rank]);
                if old.is_marching()
                    && old.review > 0
                    && !old.is_driven()
                    && Felt(tallies[rank]).lets_cruise()
                    && coverage.is_open_for(scene, old, velocity)
                {
                    let hash = cruise(old, body, velocity);
                    recorder.add_changed(slot, cell, [old.position, body.position], hash);
                } else {
                    others[listed] = [slot as u32, cell as u32, rank as u32];
                    listed += 1;
                }
            }
        }
        listed
    }
}

/// Moves a unit that no other can push.
#[inline(never)]
fn advance_alone(
    scene: &Scene<'_>,
    own: &mut Body,
    solids: Option<&dyn Solids>,
    reports: &mut Reports,
) {
    let around = Surroundings {
        pull: Xy::default(),
        steered: None,
        touches: Touches::default(),
        solids,
        open: false,
    };
    advance(scene, own, &around, reports);
}

#[inline(never)]
fn advance_all_widely(
    scene: &Scene<'_>,
    region: &Region,
    (next, mut recorder): (&mut [Body], MoveRecorder<'_>),
    reports: &mut Reports,
) {
    for (cell, held) in region.arena.cells.iter().enumerate() {
        for slot in held.slots() {
            let old = &region.arena.bodies[slot];
            let body = &mut next[slot];
            *body = *old;
            advance_widely(scene, body, reports);
            recorder.add(slot, cell, old, body);
        }
    }
    recorder.close();
}

/// The wide path: the same rule, one pair at a time through a query, for whatever the kernels can't hold.
#[inline(never)]
fn advance_widely(scene: &Scene<'_>, own: &mut Body, reports: &mut Reports) {
    scene.workers.check_halt();
    let params = scene.kinds.of(own);
    let mut flockmates = FlockSums::default();
    let mut touches = ManyTouches::default();
    let flock = Fx::from_bits(params.boids.reach << 8);
    let sight = if own.is_marching() { flock } else { Fx::ZERO };
    let area = Rect::around(own.position, own.radius.max(sight) + SLACK);
    let tiers = tiers_of(params.domain);
    let stats = &mut reports.stats;
    scene.space.bodies_in(tiers, Which::All, area, |other| {
        if other.entity != own.entity {
            stats.candidates += 1;
            flockmates.add(own, params, other);
            stats.filtered += u64::from(touches.add(own, other, scene));
        }
    });
    let neighbours = touches.count.max(flockmates.count.0 as u64);
    stats.note_most(neighbours, || own.position);
    stats.neighbours += neighbours;
    stats.contacts += touches.count;
    let around = Surroundings {
        pull: flockmates.pull_on(params),
        steered: None,
        touches: touches.sums(),
        solids: Some(&scene.collision),
        open: false,
    };
    advance(scene, own, &around, reports);
}
