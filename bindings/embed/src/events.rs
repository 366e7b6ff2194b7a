//! A match's events as JSON objects, each with its `type`.

use phalanx::protocol::{self, End, Receipt};
use phalanx::sim::state::Value;
use phalanx::sim::{Fx, Tick};
use phalanx::{Event, LocalError};
use serde_json::json;

use crate::Json;

/// A fixed-point number is exact as a float, and stays one though it is whole.
pub(crate) fn to_json(value: &Value) -> Json {
    match value {
        Value::Boolean(truth) => json!(truth),
        Value::Integer(whole) => json!(whole),
        Value::Fixed(number) => json!(f64::from(number.to_bits()) / f64::from(Fx::ONE.to_bits())),
        Value::Text(text) => json!(text),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Record(fields) => fields
            .iter()
            .map(|(name, it)| (name.as_str(), to_json(it)))
            .collect(),
        _ => Json::Null,
    }
}

/// Ticks and loadings show in the pictures, and receipts are told one by one.
pub(crate) fn of_session(event: &Event) -> Option<Json> {
    Some(match event {
        Event::Joined { player, again, .. } => {
            json!({ "type": "joined", "player": player, "again": again })
        }
        Event::Desync { tick, .. } => json!({ "type": "desync", "tick": tick }),
        Event::Seats => json!({ "type": "seats" }),
        Event::Phase(phase) => json!({ "type": "phase", "phase": phase.name() }),
        Event::Chat(chat) => json!({
            "type": "chat",
            "player": chat.player,
            "name": chat.name,
            "to_team": chat.audience == protocol::Audience::Team,
            "line": chat.line,
        }),
        Event::Denied(denial) => {
            json!({ "type": "denied", "reason": denial.name(), "message": denial.to_string() })
        }
        Event::Ended { end, .. } => ended(end),
        _ => return None,
    })
}

pub(crate) fn ended(end: &End) -> Json {
    let verdict = end.verdict();
    json!({
        "type": "ended",
        "tick": end.tick,
        "hash": end.hash,
        "reason": end.reason.name(),
        "message": end.reason.to_string(),
        "verdict": verdict.map(|it| &it.reason),
        "winners": verdict.map_or(&[][..], |it| &it.winners),
        "scores": verdict.map_or(&[][..], |it| &it.scores),
    })
}

/// `order` is the number that the owner was given for it.
pub(crate) fn receipt(order: u32, receipt: &Receipt) -> Json {
    match &receipt.outcome {
        Ok(tick) => json!({ "type": "order_applied", "order": order, "tick": tick }),
        Err(refusal) => refused(order, refusal),
    }
}

pub(crate) fn refused(order: u32, cause: impl ToString) -> Json {
    json!({ "type": "order_refused", "order": order, "message": cause.to_string() })
}

pub(crate) fn of_game(tick: Tick, name: &str, value: &Value) -> Json {
    json!({ "type": "game", "name": name, "tick": tick, "value": to_json(value) })
}

pub(crate) fn saved(path: &std::path::Path, outcome: Result<Tick, LocalError>) -> Json {
    let path = path.to_string_lossy();
    match outcome {
        Ok(tick) => json!({ "type": "saved", "path": path, "tick": tick }),
        Err(cause) => json!({ "type": "save_failed", "path": path, "message": cause.to_string() }),
    }
}

/// Whether an event belongs to no tick, and so need not wait until one is shown.
pub(crate) fn is_untimed(event: &Json) -> bool {
    let sorts = ["saved", "save_failed", "chat", "denied", "seat_invite"];
    sorts.iter().any(|&sort| event["type"] == sort)
}
