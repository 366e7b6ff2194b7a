//! What an operator chooses for the public HTTP side.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use super::{Proxy, WebUrl};
use crate::tcp::reachable;

/// Tried first if no address is given.
pub(super) const DEFAULT_ADDRESS: SocketAddr =
    SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7422);

/// Each file's path, content type and bytes. `/` is `index.html`.
pub type PageFiles = &'static [(&'static str, &'static str, &'static [u8])];

/// Where the page and its WebSocket are served, and to whom.
///
/// The limits here are on plain HTTP. From its upgrade on, a WebSocket counts against the
/// [network's](crate::NetworkSettings) instead.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WebSettings {
    /// The page.
    pub files: PageFiles,
    /// The TCP address. By default `127.0.0.1:7422`, or a free port there if that one is taken.
    pub listen: Option<SocketAddr>,
    /// Where links say that the page is. By default the server's public host, with this side's port.
    pub public_url: Option<WebUrl>,
    /// Whether it speaks TLS, with the server's [certificate](crate::NetworkSettings::certificate).
    pub tls: bool,
    /// Other sites whose pages may open the WebSocket. Their paths do not count.
    pub allowed_origins: Vec<WebUrl>,
    /// The proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<Proxy>,
    /// Open connections. By default 1,024.
    pub connections: usize,
    /// The most of those from one address that is no trusted proxy. By default 256.
    pub connections_per_address: usize,
    /// How long a visitor may take over TLS or over its headers, or stall. By default 10 s.
    pub timeout: Duration,
}

impl WebSettings {
    /// The defaults, for this page.
    pub fn new(files: PageFiles) -> Self {
        Self {
            files,
            listen: None,
            public_url: None,
            tls: false,
            allowed_origins: Vec::new(),
            trusted_proxies: Vec::new(),
            connections: 1024,
            connections_per_address: 256,
            timeout: Duration::from_secs(10),
        }
    }

    /// Where the page is for a listener at `bound`, on a server whose public name is `host`.
    pub(super) fn url(&self, bound: SocketAddr, host: Option<&str>) -> WebUrl {
        if let Some(url) = &self.public_url {
            return url.clone();
        }
        let own = reachable(bound).ip().to_string();
        let url = WebUrl::new(self.tls, host.unwrap_or(&own), bound.port());
        if bound.ip().is_loopback() && !url.is_loopback() {
            tracing::warn!(%url, %bound, "links name a public host, but the page is on loopback only");
        }
        url
    }
}
