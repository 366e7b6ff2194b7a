//! The crowd step for one region. It reads the old state and writes only its own results.

use super::advance::{Around, Statics, advance, farthest_reach};
use super::kernel::{Job, Wide};
use super::pair::{Mates, SLACK, Touches};
use super::scan::Scan;
use super::window::{Marks, NARROW_REACH, Window};
use super::{Outcome, Reports, Scene};
use crate::setup::Domain;
use crate::space::{LONGEST_MOVE, Space, tiers_of};
use crate::terrain::is_clear;
use crate::{Body, Fx, Rect};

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

impl Statics for Space {
    fn each(&self, area: Rect, each: &mut dyn FnMut(&Body)) {
        self.bodies_in(tiers_of(Domain::Static), area, each);
    }
}

/// Which units of a region the kernels' sums hold for, and which may meet something static.
struct Narrow {
    by_large: Marks,
    by_statics: Marks,
    /// Whether nothing hard or large is near the whole region.
    open: bool,
}

impl Narrow {
    const OPEN: Self = Self {
        by_large: Marks::NONE,
        by_statics: Marks::NONE,
        open: true,
    };
}

impl Job for RegionStep<'_> {
    #[inline(always)]
    fn run<W: Wide>(self) {
        let (scene, Scratch { window, scan }) = (self.scene, &mut *self.scratch);
        let region = &scene.space.regions[self.number];
        let tiers = tiers_of(scene.space.domain_of(region.tier));
        let mut narrow = None;
        if region.tier == tiers.start {
            let most = window.open(scene, self.number);
            if let Some(sources) = window.fill(scene, self.number, most, W::LANES) {
                scan.run::<W>(scene, window, &sources);
                let (area, reach) = (
                    region.area(),
                    most.radius.max(Fx::from_bits(most.reach << 8)),
                );
                let by_large = Marks::near(scene, tiers.start + 1..tiers.end, area, reach);
                let reach = farthest_reach(most.radius, most.step);
                let by_statics = Marks::near(scene, tiers_of(Domain::Static), area, reach);
                if !most.moving && !scan.pushed && by_large.is_empty() && by_statics.is_empty() {
                    return;
                }
                let open = by_large.is_empty()
                    && by_statics.is_empty()
                    && is_clear(scene.map, area.grown(reach));
                narrow = Some(Narrow {
                    by_large,
                    by_statics,
                    open,
                });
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
                        ref by_statics,
                        ..
                    }) => {
                        let statics = (!open && by_statics.covers(from))
                            .then_some(scene.space as &dyn Statics);
                        let around = Around {
                            mates: scan.mates(rank),
                            touches: scan.touches[rank],
                            statics,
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
        .bodies_in(tiers_of(traits.domain), area, |other| {
            if other.entity != own.entity {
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
            statics: Some(scene.space),
            open: false,
        },
        reports,
    )
}
