//! Reads how full each unit's bar is. State changes only with a tick, so the frames between reuse that.

use phalanx_embed::{EmbeddedMatch, ErrorKind, Pose};

use crate::Result;

/// The share of a unit that lacks the component.
const NO_SHARE: f32 = -1.0;

/// A layer's properties that say which number is shown, and out of how much.
#[derive(Default, PartialEq)]
pub(super) struct ShareSource {
    pub component: String,
    pub field: String,
    pub full_field: String,
    pub full_number: f64,
}

#[derive(Default)]
pub(super) struct Shares {
    source: ShareSource,
    /// The hash of the world that they were read from.
    hash: Option<u64>,
    ids: Vec<u64>,
    shares: Vec<f32>,
}

impl Shares {
    /// One share for each of the poses.
    pub fn of(
        &mut self,
        embedded: &EmbeddedMatch,
        poses: &[Pose],
        source: ShareSource,
    ) -> Result<&[f32]> {
        let ids = || poses.iter().map(|pose| pose.id);
        if source.component.is_empty() {
            self.hash = None;
            self.shares.clear();
            self.shares.resize(poses.len(), NO_SHARE);
        } else if self.hash != embedded.hash()
            || self.source != source
            || !ids().eq(self.ids.iter().copied())
        {
            let ids = Vec::from_iter(ids());
            let shares = match source.read(embedded, poses, &ids) {
                // A failed match and a replay of older rules still have poses, but no state.
                Err(error) if error.kind == ErrorKind::NotNow => vec![NO_SHARE; ids.len()],
                outcome => outcome?,
            };
            *self = Self {
                source,
                hash: embedded.hash(),
                ids,
                shares,
            };
        }
        Ok(&self.shares)
    }
}

impl ShareSource {
    fn read(&self, embedded: &EmbeddedMatch, poses: &[Pose], ids: &[u64]) -> Result<Vec<f32>> {
        let numbers = embedded.numbers(ids, &self.component, &self.field)?;
        let fulls = self.fulls(embedded, poses, ids)?;
        let shares = numbers
            .iter()
            .zip(fulls)
            .map(|(number, full)| number / full);
        let shares = shares.map(|it| if it.is_finite() { it as f32 } else { NO_SHARE });
        Ok(shares.collect())
    }

    fn fulls(&self, embedded: &EmbeddedMatch, poses: &[Pose], ids: &[u64]) -> Result<Vec<f64>> {
        if !self.full_field.is_empty() {
            return embedded.numbers(ids, &self.component, &self.full_field);
        }
        if self.full_number != 0.0 {
            return Ok(vec![self.full_number; ids.len()]);
        }
        let kinds = embedded.scene()?["rules"]["kinds"].as_array();
        let kinds = kinds.filter(|_| self.component == "health").into_iter();
        let healths = Vec::from_iter(kinds.flatten().map(|kind| kind["health"].as_f64()));
        let health_of = |pose: &Pose| healths.get(usize::from(pose.kind)).copied().flatten();
        Ok(Vec::from_iter(
            poses.iter().map(|pose| health_of(pose).unwrap_or(1.0)),
        ))
    }
}
