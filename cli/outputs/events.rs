//! A game's event as a line of `--events`.

use std::fmt::{Display, Write};

use phalanx_sim::Tick;
use phalanx_sim::state::Value;
use serde_json::Value as Json;

/// The members that every line starts with.
const FIXED_MEMBERS: [&str; 2] = ["tick", "event"];

/// The line of an event. A record's fields follow `tick` and `event`; any other event is `value`.
pub(super) fn line(tick: Tick, name: &str, event: Value) -> String {
    match event {
        Value::Record(fields) => join(tick, name, fields),
        other => join(tick, name, [("value", other)]),
    }
}

/// The [`line()`] of an event that a thin client was shown.
pub(super) fn line_of_json(tick: Tick, name: &str, event: &Json) -> String {
    match event {
        Json::Object(fields) => join(tick, name, fields),
        other => join(tick, name, [("value", other)]),
    }
}

fn join(
    tick: Tick,
    name: &str,
    fields: impl IntoIterator<Item = (impl AsRef<str>, impl Display)>,
) -> String {
    let mut line = format!(r#"{{"tick":{tick},"event":{}"#, Json::from(name));
    for (field, value) in fields {
        let field = field.as_ref();
        // `tick_` moves aside too, so that `tick` can take its place.
        let is_taken = FIXED_MEMBERS.contains(&field.trim_end_matches('_'));
        let suffix = if is_taken { "_" } else { "" };
        let field = Json::from([field, suffix].concat());
        write!(line, ",{field}:{value}").expect("a string takes any text");
    }
    line + "}"
}
