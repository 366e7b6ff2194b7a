//! The tagged, optional parts of a setup.

use std::collections::BTreeMap;

use super::Setup;
use crate::State;
use crate::state::{DecodeError, Layout, LayoutId, Layouts, Notes, Reader, Visitor};
use crate::state::{decode, encode};

/// An optional part of a [`Setup`], which a program sets and no scenario spells out. A setup
/// without it has the bytes and the hashes that it had before the section existed.
///
/// ```
/// use phalanx_sim::setup::{Map, Section, Setup};
/// use phalanx_sim::{Fx, Game, State};
///
/// #[derive(Clone, Debug, PartialEq, State)]
/// struct Heights(Vec<u8>);
///
/// impl Section for Heights {
///     const TAG: &'static str = "heights";
/// }
///
/// let mut setup = Setup::new(Map::open(2, 1, Fx::ONE)?);
/// setup.sections.set(&Heights(vec![0, 3]));
/// setup.check(&Game::builder("hills", 1).section::<Heights>().build()?)?;
/// assert_eq!(setup.sections.get(), Some(Heights(vec![0, 3])));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Section: State {
    /// Its name in a setup's bytes.
    const TAG: &'static str;

    /// Checks it before a match starts.
    ///
    /// # Errors
    /// With a message that says what is wrong and what is allowed.
    fn check(&self, setup: &Setup) -> Result<(), String> {
        let _ = setup;
        Ok(())
    }
}

/// The [`Section`]s that a setup has, encoded, by tag.
///
/// While there are none it takes no bytes. So it is read only at the very end of some bytes, and a
/// setup can't be followed by other state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sections(pub(crate) Tagged);

type Tagged = BTreeMap<String, Vec<u8>>;

impl Sections {
    /// Gives a section, or replaces it.
    pub fn set<S: Section>(&mut self, section: &S) {
        self.0.insert(S::TAG.into(), encode(section));
    }

    /// A section, if it is there and well formed. It is decoded on each call.
    pub fn get<S: Section>(&self) -> Option<S> {
        decode(self.0.get(S::TAG)?).ok()
    }

    /// Takes a section out, if it is there.
    pub fn remove<S: Section>(&mut self) {
        self.0.remove(S::TAG);
    }
}

impl State for Sections {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        if !self.0.is_empty() {
            self.0.visit(visitor);
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        if reader.rest().is_empty() {
            return Ok(Self::default());
        }
        let sections = Tagged::read(reader)?;
        // A setup has one encoding.
        reader.require(!sections.is_empty(), "bytes after the end")?;
        Ok(Self(sections))
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        layouts.define::<Self>(|it| (Layout::Trailing(Tagged::layout(it)), Notes::default()))
    }
}
