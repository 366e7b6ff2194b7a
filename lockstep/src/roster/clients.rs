//! The connections that have been let in, and what each has asked to be told.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::{Hello, Mode, Name, Secret, ServerMessage, Standing, Token};
use phalanx_sim::PlayerId;

use super::{Claim, Roster};
use crate::lifecycle::Lifecycle;
use crate::orders::EarlierRules;
use crate::output::Outputs;
use crate::{ClientId, Store};

/// Spectators may be delayed, and never use up the time or the limits of the players.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Players,
    /// All clients without a seat, watchers too.
    Spectators,
}

impl Side {
    pub(crate) fn of(seat: Option<PlayerId>) -> Self {
        seat.map_or(Self::Spectators, |_| Self::Players)
    }
}

/// One connection that has been let in.
pub(crate) struct Client {
    /// A spectator has no seat.
    pub(crate) seat: Option<PlayerId>,
    pub(crate) mode: Mode,
    /// The rules in which it encodes its orders, unless they are the server's.
    pub(crate) earlier_rules: Option<Arc<EarlierRules>>,
    /// Whether its scene is to have the ground.
    pub(crate) wants_ground: bool,
    /// The uptime of the client's last message.
    pub(crate) heard: Duration,
    /// Whether it has said that it leaves, and only its upload is waited for.
    pub(crate) leaving: bool,
    /// The standing that it was last told. Only an interactive client has one.
    pub(crate) standing: Option<Standing>,
    /// The seat that it has left in order to spectate.
    pub(crate) former_seat: Option<PlayerId>,
    pub(super) login: Secret,
    /// The token that it came in with.
    pub(super) token: Token,
    /// A spectator's name. A player goes by the name of its seat.
    name: Name,
    /// Whether it has asked for its seat's token and for the forfeits.
    is_subscribed: bool,
}

impl Client {
    pub(crate) fn is_player(&self) -> bool {
        self.seat.is_some()
    }

    /// A watcher is no spectator: it may have a player's token, and it hears no chat.
    pub(crate) fn is_spectator(&self) -> bool {
        !self.is_player() && self.mode != Mode::Watch
    }

    pub(crate) fn side(&self) -> Side {
        Side::of(self.seat)
    }
}

impl Roster {
    pub(crate) fn clients(&self) -> impl Iterator<Item = (ClientId, &Client)> {
        self.clients.iter().map(|(&id, client)| (id, client))
    }

    pub(crate) fn client_ids(&self) -> Vec<ClientId> {
        self.clients.keys().copied().collect()
    }

    /// A watcher does not count, since it loses nothing by getting its hashes at once.
    pub(crate) fn has_spectators(&self) -> bool {
        self.clients.values().any(Client::is_spectator)
    }

    pub(crate) fn clients_where(&self, test: impl Fn(&Client) -> bool) -> Vec<ClientId> {
        self.clients()
            .filter_map(|(id, client)| test(client).then_some(id))
            .collect()
    }

    pub(crate) fn clients_on(&self, side: Side) -> Vec<ClientId> {
        self.clients_where(|client| client.side() == side)
    }

    pub(crate) fn client(&self, id: ClientId) -> &Client {
        &self.clients[&id]
    }

    pub(crate) fn find_client(&self, id: ClientId) -> Option<&Client> {
        self.clients.get(&id)
    }

    fn client_mut(&mut self, id: ClientId) -> &mut Client {
        self.clients.get_mut(&id).expect("it has been let in")
    }

    pub(crate) fn name_of(&self, id: ClientId) -> &Name {
        let client = self.client(id);
        let seat = client.seat.map(|player| &self.seats[player]);
        seat.map_or(&client.name, |seat| &seat.note.name)
    }

    /// The connection that gives way to `login`, and whether it is of another login.
    pub(crate) fn displaced_by(
        &self,
        login: Secret,
        seat: Option<PlayerId>,
    ) -> Option<(ClientId, bool)> {
        let (id, client) = self.clients().find(|(_, client)| {
            client.seat.or(client.former_seat) == seat && (seat.is_some() || client.login == login)
        })?;
        Some((id, client.login != login))
    }

    /// Gives a seat to the client that has claimed it. Says whether the seat has a new name.
    pub(crate) fn occupy(
        &mut self,
        id: ClientId,
        claim: &Claim,
        name: &Name,
        out: &Outputs,
    ) -> bool {
        let seat = &mut self.seats[claim.player];
        let is_new = seat.note.holder != Some(claim.holder);
        let is_renamed = is_new && !name.as_str().is_empty() && *name != seat.note.name;
        seat.client = Some(id);
        seat.changed = true;
        seat.restored = false;
        seat.ticks_away = 0;
        seat.amend(out, |note| {
            note.holder = Some(claim.holder);
            note.tenure = claim.tenure;
            note.left = false;
            if claim.is_new_in_lobby {
                note.first_tenure = claim.tenure;
            }
            if is_renamed {
                note.name = name.clone();
            }
        });
        // After a power cut the seat would look free, and the open invite would give it to another.
        if claim.is_new_in_lobby {
            out.store(Store::Sync);
        }
        is_renamed
    }

    pub(crate) fn add(
        &mut self,
        id: ClientId,
        hello: &Hello,
        seat: Option<PlayerId>,
        earlier_rules: Option<Arc<EarlierRules>>,
        uptime: Duration,
    ) {
        let client = Client {
            seat,
            mode: hello.mode,
            wants_ground: hello.ground,
            earlier_rules,
            heard: uptime,
            leaving: false,
            standing: None,
            former_seat: None,
            login: hello.login,
            token: hello.token,
            name: hello.name.clone(),
            is_subscribed: false,
        };
        self.clients.insert(id, client);
    }

    /// Forgets a connection. Its login keeps the seat.
    pub(crate) fn remove(&mut self, id: ClientId) -> Option<Client> {
        let client = self.clients.remove(&id)?;
        if let Some(player) = client.seat {
            self.seats[player].client = None;
            self.set_ready(player, false);
        }
        Some(client)
    }

    /// Records that the client has just spoken, if it has been let in.
    pub(crate) fn hear(&mut self, id: ClientId, uptime: Duration) {
        if let Some(client) = self.clients.get_mut(&id) {
            client.heard = uptime;
        }
    }

    pub(crate) fn mark_leaving(&mut self, id: ClientId) {
        self.client_mut(id).leaving = true;
    }

    /// Turns the client of a seat into a spectator.
    pub(crate) fn unseat(&mut self, id: ClientId, player: PlayerId, out: &Outputs) {
        let seat = &mut self.seats[player];
        seat.client = None;
        seat.changed = true;
        // Nobody is to wait for it at the end, or after a restart.
        seat.amend(out, |note| note.left = true);
        let name = seat.note.name.clone();
        let client = self.client_mut(id);
        client.seat = None;
        client.former_seat = Some(player);
        client.name = name;
    }

    /// Renames a spectator, or the seat of a player.
    pub(crate) fn rename_client(&mut self, id: ClientId, name: Name, out: &Outputs) {
        match self.client(id).seat {
            Some(player) => self.rename(player, name, out),
            None => self.client_mut(id).name = name,
        }
    }

    /// Sends a client its standing. From the first on, it counts as interactive.
    pub(crate) fn send_standing(&mut self, id: ClientId, standing: Standing, out: &Outputs) {
        self.client_mut(id).standing = Some(standing);
        out.send(id, ServerMessage::Standing(standing));
    }

    /// Tells the client its seat's own token and the forfeits, now or when each is due.
    pub(crate) fn subscribe(&mut self, id: ClientId, lifecycle: &Lifecycle, out: &Outputs) {
        if mem::replace(&mut self.client_mut(id).is_subscribed, true) {
            return;
        }
        let client = self.client(id);
        // In the lobby a seat may yet pass to another client, from whom the first could then take it.
        if let Some(player) = client.seat.filter(|_| lifecycle.is_under_way()) {
            self.send_seat_token(player, out);
        }
        if lifecycle.end_for(client.side()).is_some() {
            out.send(id, ServerMessage::Forfeits(self.forfeits()));
        }
    }

    /// Sends the subscribers who came by the open invite their own tokens, now that seats are final.
    pub(crate) fn close_lobby(&self, out: &Outputs) {
        self.players()
            .for_each(|player| self.send_seat_token(player, out));
    }

    fn send_seat_token(&self, player: PlayerId, out: &Outputs) {
        let seat = &self.seats[player];
        if let Some(id) = seat.client.filter(|&id| self.client(id).is_subscribed)
            && seat.note.holder.is_some_and(|holder| holder.by_open_invite)
            && let Some(token) = self.seat_token(seat)
        {
            out.send(id, ServerMessage::SeatToken(token));
        }
    }

    /// Tells the subscribers of `side` who forfeited, if that side has come to the end.
    pub(crate) fn send_forfeits(&self, side: Side, lifecycle: &Lifecycle, out: &Outputs) {
        if lifecycle.end_for(side).is_some() {
            let to = self.clients_where(|client| client.is_subscribed && client.side() == side);
            out.send_to(to, ServerMessage::Forfeits(self.forfeits()));
        }
    }
}
