//! What an operator chooses for the API.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use super::Credential;

/// The address that is tried first if none is given.
pub(super) const DEFAULT_ADDRESS: SocketAddr =
    SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7421);

/// Where the API listens, whom it lets in, and what they may cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApiSettings {
    /// The TCP address. By default `127.0.0.1:7421`, or a free port there if that one is taken.
    pub listen: Option<SocketAddr>,
    /// The bearer token. By default the one in the data folder, which is made if it is missing.
    pub token: Option<Credential>,
    /// Whether the token is taken over plain HTTP from beyond loopback and private networks.
    pub allow_plain_http: bool,
    /// The most open connections. By default 128.
    pub connections: usize,
    /// How long a caller may take over its headers, or stall in a body. By default 10 s.
    pub timeout: Duration,
    /// The largest body of a match's creation. By default 32 MiB, which holds a map of 4096 by 4096.
    pub upload_bytes: u64,
    /// The units that an uploaded scenario may start with. By default two million: twice what two
    /// cores can march in real time, and a hundred times the largest built-in scenario.
    pub upload_units: u32,
    /// The most matches that are uploaded or set up at a time. By default 2.
    pub creations: usize,
    /// Whether a request may bring its own game in Lua. By default none may.
    pub scripts: bool,
}

impl Default for ApiSettings {
    fn default() -> Self {
        Self {
            listen: None,
            token: None,
            allow_plain_http: false,
            connections: 128,
            timeout: Duration::from_secs(10),
            upload_bytes: 32 << 20,
            upload_units: 2_000_000,
            creations: 2,
            scripts: false,
        }
    }
}
