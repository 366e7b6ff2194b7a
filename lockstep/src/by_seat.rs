//! A table in which a part keeps its own state for each seat.

use std::ops::{Deref, DerefMut, Index, IndexMut};

use phalanx_sim::PlayerId;

/// One value for each seat. It is indexed by player, and is otherwise used as a slice.
pub(crate) struct BySeat<T>(Vec<T>);

impl<T> BySeat<T> {
    pub(crate) fn new(seats: u16, make: impl FnMut(PlayerId) -> T) -> Self {
        Self((0..seats).map(PlayerId).map(make).collect())
    }
}

impl<T> Deref for BySeat<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for BySeat<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> Index<PlayerId> for BySeat<T> {
    type Output = T;

    fn index(&self, player: PlayerId) -> &T {
        &self.0[usize::from(player.0)]
    }
}

impl<T> IndexMut<PlayerId> for BySeat<T> {
    fn index_mut(&mut self, player: PlayerId) -> &mut T {
        &mut self.0[usize::from(player.0)]
    }
}
