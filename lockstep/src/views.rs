//! Shows thin clients the match, as often as their links and the server's time allow.
//!
//! The views that are due form a [`Batch`]. A job makes it from a frozen copy of the world, unless
//! that copy and the hand-over would be more work than the batch. [`ViewFeed`], [`FeedGroup`] and
//! `Batch` need only a `&World`, and [`Views`] ties them to a match.

mod baseline;
mod batch;
mod census;
mod delayed;
mod feed;
mod group;
mod pacer;
mod seat;
mod shared;
mod squads;
mod watchers;
mod window;

use std::time::Instant;

use phalanx_protocol::limits::{STEP_VIEW_EVENTS, VIEW_EVENTS};
use phalanx_protocol::{Dismissal, Look, Select, ServerMessage};
use phalanx_sim::{PlayerId, Tick, World};

pub(crate) use feed::ViewFeed;
pub(crate) use group::Cadence;
pub use pacer::ViewPacer;
pub(crate) use seat::{IdsNote, ThinSeat};
pub use shared::SharedView;
pub(crate) use squads::SquadNote;
pub(crate) use watchers::Watchers;

use crate::by_seat::BySeat;
use crate::clock::time_for;
use crate::core::Core;
use crate::job::Outcome;
use crate::limits::{FROZEN_UNITS_PER_SECOND, LIGHT_VIEW_WORK};
use crate::roster::Side;
use crate::{ClientId, Output};
use baseline::EventRecorder;
use batch::{Batch, MadeView};
use census::CensusFeed;
use delayed::DelayedWorld;
use group::FeedGroup;
use pacer::Cost;

/// Freezing so many units costs the match's thread as much as one unit in a view does.
const FROZEN_PER_WORK: usize = 32;

pub(crate) struct Views {
    /// The feeds by [`Side`]. Each side has its own time and its own job, so that neither can use up
    /// the other's.
    groups: [FeedGroup; 2],
    seats: BySeat<ThinSeat>,
    delayed: DelayedWorld,
    /// When the world may next be frozen for spectators.
    freeze_due: Option<Instant>,
}

/// What a job has made of a [`Batch`].
pub(crate) struct MadeViews {
    side: Side,
    began: Instant,
    pub(crate) views: Vec<MadeView>,
    /// The delayed world, if the job had borrowed it.
    delayed: Option<Box<World>>,
}

impl Views {
    pub(crate) fn new(seats: u16) -> Self {
        Self {
            groups: Default::default(),
            seats: BySeat::new(seats, ThinSeat::new),
            delayed: DelayedWorld::default(),
            freeze_due: None,
        }
    }

    pub(crate) fn add(&mut self, core: &Core, client: ClientId) {
        let joiner = core.roster.client(client);
        let group = &mut self.groups[joiner.side() as usize];
        let baseline = match joiner.seat {
            Some(player) => self.seats[player].first_baseline(core.world()),
            None => group.shared_baseline(core.world()),
        };
        let feed = ViewFeed::from_baseline(core.now(), baseline);
        group.feeds.insert(client, feed);
    }

    pub(crate) fn remove(&mut self, client: ClientId) {
        for group in &mut self.groups {
            group.feeds.remove(&client);
        }
    }

    /// Starts a player's feed over as a spectator's, on the same connection.
    pub(crate) fn move_to_spectators(&mut self, core: &Core, client: ClientId) {
        let [players, spectators] = &mut self.groups;
        let mut feed = players.feeds.remove(&client).expect("it is a thin player");
        feed.restart_from(core.now(), spectators.shared_baseline(core.world()));
        spectators.feeds.insert(client, feed);
    }

    /// The client's feed, if it is thin.
    pub(crate) fn feed(&self, client: ClientId) -> Option<&ViewFeed> {
        let [players, spectators] = &self.groups;
        players.feeds.get(&client).or(spectators.feeds.get(&client))
    }

    pub(crate) fn feed_mut(&mut self, client: ClientId) -> Option<&mut ViewFeed> {
        let mut groups = self.groups.iter_mut();
        groups.find_map(|group| group.feeds.get_mut(&client))
    }

    pub(crate) fn on_look(&mut self, client: ClientId, look: Look) {
        self.feed_mut(client)
            .expect("it is thin")
            .pacer
            .on_look(look);
    }

    pub(crate) fn seat_mut(&mut self, player: PlayerId) -> &mut ThinSeat {
        &mut self.seats[player]
    }

    /// Gives the seats new viewpoints, since the lobby is over and with it any choice of teams.
    pub(crate) fn close_lobby(&mut self, core: &Core) {
        for (seat, thin) in core.roster.seats().zip(self.seats.iter_mut()) {
            thin.viewpoint = None;
            let players = &mut self.groups[Side::Players as usize];
            if let Some(feed) = seat.client.and_then(|id| players.feeds.get_mut(&id)) {
                feed.baseline = thin.first_baseline(core.world());
            }
        }
    }

    /// Tells an interactive player which squads its seat has, and has them counted.
    pub(crate) fn send_squads(&mut self, core: &Core, client: ClientId, player: PlayerId) {
        self.seats[player].send_squads(core, client);
        self.ask_for_census(core, client);
    }

    pub(crate) fn on_select(
        &mut self,
        core: &Core,
        client: ClientId,
        select: &Select,
    ) -> Result<(), Dismissal> {
        let player = core.seat_of(client).expect("it is a player");
        if self.seats[player].select(core, select)? {
            self.ask_for_census(core, client);
        }
        Ok(())
    }

    /// Has a view come even while the match stands still, since a census comes only with one.
    fn ask_for_census(&mut self, core: &Core, client: ClientId) {
        let feed = self.feed_mut(client).expect("it is thin");
        feed.census
            .get_or_insert_with(|| CensusFeed::new(core.now()));
        feed.pacer.has_asked = true;
    }

    /// Has all squads counted again, since the match may have halted since their last count.
    pub(crate) fn recount_squads(&mut self) {
        for feed in self.groups[Side::Players as usize].feeds.values_mut() {
            feed.pacer.has_asked |= feed.census.is_some();
        }
    }

    /// Keeps the events of the tick that has just been simulated, for the next views.
    pub(crate) fn record_events(&self, core: &Core) {
        let [players, spectators] = &self.groups;
        let kept = match core.cadence(Side::Players) {
            Cadence::EachStep { .. } => STEP_VIEW_EVENTS,
            Cadence::Timed { .. } => VIEW_EVENTS,
        };
        EventRecorder::for_players(players.baselines(), kept).record(core.world());
        if !self.delayed.is_shown(core) {
            EventRecorder::for_spectators(spectators.baselines()).record(core.world());
        }
    }

    /// Moves the delayed world on, and shows both sides what is due.
    pub(crate) fn update(&mut self, core: &Core) {
        self.delayed
            .follow(core, &self.groups[Side::Spectators as usize]);
        self.show(core, Side::Players);
        self.show(core, Side::Spectators);
    }

    /// Begins the views that are due, and after the last one sends the end.
    ///
    /// Nothing is shown in the lobby, where a player could look from each team in turn.
    pub(crate) fn show(&mut self, core: &Core, side: Side) {
        if !core.lifecycle.is_in_lobby() && !self.groups[side as usize].is_busy {
            self.begin_batch(core, side);
            self.send_end(core, side);
        }
    }

    pub(crate) fn on_made(&mut self, core: &Core, mut made: MadeViews) {
        let side = made.side;
        self.groups[side as usize].is_busy = false;
        let mut copying = 0;
        match made.delayed.take() {
            Some(world) => self.delayed.put_back(Some(world)),
            None => copying = core.world().unit_count() / FROZEN_PER_WORK,
        }
        self.send_views(core, made, copying);
        self.send_end(core, side);
    }

    pub(crate) fn on_advanced(&mut self, core: &Core, world: Option<Box<World>>) {
        self.delayed.put_back(world);
        self.show(core, Side::Spectators);
    }

    /// The tick after which the delayed world needs the turns, if there is such a world.
    pub(crate) fn delayed_tick(&self) -> Option<Tick> {
        self.delayed.tick()
    }

    /// Lets spectators go straight to the match's own world.
    pub(crate) fn drop_delay(&mut self) {
        self.delayed.wanted = None;
    }

    fn begin_batch(&mut self, core: &Core, side: Side) {
        let now = core.now();
        let is_delayed = side == Side::Spectators && self.delayed.is_shown(core);
        let world = match self.delayed.world() {
            _ if !is_delayed => core.world(),
            Some(world) => world,
            // A job is building or stepping it.
            None => return,
        };
        let end = core.lifecycle.end_for(side);
        let is_last = end.is_some_and(|end| end.tick == world.tick());
        let cadence = core.cadence(side);
        let due = self.groups[side as usize].due(now, world, cadence, is_last);
        if due.is_empty() {
            return;
        }
        let is_light = self.is_light(core, side, world, &due);
        if side == Side::Spectators && !is_light && !is_delayed {
            if self.freeze_due.is_some_and(|due| now < due) {
                return;
            }
            self.freeze_due =
                Some(now + time_for(world.unit_count(), FROZEN_UNITS_PER_SECOND as u64));
        }

        let has_hash = side == Side::Spectators || !core.settings.thin_only;
        let mut batch = Batch::new(world.tick(), has_hash.then(|| world.hash()));
        let group = &mut self.groups[side as usize];
        for client in due {
            let feed = group.feeds.get_mut(&client).expect("it is due");
            let seat = core.seat_of(client).map(|player| &self.seats[player]);
            let step = seat.and_then(|seat| seat.step(core));
            let census = seat.zip(feed.census.as_mut());
            let census = census.map(|(seat, census)| census.begin(now, &seat.squads, cadence));
            feed.join(now, client, step, census, &mut batch);
        }
        let made = move |views, delayed| MadeViews {
            side,
            began: now,
            views,
            delayed,
        };
        if is_light {
            let views = batch.make(&world.view());
            return self.send_views(core, made(views, None), 0);
        }
        group.is_busy = true;
        if is_delayed {
            // The delayed world waits for the job, so it needs no copy.
            let world = self.delayed.lend(world.tick());
            let make = move || {
                let views = batch.make(&world.view());
                Outcome::Views(made(views, Some(world)))
            };
            core.out.start_job("views", side, make);
        } else {
            let frozen = world.freeze();
            let make = move || Outcome::Views(made(batch.make(&frozen.view()), None));
            core.out.start_job("views", side, make);
        }
    }

    /// Whether the match's own thread is to make these views. A stepping seat's are part of its
    /// step, and no clock waits for them.
    fn is_light(&self, core: &Core, side: Side, world: &World, due: &[ClientId]) -> bool {
        let cadence = core.cadence(side);
        let mut left = match side {
            _ if cadence.is_stepping() => return true,
            Side::Players => LIGHT_VIEW_WORK + world.unit_count() / FROZEN_PER_WORK,
            Side::Spectators => LIGHT_VIEW_WORK,
        };
        let mut counted: Vec<&ViewFeed> = Vec::new();
        for &client in due {
            let feed = self.feed(client).expect("it is due");
            if !counted.iter().any(|other| other.shares_with(feed)) {
                let seat = core.seat_of(client).map(|player| &self.seats[player]);
                let counting = seat.zip(feed.census.as_ref()).map_or(0, |(seat, census)| {
                    census.request(core.now(), &seat.squads, cadence).work()
                });
                let work = counting + feed.expected_work(core.now(), world, left);
                let Some(rest) = left.checked_sub(work) else {
                    return false;
                };
                left = rest;
                counted.push(feed);
            }
        }
        true
    }

    /// `copying` is the work that all of the views have caused together.
    fn send_views(&mut self, core: &Core, batch: MadeViews, copying: usize) {
        let MadeViews {
            side, began, views, ..
        } = batch;
        let group = &mut self.groups[side as usize];
        let clients: usize = views.iter().map(|made| made.to.len()).sum();
        for mut made in views {
            let view = made.view.view();
            let cost = Cost {
                began,
                work: made.work + copying / clients,
                sharers: group.feeds.len(),
                tick_rate: core.world().setup().tick_rate.into(),
            };
            let mut to = Vec::new();
            for client in made.to {
                // It may have left, or have begun to spectate, while its view was made.
                let Some(feed) = group.feeds.get_mut(&client) else {
                    continue;
                };
                to.push((client, feed.pacer.send(core.now(), view, cost)));
                let Some(player) = core.seat_of(client) else {
                    continue;
                };
                if let Some(census) = &mut feed.census {
                    // An interactive client must know no id that a restart would forget.
                    self.seats[player].note_ids(core);
                    if let Some(news) = made.census.take().and_then(|all| census.news_in(all)) {
                        core.out.send(client, ServerMessage::Roster(news));
                    }
                }
                if core.cadence(side).is_stepping() {
                    self.seats[player].step_events = Some((view.tick, view.events.clone()));
                }
            }
            if !to.is_empty() {
                let view = made.view;
                core.out.push(Output::View { to, view });
            }
        }
    }

    /// Sends the end to those who have had the last view.
    fn send_end(&mut self, core: &Core, side: Side) {
        if let Some(end) = core.lifecycle.end_for(side)
            && !self.groups[side as usize].is_busy
        {
            let done = self.groups[side as usize].finish(end.tick);
            core.out.send_to(done, ServerMessage::End(end.clone()));
        }
    }
}
