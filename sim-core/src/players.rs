//! Sets of players.

use crate::state::{DecodeError, LayoutId, Layouts, Reader, Visitor};
use crate::{PlayerId, State, limits};

const WORDS: usize = limits::PLAYERS as usize / 64;

/// A set of players, which may hold [`PlayerId::NEUTRAL`].
///
/// ```
/// use phalanx_sim::{PlayerId, Players};
///
/// let team: Players = [PlayerId(0), PlayerId(200)].into_iter().collect();
/// assert!(team.contains(PlayerId(200)) && !team.contains(PlayerId(8)));
/// assert!(!team.contains(PlayerId::NEUTRAL) && Players::ALL.contains(PlayerId::NEUTRAL));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Players {
    /// The last word stands for whoever has no seat.
    words: [u64; WORDS + 1],
    /// The [`owner_bit`]s of its players.
    pub(crate) owner_bits: u32,
}

/// The bit by which the index records an owner. Several share each bit, so it can only rule owners
/// out.
#[inline(always)]
pub(crate) fn owner_bit(player: PlayerId) -> u32 {
    1 << (player.0 % 32)
}

#[inline(always)]
fn word_and_bit(player: PlayerId) -> (usize, u64) {
    (usize::from(player.0 / 64).min(WORDS), 1 << (player.0 % 64))
}

impl Players {
    /// Every player, and the neutral owner.
    pub const ALL: Self = Self {
        words: [u64::MAX; WORDS + 1],
        owner_bits: u32::MAX,
    };

    /// This set with one more player.
    #[must_use]
    pub fn with(mut self, player: PlayerId) -> Self {
        let (word, bit) = word_and_bit(player);
        self.words[word] |= bit;
        self.owner_bits |= owner_bit(player);
        self
    }

    /// Whether it holds a player.
    #[inline(always)]
    pub fn contains(&self, player: PlayerId) -> bool {
        let (word, bit) = word_and_bit(player);
        self.words[word] & bit != 0
    }

    /// Whether it holds nobody.
    pub fn is_empty(&self) -> bool {
        self.owner_bits == 0
    }

    /// The players who are in either set.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self::of_words(std::array::from_fn(|it| self.words[it] | other.words[it]))
    }

    /// The players who are in both sets.
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        Self::of_words(std::array::from_fn(|it| self.words[it] & other.words[it]))
    }

    /// The players of this set who are not in another.
    #[must_use]
    pub fn without(self, other: Self) -> Self {
        Self::of_words(std::array::from_fn(|it| self.words[it] & !other.words[it]))
    }

    fn of_words(words: [u64; WORDS + 1]) -> Self {
        let all = words.iter().fold(0, |all, word| all | word);
        let owner_bits = (all | all >> 32) as u32;
        Self { words, owner_bits }
    }
}

impl State for Players {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        self.words.visit(visitor);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        State::read(reader).map(Self::of_words)
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        <[u64; WORDS + 1]>::layout(layouts)
    }
}

impl FromIterator<PlayerId> for Players {
    fn from_iter<I: IntoIterator<Item = PlayerId>>(players: I) -> Self {
        players.into_iter().fold(Self::default(), Self::with)
    }
}
