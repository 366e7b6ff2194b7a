//! The methods of `PhalanxMatch` that open and close a match.

use std::time::Instant;

use godot::builtin::AnyDictionary;
use godot::global::Error as Code;
use godot::prelude::*;
use phalanx_embed::{EmbeddedMatch, Options, Origin};

use super::{OpenMatch, PhalanxMatch};
use crate::files::Files;
use crate::{Result, game_data, json};

#[godot_api(secondary)]
impl PhalanxMatch {
    /// Starts a local match of a built-in scenario, or of a scenario's file.
    #[func]
    fn start(&mut self, scenario: String, options: AnyDictionary) -> Code {
        self.replace(&options, |files| {
            files.scenario(&scenario).map(Origin::Scenario)
        })
    }

    /// Plays on from a save, or from the end of a replay.
    #[func]
    fn load(&mut self, path: String, options: AnyDictionary) -> Code {
        self.replace(&options, |files| files.file(&path).map(Origin::Save))
    }

    /// Joins a match on a server, by its invite or its link.
    #[func]
    fn join(&mut self, invite: String, options: AnyDictionary) -> Code {
        self.replace(&options, |_| Ok(Origin::Server(invite)))
    }

    /// Plays a replay.
    #[func]
    fn watch(&mut self, path: String, options: AnyDictionary) -> Code {
        self.replace(&options, |files| files.file(&path).map(Origin::Replay))
    }

    /// Leaves the match, if one is open.
    #[func]
    fn close(&mut self) {
        self.open = None;
        self.closings += 1;
        self.selected.clear();
    }
}

impl PhalanxMatch {
    /// The old match is closed first, since the new one may load the save that it is still writing.
    fn replace(
        &mut self,
        options: &AnyDictionary,
        origin: impl FnOnce(&mut Files) -> Result<Origin>,
    ) -> Code {
        self.close();
        let outcome = open(options, origin).map(|open| self.open = Some(open));
        self.code_of(outcome)
    }
}

fn open(
    options: &AnyDictionary,
    origin: impl FnOnce(&mut Files) -> Result<Origin>,
) -> Result<OpenMatch> {
    let mut files = Files::default();
    let options = options_of(options, &mut files)?;
    let origin = origin(&mut files)?;
    let is_online = matches!(origin, Origin::Server(_));
    let embedded = EmbeddedMatch::open(&game_data()?, origin, options);
    Ok(OpenMatch {
        embedded: embedded.map_err(|error| files.name_originals(error))?,
        files,
        is_online,
        polled: Instant::now(),
        clock: Instant::now(),
    })
}

fn options_of(dictionary: &AnyDictionary, files: &mut Files) -> Result<Options> {
    let mut given = json::from_dictionary(dictionary, "the options")?;
    if given.get("background").is_none() {
        given["background"] = true.into();
    }
    let mut options = Options::from_json(&given.to_string())?;
    if let Some(folder) = given["game"].as_str() {
        options.game = Some(files.game(folder)?);
    }
    Ok(options)
}
