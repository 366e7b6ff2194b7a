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

use super::limits::{HEADER_BYTES, REFUSED_CONNECTIONS};
use super::problem::{Code, Problem};
use super::settings::ApiSettings;
use crate::tcp::{self, Impatient};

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
        let (stream, peer) = tokio::select! {
            accepted = tcp::accept(&listener) => accepted,
            _ = closing.changed() => return,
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
            router.layer(Extension(peer)),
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
