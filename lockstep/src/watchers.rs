//! Sends watchers each tick's hash.

use std::collections::BTreeMap;

use phalanx_protocol::limits::REPORT_HASHES;
use phalanx_protocol::{Held, ServerMessage};
use phalanx_sim::Tick;

use crate::peer::Feed;
use crate::views::Side;
use crate::{ClientId, Match, Stage};

/// A stepped match gathers the hashes of a step, but no more than these.
const GATHERED: u32 = 8;

/// A watcher's feed.
pub(crate) struct Watching {
    /// The first tick whose hash it lacks.
    next: Tick,
    pub(crate) end_sent: bool,
}

impl Match {
    fn last_for_watchers(&self) -> Tick {
        self.visible(false).min(self.world.tick())
    }

    /// From after what it has, if that is so; or else from the present.
    pub(crate) fn begin_watching(&self, held: Option<Held>) -> Watching {
        let last = self.last_for_watchers();
        let is_so = |held: &Held| {
            held.tick <= last && self.history.hash(held.tick, &self.world) == Some(held.hash)
        };
        Watching {
            next: held.filter(is_so).map_or(last, |held| held.tick.after(1)),
            end_sent: false,
        }
    }

    /// The lobby's hash is not sent, since new teams would change it.
    pub(crate) fn feed_watchers(&mut self) {
        if matches!(self.stage, Stage::Lobby) {
            return;
        }
        let last = self.last_for_watchers();
        let end = self.end_for(Side::Spectators).cloned();
        let is_rushing = matches!(self.stage, Stage::Running(_)) && self.is_stepped();
        if is_rushing && !self.is_between_steps() && !last.0.is_multiple_of(GATHERED) {
            return;
        }
        let mut by_first = BTreeMap::<Tick, Vec<ClientId>>::new();
        let mut ended = Vec::new();
        for (&client, peer) in &mut self.peers {
            let Feed::Watching(watching) = &mut peer.feed else {
                continue;
            };
            let first = watching.next.max(self.history.first());
            if first <= last {
                by_first.entry(first).or_default().push(client);
                watching.next = last.after(1);
            }
            if end.is_some() && !std::mem::replace(&mut watching.end_sent, true) {
                ended.push(client);
            }
        }
        for (first, to) in by_first {
            for first in (first.0..=last.0).step_by(REPORT_HASHES) {
                let ticks = (first..=last.0).take(REPORT_HASHES).map(Tick);
                let hashes = ticks.map_while(|tick| self.history.hash(tick, &self.world));
                let first = Tick(first);
                let hashes = hashes.collect();
                self.send_to(to.clone(), ServerMessage::Hashes { first, hashes });
            }
        }
        if let Some(end) = end {
            self.send_to(ended, ServerMessage::End(end));
        }
    }
}
