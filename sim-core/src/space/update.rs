//! Keeps the index in step with the crowd: waking, re-filing, migration and rebuilds.

use super::{NONE, Space, tiers_of};
use crate::entity::lock;
use crate::runtime::Workers;
use crate::setup::Domain;
use crate::tuning::Update;
use crate::{Body, Fx, Rect, limits};

/// More than a unit moves in a tick: a wall can push it back by more than its step, but not by twice that.
pub(crate) const LONGEST_MOVE: Fx = Fx::int(3 * limits::STEP as i32 + 1);

/// What a crowd step did to one region.
#[derive(Debug)]
pub(crate) struct Moves {
    /// If `stirred` is not empty: the region's bodies after the step, slot for slot.
    pub next: Vec<Body>,
    pub hash: u64,
    /// Around every body that marched, was pushed or changed.
    pub stirred: Rect,
    /// The handles of bodies that may have left their cells.
    pub crossed: Vec<u32>,
    emigrants: Vec<Body>,
}

impl Default for Moves {
    fn default() -> Self {
        Self {
            next: Vec::new(),
            hash: 0,
            stirred: Rect::EMPTY,
            crossed: Vec::new(),
            emigrants: Vec::new(),
        }
    }
}

impl Space {
    /// A body of this region that moves without changing its coordinates above this bit stays in its cell.
    pub fn finest_bit(&self, region: usize) -> u32 {
        let region = &self.regions[region];
        self.tiers[region.tier].layout.finest_bit(region.occupied)
    }

    /// Lists the regions that the next crowd step visits: those within touch of a change. They come
    /// row by row, so that each finds its neighbours in the cache.
    ///
    /// A region that is left asleep would get the same inputs as in its last step, which did nothing.
    /// `shapes` is how far the solid shapes of moving bodies reach, if there are any.
    pub fn wake(&mut self, awake: &mut Vec<usize>, shapes: Option<Fx>) {
        let statics = tiers_of(Domain::Static);
        for region in &mut self.regions {
            region.awake = !self.tuning.sleep && region.in_use && !statics.contains(&region.tier);
        }
        for number in 0..self.regions.len() {
            let region = &mut self.regions[number];
            let (own, stirred) = (
                region.tier,
                std::mem::replace(&mut region.stirred, Rect::EMPTY),
            );
            if stirred == Rect::EMPTY {
                continue;
            }
            if region.len() == 0 {
                let tier = &mut self.tiers[own];
                let square = tier.square_at(region.origin);
                (tier.directory[square], region.in_use, region.awake) = (NONE, false, false);
                tier.regions -= 1;
                self.unused.push(number as u32);
            }
            // A solid also holds back a unit that would step into it, in any domain.
            let solid = statics.contains(&own) || shapes.is_some();
            let ahead = if solid {
                LONGEST_MOVE + shapes.unwrap_or_default() * 2
            } else {
                Fx::ZERO
            };
            let moving = [Domain::Ground, Domain::Air].map(tiers_of);
            let touched = moving
                .into_iter()
                .filter(|tiers| solid || tiers.contains(&own));
            for tier in touched.flatten().map(|tier| &self.tiers[tier]) {
                let area = stirred.grown(tier.reach + ahead);
                tier.regions_in(area)
                    .for_each(|number| self.regions[number].awake = true);
            }
        }
        awake.clear();
        awake.extend((0..self.regions.len()).filter(|&number| self.regions[number].awake));
        awake.sort_unstable_by_key(|&number| {
            let region = &self.regions[number];
            (region.tier, region.origin.y, region.origin.x)
        });
    }

    /// Takes over the results of a crowd step.
    pub fn commit<T: Send>(
        &mut self,
        results: &mut [T],
        moves_of: fn(&mut T) -> &mut Moves,
        workers: Workers,
    ) {
        let (tiers, tuning) = (&self.tiers, &self.tuning);
        workers.zip(&mut self.regions, results, |region, result| {
            let moves = moves_of(result);
            let stirred = std::mem::replace(&mut moves.stirred, Rect::EMPTY);
            if stirred == Rect::EMPTY {
                return;
            }
            region.swap_bodies(&mut moves.next);
            (region.hash, region.stirred) = (moves.hash, stirred);
            region.misfiled = match tuning.update {
                Update::Rebuild => true,
                Update::Incremental => false,
                Update::Auto => {
                    moves.crossed.len() * 100 > region.len() * tuning.threshold as usize
                }
            };
            let tier = &tiers[region.tier];
            for handle in moves.crossed.drain(..) {
                if !region.area().contains(region.get(handle).position) {
                    moves.emigrants.push(region.remove(handle));
                } else if !region.misfiled {
                    region.refile(handle, &tier.layout);
                }
            }
        });
        for (number, result) in results.iter_mut().enumerate() {
            let tier = self.regions[number].tier;
            moves_of(result)
                .emigrants
                .drain(..)
                .for_each(|body| self.enter(body, tier));
        }
        self.unsettled = true;
        self.settle(workers);
    }

    /// Rebuilds the regions in which some body is not in its cell.
    pub fn settle(&mut self, workers: Workers) {
        if !std::mem::take(&mut self.unsettled) {
            return;
        }
        let (tiers, sortings) = (&self.tiers, &self.sortings);
        let headroom = if self.tuning.update == Update::Rebuild {
            0
        } else {
            self.tuning.headroom
        };
        workers.each(&mut self.regions, |_, region| {
            if region.misfiled {
                region.rebuild(
                    &tiers[region.tier].layout,
                    headroom,
                    &mut lock(&sortings[workers.index()]),
                );
            }
        });
    }
}
