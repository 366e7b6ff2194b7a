//! Where a client finds its match: an invite for QUIC, or a link for a WebSocket.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use hex::FromHex;
use phalanx_protocol::{Invite, InviteError, Secret, Token};
use tokio_tungstenite::tungstenite::http::Uri;

/// The way to a match. It is parsed from either form.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// By QUIC, to a server that must have the invite's key.
    Invite(Invite),
    /// By WebSocket, for networks without UDP.
    Link(Link),
}

/// The link that opens a match in a browser: `http://HOST:PORT/#MATCH/SECRET`, or `https`.
///
/// With `http` nothing proves the server, and the secret crosses the network in the clear.
///
/// ```
/// let text = "https://example.org/play/#00000000000000c4/000102030405060708090a0b0c0d0e0f";
/// let link: phalanx_client::Link = text.parse()?;
/// assert_eq!(link.socket(), "wss://example.org/play/ws");
/// # Ok::<(), phalanx_client::AddressError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    is_secure: bool,
    /// The host and port as they were written, since a proxy may go by that.
    authority: String,
    /// The host, without the brackets of an IPv6 address.
    pub(crate) host: String,
    pub(crate) port: u16,
    /// The page's path up to its last slash.
    folder: String,
    token: Token,
}

/// Why a text is no invite or link. It never quotes the text, which may hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AddressError {
    /// It does not begin as a link, and is no invite.
    #[error(transparent)]
    Invite(#[from] InviteError),
    /// The link has the fault that the text names.
    #[error("{0}; a link is http://HOST:PORT/#MATCH/SECRET or https, as `serve` prints it")]
    Link(&'static str),
}

impl Address {
    /// The token that admits a client to the match.
    pub fn token(&self) -> Token {
        match self {
            Self::Invite(invite) => invite.token,
            Self::Link(link) => link.token,
        }
    }

    /// The same way with another token, such as that of [a seat's own invite](crate::Event::SeatToken).
    #[must_use]
    pub fn with_token(&self, token: Token) -> Self {
        let mut address = self.clone();
        match &mut address {
            Self::Invite(invite) => invite.token = token,
            Self::Link(link) => link.token = token,
        }
        address
    }

    pub(crate) fn authority(&self) -> String {
        match self {
            Self::Invite(invite) => invite.authority(),
            Self::Link(link) => link.authority.clone(),
        }
    }
}

impl Link {
    /// Whether it is `https`.
    pub fn is_secure(&self) -> bool {
        self.is_secure
    }

    /// Whether its host is this machine.
    pub fn is_loopback(&self) -> bool {
        let address = self.host.parse::<IpAddr>();
        address.map_or(self.host == "localhost", |address| address.is_loopback())
    }

    /// The URL of its WebSocket.
    pub fn socket(&self) -> String {
        let scheme = if self.is_secure { "wss" } else { "ws" };
        format!("{scheme}://{}{}/ws", self.authority, self.folder)
    }
}

impl FromStr for Link {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let wrong = AddressError::Link;
        let (page, token) = text
            .trim()
            .split_once('#')
            .ok_or(wrong("the token is missing"))?;
        let page: Uri = page.parse().map_err(|_| wrong("it is no URL"))?;
        let (is_secure, usual_port) = match page.scheme_str() {
            Some("http") => (false, 80),
            Some("https") => (true, 443),
            _ => return Err(wrong("the scheme is wrong")),
        };
        let host = page.host().filter(|host| !host.is_empty());
        let (host, authority) = host
            .zip(page.authority())
            .ok_or(wrong("the host is missing"))?;
        if authority.as_str().contains('@') {
            return Err(wrong("it has a user's name"));
        }
        let port = match authority.as_str() == host {
            true => Some(usual_port),
            false => page.port_u16().filter(|&port| port != 0),
        };
        let (id, secret) = token.split_once('/').unwrap_or((token, ""));
        Ok(Self {
            is_secure,
            authority: authority.to_string(),
            host: host.trim_matches(['[', ']']).to_owned(),
            port: port.ok_or(wrong("the port is no number from 1 to 65535"))?,
            folder: page.path().rsplit_once('/').unwrap_or_default().0.into(),
            token: Token {
                match_id: id
                    .parse()
                    .map_err(|_| wrong("the match is not 16 hex digits"))?,
                secret: FromHex::from_hex(secret)
                    .map(Secret)
                    .map_err(|_| wrong("the secret is not 32 hex digits"))?,
            },
        })
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        match text.trim().starts_with("http") {
            true => text.parse().map(Self::Link),
            false => Ok(Self::Invite(text.parse()?)),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invite(invite) => invite.fmt(f),
            Self::Link(link) => link.fmt(f),
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.is_secure { "https" } else { "http" };
        let id = self.token.match_id;
        let secret = hex::encode(self.token.secret.0);
        let authority = &self.authority;
        let folder = &self.folder;
        write!(f, "{scheme}://{authority}{folder}/#{id}/{secret}")
    }
}

impl From<&Invite> for Address {
    fn from(invite: &Invite) -> Self {
        Self::Invite(invite.clone())
    }
}

impl From<&Link> for Address {
    fn from(link: &Link) -> Self {
        Self::Link(link.clone())
    }
}

impl From<&Address> for Address {
    fn from(address: &Address) -> Self {
        address.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(page: &str) -> String {
        format!("{page}#00000000000000c4/{}", "7f".repeat(16))
    }

    #[test]
    fn the_socket_lies_beside_the_page() {
        for (page, socket, host, port) in [
            (
                "http://127.0.0.1:81/",
                "ws://127.0.0.1:81/ws",
                "127.0.0.1",
                81,
            ),
            ("http://[::1]", "ws://[::1]/ws", "::1", 80),
            (
                "https://a.test/b/c.html?d",
                "wss://a.test/b/ws",
                "a.test",
                443,
            ),
        ] {
            let link: Link = text(page).parse().unwrap();
            assert_eq!(
                (&*link.socket(), &*link.host, link.port),
                (socket, host, port)
            );
            assert_eq!(link.to_string().parse(), Ok(Address::Link(link)));
        }
    }

    #[test]
    fn a_broken_link_is_refused_by_its_broken_part() {
        for (text, part) in [
            ("http://a.test/".to_owned(), "token"),
            (text("httpx://a.test/"), "scheme"),
            (text("http://a b/"), "URL"),
            (text("http://me@a.test/"), "user"),
            (text("http://a.test:0/"), "port"),
            (text("http://a.test:65536/"), "port"),
            (text("http://a.test/").replace("c4", "c"), "match"),
            (text("http://a.test/").replacen("7f", "é", 1), "secret"),
        ] {
            let Err(AddressError::Link(cause)) = text.parse::<Address>() else {
                panic!("{text}");
            };
            assert!(cause.contains(part), "{text}: {cause}");
        }
    }
}
