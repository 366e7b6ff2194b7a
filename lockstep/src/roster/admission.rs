//! Decides whether a hello is let in, and to which seat. It changes nothing.

use std::sync::Arc;

use phalanx_protocol::{Build, BuildDifference, Dismissal, Hello, Mode, PROTOCOL_VERSION};
use phalanx_sim::schema::Part;
use phalanx_sim::{Game, PlayerId};

use super::seat::Holder;
use super::tokens::Role;
use super::{Client, Roster, Seat};
use crate::authority::Authority;
use crate::core::Core;
use crate::lifecycle::Stage;
use crate::limits::{DELAYED_VIEW_UNITS, SILENCE};
use crate::orders::EarlierRules;
use crate::replicas::Replicas;

/// A seat, and the login that is to have it.
pub(crate) struct Claim {
    pub(crate) player: PlayerId,
    pub(crate) holder: Holder,
    pub(super) tenure: u32,
    /// Whether the seat gets a new occupant before the start, who inherits nothing of the last.
    pub(crate) is_new_in_lobby: bool,
}

/// How a client is let in.
pub(crate) struct Admission {
    /// A spectator has no claim.
    pub(crate) claim: Option<Claim>,
    /// The rules that the client was built for, unless they are the server's.
    pub(crate) earlier_rules: Option<Arc<EarlierRules>>,
}

/// The token is checked first, so that a stranger learns nothing.
pub(crate) fn check_hello(
    core: &Core,
    hello: &Hello,
    replicas: &Replicas,
) -> Result<Admission, Dismissal> {
    if hello.protocol != PROTOCOL_VERSION {
        return Err(Dismissal::Protocol(PROTOCOL_VERSION));
    }
    let own = own_seat(&core.roster, hello);
    let role = core.roster.role_of(hello.token);
    if own.is_none() && role.is_none() {
        return Err(Dismissal::WrongToken);
    }
    let earlier_rules = match hello.mode {
        Mode::Replica => check_replica(&core.authority, hello).map(|()| None),
        _ => find_rules(&core.authority, hello),
    }?;
    if core.settings.thin_only && hello.mode != Mode::Thin && role != Some(Role::Spectator) {
        return Err(Dismissal::ThinOnly);
    }
    match core.lifecycle.stage() {
        Stage::Diagnosing | Stage::Closed => return Err(Dismissal::NoMatch),
        Stage::Suspended => return Err(Dismissal::Suspended),
        _ => {}
    }
    let claim = match role {
        _ if hello.mode == Mode::Watch => check_spectator(core, hello).map(|()| None),
        _ if own.is_some() => Ok(own),
        Some(Role::Seat(player)) => claim(core, hello, Some(player), replicas).map(Some),
        Some(Role::Open) => claim(core, hello, None, replicas).map(Some),
        _ => check_spectator(core, hello).map(|()| None),
    }?;
    Ok(Admission {
        claim,
        earlier_rules,
    })
}

/// A replica simulates, so it must have the server's very build.
fn check_replica(authority: &Authority, hello: &Hello) -> Result<(), Dismissal> {
    let has_rules = hello.rules.as_ref() == Some(&authority.rules);
    // A hello without a build may be of version 0.1.0, which cannot read `Dismissal::Build`.
    let Some(build) = hello.build.filter(|_| has_rules) else {
        return Err(Dismissal::Rules(authority.rules.clone()));
    };
    let difference = build.difference(authority.host_build);
    difference.map_or(Ok(()), |it| Err(Dismissal::Build(it)))
}

/// Any other client only encodes orders, so the server must know its schema. This gives the earlier
/// rules that have that schema, or `None` for the server's own.
fn find_rules(
    authority: &Authority,
    hello: &Hello,
) -> Result<Option<Arc<EarlierRules>>, Dismissal> {
    let Some(rules) = &hello.rules else {
        return Ok(None);
    };
    let has_rules = *rules == authority.rules;
    let has_types_of =
        |build: Build, other| build.difference(other) != Some(BuildDifference::Types);
    let has_types = |build| {
        has_types_of(build, authority.build)
            || (has_types_of(build, authority.host_build)
                && keeps_hosts_orders(authority.world().game()))
    };
    if has_rules && hello.build.is_some_and(has_types) {
        return Ok(None);
    }
    let mut earlier = authority.earlier_rules.iter().filter(|earlier| {
        earlier.rules == *rules && hello.build.is_none_or(|it| earlier.has_schema_of(it))
    });
    match (earlier.next(), hello.build) {
        (Some(found), Some(_)) => Ok(Some(found.clone())),
        (None, Some(_)) if has_rules => Err(Dismissal::Build(BuildDifference::Types)),
        // Without a build, the rules tell the schema only if the match has had them with no other.
        (None, None) if has_rules => Ok(None),
        (Some(found), None) if !has_rules && earlier.next().is_none() => Ok(Some(found.clone())),
        _ => Err(Dismissal::Rules(authority.rules.clone())),
    }
}

/// Whether a game's scripts only add orders, so that the bytes of the host game's still mean the same.
fn keeps_hosts_orders(game: &Game) -> bool {
    let host = game.host();
    let fields = |game: &Game, name| game.schema().value_type(Part::Order, name);
    let mut own = game.order_names();
    let is_kept = |name| own.next() == Some(name) && fields(game, name) == fields(&host, name);
    game.has_hosts_parts() && host.order_names().all(is_kept)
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
