//! Checks each message against its sender's rights, and passes it to the part that it is for.

use phalanx_protocol::limits::CHUNK_BYTES;
use phalanx_protocol::{
    ClientMessage, Denial, Dismissal, ForfeitCause, Mode, Refusal, Report, Request, Say,
};
use phalanx_sim::{PlayerId, Tick};

use super::Match;
use crate::ClientId;
use crate::clock::Clock;
use crate::lifecycle::{Pause, Stage};
use crate::orders::{Checked, Translator};
use crate::replicas::Trouble;
use crate::roster::Roster;

impl Match {
    pub(super) fn on_message(
        &mut self,
        client: ClientId,
        message: ClientMessage,
    ) -> Result<(), Dismissal> {
        use ClientMessage as Message;
        self.core.roster.hear(client, self.core.uptime());
        let Some(sender) = self.core.roster.find_client(client) else {
            return match message {
                Message::Hello(hello) => self.on_hello(client, &hello),
                _ => violation("the first message must be a hello"),
            };
        };
        match (message, sender.mode) {
            (Message::Upload { round, last, bytes }, Mode::Replica) => {
                if bytes.len() > CHUNK_BYTES || round > self.replicas.rounds(client) {
                    return violation("an upload is beyond its round or limit");
                }
                self.desyncs
                    .on_upload(&self.core, client, round, &bytes, last)?;
                self.disconnect_if_leaving(client);
            }
            _ if sender.leaving => return violation("it spoke after leaving"),
            (Message::Report(report), Mode::Replica) => self.on_report(client, &report)?,
            (Message::Seen { view, answered }, Mode::Thin | Mode::Watch) => {
                self.orders.acknowledge(&self.core, client, answered);
                if let Some(feed) = self.views.feed_mut(client) {
                    feed.pacer.on_seen(self.core.now(), view)?;
                }
            }
            (Message::Look(look), Mode::Thin) => self.views.on_look(client, look),
            (Message::Step(tick), Mode::Replica | Mode::Thin) => self.on_step(client, tick),
            (Message::Interactive { name }, Mode::Thin) => self.on_interactive(client, name),
            (
                Message::Say(_) | Message::Select(_) | Message::SquadCommand(_) | Message::Spectate,
                _,
            ) if sender.standing.is_none() => {
                return violation("that message is for an interactive client");
            }
            (Message::Say(say), _) if !self.chat.is_new(&self.core, client, &say) => {}
            (Message::Say(say), _) => self.say(client, say),
            (Message::Spectate, _) => self.on_spectate(client)?,
            // It was on its way when the client began to spectate.
            (Message::Select(_) | Message::SquadCommand(_), _) if sender.former_seat.is_some() => {}
            (
                order @ (Message::Order { .. }
                | Message::Command { .. }
                | Message::Select(_)
                | Message::SquadCommand(_)),
                _,
            ) => self.on_order(client, order)?,
            (Message::Request(request), Mode::Replica | Mode::Thin) => {
                self.on_request(client, request)
            }
            (Message::Subscribe, _) => {
                let core = &mut self.core;
                core.roster.subscribe(client, &core.lifecycle, &core.out);
            }
            (Message::Leave, _) => {
                self.core.roster.mark_leaving(client);
                self.disconnect_if_leaving(client);
            }
            (Message::Hello(_), _) => return violation("only the first message may be a hello"),
            (_, mode) => return wrong_mode(mode),
        }
        Ok(())
    }

    /// Takes an order, or a selection of units for later orders.
    fn on_order(&mut self, client: ClientId, message: ClientMessage) -> Result<(), Dismissal> {
        let core = &self.core;
        let sender = core.roster.client(client);
        let Some(player) = sender.seat else {
            return violation("a spectator gave an order");
        };
        match message {
            ClientMessage::Order { sequence, bytes } if sender.mode == Mode::Replica => {
                self.orders.submit(core, player, sequence, bytes);
            }
            ClientMessage::Order { sequence, bytes } => {
                let earlier_rules = sender.earlier_rules.clone();
                self.submit_thin(player, sequence, |thin| match earlier_rules {
                    Some(rules) => thin.earlier_order(&rules, &bytes),
                    None => thin.order(&bytes),
                });
            }
            ClientMessage::Command {
                sequence,
                name,
                units,
                fields,
            } if sender.mode == Mode::Thin => {
                self.submit_thin(player, sequence, |thin| {
                    thin.command(&name, &units, &fields)
                });
            }
            ClientMessage::SquadCommand(command) => {
                self.submit_thin(player, command.sequence, |thin| {
                    thin.squad_command(&command)
                });
            }
            ClientMessage::Select(select) => self.views.on_select(core, client, &select)?,
            _ => return wrong_mode(sender.mode),
        }
        Ok(())
    }

    fn submit_thin(
        &mut self,
        player: PlayerId,
        sequence: u32,
        translate: impl FnOnce(Translator<'_>) -> Result<Checked, Refusal>,
    ) {
        let core = &self.core;
        let seat = self.views.seat_mut(player);
        let check = |queue: &_| translate(Translator { core, queue, seat });
        self.orders.submit_with(core, player, sequence, check);
    }

    fn on_step(&mut self, client: ClientId, tick: Tick) {
        if let Some(player) = self.core.seat_of(client)
            && tick == self.core.newest()
            && let Clock::Stepped(stepper) = &mut self.core.clock
        {
            stepper.on_step(player, tick, &mut self.orders);
        }
    }

    fn on_report(&mut self, client: ClientId, report: &Report) -> Result<(), Dismissal> {
        let core = &self.core;
        self.replicas.check_report(client, report)?;
        self.orders.acknowledge(core, client, report.answered);
        let tick = match self.replicas.on_report(core, client, report)? {
            Some(Trouble::Desync(mismatch)) => {
                let tick = mismatch.report.tick;
                self.desyncs
                    .on_mismatch(core, client, mismatch, &mut self.quotas)?;
                tick
            }
            Some(Trouble::Lag) => Tick(0),
            None => return Ok(()),
        };
        self.quotas.charge_snapshot(core, client)?;
        self.replicas.restart(core, client, tick);
        Ok(())
    }

    fn say(&mut self, client: ClientId, say: Say) {
        match self.quotas.allow_chat(&self.core, client) {
            true => self.chat.say(&self.core, client, say, &mut self.log),
            false => self.core.out.deny(client, Denial::TooOften),
        }
    }

    fn on_request(&mut self, client: ClientId, request: Request) {
        if let Request::Chat(audience, line) = request {
            let say = self.chat.number(&self.core, audience, line);
            return self.say(client, say);
        }
        let roster = &self.core.roster;
        let granted = match roster.client(client).seat {
            Some(player) if roster.seat(player).is_in_play() => self.grant(player, request),
            _ => Err(Denial::NotAPlayer),
        };
        if let Err(denial) = granted {
            self.core.out.deny(client, denial);
        }
    }

    fn grant(&mut self, player: PlayerId, request: Request) -> Result<(), Denial> {
        let core = &mut self.core;
        let now = core.now();
        // The other requests cost nothing, and must work whatever was asked before.
        let is_limited = matches!(
            request,
            Request::Name(_) | Request::Team(_) | Request::Pause
        );
        if is_limited && !self.quotas.allow_request(now, player) {
            return Err(Denial::TooOften);
        }
        let note = &core.roster.seat(player).note;
        match (request, core.lifecycle.stage()) {
            (Request::Ready(ready), Stage::Lobby) => {
                core.roster.set_ready(player, ready);
                self.start_if_ready();
            }
            // It crossed the start on its way.
            (Request::Ready(true), _) => {}
            (Request::Name(name), Stage::Lobby) => core.roster.rename(player, name, &core.out),
            (Request::Team(team), _) if team == note.team => {}
            (Request::Team(team), Stage::Lobby) => {
                Roster::check_team(core, player, team)?;
                core.roster.set_team(player, team, &core.out);
            }
            (Request::Pause, _) if core.world().is_out(player) => return Err(Denial::NotAPlayer),
            (Request::Pause, Stage::Running) if note.pause_left.is_zero() => {
                return Err(Denial::NoPauseLeft);
            }
            (Request::Pause, Stage::Running) => {
                let pause = Pause::begin(now, player, &mut core.roster, &core.out);
                self.enter(Stage::Paused(pause));
            }
            (Request::Resume, _) if core.lifecycle.is_paused_by(player) => self.end_pause(),
            (Request::Resume, Stage::Paused(_)) => return Err(Denial::NotYourPause),
            (Request::Resign, _) if core.lifecycle.is_under_way() => {
                self.forfeit_now(player, ForfeitCause::Resigned);
            }
            _ => return Err(Denial::NotNow),
        }
        Ok(())
    }
}

fn violation(what: &str) -> Result<(), Dismissal> {
    Err(Dismissal::violation(what))
}

fn wrong_mode(mode: Mode) -> Result<(), Dismissal> {
    violation(&format!("that message is not for the mode {}", mode.name()))
}
