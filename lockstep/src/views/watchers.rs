//! Sends watchers each tick's hash. A watcher is a client that wants neither turns nor views.

use std::collections::BTreeMap;
use std::mem;

use phalanx_protocol::limits::REPORT_HASHES;
use phalanx_protocol::{Held, ServerMessage};
use phalanx_sim::Tick;

use crate::ClientId;
use crate::core::Core;
use crate::roster::Side;

/// A stepped match gathers the hashes of a step, but no more than these.
const GATHERED: u32 = 8;

#[derive(Default)]
pub(crate) struct Watchers(BTreeMap<ClientId, Watcher>);

struct Watcher {
    /// The first tick whose hash the watcher lacks.
    next: Tick,
    end_sent: bool,
}

impl Watchers {
    /// Starts a watcher after the tick that it has, if its hash is right, or else at the present.
    pub(crate) fn add(&mut self, core: &Core, client: ClientId, held: Option<Held>) {
        let last = last_tick(core);
        let is_right =
            |held: &Held| held.tick <= last && core.authority.hash(held.tick) == Some(held.hash);
        let watcher = Watcher {
            next: held
                .filter(is_right)
                .map_or(last, |held| held.tick.after(1)),
            end_sent: false,
        };
        self.0.insert(client, watcher);
    }

    pub(crate) fn remove(&mut self, client: ClientId) {
        self.0.remove(&client);
    }

    pub(crate) fn has_end(&self, client: ClientId) -> bool {
        self.0.get(&client).is_some_and(|watcher| watcher.end_sent)
    }

    /// Sends the hashes that are due. The lobby's is not, since new teams would change it.
    pub(crate) fn feed(&mut self, core: &Core) {
        let last = last_tick(core);
        let is_rushing = core.lifecycle.is_running() && core.clock.is_within_step(core.newest());
        if core.lifecycle.is_in_lobby() || (is_rushing && !last.0.is_multiple_of(GATHERED)) {
            return;
        }
        let end = core.lifecycle.end_for(Side::Spectators);
        let mut by_first = BTreeMap::<Tick, Vec<ClientId>>::new();
        let mut ended = Vec::new();
        for (&client, watcher) in &mut self.0 {
            let first = watcher.next.max(core.history().first());
            if first <= last {
                by_first.entry(first).or_default().push(client);
                watcher.next = last.after(1);
            }
            if end.is_some() && !mem::replace(&mut watcher.end_sent, true) {
                ended.push(client);
            }
        }
        for (from, to) in by_first {
            for first in (from.0..=last.0).step_by(REPORT_HASHES).map(Tick) {
                let ticks = (first.0..=last.0).take(REPORT_HASHES).map(Tick);
                let hashes = ticks.map_while(|tick| core.authority.hash(tick)).collect();
                core.out
                    .send_to(to.clone(), ServerMessage::Hashes { first, hashes });
            }
        }
        if let Some(end) = end {
            core.out.send_to(ended, ServerMessage::End(end.clone()));
        }
    }
}

/// The last tick whose hash is known, and may be told to a spectator.
fn last_tick(core: &Core) -> Tick {
    core.visible(Side::Spectators).min(core.world().tick())
}
