//! The recent lines of a match's chat, and who may hear each of them.

use std::collections::VecDeque;

use phalanx_protocol::{Audience, ChatLine};
use phalanx_sim::{PlayerId, Tick};
use serde::{Deserialize, Serialize};

use crate::limits::CHAT_LOG_LINES;

/// The recent lines. Players' and spectators' are counted apart, so that neither crowds the other out.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ChatLog(VecDeque<Logged>);

/// A line of the log.
#[derive(Clone, Serialize, Deserialize)]
pub struct Logged {
    /// What was said.
    pub line: ChatLine,
    /// For a line to a team: each of its seats then, and the tenure that it had.
    pub team: Vec<(PlayerId, u32)>,
}

/// Somebody who hears chat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Listener {
    /// The holder of a seat.
    Player {
        /// The seat.
        player: PlayerId,
        /// In the lobby a seat can pass to a stranger, who hears no team's line from before this.
        since: u32,
    },
    /// A spectator, who hears what players said up to this tick.
    Spectator(Tick),
}

impl Listener {
    /// The seat, unless this is a spectator.
    pub fn player(self) -> Option<PlayerId> {
        match self {
            Self::Player { player, .. } => Some(player),
            Self::Spectator(_) => None,
        }
    }

    /// Whether the line is meant for this listener.
    pub fn hears(self, logged: &Logged) -> bool {
        let chat = &logged.line.chat;
        match (self, chat.audience) {
            (Self::Player { .. }, Audience::All) => true,
            (Self::Player { player, since }, Audience::Team) => {
                let was_there = |&(seat, tenure): &_| seat == player && tenure >= since;
                logged.team.iter().any(was_there)
            }
            (Self::Spectator(visible), Audience::All) => chat.tick <= visible,
            (Self::Spectator(_), Audience::Spectators) => true,
            _ => false,
        }
    }
}

impl ChatLog {
    /// Adds a line, and drops the oldest of its kind if the log is full.
    pub fn push(&mut self, logged: Logged) {
        let is_of_a_player = logged.line.chat.player.is_some();
        let is_alike = |other: &Logged| other.line.chat.player.is_some() == is_of_a_player;
        if self.0.iter().filter(|other| is_alike(other)).count() >= CHAT_LOG_LINES
            && let Some(oldest) = self.0.iter().position(is_alike)
        {
            self.0.remove(oldest);
        }
        self.0.push_back(logged);
    }

    /// Whether this speaker has said a line with this id.
    pub fn has(&self, player: Option<PlayerId>, id: u64) -> bool {
        let mut lines = self.0.iter().map(|logged| &logged.line);
        lines.any(|line| line.id == id && line.chat.player == player)
    }

    /// The lines that `listener` may hear, oldest first.
    pub fn heard_by(&self, listener: Listener) -> Vec<ChatLine> {
        let heard = self.0.iter().filter(|logged| listener.hears(logged));
        heard.map(|logged| logged.line.clone()).collect()
    }
}
