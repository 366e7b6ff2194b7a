//! Reaches a server by QUIC or by WebSocket, in attempts that [`Attempts`] paces.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio::time::{sleep_until, timeout};
use tokio_rustls::TlsConnector;

use super::{Connection, quic, socket};
use crate::reconnect::{Attempts, Backoff, DialError};
use crate::{Address, ClientError, ClientSettings, Link};

/// How long one attempt goes on beside the later ones: a handshake at a round trip of two seconds.
pub(super) const ATTEMPT_TIME: Duration = Duration::from_secs(5);

/// Dials one server.
pub(crate) struct Dialer {
    authority: String,
    route: Route,
}

enum Route {
    Quic(Arc<quic::Route>),
    Socket(Link, Option<TlsConnector>),
}

pub(crate) fn random_backoff() -> Backoff {
    Backoff::new(RandomState::new().hash_one(()))
}

impl Dialer {
    pub(crate) fn new(address: &Address, settings: &ClientSettings) -> Arc<Self> {
        let route = match address {
            Address::Invite(invite) => {
                Route::Quic(quic::Route::new(invite, settings.segmentation_offload))
            }
            Address::Link(link) => {
                let tls = link.is_secure().then(|| settings.authorities.tls().into());
                Route::Socket(link.clone(), tls)
            }
        };
        let authority = address.authority();
        Arc::new(Self { authority, route })
    }

    /// Only a client's first dial has a `connect_time`.
    pub(crate) async fn dial(
        self: Arc<Self>,
        connect_time: Option<Duration>,
        backoff: Backoff,
    ) -> Result<Connection, ClientError> {
        let address = self.authority.clone();
        let mut attempts = Attempts::new(Instant::now(), address, connect_time, backoff);
        let mut tasks = JoinSet::new();
        loop {
            tokio::select! {
                () = sleep_until(attempts.poll_timeout().into()) => {
                    let needs_new_port = attempts.begin(Instant::now())?;
                    if needs_new_port && let Route::Quic(route) = &self.route {
                        route.change_ports();
                    }
                    tasks.spawn(self.clone().attempt());
                }
                Some(Ok(outcome)) = tasks.join_next() => match outcome {
                    Ok(connection) => return Ok(connection),
                    Err(error) => attempts.handle_failure(Instant::now(), error)?,
                }
            }
        }
    }

    async fn attempt(self: Arc<Self>) -> Result<Connection, DialError> {
        match &self.route {
            Route::Quic(route) => route.attempt().await,
            Route::Socket(link, tls) => timeout(ATTEMPT_TIME, socket::connect(link, tls.as_ref()))
                .await
                .unwrap_or(Err(DialError::Silent)),
        }
    }
}
