//! The API's answers for people. Whatever a server or a player wrote passes through [`sanitize`].

use phalanx_protocol::Text;
use phalanx_server::api::types::{Client, Desync, Invites, Roles, SeatStatus, Status, Summary};
use serde::Serialize;
use serde_json::{Value, json};

/// A column's title, and the cell that it shows of a row.
type Column<T> = (&'static str, fn(&T) -> String);

const MATCHES: [Column<Summary>; 8] = [
    ("ID", |row| cell(&row.base.id)),
    ("CREATED", |row| cell(&row.base.created)),
    ("STATE", |row| cell(&row.base.state)),
    ("PHASE", |row| cell(&row.phase)),
    ("TICK", |row| cell(row.tick)),
    ("CLIENTS", |row| cell(row.client_count)),
    ("END", |row| cell(&row.base.reason)),
    ("LABEL", |row| cell(&row.base.label)),
];

const SEATS: [Column<SeatStatus>; 9] = [
    ("SEAT", |row| cell(row.seat.player)),
    ("TEAM", |row| cell(row.seat.team)),
    ("OCCUPANT", |row| cell(&row.seat.occupant)),
    ("CONNECTED", |row| cell(row.connected)),
    ("READY", |row| cell(row.ready)),
    ("FORFEITED", |row| cell(row.seat.forfeited)),
    ("AGREED", |row| cell(row.agreed)),
    ("DESYNCS", |row| cell(row.desyncs)),
    ("NAME", |row| cell(&row.seat.name)),
];

const CLIENTS: [Column<Client>; 9] = [
    ("SEAT", |row| cell(row.player)),
    ("MODE", |row| cell(&row.mode)),
    ("ADDRESS", |row| cell(&row.address)),
    ("RTT-MS", |row| cell(row.round_trip_ms)),
    ("LOSS", |row| cell(row.loss)),
    ("BEHIND", |row| cell(row.ticks_behind)),
    ("LOADING", |row| cell(row.loading)),
    ("CAUSE", |row| cell(&row.cause)),
    ("NAME", |row| cell(&row.name)),
];

const DESYNCS: [Column<Desync>; 7] = [
    ("TICK", |row| cell(row.tick)),
    ("SEAT", |row| cell(row.player)),
    ("ENTITY", |row| cell(&row.entity)),
    ("FIELD", |row| cell(&row.field)),
    ("SERVER", |row| cell(&row.server)),
    ("CLIENT", |row| cell(&row.client)),
    ("UNDIAGNOSED", |row| cell(&row.undiagnosed)),
];

/// The text without anything that could steer a terminal.
pub(super) fn sanitize(text: &str) -> String {
    Text::<{ usize::MAX }>::new(text).map_or_else(|_| String::new(), |text| text.to_string())
}

/// Any value as safe text, with a dash for one that is missing.
fn cell(value: impl Serialize) -> String {
    match json!(value) {
        Value::Null => "-".to_owned(),
        Value::Bool(true) => "yes".to_owned(),
        Value::Bool(false) => "no".to_owned(),
        Value::String(text) => sanitize(&text),
        other => sanitize(&other.to_string()),
    }
}

pub(super) fn headline(summary: &Summary) -> String {
    let base = &summary.base;
    let name = format!("Match {} ({})", cell(&base.id), cell(&base.label));
    let stage = match &summary.phase {
        None => return format!("{name}: {}", cell(&base.state)),
        Some(phase) if base.state == "live" => cell(phase),
        Some(_) => cell(&base.state),
    };
    let tick = cell(summary.tick);
    let units = cell(summary.units);
    format!("{name}: {stage}, tick {tick}, {units} units")
}

pub(super) fn status(status: &Status) -> String {
    let base = &status.summary.base;
    let verdict = base.result.as_ref();
    let forfeits = base.forfeits.iter();
    let forfeits = forfeits.map(|forfeit| format!("player {} {}", forfeit.player, forfeit.cause));
    let forfeits = Vec::from_iter(forfeits).join(", ");
    let facts = [
        ("Created", Some(cell(&base.created))),
        ("Hash", status.hash.as_ref().map(cell)),
        ("Late ticks", status.late_ticks.map(cell)),
        ("Desyncs", base.desyncs.map(cell)),
        ("End", base.reason.as_ref().map(cell)),
        ("Winners", verdict.map(|verdict| cell(&verdict.winners))),
        ("Decided by", verdict.map(|verdict| cell(&verdict.reason))),
        ("Forfeits", (!forfeits.is_empty()).then(|| cell(forfeits))),
        ("Scores", verdict.map(|verdict| cell(&verdict.scores))),
        ("Fault", base.fault.as_ref().map(cell)),
        ("Storage error", status.storage_error.as_ref().map(cell)),
    ];
    let mut lines = vec![headline(&status.summary)];
    for (title, value) in facts {
        lines.extend(value.map(|value| format!("{title}: {value}")));
    }
    if status.stuck {
        lines.push("It is stuck in a tick; `match end` abandons that".to_owned());
    }
    if !status.seats.is_empty() {
        let is_lobby = status.summary.phase.as_deref() == Some("lobby");
        let mut columns = SEATS.to_vec();
        columns.retain(|&(title, _)| title != "READY" || is_lobby);
        lines.push(format!("\n{}", table(&columns, &status.seats)));
    }
    if !status.clients.is_empty() {
        lines.push(format!("\n{}", table(&CLIENTS, &status.clients)));
    }
    lines.join("\n")
}

pub(super) fn invites(invites: Option<&Invites>) -> String {
    let Some(Invites { invites, links }) = invites else {
        return "It is not live, so it has no invites.".to_owned();
    };
    let lines = by_role(invites, "phalanx join ");
    match links {
        None => lines,
        Some(links) => format!("{lines}\n\nIn a browser:\n{}", by_role(links, "")),
    }
}

fn by_role(roles: &Roles, prefix: &str) -> String {
    let seats = roles.seats.iter().enumerate();
    let lines: Vec<String> = seats
        .map(|(seat, invite)| (format!("Seat {seat}"), invite.as_ref()))
        .chain([
            ("Any seat".to_owned(), roles.open.as_ref()),
            ("Spectators".to_owned(), Some(&roles.spectator)),
        ])
        .filter_map(|(role, invite)| Some(format!("{role:<10}  {prefix}{}", sanitize(invite?))))
        .collect();
    lines.join("\n")
}

pub(super) fn list(matches: &[Summary], more: bool) -> String {
    match matches {
        _ if more => table(&MATCHES, matches) + "\nThere are more; raise --limit to see them.",
        [] => "There are no matches.".to_owned(),
        _ => table(&MATCHES, matches),
    }
}

pub(super) fn desyncs(reports: &[Desync]) -> String {
    match reports {
        [] => "There were no desyncs.".to_owned(),
        _ => table(&DESYNCS, reports),
    }
}

/// Names are in the last column, where their width on a screen moves nothing.
fn table<T>(columns: &[Column<T>], rows: &[T]) -> String {
    let mut lines = vec![String::new(); 1 + rows.len()];
    for (title, cell) in columns {
        let values = rows.iter().map(cell);
        let cells: Vec<String> = [(*title).to_owned()].into_iter().chain(values).collect();
        let width = cells.iter().map(|cell| cell.chars().count()).max();
        for (line, cell) in lines.iter_mut().zip(&cells) {
            *line += cell;
            *line += &" ".repeat(2 + width.unwrap_or(0) - cell.chars().count());
        }
    }
    let lines: Vec<&str> = lines.iter().map(|line| line.trim_end()).collect();
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lobby_shows_who_is_ready() {
        let shown = |phase: &str| {
            let mut answer = Status::default();
            answer.summary.phase = Some(phase.to_owned());
            answer.seats.push(SeatStatus::default());
            status(&answer)
        };
        assert!(shown("lobby").contains("READY"));
        assert!(!shown("running").contains("READY"));
    }

    #[test]
    fn nothing_in_an_answer_can_steer_a_terminal() {
        let steering = || "a\u{1b}[2J\u{9b}\r\u{202e}b".to_owned();
        let mut answer = Status::default();
        answer.summary.base.label = steering();
        answer.summary.base.fault = Some(steering());
        answer.seats.push(SeatStatus::default());
        answer.seats[0].seat.name = steering();
        answer.clients.push(Client::default());
        answer.clients[0].name = steering();
        let report = Desync {
            client: json!([steering()]),
            ..Desync::default()
        };
        let shown = status(&answer) + &list(&[answer.summary], false) + &desyncs(&[report]);
        assert!(shown.contains("a?[2J???b"), "{shown}");
        let is_plain = |character| matches!(character, '\n' | ' '..='~');
        assert!(shown.chars().all(is_plain), "{shown:?}");
    }
}
