//! Where a session's turns come from.

use std::any::Any;
use std::time::Instant;

use phalanx_protocol::Request;
use phalanx_sim::Tick;

use super::Leaving;
use crate::{ClientError, Event, Outage, Replica};

/// A [`Replica`] and its way to a match, for a [`Session`](super::Session) to drive.
///
/// [`RemoteMatch`](super::RemoteMatch) is one, and the `phalanx` library has one for a match in this
/// process. Implement it for a transport of your own. No method may wait.
pub trait Source: Any + Send {
    /// Passes messages both ways, and gives what one [`Replica::advance`] gives. With `None` there
    /// is nothing more to do for now.
    ///
    /// The session keeps the replica from simulating beyond `wanted`. So a source that has only
    /// just got its replica returns `None` before it advances that.
    ///
    /// # Errors
    ///
    /// If the match cannot be joined or followed. It is not called again.
    fn advance(&mut self, now: Instant, wanted: Tick) -> Result<Option<Event>, ClientError>;

    /// The replica, once there is one.
    fn replica(&self) -> Option<&Replica>;

    /// The same, to change.
    fn replica_mut(&mut self) -> Option<&mut Replica>;

    /// Asks something of the match.
    fn request(&mut self, request: Request) {
        if let Some(replica) = self.replica_mut() {
            replica.request(request);
        }
    }

    /// Sends what the replica has to say without waiting for the next frame, if that gains time.
    fn flush(&mut self) {}

    /// For a source that makes each turn when it is wanted: how fast to play, with 1 as real time.
    fn speed(&self) -> Option<f64> {
        None
    }

    /// Since when and why it is without its server, while it is trying to get back.
    fn outage(&self) -> Option<&Outage> {
        None
    }

    /// Begins to leave the match. Nothing is called after it.
    fn leave(&mut self) -> Leaving {
        Leaving::default()
    }
}
