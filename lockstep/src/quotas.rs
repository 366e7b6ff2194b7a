//! Limits how often a seat, a spectator, and all spectators together may ask for something costly.

use std::collections::BTreeMap;
use std::mem;
use std::time::Instant;

use phalanx_protocol::Dismissal;
use phalanx_sim::PlayerId;

use crate::ClientId;
use crate::core::Core;
use crate::limits::{
    CHAT, REPAIRS, REQUESTS, SNAPSHOTS, SPECTATOR_CHAT, SPECTATOR_REPAIRS, SPECTATOR_SNAPSHOTS,
};
use crate::rate_limiter::RateLimiter;

/// The rate limiters of a seat, of a spectator, or of all spectators together. Those of a seat
/// outlast its connections, so reconnecting resets none of them.
#[derive(Default)]
struct Limiters {
    snapshots: RateLimiter,
    repairs: RateLimiter,
    chat: RateLimiter,
    requests: RateLimiter,
}

/// Each `allow_*` method counts the request if it is within the limit, and says whether it was.
#[derive(Default)]
pub(crate) struct Quotas {
    seats: BTreeMap<PlayerId, Limiters>,
    spectators: BTreeMap<ClientId, Limiters>,
    all_spectators: Limiters,
}

impl Quotas {
    pub(crate) fn remove(&mut self, client: ClientId) {
        self.spectators.remove(&client);
    }

    /// Forgives all that the seat's last occupant did, except for its chat.
    pub(crate) fn reset_seat(&mut self, player: PlayerId) {
        let seat = self.seat(player);
        seat.chat = mem::take(seat).chat;
    }

    /// Counts a snapshot, or something as large.
    pub(crate) fn charge_snapshot(
        &mut self,
        core: &Core,
        client: ClientId,
    ) -> Result<(), Dismissal> {
        let now = core.now();
        let is_allowed = self.own(core, client).snapshots.pass(now, SNAPSHOTS)
            && (core.roster.client(client).is_player()
                || self.all_spectators.snapshots.pass(now, SPECTATOR_SNAPSHOTS));
        is_allowed.then_some(()).ok_or_else(out_of_snapshots)
    }

    /// Says whether the seat could have a snapshot, without counting one.
    pub(crate) fn check_snapshot(
        &mut self,
        now: Instant,
        player: PlayerId,
    ) -> Result<(), Dismissal> {
        let has_room = self.seat(player).snapshots.has_room(now, SNAPSHOTS);
        has_room.then_some(()).ok_or_else(out_of_snapshots)
    }

    pub(crate) fn has_repair_left(&mut self, now: Instant, player: PlayerId) -> bool {
        self.seat(player).repairs.has_room(now, REPAIRS)
    }

    pub(crate) fn allow_repair(&mut self, core: &Core, client: ClientId) -> bool {
        self.own(core, client).repairs.pass(core.now(), REPAIRS)
    }

    pub(crate) fn allow_spectator_desync(&mut self, now: Instant) -> bool {
        self.all_spectators.repairs.pass(now, SPECTATOR_REPAIRS)
    }

    pub(crate) fn allow_chat(&mut self, core: &Core, client: ClientId) -> bool {
        self.own(core, client).chat.pass(core.now(), CHAT)
            && (core.roster.client(client).is_player()
                || self.all_spectators.chat.pass(core.now(), SPECTATOR_CHAT))
    }

    pub(crate) fn allow_request(&mut self, now: Instant, player: PlayerId) -> bool {
        self.seat(player).requests.pass(now, REQUESTS)
    }

    fn seat(&mut self, player: PlayerId) -> &mut Limiters {
        self.seats.entry(player).or_default()
    }

    fn own(&mut self, core: &Core, client: ClientId) -> &mut Limiters {
        match core.seat_of(client) {
            Some(player) => self.seat(player),
            None => self.spectators.entry(client).or_default(),
        }
    }
}

fn out_of_snapshots() -> Dismissal {
    Dismissal::Busy("this client has asked for too many snapshots".to_owned())
}
