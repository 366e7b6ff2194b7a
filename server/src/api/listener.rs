//! Admits the API's connections, and bounds their number and how long each may keep it waiting.

use std::sync::Arc;

use axum::{Extension, Router};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};

use super::limits::{CROWDED_HEADER_TIME, HEADER_BYTES, REFUSED_CONNECTIONS};
use super::settings::ApiSettings;
use crate::tcp::{self, Acceptor, HttpLimits};

/// The routers that answer the API's connections.
pub(super) struct Routers {
    pub(super) usual: Router,
    /// This one answers the connections that are beyond the limit.
    pub(super) overflow: Router,
}

/// Serves until `closing` changes. Each connection holds a clone of that until its last answer.
pub(super) async fn serve(
    listener: TcpListener,
    routers: Routers,
    settings: ApiSettings,
    closing: watch::Receiver<()>,
) {
    let served = Arc::new(Semaphore::new(settings.connections));
    let overflowing = Arc::new(Semaphore::new(REFUSED_CONNECTIONS));
    let mut acceptor = Acceptor::new(listener);
    acceptor.keep_spares();
    let accepting = acceptor.run(closing.clone(), async move |acceptor, stream, peer| {
        let mut is_crowded = !acceptor.keep_spares();
        let (permit, router) = match served.clone().try_acquire_owned() {
            Ok(permit) => (permit, &routers.usual),
            Err(_) => {
                is_crowded = true;
                // These leave soon, so a probe that waits behind them is still answered in time.
                let permit = overflowing.clone().acquire_owned().await.ok()?;
                (permit, &routers.overflow)
            }
        };
        // A crowded server gives a connection one request, and little time to begin it.
        let limits = HttpLimits {
            header_time: match is_crowded {
                true => settings.timeout.min(CROWDED_HEADER_TIME),
                false => settings.timeout,
            },
            header_bytes: HEADER_BYTES,
            keep_alive: !is_crowded,
        };
        let stream = tcp::with_write_timeout(stream, settings.timeout);
        let service = TowerToHyperService::new(router.clone().layer(Extension(peer)));
        let mut closing = closing.clone();
        Some(async move {
            tcp::serve_http(stream, peer, service, limits, closing.changed()).await;
            drop(permit);
        })
    });
    accepting.await;
}
