//! Which pages may open the WebSocket. Any page can ask a browser for one, also to its loopback.

use std::sync::Once;

use hyper::HeaderMap;
use hyper::header::{HOST, HeaderValue, ORIGIN};

use super::WebUrl;

/// The origins whose pages are allowed.
pub(super) struct Origins {
    listed: Vec<WebUrl>,
    port: u16,
    /// Strangers cause refusals at will, so only the first is logged.
    warning: Once,
}

impl Origins {
    pub(super) fn new(own: &WebUrl, others: &[WebUrl], port: u16) -> Self {
        Self {
            listed: [own].into_iter().chain(others).cloned().collect(),
            port,
            warning: Once::new(),
        }
    }

    /// A request without an `Origin` is not a browser's.
    pub(super) fn allow(&self, headers: &HeaderMap) -> bool {
        let read = |value: &HeaderValue| value.to_str().ok()?.parse().ok();
        let mut origins = headers.get_all(ORIGIN).iter();
        origins.all(|origin| read(origin).is_some_and(|url| self.allow_one(&url, headers)))
    }

    fn allow_one(&self, origin: &WebUrl, headers: &HeaderMap) -> bool {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok());
        let asked = host.and_then(|host| format!("{}://{host}", origin.scheme()).parse().ok());
        // For a name, it proves nothing that `Host` is the same: its owner can point it here.
        let is_own_page =
            !origin.needs_dns() && asked.is_some_and(|url| origin.has_origin_of(&url));
        let is_allowed = is_own_page
            || origin.is_loopback() && origin.port == self.port
            || self.listed.iter().any(|url| origin.has_origin_of(url));
        if !is_allowed {
            self.warning.call_once(|| {
                let origin = origin.origin();
                tracing::warn!(%origin, "refused a page that is not the public URL's, nor allowed");
            });
        }
        is_allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_must_be_listed_and_an_address_must_be_the_one_that_was_asked() {
        let url = |text: &str| text.parse::<WebUrl>().unwrap();
        let own = url("https://play.example/rts");
        let other = url("http://b.example:81");
        let origins = Origins::new(&own, &[other], 7422);
        for (origin, host, is_allowed) in [
            ("https://play.example", "127.0.0.1:7422", true),
            ("http://play.example", "play.example", false),
            ("https://play.example:444", "play.example:444", false),
            ("https://play.example.a.example", "play.example", false),
            ("http://b.example:81", "play.example", true),
            ("http://rebound.example:7422", "rebound.example:7422", false),
            ("http://localhost:7422", "127.0.0.1:7422", true),
            ("http://localhost:8080", "localhost:8080", true),
            ("http://localhost:8080", "localhost:7422", false),
            ("http://192.0.2.1:7422", "192.0.2.1:7422", true),
            ("http://[2001:db8::1]", "[2001:db8::1]", true),
            ("http://192.0.2.9:7422", "192.0.2.1:7422", false),
            ("null", "127.0.0.1:7422", false),
        ] {
            let headers = [(ORIGIN, origin), (HOST, host)];
            let headers = headers.map(|(name, value)| (name, value.parse().unwrap()));
            let allowed = origins.allow(&HeaderMap::from_iter(headers));
            assert_eq!(allowed, is_allowed, "{origin} at {host}");
        }
        assert!(origins.allow(&HeaderMap::new()));
    }
}
