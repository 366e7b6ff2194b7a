//! The crowd step for one region. It reads the old state and writes only its own results.

use super::advance::{Around, advance, farthest_reach};
use super::kernel::{Job, Wide};
use super::marks::Marks;
use super::pair::{Mates, SLACK, Touches};
use super::scan::Scan;
use super::solids::Solids;
use super::window::{Extremes, NARROW_REACH, Window};
use super::{Outcome, Reports, Scene};
use crate::body::Form;
use crate::space::{LONGEST_MOVE, Region, Which, domain_of, tiers_of};
use crate::terrain::is_clear;
use crate::{Body, CrowdFigures, Fx, Rect};

/// A worker's memory.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    window: Window,
    scan: Scan,
}

pub(super) struct RegionStep<'a> {
    pub scene: &'a Scene<'a>,
    pub number: usize,
    pub scratch: &'a mut Scratch,
    pub outcome: &'a mut Outcome,
}

/// Which units of a region the kernels' sums hold for, and which may meet a solid.
struct Narrow {
    by_large: Marks,
    by_solids: Marks,
    /// Whether nothing hard or large is near the whole region.
    open: bool,
}

impl Narrow {
    const OPEN: Self = Self {
        by_large: Marks::NONE,
        by_solids: Marks::NONE,
        open: true,
    };

    fn new(scene: &Scene<'_>, region: &Region, most: Extremes) -> Self {
        let (area, mut by_large, mut by_solids) = (region.area(), Marks::NONE, Marks::NONE);
        let larger = region.tier + 1..tiers_of(domain_of(region.tier)).end;
        let reach = most.radius.max(Fx::from_bits(most.reach << 8)) + SLACK;
        scene
            .space
            .bodies_in(larger, Which::All, area.grown(reach), |body| {
                by_large.mark(area, body.bounds().grown(reach))
            });
        let reach = farthest_reach(most.radius, most.step);
        scene.things.solids(area.grown(reach), |solid| {
            by_solids.mark(area, solid.outline.bounds().grown(reach))
        });
        let open = [by_large, by_solids] == [Marks::NONE; 2]
            && !most.shaped
            && is_clear(scene.map, area.grown(reach));
        Self {
            by_large,
            by_solids,
            open,
        }
    }
}

impl Job for RegionStep<'_> {
    #[inline(always)]
    fn run<W: Wide>(self) {
        let (scene, Scratch { window, scan }) = (self.scene, &mut *self.scratch);
        let (region, mut narrow) = (&scene.space.regions[self.number], None);
        let figures = &mut self.outcome.reports.figures;
        *figures = CrowdFigures {
            awake_units: region.len() as u64,
            ..CrowdFigures::default()
        };
        if region.tier == tiers_of(domain_of(region.tier)).start {
            let most = window.open(scene, self.number);
            if let Some(sources) = window.fill(scene, self.number, most, W::LANES) {
                scan.run::<W>(scene, window, &sources);
                figures.candidates = scan.candidates;
                let Narrow {
                    by_large,
                    by_solids,
                    ..
                } = *narrow.insert(Narrow::new(scene, region, most));
                if !most.moving
                    && !most.shaped
                    && !scan.pushed
                    && [by_large, by_solids] == [Marks::NONE; 2]
                {
                    return;
                }
            }
        }
        // Open ground gets a copy of the loop from which the compiler drops all that is about walls.
        match narrow {
            Some(Narrow { open: true, .. }) => self.advance_all(Some(&Narrow::OPEN)),
            _ => self.advance_all(narrow.as_ref()),
        }
    }
}

impl RegionStep<'_> {
    #[inline(always)]
    fn advance_all(self, narrow: Option<&Narrow>) {
        let (scene, Scratch { window, scan }) = (self.scene, &*self.scratch);
        let (region, Outcome { moves, reports }) =
            (&scene.space.regions[self.number], self.outcome);
        let (cell_bit, mut ranks) = (scene.space.finest_bit(self.number), window.ranks.iter());
        let mut stirred = Rect::EMPTY;
        moves.next.resize(region.arena.bodies.len(), Body::VACANT);
        for cell in &region.arena.cells {
            let slots = cell.slots();
            let bodies = region.arena.bodies[slots.clone()]
                .iter()
                .zip(&mut moves.next[slots.clone()]);
            for ((old, body), slot) in bodies.zip(slots) {
                let (from, rank) = (old.position, ranks.next().map_or(0, |&rank| rank as usize));
                let fits = scene.kinds.of(old).boids.reach <= NARROW_REACH;
                *body = *old;
                let active = match narrow
                    .filter(|narrow| fits && (narrow.open || !narrow.by_large.covers(from)))
                {
                    Some(&Narrow {
                        open,
                        ref by_solids,
                        ..
                    }) => {
                        let solids = (!open
                            && (by_solids.covers(from) || old.form == Form::Shaped))
                            .then_some(&scene.things as &dyn Solids);
                        let around = Around {
                            mates: scan.mates(rank),
                            touches: scan.touches[rank],
                            solids,
                            open,
                        };
                        advance(scene, body, &around, reports)
                    }
                    None => advance_widely(scene, body, reports),
                };
                if active {
                    stirred = stirred.union(Rect {
                        min: from,
                        max: from,
                    });
                    let to = body.position;
                    if ((from.x.to_bits() ^ to.x.to_bits()) | (from.y.to_bits() ^ to.y.to_bits()))
                        >> cell_bit
                        != 0
                    {
                        moves.crossed.push(region.handle_at(slot));
                    }
                }
            }
        }
        if stirred != Rect::EMPTY {
            moves.stirred = stirred.grown(scene.space.reach(region.tier) + LONGEST_MOVE);
            // In a pass of its own: reading a body whole, just after writing it by parts, stalls.
            moves.hash = 0;
            for cell in &region.arena.cells {
                moves.hash = moves.next[cell.slots()]
                    .iter()
                    .fold(moves.hash, |sum, body| sum.wrapping_add(body.hash()));
            }
        }
    }
}

/// The 64-bit path: the same rule, through a query, for whatever the kernels can't hold.
#[inline(never)]
fn advance_widely(scene: &Scene<'_>, own: &mut Body, reports: &mut Reports) -> bool {
    let (traits, mut mates, mut touches) =
        (scene.kinds.of(own), Mates::default(), Touches::default());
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
                touches.add(own, other, scene.kinds, scene.tick);
            }
        });
    advance(
        scene,
        own,
        &Around {
            mates,
            touches,
            solids: Some(&scene.things),
            open: false,
        },
        reports,
    )
}
