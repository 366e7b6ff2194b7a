//! The address at which clients are told to find the server.

use std::net::SocketAddr;

use phalanx_protocol::{Fingerprint, Invite, MatchId, Secret, Token};

use crate::ServerError;
use crate::tcp::reachable;

/// An invite to no match, from which the real ones are made.
///
/// `chosen` is `HOST` or `HOST:PORT`. What it leaves out comes from the `bound` address.
pub(super) fn blank_invite(
    chosen: Option<&str>,
    bound: SocketAddr,
    fingerprint: Fingerprint,
) -> Result<Invite, ServerError> {
    let no_match = Token {
        match_id: MatchId(0),
        secret: Secret([0; 16]),
    };
    let own = Invite::new(reachable(bound), fingerprint, no_match);
    let Some(chosen) = chosen else {
        return Ok(own);
    };
    // Whatever an invite reads back is an address that clients can use.
    let text = own.to_string();
    let port = own.port;
    let forms = [
        chosen.to_owned(),
        format!("{chosen}:{port}"),
        format!("[{chosen}]:{port}"),
    ];
    let invite = forms
        .iter()
        .find_map(|authority| text.replacen(&own.authority(), authority, 1).parse().ok());
    invite.ok_or_else(|| ServerError::PublicAddress(chosen.to_owned()))
}

/// Warns if the invites will lead clients to an address at which nothing listens for them.
pub(super) fn warn_if_unreachable(chosen: Option<&str>, bound: SocketAddr) {
    if chosen.is_none() && bound.ip().is_unspecified() {
        tracing::warn!("invites name this machine's loopback; for others, set a public address");
    } else if chosen.is_some() && bound.ip().is_loopback() {
        tracing::warn!(
            "invites name a public address, but {bound} admits only this machine; \
             unless something forwards to it, listen on 0.0.0.0"
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn authority(chosen: Option<&str>) -> Option<String> {
        let bound = "0.0.0.0:7420".parse().unwrap();
        let address = blank_invite(chosen, bound, Fingerprint([1; 32]));
        Some(address.ok()?.authority())
    }

    #[test]
    fn the_bound_address_fills_in_what_is_not_chosen() {
        assert_eq!(authority(None).unwrap(), "127.0.0.1:7420");
        for (chosen, expected) in [
            ("play.example", "play.example:7420"),
            ("play.example:9", "play.example:9"),
            ("::1", "[::1]:7420"),
            ("[::1]", "[::1]:7420"),
            ("[::1]:9", "[::1]:9"),
        ] {
            assert_eq!(authority(Some(chosen)).unwrap(), expected);
        }
    }

    #[test]
    fn what_no_invite_can_hold_is_refused() {
        for chosen in ["", "a b", "a:0", "a:70000", "a/b", "https://a"] {
            assert_eq!(authority(Some(chosen)), None, "{chosen}");
        }
    }
}
