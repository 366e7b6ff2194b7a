//! What only a client that has asked for it is told: its seat's own token, and who forfeited.

use phalanx_protocol::ServerMessage;

use crate::views::Side;
use crate::{ClientId, Match, Peer};

impl Match {
    pub(crate) fn subscribe(&mut self, client: ClientId) {
        let peer = self.peers.get_mut(&client).expect("it has been let in");
        if std::mem::replace(&mut peer.is_subscribed, true) {
            return;
        }
        let side = Side::of(peer);
        if let Some(seat) = peer.seat.filter(|_| self.stage.is_under_way()) {
            self.send_seat_token(seat);
        }
        if self.end_for(side).is_some() {
            self.send(client, self.forfeits_message());
        }
    }

    /// Call it only once the match has started. In the lobby a seat may yet pass to another client,
    /// from whom the first could then take it.
    pub(crate) fn send_seat_token(&mut self, seat: usize) {
        let place = &self.seats[seat];
        let is_owed = |client: &ClientId| {
            self.peers[client].is_subscribed
                && place.note.holder.is_some_and(|it| it.by_open_invite)
        };
        if let Some(client) = place.client.filter(is_owed)
            && let Some(token) = self.seat_token(seat)
        {
            self.send(client, ServerMessage::SeatToken(token));
        }
    }

    /// Call it before any client of this side is sent the end.
    pub(crate) fn send_forfeits(&mut self, side: Side) {
        if self.end_for(side).is_some() {
            let is_owed = |peer: &Peer| peer.is_subscribed && Side::of(peer) == side;
            self.send_where(self.forfeits_message(), is_owed);
        }
    }

    fn forfeits_message(&self) -> ServerMessage {
        ServerMessage::Forfeits(self.forfeits())
    }
}
