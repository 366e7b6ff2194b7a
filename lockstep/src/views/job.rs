//! The job that makes a batch of views on another thread.

use phalanx_protocol::Encoding;
use phalanx_sim::World;
use phalanx_sim::view::Frozen;

use super::batch::{Batch, MadeView};
use crate::roster::Side;

pub(crate) struct ViewJob {
    side: Side,
    batch: Batch,
    source: Source,
}

/// The world that a job looks at.
pub(super) enum Source {
    Frozen(Box<Frozen>),
    /// The delayed world waits for the job, so it needs no copy.
    Delayed(Box<World>),
}

/// The result of a [`ViewJob`].
pub(crate) struct MadeViews {
    pub(super) side: Side,
    pub(super) views: Vec<MadeView>,
    /// The delayed world, if the job had borrowed it.
    pub(super) delayed: Option<Box<World>>,
}

impl ViewJob {
    pub(super) fn new(side: Side, batch: Batch, source: Source) -> Self {
        Self {
            side,
            batch,
            source,
        }
    }

    pub(crate) fn side(&self) -> Side {
        self.side
    }

    pub(crate) fn run(self) -> MadeViews {
        let (views, delayed) = match self.source {
            Source::Frozen(world) => (self.batch.make(&world.view()), None),
            Source::Delayed(world) => (self.batch.make(&world.view()), Some(world)),
        };
        MadeViews {
            side: self.side,
            views,
            delayed,
        }
    }
}

impl MadeViews {
    pub(crate) fn encode(&self, encoding: Encoding) {
        for made in &self.views {
            made.view.tail(encoding);
        }
    }
}
