//! One client's WebSocket, from its upgrade to its close.

use std::pin::pin;
use std::sync::Arc;

use hyper::Request;
use hyper::body::Incoming;
use phalanx_protocol::{Dismissal, Encoding, Hello, Lane};
use tokio::time::{Instant, sleep, timeout};

use super::meter::Meter;
use super::socket::{self, Reader};
use super::{Backend, WebState};
use crate::gateway::{
    CLOSE_TIME, ClientSlot, FINAL_READ_TIME, FirstMessage, InboundSender, LINGER, NO_HELLO, Outbox,
};

/// A client that has sent its hello, with both directions of its WebSocket.
pub(super) struct Client<'a> {
    pub(super) slot: &'a mut ClientSlot,
    pub(super) reader: &'a mut Reader,
    pub(super) outbox: Outbox,
}

pub(super) async fn serve(request: Request<Incoming>, mut slot: ClientSlot, state: Arc<WebState>) {
    tracing::debug!(address = %slot.address, client = slot.client.0, "connected by WebSocket");
    tokio::select! {
        () = run(request, &mut slot, &state.backend) => {}
        () = async { state.closing().await; sleep(CLOSE_TIME).await } => {}
    }
    slot.close();
}

async fn run(request: Request<Incoming>, slot: &mut ClientSlot, backend: &Backend) {
    let query = request.uri().query().unwrap_or_default().to_owned();
    let meter = Meter::new(slot.address);
    slot.open(meter.clone());
    // The listener bounds the wait for this.
    let Ok(stream) = hyper::upgrade::on(request).await else {
        return;
    };
    let (mut reader, mut writer) = socket::open(stream, &meter, asks_for(&query, "deflate")).await;
    let first = slot
        .in_handshake_time(Instant::now(), reader.first_message())
        .await;
    let close_reason = if first.is_none() { NO_HELLO } else { "" };
    if let Some(FirstMessage { encoding, hello }) = first.flatten() {
        let (outbox, queues) = Outbox::new(meter, encoding, false);
        let client = Client {
            slot,
            reader: &mut reader,
            outbox,
        };
        let mut reading = pin!(route(client, hello, backend, &query));
        let mut writing = pin!(writer.write(queues, encoding));
        tokio::select! {
            () = &mut reading => drop(writing.await),
            // What a client sent before its connection broke still counts.
            written = &mut writing => if written.is_err() {
                let _ = timeout(FINAL_READ_TIME, reading).await;
            },
        }
    }
    let _ = timeout(LINGER, socket::close(reader, writer, close_reason)).await;
}

/// Hands the client to what its URL asks for, and returns when it has been refused or has gone.
async fn route(
    client: Client<'_>,
    hello: Result<Hello, Dismissal>,
    backend: &Backend,
    query: &str,
) {
    let (router, post_game) = match backend {
        Backend::Matches(router, post_game) => (router, post_game),
        Backend::Standalone(standalone) => return standalone.serve(client, hello).await,
    };
    if asks_for(query, "result") {
        return post_game.show_result(client, hello).await;
    }
    if asks_for(query, "replay") {
        return post_game.show_replay(client, hello).await;
    }
    let encoding = client.outbox.encoding;
    if let Some(sender) = client.slot.join_match(&**router, hello, client.outbox) {
        let outcome = forward(client.reader, encoding, &sender).await;
        sender.end(outcome);
    }
}

/// Whether the query of a WebSocket's URL has this word.
fn asks_for(query: &str, word: &str) -> bool {
    query.split('&').any(|part| part == word)
}

/// Forwards a client's messages to its match. Both lanes share the socket, each at its own rates.
async fn forward(
    reader: &mut Reader,
    encoding: Encoding,
    sender: &InboundSender,
) -> Result<(), Dismissal> {
    let mut main = sender.limiter(Lane::Main);
    let mut bulk = sender.limiter(Lane::Bulk);
    while let Some(payload) = reader.next().await? {
        let message = encoding.decode_client(&payload)?;
        let limiter = match message.lane() {
            Lane::Bulk => &mut bulk,
            Lane::Main | Lane::Datagram => &mut main,
        };
        if !sender.send(message, limiter.reserve(payload.len()).await) {
            break;
        }
    }
    Ok(())
}
