//! A game's event as a line of `--events`.

use std::fmt::Write;

use phalanx_sim::Tick;
use phalanx_sim::state::Value;

/// The members that every line starts with.
const OWN: [&str; 2] = ["tick", "event"];

/// A record's fields follow `tick` and `event`. Any other event is the one field `value`.
pub(super) fn line(tick: Tick, name: &str, event: Value) -> String {
    let fields = match event {
        Value::Record(fields) => fields,
        other => vec![("value", other)],
    };
    let name = Value::Text(name.to_owned());
    let mut line = format!(r#"{{"tick":{tick},"event":{name}"#);
    for (field, value) in &fields {
        // `tick_` moves aside too, so that `tick` can take its place.
        let suffix = if OWN.contains(&field.trim_end_matches('_')) {
            "_"
        } else {
            ""
        };
        write!(line, r#","{field}{suffix}":{value}"#).expect("a string takes any text");
    }
    line + "}"
}
