//! The methods of `PhalanxMatch` that tell a match something: orders, requests, saving and winding.

use godot::builtin::AnyDictionary;
use godot::global::Error as Code;
use godot::prelude::*;
use phalanx_embed::phalanx::protocol::{Audience, Request, Text};
use phalanx_embed::{EmbeddedMatch, ErrorKind};

use super::{PhalanxMatch, ids_of, in_range};
use crate::{Result, files, json};

#[godot_api(secondary)]
impl PhalanxMatch {
    /// Gives an order. Returns its number, or -1 if it is malformed.
    #[func]
    fn order(&mut self, name: String, units: PackedInt64Array, fields: AnyDictionary) -> i64 {
        let number = json::from_dictionary(&fields, &name).and_then(|fields| {
            let embedded = self.embedded_mut()?;
            embedded.order(&name, &ids_of(&units), &fields.to_string())
        });
        let number = number.inspect_err(|error| self.report(error));
        number.map_or(-1, i64::from)
    }

    /// Says in a lobby whether the match may start.
    #[func]
    fn set_ready(&mut self, is_ready: bool) -> Code {
        self.tell(|it| it.request(Request::Ready(is_ready)))
    }

    /// Asks in a lobby to join a team.
    #[func]
    fn set_team(&mut self, team: i64) -> Code {
        self.tell(|it| it.request(Request::Team(in_range(team, "team")?)))
    }

    /// Asks in a lobby for another name.
    #[func]
    fn set_player_name(&mut self, name: String) -> Code {
        self.tell(|it| it.request(Request::Name(text_of(&name, "the name")?)))
    }

    /// Says a line to all, or to the player's team.
    #[func]
    fn chat(&mut self, line: String, #[opt(default = false)] to_team: bool) -> Code {
        let audience = if to_team {
            Audience::Team
        } else {
            Audience::All
        };
        self.tell(|it| it.request(Request::Chat(audience, text_of(&line, "the line")?)))
    }

    /// Stops the match's clock.
    #[func]
    fn pause(&mut self) -> Code {
        self.tell(|it| it.request(Request::Pause))
    }

    /// Ends the player's own pause.
    #[func]
    fn resume(&mut self) -> Code {
        self.tell(|it| it.request(Request::Resume))
    }

    /// Gives up.
    #[func]
    fn resign(&mut self) -> Code {
        self.tell(|it| it.request(Request::Resign))
    }

    /// Sets how fast a local match or a replay plays, with 1 as real time.
    #[func]
    fn set_speed(&mut self, speed: f64) -> Code {
        self.tell(|it| it.set_speed(speed))
    }

    /// Saves a local match while it goes on.
    #[func]
    fn save(&mut self, path: String) -> Code {
        self.tell(|it| it.save(&files::writable(&path)?))
    }

    /// Moves a replay to a tick.
    #[func]
    fn seek(&mut self, tick: i64) -> Code {
        self.tell(|it| it.seek(in_range(tick, "tick")?))
    }
}

impl PhalanxMatch {
    fn tell(&mut self, command: impl FnOnce(&mut EmbeddedMatch) -> Result<()>) -> Code {
        let outcome = self.embedded_mut().and_then(command);
        self.code_of(outcome)
    }
}

fn text_of<const BYTES: usize>(text: &str, what: &str) -> Result<Text<BYTES>> {
    Text::new(text).map_err(|cause| ErrorKind::Argument.because(format_args!("{what}: {cause}")))
}
