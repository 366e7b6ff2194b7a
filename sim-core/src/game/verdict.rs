//! How a game says that its match is decided, or that a player is out of it.

use serde::{Deserialize, Serialize};

use crate::{PlayerId, State, World};

/// The result of a match.
#[derive(Clone, Debug, PartialEq, Eq, State, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Who won, in ascending order. Nobody, in a draw.
    pub winners: Vec<PlayerId>,
    /// What decided it, in a word of the game's own, such as `elimination`.
    pub reason: String,
    /// Each player's score. It is empty in a game that keeps no score.
    pub scores: Vec<u64>,
}

impl Verdict {
    /// A result without scores.
    pub fn new(winners: impl IntoIterator<Item = PlayerId>, reason: &str) -> Self {
        let mut winners: Vec<PlayerId> = winners.into_iter().collect();
        winners.sort_unstable();
        winners.dedup();
        Self {
            winners,
            reason: reason.into(),
            scores: Vec::new(),
        }
    }

    /// With a score for each player.
    #[must_use]
    pub fn with_scores(mut self, scores: impl IntoIterator<Item = u64>) -> Self {
        self.scores = scores.into_iter().collect();
        self
    }
}

impl World {
    /// The result, once the game has one. A server or an offline run ends the match on that tick.
    pub fn verdict(&self) -> Option<Verdict> {
        self.game().0.verdict.as_ref()?(&self.view())
    }

    /// Whether the game [says](crate::GameBuilder::is_out) that `player` is out of the match.
    pub fn is_out(&self, player: PlayerId) -> bool {
        let is_out = self.game().0.is_out.as_ref();
        is_out.is_some_and(|is_out| is_out(&self.view(), player))
    }
}
