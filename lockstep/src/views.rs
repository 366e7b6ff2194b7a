//! Shows thin clients the match, as often as their links and the server's time allow.
//!
//! The views that are due form a [`Batch`]. A job makes it of a frozen copy of the world, unless it
//! is less work than that copy and the hand-over would be.

mod baseline;
mod batch;
mod roster;
mod shared;
mod viewing;
mod window;

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::limits::{STEP_VIEW_EVENTS, VIEW_EVENTS};
use phalanx_protocol::{Dismissal, Look, ServerMessage};
use phalanx_sim::World;
use phalanx_sim::view::Frozen;
use phalanx_sim::view::Viewpoint;

pub(crate) use baseline::EventTakers;
pub(crate) use batch::Made;
pub use shared::SharedView;
pub(crate) use viewing::Viewing;

use crate::job::Task;
use crate::limits::{FROZEN_UNITS_PER_SECOND, LIGHT_VIEW_WORK, VIEW_BYTES_AT_ONCE};
use crate::peer::Peer;
use crate::{ClientId, Match, Output, Stage};
use baseline::Baseline;
use batch::{Batch, Step};
use roster::RosterRequest;
use viewing::Cost;

/// Freezing so many units costs the match's thread as much as one unit in a view does.
const FROZEN_PER_WORK: usize = 32;

/// Players and spectators each have their own time and their own job, so that neither can use up
/// the other's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Players,
    Spectators,
}

impl Side {
    pub(crate) fn of(peer: &Peer) -> Self {
        match peer.is_player() {
            true => Self::Players,
            false => Self::Spectators,
        }
    }
}

#[derive(Default)]
pub(crate) struct Views {
    /// By side: when the job began that is making its views.
    busy_since: [Option<Instant>; 2],
    /// When the world may next be frozen for spectators.
    freeze_due: Option<Instant>,
}

/// A batch for another thread.
pub(crate) struct ViewJob {
    pub(crate) side: Side,
    batch: Batch,
    world: Source,
}

enum Source {
    Frozen(Box<Frozen>),
    /// The delayed world waits for the job, so it needs no copy.
    Delayed(Box<World>),
}

/// The result of a [`ViewJob`].
pub(crate) struct MadeViews {
    side: Side,
    pub(crate) views: Vec<Made>,
    delayed: Option<Box<World>>,
}

impl ViewJob {
    pub(crate) fn run(self) -> MadeViews {
        let (views, delayed) = match self.world {
            Source::Frozen(world) => (self.batch.make(&world.view()), None),
            Source::Delayed(world) => (self.batch.make(&world.view()), Some(world)),
        };
        MadeViews {
            side: self.side,
            views,
            delayed,
        }
    }
}

impl Match {
    /// A seat keeps its ids across connections. All spectators have the same, so that they can
    /// share views.
    pub(crate) fn begin_viewing(&mut self, seat: Option<usize>) -> Viewing {
        let world = &self.world;
        let Some(seat) = seat.map(|seat| &mut self.seats[seat]) else {
            return Viewing::new(self.now, self.spectators_first_baseline());
        };
        let new = || Arc::new(Viewpoint::new(world, Some(seat.player)));
        let viewpoint = seat.viewpoint.get_or_insert_with(new);
        Viewing::new(self.now, Baseline::new(viewpoint.clone(), None))
    }

    fn spectators_first_baseline(&self) -> Arc<Baseline> {
        let others = || self.viewings(Side::Spectators).map(|(_, it)| it);
        if let Some(newcomer) = others().find(|other| other.shown.is_none()) {
            return newcomer.baseline.clone();
        }
        let known = others().next().map(|it| it.baseline.viewpoint.clone());
        let new = || Arc::new(Viewpoint::new(&self.world, None));
        Baseline::new(known.unwrap_or_else(new), None)
    }

    pub(crate) fn take_look(&mut self, client: ClientId, look: Look) {
        if let Some(viewing) = self.viewing_mut(client) {
            viewing.set_look(look);
        }
    }

    pub(crate) fn ask_for_roster(&mut self, client: ClientId) {
        let now = self.now;
        if let Some(viewing) = self.viewing_mut(client) {
            viewing.ask_for_roster(now);
        }
    }

    /// The match may have come to a halt since the squads were last counted.
    pub(crate) fn renew_rosters(&mut self) {
        let now = self.now;
        for viewing in self.peers.values_mut().filter_map(Peer::viewing_mut) {
            if viewing.roster.is_some() {
                viewing.ask_for_roster(now);
            }
        }
    }

    pub(crate) fn take_seen(
        &mut self,
        client: ClientId,
        view: u32,
        answered: u32,
    ) -> Result<(), Dismissal> {
        if let Some(seat) = self.peers[&client].seat {
            self.seats[seat].orders.acknowledge(answered);
        }
        let now = self.now;
        match self.viewing_mut(client) {
            Some(viewing) => viewing.window.take_answer(now, view),
            None => Ok(()),
        }
    }

    /// The lobby is over, and with it any choice of teams.
    pub(crate) fn renew_viewpoints(&mut self) {
        for seat in 0..self.seats.len() {
            self.seats[seat].viewpoint = None;
            let Some(client) = self.seats[seat].client else {
                continue;
            };
            if self.viewing_mut(client).is_some() {
                let baseline = self.begin_viewing(Some(seat)).baseline;
                self.viewing_mut(client).expect("it is thin").baseline = baseline;
            }
        }
    }

    /// Call it after each step.
    pub(crate) fn note_events(&self) {
        let context = &self.world.view();
        self.event_takers(Side::Players).note_step(context);
        if !self.shows_the_past() {
            self.event_takers(Side::Spectators).note_step(context);
        }
    }

    pub(crate) fn event_takers(&self, side: Side) -> EventTakers {
        let baselines = self.viewings(side).map(|(_, it)| it.baseline.clone());
        let baselines = baselines.collect();
        match side {
            Side::Spectators => EventTakers::of_spectators(baselines, VIEW_EVENTS),
            _ if self.is_stepped() => EventTakers::of_players(baselines, STEP_VIEW_EVENTS),
            _ => EventTakers::of_players(baselines, VIEW_EVENTS),
        }
    }

    /// Begins the views that are due, and after the last one sends the end.
    ///
    /// Nothing is shown in the lobby, where a player could look from each team in turn.
    pub(crate) fn show_views(&mut self, side: Side) {
        if matches!(self.stage, Stage::Lobby) || self.sealed.is_some() {
            return;
        }
        if self.views.busy_since[side as usize].is_none() {
            self.begin_batch(side);
        }
        self.end_views(side);
    }

    pub(crate) fn take_views(&mut self, made: MadeViews) {
        let side = made.side;
        let began = self.views.busy_since[side as usize].take();
        let copying = match made.delayed {
            Some(world) => {
                self.echo.take_back(world);
                0
            }
            None => self.world.unit_count() / FROZEN_PER_WORK,
        };
        self.send_views(side, began.unwrap_or(self.now), copying, made.views);
        self.end_views(side);
    }

    fn begin_batch(&mut self, side: Side) {
        let Some(world) = self.world_for(side) else {
            return;
        };
        let due = self.due_views(side, world);
        if due.is_empty() {
            return;
        }
        let is_light = self.is_light(side, world, &due);
        let is_delayed = side == Side::Spectators && self.shows_the_past();
        let freezes_for_spectators = side == Side::Spectators && !is_light && !is_delayed;
        if freezes_for_spectators && self.views.freeze_due.is_some_and(|due| self.now < due) {
            return;
        }
        let has_hash = side == Side::Spectators || !self.settings.thin_only;
        let mut batch = Batch::new(world.tick(), has_hash.then(|| world.hash()));
        for client in due {
            let step = self.step_for(client);
            let roster = self.roster_for(client);
            let peer = self.peers.get_mut(&client).expect("it is due a view");
            let seat = peer.seat.map(|seat| &self.seats[seat]);
            let viewing = peer.viewing_mut().expect("it is thin");
            if let (Some(feed), Some(seat), Some(request)) = (&mut viewing.roster, seat, &roster) {
                feed.begin(self.now, seat, request);
            }
            viewing.join(self.now, client, step, roster, &mut batch);
        }
        if is_light {
            let world = self.world_for(side).expect("it was just there");
            let views = batch.make(&world.view());
            return self.send_views(side, self.now, 0, views);
        }
        if freezes_for_spectators {
            let seconds = self.world.unit_count() as f64 / FROZEN_UNITS_PER_SECOND as f64;
            self.views.freeze_due = Some(self.now + Duration::from_secs_f64(seconds));
        }
        let world = match is_delayed {
            true => Source::Delayed(self.echo.lend().expect("it was just there")),
            false => Source::Frozen(Box::new(self.world.freeze())),
        };
        self.views.busy_since[side as usize] = Some(self.now);
        self.start_job(Task::Views(Box::new(ViewJob { side, batch, world })));
    }

    /// Whoever has waited longest comes first, and the rest wait once the network has enough.
    fn due_views(&self, side: Side, world: &World) -> Vec<ClientId> {
        let tick = world.tick();
        let is_last = self.end_for(side).is_some_and(|end| end.tick == tick);
        let is_stepping = self.is_stepping(side);
        let stands_still = !self.moves_for(side) || self.is_between_steps();
        let is_due = |viewing: &Viewing| match is_stepping {
            // A view gives out ids, so a stepping seat gets none whose coming depends on the clock.
            true => self.is_between_steps() && viewing.shown != Some(tick),
            false => viewing.is_ready(self.now, tick, stands_still),
        };
        let due = self.viewings(side).filter(|(_, viewing)| {
            viewing.has_news(tick) && !viewing.end_sent && (is_last || is_due(viewing))
        });
        let mut due = Vec::from_iter(due);
        due.sort_by_key(|(_, viewing)| viewing.shown);
        let mut bytes = 0;
        let fitting = due.into_iter().take_while(|(_, viewing)| {
            let has_room = is_stepping || bytes < VIEW_BYTES_AT_ONCE;
            bytes += viewing.expected_bytes(world);
            has_room
        });
        fitting.map(|(client, _)| client).collect()
    }

    /// Whether the match's own thread is to make these views. A stepping seat's are part of its
    /// step, and no clock waits for them.
    fn is_light(&self, side: Side, world: &World, due: &[ClientId]) -> bool {
        let mut left = match side {
            Side::Players if self.is_stepped() => return true,
            Side::Players => LIGHT_VIEW_WORK + world.unit_count() / FROZEN_PER_WORK,
            Side::Spectators => LIGHT_VIEW_WORK,
        };
        let mut counted: Vec<&Viewing> = Vec::new();
        for &client in due {
            let viewing = self.peers[&client].viewing().expect("it is thin");
            if !counted.iter().any(|other| other.shares_with(viewing)) {
                let counting = self.roster_for(client).map_or(0, |it| it.work());
                let work = counting + viewing.expected_work(self.now, world, left);
                let Some(rest) = left.checked_sub(work) else {
                    return false;
                };
                left = rest;
                counted.push(viewing);
            }
        }
        true
    }

    fn is_stepping(&self, side: Side) -> bool {
        side == Side::Players && self.is_stepped()
    }

    fn roster_for(&self, client: ClientId) -> Option<RosterRequest> {
        let peer = &self.peers[&client];
        let feed = peer.viewing()?.roster.as_ref()?;
        let stands_still = !self.moves_for(Side::Players) || self.is_stepped();
        Some(feed.request(self.now, &self.seats[peer.seat?], stands_still))
    }

    fn step_for(&self, client: ClientId) -> Option<Step> {
        let seat = self.peers[&client].seat.filter(|_| self.is_stepped())?;
        let kept = self.seats[seat].step_events.as_ref();
        let kept = kept.filter(|(tick, _)| *tick == self.world.tick());
        Some(Step {
            is_awaited: self.awaits_step_of(seat),
            events: kept.map(|(_, events)| events.clone()),
        })
    }

    /// `copying` is the work that all of them have caused together.
    fn send_views(&mut self, side: Side, began: Instant, copying: usize, views: Vec<Made>) {
        let sharers = self.viewings(side).count();
        let clients: usize = views.iter().map(|made| made.to.len()).sum();
        let now = self.now;
        for mut made in views {
            let view = made.view.view();
            let cost = Cost {
                began,
                work: made.work + copying / clients,
                sharers,
                tick_rate: self.world.setup().tick_rate.into(),
            };
            let mut to = Vec::new();
            for client in made.to {
                // It may have left, or have begun to spectate, while its view was made.
                let peer = self.peers.get_mut(&client);
                let Some(peer) = peer.filter(|peer| Side::of(peer) == side) else {
                    continue;
                };
                let seat = peer.seat;
                let viewing = peer.viewing_mut().expect("it is thin");
                to.push((client, viewing.send(now, view, cost)));
                if let Some((feed, seat)) = viewing.roster.as_mut().zip(seat) {
                    let news = made.roster.take().and_then(|roster| feed.news_in(roster));
                    self.note_ids(seat);
                    if let Some(news) = news {
                        self.send(client, ServerMessage::Roster(news));
                    }
                }
                if let Some(seat) = seat.filter(|_| self.is_stepped()) {
                    self.seats[seat].step_events = Some((view.tick, view.events.clone()));
                }
            }
            if !to.is_empty() {
                let view = made.view;
                self.outputs.push_back(Output::View { to, view });
            }
        }
    }

    /// Sends the end to those who have had the last view.
    fn end_views(&mut self, side: Side) {
        let end = self.end_for(side).cloned();
        let Some(end) = end.filter(|_| self.views.busy_since[side as usize].is_none()) else {
            return;
        };
        let is_done = |it: &Viewing| !it.end_sent && it.shown == Some(end.tick);
        let done = self.viewings(side).filter(|(_, it)| is_done(it));
        let done: Vec<ClientId> = done.map(|(client, _)| client).collect();
        for &client in &done {
            self.viewing_mut(client).expect("it is thin").end_sent = true;
        }
        self.send_to(done, ServerMessage::End(end));
    }

    pub(crate) fn viewings(&self, side: Side) -> impl Iterator<Item = (ClientId, &Viewing)> {
        let peers = self.peers.iter();
        peers
            .filter(move |(_, peer)| Side::of(peer) == side)
            .filter_map(|(&client, peer)| Some((client, peer.viewing()?)))
    }

    fn viewing_mut(&mut self, client: ClientId) -> Option<&mut Viewing> {
        self.peers.get_mut(&client)?.viewing_mut()
    }

    /// There is none while the delayed world is being built or stepped.
    fn world_for(&self, side: Side) -> Option<&World> {
        match side == Side::Spectators && self.shows_the_past() {
            true => self.echo.world(),
            false => Some(&self.world),
        }
    }
}
