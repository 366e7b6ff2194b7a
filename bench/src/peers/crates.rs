//! The spatial indexes on crates.io. Each keeps its memory where it can, and visits without collecting.

use std::ops::ControlFlow;

use broccoli::aabb::ManySwappable;
use broccoli::axgeom::Rect;
use flat_spatial::grid::GridHandle;
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree};
use static_aabb2d_index::StaticAABB2DIndexBuilder;

use crate::pairs::{Index, Point, is_within};

/// A tree is built each tick, and finds each pair of boxes once.
pub struct Broccoli {
    reach: f32,
    boxes: Vec<ManySwappable<(Rect<f32>, u32)>>,
}

impl Index for Broccoli {
    fn new(_: &[Point], reach: f32) -> Self {
        let boxes = Vec::new();
        Self { reach, boxes }
    }

    fn pass(&mut self, points: &[Point], mut visit: impl FnMut(u32, u32)) {
        let reach = self.reach;
        let half = self.reach / 2.0;
        let around = |&[x, y]: &Point| broccoli::rect(x - half, x + half, y - half, y + half);
        self.boxes.clear();
        self.boxes
            .extend(points.iter().map(around).zip(0..).map(ManySwappable));
        broccoli::Tree::new(&mut self.boxes).find_colliding_pairs(|a, b| {
            let (a, unit) = a.0;
            let (b, other) = b.0;
            if is_within(reach, [a.x.start, a.y.start], [b.x.start, b.y.start]) {
                visit(unit, other);
                visit(other, unit);
            }
        });
    }
}

/// A grid that is updated in place.
pub struct FlatSpatial {
    reach: f32,
    grid: flat_spatial::Grid<u32, Point>,
    handles: Vec<GridHandle>,
}

impl Index for FlatSpatial {
    fn new(points: &[Point], reach: f32) -> Self {
        // Cells from 7 to 10 are the fastest for both reaches.
        let mut grid = flat_spatial::Grid::new(8);
        let handles = points
            .iter()
            .zip(0..)
            .map(|(&point, unit)| grid.insert(point, unit))
            .collect();
        Self {
            reach,
            grid,
            handles,
        }
    }

    fn pass(&mut self, points: &[Point], mut visit: impl FnMut(u32, u32)) {
        for (&handle, &point) in self.handles.iter().zip(points) {
            self.grid.set_position(handle, point);
        }
        self.grid.maintain();
        let grid = &self.grid;
        let reach = self.reach;
        for ((unit, &[x, y]), &own) in (0..).zip(points).zip(&self.handles) {
            grid.query_visitor(
                [x - reach, y - reach],
                [x + reach, y + reach],
                |(handle, near)| {
                    if is_within(reach, [x, y], near) && handle != own {
                        visit(unit, *grid.get(handle).expect("none is removed").1);
                    }
                },
            );
        }
    }
}

/// A packed Hilbert R-tree, built each tick and queried in its own order.
pub struct StaticAabb {
    reach: f32,
    stack: Vec<usize>,
}

impl Index for StaticAabb {
    fn new(_: &[Point], reach: f32) -> Self {
        let stack = Vec::new();
        Self { reach, stack }
    }

    fn pass(&mut self, points: &[Point], mut visit: impl FnMut(u32, u32)) {
        let mut builder = StaticAABB2DIndexBuilder::new(points.len());
        for &[x, y] in points {
            builder.add(x, y, x, y);
        }
        let index = builder.build().expect("all were added");
        let reach = self.reach;
        for &unit in index.item_indices() {
            let [x, y] = points[unit];
            let mut near = |other: usize| {
                if is_within(reach, [x, y], points[other]) && other != unit {
                    visit(unit as u32, other as u32);
                }
            };
            index.visit_query_with_stack(
                x - reach,
                y - reach,
                x + reach,
                y + reach,
                &mut near,
                &mut self.stack,
            );
        }
    }
}

/// An immutable k-d tree, built each tick.
pub struct Kiddo(f32);

impl Index for Kiddo {
    fn new(_: &[Point], reach: f32) -> Self {
        Self(reach)
    }

    fn pass(&mut self, points: &[Point], mut visit: impl FnMut(u32, u32)) {
        let tree = ImmutableKdTree::<f32, 2>::new_from_slice(points).expect("the count fits");
        for (unit, point) in (0..).zip(points) {
            let within = tree
                .query(point)
                .within::<SquaredEuclidean<f32>>(self.0 * self.0);
            within.unsorted().visit(|found| {
                if found.item != unit {
                    visit(unit, found.item);
                }
            });
        }
    }
}

/// An R*-tree, bulk-loaded each tick and queried in its own order.
pub struct Rstar(f32);

impl Index for Rstar {
    fn new(_: &[Point], reach: f32) -> Self {
        Self(reach)
    }

    fn pass(&mut self, points: &[Point], mut visit: impl FnMut(u32, u32)) {
        let units = points
            .iter()
            .zip(0..)
            .map(|(&point, unit)| GeomWithData::new(point, unit));
        let tree = RTree::bulk_load(units.collect());
        let reach = self.0;
        for unit in &tree {
            let [x, y] = *unit.geom();
            let area = AABB::from_corners([x - reach, y - reach], [x + reach, y + reach]);
            let _ = tree.locate_in_envelope_int(area, |other| {
                if is_within(reach, [x, y], *other.geom()) && other.data != unit.data {
                    visit(unit.data, other.data);
                }
                ControlFlow::<()>::Continue(())
            });
        }
    }
}
