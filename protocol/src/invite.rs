//! Invites: one line with a match's address, its server's key, and the secret to get in.

use std::fmt;
use std::net::{Ipv6Addr, SocketAddr};
use std::str::FromStr;

use hex::FromHex;

use crate::{Secret, Token};

const SCHEME: &str = "phalanx://";

/// All that a client needs to join: `phalanx://HOST:PORT/FINGERPRINT/MATCH/SECRET`.
///
/// It stays valid with any other host and port that forward to the server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invite {
    /// A name or an IP address, without brackets.
    pub host: String,
    /// The server's UDP port.
    pub port: u16,
    /// The key that the server must prove to have.
    pub fingerprint: Fingerprint,
    /// What the client must show.
    pub token: Token,
}

/// The SHA-256 of a server's public key, in the DER form of a `SubjectPublicKeyInfo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint(pub [u8; 32]);

/// Why a text is no invite. It never quotes the text, which may hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}; an invite is phalanx://HOST:PORT/FINGERPRINT/MATCH/SECRET, as `serve` prints it")]
pub struct InviteError(&'static str);

impl Invite {
    /// An invite to the server at `address`.
    pub fn new(address: SocketAddr, fingerprint: Fingerprint, token: Token) -> Self {
        Self {
            host: address.ip().to_string(),
            port: address.port(),
            fingerprint,
            token,
        }
    }

    /// `HOST:PORT`, with an IPv6 address in brackets.
    pub fn authority(&self) -> String {
        if self.host.contains(':') {
            format!("[{}]:{}", self.host, self.port)
        } else {
            format!("{}:{}", self.host, self.port)
        }
    }
}

impl FromStr for Invite {
    type Err = InviteError;

    fn from_str(text: &str) -> Result<Self, InviteError> {
        let rest = text
            .trim()
            .strip_prefix(SCHEME)
            .ok_or(InviteError("the scheme is wrong"))?;
        let [authority, fingerprint, id, secret] = rest.split('/').collect::<Vec<_>>()[..] else {
            return Err(InviteError("a part is missing or extra"));
        };
        let (host, port) = authority
            .rsplit_once(':')
            .ok_or(InviteError("the port is missing"))?;
        let port = port.parse().ok().filter(|&port| port != 0);
        Ok(Self {
            host: parse_host(host).ok_or(InviteError("the host is no name or IP address"))?,
            port: port.ok_or(InviteError("the port is no number from 1 to 65535"))?,
            fingerprint: FromHex::from_hex(fingerprint)
                .map(Fingerprint)
                .map_err(|_| InviteError("the fingerprint is not 64 hex digits"))?,
            token: Token {
                match_id: id
                    .parse()
                    .map_err(|_| InviteError("the match is not 16 hex digits"))?,
                secret: FromHex::from_hex(secret)
                    .map(Secret)
                    .map_err(|_| InviteError("the secret is not 32 hex digits"))?,
            },
        })
    }
}

fn parse_host(text: &str) -> Option<String> {
    if let Some(bracketed) = text.strip_prefix('[') {
        let address: Ipv6Addr = bracketed.strip_suffix(']')?.parse().ok()?;
        return Some(address.to_string());
    }
    let is_name = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    (is_name && !text.is_empty()).then(|| text.to_owned())
}

impl fmt::Display for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = self.token.match_id;
        let secret = hex::encode(self.token.secret.0);
        let authority = self.authority();
        write!(f, "{SCHEME}{authority}/{}/{id}/{secret}", self.fingerprint)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(authority: &str) -> String {
        format!(
            "phalanx://{authority}/{}/00000000000000c4/{}",
            "ab".repeat(32),
            "7f".repeat(16)
        )
    }

    #[test]
    fn an_invite_reads_back_as_it_was_written() {
        for authority in ["127.0.0.1:7420", "[::1]:1", "play.example.org:65535"] {
            let invite: Invite = format!(" {}\n", text(authority)).parse().unwrap();
            assert_eq!(invite.fingerprint, Fingerprint([0xab; 32]));
            assert_eq!(invite.to_string(), text(authority));
        }
    }

    #[test]
    fn a_broken_invite_is_refused_by_its_broken_part() {
        let cases = [
            (text("a:1").replace("phalanx", "https"), "scheme"),
            ("phalanx://a:1".to_owned(), "missing"),
            (text("a"), "port"),
            (text("a:0"), "port"),
            (text("a:65536"), "port"),
            (text(":1"), "host"),
            (text("::1:1"), "host"),
            (text("a:1").replacen("ab", "", 1), "fingerprint"),
            (text("a:1").replacen("7f", "é", 1), "secret"),
            (text("a:1").replacen("c4", "c", 1), "match"),
        ];
        for (text, part) in cases {
            let InviteError(cause) = text.parse::<Invite>().unwrap_err();
            assert!(cause.contains(part), "{text}: {cause}");
        }
    }

    #[test]
    fn debug_output_does_not_show_the_token() {
        let shown = format!("{:?}", text("a:1").parse::<Invite>().unwrap());
        assert!(!shown.contains("127") && !shown.contains("7f"), "{shown}");
    }
}
