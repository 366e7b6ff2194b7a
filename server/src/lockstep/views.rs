//! Shows thin clients the match, as often as their links and the server's time allow.

use std::time::{Duration, Instant};

use phalanx_protocol::limits::{STEP_VIEW_EVENTS, STEP_VIEW_UNITS, VIEW_EVENTS, VIEW_UNITS};
use phalanx_protocol::{Dismissal, Look, ServerMessage, View};
use phalanx_sim::view::Viewer;
use phalanx_sim::{Tick, World};

use super::peer::{Feed, Peer};
use super::window::Window;
use super::{ClientId, Match, Output, Stage};
use crate::limits::{VIEW_WORK_AT_ONCE, VIEW_WORK_PER_SECOND};

/// Views come less often than every tick if they would take more bytes a second than this,
const EASY_RATE: usize = 48_000;
/// but at least so many times a second, which is enough to draw smoothly.
const LEAST_VIEWS: u32 = 10;
/// Never more often than this, since each is answered.
const MOST_VIEWS: u32 = 60;
const MINIMAP_EVERY: Duration = Duration::from_secs(1);
/// A unit that comes into view costs as much as so many that stay,
const ARRIVAL_WORK: usize = 4;
/// and one that stays as much as so many that are only counted.
const COUNTED_PER_WORK: usize = 8;

/// A thin client's feed.
pub(super) struct Viewing {
    pub(super) viewer: Viewer,
    pub(super) window: Window,
    look: Look,
    /// Whether it has yet to be shown what it asked for.
    has_asked: bool,
    /// The tick of its last view.
    shown: Option<Tick>,
    /// The first tick that is worth another.
    next: Tick,
    /// When the work for its last view is paid off.
    rested: Instant,
    minimap_due: Instant,
    pub(super) end_sent: bool,
}

/// How one view is made.
#[derive(Clone, Copy)]
struct Occasion {
    now: Instant,
    /// It is for a seat of a stepped match, and whether that is waited for.
    step: Option<bool>,
    with_hash: bool,
    /// How many share the time for views.
    sharers: u32,
}

impl Viewing {
    pub(super) fn new(now: Instant, mut viewer: Viewer, world: &World) -> Self {
        viewer.start_over();
        viewer.set_area(world, None);
        Self {
            viewer,
            window: Window::default(),
            look: Look::default(),
            has_asked: false,
            shown: None,
            next: Tick(0),
            rested: now,
            minimap_due: now,
            end_sent: false,
        }
    }

    fn has_news(&self, tick: Tick) -> bool {
        self.has_asked || self.shown != Some(tick)
    }

    /// Gives the work that it took too.
    fn view(&mut self, world: &World, occasion: Occasion) -> (View, usize) {
        let Occasion { now, step, .. } = occasion;
        let limit = step.map_or(VIEW_UNITS, |_| STEP_VIEW_UNITS);
        let most = self.look.most.map_or(limit, |most| most.min(limit)) as usize;
        self.viewer.set_area(world, self.look.area);
        let changes = match step {
            Some(_) => self.viewer.everything(world, most),
            None => self.viewer.changes(world, most),
        };
        let mut work = match changes.overview {
            Some(_) => changes.in_view / COUNTED_PER_WORK,
            None => changes.in_view + ARRIVAL_WORK * changes.units.len(),
        };
        let mut view = View::of(changes);
        if self.look.minimap && (now >= self.minimap_due || step.is_some()) {
            let minimap = self.viewer.minimap(world);
            let counted: usize = minimap.counts.iter().map(|count| count.2 as usize).sum();
            (view.minimap, self.minimap_due) = (Some(minimap), now + MINIMAP_EVERY);
            work += counted / COUNTED_PER_WORK;
        }
        view.number = self.window.send(now, view.tick);
        view.hash = occasion.with_hash.then(|| world.hash());
        view.awaits_step = step == Some(true);

        let period = period(&view, world.setup().tick_rate.into());
        self.next = view.tick.after(period - view.tick.0 % period);
        let share = work as f64 * f64::from(occasion.sharers) / VIEW_WORK_PER_SECOND as f64;
        self.rested = now + Duration::from_secs_f64(share);
        (self.shown, self.has_asked) = (Some(view.tick), false);
        (view, work)
    }
}

/// The ticks between two views like this one.
fn period(view: &View, tick_rate: u32) -> u32 {
    /// About what an event, or a value with a few ids, takes as JSON.
    const VALUE_BYTES: usize = 80;
    let longest = (tick_rate / LEAST_VIEWS).max(1);
    if view.overview.is_some() {
        return longest * 2;
    }
    let bytes = view.moves.len() + VALUE_BYTES * (view.events.len() + view.details.len());
    let wanted = (bytes * tick_rate as usize).div_ceil(EASY_RATE);
    (wanted.min(longest as usize) as u32).max(tick_rate.div_ceil(MOST_VIEWS))
}

impl Match {
    pub(super) fn take_look(&mut self, client: ClientId, look: Look) {
        if let Some(viewing) = self.peers.get_mut(&client).and_then(Peer::viewing_mut) {
            viewing.has_asked |= viewing.look != look;
            viewing.look = look;
        }
    }

    pub(super) fn take_seen(
        &mut self,
        client: ClientId,
        view: u32,
        answered: u32,
    ) -> Result<(), Dismissal> {
        let peer = self.peers.get_mut(&client).expect("it has been let in");
        if let Some(seat) = peer.seat {
            self.seats[seat].orders.acknowledge(answered);
        }
        let now = self.now;
        match peer.viewing_mut() {
            Some(viewing) => viewing.window.take_answer(now, view),
            None => Ok(()),
        }
    }

    /// The lobby is over, and with it any choice of teams.
    pub(super) fn renew_viewers(&mut self) {
        self.seats.iter_mut().for_each(|seat| seat.viewer = None);
        for peer in self.peers.values_mut() {
            let player = peer.seat.map(|seat| self.seats[seat].player);
            if let Feed::Viewing(viewing) = &mut peer.feed {
                viewing.viewer = Viewer::new(&self.world, player);
            }
        }
    }

    /// Call it after each step.
    pub(super) fn note_events(&mut self) {
        let spectators_are_live = !self.delays_spectators();
        let viewers = self.peers.values_mut().filter_map(|peer| {
            let most = match (peer.seat, self.settings.step) {
                (None, _) if !spectators_are_live => return None,
                (Some(_), Some(_)) => STEP_VIEW_EVENTS,
                _ => VIEW_EVENTS,
            };
            Some((&mut peer.viewing_mut()?.viewer, most))
        });
        Viewer::note_events_for(&self.world, viewers);
    }

    /// Sends the views that are due, and after the last one the end.
    ///
    /// Nothing is shown in the lobby, where a player could look from each team in turn.
    pub(super) fn show_views(&mut self) {
        if matches!(self.stage, Stage::Lobby) || self.sealed.is_some() {
            return;
        }
        // Players and spectators each have their own time, so neither can use up the other's.
        for to_players in [true, false] {
            let (due, sharers) = self.due_views(to_players);
            let mut work = 0;
            for (is_needed, _, client) in due {
                if is_needed || work < VIEW_WORK_AT_ONCE {
                    work += self.show_view(client, sharers);
                }
            }
        }
        let Some(end) = self.end().cloned() else {
            return;
        };
        let unfinished = self.peers.iter_mut().filter_map(|(&client, peer)| {
            let was_sent = std::mem::replace(&mut peer.viewing_mut()?.end_sent, true);
            (!was_sent).then_some(client)
        });
        let to = unfinished.collect();
        self.send_to(to, ServerMessage::End(end));
    }

    /// Each with whether it must go out, and who has waited longest first; and how many there are in all.
    fn due_views(&self, to_players: bool) -> (Vec<(bool, Option<Tick>, ClientId)>, u32) {
        let (mut due, mut sharers) = (Vec::new(), 0);
        let Some(tick) = self.world_for(to_players).map(World::tick) else {
            return (due, sharers);
        };
        let (is_over, is_stepping) = (self.end().is_some(), to_players && self.is_stepped());
        let stands_still = !matches!(self.stage, Stage::Running(_)) || self.is_between_steps();
        let is_at_a_step = is_stepping && self.is_between_steps();
        for (&client, peer) in self
            .peers
            .iter()
            .filter(|it| it.1.is_player() == to_players)
        {
            let Feed::Viewing(viewing) = &peer.feed else {
                continue;
            };
            sharers += 1;
            let is_new_step = is_at_a_step && viewing.shown != Some(tick);
            // A view gives out ids, so a stepping seat gets none whose coming depends on the clock.
            let is_due = !is_stepping
                && (stands_still || tick >= viewing.next)
                && viewing.window.has_room()
                && self.now >= viewing.rested;
            if viewing.has_news(tick) && !viewing.end_sent && (is_over || is_new_step || is_due) {
                due.push((is_over || is_new_step, viewing.shown, client));
            }
        }
        due.sort_unstable_by_key(|&(_, shown, client)| (shown, client));
        (due, sharers)
    }

    fn show_view(&mut self, client: ClientId, sharers: u32) -> usize {
        let seat = self.peers[&client].seat;
        let occasion = Occasion {
            now: self.now,
            step: (seat.filter(|_| self.is_stepped())).map(|seat| self.awaits_step_of(seat)),
            with_hash: seat.is_none() || !self.settings.thin_only,
            sharers,
        };
        let is_delayed = seat.is_none() && self.delays_spectators();
        let world = self
            .echo
            .world()
            .filter(|_| is_delayed)
            .unwrap_or(&self.world);
        let viewing = self.peers.get_mut(&client).and_then(Peer::viewing_mut);
        let (mut view, work) = viewing.expect("it is due a view").view(world, occasion);
        if let Some(seat) = seat.filter(|_| occasion.step.is_some()) {
            match &mut self.seats[seat].step_events {
                (tick, events) if *tick == view.tick => view.events.clone_from(events),
                kept => *kept = (view.tick, view.events.clone()),
            }
        }
        let (to, message) = (vec![client], ServerMessage::View(Box::new(view)));
        self.outputs.push_back(Output::Send { to, message });
        work
    }

    fn world_for(&self, players: bool) -> Option<&World> {
        match players || !self.delays_spectators() {
            true => Some(&self.world),
            false => self.echo.world(),
        }
    }
}
