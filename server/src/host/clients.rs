//! The connections of one match.

use std::collections::BTreeMap;
use std::sync::Arc;

use phalanx_protocol::{Dismissal, Encoding, Scene, ServerMessage, WireError};

use crate::door::{Encoded, Outbox};
use crate::{ClientId, Link};

#[derive(Default)]
pub(super) struct Clients {
    outboxes: BTreeMap<ClientId, Outbox>,
    /// Those that could not be sent a message, which the match has yet to hear.
    dropped: Vec<(ClientId, Dismissal)>,
    /// The last scene. It may be megabytes, and each thin client gets it at a time of its own.
    scene: Option<(Arc<Scene>, Forms)>,
}

/// One message in each encoding that has been asked for.
#[derive(Default)]
struct Forms(Vec<(Encoding, Result<Encoded, WireError>)>);

impl Forms {
    fn get(&mut self, message: &ServerMessage, encoding: Encoding) -> &Result<Encoded, WireError> {
        let known = self.0.iter().position(|(known, _)| *known == encoding);
        let place = known.unwrap_or_else(|| {
            self.0.push((encoding, Encoded::new(message, encoding)));
            self.0.len() - 1
        });
        &self.0[place].1
    }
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

    pub(super) fn hurry(&self, client: ClientId) {
        if let Some(outbox) = self.outboxes.get(&client) {
            outbox.hurry();
        }
    }

    /// A client that cannot be sent a message is dropped, since it must never see a gap.
    pub(super) fn send(&mut self, to: &[ClientId], message: &ServerMessage) {
        let forms = match message {
            ServerMessage::Scene(scene) => {
                self.scene.take_if(|(last, _)| !Arc::ptr_eq(last, scene));
                &mut (self.scene.get_or_insert((scene.clone(), Forms::default()))).1
            }
            _ => &mut Forms::default(),
        };
        for &client in to {
            let outbox = self.outboxes.get(&client);
            let Some(outbox) = outbox.filter(|outbox| outbox.carries(message.lane())) else {
                continue;
            };
            let dismissal = match forms.get(message, outbox.encoding()) {
                Ok(encoded) if outbox.send(encoded) => continue,
                Ok(_) => Dismissal::TooSlow,
                Err(error) => {
                    let cause = format!("its encoding cannot hold a message for it: {error}");
                    let dismissal = Dismissal::violation(cause);
                    outbox.send_last(&ServerMessage::Dismissed(dismissal.clone()));
                    dismissal
                }
            };
            self.outboxes.remove(&client);
            self.dropped.push((client, dismissal));
        }
    }

    pub(super) fn pop_dropped(&mut self) -> Option<(ClientId, Dismissal)> {
        self.dropped.pop()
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
