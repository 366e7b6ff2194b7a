//! Passes lines of chat on to those who may hear them, and keeps them for those who return.

use std::collections::VecDeque;

use phalanx_protocol::{Audience, Chat, ChatLine, Denial, Line, Mode, Say, ServerMessage};

use crate::ClientId;
use crate::chat_log::{ChatLog, Listener, Logged};
use crate::core::Core;
use crate::log::{Log, Note};
use crate::roster::{Client, Side};

#[derive(Default)]
pub(crate) struct ChatRoom {
    lines: ChatLog,
    /// What players have said to all, until the spectators reach its tick.
    delayed: VecDeque<ChatLine>,
    /// How many lines have come without an id in this epoch.
    unnumbered: u64,
}

impl ChatRoom {
    pub(crate) fn lines(&self) -> &ChatLog {
        &self.lines
    }

    /// Gives an id to a line from a client that is not interactive, and sends none.
    pub(crate) fn number(&mut self, core: &Core, audience: Audience, line: Line) -> Say {
        self.unnumbered += 1;
        let id = core.epoch.wrapping_add(self.unnumbered);
        Say { id, audience, line }
    }

    /// Whether a line is to be passed on. A client repeats its lines after reconnecting, and after
    /// the end it says them to the finished match.
    pub(crate) fn is_new(&self, core: &Core, client: ClientId, say: &Say) -> bool {
        let speaker = core.roster.client(client);
        core.lifecycle.end_for(speaker.side()).is_none() && !self.lines.has(speaker.seat, say.id)
    }

    pub(crate) fn say(&mut self, core: &Core, client: ClientId, say: Say, log: &mut Log) {
        let is_player = core.roster.client(client).is_player();
        if is_player && !matches!(say.audience, Audience::All | Audience::Team) {
            return core.out.deny(client, Denial::NotNow);
        }
        let logged = line_of(core, client, say);
        let is_for_all = logged.line.chat.audience == Audience::All;
        if is_for_all && core.lifecycle.is_under_way() {
            log.append(&core.out, |writer| writer.chat(&logged.line.chat));
        }
        // Spectators are many and strangers, and must not fill the disk.
        if is_player {
            core.out.note(&Note::Chat(logged.clone()));
        }
        let hears_now = |other: &Client| {
            (other.is_player() || !is_for_all) && listener(core, other).hears(&logged)
        };
        send_line(core, &logged.line, hears_now);
        if is_for_all {
            self.delayed.push_back(logged.line.clone());
            self.release(core);
        }
        self.lines.push(logged);
    }

    /// Sends spectators the players' lines whose tick they have reached.
    pub(crate) fn release(&mut self, core: &Core) {
        let visible = core.visible(Side::Spectators);
        while let Some(line) = self.delayed.pop_front_if(|line| line.chat.tick <= visible) {
            send_line(core, &line, Client::is_spectator);
        }
    }

    /// Sends a client the recent lines that it may hear.
    pub(crate) fn send_lines(&self, core: &Core, client: ClientId) {
        let listener = listener(core, core.roster.client(client));
        core.out
            .send(client, ServerMessage::Lines(self.lines.heard_by(listener)));
    }

    /// Takes the players' lines from the session log of a match that has played its journal.
    pub(crate) fn restore(&mut self, core: &Core, notes: &[Note]) {
        let visible = core.visible(Side::Spectators);
        for note in notes {
            if let Note::Chat(logged) = note {
                let chat = &logged.line.chat;
                if chat.audience == Audience::All && chat.tick > visible {
                    self.delayed.push_back(logged.line.clone());
                }
                self.lines.push(logged.clone());
            }
        }
    }
}

fn line_of(core: &Core, client: ClientId, say: Say) -> Logged {
    let speaker = core.roster.client(client);
    let chat = Chat {
        tick: core.visible(speaker.side()),
        player: speaker.seat,
        name: core.roster.name_of(client).clone(),
        audience: speaker.seat.map_or(Audience::Spectators, |_| say.audience),
        line: say.line,
    };
    let to_team = speaker.seat.filter(|_| say.audience == Audience::Team);
    let allies = to_team
        .into_iter()
        .flat_map(|player| core.roster.team_of(player));
    Logged {
        line: ChatLine { id: say.id, chat },
        team: allies.map(|ally| (ally.player, ally.note.tenure)).collect(),
    }
}

fn listener(core: &Core, client: &Client) -> Listener {
    match client.seat {
        Some(player) => core.roster.seat(player).listener(),
        None => Listener::Spectator(core.visible(Side::Spectators)),
    }
}

/// Only interactive clients get the line's id, and a watcher hears nothing.
fn send_line(core: &Core, line: &ChatLine, hears: impl Fn(&Client) -> bool) {
    let is_hearer = |client: &Client| client.mode != Mode::Watch && hears(client);
    let hearers = core.roster.clients_where(is_hearer);
    let is_interactive = |&id: &ClientId| core.roster.client(id).standing.is_some();
    let (interactive, plain) = hearers.into_iter().partition(is_interactive);
    core.out
        .send_to(plain, ServerMessage::Chat(line.chat.clone()));
    core.out
        .send_to(interactive, ServerMessage::Lines(vec![line.clone()]));
}
