//! Says which signals of `PhalanxMatch` an event is emitted as.

use godot::prelude::*;
use phalanx_embed::Json;

use crate::json;

/// A signal's name and its arguments.
pub(crate) struct Emission(pub &'static str, pub Vec<Variant>);

/// The event's own signal, if it has one, and then `event_received`.
pub(crate) fn emissions(event: &Json) -> impl Iterator<Item = Emission> + use<> {
    let whole = |signal| Emission(signal, vec![json::to_dictionary(event).to_variant()]);
    let with = |signal, keys: &[&str]| {
        let arguments = keys.iter().map(|&key| json::to_variant(&event[key]));
        Some(Emission(signal, arguments.collect()))
    };
    let own = match event["type"].as_str().unwrap_or_default() {
        "loaded" => with("loaded", &[]),
        "terrain" => with("terrain_changed", &[]),
        "seats" => with("seats_changed", &[]),
        "phase" => with("phase_changed", &["phase"]),
        "order_applied" => with("order_applied", &["order", "tick"]),
        "order_refused" => with("order_refused", &["order", "message"]),
        "game" => with("game_event", &["name", "value"]),
        "denied" => with("denied", &["message"]),
        "saved" => with("saved", &["path"]),
        "save_failed" => with("save_failed", &["path", "message"]),
        "seat_invite" => with("seat_invite_received", &["invite"]),
        "chat" => Some(whole("chat_received")),
        "ended" => Some(whole("ended")),
        _ => None,
    };
    own.into_iter().chain([whole("event_received")])
}
