//! The transport between a client's logic and its match.

use std::any::Any;
use std::panic;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use phalanx_protocol::{ClientMessage, ServerMessage};
use phalanx_sim::World;

use crate::{ClientError, Outage, Replica};

/// Carries messages between a [`Session`](crate::Session) and its match. No method may wait.
///
/// `RemoteMatch` is the source for a server, and the `phalanx` library has `LocalMatch` for a match
/// in this process. A transport of your own needs only the first three methods.
pub trait Source: Any + Send {
    /// Hands over the replica that holds the match's token. A new session calls this once.
    fn take_replica(&mut self) -> Replica;

    /// Returns the next thing that has happened by `now`, if there is one.
    ///
    /// A lost connection is worth making again only while the client `needs_server`.
    ///
    /// # Errors
    ///
    /// If the match cannot be reached any more. The session first plays the turns that it has.
    fn receive(
        &mut self,
        now: Instant,
        needs_server: bool,
    ) -> Result<Option<SourceEvent>, ClientError>;

    /// Sends a message on the present connection.
    ///
    /// # Errors
    ///
    /// If the message can never be sent. A lost connection is for [`receive`](Self::receive) to report.
    fn send(&mut self, message: ClientMessage) -> Result<(), ClientError>;

    /// Whether a message can be sent without waiting. If not, the client keeps it.
    fn can_send(&self) -> bool {
        true
    }

    /// Since when and why the source is without its server, while it is trying to get back.
    fn outage(&self) -> Option<&Outage> {
        None
    }

    /// Closes the connection after what was sent. Nothing is called after this.
    fn close(&mut self) -> Leaving {
        Leaving::default()
    }

    /// For a source that makes turns on demand: how fast to play, with 1 as real time.
    fn speed(&self) -> Option<f64> {
        None
    }

    /// For a source that makes turns on demand: a frame wants the next turn. Returns whether there
    /// may now be more to receive.
    fn demand_turn(&mut self) -> bool {
        false
    }

    /// For a source that has no world of its own: the replica's has taken a step. The source may
    /// keep it, and must let go of it before it gives the next turn.
    fn on_step(&mut self, _world: &Arc<World>) {}
}

/// What a [`Source`] receives.
#[derive(Debug)]
#[non_exhaustive]
pub enum SourceEvent {
    /// A connection is open, which may be the first. Nothing more comes from an older one.
    Connected,
    /// The server has sent this.
    Message(ServerMessage),
    /// The connection is gone.
    Disconnected,
}

/// A connection that is being closed in the background. Dropping this lets that go on.
#[derive(Debug, Default)]
pub struct Leaving(pub(crate) Option<JoinHandle<()>>);

impl Leaving {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Waits until the server knows that the client has left, for about two seconds at most.
    pub fn wait(self) {
        if let Some(Err(panic)) = self.0.map(JoinHandle::join) {
            panic::resume_unwind(panic);
        }
    }
}
