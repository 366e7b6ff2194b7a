//! How a game wants to look in a client that knows nothing else of it, as a scene carries that.

use std::collections::BTreeMap;

use phalanx_sim::Game;
use phalanx_sim::view::Presentation;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Json;

/// A game's [`Presentation`] with its images. Only JSON carries it: in bincode it takes no bytes,
/// and arrives empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScenePresentation(Option<Json>);

#[derive(Serialize)]
struct WithImages<'a> {
    #[serde(flatten)]
    presentation: &'a Presentation,
    /// By the name of their kind.
    images: BTreeMap<&'a str, Png<'a>>,
}

#[derive(Serialize)]
struct Png<'a>(#[serde(serialize_with = "crate::json::bytes::serialize")] &'a [u8]);

impl ScenePresentation {
    pub(crate) fn of(game: &Game) -> Self {
        let presentation = game.presentation();
        if *presentation == Presentation::default() {
            return Self::default();
        }
        let looks = presentation.looks.iter();
        let images = looks.filter_map(|(kind, it)| Some((kind.as_str(), Png(it.image.as_ref()?))));
        Self(Some(Json::of(&WithImages {
            presentation,
            images: images.collect(),
        })))
    }

    /// What the game has declared, unless that is nothing.
    pub fn json(&self) -> Option<&Json> {
        self.0.as_ref()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl Serialize for ScenePresentation {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() {
            true => self.0.serialize(to),
            false => to.serialize_unit(),
        }
    }
}

impl<'de> Deserialize<'de> for ScenePresentation {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match from.is_human_readable() {
            true => Option::deserialize(from).map(Self),
            false => <()>::deserialize(from).map(|()| Self::default()),
        }
    }
}
