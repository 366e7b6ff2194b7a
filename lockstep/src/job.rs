//! Work that is too slow for the thread of the match.

use std::fmt;
use std::sync::Arc;

use phalanx_protocol::{Encoding, PackedState};
use phalanx_sim::{Snapshot, Tick, World};

use crate::DesyncReport;
use crate::log::{Save, Saved};
use crate::replicas::Diagnosis;
use crate::roster::Side;
use crate::views::{Advance, MadeViews, ViewJob};

/// Work for another thread. A match has at most six at a time, and needs the result of each.
pub struct Job(pub(crate) Task);

pub(crate) enum Task {
    Pack(Arc<Snapshot>),
    Save(Box<Save>),
    Diagnose(Box<Diagnosis>),
    Advance(Box<Advance>),
    Views(Box<ViewJob>),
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

impl Job {
    /// Does the work on this thread. It takes time in proportion to the world, and may run the game.
    pub fn run(self) -> Done {
        Done(match self.0 {
            Task::Pack(snapshot) => Outcome::Packed(snapshot.tick(), PackedState::pack(&snapshot)),
            Task::Save(save) => Outcome::Saved(Box::new(save.run())),
            Task::Diagnose(diagnosis) => Outcome::Diagnosed(Box::new(diagnosis.run())),
            Task::Advance(advance) => Outcome::Advanced(advance.run()),
            Task::Views(views) => Outcome::Views(views.run()),
        })
    }

    /// Whether only spectators wait for it, so that it should give way to any other work.
    pub fn is_for_spectators(&self) -> bool {
        match &self.0 {
            Task::Advance(_) => true,
            Task::Views(views) => views.side() == Side::Spectators,
            _ => false,
        }
    }
}

impl Done {
    /// Encodes the views in it, so that the match's thread need not.
    pub fn encode_views(&self, encoding: Encoding) {
        if let Outcome::Views(made) = &self.0 {
            made.encode(encoding);
        }
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Task::Pack(_) => "Job(snapshot)",
            Task::Save(_) => "Job(save)",
            Task::Diagnose(_) => "Job(diagnosis)",
            Task::Advance(_) => "Job(delayed world)",
            Task::Views(_) => "Job(views)",
        })
    }
}

impl fmt::Debug for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Done(..)")
    }
}
