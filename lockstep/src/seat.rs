//! One player's place in a match. It outlasts the connections that hold it.

use std::sync::Arc;

use phalanx_protocol::{Entry, Happening, Name, Occupant, SeatView};
use phalanx_sim::view::Viewpoint;
use phalanx_sim::{Bot, Game, PlayerId, Tick, World};

use crate::chat_log::Listener;
use crate::notes::SeatNote;
use crate::orders::Orders;
use crate::squads::SeatSquads;
use crate::throttle::Throttles;
use crate::views::Side;
use crate::{ClientId, CommandError, MatchSettings};

pub(crate) struct Seat {
    pub(crate) player: PlayerId,
    /// Change it through [`Match::amend`](super::Match::amend).
    pub(crate) note: SeatNote,
    pub(crate) client: Option<ClientId>,
    pub(crate) bot: Option<Box<dyn Bot>>,
    pub(crate) ready: bool,
    /// Whether its view has yet to be announced.
    pub(crate) changed: bool,
    /// Whether a turn has told the simulation of its forfeit.
    pub(crate) forfeit_sealed: bool,
    /// The tick of that turn, once it has forfeited.
    pub(crate) forfeit_tick: Tick,
    /// Whether spectators have been told of its forfeit, which waits for their delay.
    pub(crate) is_forfeit_public: bool,
    /// Whether it was resumed and has had no client since, so that its last note may be missing.
    pub(crate) restored: bool,
    /// The ticks that others have played while it was away.
    pub(crate) away: u32,
    pub(crate) orders: Orders,
    pub(crate) throttles: Throttles,
    pub(crate) agreed: Option<Tick>,
    pub(crate) desyncs: u32,
    pub(crate) last_desync: Option<Tick>,
    /// Whether its last desync got its client dropped.
    pub(crate) diverges: bool,
    /// Its thin clients' ids, which outlast their connections.
    pub(crate) viewpoint: Option<Arc<Viewpoint>>,
    pub(crate) squads: SeatSquads,
    /// The events of its last step, for a client that has lost that view.
    pub(crate) step_events: Option<(Tick, Vec<Happening>)>,
    /// The last tick from which it has asked for a step.
    pub(crate) asked: Option<Tick>,
    /// Whether it was away when a step's time ran out, and has not been back.
    pub(crate) is_passed_over: bool,
}

impl Seat {
    pub(crate) fn new(player: PlayerId, team: u16, settings: &MatchSettings) -> Self {
        let is_out = settings.out.contains(&player.0);
        Self {
            player,
            note: SeatNote {
                name: settings.names.get(&player.0).cloned().unwrap_or_default(),
                team,
                bot: None,
                holder: None,
                tenure: 0,
                first_tenure: 0,
                generation: 0,
                barred: is_out,
                forfeited: is_out,
                forfeit_cause: None,
                left: false,
                pause_left: settings.pause_budget,
            },
            client: None,
            bot: None,
            ready: false,
            changed: false,
            forfeit_sealed: is_out,
            forfeit_tick: Tick(0),
            is_forfeit_public: is_out,
            restored: false,
            away: 0,
            orders: Orders::default(),
            throttles: Throttles::default(),
            agreed: None,
            desyncs: 0,
            last_desync: None,
            diverges: false,
            viewpoint: None,
            squads: SeatSquads::default(),
            step_events: None,
            asked: None,
            is_passed_over: false,
        }
    }

    pub(crate) fn give_to_bot(&mut self, game: &Game, name: &str) -> Result<(), CommandError> {
        let bot = game.bot(name, self.player);
        self.bot = Some(bot.ok_or_else(|| CommandError::NoSuchBot(name.to_owned()))?);
        self.note.bot = Some(name.to_owned());
        self.changed = true;
        Ok(())
    }

    /// In the lobby, a new occupant pays for nothing that the last one did, except for its chat.
    pub(crate) fn start_afresh(&mut self) {
        self.throttles = Throttles {
            chat: std::mem::take(&mut self.throttles.chat),
            ..Throttles::default()
        };
        self.orders = Orders::default();
        self.agreed = None;
        self.asked = None;
        self.last_desync = None;
        self.diverges = false;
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

    /// The most units that one order of its thin client can name.
    pub(crate) fn known_units(&self, viewpoint: &Viewpoint) -> u32 {
        viewpoint.ids_given().max(self.squads.largest)
    }

    pub(crate) fn listener(&self) -> Listener {
        Listener::Player {
            player: self.player,
            since: self.note.first_tenure,
        }
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.ready || self.bot.is_some()
    }

    /// Whether it is for a client, and still in the match.
    pub(crate) fn is_in_play(&self) -> bool {
        self.bot.is_none() && !self.note.forfeited
    }

    /// Whether its client is gone without meaning to be.
    pub(crate) fn is_missed(&self) -> bool {
        self.is_in_play() && self.client.is_none() && self.note.holder.is_some() && !self.note.left
    }

    /// Whether it has forfeited, and no turn has told the simulation yet.
    pub(crate) fn has_unsealed_forfeit(&self) -> bool {
        self.note.forfeited && !self.forfeit_sealed
    }

    pub(crate) fn token_generation(&self) -> Option<u32> {
        (self.bot.is_none() && !self.note.barred).then_some(self.note.generation)
    }

    /// Adds the seat's part to the next turn of `world`. Call it once a turn.
    pub(crate) fn take_entries(&mut self, world: &World, entries: &mut Vec<Entry>) {
        if !self.note.forfeited {
            self.orders.take(self.player, world, entries);
        } else if !self.forfeit_sealed {
            self.forfeit_sealed = true;
            entries.push(Entry::Forfeit {
                player: self.player,
            });
        }
    }
}
