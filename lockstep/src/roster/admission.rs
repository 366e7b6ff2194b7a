//! Decides whether a hello is let in, and to which seat. It changes nothing.

use phalanx_protocol::{Dismissal, Hello, Mode, PROTOCOL_VERSION};
use phalanx_sim::PlayerId;

use super::seat::Holder;
use super::tokens::Role;
use super::{Client, Roster, Seat};
use crate::core::Core;
use crate::lifecycle::Stage;
use crate::limits::{DELAYED_VIEW_UNITS, SILENCE};
use crate::replicas::Replicas;

/// A seat, and the login that is to have it.
pub(crate) struct Claim {
    pub(crate) player: PlayerId,
    pub(crate) holder: Holder,
    pub(super) tenure: u32,
    /// Whether the seat gets a new occupant before the start, who inherits nothing of the last.
    pub(crate) is_new_in_lobby: bool,
}

/// Gives the seat for `hello`, or `None` for a spectator. The token is checked first, so that a
/// stranger learns nothing.
pub(crate) fn check_hello(
    core: &Core,
    hello: &Hello,
    replicas: &Replicas,
) -> Result<Option<Claim>, Dismissal> {
    if hello.protocol != PROTOCOL_VERSION {
        return Err(Dismissal::Protocol(PROTOCOL_VERSION));
    }
    let own = own_seat(&core.roster, hello);
    let role = core.roster.role_of(hello.token);
    if own.is_none() && role.is_none() {
        return Err(Dismissal::WrongToken);
    }
    let has_other_rules = match &hello.rules {
        Some(rules) => *rules != core.authority.rules,
        None => hello.mode == Mode::Replica,
    };
    if has_other_rules {
        return Err(Dismissal::Rules(core.authority.rules.clone()));
    }
    if core.settings.thin_only && hello.mode != Mode::Thin && role != Some(Role::Spectator) {
        return Err(Dismissal::ThinOnly);
    }
    match core.lifecycle.stage() {
        Stage::Diagnosing | Stage::Closed => return Err(Dismissal::NoMatch),
        Stage::Suspended => return Err(Dismissal::Suspended),
        _ => {}
    }
    match role {
        _ if hello.mode == Mode::Watch => check_spectator(core, hello).map(|()| None),
        _ if own.is_some() => Ok(own),
        Some(Role::Seat(player)) => claim(core, hello, Some(player), replicas).map(Some),
        Some(Role::Open) => claim(core, hello, None, replicas).map(Some),
        _ => check_spectator(core, hello).map(|()| None),
    }
}

/// Checks that there is room for a client without a seat. Watchers with players' tokens are counted
/// apart, so that they cannot crowd the spectators out.
fn check_spectator(core: &Core, hello: &Hello) -> Result<(), Dismissal> {
    let spectator_token = core.roster.tokens().spectator;
    let is_rival = |client: &Client| {
        !client.is_player()
            && client.login != hello.login
            && (client.token == spectator_token) == (hello.token == spectator_token)
    };
    if core.roster.clients_where(is_rival).len() >= usize::from(core.settings.spectators) {
        return Err(Dismissal::NoSeat);
    }
    if hello.mode == Mode::Thin && !core.can_show_spectators() {
        return Err(Dismissal::Busy(format!(
            "a match of over {DELAYED_VIEW_UNITS} units has no delayed views; join as a replica"
        )));
    }
    Ok(())
}

/// The seat that this login has already.
fn own_seat(roster: &Roster, hello: &Hello) -> Option<Claim> {
    let found = roster.seats().find_map(|seat| {
        let holder = seat.note.holder?;
        let matches = (holder.login == hello.login) & (holder.secret == hello.token.secret);
        matches.then_some(Claim {
            player: seat.player,
            holder,
            tenure: seat.note.tenure,
            is_new_in_lobby: false,
        })
    });
    found.filter(|_| hello.token.match_id == roster.match_id)
}

/// Finds a seat for a login that has none. `named` is its token's seat, unless that is the open token.
fn claim(
    core: &Core,
    hello: &Hello,
    named: Option<PlayerId>,
    replicas: &Replicas,
) -> Result<Claim, Dismissal> {
    let (seat, tenure) = match hello.resume {
        None => {
            let player = named.or_else(|| free_seat(core, replicas));
            let seat = core.roster.seat(player.ok_or(Dismissal::NoSeat)?);
            (seat, seat.note.tenure.saturating_add(1))
        }
        // The login has been replaced, unless a power cut took its note.
        Some(resume) => {
            let player = resume.player.ok_or(Dismissal::Replaced)?;
            let seat = core.roster.find_seat(player).ok();
            let was_forgotten = |seat: &&Seat| {
                named.map_or(is_open(core, seat), |named| named == seat.player)
                    && seat.restored
                    && resume.tenure > seat.note.tenure
            };
            let seat = seat.filter(was_forgotten).ok_or(Dismissal::Replaced)?;
            (seat, resume.tenure)
        }
    };
    // A player who comes back by the token that it was given still knows the open one.
    let in_lobby = core.lifecycle.is_in_lobby();
    let earlier = seat.note.holder;
    let was_given = !in_lobby && earlier.is_some_and(|holder| holder.by_open_invite);
    let holder = Holder {
        login: hello.login,
        secret: hello.token.secret,
        by_open_invite: named.is_none() || was_given,
    };
    Ok(Claim {
        player: seat.player,
        holder,
        tenure,
        is_new_in_lobby: in_lobby && earlier != Some(holder),
    })
}

/// Whether the open invite may take `seat`. Once the match has started, only a vacant seat is open:
/// whoever took a seat over would command its player's army, and see what that player sees.
fn is_open(core: &Core, seat: &Seat) -> bool {
    let may_pass_on = |holder: Holder| core.lifecycle.is_in_lobby() && holder.by_open_invite;
    seat.is_in_play() && seat.note.holder.is_none_or(may_pass_on)
}

/// Picks an open seat: one that is vacant, or else one whose client is gone, or else one whose
/// client is silent. Silence means nothing while a client builds its world.
fn free_seat(core: &Core, replicas: &Replicas) -> Option<PlayerId> {
    let silence = SILENCE.saturating_add(core.clock.think_time());
    let is_silent = |client| core.silence_of(client) >= silence;
    let rank = |seat: &Seat| match seat.client {
        _ if !is_open(core, seat) => None,
        None => Some(u8::from(seat.note.holder.is_some())),
        Some(client) => (!replicas.is_loading(client) && is_silent(client)).then_some(2),
    };
    let seats = core.roster.seats();
    let ranked = seats.filter_map(|seat| Some((rank(seat)?, seat.player)));
    ranked.min().map(|(_, player)| player)
}
