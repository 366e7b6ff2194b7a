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

/// The keys, as an error lists them.
const KEYS: &str = "diagnostics.every, diagnostics.slow_ms, index.classes, index.staggered, \
    index.update, index.headroom, index.threshold, index.cell_ratio, sleep, parallel_from";

fn update(value: &str) -> Option<Update> {
    match value {
        "auto" => Some(Update::Auto),
        "rebuild" => Some(Update::Rebuild),
        "incremental" => Some(Update::Incremental),
        _ => None,
    }
}

fn classes(value: &str) -> Option<Vec<Fx>> {
    let radius = |text: &str| within(text.trim(), Body::SMALLEST, Body::LARGEST);
    let radii: Vec<Fx> = value.split(',').map(radius).collect::<Option<_>>()?;
    (radii.len() <= CLASSES).then_some(radii)
}

fn within<T: FromStr + PartialOrd>(value: &str, low: T, high: T) -> Option<T> {
    let value = value.parse().ok()?;
    (low..=high).contains(&value).then_some(value)
}

impl Tuning {
    /// Changes one setting.
    ///
    /// # Errors
    /// If the key is unknown or the value doesn't suit it.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), TuningError> {
        let must_be = |expected| TuningError(format!("{key} is {value:?}, but must be {expected}"));
        let number =
            |low, high, expected| within(value, low, high).ok_or_else(|| must_be(expected));
        let flag = || value.parse().map_err(|_| must_be("true or false"));
        match key {
            "diagnostics.every" => {
                self.diagnostics_every = number(1, u32::MAX, "a number of ticks")?
            }
            "diagnostics.slow_ms" => {
                let millis = value.parse().map_err(|_| must_be("whole milliseconds"))?;
                self.slow = Some(Duration::from_millis(millis));
            }
            "index.classes" => {
                let expected = "up to 16 radii, such as 0.5,4,30";
                self.classes = classes(value).ok_or_else(|| must_be(expected))?;
            }
            "index.staggered" => self.staggered = flag()?,
            "index.update" => {
                let expected = "auto, rebuild or incremental";
                self.update = update(value).ok_or_else(|| must_be(expected))?;
            }
            "index.headroom" => self.headroom = number(0, 400, "a percentage up to 400")?,
            "index.threshold" => self.threshold = number(0, 100, "a percentage up to 100")?,
            "index.cell_ratio" => self.cell_ratio = number(2, 256, "from 2 to 256")?,
            "sleep" => self.sleep = flag()?,
            "parallel_from" => self.parallel_from = number(0, u32::MAX, "a number of entities")?,
            _ => {
                let message = format!("there is no setting {key:?}; there are {KEYS}");
                return Err(TuningError(message));
            }
        }
        Ok(())
    }
}
