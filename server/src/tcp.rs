//! The one accept loop and HTTP/1 driver, for the admin API and the public side alike.
//!
//! It keeps file descriptors back, so that connections starve neither a match nor a health probe.

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::{Pin, pin};
use std::time::{Duration, Instant};

use axum::response::Response;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::Service;
use hyper_util::rt::{TokioIo, TokioTimer};
use socket2::{SockRef, Socket};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_io_timeout::TimeoutWriter;

use crate::{ServerError, socket};

/// The pause after a failure to accept, such as for lack of descriptors, so the loop does not spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A listener logs a lasting failure this often.
const LOG_PERIOD: Duration = Duration::from_secs(60);

/// A request's line and headers: room for what a proxy adds, and for other programs' cookies.
const HEADER_BYTES: usize = 16 << 10;

/// How many descriptors the API holds in reserve, for as many probes and scrapes at a time.
const SPARE: usize = 8;

/// What is logged when descriptors run short.
pub(crate) const SHORTAGE: &str =
    "out of file descriptors; raise their limit (`ulimit -n`, or LimitNOFILE under systemd)";

/// Binds the address that was asked for, or else the default one, or else any free port beside it.
/// Must be called within a runtime.
pub(crate) fn bind(
    what: &str,
    asked: Option<SocketAddr>,
    default: SocketAddr,
) -> Result<(TcpListener, SocketAddr), ServerError> {
    let address = asked.unwrap_or(default);
    let mut bound = socket::tcp(address);
    if asked.is_none() && bound.is_err() {
        tracing::info!("{address} is taken, so {what} takes a free port");
        bound = socket::tcp((address.ip(), 0).into());
    }
    let adopt = |listener: std::net::TcpListener| {
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        Ok((TcpListener::from_std(listener)?, address))
    };
    bound
        .and_then(adopt)
        .map_err(|cause| ServerError::Listen { address, cause })
}

/// Accepts connections through any failure, and logs why it cannot.
pub(crate) struct Acceptor {
    listener: TcpListener,
    /// Descriptors that are held only to be closed when the listener can get no other.
    spares: Vec<Socket>,
    last_logged: Option<Instant>,
}

impl Acceptor {
    pub(crate) fn new(listener: TcpListener) -> Self {
        Self {
            listener,
            spares: Vec::new(),
            last_logged: None,
        }
    }

    /// Accepts until `closing` changes. `admit` gives the task that serves a connection, or `None`
    /// to drop it. While `admit` waits, further connections stay in the system's backlog.
    pub(crate) async fn run<Task: Future<Output = ()> + Send + 'static>(
        mut self,
        mut closing: watch::Receiver<()>,
        mut admit: impl AsyncFnMut(&mut Self, TcpStream, SocketAddr) -> Option<Task>,
    ) {
        loop {
            let accepted = tokio::select! {
                accepted = self.listener.accept() => accepted,
                // The port closes before `admit` is dropped, for which its owner may be waiting.
                _ = closing.changed() => return drop(self),
            };
            match accepted {
                Ok((stream, peer)) => {
                    // If this fails, answers only take longer.
                    let _ = stream.set_nodelay(true);
                    admit(&mut self, stream, peer).await.map(tokio::spawn);
                }
                // The peer has given up while it waited.
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                Err(error) if is_shortage(&error) => {
                    self.log_failure(SHORTAGE);
                    if self.spares.pop().is_none() {
                        sleep(ACCEPT_PAUSE).await;
                    }
                }
                Err(error) => {
                    self.log_failure(&error.to_string());
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }

    /// Holds descriptors with which to accept when the process has no others. Returns `false` if
    /// there are too few to fill that reserve.
    pub(crate) fn keep_spares(&mut self) -> bool {
        while self.spares.len() < SPARE {
            match SockRef::from(&self.listener).try_clone() {
                Ok(copy) => self.spares.push(copy),
                Err(error) => return !is_shortage(&error),
            }
        }
        true
    }

    pub(crate) fn log_failure(&mut self, cause: &str) {
        if self.last_logged.is_none_or(|at| at.elapsed() >= LOG_PERIOD) {
            self.last_logged = Some(Instant::now());
            let port = self.listener.local_addr().map(|own| own.port()).ok();
            tracing::error!(port, "cannot take connections: {cause}");
        }
    }
}

/// Answers requests until the connection closes or is upgraded. Once `shutdown` is ready, only the
/// answer that is under way is finished.
pub(crate) async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    peer: SocketAddr,
    service: impl Service<Request<Incoming>, Response = Response, Error = Infallible>,
    header_time: Duration,
    keep_alive: bool,
    shutdown: impl Future,
) {
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(header_time)
            .max_header_size(HEADER_BYTES)
            .keep_alive(keep_alive)
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades()
    );
    let outcome = tokio::select! {
        outcome = connection.as_mut() => outcome,
        _ = shutdown => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%peer, %error, "an HTTP connection broke off");
    }
}

/// Has a write to `stream` fail once the peer has taken nothing for `timeout`.
pub(crate) fn with_write_timeout<S: AsyncWrite>(
    stream: S,
    timeout: Duration,
) -> Pin<Box<TimeoutWriter<S>>> {
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(timeout));
    Box::pin(stream)
}

/// Puts loopback in the place of the unspecified address, to which nobody can connect.
pub(crate) fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    address
}

/// Whether a connection has one of the descriptors that are kept for the matches and the API:
/// the last quarter of those that the process may have, and at most 256.
///
/// The system always gives out the lowest free number, so that tells how many are in use.
#[cfg(unix)]
pub(crate) fn is_reserved(stream: &TcpStream) -> bool {
    use std::os::fd::AsRawFd;

    use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit};

    getrlimit(RLIMIT_NOFILE).is_ok_and(|(limit, _)| {
        let first_reserved = limit - (limit / 4).min(256);
        i128::from(stream.as_raw_fd()) >= i128::from(first_reserved)
    })
}

/// Windows has no such limit on handles.
#[cfg(not(unix))]
pub(crate) fn is_reserved(_: &TcpStream) -> bool {
    false
}

#[cfg(unix)]
fn is_shortage(error: &io::Error) -> bool {
    use nix::errno::Errno;

    let errno = error.raw_os_error().map(Errno::from_raw);
    matches!(errno, Some(Errno::EMFILE | Errno::ENFILE))
}

#[cfg(not(unix))]
fn is_shortage(_: &io::Error) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_peer_that_stops_reading_is_given_up() {
        let (near, _far) = tokio::io::duplex(16);
        let mut stream = with_write_timeout(near, Duration::from_secs(10));
        let written = tokio::time::timeout(Duration::from_secs(11), stream.write_all(&[0; 17]));
        let error = written.await.unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
    }
}
