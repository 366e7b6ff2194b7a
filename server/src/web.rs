//! The public HTTP side: the browser client's files, and the WebSocket beside them.

mod conversation;
mod finished;
mod https;
mod limits;
mod listener;
mod meter;
mod origin;
mod page;
mod plain;
mod proxy;
mod routes;
mod settings;
mod socket;
mod tab;
mod url;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::SystemTime;

use phalanx_protocol::Token;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

use self::finished::Finished;
pub(crate) use self::finished::{Archive, ReplayLoan};
pub use self::https::AcmeSettings;
use self::https::Https;
use self::origin::Origins;
use self::page::Page;
use self::plain::PlainHttp;
pub use self::proxy::{Proxy, ProxyError};
pub use self::settings::{PageFiles, WebSettings};
use self::tab::{OnlyTabs, Tabs};
pub use self::tab::{Tab, TabClosed};
pub use self::url::{WebUrl, WebUrlError};
use crate::door::{CLOSE_TIME, Door, Router};
use crate::exposure::OVERRIDE;
use crate::{HostSettings, NetworkSettings, ServerError, tcp};

/// A running public HTTP side. Dropping it closes it, and blocks for a moment while the last
/// messages are sent.
pub struct Site {
    address: SocketAddr,
    url: WebUrl,
    has_links: bool,
    https: Option<Https>,
    finished: Option<Arc<Finished>>,
    closing: watch::Sender<()>,
    /// Disconnects when no task holds the porch any more.
    emptied: Mutex<mpsc::Receiver<()>>,
}

/// What all connections of a site use.
struct Porch {
    settings: WebSettings,
    page: Page,
    origins: Origins,
    tls: Option<TlsAcceptor>,
    /// There is none if the site has TLS, or if the operator allows plain HTTP to anybody.
    plain: Option<PlainHttp>,
    door: Arc<Door>,
    behind: Behind,
    closing: watch::Receiver<()>,
    _occupied: mpsc::Sender<()>,
}

/// Where a WebSocket's hello leads.
enum Behind {
    Matches(Arc<dyn Router>, Arc<Finished>),
    Tabs(OnlyTabs),
}

impl Site {
    /// Serves the page without any match behind it, and without TLS. Each client that shows `token`
    /// in a JSON hello, up to `most` at a time, is given to `serve` on a thread of its own.
    ///
    /// No part of the API: it is public for the command line's viewer.
    ///
    /// `tokio` must be a runtime with worker threads, I/O and time.
    ///
    /// # Errors
    ///
    /// If the address cannot be used, or the settings ask for TLS.
    #[doc(hidden)]
    pub fn for_tabs(
        tokio: &Handle,
        settings: &WebSettings,
        token: Token,
        most: usize,
        serve: impl Fn(Tab) + Send + Sync + 'static,
    ) -> Result<Self, ServerError> {
        if settings.tls || settings.acme.is_some() {
            return Err(ServerError::NoCertificate);
        }
        let door = Door::new(&NetworkSettings::new(settings::DEFAULT_ADDRESS));
        let tabs = Behind::Tabs(OnlyTabs {
            token,
            tabs: Tabs::new(most),
            serve: Arc::new(serve),
        });
        let _context = tokio.enter();
        let bound = tcp::bind("the page", settings.listen, settings::DEFAULT_ADDRESS)?;
        Ok(Self::start(settings, bound, None, None, door, tabs))
    }

    /// `host` is the server's public name, if it has been given one.
    pub(crate) fn for_matches(
        tokio: &Handle,
        settings: &WebSettings,
        server: &HostSettings,
        host: Option<&str>,
        door: Arc<Door>,
        router: Arc<dyn Router>,
        archive: Arc<dyn Archive>,
    ) -> Result<Self, ServerError> {
        let _context = tokio.enter();
        let required = settings.required_address(server.network.listen);
        // An authority is asked only once its challenge has somewhere to arrive.
        let bound = tcp::bind("the page", required, settings::DEFAULT_ADDRESS)?;
        let https = match (&settings.acme, &server.network.certificate) {
            (Some(acme), _) => {
                let domain = settings.domain(host)?;
                Some(Https::from_authority(acme, &domain, &server.data)?)
            }
            (None, Some(files)) if settings.tls => Some(Https::from_files(files)?),
            (None, Some(_)) => {
                tracing::warn!("the certificate is not used; serve HTTPS with it by --http-tls");
                None
            }
            (None, None) => None,
        };
        let matches = Behind::Matches(router, Arc::new(Finished::new(archive)));
        Ok(Self::start(settings, bound, host, https, door, matches))
    }

    /// Must be called within a runtime.
    fn start(
        settings: &WebSettings,
        (listener, address): (TcpListener, SocketAddr),
        host: Option<&str>,
        https: Option<Https>,
        door: Arc<Door>,
        behind: Behind,
    ) -> Self {
        let url = settings.url(address, host);
        let has_links = settings.allow_plain_http || !url.exposes_secrets();
        if !has_links {
            tracing::warn!(
                "there are no links for browsers, since {url} would show their secrets to the \
                 internet; serve HTTPS with --acme, or give {OVERRIDE}"
            );
        }
        let is_guarded = https.is_none() && !settings.allow_plain_http;
        let (closing, closed) = watch::channel(());
        let (occupied, emptied) = mpsc::channel();
        let finished = match &behind {
            Behind::Matches(_, finished) => Some(finished.clone()),
            Behind::Tabs(_) => None,
        };
        let porch = Porch {
            settings: settings.clone(),
            page: Page::new(settings.files),
            origins: Origins::new(&url, &settings.allowed_origins, address.port()),
            tls: https.as_ref().map(Https::acceptor),
            plain: is_guarded.then(|| PlainHttp::new(&url, &settings.allowed_origins)),
            door,
            behind,
            closing: closed,
            _occupied: occupied,
        };
        tokio::spawn(listener::serve(listener, Arc::new(porch)));
        Self {
            address,
            url,
            has_links,
            https,
            finished,
            closing,
            emptied: Mutex::new(emptied),
        }
    }

    /// Has `viewer` show the replay of a finished match to each of its pages that asks for it.
    ///
    /// No part of the API: it is public for the command line's viewer.
    #[doc(hidden)]
    pub fn show_replays(&self, viewer: impl Fn(&Tab, &Path) + Send + Sync + 'static) {
        if let Some(finished) = &self.finished {
            finished.viewer.get_or_init(|| Arc::new(viewer));
        }
    }

    /// How many pages show the result or the replay of a finished match.
    pub fn post_game_pages(&self) -> usize {
        self.finished.as_ref().map_or(0, |it| it.visitors())
    }

    /// The TCP address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where browsers are told to find it.
    pub fn url(&self) -> &WebUrl {
        &self.url
    }

    /// The same URL, unless a link to it would expose its secret and that is not
    /// [allowed](WebSettings::allow_plain_http).
    pub fn url_for_links(&self) -> Option<&WebUrl> {
        self.has_links.then_some(&self.url)
    }

    /// When its certificate expires, if it speaks TLS. Until it has one, that is the Unix epoch.
    pub fn certificate_expiry(&self) -> Option<SystemTime> {
        let expiry = self.https.as_ref()?.expiry();
        Some(expiry.unwrap_or(SystemTime::UNIX_EPOCH))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.closing.send_replace(());
        let emptied = self.emptied.get_mut();
        // Not `block_on`, which would make dropping a server panic within a task.
        let _ = emptied
            .unwrap_or_else(PoisonError::into_inner)
            .recv_timeout(2 * CLOSE_TIME);
    }
}

impl Porch {
    /// Returns when the site is being dropped.
    async fn closing(&self) {
        let _ = self.closing.clone().changed().await;
    }
}
