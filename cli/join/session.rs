//! Follows a match from the welcome to the summary.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use phalanx_client::{Client, Event};
use phalanx_protocol::{Phase, PlayerPulse, SeatView};
use phalanx_sim::{StateHash, Tick};
use serde_json::json;

use super::input::{HELP, Typed};
use super::news;
use super::receipts::Receipts;
use super::record::{Part, Record, State};
use crate::cli::console::{Console, Fields, describe_end, describe_forfeits};
use crate::cli::failure::Failure;
use crate::cli::interrupt::{Interrupt, PATIENCE};
use crate::cli::progress::Progress;

pub(super) struct Session<'a, P> {
    console: &'a Console,
    /// The invite or the link that it came by.
    invite: &'a str,
    client: Client<P>,
    record: Record<'a>,
    receipts: Receipts,
    /// As they were last reported.
    seats: Vec<SeatView>,
    /// Likewise.
    players: Vec<PlayerPulse>,
    /// When the present outage began.
    outage: Option<Instant>,
    reconnects: u32,
    first_bad_tick: Option<Tick>,
    awaits_repair: bool,
    /// Whether its terminal has gone.
    is_hung_up: bool,
}

impl<'a, P: Part> Session<'a, P> {
    pub(super) fn new(
        console: &'a Console,
        invite: &'a str,
        client: Client<P>,
        record: Record<'a>,
    ) -> Self {
        Self {
            console,
            invite,
            client,
            record,
            receipts: Receipts::default(),
            seats: Vec::new(),
            players: Vec::new(),
            outage: None,
            reconnects: 0,
            first_bad_tick: None,
            awaits_repair: false,
            is_hung_up: false,
        }
    }

    pub(super) fn play(&mut self, input: Option<&Receiver<Typed>>) -> Result<(), Failure> {
        let interrupt = Interrupt::catch()?;
        let followed = self.follow(&interrupt, input);
        self.is_hung_up = interrupt.is_hangup();
        followed
    }

    fn follow(
        &mut self,
        interrupt: &Interrupt,
        input: Option<&Receiver<Typed>>,
    ) -> Result<(), Failure> {
        let mut progress = (self.activity(), self.progress());
        while self.client.logic().end().is_none() && !interrupt.is_raised() {
            let event = self.client.poll(PATIENCE)?;
            self.note_outage()?;
            if let Some(event) = event {
                self.note(&event)?;
            }
            self.note_pulse()?;
            if progress.0 != self.activity() {
                progress = (self.activity(), self.progress());
            }
            if let Some(state) = self.client.logic().state() {
                progress.1.show(state.tick.0.into(), || state.to_string());
            }
            // During an outage the lines wait where they are, rather than pile up in the client.
            let input = input.filter(|_| self.outage.is_none());
            match input.and_then(|input| input.try_recv().ok()) {
                Some(Typed::Request(request)) => self.client.logic_mut().request(request),
                Some(Typed::Seats) => news::seats(self.console, &[], &self.seats)?,
                Some(Typed::Help) => tracing::info!("{HELP}"),
                Some(Typed::Mistake(why)) => tracing::warn!("{why}"),
                Some(Typed::Quit) => break,
                None => {}
            }
        }
        Ok(())
    }

    fn activity(&self) -> &'static str {
        let part = self.client.logic();
        match part.phase() {
            _ if self.outage.is_some() => "reconnecting",
            _ if self.awaits_repair => "loading",
            Some(Phase::Lobby | Phase::Waiting) => "waiting for players",
            _ if part.state().is_none() => "loading",
            Some(Phase::Paused(_)) => "paused",
            _ => "playing",
        }
    }

    fn progress(&self) -> Progress {
        let activity = self.activity();
        let limit = self.client.logic().tick_limit();
        let length = limit
            .filter(|_| activity == "playing")
            .map(|limit| limit.0.into());
        Progress::new(self.console, activity, length)
    }

    fn note_outage(&mut self) -> Result<(), Failure> {
        match (self.outage, self.client.outage()) {
            (None, Some(outage)) => {
                self.outage = Some(outage.since);
                let fields = Fields::of(json!({ "cause": outage.cause }));
                let text = format_args!("Lost the server ({}); reconnecting", outage.cause);
                self.console.report("reconnecting", fields, text)
            }
            (Some(since), None) => {
                (self.outage, self.reconnects) = (None, self.reconnects + 1);
                let seconds = since.elapsed().as_millis() as f64 / 1000.0;
                let fields = Fields::of(json!({ "seconds": seconds }));
                let text = format_args!("Reconnected after {seconds:.1} s");
                self.console.report("reconnected", fields, text)
            }
            _ => Ok(()),
        }
    }

    fn note_pulse(&mut self) -> Result<(), Failure> {
        match self.client.logic().last_pulse() {
            Some(pulse) if pulse.players != self.players => {
                self.players = pulse.players.clone();
                news::players(self.console, &self.players)
            }
            _ => Ok(()),
        }
    }

    fn note(&mut self, event: &Event) -> Result<(), Failure> {
        let console = self.console;
        let part = self.client.logic();
        if let Event::Loaded(_) | Event::Tick(_) = event {
            part.add_to(&mut self.record)?;
        }
        if let Some((state, rate)) = part.state().zip(part.tick_rate()) {
            for receipt in event.receipts() {
                self.receipts.note(console, state.tick, rate, receipt)?;
            }
        }
        match *event {
            Event::Joined {
                player,
                again: false,
                ..
            } => {
                let player = player.map(|player| player.0);
                let role = player.map_or("a spectator".to_owned(), |it| format!("player {it}"));
                let fields = Fields::of(json!({ "player": player }));
                console.report("joined", fields, format_args!("Joined as {role}"))
            }
            Event::Loaded(tick) => self.note_loaded(tick),
            Event::Desync {
                tick,
                expected,
                computed,
                ..
            } => self.note_desync(tick, expected, computed),
            Event::Seats => {
                let known = std::mem::replace(&mut self.seats, part.seats().to_vec());
                news::seats(console, &known, &self.seats)
            }
            Event::SeatToken(token) => news::seat_invite(console, self.invite, token),
            Event::Phase(phase) => news::phase(console, phase),
            Event::Chat(ref chat) => news::chat(console, chat),
            Event::Denied(ref denial) => news::denial(console, denial),
            _ => Ok(()),
        }
    }

    fn note_loaded(&mut self, Tick(tick): Tick) -> Result<(), Failure> {
        let fields = Fields::of(json!({ "tick": tick }));
        if std::mem::take(&mut self.awaits_repair) {
            let text = format_args!("Repaired: playing on from the server's tick {tick}");
            return self.console.report("repaired", fields, text);
        }
        self.console
            .report("loaded", fields, format_args!("Loaded tick {tick}"))
    }

    fn note_desync(
        &mut self,
        tick: Tick,
        expected: StateHash,
        computed: StateHash,
    ) -> Result<(), Failure> {
        self.awaits_repair = true;
        self.first_bad_tick.get_or_insert(tick);
        let fields = Fields::of(json!({
            "tick": tick.0,
            "expected": expected.to_string(),
            "computed": computed.to_string(),
        }));
        let text =
            format_args!("Out of sync at tick {tick}: the hash is {expected}, not {computed}");
        self.console.report("desync", fields, text)
    }

    /// Completes the files, leaves, and prints the summary.
    pub(super) fn finish(mut self, played: Result<(), Failure>) -> Result<(), Failure> {
        let outcome = played.and(self.client.logic().complete(&mut self.record));
        if let Err(Failure::Client(error)) = &outcome {
            self.first_bad_tick = self.first_bad_tick.or(error.first_bad_tick());
        }
        let fields = self.fields(&outcome);
        let text = self.text();
        // A match that its only player has left ends at once, but this one may want to come back.
        if self.is_hung_up && self.client.logic().end().is_none() {
            drop(self.client);
        } else {
            self.client.leave();
        }
        self.console.finish(fields, text, outcome)
    }

    fn fields(&self, outcome: &Result<(), Failure>) -> Fields {
        let part = self.client.logic();
        let state = State::of(part).map_or_else(Fields::of_nothing, State::fields);
        let fields = state.and_end(part.end()).and_forfeits(part.forfeits());
        let fields = fields.and(json!({
            "player": part.player().map(|player| player.0),
            "complete": part.end().is_some(),
            "applied_orders": self.receipts.counts.applied,
            "refused_orders": self.receipts.counts.refused,
        }));
        let fields = fields.and(part.remarks(&self.record).0).and(json!({
            "reconnects": self.reconnects,
            "received_bytes": self.client.received_bytes(),
        }));
        fields
            .and_first_bad_tick(self.first_bad_tick)
            .and(super::dismissal_of(outcome))
    }

    fn text(&self) -> String {
        let part = self.client.logic();
        let Some(state) = State::of(part) else {
            return "Left before the first tick".to_owned();
        };
        let (_, remark) = part.remarks(&self.record);
        let text = match part.end() {
            Some(end) => {
                let result = describe_end(Some(end)) + &describe_forfeits(part.forfeits());
                format!("Finished at {state}{result}\n{remark}")
            }
            None => format!("Left at {state}"),
        };
        match part.player() {
            Some(player) => format!("{text}\nPlayer {player}: {}", self.receipts.counts),
            None => text,
        }
    }
}
