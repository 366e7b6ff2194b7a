//! Accepts HTTP connections, and bounds their number and how long each may keep the server waiting.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};

use super::limits::{CROWDED_HEADER_TIME, HEADER_BYTES, REFUSED_CONNECTIONS};
use super::settings::ApiSettings;
use crate::tcp::{Acceptor, Impatient};

/// What connections are answered by.
pub(super) struct Routers {
    pub(super) usual: Router,
    /// For those beyond the limit.
    pub(super) overflow: Router,
}

/// Serves until `closing` changes. Each connection holds a clone of that until its last answer.
pub(super) async fn serve(
    listener: TcpListener,
    routers: Routers,
    settings: ApiSettings,
    mut closing: watch::Receiver<()>,
) {
    let served = Arc::new(Semaphore::new(settings.connections));
    let overflowing = Arc::new(Semaphore::new(REFUSED_CONNECTIONS));
    let mut acceptor = Acceptor::new(listener);
    acceptor.keep_spares();
    loop {
        let (stream, peer) = tokio::select! {
            accepted = acceptor.accept() => accepted,
            _ = closing.changed() => return,
        };
        let lacks_descriptors = !acceptor.keep_spares();
        let (place, router, is_crowded) = match served.clone().try_acquire_owned() {
            Ok(place) => (place, &routers.usual, lacks_descriptors),
            // These leave soon, so a probe that waits behind them is still answered in time.
            Err(_) => match overflowing.clone().acquire_owned().await {
                Ok(place) => (place, &routers.overflow, true),
                Err(_) => return,
            },
        };
        let router = router.clone().layer(Extension(peer));
        let talk = talk(
            stream,
            router,
            is_crowded,
            settings.timeout,
            closing.clone(),
        );
        tokio::spawn(async move {
            talk.await;
            drop(place);
        });
    }
}

/// A connection that `is_crowded` gets one request, and little time to begin it.
async fn talk(
    stream: TcpStream,
    router: Router,
    is_crowded: bool,
    timeout: Duration,
    mut closing: watch::Receiver<()>,
) {
    let stream = TokioIo::new(Impatient::new(stream, timeout));
    let header_time = match is_crowded {
        true => timeout.min(CROWDED_HEADER_TIME),
        false => timeout,
    };
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(header_time)
            .max_header_size(HEADER_BYTES)
            .keep_alive(!is_crowded)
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
