//! [`Match`]: its parts, the ways into it, and its tick.
//!
//! The modules below hold what spans several parts, and no state of their own.

mod clients;
mod commands;
mod messages;
mod opening;
mod resume;
mod stages;
mod status;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use phalanx_protocol::{ClientMessage, Dismissal, End, Entry, MatchId, Phase};
use phalanx_sim::{PlayerId, Tick, World};

pub use commands::{Command, CommandError};
pub use opening::MatchError;
pub use resume::{ResumeError, Resumed, Stored, Upgraded};
pub use status::{Cause, ClientStatus, SeatStatus, Status};

use crate::authority::History;
use crate::chat::ChatRoom;
use crate::clock::Clock;
use crate::core::Core;
use crate::job::Outcome;
use crate::limits::LAG_TIME;
use crate::log::Log;
use crate::orders::Orders;
use crate::quotas::Quotas;
use crate::replicas::{Desyncs, Replicas};
use crate::roster::Side;
use crate::views::{Views, Watchers};
use crate::{ClientId, Done, Event, MatchSettings, Output, PostGame, Tokens};

/// What a match takes without any units: its thread, its buffers and its players' connections.
const FIXED_BYTES: u64 = 1 << 20;

/// One match, without I/O.
///
/// After each call of a `handle_*` method, carry out all that [`poll_output`](Self::poll_output)
/// gives, in its order. Then call [`simulate`](Self::simulate) and do so again.
///
/// [`handle_timeout`](Self::handle_timeout) seals turns, and only `simulate` simulates them. Nothing
/// happens to the match between the two: messages, disconnections and results of jobs wait inside
/// it until the tick is over, a timeout does nothing, and a command is refused.
pub struct Match {
    core: Core,
    orders: Orders,
    replicas: Replicas,
    desyncs: Desyncs,
    views: Views,
    watchers: Watchers,
    chat: ChatRoom,
    quotas: Quotas,
    log: Log,
    /// The uptime at which thin clients and watchers are next told how the players stand.
    pulse_due: Duration,
    /// The inputs that wait for the sealed turn to be simulated, each with the time when it came.
    inputs: VecDeque<(Instant, Input)>,
}

enum Input {
    Message(ClientId, ClientMessage),
    Disconnect(ClientId, Option<Dismissal>),
    Done(Done),
}

impl Match {
    /// Takes the next message of `client`. Its first must be a hello.
    pub fn handle_message(&mut self, now: Instant, client: ClientId, message: ClientMessage) {
        self.handle(now, Input::Message(client, message));
    }

    /// Sends `client` away for something that the driver found, such as an unreadable frame.
    pub fn handle_fault(&mut self, now: Instant, client: ClientId, dismissal: Dismissal) {
        self.handle(now, Input::Disconnect(client, Some(dismissal)));
    }

    /// Takes note that nothing more will come from `client`. Its seat is kept for its return.
    pub fn handle_disconnect(&mut self, now: Instant, client: ClientId) {
        self.handle(now, Input::Disconnect(client, None));
    }

    /// Takes the result of one of its jobs.
    pub fn handle_done(&mut self, now: Instant, done: Done) {
        self.handle(now, Input::Done(done));
    }

    /// When [`handle_timeout`](Self::handle_timeout) next has something to do.
    pub fn poll_timeout(&self) -> Option<Instant> {
        let needs_review =
            self.core.roster.clients().next().is_some() && !self.core.ticks_regularly();
        let review = needs_review.then(|| self.core.time.review_due());
        self.core.due().into_iter().chain(review).min()
    }

    /// Does what is due at `now`, such as sealing one turn or ending the match.
    pub fn handle_timeout(&mut self, now: Instant) {
        if self.has_sealed_turn() {
            return;
        }
        self.core.time.now = now;
        if now >= self.core.time.review_due() {
            self.review();
        }
        if self.core.due().is_some_and(|due| now >= due) {
            self.on_stage_due();
        }
    }

    /// The first half of a tick: makes a turn of the waiting orders, stores it and sends it.
    fn seal(&mut self) {
        self.advance_clock();
        self.forfeit_absentees();
        let entries = self.collect_entries();
        let core = &mut self.core;
        core.authority.seal(entries, &mut self.log, &core.out);
        self.replicas.send_new_turn(core);
        self.chat.release(core);
    }

    /// The second half of a tick: simulates the sealed turn, if there is one, and says whether there was.
    ///
    /// This is a call of its own so that clients get a turn before the server spends time on it.
    pub fn simulate(&mut self) -> bool {
        let Some(turn) = self.core.authority.simulate() else {
            return false;
        };
        self.core.out.report(Event::Tick(turn.tick));
        self.orders.answer_turn(&self.core, &turn);
        self.views.record_events(&self.core);
        self.update_views();
        self.orders.run_bots(&self.core);
        self.trim_history();
        self.log.save_if_due(&self.core, &self.orders);
        self.handle_inputs();
        true
    }

    /// Whether [`simulate`](Self::simulate) has a turn to simulate.
    pub fn has_sealed_turn(&self) -> bool {
        self.core.authority.has_sealed_turn()
    }

    /// The next thing for the driver to do.
    pub fn poll_output(&mut self) -> Option<Output> {
        self.core.out.pop()
    }

    /// While this is on, no keyframe is begun. It is for a disk that fails, or has much to write.
    pub fn postpone_keyframes(&mut self, postpone: bool) {
        self.log.postpone_keyframes(postpone);
    }

    /// About the bytes that it keeps: its world, its earlier states and its recent turns. What its
    /// clients cost has limits of its own, so that no client can have a match ended for its memory.
    pub fn memory(&self) -> u64 {
        Self::memory_for(self.world().memory(), self.settings()) + self.core.history().bytes()
    }

    /// What a match takes whose world takes so many bytes. A state is about half of a world, and
    /// besides the history's there is one that is being packed or shown.
    pub fn memory_for(world: u64, settings: &MatchSettings) -> u64 {
        let states = History::usual_bases(settings.spectator_delay) + 1;
        FIXED_BYTES + world + states * world / 2
    }

    /// The match's id.
    pub fn id(&self) -> MatchId {
        self.core.roster.match_id
    }

    /// The server's world, whose hashes are the truth.
    pub fn world(&self) -> &World {
        self.core.world()
    }

    /// The tick of its lobby: 0, unless it plays on from another match.
    pub fn first_tick(&self) -> Tick {
        self.core.authority.first_tick
    }

    /// The settings that it was opened with.
    pub fn settings(&self) -> &MatchSettings {
        &self.core.settings
    }

    /// Where it is in its life. A suspended match is waiting.
    pub fn phase(&self) -> Phase {
        self.core.lifecycle.phase()
    }

    /// The end, once the match has reached it.
    pub fn end(&self) -> Option<&End> {
        self.core.lifecycle.end.as_ref()
    }

    /// The tokens that are valid now. A kick changes them.
    pub fn tokens(&self) -> Tokens {
        self.core.roster.tokens()
    }

    /// What its clients may come back for, once it has ended.
    pub fn post_game(&self) -> Option<PostGame> {
        PostGame::of(&self.core, self.chat.lines())
    }

    /// The orders of this player that wait for a turn, oldest first.
    pub fn waiting_orders(&self, player: PlayerId) -> Vec<Entry> {
        let seat = self.core.roster.find_seat(player);
        seat.map_or(Vec::new(), |_| self.orders.queue(player).entries(player))
    }

    fn handle(&mut self, now: Instant, input: Input) {
        self.inputs.push_back((now, input));
        self.handle_inputs();
    }

    /// Works off the inputs, unless a turn is sealed: a report may be about that turn's tick.
    fn handle_inputs(&mut self) {
        while !self.has_sealed_turn()
            && let Some((now, input)) = self.inputs.pop_front()
        {
            self.core.time.now = now;
            match input {
                Input::Message(client, message) => {
                    if let Err(dismissal) = self.on_message(client, message) {
                        self.disconnect(client, Some(dismissal));
                    }
                }
                Input::Disconnect(client, dismissal) => self.disconnect(client, dismissal),
                Input::Done(done) => self.on_done(done.0),
            }
            self.close_if_settled();
        }
    }

    fn on_done(&mut self, outcome: Outcome) {
        let core = &self.core;
        match outcome {
            Outcome::Packed(tick, state) => {
                self.replicas.on_packed(core, tick, state);
                for client in self.replicas.slowest_spectators(core) {
                    let busy = Dismissal::Busy("too many snapshots are being loaded".to_owned());
                    self.disconnect(client, Some(busy));
                }
            }
            Outcome::Saved(saved) => self.log.on_saved(core, *saved),
            Outcome::Diagnosed(report) => self.desyncs.on_diagnosed(core, report),
            Outcome::Advanced(world) => self.views.on_advanced(core, world),
            Outcome::Views(made) => self.views.on_made(core, made),
        }
    }

    /// Does what is needed a few times a second, whether or not the match ticks.
    fn review(&mut self) {
        self.core.time.begin_review();
        self.drop_stalled_clients();
        self.start_if_ready();
        if self.log.are_totals_due(self.core.uptime()) {
            self.note_totals();
        }
        self.drop_stalled_uploads();
        self.replicas.review_snapshots(&self.core);
        self.announce_seats();
        self.send_pulses();
        self.send_standings();
        if !self.core.ticks_regularly() {
            self.update_views();
        }
        self.close_if_settled();
    }

    fn advance_clock(&mut self) {
        let core = &mut self.core;
        let now = core.now();
        let newest = core.newest();
        match &mut core.clock {
            Clock::Stepped(stepper) => stepper.advance(now, newest, &core.roster, &mut self.orders),
            Clock::Paced(pacer) if core.lifecycle.is_running() => {
                if let Some(by) = pacer.advance(now) {
                    core.time.count_late_tick();
                    let tick = newest.after(1);
                    core.out.report(Event::Late { tick, by });
                }
            }
            Clock::Paced(_) => {}
        }
    }

    /// The next turn's entries, seat by seat.
    fn collect_entries(&mut self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for player in self.core.roster.players() {
            if self.core.roster.seal_forfeit(player) {
                entries.push(Entry::Forfeit { player });
            } else if !self.core.roster.seat(player).note.forfeited {
                let queue = self.orders.queue_mut(player);
                queue.fill_turn(player, self.core.world(), &mut entries);
            }
        }
        entries
    }

    /// Sends thin clients and watchers what is due.
    fn update_views(&mut self) {
        self.views.update(&self.core);
        self.watchers.feed(&self.core);
    }

    /// Forgets the turns and states that no replica, spectator or job can still need.
    fn trim_history(&mut self) {
        let core = &mut self.core;
        let tick = core.world().tick();
        let lag_ago = Tick(tick.0.saturating_sub(core.ticks_in(LAG_TIME)));
        let needed = self
            .replicas
            .needed_ticks(lag_ago)
            .chain(self.views.delayed_tick())
            .fold(core.visible(Side::Spectators).min(tick), Tick::min);
        core.authority
            .trim_history(needed, lag_ago, core.settings.spectator_delay);
        self.replicas.forget_before(core.history().first());
    }
}
