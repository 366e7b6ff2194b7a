//! One player's seat in a match. It outlasts the connections that hold it.

use std::time::Duration;

use phalanx_protocol::{ForfeitCause, Name, Occupant, SeatView, Secret};
use phalanx_sim::{PlayerId, Tick};
use serde::{Deserialize, Serialize};

use super::Side;
use crate::chat_log::Listener;
use crate::log::Note;
use crate::output::Outputs;
use crate::{ClientId, MatchSettings};

#[derive(Default)]
pub(crate) struct Seat {
    pub(crate) player: PlayerId,
    pub(crate) note: SeatNote,
    pub(crate) client: Option<ClientId>,
    /// The ticks that others have played while the seat had no client.
    pub(crate) ticks_away: u32,
    /// Whether the match was resumed and the seat has had no client since. Its last note may then
    /// be missing.
    pub(crate) restored: bool,
    pub(super) ready: bool,
    /// Whether a change has yet to be announced.
    pub(super) changed: bool,
    /// Whether a turn has told the simulation of the seat's forfeit.
    pub(super) forfeit_sealed: bool,
    /// The tick of the turn with the seat's forfeit, once it has forfeited.
    pub(super) forfeit_tick: Tick,
    /// Whether spectators have been told of the forfeit, which waits for their delay.
    pub(super) is_forfeit_public: bool,
}

/// All of a seat that outlives the server and is not in the journal.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SeatNote {
    pub(crate) name: Name,
    pub(crate) team: u16,
    pub(crate) bot: Option<String>,
    pub(crate) holder: Option<Holder>,
    /// How many logins the seat has had.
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
    /// The secret of the token that it came in with. That stays valid for this login when somebody
    /// else's kick revokes the open invite.
    pub(crate) secret: Secret,
    /// Whether the seat was entered by the open invite, which a kick must then revoke too.
    pub(crate) by_open_invite: bool,
}

impl Seat {
    pub(super) fn new(player: PlayerId, team: u16, settings: &MatchSettings) -> Self {
        let is_out = settings.out.contains(&player.0);
        Self {
            player,
            note: SeatNote {
                name: settings.names.get(&player.0).cloned().unwrap_or_default(),
                team,
                barred: is_out,
                forfeited: is_out,
                pause_left: settings.pause_budget,
                ..SeatNote::default()
            },
            forfeit_sealed: is_out,
            is_forfeit_public: is_out,
            ..Self::default()
        }
    }

    /// Changes the seat's note. If it then differs, it is stored and will be announced.
    pub(super) fn amend(&mut self, out: &Outputs, change: impl FnOnce(&mut SeatNote)) {
        let before = self.note.clone();
        change(&mut self.note);
        if self.note != before {
            self.changed = true;
            out.note(&Note::Seat(self.player.0, self.note.clone()));
        }
    }

    pub(crate) fn view(&self) -> SeatView {
        let note = &self.note;
        let unnamed = self.note.name.as_str().is_empty();
        let bot_name = note.bot.as_deref().filter(|_| unnamed);
        let name = bot_name.map_or(note.name.clone(), |bot| Name::new(bot).unwrap_or_default());
        let occupant = match (&note.bot, &note.holder) {
            (Some(_), _) => Occupant::Bot,
            (None, Some(_)) => Occupant::Client,
            (None, None) => Occupant::Vacant,
        };
        let mut view = SeatView::new(self.player, name, note.team, occupant);
        view.connected = self.client.is_some();
        view.ready = self.is_ready();
        view.forfeited = note.forfeited;
        view
    }

    pub(crate) fn view_for(&self, side: Side) -> SeatView {
        let mut view = self.view();
        view.forfeited &= side == Side::Players || self.is_forfeit_public;
        view
    }

    pub(crate) fn listener(&self) -> Listener {
        Listener::Player {
            player: self.player,
            since: self.note.first_tenure,
        }
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.ready || self.note.bot.is_some()
    }

    /// Whether the seat is for a client, and still in the match.
    pub(crate) fn is_in_play(&self) -> bool {
        self.note.bot.is_none() && !self.note.forfeited
    }

    /// Whether its client is gone without meaning to be.
    pub(crate) fn is_missed(&self) -> bool {
        self.is_in_play() && self.client.is_none() && self.note.holder.is_some() && !self.note.left
    }

    /// Whether the seat has forfeited, and no turn has told the simulation yet.
    pub(crate) fn has_unsealed_forfeit(&self) -> bool {
        self.note.forfeited && !self.forfeit_sealed
    }
}
