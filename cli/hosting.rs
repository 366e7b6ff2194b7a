//! Follows a hosted match for `serve` and `demo`: logs its events, shows progress, and sums it up.

use std::time::{Duration, Instant};

use phalanx_server::{Event, Server, Standing};
use phalanx_sim::{PlayerId, StateHash, Tick};
use serde_json::{Value, json};

use crate::console::{Console, Fields, describe, describe_end};
use crate::failure::Failure;
use crate::interrupt::PATIENCE;
use crate::progress::Progress;
use crate::tick_times::TickTimes;
use crate::trail::Trail;

/// An overloaded match is late on every tick, and says so only this often.
const LATE_WARNINGS_EVERY: Duration = Duration::from_secs(5);
/// With more seats than this, a status line only counts those that agree.
const SEATS_BY_NAME: usize = 4;

pub(crate) struct Hosting<'a> {
    pub(crate) server: Server,
    console: &'a Console,
    trail: Trail,
    tick_limit: Option<Tick>,
    progress: Option<Progress>,
    times: TickTimes,
    desyncs: u64,
    refused_orders: u64,
    late_ticks: u64,
    next_late_warning: Instant,
}

impl<'a> Hosting<'a> {
    pub(crate) fn new(
        server: Server,
        console: &'a Console,
        mut trail: Trail,
        tick_limit: Option<Tick>,
    ) -> Result<Self, Failure> {
        trail.add_live(server.hosted().world())?;
        Ok(Self {
            server,
            console,
            trail,
            tick_limit,
            progress: Some(Progress::new(console, "waiting for players", None)),
            times: TickTimes::new(),
            desyncs: 0,
            refused_orders: 0,
            late_ticks: 0,
            next_late_warning: Instant::now(),
        })
    }

    /// Runs the match up to its next event, or for a moment if there is none.
    pub(crate) fn poll(&mut self) -> Result<Option<Event>, Failure> {
        let event = self.server.poll(PATIENCE)?;
        if let Some(event) = &event {
            log(event);
            self.note(event)?;
        }
        Ok(event)
    }

    pub(crate) fn desyncs(&self) -> u64 {
        self.desyncs
    }

    pub(crate) fn shows_progress(&self) -> bool {
        self.progress
            .as_ref()
            .is_some_and(|progress| !progress.is_hidden())
    }

    /// The tick, the units, the hash, the tick's time and who agrees, in one line.
    pub(crate) fn status(&self) -> String {
        status(&self.server)
    }

    /// Closes the server, and gives the summary as fields and as text.
    pub(crate) fn close(self) -> (Fields, String) {
        let (hosted, replay) = (self.server.hosted(), self.server.replay().display());
        let fields = Fields::of_world(hosted.world())
            .and_end(hosted.end())
            .and(json!({
                "desyncs": self.desyncs,
                "replay": replay.to_string(),
                "seats": hosted.standings().map(standing_fields).collect::<Value>(),
                "refused_orders": self.refused_orders,
                "late_ticks": self.late_ticks,
            }))
            .and(self.times.fields());
        let text = format!(
            "Finished at {}{}\n{}; {} late\nDesyncs: {}; {}\nReplay: {replay}",
            describe(hosted.world()),
            describe_end(hosted.end()),
            self.times,
            self.late_ticks,
            self.desyncs,
            agreement(&self.server),
        );
        self.server.close();
        (fields, text)
    }

    fn note(&mut self, event: &Event) -> Result<(), Failure> {
        match *event {
            Event::Started => {
                let length = self.tick_limit.map(|limit| limit.0.into());
                self.progress = Some(Progress::new(self.console, "playing", length));
            }
            Event::Tick(tick) => {
                self.times.add(self.server.tick_time());
                self.trail.add_live(self.server.hosted().world())?;
                if let Some(progress) = &mut self.progress {
                    progress.show(tick.0.into(), || status(&self.server));
                }
            }
            Event::Late { tick, by } => self.note_late(tick, by),
            Event::OrderRefused { .. } => self.refused_orders += 1,
            Event::Desync {
                player,
                tick,
                expected,
                reported,
            } => {
                self.note_desync(player, tick, expected, reported)?;
            }
            Event::Ended(_) => {
                self.progress = None;
                self.trail.finish(self.server.hosted().world())?;
            }
            _ => {}
        }
        Ok(())
    }

    fn note_late(&mut self, tick: Tick, by: Duration) {
        self.late_ticks += 1;
        let now = Instant::now();
        if now >= self.next_late_warning {
            self.next_late_warning = now + LATE_WARNINGS_EVERY;
            let (tick, late_ticks) = (tick.0, self.late_ticks);
            tracing::warn!(
                tick,
                ?by,
                late_ticks,
                "the server is overloaded; the match slows down"
            );
        }
    }

    fn note_desync(
        &mut self,
        player: PlayerId,
        tick: Tick,
        expected: StateHash,
        reported: StateHash,
    ) -> Result<(), Failure> {
        self.desyncs += 1;
        let fields = Fields::of(json!({
            "tick": tick.0,
            "player": player.0,
            "expected": expected.to_string(),
            "reported": reported.to_string(),
        }));
        let text = format!(
            "Desync at tick {tick}: player {} has {reported}, not {expected}",
            player.0
        );
        self.console.report("desync", fields, text)
    }
}

fn log(event: &Event) {
    match event {
        Event::Joined(player) => tracing::info!(player = player.0, "a player joined"),
        Event::TurnedAway(reason) => tracing::info!(%reason, "turned a client away"),
        Event::Left {
            player,
            dismissal: None,
        } => tracing::info!(player = player.0, "a player left"),
        Event::Left {
            player,
            dismissal: Some(reason),
        } => {
            tracing::warn!(player = player.0, %reason, "sent a player away");
        }
        Event::Started => tracing::info!("the match started"),
        // A client can cause these at will, so they must not fill the log.
        Event::OrderRefused { player, reason } => {
            tracing::debug!(player = player.0, %reason, "refused an order");
        }
        Event::Ended(end) => tracing::info!(tick = end.tick.0, "the match ended: {}", end.reason),
        _ => {}
    }
}

fn status(server: &Server) -> String {
    let milliseconds = server.tick_time().as_secs_f64() * 1000.0;
    format!(
        "{}, {milliseconds:.1} ms, {}",
        describe(server.hosted().world()),
        agreement(server)
    )
}

/// Such as `agree: P0@41 P1@40`: the seats without a desync, and up to which tick each has agreed.
fn agreement(server: &Server) -> String {
    let seats = server.hosted().standings().count();
    let agreeing: Vec<String> = (server.hosted().standings())
        .filter(|seat| seat.desync.is_none())
        .filter_map(|seat| Some(format!("P{}@{}", seat.player.0, seat.agreed?)))
        .collect();
    if agreeing.is_empty() || seats > SEATS_BY_NAME {
        return format!("agree: {} of {seats}", agreeing.len());
    }
    format!("agree: {}", agreeing.join(" "))
}

fn standing_fields(seat: Standing) -> Value {
    json!({
        "player": seat.player.0,
        "agreed": seat.agreed.map(|tick| tick.0),
        "desync": seat.desync.map(|tick| tick.0),
    })
}
