//! Admits the public side's connections, and bounds their number and time until they are WebSockets.

use std::future::ready;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::service::service_fn;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use super::{WebSettings, WebState, proxy, routes, settings};
use crate::NetworkSettings;
use crate::gateway::{ConnectionLimiter, ConnectionPermit, LimitExceeded};
use crate::tcp::{self, Acceptor, SHORTAGE};

/// How long a connection may go on asking for files. A page loads in seconds.
const CONNECTION_TIME: Duration = Duration::from_secs(60);

/// Connections that one address may open in a second, after a burst of 10 s' worth. With TLS that
/// is about a tenth of a core.
const CONNECTIONS_PER_SECOND: u32 = 200;

/// Limits the connections that are not WebSockets yet, in all and by address.
struct HttpLimiter {
    all: Arc<Semaphore>,
    by_address: Arc<ConnectionLimiter>,
}

impl HttpLimiter {
    fn new(web: &WebSettings) -> Self {
        let by_address = NetworkSettings {
            connections: usize::MAX,
            connections_per_address: web.connections_per_address,
            handshakes_per_second: CONNECTIONS_PER_SECOND,
            ..NetworkSettings::new(settings::DEFAULT_ADDRESS)
        };
        Self {
            all: Arc::new(Semaphore::new(web.connections.min(Semaphore::MAX_PERMITS))),
            by_address: ConnectionLimiter::new(&by_address),
        }
    }

    /// Gives the permits that count one more connection, or the name of the limit that it breaks.
    fn admit(
        &self,
        web: &WebSettings,
        peer: SocketAddr,
    ) -> Result<(OwnedSemaphorePermit, Option<ConnectionPermit>), &'static str> {
        let Ok(in_all) = self.all.clone().try_acquire_owned() else {
            return Err("http_connections");
        };
        if proxy::is_trusted(&web.trusted_proxies, peer.ip()) {
            return Ok((in_all, None));
        }
        let begun = self.by_address.begin(Instant::now(), peer.ip());
        match begun.and_then(|mut permit| permit.establish().map(|()| permit)) {
            Ok(by_address) => Ok((in_all, Some(by_address))),
            Err(LimitExceeded::HandshakeRate) => Err("http_connection_rate"),
            Err(_) => Err("http_connections_per_address"),
        }
    }
}

pub(super) async fn serve(listener: TcpListener, state: Arc<WebState>) {
    let limiter = HttpLimiter::new(&state.settings);
    let closing = state.closing.clone();
    let accepting = Acceptor::new(listener).run(closing, async move |acceptor, stream, peer| {
        let admitted = if tcp::is_reserved(&stream) {
            acceptor.log_failure(SHORTAGE);
            Err("file_descriptors")
        } else {
            limiter.admit(&state.settings, peer)
        };
        // A refused peer is told nothing, since that would take a permit, and with TLS a handshake.
        let permits = admitted.map_err(|limit| state.refuse(peer, limit)).ok()?;
        let state = state.clone();
        Some(async move {
            tokio::select! {
                () = serve_tcp(stream, peer, &state) => {}
                () = state.closing() => {}
            }
            drop(permits);
        })
    });
    accepting.await;
}

async fn serve_tcp(stream: TcpStream, peer: SocketAddr, state: &Arc<WebState>) {
    // Otherwise the system takes megabytes of a snapshot, behind which turns and pings would wait.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream)
        .set_tcp_notsent_lowat(2 * super::socket::FRAGMENT_BYTES as u32);
    let stream = tcp::with_write_timeout(stream, state.settings.timeout);
    let Some(tls) = &state.tls else {
        return serve_http(stream, peer, state).await;
    };
    match timeout(state.settings.timeout, tls.accept(stream)).await {
        Ok(Ok(stream)) => serve_http(stream, peer, state).await,
        Ok(Err(error)) => tracing::debug!(%peer, %error, "a TLS handshake failed"),
        Err(_) => state.refuse(peer, "http_timeout"),
    }
}

/// Returns when the connection has closed, or has become a WebSocket.
pub(super) async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    peer: SocketAddr,
    state: &Arc<WebState>,
) {
    let shared = state.clone();
    let service = service_fn(move |request| ready(Ok(routes::answer(&shared, peer, request))));
    let header_time = state.settings.timeout;
    let keep_alive = true;
    let shutdown = sleep(CONNECTION_TIME);
    let serving = tcp::serve_http(stream, peer, service, header_time, keep_alive, shutdown);
    let with_last_answer = CONNECTION_TIME.saturating_add(state.settings.timeout);
    let _ = timeout(with_last_answer, serving).await;
}
