//! The report of what a migration left behind.

use std::collections::BTreeMap;
use std::fmt;

use super::error::Source;

/// Stored values for which today's game has no place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// The type that had the field, such as `Health`. For a whole [part](crate::schema::Part) it is
    /// the sort, such as `component`.
    pub holder: String,
    /// The name of the field or the part.
    pub name: String,
    /// How many values there were.
    pub count: u64,
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.count == 1 { "" } else { "s" };
        let Self {
            holder,
            name,
            count,
        } = self;
        write!(f, "{holder} {name:?}: {count} value{plural}")
    }
}

/// The holder and the name of something that is dropped.
pub(super) type Loss = (String, String);

/// Counts by source, so that reading a setup or a snapshot again counts nothing twice.
#[derive(Debug, Default)]
pub(super) struct Report {
    counts: BTreeMap<(Source, Loss), u64>,
    pub dropped: Vec<Dropped>,
}

impl Report {
    /// Takes what one reading lost. Orders add up; a setup or a snapshot replaces the last.
    pub fn record(&mut self, source: Source, losses: Vec<(Loss, u64)>) {
        if source != Source::Order {
            self.counts.retain(|(from, _), _| *from != source);
        }
        for (loss, count) in losses {
            *self.counts.entry((source, loss)).or_default() += count;
        }
        let mut totals: BTreeMap<&Loss, u64> = BTreeMap::new();
        for ((_, loss), count) in &self.counts {
            *totals.entry(loss).or_default() += count;
        }
        let dropped = totals.into_iter().map(|((holder, name), count)| Dropped {
            holder: holder.clone(),
            name: name.clone(),
            count,
        });
        self.dropped = dropped.collect();
    }
}
