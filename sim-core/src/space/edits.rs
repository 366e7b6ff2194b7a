//! Changes many bodies region by region, which finds each in the cache that the last one warmed.

use std::hint::black_box;

use super::Space;
use crate::{Body, Entity};

/// Fewer edits than this are not worth sorting.
const MANY: usize = 1024;
/// So many bodies are brought into the cache before any of them is changed.
const FETCHED: usize = 128;

/// Bodies to change, each with a word that says how.
#[derive(Debug, Default)]
pub(crate) struct Edits {
    /// The edits, each as its region, handle and word.
    given: Vec<[u32; 3]>,
    sorted: Vec<[u32; 3]>,
    starts: Vec<u32>,
}

impl Edits {
    pub fn len(&self) -> usize {
        self.given.len()
    }

    /// Sorts the edits by region, and within one keeps their order.
    fn sort(&mut self, regions: usize) {
        self.starts.clear();
        self.starts.resize(regions + 1, 0);
        self.given
            .iter()
            .for_each(|edit| self.starts[edit[0] as usize + 1] += 1);
        (0..regions).for_each(|region| self.starts[region + 1] += self.starts[region]);
        self.sorted.resize(self.given.len(), [0; 3]);
        for &edit in &self.given {
            let next = &mut self.starts[edit[0] as usize];
            self.sorted[*next as usize] = edit;
            *next += 1;
        }
        std::mem::swap(&mut self.given, &mut self.sorted);
    }
}

impl Space {
    /// Queues an edit. The entity must have a body.
    #[inline(always)]
    pub fn plan_edit(&self, edits: &mut Edits, entity: Entity, word: u32) {
        let location = self.locations[entity.index as usize];
        edits
            .given
            .push([location.region() as u32, location.handle(), word]);
    }

    /// Calls `edit` with each body and its word, in an order that must never show. It may change how
    /// the body marches, and nothing that the index knows of.
    #[inline(always)]
    pub fn edit(&mut self, edits: &mut Edits, mut edit: impl FnMut(&mut Body, u32)) {
        if edits.given.len() >= MANY {
            edits.sort(self.regions.len());
        }
        for batch in edits.given.chunks(FETCHED) {
            // Only a loop this short has many of them on their way from memory at once.
            let bodies = batch
                .iter()
                .map(|&[region, handle, _]| self.regions[region as usize].get(handle));
            black_box(bodies.fold(0, |sum, body| {
                sum ^ body.entity.index ^ u32::from(body.stalled)
            }));
            for edits in batch.chunk_by(|a, b| a[0] == b[0]) {
                self.regions[edits[0][0] as usize].edit(
                    edits.iter().map(|&[_, handle, word]| (handle, word)),
                    &mut edit,
                );
            }
        }
        edits.given.clear();
    }
}
