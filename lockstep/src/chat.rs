//! Passes lines of chat on to those who may hear them, and keeps them for those who return.

use std::collections::VecDeque;
use std::time::Instant;

use phalanx_protocol::{Audience, Chat, ChatLine, Denial, Line, Say, ServerMessage};

use crate::chat_log::{ChatLog, Listener, Logged};
use crate::limits::{CHAT, SPECTATOR_CHAT};
use crate::notes::Note;
use crate::views::Side;
use crate::{ClientId, Match, Peer, Store};

#[derive(Default)]
pub(crate) struct Conversation {
    pub(crate) log: ChatLog,
    /// What players have said to all, until the spectators reach its tick.
    delayed: VecDeque<ChatLine>,
    /// How many lines have come without an id in this epoch.
    unnumbered: u64,
}

impl Match {
    /// After the end, the line is left for the client to say to the finished match.
    pub(crate) fn take_say(&mut self, now: Instant, client: ClientId, say: Say) {
        let peer = &self.peers[&client];
        let speaker = self.listener(peer).player();
        if self.end_for(Side::of(peer)).is_none()
            && !self.conversation.log.has(speaker, say.id)
            && let Err(denial) = self.say(now, client, say)
        {
            self.deny(client, denial);
        }
    }

    pub(crate) fn chat(
        &mut self,
        now: Instant,
        client: ClientId,
        audience: Audience,
        line: Line,
    ) -> Result<(), Denial> {
        self.conversation.unnumbered += 1;
        let id = self.epoch.wrapping_add(self.conversation.unnumbered);
        self.say(now, client, Say { id, audience, line })
    }

    fn say(&mut self, now: Instant, client: ClientId, say: Say) -> Result<(), Denial> {
        let seat = self.peers[&client].seat;
        let own = self.throttles(client);
        if !own.is_some_and(|own| own.chat.pass(now, CHAT))
            || (seat.is_none() && !self.spectators.chat.pass(now, SPECTATOR_CHAT))
        {
            return Err(Denial::TooOften);
        }
        if seat.is_some() && !matches!(say.audience, Audience::All | Audience::Team) {
            return Err(Denial::NotNow);
        }
        let logged = self.line_of(client, say);
        let is_for_all = logged.line.chat.audience == Audience::All;
        if is_for_all && self.stage.is_under_way() {
            let record = self.journal.record(|writer| writer.chat(&logged.line.chat));
            self.store(Store::Journal(record));
        }
        // Spectators are many and strangers, and must not fill the disk.
        if seat.is_some() {
            self.note(&Note::Chat(logged.clone()));
        }
        let hears_now = |hosted: &Self, peer: &Peer| {
            (peer.is_player() || !is_for_all) && hosted.listener(peer).hears(&logged)
        };
        self.send_line(&logged.line, hears_now);
        if is_for_all {
            self.conversation.delayed.push_back(logged.line.clone());
            self.release_chat();
        }
        self.conversation.log.push(logged);
        Ok(())
    }

    fn line_of(&self, client: ClientId, say: Say) -> Logged {
        let peer = &self.peers[&client];
        let seat = peer.seat.map(|seat| &self.seats[seat]);
        let chat = Chat {
            tick: self.visible(peer.is_player()),
            player: seat.map(|seat| seat.player),
            name: seat.map_or(&peer.name, |seat| &seat.note.name).clone(),
            audience: seat.map_or(Audience::Spectators, |_| say.audience),
            line: say.line,
        };
        let team = seat.filter(|_| say.audience == Audience::Team);
        let team = team.map(|seat| seat.note.team);
        let allies = self.seats.iter().filter(|it| Some(it.note.team) == team);
        Logged {
            line: ChatLine { id: say.id, chat },
            team: allies.map(|ally| (ally.player, ally.note.tenure)).collect(),
        }
    }

    pub(crate) fn release_chat(&mut self) {
        let visible = self.visible(false);
        let is_due = |line: &mut ChatLine| line.chat.tick <= visible;
        while let Some(line) = self.conversation.delayed.pop_front_if(is_due) {
            self.send_line(&line, |_, peer| peer.is_spectator());
        }
    }

    pub(crate) fn send_chat_log(&mut self, client: ClientId) {
        let listener = self.listener(&self.peers[&client]);
        let lines = self.conversation.log.heard_by(listener);
        self.send(client, ServerMessage::Lines(lines));
    }

    /// Call it once the journal has been played.
    pub(crate) fn restore_chat(&mut self, notes: &[Note]) {
        let visible = self.visible(false);
        for note in notes {
            let Note::Chat(logged) = note else {
                continue;
            };
            let chat = &logged.line.chat;
            if chat.audience == Audience::All && chat.tick > visible {
                self.conversation.delayed.push_back(logged.line.clone());
            }
            self.conversation.log.push(logged.clone());
        }
    }

    fn listener(&self, peer: &Peer) -> Listener {
        match peer.seat {
            Some(seat) => self.seats[seat].listener(),
            None => Listener::Spectator(self.visible(false)),
        }
    }

    /// A watcher hears nothing.
    fn send_line(&mut self, line: &ChatLine, hears: impl Fn(&Self, &Peer) -> bool) {
        let mut plain = Vec::new();
        let mut interactive = Vec::new();
        for (&client, peer) in &self.peers {
            if (peer.is_player() || peer.is_spectator()) && hears(self, peer) {
                match peer.standing {
                    Some(_) => interactive.push(client),
                    None => plain.push(client),
                }
            }
        }
        self.send_to(plain, ServerMessage::Chat(line.chat.clone()));
        self.send_to(interactive, ServerMessage::Lines(vec![line.clone()]));
    }
}
