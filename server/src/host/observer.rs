//! How a host's owner follows its matches.

use std::time::Duration;

use crate::{Event, Match, MatchInfo};

/// Follows every match of a [`Host`](crate::Host). `()` is the observer that does nothing.
///
/// The methods are called on the match's own thread, so their time is that match's, and a
/// panic in one fails that match. They must not wait for a command to the same match.
pub trait Observer: Send + Sync + 'static {
    /// The match has been created or resumed. This comes before its events.
    fn opened(&self, _info: &MatchInfo) {}

    /// Something happened. On [`Event::Tick`] the match's world is at that tick.
    fn event(&self, _hosted: &Match, _event: &Event) {}

    /// How long the last tick took to seal, store, send and simulate. This comes before its event.
    fn ticked(&self, _hosted: &Match, _took: Duration) {}

    /// The match no longer runs, or could not be resumed. Its state says why.
    fn stopped(&self, _info: &MatchInfo) {}
}

impl Observer for () {}
