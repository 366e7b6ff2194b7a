//! One client's WebSocket, from its upgrade to its close.

use std::pin::pin;
use std::sync::Arc;

use hyper::upgrade::OnUpgrade;
use phalanx_protocol::{Dismissal, Encoding, Lane};
use tokio::time::{sleep, timeout};

use super::meter::Meter;
use super::socket::{self, Reader, Writer};
use super::{Behind, Porch, tab};
use crate::door::{CLOSE_TIME, Feed, Greeting, LAST_WORDS_TIME, LINGER, Outbox, Visitor};

/// What the query of a WebSocket's URL asks for.
#[derive(Clone, Copy)]
pub(super) struct Options {
    destination: Destination,
    deflates: bool,
}

#[derive(Clone, Copy)]
enum Destination {
    Match,
    Result,
    Replay,
}

impl Options {
    pub(super) fn of(query: &str) -> Self {
        let has = |word| query.split('&').any(|part| part == word);
        let destination = if has("result") {
            Destination::Result
        } else if has("replay") {
            Destination::Replay
        } else {
            Destination::Match
        };
        Self {
            destination,
            deflates: has("deflate"),
        }
    }
}

pub(super) async fn serve(
    upgrade: OnUpgrade,
    options: Options,
    visitor: Visitor,
    porch: Arc<Porch>,
) {
    let client = visitor.client;
    let meter = Meter::new(visitor.address);
    tracing::debug!(address = %visitor.address, client = client.0, "connected by WebSocket");
    porch.door.totals.open(client, meter.clone());
    tokio::select! {
        () = attend(upgrade, options, visitor, meter, &porch) => {}
        () = async { porch.closing().await; sleep(CLOSE_TIME).await } => {}
    }
    porch.door.totals.close(client);
}

async fn attend(
    upgrade: OnUpgrade,
    options: Options,
    mut visitor: Visitor,
    meter: Arc<Meter>,
    porch: &Porch,
) {
    // The listener bounds the wait for this.
    let Ok(stream) = upgrade.await else {
        return;
    };
    let (mut reader, mut writer) = socket::open(stream, &meter).await;
    writer.deflates = options.deflates;
    let mut reason = "";
    match timeout(porch.door.handshake_time, reader.greeting()).await {
        Ok(Some(greeting)) => {
            converse(
                &mut reader,
                &mut writer,
                greeting,
                options.destination,
                &mut visitor,
                meter,
                porch,
            )
            .await;
        }
        Ok(None) => {}
        Err(_) => {
            porch.door.totals.refuse(visitor.address, "handshake_time");
            reason = "no hello came in time";
        }
    }
    let _ = timeout(LINGER, socket::close(reader, writer, reason)).await;
}

async fn converse(
    reader: &mut Reader,
    writer: &mut Writer,
    Greeting { encoding, hello }: Greeting,
    destination: Destination,
    visitor: &mut Visitor,
    meter: Arc<Meter>,
    porch: &Porch,
) {
    let (outbox, queues) = Outbox::new(meter, encoding, false);
    let writing = async { writer.write(queues, encoding).await.is_ok() };
    match (&porch.behind, destination) {
        (Behind::Matches(_, finished), Destination::Result) => {
            let reading = finished.show_result(&porch.door, visitor, hello, outbox, reader);
            together(reading, writing).await;
        }
        (Behind::Matches(_, finished), Destination::Replay) => {
            let reading = finished.show_replay(&porch.door, visitor, hello, outbox, reader);
            together(reading, writing).await;
        }
        (Behind::Matches(router, _), Destination::Match) => {
            match porch.door.admit(&**router, visitor, hello, outbox) {
                Some(feed) => {
                    let reading = async { feed.end(forward(reader, encoding, &feed).await) };
                    if !together(reading, writing).await {
                        feed.end(Ok(()));
                    }
                }
                None => _ = writing.await,
            }
        }
        (Behind::Tabs(tabs), _) => match tabs.admit(&porch.door, visitor, hello, outbox) {
            Some(inbox) => _ = together(tab::forward(reader, inbox), writing).await,
            None => _ = writing.await,
        },
    }
}

/// Runs both halves, and returns whether reading came to its own end. `writing` gives `false` if
/// the connection has broken.
async fn together(reading: impl Future<Output = ()>, writing: impl Future<Output = bool>) -> bool {
    let mut reading = pin!(reading);
    let mut writing = pin!(writing);
    tokio::select! {
        () = &mut reading => {
            writing.await;
            true
        }
        // What a client said before it went still counts.
        is_whole = &mut writing => !is_whole && timeout(LAST_WORDS_TIME, reading).await.is_ok(),
    }
}

/// Both lanes come by the one socket, each at its own rates.
async fn forward(reader: &mut Reader, encoding: Encoding, feed: &Feed) -> Result<(), Dismissal> {
    let mut main = feed.intake(Lane::Main);
    let mut bulk = feed.intake(Lane::Bulk);
    while let Some(payload) = reader.next().await? {
        let message = encoding.decode_client(&payload)?;
        let intake = match message.lane() {
            Lane::Bulk => &mut bulk,
            Lane::Main | Lane::Datagram => &mut main,
        };
        if !feed.deliver(message, intake.take(payload.len()).await) {
            break;
        }
    }
    Ok(())
}
