//! Joins the parts of districts into islands.

use std::sync::Arc;

use super::Subsector;
use super::district::Link;
use crate::lookup::Lookup;

/// Disjoint sets of numbers, each of which goes by its lowest.
pub(super) struct UnionFind(Vec<u32>);

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// The lowest number of a set. It halves the path there.
    pub fn first(&mut self, mut number: usize) -> usize {
        let parents = &mut self.0;
        while parents[number] as usize != number {
            parents[number] = parents[parents[number] as usize];
            number = parents[number] as usize;
        }
        number
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let a = self.first(a);
        let b = self.first(b);
        self.0[a.max(b)] = a.min(b) as u32;
    }
}

#[derive(Clone, Debug)]
pub(super) struct Islands {
    /// By district, its links to the east and to the south.
    links: Vec<Arc<[Link]>>,
    /// The island of each part that has a link. Any other part is an island by itself.
    of_linked: Arc<Lookup<Subsector, Subsector>>,
}

impl Islands {
    pub fn new(districts: usize) -> Self {
        Self {
            links: vec![Arc::default(); districts],
            of_linked: Arc::default(),
        }
    }

    #[inline]
    pub fn of(&self, part: Subsector) -> Subsector {
        self.of_linked.get(&part).copied().unwrap_or(part)
    }

    /// Takes the links of some districts. Most changes leave them as they were, and then cost no more.
    pub fn relink(&mut self, districts: Vec<(usize, Vec<Link>)>) {
        let mut has_changed = false;
        for (district, links) in districts {
            if *self.links[district] != *links {
                self.links[district] = links.into();
                has_changed = true;
            }
        }
        if !has_changed {
            return;
        }
        let links = || self.links.iter().flat_map(|links| links.iter().copied());
        let mut parts = Vec::from_iter(links().flat_map(<[Subsector; 2]>::from));
        parts.sort_unstable();
        parts.dedup();
        let mut sets = UnionFind::new(parts.len());
        let number = |part| parts.partition_point(|&other| other < part);
        links().for_each(|(a, b)| sets.join(number(a), number(b)));
        let mut of_linked = Lookup::default();
        for (number, &part) in parts.iter().enumerate() {
            of_linked.insert(part, parts[sets.first(number)]);
        }
        self.of_linked = Arc::new(of_linked);
    }
}
