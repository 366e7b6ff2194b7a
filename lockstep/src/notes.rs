//! What a match must remember besides its journal, and what no replay may hold: a JSON line each.

use std::time::Duration;

use phalanx_protocol::{ForfeitCause, MatchId, Name, Secret};
use phalanx_sim::{PlayerId, Tick};
use serde::{Deserialize, Serialize};

use crate::chat_log::Logged;
use crate::counts::Totals;
use crate::keys::Generations;
use crate::squads::{IdsNote, SquadNote};
use crate::{Match, MatchSecrets, MatchSettings, Store};

/// The version of the notes' form.
pub(crate) const VERSION: u32 = 1;

/// A later note replaces an earlier one about the same thing.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Note {
    Opened {
        version: u32,
        id: MatchId,
        #[serde(with = "hex")]
        key: [u8; 32],
        settings: MatchSettings,
    },
    Seat(u16, SeatNote),
    Generations(Generations),
    Started,
    /// Whether the operator has paused the match.
    Held(bool),
    /// The player whose pause lasts, and how much of it is left.
    Paused(Option<(u16, Duration)>),
    Totals(Totals),
    /// The clients have the receipts from all turns up to this tick.
    Answered(Tick),
    /// A player's line of chat.
    Chat(Logged),
    Ids(PlayerId, IdsNote),
    Squad(PlayerId, SquadNote),
}

/// All of a seat that outlives the server and is not in the journal.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SeatNote {
    pub(crate) name: Name,
    pub(crate) team: u16,
    pub(crate) bot: Option<String>,
    pub(crate) holder: Option<Holder>,
    /// How many logins it has had.
    pub(crate) tenure: u32,
    /// The tenure with which its player came. Those before it were of others, in the lobby.
    #[serde(default)]
    pub(crate) first_tenure: u32,
    /// How often its token has been revoked.
    pub(crate) generation: u32,
    /// Whether it was out before the start or kicked after it, and so has no token.
    pub(crate) barred: bool,
    pub(crate) forfeited: bool,
    /// Why it forfeited, unless the game had put its player out before.
    #[serde(default)]
    pub(crate) forfeit_cause: Option<ForfeitCause>,
    /// Whether its last client went away on purpose.
    pub(crate) left: bool,
    pub(crate) pause_left: Duration,
}

/// The login that has a seat.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Holder {
    pub(crate) login: Secret,
    /// What it came in with. That stays valid for it when somebody else's kick revokes the open invite.
    pub(crate) secret: Secret,
    /// Whether the seat was entered by the open invite, which a kick must then revoke too.
    pub(crate) by_open_invite: bool,
}

impl Note {
    pub(crate) fn opened(draw: &MatchSecrets, settings: &MatchSettings) -> Self {
        Self::Opened {
            version: VERSION,
            id: draw.id,
            key: draw.key,
            settings: settings.clone(),
        }
    }

    /// The whole lines of `bytes`, and their length. A line that is no note gives its number.
    pub(crate) fn read_all(bytes: &[u8]) -> Result<(Vec<Self>, u64), usize> {
        let whole = bytes.iter().rposition(|&byte| byte == b'\n');
        let whole = &bytes[..whole.map_or(0, |last| last + 1)];
        let lines = (1..).zip(whole.split_inclusive(|&byte| byte == b'\n'));
        // The parser's own error may quote a secret.
        let notes = lines.map(|(number, line)| serde_json::from_slice(line).map_err(|_| number));
        Ok((notes.collect::<Result<_, usize>>()?, whole.len() as u64))
    }
}

impl Match {
    pub(crate) fn note(&mut self, note: &Note) {
        let mut line = serde_json::to_vec(note).expect("a note is plain data");
        line.push(b'\n');
        self.store(Store::Note(line));
    }

    /// Changes what is noted of a seat, and stores and announces that if it is news.
    pub(crate) fn amend(&mut self, seat: usize, change: impl FnOnce(&mut SeatNote)) {
        let place = &mut self.seats[seat];
        let before = place.note.clone();
        change(&mut place.note);
        if place.note != before {
            place.changed = true;
            let note = Note::Seat(place.player.0, place.note.clone());
            self.note(&note);
        }
    }
}
