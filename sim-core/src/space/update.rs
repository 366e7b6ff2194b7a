//! Keeps the index in step with the crowd: waking, re-filing, migration and rebuilds.

use super::{NONE, Region, Space, fit, tiers_of};
use crate::entity::lock;
use crate::runtime::Workers;
use crate::setup::Domain;
use crate::tuning::Update;
use crate::{Body, Fx, Rect, Vec2, limits};

/// More than a unit moves in a tick: a wall can push it back by more than its step, but not by twice that.
const LONGEST_MOVE: Fx = Fx::int(3 * limits::STEP as i32 + 1);

/// What a crowd step did to one region.
#[derive(Debug, Default)]
pub(crate) struct Moves {
    /// If `dirty` is not empty: the region's bodies after the step, slot for slot.
    pub next: Vec<Body>,
    pub hash: u64,
    /// Around every body that marched, was pushed or changed.
    pub dirty: Rect,
    /// The bodies that may have left their cells, each as its slot and cell. [`MoveRecorder::close`] sorts them.
    pub crossed: Vec<(u32, u32)>,
    /// The bodies that have left the region.
    pub(super) emigrants: Vec<Body>,
    /// Working memory: the bodies that change cell within the region, with their handles.
    pub(super) movers: Vec<(Body, u32)>,
}

/// Records the moves of a region: their hash, the area that changed, and who changed cell. Add each
/// body, and then close it.
pub(crate) struct MoveRecorder<'a> {
    /// A body that keeps these bits of its coordinates stays in its cell.
    cell_mask: u64,
    /// How far from its old centre a body may touch another.
    margin: Fx,
    hash: u64,
    centres: Rect,
    crossed: &'a mut Vec<(u32, u32)>,
    /// Where `close` leaves the hash and the changed area, if anything changed.
    hash_out: &'a mut u64,
    dirty_out: &'a mut Rect,
}

impl MoveRecorder<'_> {
    #[inline(always)]
    pub fn add(&mut self, slot: usize, cell: usize, old: &Body, new: &Body) {
        if old.is_marching()
            || old.position != new.position
            || old.velocity != new.velocity
            || old.unrest() | new.unrest() != 0
        {
            self.add_changed(slot, cell, [old.position, new.position], new.hash());
        } else {
            self.add_unchanged(new);
        }
    }

    #[inline(always)]
    pub fn add_unchanged(&mut self, body: &Body) {
        self.hash = self.hash.wrapping_add(body.hash());
    }

    /// For a body that marched or changed: where it was and is, and its new hash.
    #[inline(always)]
    pub fn add_changed(&mut self, slot: usize, cell: usize, [from, to]: [Vec2; 2], hash: u64) {
        self.hash = self.hash.wrapping_add(hash);
        self.centres = self.centres.union(Rect::point(from));
        let [from, to] = [from, to].map(bytemuck::cast::<Vec2, u64>);
        if (from ^ to) & self.cell_mask != 0 {
            self.crossed.push((slot as u32, cell as u32));
        }
    }

    #[inline(always)]
    pub fn close(self) {
        self.crossed.sort_unstable_by_key(|&(slot, _)| slot);
        if self.centres != Rect::EMPTY {
            *self.hash_out = self.hash;
            *self.dirty_out = self.centres.grown(self.margin);
        }
    }
}

impl Space {
    /// The slots for a region's next bodies, and the recorder to add them to.
    #[inline(always)]
    pub fn begin_moves<'a>(
        &self,
        region: usize,
        moves: &'a mut Moves,
    ) -> (&'a mut [Body], MoveRecorder<'a>) {
        let region = &self.regions[region];
        let tier = &self.tiers[region.tier];
        let slots = region.arena.bodies.len();
        fit(&mut moves.next, slots);
        moves.next.resize(slots, Body::VACANT);
        let mask = u64::from(u32::MAX << tier.layout.finest_bit(region.occupied));
        let recorder = MoveRecorder {
            cell_mask: mask << 32 | mask,
            margin: tier.reach + LONGEST_MOVE,
            hash: 0,
            centres: Rect::EMPTY,
            crossed: &mut moves.crossed,
            hash_out: &mut moves.hash,
            dirty_out: &mut moves.dirty,
        };
        (&mut moves.next, recorder)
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
            let own = region.tier;
            let dirty = std::mem::take(&mut region.dirty);
            if dirty == Rect::EMPTY {
                continue;
            }
            if region.len() == 0 {
                let tier = &mut self.tiers[own];
                let square = tier.square_at(region.origin);
                tier.directory[square] = NONE;
                region.in_use = false;
                region.awake = false;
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
                let area = dirty.grown(tier.reach + ahead);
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

    /// Wakes the ground units that a change of terrain in an area may concern.
    pub fn wake_around(&mut self, area: Rect) {
        for tier in &self.tiers[tiers_of(Domain::Ground)] {
            for number in tier.regions_in(area.grown(tier.reach + LONGEST_MOVE)) {
                let region = &mut self.regions[number];
                region.dirty = region.dirty.union(Rect::point(region.origin));
            }
        }
    }

    /// Takes over the results of a crowd step.
    pub fn commit<T: Send>(
        &mut self,
        results: &mut [T],
        moves_of: fn(&mut T) -> &mut Moves,
        workers: Workers,
    ) {
        let tuning = &self.tuning;
        workers.zip(&mut self.regions, results, |region, result| {
            let moves = moves_of(result);
            let dirty = std::mem::take(&mut moves.dirty);
            if dirty == Rect::EMPTY {
                if region.is_spent() {
                    let rebuilds = region.rebuilds;
                    *region = Region::default();
                    *moves = Moves::default();
                    region.rebuilds = rebuilds;
                }
                return;
            }
            region.swap_bodies(&mut moves.next);
            region.hash = moves.hash;
            region.dirty = dirty;
            region.misfiled = match tuning.update {
                Update::Rebuild => true,
                Update::Incremental => false,
                Update::Auto => {
                    moves.crossed.len() * 100 > region.len() * tuning.threshold as usize
                        || region.is_sparse(tuning.headroom)
                }
            };
            region.refile(moves, &self.tiers[region.tier].layout);
            moves.crossed.clear();
        });
        for (number, result) in results.iter_mut().enumerate() {
            let tier = self.regions[number].tier;
            for body in moves_of(result).emigrants.drain(..) {
                self.enter(body, tier);
            }
        }
        self.has_misfiled = true;
        self.rebuild_misfiled(workers);
    }

    /// Rebuilds the regions in which some body is not in its cell.
    pub fn rebuild_misfiled(&mut self, workers: Workers) {
        if !std::mem::take(&mut self.has_misfiled) {
            return;
        }
        let headroom = if self.tuning.update == Update::Rebuild {
            0
        } else {
            self.tuning.headroom
        };
        workers.each(&mut self.regions, |_, region| {
            if region.misfiled {
                let sorting = &mut lock(&self.sortings[workers.index()]);
                region.rebuild(&self.tiers[region.tier].layout, headroom, sorting);
            }
        });
    }
}
