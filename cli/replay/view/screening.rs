//! Plays the replay for one tab, on that tab's thread, as its page asks.

use std::time::{Duration, Instant};

use phalanx_protocol::limits::{VIEW_EVENTS, VIEW_UNITS};
use phalanx_protocol::{ClientMessage, Dismissal, Look, Phase, ServerMessage, View, Welcome};
use phalanx_server::{PageClosed, PageSocket};
use phalanx_sim::view::Viewer;
use phalanx_sim::{PlayerId, Tick, World};
use serde::Serialize;

use super::Show;
use super::messages::{self, Control, Notice, Wish};
use super::reel::Reel;

const SLOWEST: f64 = 0.25;
const FASTEST: f64 = 16.0;

/// How long it simulates before it listens and shows again.
const SLICE: Duration = Duration::from_millis(15);
/// A machine that falls this far behind plays on from there, and does not catch up.
const SLACK: Duration = Duration::from_millis(200);
/// How long it waits for the page when nothing is due.
const REST: Duration = Duration::from_secs(60);

/// Views that the page has yet to answer. So many of the largest fit its queue.
const WINDOW: u32 = 3;
/// The least time between two views.
const VIEW_PERIOD: Duration = Duration::from_millis(20);
const MINIMAP_PERIOD: Duration = Duration::from_secs(1);
const INSPECTION_PERIOD: Duration = Duration::from_millis(200);

struct Screening<'a> {
    show: &'a Show,
    tab: &'a PageSocket,
    reel: Reel<'a>,
    playing: bool,
    speed: f64,
    tick_due: Instant,
    fog: Option<PlayerId>,
    /// There is none before the first view. A unit keeps its id through every seek.
    viewer: Option<Viewer>,
    /// From a seek or a change of fog until the next view.
    starts_over: bool,
    look: Look,
    views: Views,
    inspection: Option<Inspection>,
}

struct Views {
    sent: u32,
    seen: u32,
    /// Whether the page lacks something.
    is_stale: bool,
    due: Instant,
    minimap_due: Instant,
}

#[derive(Clone, Copy)]
struct Inspection {
    id: u32,
    /// That of the last answer.
    tick: Option<Tick>,
    again: Instant,
}

/// Returns when the tab has closed, or has been paused and untouched for `longest_rest`.
pub(super) fn run(show: &Show, tab: &PageSocket, longest_rest: Option<Duration>) {
    let now = Instant::now();
    let mut screening = Screening {
        show,
        tab,
        reel: Reel::new(show),
        playing: true,
        speed: 1.0,
        tick_due: now,
        fog: None,
        viewer: None,
        starts_over: true,
        look: Look::default(),
        views: Views {
            sent: 0,
            seen: 0,
            is_stale: true,
            due: now,
            minimap_due: now,
        },
        inspection: None,
    };
    let _ = screening.run(longest_rest);
}

impl Screening<'_> {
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
            while let Some(payload) = self.tab.receive(patience)? {
                match Wish::read(&payload) {
                    Ok(Wish::Control(control)) => {
                        last_used = Instant::now();
                        self.obey(control)?;
                    }
                    Ok(Wish::Other(ClientMessage::Leave)) => return Ok(()),
                    Ok(Wish::Other(message)) => self.note(&message),
                    Err(error) => {
                        return self.send(&ServerMessage::Dismissed(Dismissal::from(error)));
                    }
                }
                patience = Duration::ZERO;
            }
            self.simulate()?;
            self.show_view()?;
            if self
                .inspection_due()
                .is_some_and(|due| due <= Instant::now())
            {
                self.inspect(self.inspection.map(|it| it.id))?;
            }
        }
    }

    fn greet(&self) -> Result<(), PageClosed> {
        let outline = &self.show.outline;
        self.send(&ServerMessage::Welcome(Welcome::new(None, 1, 0)))?;
        self.send_seats()?;
        self.send(&ServerMessage::Phase(Phase::Running))?;
        self.tab.send(&self.show.scene)?;
        self.send_timeline()?;
        if let Some(damage) = &outline.damage {
            self.send(&Notice::Problem(damage))?;
        }
        Ok(())
    }

    fn next_due(&self) -> Instant {
        let now = Instant::now();
        let seek = self.reel.is_seeking().then_some(now);
        let tick = self.playing.then_some(self.tick_due);
        let all = [seek, tick, self.view_due(), self.inspection_due()];
        all.into_iter().flatten().min().unwrap_or(now + REST)
    }

    /// Nothing else of a match's protocol means anything in a replay.
    fn note(&mut self, message: &ClientMessage) {
        match *message {
            ClientMessage::Look(look) => {
                self.views.is_stale |= self.look != look;
                self.look = look;
            }
            ClientMessage::Seen { view, .. } => {
                self.views.seen = view.clamp(self.views.seen, self.views.sent);
            }
            _ => {}
        }
    }

    fn obey(&mut self, control: Control) -> Result<(), PageClosed> {
        match control {
            Control::Pause => self.playing = false,
            Control::Play => {
                if self.reel.has_run_out() {
                    self.seek(self.show.outline.first);
                }
                self.playing = true;
                self.tick_due = Instant::now();
            }
            Control::Speed(speed) => self.speed = speed.clamp(SLOWEST, FASTEST),
            Control::Seek(tick) => {
                // The timeline follows once it has arrived.
                self.seek(Tick(tick));
                return Ok(());
            }
            Control::Fog(player) => {
                let seats = self.show.outline.seats_at(self.reel.tick()).len();
                self.fog = player.filter(|player| usize::from(player.0) < seats);
                self.start_over();
            }
            Control::Inspect(id) => return self.inspect(id),
        }
        self.send_timeline()
    }

    fn seek(&mut self, tick: Tick) {
        self.reel.aim(tick);
        self.start_over();
    }

    fn start_over(&mut self) {
        self.starts_over = true;
        self.views.is_stale = true;
    }

    fn simulate(&mut self) -> Result<(), PageClosed> {
        let mut now = Instant::now();
        let period = self.tick_period();
        let enough = now + SLICE;
        while now < enough && (self.reel.is_seeking() || self.playing && now >= self.tick_due) {
            let was_seeking = self.reel.is_seeking();
            if let Err(failure) = self.reel.advance() {
                self.send(&Notice::Problem(&self.show.note(failure)))?;
            }
            now = Instant::now();
            if self.reel.is_seeking() {
                continue;
            }
            if was_seeking || now > self.tick_due + SLACK {
                self.tick_due = now;
            }
            self.tick_due += period;
            self.arrive(was_seeking)?;
        }
        Ok(())
    }

    /// After a tick in play, or at the end of a seek.
    fn arrive(&mut self, has_sought: bool) -> Result<(), PageClosed> {
        self.views.is_stale = true;
        let viewer = self.viewer.as_mut().filter(|_| !self.starts_over);
        if let Some((viewer, world)) = viewer.zip(self.reel.world()) {
            viewer.note_events(world, VIEW_EVENTS);
        }
        if has_sought || self.show.outline.seats_change_at(self.reel.tick()) {
            self.send_seats()?;
        }
        self.send_chat(has_sought)?;
        self.playing &= !self.reel.has_run_out();
        if has_sought || !self.playing {
            self.send_timeline()?;
        }
        Ok(())
    }

    fn tick_period(&self) -> Duration {
        Duration::from_secs_f64(1.0 / (f64::from(self.show.outline.tick_rate) * self.speed))
    }

    fn view_due(&self) -> Option<Instant> {
        let views = &self.views;
        let is_wanted = views.is_stale && views.sent - views.seen < WINDOW;
        (is_wanted && self.reel.world().is_some()).then_some(views.due)
    }

    fn show_view(&mut self) -> Result<(), PageClosed> {
        let began = Instant::now();
        let is_due = self.view_due().is_some_and(|due| due <= began);
        let Some(world) = self.reel.world().filter(|_| is_due) else {
            return Ok(());
        };
        let viewer = self
            .viewer
            .get_or_insert_with(|| Viewer::new(world, self.fog));
        if std::mem::take(&mut self.starts_over) {
            viewer.start_over(world, self.fog);
        }
        viewer.area = self.look.area;
        let most = self.look.most.unwrap_or(VIEW_UNITS).min(VIEW_UNITS);
        let mut view = View::of(viewer.changes(world, most as usize));
        // What stands still must not keep an old minimap.
        let needs_minimap = view.complete || !self.playing || began >= self.views.minimap_due;
        if self.look.minimap && needs_minimap {
            view.minimap = Some(viewer.viewpoint.minimap(&world.view()));
            self.views.minimap_due = began + MINIMAP_PERIOD;
        }
        self.views.sent += 1;
        view.number = self.views.sent;
        view.hash = Some(world.hash());
        self.send(&ServerMessage::View(Box::new(view)))?;
        // At most half of the time goes to views.
        self.views.due = began + VIEW_PERIOD.max(2 * began.elapsed());
        self.views.is_stale = false;
        Ok(())
    }

    fn inspection_due(&self) -> Option<Instant> {
        let tick = self.reel.world()?.tick();
        let old = self.inspection.filter(|it| it.tick != Some(tick));
        old.map(|inspection| inspection.again)
    }

    fn inspect(&mut self, id: Option<u32>) -> Result<(), PageClosed> {
        let tick = self.reel.world().map(World::tick);
        let again = Instant::now() + INSPECTION_PERIOD;
        self.inspection = id.map(|id| Inspection { id, tick, again });
        // During a seek the answer waits for its end.
        let Some((id, world)) = id.zip(self.reel.world()) else {
            return Ok(());
        };
        let viewer = self.viewer.as_ref();
        let entity = viewer.and_then(|viewer| viewer.viewpoint.entity(id));
        let record = entity.and_then(|entity| world.dump_unit(entity));
        self.tab
            .send(&messages::inspected(id, world.tick(), record))
    }

    fn send_timeline(&self) -> Result<(), PageClosed> {
        let outline = &self.show.outline;
        self.send(&Notice::Timeline {
            first: outline.first,
            last: outline.last,
            tick: self.reel.tick(),
            playing: self.playing,
            speed: self.speed,
            fog: self.fog,
            end: outline.end.as_ref(),
        })
    }

    fn send_seats(&self) -> Result<(), PageClosed> {
        let seats = self.show.outline.seats_at(self.reel.tick());
        self.send(&ServerMessage::Seats(seats))
    }

    /// After a seek the page's log is replaced by what had been said until then.
    fn send_chat(&self, has_sought: bool) -> Result<(), PageClosed> {
        let outline = &self.show.outline;
        if has_sought {
            return self.send(&Notice::ChatLog(outline.chat_until(self.reel.tick())));
        }
        match outline.chat_at(self.reel.tick()) {
            [] => Ok(()),
            lines => self.send(&ServerMessage::Lines(lines.to_vec())),
        }
    }

    fn send(&self, message: &impl Serialize) -> Result<(), PageClosed> {
        self.tab.send(&messages::text(message))
    }
}
