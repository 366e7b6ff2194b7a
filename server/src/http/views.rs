//! A match as JSON, for the API and the webhook. Only [`invites`] holds secrets.

use std::time::{Duration, SystemTime};

use phalanx_protocol::{End, Forfeit, Invite, SeatView};
use phalanx_sim::Verdict;
use serde_json::{Value, json};

use crate::{ClientStatus, Invites, Link, MatchInfo, MatchSettings, MatchState, SeatStatus};

/// One line of the list.
pub(super) fn summary(info: &MatchInfo) -> Value {
    let status = info.status.as_ref();
    let progress = json!({
        "phase": status.map(|status| status.phase.name()),
        "tick": status.map(|status| status.tick.0),
        "units": status.map(|status| status.units),
        "seat_count": status.map(|status| status.seats.len()),
        "client_count": status.map_or(0, |status| status.clients.len()),
    });
    joined(common(info), progress)
}

pub(super) fn status(info: &MatchInfo) -> Value {
    let status = info.status.as_ref();
    let seats = status.iter().flat_map(|status| &status.seats);
    let clients = status
        .iter()
        .flat_map(|status| &status.clients)
        .map(|it| client(it, info.links.get(&it.client)));
    let details = json!({
        "hash": status.filter(|_| !info.is_secret()).map(|status| status.hash.to_string()),
        "stuck": info.is_stuck,
        "late_ticks": status.map(|status| status.late_ticks),
        "refused_orders": status.map(|status| status.refused_orders),
        "storage_error": info.storage_error,
        "settings": settings(&info.settings),
        "seats": seats.map(seat_status).collect::<Value>(),
        "clients": clients.collect::<Value>(),
    });
    joined(summary(info), details)
}

/// None while the match may go on.
pub(crate) fn result(info: &MatchInfo) -> Option<Value> {
    let end = end(info);
    let is_closed = matches!(info.state, MatchState::Finished | MatchState::Failed(_));
    let seats = info.status.iter().flat_map(|status| &status.seats);
    let outcome = json!({
        "ticks": end.map(|end| end.tick.0),
        "hash": end.map(|end| end.hash.to_string()),
        "seats": seats.map(|status| seat(&status.seat)).collect::<Value>(),
    });
    (end.is_some() || is_closed).then(|| joined(common(info), outcome))
}

pub(super) fn invites(invites: &Invites) -> Value {
    let all = |form: &dyn Fn(&Invite) -> Option<String>| {
        let text = |invite: &Option<Invite>| invite.as_ref().and_then(form);
        json!({
            "seats": invites.seats.iter().map(text).collect::<Value>(),
            "spectator": form(&invites.spectator),
            "open": text(&invites.open),
        })
    };
    let links = invites
        .page
        .as_ref()
        .map(|_| all(&|invite| invites.link(invite)));
    let invites = all(&|invite| Some(invite.to_string()));
    joined(invites, json!({ "links": links }))
}

fn end(info: &MatchInfo) -> Option<&End> {
    info.status.as_ref()?.end.as_ref()
}

fn common(info: &MatchInfo) -> Value {
    let time = |time: SystemTime| humantime::format_rfc3339_millis(time).to_string();
    let verdict = |it: &Verdict| {
        json!({
            "winners": it.winners,
            "reason": it.reason,
            "scores": it.scores,
        })
    };
    let forfeit = |it: &Forfeit| json!({ "player": it.player.0, "cause": it.cause.name() });
    let forfeits = info.status.iter().flat_map(|status| &status.forfeits);
    json!({
        "id": info.id.to_string(),
        "label": info.label,
        "created": time(info.created),
        "closed": info.closed.map(time),
        "state": info.state.name(),
        "fault": info.fault(),
        "reason": end(info).map(|end| end.reason.name()),
        "result": end(info).and_then(End::verdict).map(verdict),
        "forfeits": forfeits.map(forfeit).collect::<Value>(),
        "desyncs": info.status.as_ref().map(|status| status.desyncs),
    })
}

/// In the words of a creation.
fn settings(settings: &MatchSettings) -> Value {
    let text = |duration| humantime::format_duration(duration).to_string();
    json!({
        "ticks": settings.tick_limit.map(|tick| tick.0),
        "open_invite": settings.open_invite,
        "free_teams": settings.free_teams,
        "thin_only": settings.thin_only,
        "step": settings.step,
        "step_timeout": text(settings.step_timeout),
        "spectators": settings.spectators,
        "units_per_order": settings.units_per_order,
        "spectator_delay": text(settings.spectator_delay),
        "pause_budget": text(settings.pause_budget),
        "grace": text(settings.grace),
        "lobby_time": text(settings.lobby_time),
        "deserted_time": text(settings.deserted_time),
        "longest": text(settings.longest),
        "end_grace": text(settings.end_grace),
    })
}

fn seat(seat: &SeatView) -> Value {
    json!({
        "player": seat.player.0,
        "name": seat.name,
        "team": seat.team,
        "occupant": seat.occupant.name(),
        "forfeited": seat.forfeited,
    })
}

fn seat_status(status: &SeatStatus) -> Value {
    let standing = json!({
        "connected": status.seat.connected,
        "ready": status.seat.ready,
        "agreed": status.agreed.map(|tick| tick.0),
        "desyncs": status.desyncs,
        "last_desync": status.last_desync.map(|tick| tick.0),
        "pause_left_ms": milliseconds(status.pause_left),
        "grace_left_ms": status.grace_left.map(milliseconds),
    });
    joined(seat(&status.seat), standing)
}

fn client(client: &ClientStatus, link: Option<&Link>) -> Value {
    json!({
        "player": client.player.map(|player| player.0),
        "mode": client.mode.name(),
        "name": client.name,
        "agreed": client.agreed.map(|tick| tick.0),
        "ticks_behind": client.behind,
        "loading": client.loading,
        "cause": client.cause.map(|cause| cause.name()),
        "address": link.map(|link| link.address.to_string()),
        "round_trip_ms": link.map(|link| milliseconds(link.round_trip)),
        "loss": link.map(|link| (link.loss * 1e4).round() / 1e4),
        "sent_bytes": link.map(|link| link.sent_bytes),
        "received_bytes": link.map(|link| link.received_bytes),
    })
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}

fn joined(mut object: Value, more: Value) -> Value {
    if let (Value::Object(members), Value::Object(more)) = (&mut object, more) {
        members.extend(more);
    }
    object
}
