//! The admin API: the routes under `/v1`, health, readiness and metrics.
//!
//! Its OpenAPI document is generated from the routes and from the bodies in [`types`].

mod auth;
mod creation;
mod credential;
mod endpoint_file;
mod handlers;
mod metrics;
mod openapi;
mod overrides;
mod problem;
mod request;
mod routes;
mod settings;
pub mod types;

use std::io;
use std::path::Path;
use std::sync::{Arc, Once};
use std::time::Duration;

use axum::Extension;
use hyper_util::service::TowerToHyperService;
use phalanx_config::Catalogue;
use phalanx_sim::Game;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{Semaphore, watch};

pub use self::credential::{Credential, CredentialError};
use self::endpoint_file::EndpointFile;
use self::problem::{Code, Problem};
pub use self::settings::ApiSettings;
use crate::tcp::{self, Acceptor};
use crate::{Host, MatchSettings, ServerError};

/// How long answers that are under way may take once the API closes.
const CLOSING_TIME: Duration = Duration::from_secs(2);

/// How many connections beyond the limit are refused, or told the health, at a time. Others wait.
const REFUSED_CONNECTIONS: usize = 16;

/// The time for the headers of a connection beyond the limit, or of any while descriptors are short.
/// A real caller sends them with its first packet.
const CROWDED_HEADER_TIME: Duration = Duration::from_millis(250);

/// The game, scenarios and default settings of the matches that the API creates.
#[derive(Clone)]
#[non_exhaustive]
pub struct MatchDefaults {
    /// The game that they play.
    pub game: Game,
    /// The built-in scenarios.
    pub catalogue: Catalogue,
    /// The settings that a request does not give, and the limits on those that it does.
    pub defaults: MatchSettings,
}

impl MatchDefaults {
    /// Matches of `game`, from the scenarios in `catalogue` or from uploads.
    pub fn new(game: &Game, catalogue: &Catalogue, defaults: &MatchSettings) -> Self {
        Self {
            game: game.clone(),
            catalogue: catalogue.clone(),
            defaults: defaults.clone(),
        }
    }
}

/// A running API. It has a thread of its own, so no caller holds up a match's packets.
///
/// Dropping it closes it, and blocks for a moment while the last answers are sent.
pub struct Api {
    url: String,
    endpoint_file: Option<EndpointFile>,
    closing: watch::Sender<()>,
    tokio: Option<Runtime>,
}

impl Api {
    /// The file in the data folder that holds a running API's URL. A killed server leaves it behind,
    /// so use [`find`](Self::find).
    pub const URL_FILE: &str = "api.url";
    /// The file in the data folder that holds the token, unless the settings give one.
    pub const TOKEN_FILE: &str = "api.token";

    /// Serves `host`.
    ///
    /// # Errors
    ///
    /// If the address cannot be used, or the token cannot be read or stored.
    pub fn start(
        host: &Host,
        matches: MatchDefaults,
        settings: &ApiSettings,
    ) -> Result<Self, ServerError> {
        let data = &host.settings().data;
        let token = match &settings.token {
            Some(token) => token.clone(),
            None => Credential::kept_at(&data.join(Self::TOKEN_FILE), |bytes| hex::encode(bytes))?,
        };
        let tokio = Builder::new_multi_thread()
            .worker_threads(1)
            .max_blocking_threads(settings.connections + settings.creations + REFUSED_CONNECTIONS)
            .thread_name("phalanx-api")
            .enable_all()
            .build()
            .map_err(ServerError::Thread)?;
        let (listener, address) = {
            let _inside = tokio.enter();
            tcp::bind("the API", settings.listen, settings::DEFAULT_ADDRESS)?
        };
        if settings.allow_plain_http && !address.ip().is_loopback() {
            tracing::warn!(%address, "the API is open to other machines, and is not encrypted");
        }
        let url = format!("http://{}", tcp::reachable(address));
        // A server on a full disk must still be able to say so.
        let endpoint_file = EndpointFile::create(data, &url).inspect_err(|error| {
            tracing::warn!(%error, "cannot write {}", data.join(Self::URL_FILE).display());
        });
        let state = Arc::new(ApiState {
            host: host.clone(),
            matches,
            token,
            creations: Arc::new(Semaphore::new(settings.creations)),
            settings: settings.clone(),
            exposure_warning: Once::new(),
        });
        let (closing, closed) = watch::channel(());
        tokio.spawn(serve(listener, state, closed));
        Ok(Self {
            url,
            endpoint_file: endpoint_file.ok(),
            closing,
            tokio: Some(tokio),
        })
    }

    /// The URL of the API that is running on this data folder. It is an error if none is.
    pub fn find(data: &Path) -> io::Result<String> {
        endpoint_file::read(data)
    }

    /// The URL of the API, `http://HOST:PORT`, as this machine reaches it.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        // Whoever gets the port next must not be sent the token.
        self.endpoint_file = None;
        self.closing.send_replace(());
        if let Some(tokio) = self.tokio.take() {
            let (done, finished) = std::sync::mpsc::channel();
            let closing = self.closing.clone();
            tokio.spawn(async move {
                closing.closed().await;
                done.send(())
            });
            // What is unfinished by then is cut off.
            let _ = finished.recv_timeout(CLOSING_TIME);
            tokio.shutdown_timeout(CLOSING_TIME);
        }
    }
}

/// The state that all handlers share.
struct ApiState {
    host: Host,
    matches: MatchDefaults,
    settings: ApiSettings,
    token: Credential,
    /// One permit for each match that may be uploaded or set up at a time.
    creations: Arc<Semaphore>,
    /// Strangers can send a token at will, so only the first exposed one is logged.
    exposure_warning: Once,
}

impl ApiState {
    /// Runs `work`, which may block, on another thread. A panic there fails only this request.
    async fn run_blocking<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let done = tokio::task::spawn_blocking(move || work(&self)).await;
        done.map_err(|_| Problem::new(Code::Internal, "the request failed; see the server's log"))?
    }
}

/// Serves until `closing` changes. Each connection holds a clone of that until its last answer.
async fn serve(listener: TcpListener, state: Arc<ApiState>, closing: watch::Receiver<()>) {
    let settings = state.settings.clone();
    let usual = routes::router(state.clone());
    let overflow = routes::overflow_router(state);
    let served = Arc::new(Semaphore::new(settings.connections));
    let overflowing = Arc::new(Semaphore::new(REFUSED_CONNECTIONS));
    let mut acceptor = Acceptor::new(listener);
    acceptor.keep_spares();
    let accepting = acceptor.run(closing.clone(), async move |acceptor, stream, peer| {
        let mut is_crowded = !acceptor.keep_spares();
        let (permit, router) = match served.clone().try_acquire_owned() {
            Ok(permit) => (permit, &usual),
            Err(_) => {
                is_crowded = true;
                // These leave soon, so a probe that waits behind them is still answered in time.
                let permit = overflowing.clone().acquire_owned().await.ok()?;
                (permit, &overflow)
            }
        };
        // A crowded server gives a connection one request, and little time to begin it.
        let header_time = match is_crowded {
            true => settings.timeout.min(CROWDED_HEADER_TIME),
            false => settings.timeout,
        };
        let keep_alive = !is_crowded;
        let stream = tcp::with_write_timeout(stream, settings.timeout);
        let service = TowerToHyperService::new(router.clone().layer(Extension(peer)));
        let mut closing = closing.clone();
        Some(async move {
            let shutdown = closing.changed();
            tcp::serve_http(stream, peer, service, header_time, keep_alive, shutdown).await;
            drop(permit);
        })
    });
    accepting.await;
}
