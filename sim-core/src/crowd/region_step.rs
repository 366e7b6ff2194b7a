//! The crowd step for one region. It reads the old state and writes only its own results.

use super::advance::{Around, Statics, advance, farthest_reach};
use super::kernel::{Job, Wide};
use super::pair::{Mates, SLACK, Touches};
use super::scan::Scan;
use super::window::{Marks, NARROW_REACH, Window};
use super::{Outcome, Scene};
use crate::setup::Domain;
use crate::space::{Space, tiers_of};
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
                narrow = Some(Narrow {
                    by_large,
                    by_statics,
                });
            }
        }
        self.advance_all(narrow.as_ref());
    }
}

impl RegionStep<'_> {
    #[inline(always)]
    fn advance_all(self, narrow: Option<&Narrow>) {
        let (scene, Scratch { window, scan }) = (self.scene, &*self.scratch);
        let (region, Outcome { moves, reports }) =
            (&scene.space.regions[self.number], self.outcome);
        let cell_bit = scene.space.finest_bit(self.number);
        let (mut gathered, mut hash, mut stirred) = (0, 0_u64, Rect::EMPTY);
        moves.next.resize(region.arena.bodies.len(), Body::VACANT);
        for cell in &region.arena.cells {
            for slot in cell.slots() {
                let old = &region.arena.bodies[slot];
                let fits = scene.kinds.of(old).boids.reach <= NARROW_REACH;
                let around =
                    match narrow.filter(|narrow| fits && !narrow.by_large.covers(old.position)) {
                        Some(narrow) => {
                            let rank = window.ranks[gathered] as usize;
                            let statics = narrow
                                .by_statics
                                .covers(old.position)
                                .then_some(scene.space as &dyn Statics);
                            Around {
                                mates: scan.mates(window, rank),
                                touches: scan.touches[rank],
                                statics,
                            }
                        }
                        None => look_around(scene, old),
                    };
                gathered += 1;
                let body = &mut moves.next[slot];
                *body = *old;
                if advance(scene, body, &around, reports) {
                    stirred = stirred
                        .union(Rect::between(old.position, body.position).grown(body.radius));
                    let (from, to) = (old.position, body.position);
                    if ((from.x.to_bits() ^ to.x.to_bits()) | (from.y.to_bits() ^ to.y.to_bits()))
                        >> cell_bit
                        != 0
                    {
                        moves.crossed.push(region.handle_at(slot));
                    }
                }
                hash = hash.wrapping_add(body.hash());
            }
        }
        (moves.hash, moves.stirred) = (hash, stirred);
    }
}

/// The 64-bit path: the same rule, through a query, for whatever the kernels can't hold.
#[inline(never)]
fn look_around<'a>(scene: &Scene<'a>, own: &Body) -> Around<'a> {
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
    Around {
        mates,
        touches,
        statics: Some(scene.space),
    }
}
