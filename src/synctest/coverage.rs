//! The kinds of difference that a test could not try, so that passing is not taken for more than it is.

use phalanx_protocol::Turn;
use phalanx_sim::trace::Trace;
use phalanx_sim::{Kernel, Tick, World};

use super::twin::{Twin, Variation, cores};

const KERNELS: [Kernel; 4] = [Kernel::Portable, Kernel::Avx2, Kernel::Avx512, Kernel::Neon];

/// A way in which a game may be nondeterministic although its test passed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Untried {
    /// What was not tried, such as `sleep` or `kernel=neon`.
    pub name: String,
    /// Why it was not.
    pub reason: &'static str,
}

/// What the twins have been seen to do.
#[derive(Default)]
pub(super) struct Coverage {
    has_split_work: bool,
    has_slept: bool,
    has_orders: bool,
}

impl Coverage {
    /// Takes note of the step that a twin has just taken.
    pub(super) fn add_step(&mut self, world: &World) {
        self.has_split_work |= world.trace().is_some_and(Trace::has_split_work);
        if !self.has_slept {
            let index = world.diagnostics().index;
            self.has_slept = index.awake_regions < index.regions;
        }
    }

    pub(super) fn add_turn(&mut self, turn: &Turn) {
        self.has_orders |= !turn.entries.is_empty();
    }

    pub(super) fn untried(&self, twins: &[Twin], from: Tick) -> Vec<Untried> {
        let mut untried = Vec::new();
        let mut add = |name: &str, reason| {
            let name = name.to_owned();
            untried.push(Untried { name, reason });
        };
        for kernel in KERNELS {
            if Kernel::available().all(|here| here != kernel) {
                add(&format!("kernel={kernel}"), "this processor lacks it");
            }
        }
        if twins.iter().all(|it| it.variation != Variation::Threads) {
            add("threads", "--threads is 1");
        } else if cores() == 1 {
            add("cores", "the threads took turns on one core");
        }
        if !self.has_split_work {
            let reason = "none had enough entities to be shared among threads";
            add("for_each", reason);
        }
        if !self.has_slept {
            add("sleep", "no region came to rest");
        }
        if !self.has_orders {
            add("orders", "no player gave one; a scenario takes --bot");
        }
        if from > Tick(0) {
            add("set_up", "the twins started from a later state");
        }
        let reason = "the twins share statics, files, processor and build";
        add("process", reason);
        untried
    }
}
