//! The public HTTP side: the browser client's files, and the WebSocket beside them.

mod connection;
mod https;
mod listener;
mod meter;
mod origin;
mod page_socket;
mod plain;
mod post_game;
mod proxy;
mod routes;
mod settings;
mod socket;
#[cfg(test)]
mod tests;
mod url;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::time::SystemTime;

use phalanx_protocol::Token;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

pub use self::https::AcmeSettings;
use self::https::Https;
use self::origin::Origins;
pub use self::page_socket::{PageClosed, PageSocket};
use self::page_socket::{PageThreads, Standalone};
use self::plain::PlainHttpGuard;
use self::post_game::PostGamePages;
pub(crate) use self::post_game::{Archive, ReplayLoan};
pub use self::proxy::{Proxy, ProxyError};
use self::routes::Page;
pub use self::settings::{PageFiles, WebSettings};
pub use self::url::{WebUrl, WebUrlError};
use crate::exposure::OVERRIDE;
use crate::gateway::{CLOSE_TIME, Gateway, Router};
use crate::{HostSettings, NetworkSettings, ServerError, locked, tcp};

/// A running public HTTP side. Dropping it closes it, and blocks for a moment while the last
/// messages are sent.
pub struct WebServer {
    address: SocketAddr,
    url: WebUrl,
    has_links: bool,
    https: Option<Https>,
    post_game: Option<Arc<PostGamePages>>,
    closing: watch::Sender<()>,
    /// This disconnects when no task holds the [`WebState`] any more.
    tasks_done: Mutex<mpsc::Receiver<()>>,
}

/// What all connections of the public side share.
struct WebState {
    settings: WebSettings,
    page: Page,
    origins: Origins,
    tls: Option<TlsAcceptor>,
    /// There is none if the server has TLS, or if the operator allows plain HTTP to anybody.
    plain: Option<PlainHttpGuard>,
    gateway: Arc<Gateway>,
    backend: Backend,
    closing: watch::Receiver<()>,
    _in_use: mpsc::Sender<()>,
}

/// Where a WebSocket's hello leads.
enum Backend {
    Matches(Arc<dyn Router>, Arc<PostGamePages>),
    Standalone(Standalone),
}

impl WebServer {
    /// Serves the page without any match behind it, and without TLS. Each client that shows `token`
    /// in a JSON hello, up to `most` at a time, is given to `serve` on a thread of its own.
    ///
    /// `tokio` must be a runtime with worker threads, I/O and time.
    ///
    /// # Errors
    ///
    /// If the address cannot be used, or the settings ask for TLS.
    pub fn standalone(
        tokio: &Handle,
        settings: &WebSettings,
        token: Token,
        most: usize,
        serve: impl Fn(PageSocket) + Send + Sync + 'static,
    ) -> Result<Self, ServerError> {
        if settings.tls || settings.acme.is_some() {
            return Err(ServerError::NoCertificate);
        }
        let gateway = Gateway::new(&NetworkSettings::new(settings::DEFAULT_ADDRESS));
        let backend = Backend::Standalone(Standalone {
            token,
            threads: PageThreads::new(most),
            serve: Arc::new(serve),
        });
        let _context = tokio.enter();
        let bound = tcp::bind("the page", settings.listen, settings::DEFAULT_ADDRESS)?;
        Ok(Self::start(settings, bound, None, None, gateway, backend))
    }

    /// Serves the page and a host's matches. `host` is its public name, if it has been given one.
    pub(crate) fn for_matches(
        tokio: &Handle,
        settings: &WebSettings,
        server: &HostSettings,
        host: Option<&str>,
        gateway: Arc<Gateway>,
        router: Arc<dyn Router>,
        archive: Arc<dyn Archive>,
    ) -> Result<Self, ServerError> {
        let _context = tokio.enter();
        let required = settings.required_address(server.network.listen);
        // An authority is asked only once its challenge has somewhere to arrive.
        let bound = tcp::bind("the page", required, settings::DEFAULT_ADDRESS)?;
        let https = Https::start(settings, server, host)?;
        let backend = Backend::Matches(router, PostGamePages::new(archive));
        Ok(Self::start(settings, bound, host, https, gateway, backend))
    }

    /// Spawns the accept loop, and so must be called within a runtime.
    fn start(
        settings: &WebSettings,
        (listener, address): (TcpListener, SocketAddr),
        host: Option<&str>,
        https: Option<Https>,
        gateway: Arc<Gateway>,
        backend: Backend,
    ) -> Self {
        let url = settings.url(address, host);
        let has_links = settings.allow_plain_http || !url.exposes_secrets();
        if !has_links {
            tracing::warn!(
                "there are no links for browsers, since {url} would show their secrets to the \
                 internet; serve HTTPS with --acme, or give {OVERRIDE}"
            );
        }
        let (closing, closed) = watch::channel(());
        let (in_use, tasks_done) = mpsc::channel();
        let post_game = match &backend {
            Backend::Matches(_, pages) => Some(pages.clone()),
            Backend::Standalone(_) => None,
        };
        let is_guarded = https.is_none() && !settings.allow_plain_http;
        let state = WebState {
            settings: settings.clone(),
            page: Page::new(settings.files),
            origins: Origins::new(&url, &settings.allowed_origins, address.port()),
            tls: https.as_ref().map(Https::acceptor),
            plain: is_guarded.then(|| PlainHttpGuard::new(&url, &settings.allowed_origins)),
            gateway,
            backend,
            closing: closed,
            _in_use: in_use,
        };
        tokio::spawn(listener::serve(listener, Arc::new(state)));
        Self {
            address,
            url,
            has_links,
            https,
            post_game,
            closing,
            tasks_done: Mutex::new(tasks_done),
        }
    }

    /// Has `viewer` show the replay of a finished match to each of its pages that asks for it.
    pub fn show_replays(&self, viewer: impl Fn(&PageSocket, &Path) + Send + Sync + 'static) {
        if let Some(pages) = &self.post_game {
            pages.viewer.get_or_init(|| Arc::new(viewer));
        }
    }

    /// How many pages show the result or the replay of a finished match.
    pub fn post_game_pages(&self) -> usize {
        self.post_game.as_ref().map_or(0, |pages| pages.count())
    }

    /// The TCP address that the server listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where browsers are told to find the page.
    pub fn url(&self) -> &WebUrl {
        &self.url
    }

    /// The [URL](Self::url), unless a link to it would expose its secret and that is not
    /// [allowed](WebSettings::allow_plain_http).
    pub fn url_for_links(&self) -> Option<&WebUrl> {
        self.has_links.then_some(&self.url)
    }

    /// When the certificate expires, if the server speaks TLS. Until it has one, that is the Unix epoch.
    pub fn certificate_expiry(&self) -> Option<SystemTime> {
        let expiry = self.https.as_ref()?.expiry();
        Some(expiry.unwrap_or(SystemTime::UNIX_EPOCH))
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.closing.send_replace(());
        // Not `block_on`, which would make dropping a server panic within a task.
        let _ = locked(&self.tasks_done).recv_timeout(2 * CLOSE_TIME);
    }
}

impl WebState {
    fn refuse(&self, peer: SocketAddr, reason: &'static str) {
        self.gateway.counters.refuse(peer, reason);
    }

    /// Returns when the server is being dropped.
    async fn closing(&self) {
        let _ = self.closing.clone().changed().await;
    }
}
