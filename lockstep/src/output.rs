//! What a match asks of its driver, and what it tells its owner.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::{Denial, Dismissal, End, Phase, Refusal, ServerMessage};
use phalanx_sim::{PlayerId, Tick};
use serde::{Deserialize, Serialize};

use crate::log::Note;
use crate::{DesyncReport, Job, SharedView};

/// The driver's id for a connection. An id is never used for a second connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClientId(pub u64);

/// One thing for the driver to do. The order matters: a turn is stored before it is sent.
#[derive(Debug)]
pub enum Output {
    /// Write to one of the match's files.
    Store(Store),
    /// Send a message on its [lane](ServerMessage::lane).
    Send {
        /// Who gets it.
        to: Vec<ClientId>,
        /// What they get.
        message: ServerMessage,
    },
    /// Send a view on the main lane.
    View {
        /// Who gets it, each with the number that it has for that client.
        to: Vec<(ClientId, u32)>,
        /// What they get.
        view: Arc<SharedView>,
    },
    /// Deliver what was sent to this client, then close its connection and pass on no more from it.
    Close(ClientId),
    /// Read this client as fast as it sends. It has a seat in a stepped match, which has no clock.
    Hurry(ClientId),
    /// [Run](Job::run) this on another thread, and [hand back](super::Match::handle_done) its result.
    Job(Job),
    /// Tell the owner of the match.
    Event(Event),
}

/// A write to a match's journal, session log (its notes) or checkpoint.
///
/// What is appended must outlive the process before the next output is carried out, and must be on
/// the disk within a second.
#[derive(Clone, PartialEq, Eq)]
pub enum Store {
    /// Make this the whole journal, atomically and on the disk. It comes only before the first turn.
    Begin(Vec<u8>),
    /// Append to the journal.
    Journal(Vec<u8>),
    /// Append a keyframe to the journal. It is as large as the world.
    Keyframe(Vec<u8>),
    /// Append the journal's last record, and wait until all of it is on the disk.
    Last(Vec<u8>),
    /// Append to the notes. They hold secrets, so only their owner may read them.
    Note(Vec<u8>),
    /// Replace the checkpoint atomically, at leisure, once the journal so far is on the disk.
    Checkpoint(Vec<u8>),
    /// Wait until the notes are on the disk. It comes only in the lobby and on resuming, where no
    /// tick is held up.
    Sync,
}

/// The bytes are left out, since they may hold secrets.
impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, bytes) = match self {
            Self::Begin(bytes) => ("Begin", bytes),
            Self::Journal(bytes) => ("Journal", bytes),
            Self::Keyframe(bytes) => ("Keyframe", bytes),
            Self::Last(bytes) => ("Last", bytes),
            Self::Note(bytes) => ("Note", bytes),
            Self::Checkpoint(bytes) => ("Checkpoint", bytes),
            Self::Sync => return f.write_str("Sync"),
        };
        write!(f, "{name}({} bytes)", bytes.len())
    }
}

/// Something that happened in a match. A `player` of `None` is a spectator.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A client was let in.
    Joined {
        /// Its seat.
        player: Option<PlayerId>,
        /// Whether it had been here before.
        again: bool,
    },
    /// A client was not let in.
    TurnedAway(Dismissal),
    /// A client is gone.
    Left {
        /// Its seat.
        player: Option<PlayerId>,
        /// Why the server sent it away, if it did.
        dismissal: Option<Dismissal>,
    },
    /// The lobby is over. The world is at its first tick, and has its final teams.
    Started,
    /// The match has entered this phase.
    Phase(Phase),
    /// The world has reached this tick.
    Tick(Tick),
    /// A turn was sealed a whole tick late or more, and at least 32 ms. The match has slowed down
    /// by that much.
    Late {
        /// The turn's tick.
        tick: Tick,
        /// How late it was.
        by: Duration,
    },
    /// An order will be in no turn, and its sender has been told.
    OrderRefused {
        /// The seat that gave it.
        player: PlayerId,
        /// Why it was refused.
        reason: Refusal,
    },
    /// A request did nothing, and its sender has been told.
    Denied(Denial),
    /// A player is out for good, from the next turn on.
    Forfeited(PlayerId),
    /// A client is being sent a snapshot.
    Snapshot {
        /// Its seat.
        player: Option<PlayerId>,
        /// The snapshot's tick.
        tick: Tick,
        /// Its packed size.
        bytes: u64,
    },
    /// A replica's hash was not the server's. This comes once for each desync, after its diagnosis.
    Desync(Box<DesyncReport>),
    /// The last tick has been simulated and stored.
    Ended(End),
    /// The last event: every player has acknowledged the end, or the time for that is up.
    Closed,
    /// The last event: the clients have been told to wait, and the match can be resumed.
    Suspended,
}

/// The queue through which every part of a match reaches the driver. Like the sender of a channel,
/// it is added to by shared reference.
#[derive(Default)]
pub(crate) struct Outputs(RefCell<VecDeque<Output>>);

impl Outputs {
    pub(crate) fn push(&self, output: Output) {
        self.0.borrow_mut().push_back(output);
    }

    pub(crate) fn pop(&mut self) -> Option<Output> {
        self.0.get_mut().pop_front()
    }

    pub(crate) fn send(&self, client: ClientId, message: ServerMessage) {
        self.send_to(vec![client], message);
    }

    pub(crate) fn send_to(&self, to: Vec<ClientId>, message: ServerMessage) {
        if !to.is_empty() {
            self.push(Output::Send { to, message });
        }
    }

    pub(crate) fn store(&self, write: Store) {
        self.push(Output::Store(write));
    }

    /// Appends a line to the session log.
    pub(crate) fn note(&self, note: &Note) {
        let mut line = serde_json::to_vec(note).expect("a note is plain data");
        line.push(b'\n');
        self.store(Store::Note(line));
    }

    pub(crate) fn report(&self, event: Event) {
        self.push(Output::Event(event));
    }

    pub(crate) fn deny(&self, client: ClientId, denial: Denial) {
        self.send(client, ServerMessage::Denied(denial.clone()));
        self.report(Event::Denied(denial));
    }
}
