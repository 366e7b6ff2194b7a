//! One client's connection, from its handshake to its close.

use std::sync::Arc;

use quinn::{Connection, Incoming, SendStream, VarInt};
use tokio::time::{Instant, timeout};

use super::reader::{self, Reader};
use super::transport::WINDOW_BYTES;
use super::{gauge, writer};
use crate::door::{Door, Greeting, Outbox, Router, Visitor};

pub(super) async fn serve(
    incoming: Incoming,
    mut visitor: Visitor,
    door: Arc<Door>,
    router: Arc<dyn Router>,
) {
    let client = visitor.client;
    let address = visitor.address;
    let began = Instant::now();
    let connection = match timeout(door.handshake_time, incoming).await {
        Ok(Ok(connection)) => connection,
        Ok(Err(error)) => return tracing::debug!(%address, %error, "a handshake failed"),
        Err(_) => return door.totals.refuse(address, "handshake_time"),
    };
    tracing::debug!(%address, client = client.0, "connected");
    let gauge = gauge::of(&connection);
    door.totals.open(client, gauge.clone());
    let time_left = door.handshake_time.saturating_sub(began.elapsed());
    match timeout(time_left, greeting(&connection)).await {
        Ok(Some((stream, reader, Greeting { encoding, hello }))) => {
            let (outbox, queues) = Outbox::new(gauge, encoding, true);
            let writing = async {
                writer::write(&connection, stream, queues).await;
                close(&connection);
            };
            if let Some(feed) = door.admit(&*router, &mut visitor, hello, outbox) {
                connection.set_receive_window(WINDOW_BYTES.into());
                // The reader runs to its own end, so that a client's last words still count.
                tokio::join!(
                    writing,
                    reader::forward(&connection, reader, encoding, feed)
                );
            } else {
                writing.await;
            }
        }
        Ok(None) => {}
        Err(_) => {
            door.totals.refuse(address, "handshake_time");
            connection.close(VarInt::from_u32(0), b"no hello came in time");
        }
    }
    close(&connection);
    drop(visitor);
    door.totals.close(client);
}

/// The main stream, and what came first on it. Until that is here, a connection costs no match anything.
async fn greeting(connection: &Connection) -> Option<(SendStream, Reader, Greeting)> {
    let (send, receive) = connection.accept_bi().await.ok()?;
    let mut reader = Reader::new(receive);
    let greeting = reader.greeting().await?;
    Some((send, reader, greeting))
}

/// Keeps the reason of an earlier close.
fn close(connection: &Connection) {
    if connection.close_reason().is_none() {
        connection.close(VarInt::from_u32(0), b"");
    }
}
