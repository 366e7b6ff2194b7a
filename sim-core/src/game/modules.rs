//! The rules modules that a game carries, by which it plays the matches of its older versions.

use std::sync::Arc;

use super::Game;

pub(super) type Modules = Arc<[&'static [u8]]>;

impl Game {
    /// This game with the rules module of one of its older versions, as `phalanx module export`
    /// wrote it. Give it `include_bytes!` of that file. A module changes no hash.
    ///
    /// On wasm32 this does nothing, so that a module does not hold all earlier ones.
    #[must_use]
    #[inline]
    pub fn with_module(self, file: &'static [u8]) -> Self {
        if cfg!(target_family = "wasm") {
            return self;
        }
        let modules = self.modules().chain([file]).collect();
        Self(self.0, modules, self.2)
    }

    /// The files of its modules, in the order in which they were given.
    pub fn modules(&self) -> impl Iterator<Item = &'static [u8]> {
        self.1.iter().copied()
    }
}
