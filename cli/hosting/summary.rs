//! Sums up a match, a desync or a whole server's run.

use phalanx_protocol::MatchId;
use phalanx_server::{DesyncReport, HostStats, MatchInfo, MatchState, SeatStatus, Status};
use serde_json::{Value, json};

use crate::cli::Fields;
use crate::cli::console::{describe_end, describe_role};
use crate::cli::tick_times::TickTimes;

/// With more seats than this, a status line only counts those that agree.
const SEATS_BY_NAME: usize = 4;

pub(super) fn of_match(info: &MatchInfo, times: Option<&TickTimes>) -> (Fields, String) {
    let status = info.status.as_ref();
    let status = status.expect("a match that has been live has a status");
    let replay = info.replay.display();
    let end = status.end.as_ref();
    let untimed = TickTimes::new();
    let times = times.unwrap_or(&untimed);
    let world = json!({ "ticks": status.tick, "hash": status.hash, "units": status.units });
    let fields = Fields::of(world)
        .and_end(end)
        .and_forfeits(&status.forfeits)
        .and(json!({
            "match": info.id.to_string(),
            "start": status.first_tick,
            "state": info.state.name(),
            "desyncs": status.desyncs,
            "replay": replay.to_string(),
            "seats": status.seats.iter().map(seat_fields).collect::<Value>(),
            "refused_orders": status.refused_orders,
            "late_ticks": status.late_ticks,
        }))
        .and(times.fields());
    let (verb, sequel) = match info.state {
        MatchState::Finished => ("Finished", describe_end(end, &status.forfeits)),
        MatchState::Suspended => {
            let sequel = "\nThe match goes on when a server is started on the same data folder.";
            ("Suspended", sequel.to_owned())
        }
        _ => ("Stopped", String::new()),
    };
    let since = match status.first_tick.0 {
        0 => String::new(),
        first => format!(" (played on from {first})"),
    };
    let text = format!(
        "{verb} at tick {}{since}, {} units, hash {}{sequel}\n{times}; {} late\nDesyncs: {}; {}\n\
         Replay: {replay}",
        status.tick,
        status.units,
        status.hash,
        status.late_ticks,
        status.desyncs,
        agreement(status),
    );
    (fields, text)
}

pub(super) fn of_host(stats: &HostStats) -> (Fields, String) {
    let fields = Fields::of(json!({
        "ticks": stats.ticks,
        "hash": null,
        "desyncs": stats.desyncs,
        "late_ticks": stats.late_ticks,
        "matches": stats.matches,
    }));
    let text = format!(
        "Stopped after {} ticks, {} of them late, and {} desyncs\n\
         Matches that go on at the next start: {}",
        stats.ticks,
        stats.late_ticks,
        stats.desyncs,
        stats.matches[MatchState::Suspended.name()],
    );
    (fields, text)
}

/// The values are a client's, so they are escaped.
pub(super) fn of_desync(id: MatchId, report: &DesyncReport) -> String {
    let who = describe_role(report.player);
    let mut text = format!(
        "Desync at tick {} of match {id}: {who} has {}, not {}",
        report.tick, report.reported, report.expected
    );
    let first = report.differences.first().map(|found| {
        let entity = found.entity.map(|entity| format!("entity {entity}"));
        let owner = entity.as_deref().unwrap_or("the world");
        let field = &found.field;
        format!("{field} of {owner} is {}, not {}", found.right, found.left)
    });
    if let Some(detail) = first.as_ref().or(report.undiagnosed.as_ref()) {
        let detail = detail.replace(char::is_control, " ");
        text += &format!("; {detail}");
    }
    text
}

/// Such as `agree: P0@41 P1@40`: the seats that are in sync, and up to which tick each has agreed.
pub(super) fn agreement(status: &Status) -> String {
    let seats = status.seats.len();
    let agreeing: Vec<String> = status
        .seats
        .iter()
        .filter(|seat| seat.agreed >= seat.last_desync)
        .filter_map(|seat| Some(format!("P{}@{}", seat.seat.player, seat.agreed?)))
        .collect();
    if status.seats.iter().all(|seat| seat.agreed.is_none()) {
        return "no seat has reported a hash".to_owned();
    }
    if agreeing.is_empty() || seats > SEATS_BY_NAME {
        return format!("agree: {} of {seats}", agreeing.len());
    }
    format!("agree: {}", agreeing.join(" "))
}

fn seat_fields(seat: &SeatStatus) -> Value {
    json!({
        "player": seat.seat.player,
        "agreed": seat.agreed,
        "desync": seat.last_desync,
        "forfeited": seat.seat.forfeited,
    })
}
