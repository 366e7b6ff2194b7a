//! Counts units by square and owner, where they are too many to list.

use serde::{Deserialize, Serialize};

use crate::{Body, PlayerId, Rect};

/// How many units of each player are seen in each square of a grid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Density {
    /// The grid's left edge, in whole world units.
    pub x: i32,
    /// Its top edge.
    pub y: i32,
    /// The side of a square, in whole world units.
    pub cell: u32,
    /// The squares in a row.
    pub columns: u32,
    /// The rows.
    pub rows: u32,
    /// A square's number by rows, a player and a count, for each that is not 0.
    pub counts: Vec<(u32, PlayerId, u32)>,
}

/// Builds a [`Density`] from bodies that come one by one.
pub(super) struct DensityBuilder {
    grid: Density,
    /// Neighbours come together, so most bodies only add to the last entry.
    runs: Vec<((u32, PlayerId), u32)>,
}

impl DensityBuilder {
    /// The squares along the longer side.
    const SQUARES: u32 = 64;

    /// An empty grid over an area, which must be on the map.
    pub(super) fn new(area: Rect) -> Self {
        let (x, y) = (area.min.x.floor(), area.min.y.floor());
        let width = area.max.x.floor().abs_diff(x);
        let height = area.max.y.floor().abs_diff(y);
        let cell = (width.max(height) + 1).div_ceil(Self::SQUARES);
        let grid = Density {
            x,
            y,
            cell,
            columns: width / cell + 1,
            rows: height / cell + 1,
            counts: Vec::new(),
        };
        let runs = Vec::new();
        Self { grid, runs }
    }

    pub(super) fn add(&mut self, body: &Body) {
        let grid = &self.grid;
        let line = |offset: i32, lines: u32| (offset.max(0) as u32 / grid.cell).min(lines - 1);
        let column = line(body.position.x.floor() - grid.x, grid.columns);
        let row = line(body.position.y.floor() - grid.y, grid.rows);
        let key = (row * grid.columns + column, body.player);
        match self.runs.last_mut() {
            Some((last, count)) if *last == key => *count += 1,
            _ => self.runs.push((key, 1)),
        }
    }

    pub(super) fn finish(mut self) -> Density {
        self.runs.sort_unstable();
        let sums = self.runs.chunk_by(|a, b| a.0 == b.0).map(|runs| {
            let (square, player) = runs[0].0;
            (square, player, runs.iter().map(|run| run.1).sum())
        });
        self.grid.counts = sums.collect();
        self.grid
    }
}
