//! The API's answers for people. Whatever a server or a player wrote passes through [`word`].

use phalanx_protocol::Text;
use serde_json::Value;

/// A column's title, and the field that it shows.
type Column = (&'static str, &'static str);

const MATCHES: [Column; 8] = [
    ("ID", "id"),
    ("CREATED", "created"),
    ("STATE", "state"),
    ("PHASE", "phase"),
    ("TICK", "tick"),
    ("CLIENTS", "client_count"),
    ("END", "reason"),
    ("LABEL", "label"),
];

const SEATS: [Column; 9] = [
    ("SEAT", "player"),
    ("TEAM", "team"),
    ("OCCUPANT", "occupant"),
    ("CONNECTED", "connected"),
    ("READY", "ready"),
    ("FORFEITED", "forfeited"),
    ("AGREED", "agreed"),
    ("DESYNCS", "desyncs"),
    ("NAME", "name"),
];

const CLIENTS: [Column; 9] = [
    ("SEAT", "player"),
    ("MODE", "mode"),
    ("ADDRESS", "address"),
    ("RTT-MS", "round_trip_ms"),
    ("LOSS", "loss"),
    ("BEHIND", "ticks_behind"),
    ("LOADING", "loading"),
    ("CAUSE", "cause"),
    ("NAME", "name"),
];

const DESYNCS: [Column; 7] = [
    ("TICK", "tick"),
    ("SEAT", "player"),
    ("ENTITY", "entity"),
    ("FIELD", "field"),
    ("SERVER", "server"),
    ("CLIENT", "client"),
    ("UNDIAGNOSED", "undiagnosed"),
];

/// Without anything that could steer a terminal.
pub(super) fn harmless(text: &str) -> String {
    Text::<{ usize::MAX }>::new(text).map_or_else(|_| String::new(), |text| text.to_string())
}

pub(super) fn word(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.to_owned(),
        Value::String(text) => harmless(text),
        other => harmless(&other.to_string()),
    }
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn headline(info: &Value) -> String {
    let [id, label, state] = ["id", "label", "state"].map(|field| word(&info[field]));
    let [phase, tick, units] = ["phase", "tick", "units"].map(|field| word(&info[field]));
    match (info["phase"].is_null(), state.as_str()) {
        (true, _) => format!("Match {id} ({label}): {state}"),
        (false, "live") => format!("Match {id} ({label}): {phase}, tick {tick}, {units} units"),
        (false, _) => format!("Match {id} ({label}): {state}, tick {tick}, {units} units"),
    }
}

pub(super) fn status(info: &Value) -> String {
    let mut lines = vec![headline(info)];
    let forfeits = forfeits(&info["forfeits"]);
    let facts = [
        ("Created", &info["created"]),
        ("Hash", &info["hash"]),
        ("Late ticks", &info["late_ticks"]),
        ("Desyncs", &info["desyncs"]),
        ("End", &info["reason"]),
        ("Winners", &info["result"]["winners"]),
        ("Decided by", &info["result"]["reason"]),
        ("Forfeits", &forfeits),
        ("Scores", &info["result"]["scores"]),
        ("Fault", &info["fault"]),
        ("Storage error", &info["storage_error"]),
    ];
    for (title, value) in facts.into_iter().filter(|(_, value)| !value.is_null()) {
        lines.push(format!("{title}: {}", word(value)));
    }
    if info["stuck"] == true {
        lines.push("It is stuck in a tick; `match end` abandons that".to_owned());
    }
    let mut seats = SEATS.to_vec();
    seats.retain(|&(_, field)| field != "ready" || info["phase"] == "lobby");
    for (columns, rows) in [(&seats[..], "seats"), (&CLIENTS[..], "clients")] {
        if !items(&info[rows]).is_empty() {
            lines.push(format!("\n{}", table(columns, items(&info[rows]))));
        }
    }
    lines.join("\n")
}

/// Such as `player 0 absent, player 2 kicked`, or null if there are none.
fn forfeits(list: &Value) -> Value {
    let clause = |it: &Value| format!("player {} {}", word(&it["player"]), word(&it["cause"]));
    let clauses: Vec<String> = items(list).iter().map(clause).collect();
    (!clauses.is_empty()).then(|| clauses.join(", ")).into()
}

pub(super) fn invites(invites: &Value) -> String {
    if invites.is_null() {
        return "It is not live, so it has no invites.".to_owned();
    }
    let lines = by_role(invites, "phalanx join ");
    match &invites["links"] {
        Value::Null => lines,
        links => format!("{lines}\n\nIn a browser:\n{}", by_role(links, "")),
    }
}

fn by_role(ways: &Value, before: &str) -> String {
    let seats = items(&ways["seats"]).iter().enumerate();
    let lines: Vec<String> = seats
        .map(|(seat, way)| (format!("Seat {seat}"), way))
        .chain([
            ("Any seat".to_owned(), &ways["open"]),
            ("Spectators".to_owned(), &ways["spectator"]),
        ])
        .filter(|(_, way)| !way.is_null())
        .map(|(whose, way)| format!("{whose:<10}  {before}{}", word(way)))
        .collect();
    lines.join("\n")
}

pub(super) fn list(matches: &[Value], more: bool) -> String {
    match (matches, more) {
        ([], false) => "There are no matches.".to_owned(),
        (_, false) => table(&MATCHES, matches),
        (_, true) => table(&MATCHES, matches) + "\nThere are more; raise --limit to see them.",
    }
}

pub(super) fn desyncs(reports: &Value) -> String {
    match items(reports) {
        [] => "There were no desyncs.".to_owned(),
        reports => table(&DESYNCS, reports),
    }
}

/// Names are in the last column, where their width on a screen moves nothing.
fn table(columns: &[Column], rows: &[Value]) -> String {
    let mut lines = vec![String::new(); 1 + rows.len()];
    for (title, field) in columns {
        let values = rows.iter().map(|row| word(&row[field]));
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
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_lobby_shows_who_is_ready() {
        let shown = |phase| status(&json!({ "phase": phase, "seats": [{ "ready": false }] }));
        assert!(shown("lobby").contains("READY"));
        assert!(!shown("running").contains("READY"));
    }

    #[test]
    fn nothing_in_an_answer_can_steer_a_terminal() {
        let steering = "a\u{1b}[2J\u{9b}\r\u{202e}b";
        let row = json!({ "name": steering, "label": steering, "field": [steering] });
        let info =
            json!({ "label": steering, "fault": steering, "seats": [row], "clients": [row] });
        let rows = &info["seats"];
        let shown = status(&info) + &list(items(rows), false) + &desyncs(rows);
        assert!(shown.contains("a?[2J???b"), "{shown}");
        assert!(
            shown.chars().all(|it| matches!(it, '\n' | ' '..='~')),
            "{shown:?}"
        );
    }
}
