//! Makes a match's tokens from its key. Each binds the match, a role and a generation.

use phalanx_protocol::{MatchId, Secret, Token};
use ring::hmac;
use serde::{Deserialize, Serialize};

use super::{Draw, Match};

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
pub(super) enum Role {
    Seat(usize),
    Spectator,
    Open,
}

/// How often each token that is shared has been revoked.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Generations {
    pub(super) spectator: u32,
    pub(super) open: u32,
}

pub(super) struct Keys {
    id: MatchId,
    key: hmac::Key,
    pub(super) generations: Generations,
}

impl Keys {
    pub(super) fn new(draw: &Draw) -> Self {
        Self {
            id: draw.id,
            key: hmac::Key::new(hmac::HMAC_SHA256, &draw.key),
            generations: Generations::default(),
        }
    }

    pub(super) fn id(&self) -> MatchId {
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
        let tag = hmac::sign(&self.key, subject.as_flattened());
        let secret = tag.as_ref().first_chunk().expect("SHA-256 has 32 bytes");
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

    pub(super) fn seat_token(&self, seat: usize) -> Option<Token> {
        let generation = self.seats[seat].token_generation()?;
        Some(self.keys.token(Role::Seat(seat), generation))
    }

    /// Compares with every token, so that the time tells nothing.
    pub(super) fn role_of(&self, token: Token) -> Option<Role> {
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
