//! Where a page is: in a link, in a setting, or in a browser's `Origin`.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use hyper::Uri;
use phalanx_protocol::Token;

use crate::exposure::is_private_host;

/// An `http` or `https` URL without a user, a query or a fragment. It displays without a last slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WebUrl {
    is_secure: bool,
    /// The host in lower case, and without brackets.
    pub(super) host: String,
    pub(super) port: u16,
    path: String,
}

/// A text that is no [`WebUrl`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a URL such as \"https://play.example.com\", without a user, a ? or a #")]
#[non_exhaustive]
pub struct WebUrlError;

impl WebUrl {
    pub(crate) fn new(is_secure: bool, host: &str, port: u16) -> Self {
        let address = host.parse::<IpAddr>();
        Self {
            is_secure,
            host: address.map_or_else(|_| host.to_ascii_lowercase(), |ip| ip.to_string()),
            port,
            path: String::new(),
        }
    }

    /// The link that opens the page with `token`. That is in the fragment, which no browser sends.
    pub fn link(&self, token: Token) -> String {
        let id = token.match_id;
        let secret = hex::encode(token.secret.0);
        format!("{self}/#{id}/{secret}")
    }

    /// Whether it is `https`.
    pub fn is_secure(&self) -> bool {
        self.is_secure
    }

    /// Whether what is sent there may cross the internet in the clear.
    pub(super) fn exposes_secrets(&self) -> bool {
        !self.is_secure && !is_private_host(&self.host)
    }

    /// This URL without its path.
    pub(super) fn origin(&self) -> Self {
        Self::new(self.is_secure, &self.host, self.port)
    }

    pub(super) fn has_origin_of(&self, other: &Self) -> bool {
        self.origin() == other.origin()
    }

    pub(super) fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    /// Whether a name server decides where it leads.
    pub(super) fn needs_dns(&self) -> bool {
        self.host != "localhost" && self.host.parse::<IpAddr>().is_err()
    }

    pub(super) fn scheme(&self) -> &'static str {
        if self.is_secure { "https" } else { "http" }
    }
}

fn usual_port(is_secure: bool) -> u16 {
    if is_secure { 443 } else { 80 }
}

impl FromStr for WebUrl {
    type Err = WebUrlError;

    fn from_str(text: &str) -> Result<Self, WebUrlError> {
        parse(text).ok_or(WebUrlError)
    }
}

fn parse(text: &str) -> Option<WebUrl> {
    let uri: Uri = text.parse().ok()?;
    let is_secure = match uri.scheme_str()? {
        "http" => false,
        "https" => true,
        _ => return None,
    };
    let authority = uri.authority()?.as_str();
    let host = uri.host()?;
    let port = match uri.port_u16() {
        // A port that is no number would silently become the scheme's own.
        None if authority == host => usual_port(is_secure),
        port => port.filter(|&port| port != 0)?,
    };
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    let host = match host.strip_prefix('[') {
        Some(rest) => rest
            .strip_suffix(']')
            .filter(|ip| ip.parse::<Ipv6Addr>().is_ok())?,
        None => Some(host).filter(|host| !host.is_empty() && host.chars().all(is_name))?,
    };
    (!text.contains(['@', '?', '#'])).then(|| WebUrl {
        path: uri.path().trim_end_matches('/').to_owned(),
        ..WebUrl::new(is_secure, host, port)
    })
}

impl fmt::Display for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "{}://[{}]", self.scheme(), self.host)?,
            false => write!(f, "{}://{}", self.scheme(), self.host)?,
        }
        if self.port != usual_port(self.is_secure) {
            write!(f, ":{}", self.port)?;
        }
        f.write_str(&self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_displays_as_a_browser_would_write_it() {
        for (given, shown) in [
            ("https://Play.Example:443/", "https://play.example"),
            ("http://play.example:443", "http://play.example:443"),
            ("https://play.example/a/b/", "https://play.example/a/b"),
            ("http://[0:0::1]:7422", "http://[::1]:7422"),
        ] {
            assert_eq!(given.parse::<WebUrl>().unwrap().to_string(), shown);
        }
    }

    #[test]
    fn what_no_link_can_begin_with_is_refused() {
        let texts = "null * a.example ws://a http:// http://a:0 http://a:70000 http://a:x \
                     http://u@a http://a/?b http://a/#b http://[a] http://*.a";
        for text in texts.split_whitespace() {
            assert_eq!(text.parse::<WebUrl>(), Err(WebUrlError), "{text}");
        }
    }
}
