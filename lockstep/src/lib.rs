//! The logic of one match: what it is made of, and its tick.
//!
//! The server's clock rules and nobody is waited for. [`door`] lets clients in and sorts what they
//! say, [`feed`] sends replicas their turns and [`views`] thin clients what they see, and [`stage`] leads
//! from the lobby to the end.

mod abandon;
mod admission;
mod allowance;
mod chat;
pub mod chat_log;
mod command;
mod counts;
mod delay;
mod desync;
mod door;
mod echo;
mod feed;
mod history;
mod interactive;
mod job;
mod journal;
mod keys;
pub mod limits;
mod notes;
mod opening;
mod orders;
mod output;
mod pacer;
mod pause;
mod peer;
mod post_game;
mod resume;
mod room;
mod saving;
mod seat;
mod settings;
mod snapshots;
mod squads;
mod stage;
mod status;
mod stepping;
mod subscribers;
mod thin_orders;
pub mod throttle;
mod views;
mod watchers;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::{End, MatchId, PackedSetup, Phase, Rules, Scene, ServerMessage, Turn};
use phalanx_sim::{Runtime, Tick, World};

pub use abandon::EarlyEnd;
pub use command::{Command, CommandError};
pub use desync::DesyncReport;
pub use job::{Done, Job};
pub use keys::Tokens;
pub use opening::MatchError;
pub use output::{ClientId, Event, Output, Store};
pub use phalanx_replay::catch;
pub use post_game::PostGame;
pub use resume::{ResumeError, Resumed, Stored};
pub use settings::{MatchOption, MatchSecrets, MatchSettings, OptionField, RequestLimit};
pub use status::{Cause, ClientStatus, SeatStatus, Status};
pub use views::SharedView;

use chat::Conversation;
use counts::Counts;
use delay::LastStretch;
use desync::Cases;
use echo::Echo;
use history::History;
use journal::Journal;
use keys::Keys;
use peer::Peer;
use saving::Saver;
use seat::Seat;
use snapshots::Packer;
use stage::Stage;
use views::{Side, Views};

use crate::throttle::Throttles;

/// How often stalls are looked for and changed seats are announced.
const REVIEW_EVERY: Duration = Duration::from_millis(100);

/// A longer gap between two reviews is the server's own stall, and counts against no client.
const LONGEST_GAP: Duration = Duration::from_secs(1);

/// What a match takes without any units: its thread, its buffers and its players' connections.
const FIXED_BYTES: u64 = 1 << 20;

/// One match, without I/O.
///
/// After each call of a `handle_*` method, carry out all that [`poll_output`](Self::poll_output)
/// gives, in its order. Then call [`simulate`](Self::simulate) and do so again.
pub struct Match {
    world: World,
    first_tick: Tick,
    runtime: Runtime,
    rules: Rules,
    setup: Arc<PackedSetup>,
    setup_id: u64,
    scene: Arc<Scene>,
    settings: MatchSettings,
    keys: Keys,
    epoch: u64,
    stage: Stage,
    /// When the lobby, or later the match, has lasted too long.
    expires: Instant,
    seats: Vec<Seat>,
    peers: BTreeMap<ClientId, Peer>,
    /// What all spectators together may ask for.
    spectators: Throttles,
    conversation: Conversation,
    history: History,
    packer: Packer,
    saver: Saver,
    cases: Cases,
    views: Views,
    echo: Echo,
    /// It is there while delayed spectators have yet to see the end.
    last_stretch: Option<LastStretch>,
    journal: Journal,
    counts: Counts,
    /// A turn that has been given out to be stored and sent, but is not yet simulated.
    sealed: Option<Arc<Turn>>,
    /// How long the match has been attended to. Clients' stalls are measured in it.
    uptime: Duration,
    reviewed: Instant,
    /// The time that it was last told.
    now: Instant,
    /// When a stepped match began to wait for its seats.
    step_began: Instant,
    outputs: VecDeque<Output>,
}

impl Match {
    /// When [`handle_timeout`](Self::handle_timeout) next has something to do.
    pub fn poll_timeout(&self) -> Option<Instant> {
        let due = self.due();
        let has_clock = matches!(self.stage, Stage::Running(_)) && !self.is_stepped();
        let needs_review = !self.peers.is_empty() && !has_clock;
        let review = needs_review.then(|| self.reviewed + REVIEW_EVERY);
        due.into_iter().chain(review).min()
    }

    /// Does what is due at `now`, such as sealing one turn or ending the match.
    pub fn handle_timeout(&mut self, now: Instant) {
        self.simulate();
        self.now = now;
        if now >= self.reviewed + REVIEW_EVERY {
            self.review(now);
        }
        if self.due().is_some_and(|due| now >= due) {
            self.move_on(now);
        }
    }

    /// Simulates the sealed turn, if there is one, and says whether there was.
    ///
    /// This is a call of its own so that clients get a turn before the server spends time on it.
    pub fn simulate(&mut self) -> bool {
        let Some(turn) = self.sealed.take() else {
            return false;
        };
        turn.apply(&mut self.world);
        self.report(Event::Tick(turn.tick));
        self.answer_orders(&turn);
        self.note_events();
        self.feed_light_clients();
        self.let_bots_think();
        self.keep_history();
        self.save();
        true
    }

    /// Whether [`simulate`](Self::simulate) has a turn to simulate.
    pub fn has_sealed_turn(&self) -> bool {
        self.sealed.is_some()
    }

    /// About the bytes that it keeps: its world, its earlier states and its recent turns. What its
    /// clients cost has limits of its own, so that no client can have a match ended for its memory.
    pub fn memory(&self) -> u64 {
        Self::memory_for(self.world.memory(), &self.settings) + self.history.bytes()
    }

    /// What a match takes whose world takes so many bytes. A state is about half of a world, and
    /// besides the history's there is one that is being packed or shown.
    pub fn memory_for(world: u64, settings: &MatchSettings) -> u64 {
        let states = History::usual_bases(settings.spectator_delay) + 1;
        FIXED_BYTES + world + states * world / 2
    }

    /// The next thing to do.
    pub fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    /// The match's id.
    pub fn id(&self) -> MatchId {
        self.keys.id()
    }

    /// The server's world, whose hashes are the truth.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The tick of its lobby: 0, unless it plays on from another match.
    pub fn first_tick(&self) -> Tick {
        self.first_tick
    }

    /// What it was opened with.
    pub fn settings(&self) -> &MatchSettings {
        &self.settings
    }

    /// Where it is in its life. A suspended match is waiting.
    pub fn phase(&self) -> Phase {
        self.stage.phase()
    }

    /// The end, once the match has reached it.
    pub fn end(&self) -> Option<&End> {
        self.stage.end()
    }

    fn seal(&mut self, now: Instant) {
        let tick = self.world.tick().after(1);
        if self.is_stepped() {
            self.pass_over_the_late();
        } else if let Stage::Running(pacer) = &mut self.stage
            && let Some(by) = pacer.advance(now)
        {
            self.counts.note_late(self.uptime);
            self.report(Event::Late { tick, by });
        }
        self.spend_grace();
        let mut entries = Vec::new();
        for seat in &mut self.seats {
            seat.take_entries(&self.world, &mut entries);
        }
        let turn = Arc::new(Turn::after(&self.world, entries));
        let record = self.journal.record(|writer| writer.turn(&turn));
        self.history
            .push(turn.clone(), record.len(), self.journal.length());
        self.store(Store::Journal(record));
        self.send_recent_turns();
        self.feed(None);
        self.release_chat();
        self.sealed = Some(turn);
    }

    fn review(&mut self, now: Instant) {
        self.uptime += now
            .saturating_duration_since(self.reviewed)
            .min(LONGEST_GAP);
        self.reviewed = now;
        self.drop_stalled();
        self.start_if_ready(now);
        self.note_totals_if_due();
        self.review_uploads();
        self.review_snapshots(now);
        self.announce_seats();
        self.send_pulses();
        self.send_standings();
        if !matches!(self.stage, Stage::Running(_)) || self.is_stepped() {
            self.feed_light_clients();
        }
        self.close_if_settled();
    }

    /// Sends thin clients and watchers what is due.
    fn feed_light_clients(&mut self) {
        self.follow_with_echo();
        self.show_views(Side::Players);
        self.show_views(Side::Spectators);
        self.feed_watchers();
    }

    fn ticks_in(&self, time: Duration) -> u32 {
        ticks_in(time, self.world.setup().tick_rate)
    }

    fn send_where(&mut self, message: ServerMessage, gets_it: impl Fn(&Peer) -> bool) {
        let peers = self.peers.iter().filter(|(_, peer)| gets_it(peer));
        self.send_to(peers.map(|(&client, _)| client).collect(), message);
    }

    fn send(&mut self, client: ClientId, message: ServerMessage) {
        self.send_to(vec![client], message);
    }

    fn send_to(&mut self, to: Vec<ClientId>, message: ServerMessage) {
        if !to.is_empty() {
            self.outputs.push_back(Output::Send { to, message });
        }
    }

    fn store(&mut self, write: Store) {
        self.outputs.push_back(Output::Store(write));
    }

    fn report(&mut self, event: Event) {
        self.outputs.push_back(Output::Event(event));
    }
}

/// The ticks in so much match time, rounded up.
fn ticks_in(time: Duration, rate: u16) -> u32 {
    let ticks = (time.as_nanos() * u128::from(rate)).div_ceil(1_000_000_000);
    u32::try_from(ticks).unwrap_or(u32::MAX)
}

/// A setting may be longer than an [`Instant`] can hold.
fn later(now: Instant, by: Duration) -> Instant {
    const DECADE: Duration = Duration::from_secs(3650 * 24 * 3600);
    now + by.min(DECADE)
}
