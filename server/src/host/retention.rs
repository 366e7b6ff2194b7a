//! Deletes finished matches, oldest first, when they are too old, too many or too large.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::chore::Chore;
use super::{MatchState, Shared};
use crate::ServerError;

/// A look at 10,000 finished matches takes about a millisecond.
const PERIOD: Duration = Duration::from_secs(2);

pub(super) fn start(shared: &Arc<Shared>) -> Result<Chore, ServerError> {
    let shared = shared.clone();
    Chore::start("phalanx-retention", PERIOD, move || sweep(&shared))
}

fn sweep(shared: &Shared) {
    let settings = &shared.settings;
    let (mut bytes, mut finished, mut spare) = (0, 0, Vec::new());
    for entry in shared.registry.all() {
        let size = settings.keep_bytes.map_or(0, |_| entry.bytes());
        bytes += size;
        let view = entry.view();
        if let (MatchState::Finished, Some(closed)) = (&view.state, view.closed) {
            finished += 1;
            spare.extend((!view.owed).then_some((closed, entry.id, size)));
        }
    }
    spare.sort();

    let now = SystemTime::now();
    for (closed, id, size) in spare {
        let age = now.duration_since(closed).unwrap_or_default();
        if finished <= settings.keep_matches
            && settings.keep_for.is_none_or(|most| age < most)
            && settings.keep_bytes.is_none_or(|most| bytes <= most)
        {
            return;
        }
        // Even if its files stay: the next start finds them, and the log is not filled till then.
        shared.registry.forget(id);
        match shared.data.delete(id) {
            Ok(()) => tracing::debug!(%id, "deleted a finished match"),
            Err(error) => tracing::warn!(%id, %error, "cannot delete a finished match"),
        }
        (bytes, finished) = (bytes - size, finished - 1);
    }
}
