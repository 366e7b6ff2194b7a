//! The terrain that each letter of a `.map` file stands for.

use std::collections::BTreeMap;

use phalanx_sim::setup::TerrainId;
use phalanx_sim::spelling::Quoted;

use super::Legend;
use crate::error::Result;
use crate::source::UNDECODED;

const USUAL: [(&str, TerrainId); 3] = [
    (".GS", TerrainId::GROUND),
    ("W", TerrainId::WATER),
    ("@OT", TerrainId::ROCK),
];

/// A legend, laid over the usual letters. Case matters only where the legend lists both.
pub(super) struct Letters {
    ascii: [Option<TerrainId>; 128],
    others: BTreeMap<char, TerrainId>,
}

impl Letters {
    pub fn new(legend: &Legend) -> Result<Self> {
        let mut listed = BTreeMap::new();
        for entry in &legend.entries {
            match entry.key.parse::<char>() {
                Ok(letter) if !letter.is_whitespace() && letter != UNDECODED => {
                    listed.insert(letter, entry.terrain);
                }
                _ => {
                    return Err(entry.node.error(format_args!(
                        "in the legend of a map of letters, a key is one letter other than a \
                         space, as in `\"R\"`, not {}",
                        Quoted(&entry.key)
                    )));
                }
            }
        }
        let terrain_of = |code: usize| {
            let letter = char::from(code as u8);
            let upper = letter.to_ascii_uppercase();
            let spellings = [letter, upper, letter.to_ascii_lowercase()];
            let own = spellings.iter().find_map(|letter| listed.get(letter));
            let usual = USUAL.iter().find(|(letters, _)| letters.contains(upper));
            own.or(usual.map(|(_, terrain)| terrain)).copied()
        };
        Ok(Self {
            ascii: std::array::from_fn(terrain_of),
            others: listed,
        })
    }

    /// `None` for a letter that is no tile.
    #[inline]
    pub fn terrain(&self, letter: char) -> Option<TerrainId> {
        match self.ascii.get(letter as usize) {
            Some(&terrain) => terrain,
            None => self.others.get(&letter).copied(),
        }
    }

    pub fn is_row(&self, line: &str) -> bool {
        line.chars().all(|letter| self.terrain(letter).is_some())
    }
}
