//! The one way into a match: sorts what clients say by their rights, and parts from them.

use std::time::Instant;

use phalanx_protocol::{ClientMessage, Dismissal, Mode, ServerMessage};

use crate::throttle::Throttles;
use crate::{ClientId, Event, Match, Output, Stage};

impl Match {
    /// Takes the next message of `client`. Its first must be a hello.
    pub fn handle_message(&mut self, now: Instant, client: ClientId, message: ClientMessage) {
        // A report may be about the sealed turn's tick.
        self.simulate();
        self.now = now;
        if let Err(dismissal) = self.dispatch(now, client, message) {
            self.part(client, Some(dismissal));
        }
        self.close_if_settled();
    }

    /// Sends `client` away for something that the driver found, such as an unreadable frame.
    pub fn handle_fault(&mut self, _now: Instant, client: ClientId, dismissal: Dismissal) {
        self.part(client, Some(dismissal));
        self.close_if_settled();
    }

    /// Notes that nothing more will come from `client`. Its seat is kept for its return.
    pub fn handle_disconnect(&mut self, _now: Instant, client: ClientId) {
        self.part(client, None);
        self.close_if_settled();
    }

    fn dispatch(
        &mut self,
        now: Instant,
        client: ClientId,
        message: ClientMessage,
    ) -> Result<(), Dismissal> {
        let Some(peer) = self.peers.get_mut(&client) else {
            return match message {
                ClientMessage::Hello(hello) => self.admit(now, client, hello),
                _ => Err(Dismissal::violation("the first message must be a hello")),
            };
        };
        peer.heard = self.uptime;
        match (message, peer.mode(), peer.seat) {
            (ClientMessage::Upload { round, last, bytes }, Mode::Replica, _) => {
                return self.take_upload(client, round, last, &bytes);
            }
            _ if peer.leaving => return Err(Dismissal::violation("it spoke after leaving")),
            (ClientMessage::Report(report), Mode::Replica, _) => {
                return self.take_report(now, client, &report);
            }
            (ClientMessage::Seen { view, answered }, Mode::Thin | Mode::Watch, _) => {
                return self.take_seen(client, view, answered);
            }
            (ClientMessage::Look(look), Mode::Thin, _) => self.take_look(client, look),
            (ClientMessage::Order { sequence, bytes }, Mode::Replica, Some(seat)) => {
                self.take_order(seat, sequence, bytes);
            }
            (ClientMessage::Order { sequence, bytes }, Mode::Thin, Some(seat)) => {
                self.take_order_by(seat, sequence, |it| it.translate(client, seat, &bytes));
            }
            (
                ClientMessage::Command {
                    sequence,
                    name,
                    units,
                    fields,
                },
                Mode::Thin,
                Some(seat),
            ) => {
                self.take_command(client, seat, sequence, (&name, &units, &fields));
            }
            (ClientMessage::Step(tick), _, Some(seat)) => self.take_step(seat, tick),
            (ClientMessage::Step(_), Mode::Replica | Mode::Thin, None) => {}
            (ClientMessage::Interactive { name }, Mode::Thin, _) => {
                self.begin_interacting(client, name);
            }
            (
                ClientMessage::Say(_)
                | ClientMessage::Select(_)
                | ClientMessage::SquadCommand(_)
                | ClientMessage::Spectate,
                ..,
            ) if peer.standing.is_none() => {
                return Err(Dismissal::violation(
                    "that message is for an interactive client",
                ));
            }
            (ClientMessage::Say(say), ..) => self.take_say(now, client, say),
            (ClientMessage::Spectate, ..) => return self.spectate(now, client),
            (ClientMessage::Select(select), _, Some(seat)) => {
                return self.take_select(now, client, seat, &select);
            }
            (ClientMessage::SquadCommand(command), _, Some(seat)) => {
                self.take_squad_command(client, seat, &command);
            }
            // It was on its way when the client began to spectate.
            (ClientMessage::Select(_) | ClientMessage::SquadCommand(_), ..)
                if peer.former_seat.is_some() => {}
            (
                ClientMessage::Order { .. }
                | ClientMessage::Command { .. }
                | ClientMessage::Select(_)
                | ClientMessage::SquadCommand(_),
                _,
                None,
            ) => {
                return Err(Dismissal::violation("a spectator gave an order"));
            }
            (ClientMessage::Request(request), Mode::Replica | Mode::Thin, _) => {
                self.take_request(now, client, request);
            }
            (ClientMessage::Subscribe, ..) => self.subscribe(client),
            (ClientMessage::Leave, ..) => self.take_leave(client),
            (ClientMessage::Hello(_), ..) => {
                return Err(Dismissal::violation(
                    "only the first message may be a hello",
                ));
            }
            (_, mode, _) => {
                let what = format!("that message is not for the mode {}", mode.name());
                return Err(Dismissal::violation(what));
            }
        }
        Ok(())
    }

    /// The upload travels apart, so the farewell can overtake it.
    fn take_leave(&mut self, client: ClientId) {
        if let Some(peer) = self.peers.get_mut(&client) {
            peer.leaving = true;
        }
        if !self.cases.awaits(client) {
            self.part(client, None);
        }
    }

    /// Closes the connection of `client`, which may or may not have been let in.
    pub(crate) fn part(&mut self, client: ClientId, dismissal: Option<Dismissal>) {
        if let Some(dismissal) = &dismissal {
            self.send(client, ServerMessage::Dismissed(dismissal.clone()));
        }
        self.outputs.push_back(Output::Close(client));
        let Some(peer) = self.peers.remove(&client) else {
            let turned_away = dismissal.map(Event::TurnedAway).map(Output::Event);
            return self.outputs.extend(turned_away);
        };
        self.abandon_uploads(|from| from == client, "the client left before its upload");
        if let Some(seat) = peer.seat {
            let place = &mut self.seats[seat];
            place.client = None;
            place.ready = false;
            place.changed = true;
            match self.stage {
                Stage::Lobby if peer.leaving => self.vacate(seat),
                _ => self.amend(seat, |note| note.left = peer.leaving),
            }
        }
        let player = peer.seat.map(|seat| self.seats[seat].player);
        self.report(Event::Left { player, dismissal });
    }

    /// Frees a seat in the lobby.
    pub(crate) fn vacate(&mut self, seat: usize) {
        self.seats[seat].bot = None;
        self.seats[seat].start_afresh();
        let name = self.settings.names.get(&self.seats[seat].player.0).cloned();
        self.amend(seat, |note| {
            note.holder = None;
            note.bot = None;
            note.name = name.unwrap_or_default();
        });
    }

    /// The throttles that `client` is held to, if it has been let in.
    pub(crate) fn throttles(&mut self, client: ClientId) -> Option<&mut Throttles> {
        let peer = self.peers.get_mut(&client)?;
        Some(match peer.seat {
            Some(seat) => &mut self.seats[seat].throttles,
            None => &mut peer.throttles,
        })
    }
}
