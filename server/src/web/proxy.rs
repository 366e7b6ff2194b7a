//! Finds a client's address behind the proxies that the operator trusts.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use hyper::HeaderMap;
use ipnet::IpNet;

/// A proxy's address, or a range such as `10.0.0.0/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proxy(IpNet);

/// A text that is no [`Proxy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected an IP address or a range, such as \"127.0.0.1\" or \"10.0.0.0/8\"")]
#[non_exhaustive]
pub struct ProxyError;

impl FromStr for Proxy {
    type Err = ProxyError;

    fn from_str(text: &str) -> Result<Self, ProxyError> {
        let single = |_| text.parse().map(|ip: IpAddr| ip.to_canonical().into());
        text.parse()
            .or_else(single)
            .map(Self)
            .map_err(|_| ProxyError)
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub(super) fn is_trusted(proxies: &[Proxy], address: IpAddr) -> bool {
    proxies
        .iter()
        .any(|Proxy(range)| range.contains(&address.to_canonical()))
}

/// The nearest hop that is not trusted. Each proxy appends its peer to `X-Forwarded-For`, so
/// whatever stands before that hop is the client's own invention.
pub(super) fn client(proxies: &[Proxy], peer: SocketAddr, headers: &HeaderMap) -> SocketAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    let mut client = peer;
    while is_trusted(proxies, client.ip())
        && let Some(hop) = hops.next().and_then(address)
    {
        client = hop;
    }
    SocketAddr::new(client.ip().to_canonical(), client.port())
}

/// Few proxies give the port.
fn address(hop: &[u8]) -> Option<SocketAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let bare = |_| hop.parse().map(|address| SocketAddr::new(address, 0));
    hop.parse().or_else(bare).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_trusted_proxies_have_added_is_believed() {
        let proxies = ["127.0.0.1", "10.0.0.0/8"].map(|it| it.parse().unwrap());
        let cases: [(&str, &[&[u8]], &str); 8] = [
            ("192.0.2.1:5", &[b"192.0.2.2"], "192.0.2.1:5"),
            ("127.0.0.1:5", &[], "127.0.0.1:5"),
            ("[::ffff:127.0.0.1]:5", &[b"192.0.2.2:6"], "192.0.2.2:6"),
            ("127.0.0.1:5", &[b"192.0.2.3, 192.0.2.2"], "192.0.2.2:0"),
            ("127.0.0.1:5", &[b"\xff, 192.0.2.2"], "192.0.2.2:0"),
            ("127.0.0.1:5", &[b"192.0.2.3, unknown"], "127.0.0.1:5"),
            ("10.0.0.1:5", &[b"::2, ::3, 10.1.1.1"], "[::3]:0"),
            ("10.0.0.1:5", &[b"::2", b"::3", b"10.1.1.1"], "[::3]:0"),
        ];
        for (peer, lines, expected) in cases {
            let mut headers = HeaderMap::new();
            for &line in lines {
                headers.append("x-forwarded-for", line.try_into().unwrap());
            }
            let found = client(&proxies, peer.parse().unwrap(), &headers);
            assert_eq!(found.to_string(), expected);
        }
    }
}
