//! Deletes finished matches, oldest first, when they are too old, too many or too large.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use phalanx_protocol::MatchId;

use super::folder::DataFolder;
use super::{MatchState, Shared};
use crate::ServerError;
use crate::periodic::PeriodicTask;

/// A look at 10,000 finished matches takes about a millisecond.
const PERIOD: Duration = Duration::from_secs(2);

pub(super) fn start(shared: &Arc<Shared>) -> Result<PeriodicTask, ServerError> {
    let shared = shared.clone();
    let mut leftovers = Leftovers::default();
    PeriodicTask::start("phalanx-retention", PERIOD, move || {
        leftovers.retry(&shared.data);
        sweep(&shared, &mut leftovers);
    })
}

/// Matches that are forgotten, and whose files could not be deleted. On Windows that is so while
/// anybody has one open, as for a download.
#[derive(Default)]
struct Leftovers(Vec<MatchId>);

impl Leftovers {
    fn delete(&mut self, data: &DataFolder, id: MatchId) {
        if let Err(error) = data.delete(id) {
            tracing::warn!(%id, %error, "cannot delete a finished match yet");
            self.0.push(id);
        }
    }

    fn retry(&mut self, data: &DataFolder) {
        self.0.retain(|&id| data.delete(id).is_err());
    }
}

fn sweep(shared: &Shared, leftovers: &mut Leftovers) {
    let settings = &shared.settings;
    let mut bytes = 0;
    let mut finished = 0;
    let mut deletable = Vec::new();
    for entry in shared.registry.all() {
        let size = settings.keep_bytes.map_or(0, |_| entry.bytes());
        bytes += size;
        let published = entry.lock();
        if let (MatchState::Finished, Some(closed)) = (&published.state, published.closed) {
            finished += 1;
            deletable.extend((!published.owed).then_some((closed, entry.id, size)));
        }
    }
    deletable.sort();

    let now = SystemTime::now();
    for (closed, id, size) in deletable {
        let age = now.duration_since(closed).unwrap_or_default();
        let limit = if settings.keep_for.is_some_and(|most| age >= most) {
            "keep_for"
        } else if settings.keep_bytes.is_some_and(|most| bytes > most) {
            "keep_bytes"
        } else if finished > settings.keep_matches {
            "keep_matches"
        } else {
            return;
        };
        tracing::info!(%id, limit, "retention deletes a finished match");
        shared.registry.forget(id);
        leftovers.delete(&shared.data, id);
        bytes -= size;
        finished -= 1;
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_match_that_cannot_be_deleted_at_first_is_deleted_later() {
        let root = tempfile::tempdir().unwrap();
        let id = MatchId(1);
        let (data, _lock) = DataFolder::open(root.path()).unwrap();
        // No folder can be moved onto one that holds something.
        let obstacle = data.draft_of(id).journal();
        for path in [&data.of(id).journal(), &obstacle] {
            fs::create_dir_all(path).unwrap();
        }
        let mut leftovers = Leftovers::default();
        leftovers.delete(&data, id);
        leftovers.retry(&data);
        assert_eq!(data.ids().unwrap(), [id]);
        fs::remove_dir_all(obstacle.parent().unwrap()).unwrap();
        leftovers.retry(&data);
        assert!(data.ids().unwrap().is_empty() && leftovers.0.is_empty());
    }
}
