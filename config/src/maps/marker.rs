//! An object that an editor has put on a map. It may be a named place, a spawn, or both.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use phalanx_sim::spelling::Quoted;
use phalanx_sim::{Angle, Fx, Vec2};

use crate::error::{ConfigError, Position, Result};

/// The custom properties that mean something to a spawn. Others are left to other tools.
pub(super) const PROPERTIES: [&str; 5] = ["player", "count", "group", "facing", "spread"];

/// Its texts are shared, since many objects can inherit them from one template.
pub(crate) struct Marker {
    /// It is empty if the object has none.
    pub class: Arc<str>,
    /// The middle of the object's shape, which may be off the map.
    pub at: Vec2,
    /// The value of each of [`PROPERTIES`].
    pub(super) properties: [Option<Arc<str>>; PROPERTIES.len()],
    pub whereabouts: Whereabouts,
}

/// All that a user needs to find an object, in its file or in the editor.
#[derive(Clone, Debug)]
pub(crate) struct Whereabouts {
    pub file: Arc<str>,
    pub position: Option<Position>,
    pub id: u32,
    /// It is empty if the object has none.
    pub name: Arc<str>,
}

impl Whereabouts {
    pub fn error(&self, cause: impl Display) -> ConfigError {
        let id = self.id;
        let cause = match &*self.name {
            "" => format!("in object {id}: {cause}"),
            name => format!("in object {id}, {}: {cause}", Quoted(name)),
        };
        ConfigError::new(&self.file, self.position, cause)
    }
}

impl Marker {
    pub fn name(&self) -> &str {
        &self.whereabouts.name
    }

    /// A property that is left empty counts as absent, since that is how an editor starts one.
    pub fn text(&self, property: &str) -> Option<&str> {
        let index = PROPERTIES.iter().position(|&name| name == property)?;
        let text = self.properties[index].as_deref()?;
        Some(text).filter(|text| !text.is_empty())
    }

    /// `expected` says in words what a `T` is.
    pub fn read<T: FromStr>(&self, property: &str, expected: &str) -> Result<Option<T>> {
        let parse = |text: &str| text.parse().map_err(|_| self.expected(property, expected));
        self.text(property).map(parse).transpose()
    }

    pub fn expected(&self, property: &str, expected: impl Display) -> ConfigError {
        let found = Quoted(self.text(property).unwrap_or_default());
        self.whereabouts.error(format_args!(
            "the property `{property}` must be {expected}, not {found}"
        ))
    }

    pub fn facing(&self) -> Result<Option<Angle>> {
        let degrees: Option<Fx> = self.read("facing", "a number of degrees")?;
        Ok(degrees.map(Angle::degrees))
    }
}
