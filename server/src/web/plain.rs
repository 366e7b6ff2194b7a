//! Which clients may use the page and the WebSocket of a listener without TLS.
//!
//! A client sends its secret only after the upgrade, so a refusal keeps that off the wire.

use std::net::IpAddr;
use std::sync::Once;

use hyper::HeaderMap;
use hyper::header::ORIGIN;

use super::WebUrl;
use crate::exposure::{OVERRIDE, Route, is_private_address};

/// Refuses the requests that have crossed the internet without TLS.
pub(super) struct PlainHttpGuard {
    /// The `https` URLs that the operator has named, for each of which a proxy speaks TLS.
    secure_urls: Vec<WebUrl>,
    /// Strangers cause refusals at will, so only the first is logged.
    warning: Once,
}

impl PlainHttpGuard {
    pub(super) fn new(own: &WebUrl, others: &[WebUrl]) -> Self {
        let urls = [own].into_iter().chain(others);
        Self {
            secure_urls: urls.filter(|url| url.is_secure()).cloned().collect(),
            warning: Once::new(),
        }
    }

    pub(super) fn allows(&self, peer: IpAddr, headers: &HeaderMap) -> bool {
        let is_allowed = is_private_address(peer) && !self.was_exposed_on_its_way(headers);
        if !is_allowed {
            self.warning.call_once(|| {
                tracing::warn!(
                    "refused a visitor who came over the internet without TLS; serve HTTPS with \
                     --acme, have your proxy send X-Forwarded-Proto, or give {OVERRIDE}"
                );
            });
        }
        is_allowed
    }

    fn was_exposed_on_its_way(&self, headers: &HeaderMap) -> bool {
        let route = Route::of(headers);
        let origin = headers.get(ORIGIN);
        match origin.and_then(|value| value.to_str().ok()?.parse::<WebUrl>().ok()) {
            // A browser lets a secure page open only a secure WebSocket.
            Some(page) if page.is_secure() => false,
            Some(page) if page.exposes_secrets() => true,
            Some(_) => route.is_from_outside() && route.is_secure != Some(true),
            None => route.is_from_outside() && !self.came_by_tls(&route),
        }
    }

    /// A proxy that does not say is taken to be the one that an `https` URL names.
    fn came_by_tls(&self, route: &Route) -> bool {
        let asked = route.host.as_ref();
        let asked = asked.and_then(|host| format!("https://{host}").parse::<WebUrl>().ok());
        let is_its_proxy =
            |url| route.is_proxied || asked.as_ref().is_some_and(|own| own.has_origin_of(url));
        let guess = || self.secure_urls.iter().any(is_its_proxy);
        route.is_secure.unwrap_or_else(guess)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exposure::headers;

    const OUTSIDER: &str = "x-forwarded-for: 203.0.113.7";

    fn allows(own: &str, peer: &str, lines: &[&'static str]) -> bool {
        PlainHttpGuard::new(&own.parse().unwrap(), &[])
            .allows(peer.parse().unwrap(), &headers(lines))
    }

    #[test]
    fn a_public_peer_is_refused_whatever_it_says() {
        let claims = ["x-forwarded-proto: https", "origin: https://play.example"];
        assert!(allows("https://play.example", "10.0.0.1", &claims));
        assert!(!allows("https://play.example", "203.0.113.7", &claims));
    }

    #[test]
    fn a_private_peer_is_refused_if_it_passes_on_plain_http_from_outside() {
        let plain = "http://play.example:7422";
        let secure = "https://play.example";
        let cases: [(&str, &[&str], bool); 11] = [
            (plain, &["host: 192.168.0.2:7422"], true),
            (plain, &["x-forwarded-for: 192.168.0.9"], true),
            (plain, &["host: play.example:7422"], false),
            (plain, &[OUTSIDER], false),
            (plain, &[OUTSIDER, "x-forwarded-proto: https"], true),
            (plain, &["origin: http://play.example:7422"], false),
            (secure, &[OUTSIDER], true),
            (secure, &["host: play.example"], true),
            (secure, &["host: play.example:7422"], false),
            (secure, &[OUTSIDER, "forwarded: proto=http"], false),
            (secure, &[OUTSIDER, "origin: http://play.example"], false),
        ];
        for (own, lines, is_allowed) in cases {
            assert_eq!(
                allows(own, "172.17.0.1", lines),
                is_allowed,
                "{own} {lines:?}"
            );
        }
    }
}
