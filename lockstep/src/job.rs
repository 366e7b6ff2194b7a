//! Work that is too slow for the thread of the match.

use std::fmt;

use phalanx_protocol::{Encoding, PackedState};
use phalanx_sim::{Tick, World};

use crate::log::Saved;
use crate::output::Outputs;
use crate::roster::Side;
use crate::views::MadeViews;
use crate::{DesyncReport, Output};

/// Work for another thread. A match has at most six at a time, and needs the result of each.
pub struct Job {
    name: &'static str,
    side: Side,
    work: Box<dyn FnOnce() -> Outcome + Send>,
}

/// The result of a [`Job`].
pub struct Done(pub(crate) Outcome);

pub(crate) enum Outcome {
    Packed(Tick, PackedState),
    Saved(Box<Saved>),
    Diagnosed(Box<DesyncReport>),
    Advanced(Option<Box<World>>),
    Views(MadeViews),
}

impl Outputs {
    /// Has the driver run `work` on another thread. Its `side` is the spectators' if only they
    /// wait for it.
    pub(crate) fn start_job(
        &self,
        name: &'static str,
        side: Side,
        work: impl FnOnce() -> Outcome + Send + 'static,
    ) {
        let work = Box::new(work);
        self.push(Output::Job(Job { name, side, work }));
    }
}

impl Job {
    /// Does the work on this thread. It takes time in proportion to the world, and may run the game.
    pub fn run(self) -> Done {
        Done((self.work)())
    }

    /// Whether only spectators wait for it, so that it should give way to any other work.
    pub fn is_for_spectators(&self) -> bool {
        self.side == Side::Spectators
    }
}

impl Done {
    /// Encodes the views in it, so that the match's thread need not.
    pub fn encode_views(&self, encoding: Encoding) {
        if let Outcome::Views(made) = &self.0 {
            for made in &made.views {
                made.view.tail(encoding);
            }
        }
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({})", self.name)
    }
}

impl fmt::Debug for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Done(..)")
    }
}
