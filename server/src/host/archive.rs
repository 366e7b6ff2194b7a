//! Leads the pages of finished matches to their results and their replays.

use std::io::ErrorKind;
use std::sync::Arc;

use phalanx_protocol::{Dismissal, MatchId};

use super::{MatchState, Shared};
use crate::locked;
use crate::post_game::PostGameLobby;
use crate::web::{Archive, ReplayLoan};

impl Archive for Shared {
    fn lobby(&self, id: MatchId) -> Result<Arc<PostGameLobby>, Dismissal> {
        let entry = self.registry.get(id).ok_or(Dismissal::NoMatch)?;
        let mut open = locked(&entry.lobby);
        if let Some(lobby) = open.upgrade() {
            return Ok(lobby);
        }
        // The state is read first, since a match stores its post-game before it is finished.
        let may_yet_end = matches!(entry.lock().state, MatchState::Live | MatchState::Resuming);
        match PostGameLobby::open(entry.folder.post_game()) {
            Ok(lobby) => {
                let lobby = Arc::new(lobby);
                *open = Arc::downgrade(&lobby);
                Ok(lobby)
            }
            Err(error) if error.kind() != ErrorKind::NotFound => {
                tracing::warn!(%id, %error, "cannot read what a finished match has left its pages");
                Err(Dismissal::NoMatch)
            }
            Err(_) if may_yet_end => Err(Dismissal::Busy("the match is not over".to_owned())),
            Err(_) => Err(Dismissal::NoMatch),
        }
    }

    fn replay(&self, id: MatchId) -> Result<ReplayLoan, Dismissal> {
        let entry = self.registry.get(id).ok_or(Dismissal::NoMatch)?;
        let full = || Dismissal::Busy("it has no memory for a replay just now".to_owned());
        let reservation = self.memory.lend(entry.record.memory()).ok_or_else(full)?;
        Ok(ReplayLoan {
            path: entry.folder.journal(),
            memory: Box::new(reservation),
        })
    }
}
