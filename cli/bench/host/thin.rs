//! Real thin clients, each on a thread of its own until its match ends.

use std::thread::{self, JoinHandle};

use phalanx_client::{Client, ClientError, ClientSettings, Event, Thin};
use phalanx_protocol::Invite;
use phalanx_sim::Game;
use tokio::runtime::Handle;

use crate::cli::failure::Failure;
use crate::cli::interrupt::PATIENCE;

#[derive(Default)]
pub(super) struct ThinClients(Vec<JoinHandle<Result<(), ClientError>>>);

impl ThinClients {
    /// Returns when the client has been welcomed.
    pub(super) fn join(
        &mut self,
        tokio: &Handle,
        invite: &Invite,
        game: &Game,
        settings: &ClientSettings,
    ) -> Result<(), Failure> {
        let client = Client::join_thin(tokio, invite, Some(game), settings)?;
        let thread = thread::Builder::new().spawn(|| follow(client));
        self.0
            .push(thread.map_err(Failure::system("start a client"))?);
        Ok(())
    }

    /// Forgets those that have ended, and fails if any of them did.
    pub(super) fn check(&mut self) -> Result<(), ClientError> {
        let mut ended = self.0.extract_if(.., |thread| thread.is_finished());
        ended.try_for_each(|thread| thread.join().expect("the clients do not panic"))
    }
}

fn follow(mut client: Client<Thin>) -> Result<(), ClientError> {
    while !matches!(client.poll(PATIENCE)?, Some(Event::Ended { .. })) {}
    client.leave();
    Ok(())
}
