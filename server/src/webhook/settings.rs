//! What an operator chooses for the webhook.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use ureq::http::Uri;

use crate::exposure::is_private_host;
use crate::{Credential, ServerError, tls};

/// How results are signed and retried.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WebhookSettings {
    /// The signing key. By default the one in the data folder, which is made if it is missing.
    pub secret: Option<Credential>,
    /// A PEM file of the certificate authorities to trust, in place of the public ones.
    pub authorities: Option<PathBuf>,
    /// How long the receiver may take to connect, to read on, or to answer. By default 10 s.
    pub timeout: Duration,
    /// The wait after the first failure, which doubles with each further one. By default 1 s.
    pub first_retry: Duration,
    /// The longest wait. By default 10 minutes.
    pub longest_retry: Duration,
}

impl Default for WebhookSettings {
    fn default() -> Self {
        Self {
            secret: None,
            authorities: None,
            timeout: Duration::from_secs(10),
            first_retry: Duration::from_secs(1),
            longest_retry: Duration::from_secs(600),
        }
    }
}

impl WebhookSettings {
    /// Checks that the authorities can be read, without starting a webhook.
    pub fn check(&self) -> Result<(), ServerError> {
        tls::client(self.authorities.as_deref()).map(drop)
    }
}

/// An `http` or `https` URL. It displays without its user, path and query, which may be secrets.
#[derive(Clone)]
pub struct WebhookUrl {
    /// The URL without its user and password.
    pub(super) uri: Uri,
    /// The header that carries the user and the password, if the URL had any.
    pub(super) authorization: Option<String>,
}

/// A text that is no [`WebhookUrl`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a URL that starts with http:// or https://")]
#[non_exhaustive]
pub struct WebhookUrlError;

impl WebhookUrl {
    /// Whether it has a user, a password, a path or a query, any of which may be a secret and
    /// would cross the internet in the clear.
    pub fn exposes_secrets(&self) -> bool {
        let has_secret =
            self.authorization.is_some() || self.uri.path() != "/" || self.uri.query().is_some();
        let is_private = self.uri.host().is_some_and(is_private_host);
        has_secret && self.uri.scheme_str() == Some("http") && !is_private
    }
}

impl FromStr for WebhookUrl {
    type Err = WebhookUrlError;

    fn from_str(text: &str) -> Result<Self, WebhookUrlError> {
        let uri: Uri = text.parse().map_err(|_| WebhookUrlError)?;
        let host = uri.host().filter(|host| !host.is_empty());
        let (host, authority) = host.zip(uri.authority()).ok_or(WebhookUrlError)?;
        // A port that is no number would silently become the scheme's own.
        let has_good_port = uri.port().is_some() || authority.as_str().ends_with(host);
        if !matches!(uri.scheme_str(), Some("http" | "https")) || !has_good_port {
            return Err(WebhookUrlError);
        }
        let login = authority.as_str().rsplit_once('@').map(|(login, _)| login);
        let without_login = match login {
            Some(login) => text.replacen(&format!("{login}@"), "", 1),
            None => text.to_owned(),
        };
        Ok(Self {
            uri: without_login.parse().map_err(|_| WebhookUrlError)?,
            authorization: login.map(basic_authorization),
        })
    }
}

/// `login` is `USER` or `USER:PASSWORD`, percent-encoded as in a URL.
fn basic_authorization(login: &str) -> String {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decoded = Vec::from_iter(percent_decode_str(&format!("{user}:{password}")));
    format!("Basic {}", BASE64_STANDARD.encode(decoded))
}

impl fmt::Display for WebhookUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = self.uri.scheme_str().unwrap_or_default();
        let host = self.uri.host().unwrap_or_default();
        let port = self.uri.port().map(|port| format!(":{port}"));
        write!(f, "{scheme}://{host}{}/...", port.unwrap_or_default())
    }
}

impl fmt::Debug for WebhookUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_shows_nothing_that_may_be_secret() {
        let url: WebhookUrl = "https://me:pw@localhost:8443/key?key".parse().unwrap();
        assert_eq!(format!("{url:?}"), "https://localhost:8443/...");
    }

    #[test]
    fn only_http_with_a_host_and_a_sound_port_is_taken() {
        for text in [
            "",
            "localhost/x",
            "ftp://localhost",
            "http://:80",
            "http://localhost:99999",
        ] {
            assert!(text.parse::<WebhookUrl>().is_err(), "{text}");
        }
    }
}
