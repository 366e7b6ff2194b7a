//! Accepts the public side's connections, and bounds their number and time until they are WebSockets.

use std::convert::Infallible;
use std::future::ready;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::limits::{CONNECTION_TIME, CONNECTIONS_PER_SECOND, HEADER_BYTES};
use super::{Porch, WebSettings, proxy, routes, settings};
use crate::NetworkSettings;
use crate::descriptors::{self, SHORTAGE};
use crate::door::{Admission, Excess, Place};
use crate::tcp::{Acceptor, Impatient};

/// The plain connections, in all and by address.
struct Counts {
    all: Arc<Semaphore>,
    by_address: Arc<Admission>,
}

impl Counts {
    fn new(web: &WebSettings) -> Self {
        let by_address = NetworkSettings {
            connections: usize::MAX,
            connections_per_address: web.connections_per_address,
            handshakes_per_second: CONNECTIONS_PER_SECOND,
            ..NetworkSettings::new(settings::DEFAULT_ADDRESS)
        };
        Self {
            all: Arc::new(Semaphore::new(web.connections.min(Semaphore::MAX_PERMITS))),
            by_address: Admission::new(&by_address),
        }
    }

    /// What counts one more until it is dropped, or the name of the limit that it would break.
    fn add(
        &self,
        web: &WebSettings,
        peer: SocketAddr,
    ) -> Result<(OwnedSemaphorePermit, Option<Place>), &'static str> {
        let permit = self
            .all
            .clone()
            .try_acquire_owned()
            .map_err(|_| "http_connections")?;
        if proxy::is_trusted(&web.trusted_proxies, peer.ip()) {
            return Ok((permit, None));
        }
        let begun = self.by_address.begin(Instant::now(), peer.ip());
        match begun.and_then(|mut place| place.establish().map(|()| place)) {
            Ok(place) => Ok((permit, Some(place))),
            Err(Excess::HandshakeRate) => Err("http_connection_rate"),
            Err(_) => Err("http_connections_per_address"),
        }
    }
}

pub(super) async fn serve(listener: TcpListener, porch: Arc<Porch>) {
    let counts = Counts::new(&porch.settings);
    let mut acceptor = Acceptor::new(listener);
    loop {
        let (stream, peer) = tokio::select! {
            accepted = acceptor.accept() => accepted,
            () = porch.closing() => return drop(acceptor),
        };
        if descriptors::is_reserved(&stream) {
            acceptor.complain(SHORTAGE);
            porch.door.totals.refuse(peer, "file_descriptors");
            continue;
        }
        match counts.add(&porch.settings, peer) {
            Ok(counted) => {
                let porch = porch.clone();
                tokio::spawn(async move {
                    tokio::select! {
                        () = receive(stream, peer, &porch) => {}
                        () = porch.closing() => {}
                    }
                    drop(counted);
                });
            }
            // To say why would take a place, and with TLS a handshake.
            Err(limit) => porch.door.totals.refuse(peer, limit),
        }
    }
}

async fn receive(stream: TcpStream, peer: SocketAddr, porch: &Arc<Porch>) {
    // Else the system takes megabytes of a snapshot, behind which turns and pings would wait.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream)
        .set_tcp_notsent_lowat(2 * super::limits::FRAGMENT_BYTES as u32);
    let patience = porch.settings.timeout;
    let stream = Impatient::new(stream, patience);
    let Some(tls) = &porch.tls else {
        return talk(stream, peer, porch).await;
    };
    match timeout(patience, tls.accept(stream)).await {
        Ok(Ok(stream)) => talk(stream, peer, porch).await,
        Ok(Err(error)) => tracing::debug!(%peer, %error, "a TLS handshake failed"),
        Err(_) => porch.door.totals.refuse(peer, "http_timeout"),
    }
}

/// Returns when the connection has closed, or has become a WebSocket.
async fn talk(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    peer: SocketAddr,
    porch: &Arc<Porch>,
) {
    let patience = porch.settings.timeout;
    let answer = |request| ready(Ok::<_, Infallible>(routes::answer(porch, peer, request)));
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(patience)
            .max_header_size(HEADER_BYTES)
            .serve_connection(TokioIo::new(stream), service_fn(answer))
            .with_upgrades()
    );
    let mut outcome = timeout(CONNECTION_TIME, connection.as_mut()).await;
    if outcome.is_err() {
        connection.as_mut().graceful_shutdown();
        outcome = timeout(patience, connection).await;
    }
    if let Ok(Err(error)) = outcome {
        tracing::debug!(%peer, %error, "an HTTP connection broke off");
    }
}
