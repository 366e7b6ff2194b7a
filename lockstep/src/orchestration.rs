//! [`Match`]: its parts, the ways into it, and its tick.
//!
//! The modules below hold what spans several parts, and no state of their own.

mod clients;
mod commands;
mod messages;
mod resume;
mod stages;
mod status;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use phalanx_protocol::{ClientMessage, Dismissal, End, Entry, MatchId, Phase, WireError};
use phalanx_replay::Header;
use phalanx_sim::{PlayerId, Runtime, Tick, World};

pub use commands::{Command, CommandError};
pub use resume::{ResumeError, Resumed, Stored};
pub use status::{Cause, ClientStatus, SeatStatus, Status};

use crate::authority::{Authority, History};
use crate::chat::ChatRoom;
use crate::clock::{Clock, Time, later};
use crate::core::Core;
use crate::job::Outcome;
use crate::lifecycle::Lifecycle;
use crate::limits::{LAG_TIME, SPECTATOR_DELAY};
use crate::log::{Journal, Log, Note};
use crate::orders::Orders;
use crate::output::Outputs;
use crate::quotas::Quotas;
use crate::replicas::{Desyncs, Replicas};
use crate::roster::{Roster, Side};
use crate::views::{Views, Watchers};
use crate::{ClientId, Done, Event, MatchSecrets, MatchSettings, Output, PostGame, Store, Tokens};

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

/// Why no match can be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MatchError {
    /// The settings name a seat or a bot that there is not.
    #[error(transparent)]
    Seating(#[from] CommandError),
    /// The spectators' delay is beyond its limit.
    #[error("spectators can be delayed by {} s at most", SPECTATOR_DELAY.as_secs())]
    Delay,
    /// The setup is too large to send.
    #[error("the scenario cannot be sent to clients: {0}")]
    Setup(WireError),
    /// The state that it is to play on from is too large for a keyframe.
    #[error("the state at tick {0} is too large for a replay")]
    State(Tick),
}

impl Match {
    /// Opens the lobby for `world`. A match of bots alone starts at once.
    ///
    /// A world after tick 0 is packed here, as the journal's first keyframe, and keeps its teams.
    ///
    /// `runtime` is the world's, for building it again if the players change its teams.
    ///
    /// # Errors
    ///
    /// If the settings don't fit the world, or its setup or its state is too large.
    pub fn open(
        now: Instant,
        world: World,
        runtime: &Runtime,
        secrets: MatchSecrets,
        settings: MatchSettings,
    ) -> Result<Self, MatchError> {
        let mut header = Header::new(world.game(), world.setup()).map_err(MatchError::Setup)?;
        header.start = world.tick();
        let (mut journal, mut beginning) = Journal::begin(&header);
        if header.start > Tick(0) {
            let record = journal.keyframe_of(&world);
            beginning.append(&mut record.ok_or(MatchError::State(header.start))?);
        }
        let mut hosted = Self::assemble(now, world, runtime, secrets, settings, header, journal)?;
        let opened = Note::opened(&secrets, hosted.settings());
        hosted.core.out.note(&opened);
        hosted.core.out.store(Store::Begin(beginning));
        hosted.start_if_ready();
        Ok(hosted)
    }

    /// Puts the parts together as a lobby that has stored nothing yet.
    fn assemble(
        now: Instant,
        world: World,
        runtime: &Runtime,
        secrets: MatchSecrets,
        settings: MatchSettings,
        header: Header,
        journal: Journal,
    ) -> Result<Self, MatchError> {
        if settings.spectator_delay > SPECTATOR_DELAY {
            return Err(MatchError::Delay);
        }
        let seats = world.setup().players;
        let roster = Roster::new(&world, &secrets, &settings);
        for &player in settings.names.keys().chain(&settings.out) {
            roster.find_seat(PlayerId(player))?;
        }
        let log = Log::new(journal, settings.keyframes, world.tick());
        let authority = Authority::new(world, runtime, header, log.length());
        let mut hosted = Self {
            core: Core {
                epoch: secrets.epoch,
                time: Time::new(now),
                lifecycle: Lifecycle::new(later(now, settings.lobby_time)),
                clock: Clock::new(now, &authority, &settings),
                authority,
                roster,
                settings,
                out: Outputs::default(),
            },
            orders: Orders::new(seats),
            replicas: Replicas::default(),
            desyncs: Desyncs::default(),
            views: Views::new(seats),
            watchers: Watchers::default(),
            chat: ChatRoom::default(),
            quotas: Quotas::default(),
            log,
            pulse_due: Duration::ZERO,
            inputs: VecDeque::new(),
        };
        for (player, name) in hosted.core.settings.bots.clone() {
            hosted.seat_bot(PlayerId(player), &name)?;
        }
        Ok(hosted)
    }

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
