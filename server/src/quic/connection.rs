//! One client's connection, from its handshake to its close.

use std::sync::Arc;

use quinn::{Connection, Incoming, SendStream, VarInt};
use tokio::time::Instant;

use super::meter::QuicMeter;
use super::reader::{self, Reader};
use super::transport::WINDOW_BYTES;
use super::writer;
use crate::gateway::{ClientSlot, FirstMessage, NO_HELLO, Outbox, Router};

pub(super) async fn serve(incoming: Incoming, mut slot: ClientSlot, router: Arc<dyn Router>) {
    let address = slot.address;
    let began = Instant::now();
    let connection = match slot.in_handshake_time(began, incoming).await {
        Some(Ok(connection)) => connection,
        Some(Err(error)) => return tracing::debug!(%address, %error, "a handshake failed"),
        None => return,
    };
    tracing::debug!(%address, client = slot.client.0, "connected");
    let meter = QuicMeter::new(&connection);
    slot.open(meter.clone());
    let opening = accept_main_stream(&connection);
    match slot.in_handshake_time(began, opening).await {
        Some(Some((stream, reader, FirstMessage { encoding, hello }))) => {
            let (outbox, queues) = Outbox::new(meter, encoding, true);
            let writing = async {
                writer::write(&connection, stream, queues).await;
                close(&connection);
            };
            if let Some(sender) = slot.join_match(&*router, hello, outbox) {
                connection.set_receive_window(WINDOW_BYTES.into());
                // The reader runs to its own end, so that a client's last messages still count.
                let reading = reader::forward(&connection, reader, encoding, sender);
                tokio::join!(writing, reading);
            } else {
                writing.await;
            }
        }
        Some(None) => {}
        None => connection.close(VarInt::from_u32(0), NO_HELLO.as_bytes()),
    }
    close(&connection);
    slot.close();
}

/// Waits for the main stream and its first message. Until then a connection costs no match anything.
async fn accept_main_stream(connection: &Connection) -> Option<(SendStream, Reader, FirstMessage)> {
    let (send, receive) = connection.accept_bi().await.ok()?;
    let mut reader = Reader::new(receive);
    let first = reader.first_message().await?;
    Some((send, reader, first))
}

/// Closes the connection, unless it is closed already and so has a reason to keep.
fn close(connection: &Connection) {
    if connection.close_reason().is_none() {
        connection.close(VarInt::from_u32(0), b"");
    }
}
