//! Tells a call whose token has crossed the internet without TLS.

use std::net::IpAddr;

use axum::http::HeaderMap;

use crate::exposure::{HTTPS_PORT, Route, is_private_address};

/// A proxy is taken to speak TLS unless it says otherwise. A call that shows no proxy, and names
/// a port other than that of HTTPS, has only passed a NAT.
pub(super) fn is_exposed(peer: IpAddr, headers: &HeaderMap) -> bool {
    let route = Route::of(headers);
    let asked_port = route.host.as_ref().and_then(|host| host.port_u16());
    let is_direct = !route.is_proxied && asked_port.is_some_and(|port| port != HTTPS_PORT);
    let was_plain = route.is_secure.map_or(is_direct, |is_secure| !is_secure);
    !is_private_address(peer) || route.is_from_outside() && was_plain
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exposure::headers;

    #[test]
    fn a_token_is_exposed_by_a_public_peer_a_plain_proxy_or_a_nat() {
        let outsider = "x-forwarded-for: 203.0.113.7";
        let cases: [(&str, &[&str], bool); 7] = [
            ("10.0.0.1", &["host: 10.0.0.2:7421"], false),
            ("203.0.113.7", &["x-forwarded-proto: https"], true),
            ("172.17.0.1", &["host: api.example:7421"], true),
            ("127.0.0.1", &["host: api.example"], false),
            ("127.0.0.1", &[outsider], false),
            ("127.0.0.1", &[outsider, "x-forwarded-proto: http"], true),
            ("127.0.0.1", &["x-forwarded-proto: http"], false),
        ];
        for (peer, lines, expected) in cases {
            let found = is_exposed(peer.parse().unwrap(), &headers(lines));
            assert_eq!(found, expected, "{peer} {lines:?}");
        }
    }
}
