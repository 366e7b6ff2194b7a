//! Plays the replay for one page, on a thread of its own, as that page asks.

use std::time::{Duration, Instant};

use phalanx_lockstep::ViewPacer;
use phalanx_protocol::{ClientMessage, Dismissal, Encoding, Phase, ServerMessage, Welcome};
use phalanx_replay::{RulesError, Simulation, Spectator};
use phalanx_server::{PageClosed, PageSocket};
use phalanx_sim::{PlayerId, Tick};
use serde::Serialize;

use super::OpenReplay;
use super::cursor::Cursor;
use super::messages::{self, Control, Notice};

const SLOWEST: f64 = 0.25;
const FASTEST: f64 = 16.0;

/// How long it simulates before it listens and shows again.
const SLICE: Duration = Duration::from_millis(15);
/// A machine that falls this far behind plays on from there, and does not catch up.
const SLACK: Duration = Duration::from_millis(200);
/// How long it waits for the page when nothing is due.
const REST: Duration = Duration::from_secs(60);

/// The least time between two views, however fast the replay plays.
const VIEW_PERIOD: Duration = Duration::from_millis(20);
const INSPECTION_PERIOD: Duration = Duration::from_millis(200);

struct ViewerSession<'a> {
    replay: &'a OpenReplay,
    page: &'a PageSocket,
    cursor: Cursor<'a>,
    playing: bool,
    speed: f64,
    tick_due: Instant,
    fog: Option<PlayerId>,
    spectator: Spectator,
    pacer: ViewPacer,
    next_view: Instant,
    inspection: Option<Inspection>,
}

#[derive(Clone, Copy)]
struct Inspection {
    id: u32,
    /// The tick of the last answer.
    tick: Option<Tick>,
    again: Instant,
}

/// Returns when the page has closed, or has been paused and untouched for `longest_rest`.
pub(super) fn run(replay: &OpenReplay, page: &PageSocket, longest_rest: Option<Duration>) {
    let now = Instant::now();
    let mut session = ViewerSession {
        replay,
        page,
        cursor: Cursor::new(replay),
        playing: true,
        speed: 1.0,
        tick_due: now,
        fog: None,
        spectator: Spectator::default(),
        pacer: ViewPacer::new(now),
        next_view: now,
        inspection: None,
    };
    let _ = session.run(longest_rest);
}

impl ViewerSession<'_> {
    fn run(&mut self, longest_rest: Option<Duration>) -> Result<(), PageClosed> {
        self.greet()?;
        let mut last_used = Instant::now();
        loop {
            if self.playing {
                last_used = Instant::now();
            } else if longest_rest.is_some_and(|longest| last_used.elapsed() > longest) {
                return self.send(&Notice::Idle);
            }
            let mut patience = self.next_due().saturating_duration_since(Instant::now());
            while let Some(payload) = self.page.receive(patience)? {
                if let Some(control) = Control::read(&payload) {
                    last_used = Instant::now();
                    self.on_control(control)?;
                } else {
                    let handled = match Encoding::Json.decode_client(&payload) {
                        Ok(ClientMessage::Leave) => return Ok(()),
                        Ok(message) => self.on_message(message),
                        Err(error) => Err(error.into()),
                    };
                    if let Err(dismissal) = handled {
                        return self.send(&ServerMessage::Dismissed(dismissal));
                    }
                }
                patience = Duration::ZERO;
            }
            self.simulate()?;
            self.show_view()?;
            if let Some(due) = self.inspection_due()
                && due <= Instant::now()
            {
                self.inspect(self.inspection.map(|it| it.id))?;
            }
        }
    }

    fn greet(&self) -> Result<(), PageClosed> {
        let outline = &self.replay.outline;
        self.send(&ServerMessage::Welcome(Welcome::new(None, 1, 0)))?;
        self.send(&ServerMessage::Seats(outline.seats_at(outline.first)))?;
        self.send(&ServerMessage::Phase(Phase::Running))?;
        self.page.send(&self.replay.scene)?;
        self.send_timeline()?;
        if let Some(damage) = &outline.damage {
            self.send(&Notice::Problem(damage))?;
        }
        Ok(())
    }

    fn next_due(&self) -> Instant {
        let now = Instant::now();
        let seek = self.cursor.is_seeking().then_some(now);
        let tick = self.playing.then_some(self.tick_due);
        let all = [seek, tick, self.view_due(), self.inspection_due()];
        all.into_iter().flatten().min().unwrap_or(now + REST)
    }

    /// Nothing else of a match's protocol means anything in a replay.
    fn on_message(&mut self, message: ClientMessage) -> Result<(), Dismissal> {
        match message {
            ClientMessage::Look(look) => self.pacer.on_look(look),
            ClientMessage::Seen { view, .. } => self.pacer.on_seen(Instant::now(), view)?,
            _ => {}
        }
        Ok(())
    }

    fn on_control(&mut self, control: Control) -> Result<(), PageClosed> {
        match control {
            Control::Pause => self.playing = false,
            Control::Play => {
                if self.cursor.is_at_end() {
                    self.cursor.seek(self.replay.outline.first);
                }
                self.playing = true;
                self.tick_due = Instant::now();
            }
            Control::Speed(speed) => self.speed = speed.clamp(SLOWEST, FASTEST),
            Control::Seek(tick) => {
                // The timeline follows once it has arrived.
                self.cursor.seek(Tick(tick));
                return Ok(());
            }
            Control::Fog(player) => {
                let seats = self.replay.outline.seats_at(self.cursor.tick()).len();
                self.fog = player.filter(|player| usize::from(player.0) < seats);
                self.restart_views();
            }
            Control::Inspect(id) => return self.inspect(id),
        }
        self.send_timeline()
    }

    /// Makes the next view a complete one, in which every unit keeps its id.
    fn restart_views(&mut self) {
        self.spectator.restart(self.fog);
        self.pacer.restart(Instant::now());
    }

    fn simulate(&mut self) -> Result<(), PageClosed> {
        let mut now = Instant::now();
        let rate = f64::from(self.replay.outline.tick_rate) * self.speed;
        let period = Duration::from_secs_f64(1.0 / rate);
        let enough = now + SLICE;
        while now < enough && (self.cursor.is_seeking() || self.playing && now >= self.tick_due) {
            let was_seeking = self.cursor.is_seeking();
            let era = self.cursor.era_id();
            if let Err(failure) = self.cursor.advance() {
                self.send(&Notice::Problem(&self.replay.report(failure)))?;
            }
            now = Instant::now();
            if self.cursor.is_seeking() {
                continue;
            }
            if was_seeking || now > self.tick_due + SLACK {
                self.tick_due = now;
            }
            self.tick_due += period;
            if era != self.cursor.era_id() {
                self.restart_views();
            }
            self.arrive(was_seeking)?;
        }
        Ok(())
    }

    /// After a tick in play, or at the end of a seek.
    fn arrive(&mut self, has_sought: bool) -> Result<(), PageClosed> {
        if has_sought {
            self.restart_views();
        } else if let Some(simulation) = self.cursor.simulation()
            && let Err(cause) = simulation.note_events(&mut self.spectator)
        {
            self.give_up(cause)?;
        }
        let outline = &self.replay.outline;
        let tick = self.cursor.tick();
        if has_sought || outline.seats_change_at(tick) {
            self.send(&ServerMessage::Seats(outline.seats_at(tick)))?;
        }
        if has_sought {
            // The page's log is replaced by what had been said until then.
            self.send(&Notice::ChatLog(outline.chat_until(tick)))?;
        } else if let lines @ [_, ..] = outline.chat_at(tick) {
            self.send(&ServerMessage::Lines(lines.to_vec()))?;
        }
        self.playing &= !self.cursor.is_at_end();
        if has_sought || !self.playing {
            self.send_timeline()?;
        }
        Ok(())
    }

    /// Stops at a module that has failed. A seek starts it anew.
    fn give_up(&mut self, cause: RulesError) -> Result<(), PageClosed> {
        self.playing = false;
        let failure = self.cursor.abandon(cause);
        self.send(&Notice::Problem(&self.replay.report(failure)))
    }

    fn view_due(&self) -> Option<Instant> {
        let tick = self.cursor.simulation()?.tick();
        let due = self.pacer.due(tick, !self.playing)?;
        Some(due.max(self.next_view))
    }

    fn show_view(&mut self) -> Result<(), PageClosed> {
        let now = Instant::now();
        let is_due = self.view_due().is_some_and(|due| now >= due);
        let Some(simulation) = self.cursor.simulation().filter(|_| is_due) else {
            return Ok(());
        };
        let look = self.pacer.begin(now, simulation.tick(), !self.playing);
        let mut view = match simulation.show(&mut self.spectator, look) {
            Ok(view) => view,
            Err(cause) => return self.give_up(cause),
        };
        self.pacer
            .number(now, &mut view, self.replay.outline.tick_rate);
        self.next_view = now + VIEW_PERIOD;
        self.send(&ServerMessage::View(Box::new(view)))
    }

    fn inspection_due(&self) -> Option<Instant> {
        let tick = self.cursor.simulation()?.tick();
        let old = self.inspection.filter(|it| it.tick != Some(tick));
        old.map(|inspection| inspection.again)
    }

    fn inspect(&mut self, id: Option<u32>) -> Result<(), PageClosed> {
        let tick = self.cursor.simulation().map(Simulation::tick);
        let again = Instant::now() + INSPECTION_PERIOD;
        self.inspection = id.map(|id| Inspection { id, tick, again });
        // During a seek the answer waits for its end.
        let Some((id, simulation)) = id.zip(self.cursor.simulation()) else {
            return Ok(());
        };
        let unit = self.spectator.entity(id);
        let records = simulation.records_of(unit.as_slice());
        match records.map(|mut records| records.next()) {
            Ok(record) => {
                let answer = messages::inspected(id, simulation.tick(), record);
                self.page.send(&answer)
            }
            Err(cause) => self.give_up(cause),
        }
    }

    fn send_timeline(&self) -> Result<(), PageClosed> {
        let outline = &self.replay.outline;
        self.send(&Notice::Timeline {
            first: outline.first,
            last: outline.last,
            tick: self.cursor.tick(),
            playing: self.playing,
            speed: self.speed,
            fog: self.fog,
            end: outline.end.as_ref(),
        })
    }

    fn send(&self, message: &impl Serialize) -> Result<(), PageClosed> {
        self.page.send(&messages::text(message))
    }
}
