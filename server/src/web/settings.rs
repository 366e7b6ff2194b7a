//! What an operator chooses for the public HTTP side.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use super::{AcmeSettings, Proxy, WebUrl};
use crate::exposure::HTTPS_PORT;
use crate::tcp::reachable;
use crate::{NetworkSettings, ServerError, tls};

/// The address that is tried first if none is given.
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
    /// The files of the page.
    pub files: PageFiles,
    /// The TCP address. By default `127.0.0.1:7422`, or a free port there if that one is taken.
    pub listen: Option<SocketAddr>,
    /// Where links say that the page is. By default the server's public host, with this side's port.
    pub public_url: Option<WebUrl>,
    /// Whether it speaks TLS, with the server's [certificate](crate::NetworkSettings::certificate).
    pub tls: bool,
    /// The authority from which it gets a certificate by itself, to speak TLS with. Port 443 of
    /// its public host must lead here, and is what it listens on by default.
    pub acme: Option<AcmeSettings>,
    /// Whether links and WebSockets may use plain HTTP beyond loopback and private networks.
    /// By default such a link is not given out, and such a client is refused.
    pub allow_plain_http: bool,
    /// Other sites whose pages may open the WebSocket. Their paths do not count.
    pub allowed_origins: Vec<WebUrl>,
    /// The proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<Proxy>,
    /// The most open connections. By default 1,024.
    pub connections: usize,
    /// The most connections from one address that is no trusted proxy. By default 256.
    pub connections_per_address: usize,
    /// How long a client may take over TLS or over its headers, or stall. By default 10 s.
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
            acme: None,
            allow_plain_http: false,
            allowed_origins: Vec::new(),
            trusted_proxies: Vec::new(),
            connections: 1024,
            connections_per_address: 256,
            timeout: Duration::from_secs(10),
        }
    }

    /// Refuses what a start would, on a server whose public name is `host`.
    pub(crate) fn check(
        &self,
        network: &NetworkSettings,
        host: Option<&str>,
    ) -> Result<(), ServerError> {
        if let Some(acme) = &self.acme {
            self.domain(host)?;
            tls::client(acme.authorities.as_deref())?;
        } else if self.tls && network.certificate.is_none() {
            return Err(ServerError::NoCertificate);
        }
        Ok(())
    }

    /// The name that an ACME authority is to certify.
    pub(super) fn domain(&self, host: Option<&str>) -> Result<String, ServerError> {
        let of_url = self.public_url.as_ref().map(|url| url.host.as_str());
        let name = of_url
            .or(host)
            .filter(|host| host.parse::<IpAddr>().is_err());
        name.map(str::to_ascii_lowercase)
            .ok_or(ServerError::NoDomain)
    }

    /// The address that must be bound, on a server whose UDP side has this one.
    pub(super) fn required_address(&self, udp: SocketAddr) -> Option<SocketAddr> {
        let for_acme = SocketAddr::new(udp.ip(), HTTPS_PORT);
        self.listen.or(self.acme.as_ref().map(|_| for_acme))
    }

    /// Where the page is for a listener at `bound`, on a server whose public name is `host`.
    pub(super) fn url(&self, bound: SocketAddr, host: Option<&str>) -> WebUrl {
        if let Some(url) = &self.public_url {
            return url.clone();
        }
        let own = reachable(bound).ip().to_string();
        let host = host.unwrap_or(&own);
        let url = match self.acme {
            // An authority checks its challenge on no other port, whichever one leads here.
            Some(_) => WebUrl::new(true, host, HTTPS_PORT),
            None => WebUrl::new(self.tls, host, bound.port()),
        };
        if bound.ip().is_loopback() && !url.is_loopback() {
            tracing::warn!(%url, %bound, "links name a public host, but the page is on loopback only");
        }
        url
    }
}
