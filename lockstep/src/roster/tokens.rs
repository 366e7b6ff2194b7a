//! Makes and revokes a match's tokens. Each is an HMAC of the match, a role and a generation.

use hmac::Mac;
use phalanx_protocol::{Secret, Token};
use phalanx_sim::PlayerId;
use serde::{Deserialize, Serialize};

use super::{Client, Roster, Seat};
use crate::ClientId;
use crate::log::Note;
use crate::output::Outputs;

/// The tokens that are valid now.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tokens {
    /// The seats' tokens, by player. A bot's seat has none, nor has one whose player was out before
    /// the start or was kicked after it.
    pub seats: Vec<Option<Token>>,
    /// The token for any number of spectators.
    pub spectator: Token,
    /// The token for any free seat, if the match has such an invite.
    pub open: Option<Token>,
}

/// What a token admits to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Seat(PlayerId),
    Spectator,
    Open,
}

/// How often each token that is shared has been revoked.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Generations {
    spectator: u32,
    open: u32,
}

impl Roster {
    /// Stored matches depend on these bytes, since their invites must stay valid.
    fn token(&self, role: Role, generation: u32) -> Token {
        let (kind, seat) = match role {
            Role::Seat(player) => (0, player.0.into()),
            Role::Spectator => (1, 0),
            Role::Open => (2, 0),
        };
        let subject = [self.match_id.0, kind, seat, generation.into()].map(u64::to_le_bytes);
        let mac = self.key.clone().chain_update(subject.as_flattened());
        let tag = mac.finalize().into_bytes();
        let secret = tag.first_chunk().expect("SHA-256 has 32 bytes");
        Token {
            match_id: self.match_id,
            secret: Secret(*secret),
        }
    }

    pub(crate) fn tokens(&self) -> Tokens {
        let Generations { spectator, open } = self.generations;
        let open_token = || self.token(Role::Open, open);
        Tokens {
            seats: self.seats().map(|seat| self.seat_token(seat)).collect(),
            spectator: self.token(Role::Spectator, spectator),
            open: self.has_open_invite.then(open_token),
        }
    }

    pub(super) fn seat_token(&self, seat: &Seat) -> Option<Token> {
        let has_token = seat.note.bot.is_none() && !seat.note.barred;
        let role = Role::Seat(seat.player);
        has_token.then(|| self.token(role, seat.note.generation))
    }

    /// Compares with every token, so that the time taken tells nothing.
    pub(super) fn role_of(&self, token: Token) -> Option<Role> {
        let tokens = self.tokens();
        let seats = self.players().map(Role::Seat).zip(tokens.seats);
        let shared = [
            (Role::Spectator, Some(tokens.spectator)),
            (Role::Open, tokens.open),
        ];
        let compare = |found, (role, known)| (known == Some(token)).then_some(role).or(found);
        seats.chain(shared).fold(None, compare)
    }

    /// Revokes a seat's token, and the open one if its holder came by that. A seat that `is_barred`
    /// gets no new token.
    pub(crate) fn revoke_seat(&mut self, player: PlayerId, is_barred: bool, out: &Outputs) {
        let seat = &mut self.seats[player];
        if seat.note.holder.is_some_and(|holder| holder.by_open_invite) {
            self.generations.open += 1;
            out.note(&Note::Generations(self.generations));
        }
        seat.amend(out, |note| {
            note.holder = None;
            note.barred |= is_barred;
            note.generation += 1;
        });
    }

    pub(crate) fn revoke_spectators(&mut self, out: &Outputs) {
        self.generations.spectator += 1;
        out.note(&Note::Generations(self.generations));
    }

    /// The clients without a seat whose token is no longer valid, or whose former seat was kicked.
    pub(crate) fn revoked_clients(&self) -> Vec<ClientId> {
        self.clients_where(|client: &Client| match client.former_seat {
            Some(player) => self.seats[player].note.holder.is_none(),
            None => !client.is_player() && self.role_of(client.token).is_none(),
        })
    }

    pub(crate) fn restore_generations(&mut self, generations: Generations) {
        self.generations = generations;
    }
}
