//! The results of a query, in memory that each thread reuses.

use std::cell::RefCell;
use std::ops::Deref;

use crate::{Body, Fx};

/// The bodies, and for a search by distance the candidates with theirs.
type Lists = (Vec<Body>, Vec<(Fx, Body)>);

thread_local! {
    static SPARE: RefCell<Vec<Lists>> = const { RefCell::new(Vec::new()) };
}

/// The bodies that a query found, as a slice. Dropping it keeps its memory for the thread's next
/// query, so only a result larger than any before allocates.
#[derive(Debug)]
pub struct Found {
    pub(super) bodies: Vec<Body>,
    pub(super) candidates: Vec<(Fx, Body)>,
}

impl Found {
    pub(super) fn new() -> Self {
        let (bodies, candidates) = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        Self { bodies, candidates }
    }
}

impl Drop for Found {
    fn drop(&mut self) {
        self.bodies.clear();
        self.candidates.clear();
        let lists = (
            std::mem::take(&mut self.bodies),
            std::mem::take(&mut self.candidates),
        );
        // It fails only while the thread ends, when there is nothing to keep it for.
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(lists));
    }
}

impl Deref for Found {
    type Target = [Body];

    fn deref(&self) -> &[Body] {
        &self.bodies
    }
}

impl<'a> IntoIterator for &'a Found {
    type Item = &'a Body;
    type IntoIter = std::slice::Iter<'a, Body>;

    fn into_iter(self) -> Self::IntoIter {
        self.bodies.iter()
    }
}
