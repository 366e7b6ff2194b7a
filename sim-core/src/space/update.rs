//! Keeps the index in step with the crowd: waking, re-filing, migration and rebuilds.

use super::{NONE, Region, Space, tiers_of};
use crate::entity::lock;
use crate::runtime::Workers;
use crate::setup::Domain;
use crate::tuning::Update;
use crate::{Body, Fx, Rect, Vec2, limits};

/// More than a unit moves in a tick: a wall can push it back by more than its step, but not by twice that.
const LONGEST_MOVE: Fx = Fx::int(3 * limits::STEP as i32 + 1);

/// What a crowd step did to one region.
#[derive(Debug)]
pub(crate) struct Moves {
    /// If `stirred` is not empty: the region's bodies after the step, slot for slot.
    pub next: Vec<Body>,
    pub hash: u64,
    /// Around every body that marched, was pushed or changed.
    pub stirred: Rect,
    /// The bodies that may have left their cells, each as its slot and cell, by rising slot.
    pub crossed: Vec<(u32, u32)>,
    emigrants: Vec<Body>,
    /// With their handles.
    movers: Vec<(Body, u32)>,
}

impl Default for Moves {
    fn default() -> Self {
        Self {
            next: Vec::new(),
            hash: 0,
            stirred: Rect::EMPTY,
            crossed: Vec::new(),
            emigrants: Vec::new(),
            movers: Vec::new(),
        }
    }
}

impl Space {
    /// Completes the moves of a region whose bodies have been stepped: their hash, where they stirred, and who changed cell.
    #[inline(always)]
    pub fn take_stock(&self, region: usize, moves: &mut Moves) {
        let region = &self.regions[region];
        let (tier, Moves { next, crossed, .. }) = (&self.tiers[region.tier], &mut *moves);
        let cell_bit = tier.layout.finest_bit(region.occupied);
        let (mut hash, mut stirred) = (0_u64, Rect::EMPTY);
        for (number, slots) in region
            .arena
            .cells
            .iter()
            .map(|cell| cell.slots())
            .enumerate()
        {
            for ((old, new), slot) in region.arena.bodies[slots.clone()]
                .iter()
                .zip(&next[slots.clone()])
                .zip(slots)
            {
                hash = hash.wrapping_add(new.hash());
                let [from, to] = [old.position, new.position].map(bytemuck::cast::<Vec2, u64>);
                if from != to || old.is_marching() || old.velocity != new.velocity {
                    stirred = stirred.union(Rect {
                        min: old.position,
                        max: old.position,
                    });
                }
                if ((from ^ to) | (from ^ to) >> 32) as u32 >> cell_bit != 0 {
                    crossed.push((slot as u32, number as u32));
                }
            }
        }
        (moves.hash, moves.stirred) = (hash, stirred.grown(tier.reach + LONGEST_MOVE));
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
                if region.is_spent() {
                    let rebuilds = region.rebuilds;
                    (*region, *moves) = (Region::unused(), Moves::default());
                    region.rebuilds = rebuilds;
                }
                return;
            }
            region.swap_bodies(&mut moves.next);
            (region.hash, region.stirred) = (moves.hash, stirred);
            region.misfiled = match tuning.update {
                Update::Rebuild => true,
                Update::Incremental => false,
                Update::Auto => {
                    moves.crossed.len() * 100 > region.len() * tuning.threshold as usize
                        || region.is_sparse(tuning.headroom)
                }
            };
            region.refile(
                &moves.crossed,
                &tiers[region.tier].layout,
                &mut moves.movers,
                &mut moves.emigrants,
            );
            moves.crossed.clear();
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
