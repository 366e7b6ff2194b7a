//! Which twins there are. Each differs from the first in one way, so that a finding points to a cause.

use std::num::NonZero;
use std::thread;

use phalanx_sim::{Kernel, Runtime, Tuning};

use super::{SynctestError, SynctestSettings};

/// Even on a small machine, work should pass through several threads.
const FEWEST_THREADS: usize = 4;

/// The tuning keys that are varied. The reference has the first value, unless the settings say otherwise.
const VARIED_KEYS: [(&str, &[&str]); 3] = [
    ("index.staggered", &["false", "true"]),
    ("index.update", &["auto", "rebuild", "incremental"]),
    ("sleep", &["true", "false"]),
];

/// How a twin differs from the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Variation {
    Reference,
    /// It differs in nothing. Without it, a fault that strikes every twin would be blamed on the
    /// next twin's variation.
    Repeat,
    Threads,
    /// It has another kernel, or another value of a tuning key.
    Engine,
    Restored,
}

/// One way of playing the match.
#[derive(Clone, Debug)]
pub struct Twin {
    /// Its name in findings, such as `threads` or `sleep=false`.
    pub name: String,
    /// How it differs from the reference, in words.
    pub description: String,
    pub(super) variation: Variation,
    pub(super) runtime: Runtime,
}

impl Twin {
    /// All twins of a test, with the reference first.
    pub(super) fn all(settings: &SynctestSettings) -> Result<Vec<Self>, SynctestError> {
        let mut twins = Vec::new();
        let mut add = |variation, name: &str, description: &str, runtime| {
            twins.push(Self {
                name: name.to_owned(),
                description: description.to_owned(),
                variation,
                runtime,
            });
        };
        let base = settings.runtime(1, settings.kernel, None)?;
        let keys =
            VARIED_KEYS.map(|(key, values)| format!("{key}={}", settings.value(key, values)));
        let usual = format!("1 thread, kernel {}, {}", base.kernel(), keys.join(", "));
        add(Variation::Reference, "reference", &usual, base.clone());
        add(Variation::Repeat, "repeat", "the same again", base.clone());

        let threads = settings.threads.unwrap_or(cores().max(FEWEST_THREADS));
        if threads > 1 {
            let runtime =
                settings.runtime(threads, settings.kernel, Some(("parallel_from", "0")))?;
            let description = format!("{threads} other threads, however small the world");
            add(Variation::Threads, "threads", &description, runtime);
        }
        for kernel in Kernel::available().filter(|&kernel| kernel != base.kernel()) {
            let name = format!("kernel={kernel}");
            let runtime = settings.runtime(1, kernel, None)?;
            add(Variation::Engine, &name, "another vector kernel", runtime);
        }
        for (key, values) in VARIED_KEYS {
            let usual = settings.value(key, values);
            for value in values.iter().filter(|&&value| value != usual) {
                let name = format!("{key}={value}");
                let runtime = settings.runtime(1, settings.kernel, Some((key, value)))?;
                add(Variation::Engine, &name, "another tuning", runtime);
            }
        }
        let description = "restored from its snapshot on a new thread, before every step";
        add(Variation::Restored, "restored", description, base);
        Ok(twins)
    }
}

impl SynctestSettings {
    /// The reference's value of a varied key.
    fn value<'a>(&'a self, key: &str, values: &[&'a str]) -> &'a str {
        let given = self.tuning.iter().rfind(|(given, _)| given == key);
        given.map_or(values[0], |(_, value)| value)
    }

    fn runtime(
        &self,
        threads: usize,
        kernel: Kernel,
        change: Option<(&str, &str)>,
    ) -> Result<Runtime, SynctestError> {
        let usual = VARIED_KEYS.map(|(key, values)| (key, values[0]));
        let given = self.tuning.iter().map(|(key, value)| (&**key, &**value));
        let mut tuning = Tuning::default();
        for (key, value) in usual.into_iter().chain(given).chain(change) {
            tuning.set(key, value)?;
        }
        Ok(Runtime::new(threads, kernel, tuning)?)
    }
}

pub(super) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}
