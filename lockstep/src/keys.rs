//! Makes a match's tokens from its key. Each binds the match, a role and a generation.

use hmac::{Hmac, KeyInit, Mac};
use phalanx_protocol::{MatchId, Secret, Token};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::{Match, MatchSecrets};

/// The tokens that are valid now.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tokens {
    /// By player. A bot's seat has none, nor has one whose player was out before the start or was
    /// kicked after it.
    pub seats: Vec<Option<Token>>,
    /// For any number of spectators.
    pub spectator: Token,
    /// For any free seat, if the match has such an invite.
    pub open: Option<Token>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Seat(usize),
    Spectator,
    Open,
}

/// How often each token that is shared has been revoked.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Generations {
    pub(crate) spectator: u32,
    pub(crate) open: u32,
}

pub(crate) struct Keys {
    id: MatchId,
    key: Hmac<Sha256>,
    pub(crate) generations: Generations,
}

impl Keys {
    pub(crate) fn new(draw: &MatchSecrets) -> Self {
        Self {
            id: draw.id,
            key: Hmac::new_from_slice(&draw.key).expect("HMAC takes a key of any length"),
            generations: Generations::default(),
        }
    }

    pub(crate) fn id(&self) -> MatchId {
        self.id
    }

    /// Stored matches depend on these bytes, since their invites must stay valid.
    fn token(&self, role: Role, generation: u32) -> Token {
        let (kind, seat) = match role {
            Role::Seat(seat) => (0, seat as u64),
            Role::Spectator => (1, 0),
            Role::Open => (2, 0),
        };
        let subject = [self.id.0, kind, seat, generation.into()].map(u64::to_le_bytes);
        let tag = self.key.clone().chain_update(subject.as_flattened());
        let tag = tag.finalize().into_bytes();
        let secret = tag.first_chunk().expect("SHA-256 has 32 bytes");
        Token {
            match_id: self.id,
            secret: Secret(*secret),
        }
    }
}

impl Match {
    /// The tokens that are valid now. A kick changes them.
    pub fn tokens(&self) -> Tokens {
        let Generations { spectator, open } = self.keys.generations;
        let seats = (0..self.seats.len()).map(|seat| self.seat_token(seat));
        Tokens {
            seats: seats.collect(),
            spectator: self.keys.token(Role::Spectator, spectator),
            open: self
                .settings
                .open_invite
                .then(|| self.keys.token(Role::Open, open)),
        }
    }

    pub(crate) fn seat_token(&self, seat: usize) -> Option<Token> {
        let generation = self.seats[seat].token_generation()?;
        Some(self.keys.token(Role::Seat(seat), generation))
    }

    /// Compares with every token, so that the time tells nothing.
    pub(crate) fn role_of(&self, token: Token) -> Option<Role> {
        let tokens = self.tokens();
        let seats = (0..).map(Role::Seat).zip(tokens.seats);
        let shared = [
            (Role::Spectator, Some(tokens.spectator)),
            (Role::Open, tokens.open),
        ];
        let compare = |found, (role, known)| (known == Some(token)).then_some(role).or(found);
        seats.chain(shared).fold(None, compare)
    }
}
