//! The kinds of difference that a test could not try, so that passing is not taken for more than it is.

use std::fmt;

use phalanx_protocol::Turn;
use phalanx_sim::{Kernel, Tick, Trace, World};
use serde_json::{Value, json};

use super::plan::{Plan, Way};
use crate::cli::options::cores;

const KERNELS: [Kernel; 4] = [Kernel::Portable, Kernel::Avx2, Kernel::Avx512, Kernel::Neon];

pub(super) struct Coverage {
    from: Tick,
    has_threads: bool,
    has_split_work: bool,
    has_slept: bool,
    has_orders: bool,
}

impl Coverage {
    pub(super) fn new(plans: &[Plan], from: Tick) -> Self {
        Self {
            from,
            has_threads: plans.iter().any(|plan| plan.way == Way::Threads),
            has_split_work: false,
            has_slept: false,
            has_orders: false,
        }
    }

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

    /// Each as a name and a reason.
    fn untried(&self) -> Vec<(String, &'static str)> {
        let lacking = KERNELS
            .into_iter()
            .filter(|&kernel| Kernel::available().all(|here| here != kernel))
            .map(|kernel| (format!("kernel={kernel}"), "this processor lacks it"));
        let others = [
            (!self.has_threads, "threads", "--threads is 1"),
            (
                self.has_threads && cores() == 1,
                "cores",
                "the threads took turns on one core",
            ),
            (
                !self.has_split_work,
                "for_each",
                "none had enough entities to be shared among threads",
            ),
            (!self.has_slept, "sleep", "no region came to rest"),
            (
                !self.has_orders,
                "orders",
                "no player gave one; a scenario takes --bot",
            ),
            (
                self.from > Tick(0),
                "set_up",
                "the twins started from a later state",
            ),
            (
                true,
                "process",
                "the twins share statics, files, processor and build",
            ),
        ];
        let others = others.into_iter().filter(|other| other.0);
        lacking
            .chain(others.map(|(_, name, reason)| (name.to_owned(), reason)))
            .collect()
    }

    pub(super) fn fields(&self) -> Value {
        let object = |(name, reason)| json!({ "name": name, "reason": reason });
        json!({ "untried": self.untried().into_iter().map(object).collect::<Value>() })
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let untried = self.untried();
        let width = untried.iter().map(|it| it.0.len()).max().unwrap_or(0);
        f.write_str("Not tried:")?;
        untried
            .iter()
            .try_for_each(|(name, reason)| write!(f, "\n  {name:width$}  {reason}"))
    }
}
