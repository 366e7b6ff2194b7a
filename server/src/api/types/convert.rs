//! Makes the bodies of answers from what the host knows.

use std::time::{Duration, SystemTime};

use phalanx_protocol::{End, Invite, SeatView};

use super::super::overrides::settings_to_json;
use super::{
    Client, Forfeit, Invites, Match, MatchResult, Roles, Seat, SeatStatus, Status, Summary, Verdict,
};
use crate::{ClientStatus, ConnectionStats, MatchInfo, MatchState};

impl From<&MatchInfo> for Match {
    fn from(info: &MatchInfo) -> Self {
        let timestamp = |time: SystemTime| humantime::format_rfc3339_millis(time).to_string();
        let verdict = end(info).and_then(End::verdict).map(|verdict| Verdict {
            winners: verdict.winners.iter().map(|player| player.0).collect(),
            reason: verdict.reason.clone(),
            scores: verdict.scores.clone(),
        });
        let forfeits = info.status.iter().flat_map(|status| &status.forfeits);
        let forfeits = forfeits.map(|forfeit| Forfeit {
            player: forfeit.player.0,
            cause: forfeit.cause.name().to_owned(),
        });
        Self {
            id: info.id.to_string(),
            label: info.label.clone(),
            created: timestamp(info.created),
            closed: info.closed.map(timestamp),
            state: info.state.name().to_owned(),
            fault: info.fault().map(str::to_owned),
            reason: end(info).map(|end| end.reason.name().to_owned()),
            result: verdict,
            forfeits: forfeits.collect(),
            desyncs: info.status.as_ref().map(|status| status.desyncs),
        }
    }
}

impl From<&MatchInfo> for Summary {
    fn from(info: &MatchInfo) -> Self {
        let status = info.status.as_ref();
        Self {
            base: info.into(),
            phase: status.map(|status| status.phase.name().to_owned()),
            tick: status.map(|status| status.tick.0),
            units: status.map(|status| status.units),
            seat_count: status.map(|status| status.seats.len()),
            client_count: status.map_or(0, |status| status.clients.len()),
        }
    }
}

impl From<&MatchInfo> for Status {
    fn from(info: &MatchInfo) -> Self {
        let status = info.status.as_ref();
        let seats = status.iter().flat_map(|status| &status.seats);
        let clients = status.iter().flat_map(|status| &status.clients);
        let with_link =
            |status: &ClientStatus| client(status, info.connections.get(&status.client));
        let public_status = status.filter(|_| !info.is_secret());
        Self {
            summary: info.into(),
            hash: public_status.map(|status| status.hash.to_string()),
            stuck: info.is_stuck,
            late_ticks: status.map(|status| status.late_ticks),
            refused_orders: status.map(|status| status.refused_orders),
            storage_error: info.storage_error.clone(),
            settings: settings_to_json(info.settings.clone()),
            seats: seats.map(seat_status).collect(),
            clients: clients.map(with_link).collect(),
        }
    }
}

impl MatchResult {
    /// The result of a match, which has none while it may go on.
    pub fn of(info: &MatchInfo) -> Option<Self> {
        let end = end(info);
        let is_closed = matches!(info.state, MatchState::Finished | MatchState::Failed(_));
        let seats = info.status.iter().flat_map(|status| &status.seats);
        (end.is_some() || is_closed).then(|| Self {
            base: info.into(),
            ticks: end.map(|end| end.tick.0),
            hash: end.map(|end| end.hash.to_string()),
            seats: seats.map(|status| seat(&status.seat)).collect(),
        })
    }
}

impl From<crate::Invites> for Invites {
    fn from(invites: crate::Invites) -> Self {
        let roles = |text: &dyn Fn(&Invite) -> String| Roles {
            seats: Vec::from_iter(invites.seats.iter().map(|seat| seat.as_ref().map(text))),
            spectator: text(&invites.spectator),
            open: invites.open.as_ref().map(text),
        };
        let page = invites.page.as_ref();
        Self {
            invites: roles(&Invite::to_string),
            links: page.map(|page| roles(&|invite| page.link(invite.token))),
        }
    }
}

fn end(info: &MatchInfo) -> Option<&End> {
    info.status.as_ref()?.end.as_ref()
}

fn seat(seat: &SeatView) -> Seat {
    Seat {
        player: seat.player.0,
        name: seat.name.to_string(),
        team: seat.team,
        occupant: seat.occupant.name().to_owned(),
        forfeited: seat.forfeited,
    }
}

fn seat_status(status: &crate::SeatStatus) -> SeatStatus {
    SeatStatus {
        seat: seat(&status.seat),
        connected: status.seat.connected,
        ready: status.seat.ready,
        agreed: status.agreed.map(|tick| tick.0),
        desyncs: status.desyncs,
        last_desync: status.last_desync.map(|tick| tick.0),
        pause_left_ms: milliseconds(status.pause_left),
        grace_left_ms: status.grace_left.map(milliseconds),
    }
}

fn client(client: &ClientStatus, link: Option<&ConnectionStats>) -> Client {
    Client {
        player: client.player.map(|player| player.0),
        mode: client.mode.name().to_owned(),
        name: client.name.to_string(),
        agreed: client.agreed.map(|tick| tick.0),
        ticks_behind: client.behind,
        loading: client.loading,
        cause: client.cause.map(|cause| cause.name().to_owned()),
        address: link.map(|link| link.address.to_string()),
        round_trip_ms: link.map(|link| milliseconds(link.round_trip)),
        loss: link.map(|link| (link.loss * 1e4).round() / 1e4),
        sent_bytes: link.map(|link| link.sent_bytes),
        received_bytes: link.map(|link| link.received_bytes),
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
