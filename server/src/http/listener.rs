//! Accepts HTTP connections, and bounds their number and how long each may keep the server waiting.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{Sleep, sleep};

use super::limits::{HEADER_BYTES, REFUSED_CONNECTIONS};
use super::problem::{Code, Problem};
use super::settings::{ApiSettings, DEFAULT_ADDRESS};
use crate::ServerError;

/// After a failure to accept, such as for lack of file handles, which would else spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Binds the address that was asked for, or else the default one, or else any free port beside it.
pub(super) fn bind(asked: Option<SocketAddr>) -> Result<(TcpListener, SocketAddr), ServerError> {
    let address = asked.unwrap_or(DEFAULT_ADDRESS);
    let mut bound = std::net::TcpListener::bind(address);
    if asked.is_none() && bound.is_err() {
        tracing::info!("{address} is taken, so the API takes a free port");
        bound = std::net::TcpListener::bind((address.ip(), 0));
    }
    let adopt = |listener: std::net::TcpListener| {
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        Ok((TcpListener::from_std(listener)?, address))
    };
    (bound.and_then(adopt)).map_err(|cause| ServerError::Listen { address, cause })
}

/// Serves until `closing` changes. Each connection holds a clone of that until its last answer.
pub(super) async fn serve(
    listener: TcpListener,
    router: Router,
    settings: ApiSettings,
    mut closing: watch::Receiver<()>,
) {
    let served = Arc::new(Semaphore::new(settings.connections));
    let refused = Arc::new(Semaphore::new(REFUSED_CONNECTIONS));
    let limit = settings.connections;
    let refusal = Router::new().fallback(async move || {
        let cause = format!("the API has its limit of {limit} connections; try again");
        Problem::new(Code::TooManyConnections, cause)
    });
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = closing.changed() => return,
        };
        let Ok((stream, _)) = accepted else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let (place, router, keep_alive) = match served.clone().try_acquire_owned() {
            Ok(place) => (place, router.clone(), true),
            Err(_) => match refused.clone().try_acquire_owned() {
                Ok(place) => (place, refusal.clone(), false),
                Err(_) => continue,
            },
        };
        let talk = talk(
            stream,
            router,
            keep_alive,
            settings.timeout,
            closing.clone(),
        );
        tokio::spawn(async move {
            talk.await;
            drop(place);
        });
    }
}

async fn talk(
    stream: TcpStream,
    router: Router,
    keep_alive: bool,
    timeout: Duration,
    mut closing: watch::Receiver<()>,
) {
    // Without it, answers only take longer.
    let _ = stream.set_nodelay(true);
    let stream = TokioIo::new(Impatient::new(stream, timeout));
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(timeout)
            .max_header_size(HEADER_BYTES)
            .keep_alive(keep_alive)
            .serve_connection(stream, TowerToHyperService::new(router))
    );
    let outcome = tokio::select! {
        outcome = connection.as_mut() => outcome,
        _ = closing.changed() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%error, "an HTTP connection broke off");
    }
}

/// A stream on which a write fails once the peer has taken nothing for `timeout`.
struct Impatient<S> {
    stream: S,
    timeout: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl<S> Impatient<S> {
    fn new(stream: S, timeout: Duration) -> Self {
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
        (stalled.as_mut().poll(context)).map(|()| Err(ErrorKind::TimedOut.into()))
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
