//! The connections of one match.

use std::collections::BTreeMap;

use phalanx_protocol::{Dismissal, ServerMessage};

use crate::quic::{Encoded, Outbox};
use crate::{ClientId, Link};

#[derive(Default)]
pub(super) struct Clients {
    outboxes: BTreeMap<ClientId, Outbox>,
    /// Dropped for want of room, which the match has yet to hear.
    overrun: Vec<ClientId>,
}

impl Clients {
    pub(super) fn open(&mut self, client: ClientId, outbox: Outbox) {
        self.outboxes.insert(client, outbox);
    }

    pub(super) fn has(&self, client: ClientId) -> bool {
        self.outboxes.contains_key(&client)
    }

    pub(super) fn close(&mut self, client: ClientId) {
        self.outboxes.remove(&client);
    }

    /// A client with no room for a message is dropped, since it must never see a gap.
    pub(super) fn send(&mut self, to: &[ClientId], message: &ServerMessage) {
        let encoded = Encoded::new(message);
        for &client in to {
            if (self.outboxes.get(&client)).is_some_and(|outbox| !outbox.send(&encoded)) {
                self.close(client);
                self.overrun.push(client);
            }
        }
    }

    pub(super) fn pop_overrun(&mut self) -> Option<ClientId> {
        self.overrun.pop()
    }

    pub(super) fn links(&self) -> BTreeMap<ClientId, Link> {
        let outboxes = self.outboxes.iter();
        outboxes.map(|(&id, outbox)| (id, outbox.link())).collect()
    }

    pub(super) fn dismiss_all(&mut self, dismissal: Dismissal) {
        let all: Vec<_> = self.outboxes.keys().copied().collect();
        self.send(&all, &ServerMessage::Dismissed(dismissal));
        self.outboxes.clear();
    }
}
