//! Which twins there are. Each differs from the first in one way, so that a finding points to a cause.

use clap::{Args, value_parser};
use phalanx_sim::{Kernel, Runtime, Tuning};
use serde_json::{Value, json};

use crate::cli::failure::Failure;
use crate::cli::options::{cores, key_and_value};

/// Even on a small machine, work should pass through several threads.
const FEWEST_THREADS: usize = 4;

/// The tuning keys that are varied. The reference has the first value, unless `--set` gives another.
const VARIED: [(Way, &str, &[&str]); 3] = [
    (Way::Index, "index.staggered", &["false", "true"]),
    (
        Way::Index,
        "index.update",
        &["auto", "rebuild", "incremental"],
    ),
    (Way::Sleep, "sleep", &["true", "false"]),
];

#[derive(Args)]
#[command(next_help_heading = "Twins")]
pub(super) struct PlanOptions {
    /// Threads of the parallel twin [default: one a core, and at least 4]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// The reference's kernel; each other that this processor has gets a twin
    #[arg(long, value_name = "NAME", default_value = "auto")]
    kernel: Kernel,
    /// Change a tuning key for the reference, and every twin that does not vary it
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
}

/// How a twin differs from the reference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Reference,
    /// In nothing. Without it, a fault that strikes every twin would be laid to the next one's way.
    Repeat,
    Threads,
    Kernel,
    Index,
    Sleep,
    Restored,
}

pub(super) struct Plan {
    pub(super) way: Way,
    pub(super) name: String,
    description: String,
    pub(super) runtime: Runtime,
}

impl PlanOptions {
    /// The reference comes first.
    pub(super) fn plans(&self) -> Result<Vec<Plan>, Failure> {
        let base = self.runtime(1, self.kernel, None)?;
        let plan = |way, name: &str, description: &str, runtime| Plan {
            way,
            name: name.to_owned(),
            description: description.to_owned(),
            runtime,
        };
        let settings = VARIED.map(|(_, key, values)| format!("{key}={}", self.value(key, values)));
        let usual = format!(
            "1 thread, kernel {}, {}",
            base.kernel(),
            settings.join(", ")
        );
        let mut plans = vec![
            plan(Way::Reference, "reference", &usual, base.clone()),
            plan(Way::Repeat, "repeat", "the same again", base.clone()),
        ];

        let threads = self
            .threads
            .map_or_else(|| cores().max(FEWEST_THREADS), usize::from);
        if threads > 1 {
            let runtime = self.runtime(threads, self.kernel, Some(("parallel_from", "0")))?;
            let description = format!("{threads} other threads, however small the world");
            plans.push(plan(Way::Threads, "threads", &description, runtime));
        }
        for kernel in Kernel::available().filter(|&kernel| kernel != base.kernel()) {
            let name = format!("kernel={kernel}");
            let runtime = self.runtime(1, kernel, None)?;
            plans.push(plan(Way::Kernel, &name, "another vector kernel", runtime));
        }
        for (way, key, values) in VARIED {
            for value in values.iter().filter(|&&it| it != self.value(key, values)) {
                let runtime = self.runtime(1, self.kernel, Some((key, value)))?;
                let name = format!("{key}={value}");
                plans.push(plan(way, &name, "another tuning", runtime));
            }
        }
        let description = "restored from its snapshot on a new thread, before every step";
        plans.push(plan(Way::Restored, "restored", description, base));
        Ok(plans)
    }

    /// The reference's value of a varied key.
    fn value<'a>(&'a self, key: &str, values: &[&'a str]) -> &'a str {
        let given = self.set.iter().rfind(|setting| setting.0 == key);
        given.map_or(values[0], |setting| &setting.1)
    }

    fn runtime(
        &self,
        threads: usize,
        kernel: Kernel,
        change: Option<(&str, &str)>,
    ) -> Result<Runtime, Failure> {
        let usual = VARIED.map(|(_, key, values)| (key, values[0]));
        let given = self.set.iter().map(|(key, value)| (&**key, &**value));
        let mut tuning = Tuning::default();
        for (key, value) in usual.into_iter().chain(given).chain(change) {
            tuning.set(key, value)?;
        }
        Ok(Runtime::new(threads, kernel, tuning)?)
    }
}

pub(super) fn fields(plans: &[Plan]) -> Value {
    let object = |plan: &Plan| json!({ "name": plan.name, "description": plan.description });
    plans.iter().map(object).collect()
}

pub(super) fn table(plans: &[Plan]) -> String {
    let width = plans.iter().map(|plan| plan.name.len()).max().unwrap_or(0);
    let line = |plan: &Plan| format!("\n  {:width$}  {}", plan.name, plan.description);
    format!("Twins:{}", plans.iter().map(line).collect::<String>())
}
