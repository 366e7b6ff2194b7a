//! The crowd step for one region. It reads the old state and writes only its own results.

use super::advance::{Around, advance, cruise, farthest_reach};
use super::boids::{Mates, NARROW_REACH};
use super::gathering::{Extremes, Gathering};
use super::kernel::{Job, Lane, Wide};
use super::marks::{Marks, Walls};
use super::pair::{ManyTouches, SLACK, has_arrived_mate};
use super::scan::Scan;
use super::solids::Solids;
use super::steering::speed_limit;
use super::window::Window;
use super::xy::Xy;
use super::{Outcome, Reports, Scene};
use crate::body::Form;
use crate::space::{Region, Stock, Which, domain_of, tiers_of};
use crate::terrain::{is_clear, is_step_clear};
use crate::{Body, CrowdFigures, Fx, Rect, Vec2};

/// With fewer units in a region, marking its walls costs more than it saves.
const CROWDED: usize = 32;

/// A worker's memory.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    units: Gathering<'static>,
    window: Window,
    scan: Scan,
    /// The slot, cell and rank of each unit that does more than cruise.
    others: Vec<[u32; 3]>,
}

pub(super) struct RegionStep<'a> {
    pub scene: &'a Scene<'a>,
    pub number: usize,
    /// The region that is likely to come next.
    pub following: Option<usize>,
    pub scratch: &'a mut Scratch,
    pub outcome: &'a mut Outcome,
}

/// Which units of a region the kernels' sums hold for, and which may meet a solid.
struct Narrow {
    by_large: Marks,
    by_solids: Marks,
    by_walls: Marks,
    /// Whether some unit flocks farther than the kernels look.
    far_sighted: bool,
    /// Whether none does, and nothing hard or large is near the whole region.
    open: bool,
}

impl Narrow {
    const OPEN: Self = Self {
        by_large: Marks::NONE,
        by_solids: Marks::NONE,
        by_walls: Marks::NONE,
        far_sighted: false,
        open: true,
    };

    fn new(scene: &Scene<'_>, region: &Region, most: Extremes, walls: &mut Walls) -> Self {
        let area = region.area();
        let mut by_large = Marks::NONE;
        let mut by_solids = Marks::NONE;
        let larger = region.tier + 1..tiers_of(domain_of(region.tier)).end;
        let reach = most
            .radius
            .max(Fx::from_bits(most.reach.min(NARROW_REACH) << 8))
            + SLACK;
        scene
            .space
            .bodies_in(larger, Which::All, area.grown(reach), |body| {
                by_large.mark(area, body.bounds().grown(reach))
            });
        let reach = farthest_reach(most.radius, most.step);
        scene.things.solids(area.grown(reach), |solid| {
            by_solids.mark(area, solid.outline.bounds().grown(reach))
        });
        let far_sighted = most.reach > NARROW_REACH;
        let open = [by_large, by_solids] == [Marks::NONE; 2]
            && !far_sighted
            && !most.shaped
            && is_clear(scene.map, area.grown(reach));
        let stride = most.radius + speed_limit(most.radius, most.step) + SLACK * 4;
        let by_walls = if open || region.len() < CROWDED {
            Marks::ALL
        } else {
            walls.marks(scene.map, area, stride)
        };
        Self {
            by_large,
            by_solids,
            by_walls,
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

    /// Whether they hold, and nothing hard is in the way of this step.
    #[inline(always)]
    fn is_open_for(&self, scene: &Scene<'_>, body: &Body, step: Vec2) -> bool {
        self.open
            || self.holds(scene, body)
                && self.solids(scene, body).is_none()
                && (!self.by_walls.covers(body.position)
                    || is_step_clear(scene.map, body.position, step, body.radius))
    }

    #[inline(always)]
    fn solids<'a>(&self, scene: &'a Scene<'_>, body: &Body) -> Option<&'a dyn Solids> {
        (!self.open && (self.by_solids.covers(body.position) || body.form == Form::Shaped))
            .then_some(&scene.things)
    }
}

/// What the kernels make of a region.
enum Finding {
    /// Nothing in it will move.
    Still,
    Narrow(Narrow),
    /// They can't hold it.
    Wide,
}

impl Job for RegionStep<'_> {
    #[inline(always)]
    fn run<W: Wide>(mut self) {
        let scene = self.scene;
        let region = &self.scene.space.regions[self.number];
        self.outcome.reports.figures = CrowdFigures {
            awake_units: region.len() as u64,
            ..CrowdFigures::default()
        };
        let mut units = std::mem::take(&mut self.scratch.units);
        let finding = self.scan::<W>(&mut units);
        self.scratch.units = units.emptied();

        if matches!(finding, Finding::Still) {
            return;
        }
        let scratch = self.scratch;
        let Outcome { moves, reports, .. } = self.outcome;
        let stock = scene.space.take_stock(self.number, moves);
        match finding {
            // Open ground gets a copy of the loop from which the compiler drops all that is about walls.
            Finding::Narrow(Narrow { open: true, .. }) => W::apart(
                #[inline(always)]
                || scratch.advance_all(scene, region, &Narrow::OPEN, stock, reports),
            ),
            Finding::Narrow(narrow) => W::apart(
                #[inline(always)]
                || scratch.advance_all(scene, region, &narrow, stock, reports),
            ),
            _ => advance_all_widely(scene, region, stock, reports),
        }
    }
}

impl<'a> RegionStep<'a> {
    #[inline(always)]
    fn scan<W: Wide>(&mut self, units: &mut Gathering<'a>) -> Finding {
        let scene = self.scene;
        let Scratch { window, scan, .. } = &mut *self.scratch;
        let region = &scene.space.regions[self.number];
        let outcome = &mut *self.outcome;
        if region.tier != tiers_of(domain_of(region.tier)).start {
            return Finding::Wide;
        }
        let most = W::apart(
            #[inline(always)]
            || units.open(scene, region),
        );
        if !window.fill::<W>(scene, self.number, most, units) {
            return Finding::Wide;
        }
        scan.lookahead.clear();
        if most.moving {
            if let Some(following) = self.following {
                scan.lookahead
                    .add_region(scene, region, following, window.margin);
            }
            scan.lookahead.add(&outcome.moves.next);
        }
        let figures = &mut outcome.reports.figures;
        scan.run::<W>(scene, window, &units.sorted, figures);
        if scan.contacts.overflowed {
            // The wide path counts its own.
            figures.candidates = 0;
            figures.filtered = 0;
            return Finding::Wide;
        }
        let narrow = Narrow::new(scene, region, most, &mut outcome.walls);
        let is_pushed =
            scan.contacts.pushed || [narrow.by_large, narrow.by_solids] != [Marks::NONE; 2];
        if !(most.moving || most.shaped || is_pushed) {
            return Finding::Still;
        }
        W::apart(
            #[inline(always)]
            || scan.steer::<W>(window, &units.sorted, figures),
        );
        Finding::Narrow(narrow)
    }
}

impl Scratch {
    #[inline(always)]
    fn advance_all(
        &mut self,
        scene: &Scene<'_>,
        region: &Region,
        narrow: &Narrow,
        (next, mut stock): (&mut [Body], Stock<'_>),
        reports: &mut Reports,
    ) {
        let others = self.cruise_all(scene, region, narrow, next, &mut stock);
        let Scan {
            pull,
            velocity,
            contacts,
            ..
        } = &self.scan;
        for other in &self.others[..others] {
            let [slot, _, rank] = other.map(|number| number as usize);
            let body = &mut next[slot];
            *body = region.arena.bodies[slot];
            if narrow.holds(scene, body) {
                let around = Around {
                    pull: Xy::new(Lane(pull.x[rank]), Lane(pull.y[rank])),
                    touches: contacts.of(rank),
                    steered: Some(Vec2::from_bits(velocity.x[rank], velocity.y[rank])),
                    solids: narrow.solids(scene, body),
                    open: narrow.open,
                };
                advance(scene, body, &around, reports);
            } else {
                advance_widely(scene, body, reports);
            }
        }
        // Apart from the writes, so that reading them back as whole words doesn't wait.
        for other in &self.others[..others] {
            let [slot, cell, _] = other.map(|number| number as usize);
            stock.add(slot, cell, &region.arena.bodies[slot], &next[slot]);
        }
        stock.close();
    }

    /// Moves the units that only cruise, and lists the others. Returns how many those are.
    #[inline(always)]
    fn cruise_all(
        &mut self,
        scene: &Scene<'_>,
        region: &Region,
        narrow: &Narrow,
        next: &mut [Body],
        stock: &mut Stock<'_>,
    ) -> usize {
        self.others
            .resize(self.others.len().max(region.len()), [0; 3]);
        let scan = &self.scan;
        let len = self.window.len;
        let mut ranks = &self.window.ranks[..];
        let tallies = &scan.contacts.sums.tally[..len];
        let x = &scan.velocity.x[..len];
        let y = &scan.velocity.y[..len];
        let others = &mut self.others[..];
        let mut listed = 0;
        for (cell, slots) in region.arena.cells.iter().map(|it| it.slots()).enumerate() {
            let own;
            (own, ranks) = ranks.split_at(slots.len());
            let bodies = region.arena.bodies[slots.clone()]
                .iter()
                .zip(&mut next[slots.clone()]);
            for (place, ((old, body), &rank)) in bodies.zip(own).enumerate() {
                let slot = slots.start + place;
                let rank = rank as u32 as usize;
                let velocity = Vec2::from_bits(x[rank], y[rank]);
                if old.is_marching()
                    && old.review > 0
                    && !has_arrived_mate(tallies[rank])
                    && narrow.is_open_for(scene, old, velocity)
                {
                    let hash = cruise(old, body, velocity);
                    stock.add_stirred(slot, cell, [old.position, body.position], hash);
                } else {
                    others[listed] = [slot as u32, cell as u32, rank as u32];
                    listed += 1;
                }
            }
        }
        listed
    }
}

#[inline(never)]
fn advance_all_widely(
    scene: &Scene<'_>,
    region: &Region,
    (next, mut stock): (&mut [Body], Stock<'_>),
    reports: &mut Reports,
) {
    for (cell, held) in region.arena.cells.iter().enumerate() {
        for slot in held.slots() {
            let old = &region.arena.bodies[slot];
            let body = &mut next[slot];
            *body = *old;
            advance_widely(scene, body, reports);
            stock.add(slot, cell, old, body);
        }
    }
    stock.close();
}

/// The wide path: the same rule, one pair at a time through a query, for whatever the kernels can't hold.
#[inline(never)]
fn advance_widely(scene: &Scene<'_>, own: &mut Body, reports: &mut Reports) {
    scene.workers.check_halt();
    let traits = scene.kinds.of(own);
    let mut mates = Mates::default();
    let mut touches = ManyTouches::default();
    let flock = Fx::from_bits(if own.is_marching() {
        traits.boids.reach << 8
    } else {
        0
    });
    let area = Rect::around(own.position, own.radius.max(flock) + SLACK);
    scene
        .space
        .bodies_in(tiers_of(traits.domain), Which::All, area, |other| {
            if other.entity != own.entity {
                reports.figures.candidates += 1;
                mates.add(own, traits, other);
                reports.figures.filtered +=
                    u64::from(touches.add(own, other, scene.kinds, scene.tick));
            }
        });
    let contacts = touches.count;
    let neighbours = contacts.max(mates.count.0 as u64);
    reports
        .figures
        .count(neighbours, contacts, neighbours, || own.position);
    advance(
        scene,
        own,
        &Around {
            pull: mates.pull_on(traits),
            steered: None,
            touches: touches.sums(),
            solids: Some(&scene.things),
            open: false,
        },
        reports,
    )
}
