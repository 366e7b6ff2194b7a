//! Follows a match from the welcome to the summary.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use phalanx_client::{Client, Event};
use phalanx_protocol::{Phase, PlayerPulse, SeatView};
use phalanx_sim::{StateHash, Tick};
use serde_json::json;

use super::input::{HELP, Input};
use super::modes::{ClientMode, Recorder, TickSummary};
use super::receipts::Receipts;
use super::reports;
use crate::cli::console::{Console, Fields, describe_end, describe_forfeits};
use crate::cli::failure::Failure;
use crate::cli::interrupt::{Interrupt, PATIENCE};
use crate::cli::progress::Progress;

/// Polls a client, reports what happens to it, and passes on what the user types.
pub(super) struct PlayLoop<'a, M> {
    console: &'a Console,
    /// The invite or the link that it came by.
    invite: &'a str,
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

impl<'a, M: ClientMode> PlayLoop<'a, M> {
    pub(super) fn new(
        console: &'a Console,
        invite: &'a str,
        client: Client<M>,
        recorder: Recorder<'a>,
    ) -> Self {
        Self {
            console,
            invite,
            client,
            recorder,
            receipts: Receipts::default(),
            seats: Vec::new(),
            players: Vec::new(),
            outage: None,
            reconnects: 0,
            first_bad_tick: None,
            awaits_repair: false,
        }
    }

    /// Plays until the match ends or the user stops, then leaves and prints the summary.
    pub(super) fn run(mut self, input: Option<&Receiver<Input>>) -> Result<(), Failure> {
        let mut is_hung_up = false;
        let played = Interrupt::catch().and_then(|interrupt| {
            let followed = self.follow(&interrupt, input);
            is_hung_up = interrupt.is_hangup();
            followed
        });
        self.finish(played, is_hung_up)
    }

    fn follow(
        &mut self,
        interrupt: &Interrupt,
        input: Option<&Receiver<Input>>,
    ) -> Result<(), Failure> {
        let mut activity = self.activity();
        let mut progress = self.progress();
        while self.client.logic().end().is_none() && !interrupt.is_raised() {
            let event = self.client.poll(PATIENCE)?;
            self.report_outage()?;
            if let Some(event) = event {
                self.on_event(&event)?;
            }
            self.report_pulse()?;
            if activity != self.activity() {
                activity = self.activity();
                progress = self.progress();
            }
            if let Some(summary) = self.client.logic().summary() {
                progress.show(summary.tick.0.into(), || summary.to_string());
            }
            // During an outage the lines wait where they are, rather than pile up in the client.
            let input = input.filter(|_| self.outage.is_none());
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
        let length = limit
            .filter(|_| activity == "playing")
            .map(|limit| limit.0.into());
        Progress::new(self.console, activity, length)
    }

    fn report_outage(&mut self) -> Result<(), Failure> {
        match (self.outage, self.client.outage()) {
            (None, Some(outage)) => {
                self.outage = Some(outage.since);
                let fields = Fields::of(json!({ "cause": outage.cause }));
                let text = format_args!("Lost the server ({}); reconnecting", outage.cause);
                self.console.report("reconnecting", fields, text)
            }
            (Some(since), None) => {
                self.outage = None;
                self.reconnects += 1;
                let seconds = since.elapsed().as_millis() as f64 / 1000.0;
                let fields = Fields::of(json!({ "seconds": seconds }));
                let text = format_args!("Reconnected after {seconds:.1} s");
                self.console.report("reconnected", fields, text)
            }
            _ => Ok(()),
        }
    }

    fn report_pulse(&mut self) -> Result<(), Failure> {
        match self.client.logic().last_pulse() {
            Some(pulse) if pulse.players != self.players => {
                self.players = pulse.players.clone();
                reports::players(self.console, &self.players)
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
            Event::Joined {
                player,
                again: false,
                ..
            } => {
                let player = player.map(|player| player.0);
                let role = player.map_or("a spectator".to_owned(), |id| format!("player {id}"));
                let fields = Fields::of(json!({ "player": player }));
                console.report("joined", fields, format_args!("Joined as {role}"))
            }
            Event::Loaded(tick) => self.report_loaded(tick),
            Event::Desync {
                tick,
                expected,
                computed,
                ..
            } => self.report_desync(tick, expected, computed),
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

    fn report_loaded(&mut self, Tick(tick): Tick) -> Result<(), Failure> {
        let fields = Fields::of(json!({ "tick": tick }));
        if std::mem::take(&mut self.awaits_repair) {
            let text = format_args!("Repaired: playing on from the server's tick {tick}");
            return self.console.report("repaired", fields, text);
        }
        self.console
            .report("loaded", fields, format_args!("Loaded tick {tick}"))
    }

    fn report_desync(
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
    fn finish(mut self, played: Result<(), Failure>, is_hung_up: bool) -> Result<(), Failure> {
        let outcome = played.and(self.client.logic().record_last_tick(&mut self.recorder));
        if let Err(Failure::Client(error)) = &outcome {
            self.first_bad_tick = self.first_bad_tick.or(error.first_bad_tick());
        }
        let fields = self.fields(&outcome);
        let text = self.text();
        // A match that its only player has left ends at once, but a player whose terminal has gone
        // may want to come back.
        if is_hung_up && self.client.logic().end().is_none() {
            drop(self.client);
        } else {
            self.client.leave();
        }
        self.console.finish(fields, text, outcome)
    }

    fn fields(&self, outcome: &Result<(), Failure>) -> Fields {
        let logic = self.client.logic();
        let (remarks, _) = logic.remarks(&self.recorder);
        TickSummary::of(logic)
            .map_or_else(Fields::of_nothing, TickSummary::fields)
            .and_end(logic.end())
            .and_forfeits(logic.forfeits())
            .and(json!({
                "player": logic.player().map(|player| player.0),
                "complete": logic.end().is_some(),
                "applied_orders": self.receipts.counts.applied,
                "refused_orders": self.receipts.counts.refused,
            }))
            .and(remarks)
            .and(json!({
                "reconnects": self.reconnects,
                "received_bytes": self.client.received_bytes(),
            }))
            .and_first_bad_tick(self.first_bad_tick)
            .and(super::dismissal_of(outcome))
    }

    fn text(&self) -> String {
        let logic = self.client.logic();
        let Some(summary) = TickSummary::of(logic) else {
            return "Left before the first tick".to_owned();
        };
        let (_, remark) = logic.remarks(&self.recorder);
        let text = match logic.end() {
            Some(end) => {
                let result = describe_end(Some(end)) + &describe_forfeits(logic.forfeits());
                format!("Finished at {summary}{result}\n{remark}")
            }
            None => format!("Left at {summary}"),
        };
        match logic.player() {
            Some(player) => format!("{text}\nPlayer {player}: {}", self.receipts.counts),
            None => text,
        }
    }
}
