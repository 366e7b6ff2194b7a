//! One client's connection, from its handshake to its close.

use std::sync::Arc;

use phalanx_protocol::limits::HELLO_BYTES;
use phalanx_protocol::{ClientMessage, Dismissal, Hello, Lane, ServerMessage};
use quinn::{Connection, Incoming, SendStream, VarInt};
use tokio::time::{Instant, timeout};

use super::admission::Place;
use super::inbound::{Feed, Reader};
use super::transport::WINDOW_BYTES;
use super::{Content, Door, Encoded, Inbox, Outbox};
use crate::ClientId;

/// Why a connection reaches no match: its name in the figures, and what the client is told.
struct Refused(&'static str, Dismissal);

impl From<Dismissal> for Refused {
    fn from(dismissal: Dismissal) -> Self {
        Self(dismissal.name(), dismissal)
    }
}

/// A client's main stream, and what came first on it.
type Greeting = (SendStream, Reader, Result<Hello, Dismissal>);

pub(super) async fn serve(incoming: Incoming, place: Place, client: ClientId, door: Arc<Door>) {
    let (address, began) = (incoming.remote_address(), Instant::now());
    let connection = match timeout(door.handshake_time, incoming).await {
        Ok(Ok(connection)) => connection,
        Ok(Err(error)) => return tracing::debug!(%address, %error, "a handshake failed"),
        Err(_) => return door.totals.refuse(address, "handshake_time"),
    };
    tracing::debug!(%address, client = client.0, "connected");
    door.totals.open(client, &connection);
    let time_left = door.handshake_time.saturating_sub(began.elapsed());
    match timeout(time_left, greeting(&connection)).await {
        Ok(Some(greeting)) => converse(&connection, greeting, place, client, &door).await,
        Ok(None) => {}
        Err(_) => {
            door.totals.refuse(address, "handshake_time");
            connection.close(VarInt::from_u32(0), b"no hello came in time");
        }
    }
    close(&connection);
    door.totals.close(client);
}

/// Until this is here, a connection costs no match anything.
async fn greeting(connection: &Connection) -> Option<Greeting> {
    let (send, receive) = connection.accept_bi().await.ok()?;
    let mut reader = Reader::new(receive, Lane::Main);
    let hello = match reader.next(HELLO_BYTES).await.transpose()? {
        Ok((ClientMessage::Hello(hello), _)) => Ok(hello),
        Ok(_) => Err(Dismissal::violation("the first message must be a hello")),
        Err(fault) => Err(fault),
    };
    Some((send, reader, hello))
}

async fn converse(
    connection: &Connection,
    (stream, reader, hello): Greeting,
    mut place: Place,
    client: ClientId,
    door: &Door,
) {
    let (outbox, writer) = Outbox::new(connection);
    let writing = async {
        writer.run(connection, stream).await;
        close(connection);
    };
    match admit(door, &mut place, hello) {
        Ok((inbox, hello)) => {
            connection.set_receive_window(WINDOW_BYTES.into());
            let feed = Feed { client, inbox };
            // If the match has just gone, the outbox is dropped, and the next try learns why.
            feed.deliver(Content::Opened(outbox), None);
            feed.deliver(Content::Message(ClientMessage::Hello(hello)), None);
            // The reader runs to its own end, so that what a client said before it went still counts.
            tokio::join!(writing, feed.forward(connection, reader));
        }
        Err(Refused(name, dismissal)) => {
            door.totals.refuse(connection.remote_address(), name);
            outbox.send(&Encoded::new(&ServerMessage::Dismissed(dismissal)));
            drop(outbox);
            writing.await;
        }
    }
}

fn admit(
    door: &Door,
    place: &mut Place,
    hello: Result<Hello, Dismissal>,
) -> Result<(Inbox, Hello), Refused> {
    let hello = hello?;
    let inbox = door.router.route(hello.token.match_id)?;
    (place.establish()).map_err(|excess| Refused(excess.name(), excess.dismissal()))?;
    Ok((inbox, hello))
}

/// Keeps the reason of an earlier close.
fn close(connection: &Connection) {
    if connection.close_reason().is_none() {
        connection.close(VarInt::from_u32(0), b"");
    }
}
