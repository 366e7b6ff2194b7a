//! The connections of one match.

use std::collections::BTreeMap;
use std::sync::Arc;

use phalanx_protocol::{Dismissal, Encoding, Scene, ServerMessage, WireError};

use crate::gateway::{Encoded, Outbox};
use crate::{ClientId, ConnectionStats, SharedView};

/// The outboxes of one match's clients.
#[derive(Default)]
pub(super) struct Clients {
    outboxes: BTreeMap<ClientId, Outbox>,
    /// The clients that could not be sent a message, of which the match has yet to be told.
    dropped: Vec<(ClientId, Dismissal)>,
    /// The last scene. It may be megabytes, and each thin client gets it at a time of its own.
    scene: Option<(Arc<Scene>, Encodings)>,
}

/// One message in each encoding that has been asked for.
#[derive(Default)]
struct Encodings(Vec<(Encoding, Result<Encoded, WireError>)>);

impl Encodings {
    fn get(&mut self, message: &ServerMessage, encoding: Encoding) -> &Result<Encoded, WireError> {
        let known = self.0.iter().position(|(known, _)| *known == encoding);
        let index = known.unwrap_or_else(|| {
            self.0.push((encoding, Encoded::new(message, encoding)));
            self.0.len() - 1
        });
        &self.0[index].1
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

    pub(super) fn unthrottle(&self, client: ClientId) {
        if let Some(outbox) = self.outboxes.get(&client) {
            outbox.unthrottled.set();
        }
    }

    /// A client that cannot be sent a message is dropped, since it must never see a gap.
    pub(super) fn send(&mut self, to: &[ClientId], message: &ServerMessage) {
        let encodings = match message {
            ServerMessage::Scene(scene) => {
                self.scene.take_if(|(last, _)| !Arc::ptr_eq(last, scene));
                let uncached = (scene.clone(), Encodings::default());
                &mut self.scene.get_or_insert(uncached).1
            }
            _ => &mut Encodings::default(),
        };
        for &client in to {
            let outbox = self.outboxes.get(&client);
            let Some(outbox) = outbox.filter(|outbox| outbox.carries(message.lane())) else {
                continue;
            };
            if let Err(dismissal) = deliver(outbox, encodings.get(message, outbox.encoding)) {
                self.outboxes.remove(&client);
                self.dropped.push((client, dismissal));
            }
        }
    }

    /// Sends a view, which has another number for each client.
    pub(super) fn send_view(&mut self, to: &[(ClientId, u32)], view: &SharedView) {
        for &(client, number) in to {
            let Some(outbox) = self.outboxes.get(&client) else {
                continue;
            };
            let head = outbox.encoding.view_head(number);
            let tail = view.tail(outbox.encoding).clone();
            let encoded = tail.map(|tail| Encoded::from_parts(&head, tail));
            if let Err(dismissal) = deliver(outbox, &encoded) {
                self.outboxes.remove(&client);
                self.dropped.push((client, dismissal));
            }
        }
    }

    /// The encodings that the clients use.
    pub(super) fn encodings(&self) -> Vec<Encoding> {
        let is_used = |kind: &Encoding| self.outboxes.values().any(|own| own.encoding == *kind);
        let all = [Encoding::Bincode, Encoding::Json];
        all.into_iter().filter(is_used).collect()
    }

    pub(super) fn pop_dropped(&mut self) -> Option<(ClientId, Dismissal)> {
        self.dropped.pop()
    }

    pub(super) fn connections(&self) -> BTreeMap<ClientId, ConnectionStats> {
        let outboxes = self.outboxes.iter();
        outboxes
            .map(|(&id, outbox)| (id, outbox.meter.stats()))
            .collect()
    }

    pub(super) fn dismiss_all(&mut self, dismissal: Dismissal) {
        let all: Vec<_> = self.outboxes.keys().copied().collect();
        self.send(&all, &ServerMessage::Dismissed(dismissal));
        self.outboxes.clear();
    }
}

/// Queues a message. The error is why the client has to be dropped.
fn deliver(outbox: &Outbox, message: &Result<Encoded, WireError>) -> Result<(), Dismissal> {
    match message {
        Ok(encoded) if outbox.send(encoded) => Ok(()),
        Ok(_) => Err(Dismissal::TooSlow),
        Err(error) => {
            let cause = format!("its encoding cannot hold a message for it: {error}");
            let dismissal = Dismissal::violation(cause);
            outbox.send_last(&ServerMessage::Dismissed(dismissal.clone()));
            Err(dismissal)
        }
    }
}

#[cfg(test)]
mod tests {
    use phalanx_protocol::limits::SERVER_FRAME_BYTES;

    use super::*;
    use crate::gateway::{ConnectionMeter, Queues};

    struct Unmeasured;

    impl ConnectionMeter for Unmeasured {
        fn stats(&self) -> ConnectionStats {
            unreachable!("no test asks for it")
        }
    }

    const ALL: [ClientId; 3] = [ClientId(0), ClientId(1), ClientId(2)];

    /// One in bincode, and two in JSON.
    fn three() -> (Clients, [Queues; 3]) {
        let mut clients = Clients::default();
        let queues = ALL.map(|client| {
            let encoding = [Encoding::Bincode, Encoding::Json][usize::from(client.0 > 0)];
            let (outbox, queues) = Outbox::new(Arc::new(Unmeasured), encoding, true);
            clients.open(client, outbox);
            queues
        });
        (clients, queues)
    }

    #[test]
    fn a_message_is_encoded_once_for_each_encoding_and_json_gets_no_datagram() {
        let (mut clients, mut queues) = three();
        clients.send(&ALL, &ServerMessage::Receipts(Vec::new()));
        clients.send(&ALL, &ServerMessage::Recent(Vec::new()));
        assert_eq!(queues.each_ref().map(|it| it.main.len()), [2, 1, 1]);
        let [binary, first, second] = queues.each_mut().map(|it| it.main.try_recv().unwrap().0);
        assert_eq!(*binary.payload(), [3, 0]);
        assert_eq!(*first.payload(), *br#"{"Receipts":[]}"#);
        assert_eq!(first.bytes.as_ptr(), second.bytes.as_ptr());
    }

    #[test]
    fn a_message_that_an_encoding_cannot_hold_drops_its_clients_and_no_other() {
        let (mut clients, mut queues) = three();
        // Base64 makes it a third longer.
        let round = 1;
        let bytes = vec![0; SERVER_FRAME_BYTES / 4 * 3];
        clients.send(&ALL, &ServerMessage::Chunk { round, bytes });
        assert_eq!(ALL.map(|client| clients.has(client)), [true, false, false]);
        assert_eq!(queues[0].bulk.len(), 1);
        let (client, dismissal) = clients.pop_dropped().unwrap();
        let last = queues[client.0 as usize].main.try_recv().unwrap().0;
        let told = Encoding::Json.decode_server(&last.payload());
        assert_eq!(told, Ok(ServerMessage::Dismissed(dismissal)));
    }
}
