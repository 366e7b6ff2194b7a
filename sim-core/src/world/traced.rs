//! Starts a world's [`Trace`], and tells it of the stages.

use std::sync::Arc;

use super::World;
use crate::setup::{Setup, SetupError};
use crate::state::Value;
use crate::trace::{Stage, Trace};
use crate::{Game, Runtime};

impl World {
    /// Like [`new`](Self::new), and [traced](Self::start_tracing) from its set-up on.
    pub fn new_traced(
        game: &Game,
        setup: Arc<Setup>,
        runtime: &Runtime,
    ) -> Result<Self, SetupError> {
        let mut world = Self::empty(game, setup, runtime)?;
        world.attach_trace();
        world.start()
    }

    /// Has every further step leave a [`Trace`]. That changes no hash, but makes steps slower.
    pub fn start_tracing(&mut self) {
        self.attach_trace();
        self.open_trace();
        self.close_trace();
    }

    /// The trace of the last step, if the world is traced. It outlasts a panic in that step.
    pub fn trace(&self) -> Option<&Trace> {
        self.trace.as_deref()
    }

    fn attach_trace(&mut self) {
        self.trace = Some(Box::new(Trace::new(&self.core, &self.allocator)));
    }

    pub(super) fn open_trace(&mut self) {
        if let Some(trace) = &mut self.trace {
            trace.open(&self.core, &self.allocator);
        }
    }

    /// Tells the trace what runs next.
    pub(super) fn begin_stage(&mut self, stage: Stage) {
        if let Some(trace) = &mut self.trace {
            trace.begin(stage);
        }
    }

    pub(super) fn end_stage(&mut self) {
        if let Some(trace) = &mut self.trace {
            trace.end_round(&self.core, &self.allocator);
        }
    }

    pub(super) fn close_trace(&mut self) {
        if self.trace.is_some() {
            self.begin_stage(Stage::Verdict);
            let ending = (self.hash, Value::of(&self.verdict()));
            if let Some(trace) = &mut self.trace {
                trace.ending = Some(ending);
            }
        }
    }
}
