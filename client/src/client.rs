//! Joins a [`Replica`] to a [`Connection`].

use std::time::Duration;

use phalanx_protocol::{ClientMessage, Hello, Invite};
use phalanx_sim::{Game, Runtime};
use tokio::runtime::Handle;

use crate::{ClientError, Connection, Event, Replica, ReplicaSettings};

/// How long the answer to a hello may take. It holds the whole map, and the link may be bad.
const WELCOME_TIME: Duration = Duration::from_secs(120);

/// How a client connects and plays.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientSettings {
    /// Whether the system may split large writes into packets, which some hosts get wrong.
    pub segmentation_offload: bool,
    /// Its bot and drill. By default it has neither.
    pub replica: ReplicaSettings,
}

impl Default for ClientSettings {
    fn default() -> Self {
        Self {
            segmentation_offload: true,
            replica: ReplicaSettings::default(),
        }
    }
}

/// A replica with a seat in a match on a server.
///
/// The network runs on tokio, and the simulation on the thread that calls [`poll`](Self::poll).
/// The methods block, so that thread must not be one of tokio's.
pub struct Client {
    connection: Connection,
    replica: Replica,
}

impl Client {
    /// Connects, takes the next free seat, and builds tick 0 from the server's setup.
    ///
    /// `tokio` must be a runtime with worker threads, I/O and time.
    ///
    /// # Errors
    ///
    /// If the bot is unknown, the server is not reached or has the wrong key, or it gives no seat.
    pub fn join(
        tokio: &Handle,
        invite: &Invite,
        game: &Game,
        runtime: &Runtime,
        settings: &ClientSettings,
    ) -> Result<Self, ClientError> {
        settings.replica.check(game)?;
        let mut connection = Connection::open(tokio, invite, settings.segmentation_offload)?;
        connection.send(&ClientMessage::Hello(Hello::replica(game, invite.token)))?;
        let welcomed = connection.receive(WELCOME_TIME).and_then(|answer| {
            let answer =
                answer.ok_or_else(|| ClientError::Lost("it does not answer".to_owned()))?;
            Replica::new(answer, game, runtime, &settings.replica)
        });
        match welcomed {
            Ok(replica) => Ok(Self {
                connection,
                replica,
            }),
            Err(error) => {
                connection.close();
                Err(error)
            }
        }
    }

    /// Sends what the replica has to say, and handles one message if one comes within `patience`.
    ///
    /// # Errors
    ///
    /// On a desync, a dismissal or a lost server. [`leave`](Self::leave) is all that remains then.
    pub fn poll(&mut self, patience: Duration) -> Result<Option<Event>, ClientError> {
        self.transmit()?;
        let Some(message) = self.connection.receive(patience)? else {
            return Ok(None);
        };
        let event = self.replica.handle_message(message)?;
        self.transmit()?;
        Ok(Some(event))
    }

    /// The replica.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    /// The replica, to give [orders](Replica::order). The next poll sends them.
    pub fn replica_mut(&mut self) -> &mut Replica {
        &mut self.replica
    }

    /// Gives up the seat, or acknowledges the end, and waits briefly until the server knows.
    pub fn leave(mut self) {
        if let Err(error) = self
            .transmit()
            .and_then(|()| self.connection.send(&ClientMessage::Leave))
        {
            tracing::debug!(%error, "left without saying so");
        }
        self.connection.close();
    }

    fn transmit(&mut self) -> Result<(), ClientError> {
        while let Some(message) = self.replica.poll_transmit() {
            self.connection.send(&message)?;
        }
        Ok(())
    }
}
