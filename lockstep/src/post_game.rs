//! What the clients of a finished match may come back for.

use phalanx_protocol::{End, Forfeit, Hello, SeatView, Secret};
use phalanx_sim::Tick;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::chat_log::{ChatLog, Listener};
use crate::core::Core;

/// The result and the chat of a finished match.
///
/// It is stored beside the replay, and holds no secret that admits anybody.
#[derive(Serialize, Deserialize)]
pub struct PostGame {
    /// How it ended.
    pub end: End,
    /// Who forfeited, and why.
    pub forfeits: Vec<Forfeit>,
    /// The seats, as they were at the end.
    pub seats: Vec<SeatView>,
    /// Its ticks in a second.
    pub tick_rate: u16,
    /// How many spectators may be there at a time.
    pub spectators: u16,
    /// Who may come back, by the [digest] of what each shows.
    guests: Vec<(String, Listener)>,
    /// What has been said, also since the end.
    pub chat: ChatLog,
}

impl PostGame {
    /// Gives `None` until the match has ended.
    pub(crate) fn of(core: &Core, chat: &ChatLog) -> Option<Self> {
        let end = core.lifecycle.end.clone()?;
        let roster = &core.roster;
        let tokens = roster.tokens();
        let mut guests = Vec::new();
        if core.settings.spectators > 0 {
            let listener = Listener::Spectator(Tick(u32::MAX));
            guests.push((digest(tokens.spectator.secret, None), listener));
        }
        for (seat, token) in roster.seats().zip(tokens.seats) {
            if let Some(token) = token {
                guests.push((digest(token.secret, None), seat.listener()));
            }
            if let Some(holder) = seat.note.holder {
                guests.push((digest(holder.secret, Some(holder.login)), seat.listener()));
            }
        }
        Some(Self {
            end,
            forfeits: roster.forfeits(),
            seats: roster.seats().map(|seat| seat.view()).collect(),
            tick_rate: core.world().setup().tick_rate,
            spectators: core.settings.spectators,
            guests,
            chat: chat.clone(),
        })
    }

    /// Who says this `hello`, if it shows a token of the match.
    pub fn listener(&self, hello: &Hello) -> Option<Listener> {
        let shown = [None, Some(hello.login)].map(|login| digest(hello.token.secret, login));
        let guest = self.guests.iter().find(|(own, _)| shown.contains(own));
        guest.map(|&(_, listener)| listener)
    }
}

/// The digest of a token's secret, and for the open invite also of the login that came in by it.
fn digest(secret: Secret, login: Option<Secret>) -> String {
    let mut hasher = Sha256::new_with_prefix(secret.0);
    login.inspect(|login| hasher.update(login.0));
    hex::encode(hasher.finalize())
}
