//! The public HTTP side: the browser client's files, and the WebSocket beside them.

mod conversation;
mod limits;
mod listener;
mod meter;
mod origin;
mod page;
mod proxy;
mod routes;
mod settings;
mod socket;
mod tab;
mod url;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use phalanx_protocol::Token;
use rustls::ServerConfig;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

use self::origin::Origins;
use self::page::Page;
pub use self::proxy::{Proxy, ProxyError};
pub use self::settings::{PageFiles, WebSettings};
use self::tab::Tabs;
pub use self::tab::{Tab, TabClosed};
pub use self::url::{WebUrl, WebUrlError};
use crate::door::{CLOSE_TIME, Door, Router};
use crate::{NetworkSettings, ServerError, tcp};

/// A running public HTTP side. Dropping it closes it, and blocks for a moment while the last
/// messages are sent.
pub struct Site {
    address: SocketAddr,
    url: WebUrl,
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
    door: Arc<Door>,
    behind: Behind,
    closing: watch::Receiver<()>,
    _occupied: mpsc::Sender<()>,
}

/// Where a WebSocket's hello leads.
enum Behind {
    Matches(Arc<dyn Router>),
    Tabs(Tabs),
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
        let door = Door::new(&NetworkSettings::new(settings::DEFAULT_ADDRESS));
        let tabs = Behind::Tabs(Tabs::new(token, most, Arc::new(serve)));
        Self::start(tokio, settings, None, None, door, tabs)
    }

    /// `host` is the server's public name, if it has been given one.
    pub(crate) fn for_matches(
        tokio: &Handle,
        settings: &WebSettings,
        host: Option<&str>,
        tls: Option<Arc<ServerConfig>>,
        door: Arc<Door>,
        router: Arc<dyn Router>,
    ) -> Result<Self, ServerError> {
        Self::start(tokio, settings, host, tls, door, Behind::Matches(router))
    }

    fn start(
        tokio: &Handle,
        settings: &WebSettings,
        host: Option<&str>,
        tls: Option<Arc<ServerConfig>>,
        door: Arc<Door>,
        behind: Behind,
    ) -> Result<Self, ServerError> {
        let tls = settings.tls.then(|| tls.ok_or(ServerError::NoCertificate));
        let tls = tls.transpose()?.map(TlsAcceptor::from);
        let _context = tokio.enter();
        let (listener, address) =
            tcp::bind("the page", settings.listen, settings::DEFAULT_ADDRESS)?;
        let url = settings.url(address, host);
        let ((closing, closed), (occupied, emptied)) = (watch::channel(()), mpsc::channel());
        let porch = Porch {
            settings: settings.clone(),
            page: Page::new(settings.files),
            origins: Origins::new(&url, &settings.allowed_origins, address.port()),
            tls,
            door,
            behind,
            closing: closed,
            _occupied: occupied,
        };
        tokio.spawn(listener::serve(listener, Arc::new(porch)));
        Ok(Self {
            address,
            url,
            closing,
            emptied: Mutex::new(emptied),
        })
    }

    /// The TCP address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where browsers are told to find it.
    pub fn url(&self) -> &WebUrl {
        &self.url
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.closing.send_replace(());
        let emptied = self.emptied.get_mut();
        // Not `block_on`, which would make dropping a server panic within a task.
        let _ = (emptied.unwrap_or_else(PoisonError::into_inner)).recv_timeout(2 * CLOSE_TIME);
    }
}

impl Porch {
    /// Returns when the site is being dropped.
    async fn closing(&self) {
        let _ = self.closing.clone().changed().await;
    }
}
