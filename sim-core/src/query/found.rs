//! The results of a query, in memory that each thread reuses.

use std::cell::RefCell;
use std::ops::Deref;

use crate::Body;

#[derive(Debug, Default)]
struct Lists {
    bodies: Vec<Body>,
    candidates: Vec<Body>,
    /// A candidate's rank in the high half and its position in the low.
    order: Vec<u64>,
}

thread_local! {
    static SPARE: RefCell<Vec<Lists>> = const { RefCell::new(Vec::new()) };
}

/// The bodies that a query found, as a slice. Dropping it keeps its memory for the thread's next
/// query, so only a result larger than any before allocates.
#[derive(Debug)]
pub struct Found(Lists);

impl Found {
    #[inline]
    pub(super) fn new() -> Self {
        let mut found = Self(SPARE.with_borrow_mut(Vec::pop).unwrap_or_default());
        found.clear();
        found
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.0.bodies.clear();
        self.0.candidates.clear();
        self.0.order.clear();
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, rank: u32, body: &Body) {
        self.0
            .order
            .push((u64::from(rank) << 32) | self.0.candidates.len() as u64);
        self.0.candidates.push(*body);
    }

    pub(super) fn offered(&self) -> usize {
        self.0.candidates.len()
    }

    /// Keeps so many of the lowest ranks, with ties to the lower entity.
    #[inline]
    pub(super) fn keep(mut self, count: usize) -> Self {
        let Lists {
            bodies,
            candidates,
            order,
        } = &mut self.0;
        let body = |key: &u64| &candidates[*key as u32 as usize];
        order.sort_unstable();
        let ranks = order.chunk_by_mut(|a, b| a >> 32 == b >> 32);
        for tied in ranks.filter(|tied| tied.len() > 1) {
            tied.sort_unstable_by_key(|key| body(key).entity);
        }
        bodies.extend(order.iter().take(count).map(body));
        self
    }
}

impl Drop for Found {
    fn drop(&mut self) {
        // It fails only while the thread ends, when there is nothing to keep it for.
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(std::mem::take(&mut self.0)));
    }
}

impl Deref for Found {
    type Target = [Body];

    fn deref(&self) -> &[Body] {
        &self.0.bodies
    }
}

impl<'a> IntoIterator for &'a Found {
    type Item = &'a Body;
    type IntoIter = std::slice::Iter<'a, Body>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.bodies.iter()
    }
}
