//! What the server's TCP listeners have in common.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Sleep, sleep};

use crate::descriptors::{self, SHORTAGE, Spares};
use crate::{ServerError, socket};

/// After a failure to accept, such as for lack of file handles, which would else spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A listener logs a lasting failure this often.
const COMPLAINT_PERIOD: Duration = Duration::from_secs(60);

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
    spares: Spares,
    last_complaint: Option<Instant>,
}

impl Acceptor {
    pub(crate) fn new(listener: TcpListener) -> Self {
        Self {
            listener,
            spares: Spares::default(),
            last_complaint: None,
        }
    }

    pub(crate) async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        loop {
            match self.listener.accept().await {
                Ok((stream, address)) => {
                    // Without it, answers only take longer.
                    let _ = stream.set_nodelay(true);
                    return (stream, address);
                }
                Err(error) if descriptors::is_shortage(&error) => {
                    self.complain(SHORTAGE);
                    if self.spares.release() {
                        continue;
                    }
                }
                // The peer has given up while it waited.
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => continue,
                Err(error) => self.complain(&error.to_string()),
            }
            sleep(ACCEPT_PAUSE).await;
        }
    }

    /// Holds descriptors with which to accept when the process has no others. Returns `false` if
    /// there are too few to fill that reserve.
    pub(crate) fn keep_spares(&mut self) -> bool {
        self.spares.refill(&self.listener)
    }

    pub(crate) fn complain(&mut self, cause: &str) {
        let is_recent = |at: Instant| at.elapsed() < COMPLAINT_PERIOD;
        if !self.last_complaint.is_some_and(is_recent) {
            self.last_complaint = Some(Instant::now());
            let port = self.listener.local_addr().map(|it| it.port()).ok();
            tracing::error!(port, "cannot take connections: {cause}");
        }
    }
}

/// Nobody can connect to the unspecified address.
pub(crate) fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    address
}

/// A stream on which a write fails once the peer has taken nothing for `timeout`.
pub(crate) struct Impatient<S> {
    stream: S,
    timeout: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl<S> Impatient<S> {
    pub(crate) fn new(stream: S, timeout: Duration) -> Self {
        Self {
            stream,
            timeout,
            stalled: None,
        }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Impatient<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Impatient<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        let timeout = self.timeout;
        let stalled = self.stalled.get_or_insert_with(|| Box::pin(sleep(timeout)));
        stalled
            .as_mut()
            .poll(context)
            .map(|()| Err(ErrorKind::TimedOut.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test]
    async fn a_peer_that_stops_reading_is_given_up() {
        let (near, _far) = tokio::io::duplex(16);
        let mut stream = Impatient::new(near, Duration::from_millis(10));
        let written = tokio::time::timeout(Duration::from_secs(60), stream.write_all(&[0; 17]));
        let error = written.await.unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
    }
}
