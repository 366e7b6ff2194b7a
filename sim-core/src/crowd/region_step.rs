//! The crowd step for one region. It reads the old state and writes only its own results.

use super::advance::{Around, advance, cruise, farthest_reach};
use super::boids::{Mates, NARROW_REACH};
use super::kernel::{Job, Lane, Wide};
use super::marks::{Marks, Walls};
use super::pair::{ManyTouches, SLACK, has_arrived_mate};
use super::scan::Scan;
use super::solids::Solids;
use super::steering::speed_limit;
use super::window::{Extremes, Window};
use super::xy::Xy;
use super::{Outcome, Reports, Scene};
use crate::body::Form;
use crate::space::{Region, Which, domain_of, fit, tiers_of};
use crate::terrain::{is_clear, is_step_clear};
use crate::{Body, CrowdFigures, Fx, Rect, Vec2};

/// With fewer units in a region, marking its walls costs more than it saves.
const CROWDED: usize = 32;

/// A worker's memory.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    window: Window,
    scan: Scan,
    /// The slots and ranks of the units that do more than cruise.
    others: Vec<(u32, u32)>,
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
        let (area, mut by_large, mut by_solids) = (region.area(), Marks::NONE, Marks::NONE);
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

impl Job for RegionStep<'_> {
    #[inline(always)]
    fn run<W: Wide>(self) {
        let (scene, Scratch { window, scan, .. }) = (self.scene, &mut *self.scratch);
        let (region, mut narrow) = (&scene.space.regions[self.number], None);
        let figures = &mut self.outcome.reports.figures;
        *figures = CrowdFigures {
            awake_units: region.len() as u64,
            ..CrowdFigures::default()
        };
        if region.tier == tiers_of(domain_of(region.tier)).start {
            let most = window.open(scene, self.number);
            if let Some(sources) = window.fill::<W>(scene, self.number, most) {
                scan.lookahead.clear();
                if most.moving {
                    self.following
                        .into_iter()
                        .for_each(|number| window.look_ahead(scene, number, &mut scan.lookahead));
                    scan.lookahead.add(&self.outcome.moves.next);
                }
                scan.run::<W>(scene, window, &sources, figures);
                let Narrow {
                    by_large,
                    by_solids,
                    ..
                } = *narrow.insert(Narrow::new(scene, region, most, &mut self.outcome.walls));
                if !most.moving
                    && !most.shaped
                    && !scan.contacts.pushed
                    && [by_large, by_solids] == [Marks::NONE; 2]
                {
                    return;
                }
                scan.steer::<W>(window, &sources, figures);
            }
        }
        let Self {
            scene,
            number,
            scratch,
            outcome: Outcome { moves, reports, .. },
            ..
        } = self;
        fit(&mut moves.next, region.arena.bodies.len());
        moves.next.resize(region.arena.bodies.len(), Body::VACANT);
        // Open ground gets a copy of the loops from which the compiler drops all that is about walls.
        let active = match narrow.filter(|_| !scratch.scan.contacts.overflowed) {
            Some(Narrow { open: true, .. }) => {
                scratch.advance_all(scene, region, &Narrow::OPEN, &mut moves.next, reports)
            }
            Some(narrow) => scratch.advance_all(scene, region, &narrow, &mut moves.next, reports),
            None => region.arena.slots().fold(false, |active, slot| {
                moves.next[slot] = region.arena.bodies[slot];
                active | advance_widely(scene, &mut moves.next[slot], reports)
            }),
        };
        if active {
            scene.space.take_stock(number, moves);
        }
    }
}

impl Scratch {
    /// Returns whether any unit marches or has changed.
    #[inline(always)]
    fn advance_all(
        &mut self,
        scene: &Scene<'_>,
        region: &Region,
        narrow: &Narrow,
        next: &mut [Body],
        reports: &mut Reports,
    ) -> bool {
        let others = self.cruise_all(scene, region, narrow, next);
        let (scan, mut active) = (&self.scan, others < region.len());
        for (slot, rank) in self.others[..others]
            .iter()
            .map(|&(slot, rank)| (slot as usize, rank as usize))
        {
            let body = &mut next[slot];
            *body = region.arena.bodies[slot];
            active |= if narrow.holds(scene, body) {
                let around = Around {
                    pull: Xy::new(Lane(scan.pull.x[rank]), Lane(scan.pull.y[rank])),
                    touches: scan.contacts.of(rank),
                    steered: Some(Vec2::from_bits(
                        scan.velocity.x[rank],
                        scan.velocity.y[rank],
                    )),
                    solids: narrow.solids(scene, body),
                    open: narrow.open,
                };
                advance(scene, body, &around, reports)
            } else {
                advance_widely(scene, body, reports)
            };
        }
        active
    }

    /// Has every unit cruise, and lists those for which that is wrong. Returns how many they are.
    #[inline(always)]
    fn cruise_all(
        &mut self,
        scene: &Scene<'_>,
        region: &Region,
        narrow: &Narrow,
        next: &mut [Body],
    ) -> usize {
        let (
            Self {
                window,
                scan,
                others,
            },
            mut listed,
        ) = (self, 0);
        others.resize(others.len().max(region.len()), (0, 0));
        let (others, len) = (&mut others[..], window.len);
        let (tallies, x, y) = (
            &scan.contacts.sums.tally[..len],
            &scan.velocity.x[..len],
            &scan.velocity.y[..len],
        );
        let mut ranks = &window.ranks[..];
        for slots in region.arena.cells.iter().map(|cell| cell.slots()) {
            if slots.is_empty() {
                continue;
            }
            next[slots.clone()].copy_from_slice(&region.arena.bodies[slots.clone()]);
            let bodies = region.arena.bodies[slots.clone()]
                .iter()
                .zip(&mut next[slots.clone()]);
            for (((old, body), slot), &rank) in bodies.zip(slots.clone()).zip(ranks) {
                let (at, velocity) = (
                    rank as usize,
                    Vec2::from_bits(x[rank as usize], y[rank as usize]),
                );
                cruise(old, body, velocity);
                let cruises = old.is_marching() & (old.review > 0) & !has_arrived_mate(tallies[at]);
                others[listed] = (slot as u32, rank as u32);
                listed += usize::from(!(cruises && narrow.is_open_for(scene, old, velocity)));
            }
            ranks = &ranks[slots.len()..];
        }
        listed
    }
}

/// The wide path: the same rule, one pair at a time through a query, for whatever the kernels can't hold.
#[inline(never)]
fn advance_widely(scene: &Scene<'_>, own: &mut Body, reports: &mut Reports) -> bool {
    let (traits, mut mates, mut touches) = (
        scene.kinds.of(own),
        Mates::default(),
        ManyTouches::default(),
    );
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
