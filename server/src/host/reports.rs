//! A match's desync reports on the disk, of which nobody can crowd out another's.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};

use serde_json::Value;

use super::folder::MatchFolder;
use crate::disk::create_private;

/// The reports that are kept of each seat, enough to find a cause in. Later ones are only counted.
const PER_SEAT: usize = 10;

/// The reports that are kept of all spectators together.
const OF_SPECTATORS: usize = 20;

/// Counts the reports that have been stored, also before a restart.
pub(super) struct Reports {
    last_number: u32,
    /// The counts by seat, with `None` for the spectators.
    counts: BTreeMap<Option<u64>, usize>,
}

impl Reports {
    pub(super) fn of(folder: &MatchFolder) -> Self {
        let mut counts = BTreeMap::new();
        for report in read(folder) {
            *counts.entry(report["player"].as_u64()).or_default() += 1;
        }
        Self {
            last_number: folder.report_numbers().pop().unwrap_or(0),
            counts,
        }
    }

    /// Stores a report. It does not wait for the disk, since the match's thread calls it.
    pub(super) fn add(&mut self, folder: &MatchFolder, report: &Value) -> io::Result<()> {
        let seat = report["player"].as_u64();
        let count = self.counts.entry(seat).or_default();
        if *count < seat.map_or(OF_SPECTATORS, |_| PER_SEAT) {
            let number = self.last_number.saturating_add(1);
            create_private(&folder.report(number))?
                .write_all(format!("{report:#}\n").as_bytes())?;
            self.last_number = number;
            *count += 1;
        }
        Ok(())
    }
}

/// A match's reports, oldest first. One that is half written is left out.
pub(super) fn read(folder: &MatchFolder) -> Vec<Value> {
    let read = |number| serde_json::from_slice(&fs::read(folder.report(number)).ok()?).ok();
    let numbers = folder.report_numbers();
    numbers.into_iter().filter_map(read).collect()
}

#[cfg(test)]
mod tests {
    use phalanx_protocol::MatchId;
    use serde_json::json;

    use super::super::folder::DataFolder;
    use super::*;

    #[test]
    fn each_seat_keeps_its_first_reports_whatever_others_do_and_across_a_restart() {
        let root = tempfile::tempdir().unwrap();
        let folder = DataFolder::open(root.path()).unwrap().0.of(MatchId(1));
        fs::create_dir(folder.journal().parent().unwrap()).unwrap();
        let report = |player: Option<u16>, tick: usize| json!({ "player": player, "tick": tick });
        for player in [None, Some(0), None, Some(0), Some(1)] {
            let mut reports = Reports::of(&folder);
            (0..50).for_each(|tick| reports.add(&folder, &report(player, tick)).unwrap());
        }
        let kept = [
            (None, OF_SPECTATORS),
            (Some(0), PER_SEAT),
            (Some(1), PER_SEAT),
        ];
        let first = |(player, count)| (0..count).map(move |tick| report(player, tick));
        assert_eq!(
            read(&folder),
            Vec::from_iter(kept.into_iter().flat_map(first))
        );
    }
}
