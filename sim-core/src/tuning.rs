//! Settings that trade speed and memory. None of them changes a hash.

use std::str::FromStr;
use std::time::Duration;

use crate::{Body, Fx};

/// The most size classes that can be given.
const CLASSES: usize = 16;

/// How the spatial index follows units that change cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Update {
    Auto,
    Rebuild,
    Incremental,
}

/// Settings by key, as `--set KEY=VALUE` gives them. `docs/architecture.md` lists the keys.
///
/// ```
/// let mut tuning = phalanx_sim::Tuning::default();
/// tuning.set("index.update", "rebuild")?;
/// assert!(tuning.set("sleep", "sometimes").is_err());
/// # Ok::<(), phalanx_sim::TuningError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tuning {
    pub(crate) staggered: bool,
    pub(crate) update: Update,
    /// Spare room in a cell, in percent of its contents.
    pub(crate) headroom: u32,
    /// `auto` rebuilds a region when more than this percentage of it changes cell.
    pub(crate) threshold: u32,
    /// A cell's side over the largest radius in it.
    pub(crate) cell_ratio: u32,
    /// The largest radius of each size class. If there are none, the kinds' radii are taken.
    pub(crate) classes: Vec<Fx>,
    pub(crate) sleep: bool,
    /// A world with fewer entities stays on the caller's thread.
    pub(crate) parallel_from: u32,
    pub(crate) diagnostics_every: u32,
    /// A longer phase is logged. The default is the length of a tick.
    pub(crate) slow: Option<Duration>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            staggered: false,
            update: Update::Auto,
            headroom: 20,
            threshold: 25,
            cell_ratio: 16,
            classes: Vec::new(),
            sleep: true,
            parallel_from: 1500,
            diagnostics_every: 100,
            slow: None,
        }
    }
}

/// A key or value that [`Tuning::set`] doesn't know.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TuningError(String);

/// A key, what its values look like, and how to set it.
type Setting = (
    &'static str,
    &'static str,
    fn(&mut Tuning, &str) -> Option<()>,
);

const SETTINGS: &[Setting] = &[
    ("diagnostics.every", "a number of ticks", |t, v| {
        within(v, 1, u32::MAX).map(|v| t.diagnostics_every = v)
    }),
    ("diagnostics.slow_ms", "whole milliseconds", |t, v| {
        v.parse()
            .ok()
            .map(|v| t.slow = Some(Duration::from_millis(v)))
    }),
    (
        "index.classes",
        "up to 16 radii, such as 0.5,4,30",
        |t, v| classes(v).map(|v| t.classes = v),
    ),
    ("index.staggered", "true or false", |t, v| {
        v.parse().ok().map(|v| t.staggered = v)
    }),
    ("index.update", "auto, rebuild or incremental", |t, v| {
        update(v).map(|v| t.update = v)
    }),
    ("index.headroom", "a percentage up to 400", |t, v| {
        within(v, 0, 400).map(|v| t.headroom = v)
    }),
    ("index.threshold", "a percentage up to 100", |t, v| {
        within(v, 0, 100).map(|v| t.threshold = v)
    }),
    ("index.cell_ratio", "from 2 to 256", |t, v| {
        within(v, 2, 256).map(|v| t.cell_ratio = v)
    }),
    ("sleep", "true or false", |t, v| {
        v.parse().ok().map(|v| t.sleep = v)
    }),
    ("parallel_from", "a number of entities", |t, v| {
        v.parse().ok().map(|v| t.parallel_from = v)
    }),
];

fn update(value: &str) -> Option<Update> {
    match value {
        "auto" => Some(Update::Auto),
        "rebuild" => Some(Update::Rebuild),
        "incremental" => Some(Update::Incremental),
        _ => None,
    }
}

fn classes(value: &str) -> Option<Vec<Fx>> {
    let radii = value
        .split(',')
        .map(|radius| within(radius.trim(), Body::SMALLEST, Body::LARGEST));
    radii
        .collect::<Option<Vec<Fx>>>()
        .filter(|radii| radii.len() <= CLASSES)
}

fn within<T: FromStr + PartialOrd>(value: &str, low: T, high: T) -> Option<T> {
    value
        .parse()
        .ok()
        .filter(|value| (low..=high).contains(value))
}

impl Tuning {
    /// Changes one setting.
    ///
    /// # Errors
    /// If the key is unknown or the value doesn't suit it.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), TuningError> {
        let Some((_, expected, set)) = SETTINGS.iter().find(|setting| setting.0 == key) else {
            let keys: Vec<_> = SETTINGS.iter().map(|setting| setting.0).collect();
            return Err(TuningError(format!(
                "there is no setting {key:?}; there are {}",
                keys.join(", ")
            )));
        };
        set(self, value)
            .ok_or_else(|| TuningError(format!("{key} is {value:?}, but must be {expected}")))
    }
}
