//! Follows a match from the welcome to the summary.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use phalanx_client::{Client, Event};
use phalanx_protocol::{Phase, PlayerPulse, SeatView};
use phalanx_sim::Tick;
use serde_json::json;

use super::input::{HELP, Input, listen};
use super::modes::{ClientMode, Recorder, TickSummary};
use super::reports::{self, Receipts};
use super::{Arguments, dismissal_of};
use crate::cli::console::{describe_end, describe_role};
use crate::cli::interrupt::{Interrupt, PATIENCE};
use crate::cli::{Console, Failure, Fields, Progress};

/// Polls a client, reports what happens to it, and passes on what the user types.
pub(super) struct PlayLoop<'a, M> {
    console: &'a Console,
    /// The invite or the link that it came by.
    invite: &'a str,
    input: Option<Receiver<Input>>,
    client: Client<M>,
    recorder: Recorder<'a>,
    receipts: Receipts,
    /// The seats as they were last reported.
    seats: Vec<SeatView>,
    /// The players' statuses as they were last reported.
    players: Vec<PlayerPulse>,
    /// When the present outage began.
    outage: Option<Instant>,
    reconnects: u32,
    first_bad_tick: Option<Tick>,
    /// Whether the replica is out of sync, and has yet to load a snapshot.
    awaits_repair: bool,
}

/// Plays until the match ends or the user stops, then leaves and prints the summary.
pub(super) fn run<M: ClientMode>(
    console: &Console,
    arguments: &Arguments,
    client: Client<M>,
    recorder: Recorder,
) -> Result<(), Failure> {
    let mut play = PlayLoop {
        console,
        invite: &arguments.invite,
        input: (!arguments.no_input).then(listen).flatten(),
        client,
        recorder,
        receipts: Receipts::default(),
        seats: Vec::new(),
        players: Vec::new(),
        outage: None,
        reconnects: 0,
        first_bad_tick: None,
        awaits_repair: false,
    };
    match Interrupt::catch() {
        Ok(interrupt) => {
            let played = play.follow(&interrupt);
            play.finish(played, interrupt.is_hangup())
        }
        Err(failure) => play.finish(Err(failure), false),
    }
}

impl<M: ClientMode> PlayLoop<'_, M> {
    fn follow(&mut self, interrupt: &Interrupt) -> Result<(), Failure> {
        let mut activity = self.activity();
        let mut progress = self.progress();
        while self.client.logic().end().is_none() && !interrupt.is_raised() {
            let event = self.client.poll(PATIENCE)?;
            self.report_outage()?;
            if let Some(event) = event {
                self.on_event(&event)?;
            }
            if let Some(pulse) = self.client.logic().last_pulse()
                && pulse.players != self.players
            {
                self.players = pulse.players.clone();
                reports::players(self.console, &self.players)?;
            }
            if activity != self.activity() {
                activity = self.activity();
                progress = self.progress();
            }
            if let Some(summary) = self.client.logic().summary() {
                progress.show(summary.tick.0.into(), || summary.to_string());
            }
            // During an outage the lines wait where they are, rather than pile up in the client.
            let input = self.input.as_ref().filter(|_| self.outage.is_none());
            match input.and_then(|input| input.try_recv().ok()) {
                Some(Input::Request(request)) => self.client.logic_mut().request(request),
                Some(Input::Seats) => reports::seats(self.console, &[], &self.seats)?,
                Some(Input::Help) => tracing::info!("{HELP}"),
                Some(Input::Mistake(why)) => tracing::warn!("{why}"),
                Some(Input::Quit) => break,
                None => {}
            }
        }
        Ok(())
    }

    fn activity(&self) -> &'static str {
        let logic = self.client.logic();
        match logic.phase() {
            _ if self.outage.is_some() => "reconnecting",
            _ if self.awaits_repair => "loading",
            Some(Phase::Lobby | Phase::Waiting) => "waiting for players",
            _ if logic.summary().is_none() => "loading",
            Some(Phase::Paused(_)) => "paused",
            _ => "playing",
        }
    }

    fn progress(&self) -> Progress {
        let activity = self.activity();
        let limit = self.client.logic().tick_limit();
        let limit = limit.filter(|_| activity == "playing");
        Progress::new(self.console, activity, limit.map(|limit| limit.0.into()))
    }

    fn report_outage(&mut self) -> Result<(), Failure> {
        match (self.outage, self.client.outage()) {
            (None, Some(outage)) => {
                self.outage = Some(outage.since);
                let fields = json!({ "cause": outage.cause });
                let text = format_args!("Lost the server ({}); reconnecting", outage.cause);
                self.console.report("reconnecting", fields, text)
            }
            (Some(since), None) => {
                self.outage = None;
                self.reconnects += 1;
                let seconds = since.elapsed().as_millis() as f64 / 1000.0;
                let fields = json!({ "seconds": seconds });
                let text = format_args!("Reconnected after {seconds:.1} s");
                self.console.report("reconnected", fields, text)
            }
            _ => Ok(()),
        }
    }

    fn on_event(&mut self, event: &Event) -> Result<(), Failure> {
        let console = self.console;
        let logic = self.client.logic();
        if let Event::Loaded(_) | Event::Tick(_) = event {
            logic.record_tick(&mut self.recorder)?;
        }
        if let Some(summary) = logic.summary()
            && let Some(rate) = summary.tick_rate
        {
            for receipt in event.receipts() {
                self.receipts.add(console, summary.tick, rate, receipt)?;
            }
        }
        match *event {
            Event::Joined { player, again, .. } if !again => {
                let text = format_args!("Joined as {}", describe_role(player));
                console.report("joined", json!({ "player": player }), text)
            }
            Event::Loaded(tick) if self.awaits_repair => {
                self.awaits_repair = false;
                let text = format_args!("Repaired: playing on from the server's tick {tick}");
                console.report("repaired", json!({ "tick": tick }), text)
            }
            Event::Loaded(tick) => {
                let text = format_args!("Loaded tick {tick}");
                console.report("loaded", json!({ "tick": tick }), text)
            }
            Event::Desync {
                tick,
                expected,
                computed,
                ..
            } => {
                self.awaits_repair = true;
                self.first_bad_tick.get_or_insert(tick);
                let fields = json!({ "tick": tick, "expected": expected, "computed": computed });
                let hashes = format_args!("the hash is {expected}, not {computed}");
                let text = format_args!("Out of sync at tick {tick}: {hashes}");
                console.report("desync", fields, text)
            }
            Event::Seats => {
                let known = std::mem::replace(&mut self.seats, logic.seats().to_vec());
                reports::seats(console, &known, &self.seats)
            }
            Event::SeatToken(token) => reports::seat_invite(console, self.invite, token),
            Event::Phase(phase) => reports::phase(console, phase),
            Event::Chat(ref chat) => reports::chat(console, chat),
            Event::Denied(ref denial) => reports::denial(console, denial),
            _ => Ok(()),
        }
    }

    /// Completes the files, leaves, and prints the summary.
    fn finish(mut self, played: Result<(), Failure>, is_hung_up: bool) -> Result<(), Failure> {
        let outcome = played.and(self.client.logic().record_last_tick(&mut self.recorder));
        if let Err(Failure::Client(error)) = &outcome {
            self.first_bad_tick = self.first_bad_tick.or(error.first_bad_tick());
        }
        let (fields, text) = self.summary(&outcome);
        // A match that its only player has left ends at once, but a player whose terminal has gone
        // may want to come back.
        if is_hung_up && self.client.logic().end().is_none() {
            drop(self.client);
        } else {
            self.client.leave();
        }
        self.console.finish(fields, text, outcome)
    }

    fn summary(&self, outcome: &Result<(), Failure>) -> (Fields, String) {
        let logic = self.client.logic();
        let (remarks, remark) = logic.remarks(&self.recorder);
        let last = TickSummary::of(logic);
        let fields = last
            .map_or_else(Fields::of_nothing, TickSummary::fields)
            .and_end(logic.end())
            .and_forfeits(logic.forfeits())
            .and(json!({
                "player": logic.player(),
                "complete": logic.end().is_some(),
                "applied_orders": self.receipts.counts.applied,
                "refused_orders": self.receipts.counts.refused,
            }))
            .and(remarks)
            .and(json!({
                "reconnects": self.reconnects,
                "received_bytes": self.client.received_bytes(),
            }))
            .and_some("first_bad_tick", self.first_bad_tick)
            .and_some("dismissal", dismissal_of(outcome));
        let Some(last) = last else {
            return (fields, "Left before the first tick".to_owned());
        };
        let result = describe_end(logic.end(), logic.forfeits());
        let mut text = match logic.end() {
            Some(_) => format!("Finished at {last}{result}\n{remark}"),
            None => format!("Left at {last}"),
        };
        if let Some(player) = logic.player() {
            text += &format!("\nPlayer {player}: {}", self.receipts.counts);
        }
        (fields, text)
    }
}
