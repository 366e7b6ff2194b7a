//! Reaches a server: tries again and again, by QUIC or by WebSocket.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::backoff::{LONGEST_PAUSE, jittered};
use super::{Backoff, Connection, quic, socket};
use crate::{Address, Authorities, ClientError};

/// How long one try goes on beside the later ones: a handshake at a round trip of two seconds.
pub(super) const TRY_TIME: Duration = Duration::from_secs(5);
/// After this long without success the port is changed, in case a router has given up on it.
const PORT_TIME: Duration = Duration::from_secs(15);
pub(super) const SILENT: &str = "it does not answer";

/// Until when to try, and through which failures.
#[derive(Clone, Copy)]
pub(crate) enum Persistence {
    /// The invite is unproven, so only a silent or busy server is tried again, and for this long.
    First(Duration),
    /// The server has been there, so whatever fails may mend: a name, a route, a socket.
    Endless,
}

/// Dials one server.
pub(crate) struct Dialer {
    authority: String,
    route: Route,
}

enum Route {
    Quic(Arc<quic::Route>),
    Socket(socket::Route),
}

/// A try that has failed, and whether another may succeed.
pub(super) enum Failed {
    Passing(String),
    Doubtful(String),
    Final(ClientError),
}

impl Dialer {
    pub(crate) fn new(
        address: &Address,
        segmentation_offload: bool,
        authorities: &Authorities,
    ) -> Arc<Self> {
        let route = match address {
            Address::Invite(invite) => Route::Quic(quic::Route::new(invite, segmentation_offload)),
            Address::Link(link) => Route::Socket(socket::Route::new(link, authorities)),
        };
        let authority = address.authority();
        Arc::new(Self { authority, route })
    }

    /// A try that has no answer yet goes on, while the next begins within a second.
    pub(crate) async fn dial(
        self: Arc<Self>,
        mut backoff: Backoff,
        persistence: Persistence,
    ) -> Result<Connection, ClientError> {
        let mut deadline = pin!(sleep(match persistence {
            Persistence::First(time) => time,
            Persistence::Endless => Duration::MAX,
        }));
        let mut next_try = Instant::now() + backoff.next_pause();
        let mut next_port = Instant::now() + PORT_TIME;
        let mut tries = JoinSet::new();
        let mut cause = SILENT.to_owned();
        loop {
            tokio::select! {
                () = &mut deadline => break,
                () = sleep_until(next_try) => {
                    if Instant::now() >= next_port && let Route::Quic(route) = &self.route {
                        next_port = Instant::now() + PORT_TIME;
                        route.change_ports();
                    }
                    tries.spawn(self.clone().try_once());
                    next_try = Instant::now() + (LONGEST_PAUSE + jittered(LONGEST_PAUSE)) / 2;
                }
                Some(Ok(tried)) = tries.join_next() => {
                    match (tried, persistence) {
                        (Ok(connection), _) => return Ok(connection),
                        (Err(Failed::Final(error)), _) => return Err(error),
                        (Err(Failed::Doubtful(why)), Persistence::First(_)) => {
                            return Err(self.unreachable(&why));
                        }
                        (Err(Failed::Passing(why) | Failed::Doubtful(why)), _) => cause = why,
                    }
                    tracing::debug!(cause, "a try to connect failed");
                    if tries.is_empty() {
                        next_try = next_try.min(Instant::now() + backoff.next_pause());
                    }
                }
            }
        }
        Err(self.unreachable(&cause))
    }

    fn unreachable(&self, cause: &str) -> ClientError {
        ClientError::Unreachable {
            address: self.authority.clone(),
            cause: cause.escape_debug().to_string(),
        }
    }

    async fn try_once(self: Arc<Self>) -> Result<Connection, Failed> {
        match &self.route {
            Route::Quic(route) => route.try_once().await,
            Route::Socket(route) => timeout(TRY_TIME, route.connect())
                .await
                .unwrap_or_else(|_| Err(Failed::Passing(SILENT.to_owned()))),
        }
    }
}
