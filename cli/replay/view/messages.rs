//! What the page and the viewer say beside the protocol. They ship together, so it may change freely.

use phalanx_protocol::{ChatLine, End};
use phalanx_sim::state::Value;
use phalanx_sim::{PlayerId, Tick};
use serde::{Deserialize, Serialize};

/// What the page says.
#[derive(Deserialize)]
pub(super) enum Control {
    Pause,
    Play,
    Speed(f64),
    Seek(u32),
    /// Whose sight to show, or everything.
    Fog(Option<PlayerId>),
    /// A unit by the page's id for it, or none any more.
    Inspect(Option<u32>),
}

impl Control {
    /// Gives `None` for a message of the protocol, or for nonsense.
    pub(super) fn read(payload: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        enum Private {
            Replay(Control),
        }

        let Private::Replay(control) = serde_json::from_slice(payload).ok()?;
        Some(control)
    }
}

/// What the viewer says.
#[derive(Serialize)]
pub(super) enum Notice<'a> {
    Timeline {
        first: Tick,
        last: Tick,
        tick: Tick,
        playing: bool,
        speed: f64,
        fog: Option<PlayerId>,
        end: Option<&'a End>,
    },
    Problem(&'a str),
    /// The last message to a page that has been idle too long, whose slot others may need.
    Idle,
    /// Takes the place of all chat so far.
    ChatLog(&'a [ChatLine]),
}

pub(super) fn text(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("every message has a form in JSON")
}

/// The record has every digit that `replay dump` prints.
pub(super) fn inspected(id: u32, tick: Tick, record: Option<Value>) -> String {
    let fields = record.unwrap_or(Value::Absent);
    format!(r#"{{"Inspected":{{"id":{id},"tick":{tick},"fields":{fields}}}}}"#)
}
