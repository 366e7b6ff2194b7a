//! One connection to a [`Harness`](crate::harness::Harness), and all that has come over it.

use std::collections::VecDeque;

use phalanx_client::{ClientError, Event, Replica};
use phalanx_protocol::{
    Chat, Denial, Dismissal, Entry, Receipt, Refusal, ServerMessage, Transfer, Turn,
};

#[derive(Default)]
pub struct TestClient {
    /// Without a replica the client only listens, and the test speaks for it.
    pub replica: Option<Replica>,
    pub in_flight: VecDeque<ServerMessage>,
    pub received: Vec<ServerMessage>,
    /// What its replica has given out.
    pub events: Vec<Event>,
    pub failure: Option<ClientError>,
    /// It neither receives nor simulates.
    pub frozen: bool,
    pub closed: bool,
    pub is_unthrottled: bool,
}

impl TestClient {
    pub fn replica(&mut self) -> &mut Replica {
        self.replica.as_mut().expect("the client has a replica")
    }

    /// The tick of its replica's world.
    pub fn tick(&self) -> u32 {
        self.replica.as_ref().unwrap().world().unwrap().tick().0
    }

    pub fn dismissal(&self) -> Option<&Dismissal> {
        match self.received.last() {
            Some(ServerMessage::Dismissed(dismissal)) if self.closed => Some(dismissal),
            _ => None,
        }
    }

    pub fn has_violated(&self) -> bool {
        matches!(self.dismissal(), Some(Dismissal::Violation(_)))
    }

    /// The turns that came on the stream.
    pub fn turns(&self) -> Vec<&Turn> {
        self.pick(|message| match message {
            ServerMessage::Turn(turn) => Some(&**turn),
            _ => None,
        })
    }

    /// The player and the sequence number of each order that came in a turn.
    pub fn relayed(&self) -> Vec<(u16, u32)> {
        let numbers = |entry: &Entry| match entry {
            Entry::Order {
                player, sequence, ..
            } => Some((player.0, *sequence)),
            _ => None,
        };
        let entries = self.turns().into_iter().flat_map(|turn| &turn.entries);
        entries.filter_map(numbers).collect()
    }

    /// The receipts that the server has sent it.
    pub fn receipts(&self) -> Vec<Receipt> {
        let batches = self.pick(|message| match message {
            ServerMessage::Receipts(receipts) => Some(&receipts[..]),
            _ => None,
        });
        batches.concat()
    }

    /// The receipts that its replica has given out.
    pub fn replica_receipts(&self) -> Vec<Receipt> {
        self.events
            .iter()
            .flat_map(Event::receipts)
            .cloned()
            .collect()
    }

    pub fn refused(&self) -> Vec<(u32, Refusal)> {
        let refusal = |receipt: Receipt| Some((receipt.sequence, receipt.outcome.err()?));
        self.receipts().into_iter().filter_map(refusal).collect()
    }

    pub fn denials(&self) -> Vec<Denial> {
        self.pick(|message| match message {
            ServerMessage::Denied(denial) => Some(denial.clone()),
            _ => None,
        })
    }

    pub fn transfers(&self) -> Vec<Transfer> {
        self.pick(|message| match message {
            ServerMessage::Transfer(transfer) => Some(*transfer),
            _ => None,
        })
    }

    pub fn heard(&self) -> Vec<&str> {
        self.pick(|message| match message {
            ServerMessage::Chat(Chat { line, .. }) => Some(line.as_str()),
            _ => None,
        })
    }

    pub fn pick<'a, T>(&'a self, pick: impl Fn(&'a ServerMessage) -> Option<T>) -> Vec<T> {
        self.received.iter().filter_map(pick).collect()
    }
}
