//! The types of ground that a map's tiles can have.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Place, SetupError};
use crate::{Fx, State, limits};

/// The movement class of a kind that names none.
pub const LAND: &str = "land";

/// A type of ground.
///
/// ```
/// use phalanx_sim::{Fx, setup::Terrain};
///
/// let mut forest = Terrain::new("forest").with_speed("land", Fx::ratio(1, 2));
/// forest.blocks_sight = true;
/// ```
#[derive(Clone, Debug, PartialEq, Eq, State, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Terrain {
    /// Its name in scenarios and maps.
    pub name: String,
    /// By movement class: what a unit's speed is multiplied by here. A class that is not listed
    /// can't enter.
    pub speed: BTreeMap<String, Fx>,
    /// Its level. Units walk up and down one level. A tile that is two or more above one beside it
    /// is a cliff, and any that is higher than a unit's own hides what lies behind it.
    pub height: i8,
    /// Whether it stops shots.
    pub blocks_shots: bool,
    /// Whether it hides what lies behind it.
    pub blocks_sight: bool,
    /// Red, green and blue. Without a colour, whoever draws it chooses one.
    pub colour: Option<[u8; 3]>,
}

/// An index into a map's [terrains](super::Map::terrains).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, State, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct TerrainId(pub u8);

impl TerrainId {
    /// Open land.
    pub const GROUND: Self = Self(0);
    /// Blocks walking, shots and sight.
    pub const ROCK: Self = Self(1);
    /// Carries boats, and blocks only walking.
    pub const WATER: Self = Self(2);
}

/// A movement class of one map. Get it from [`Map::class_named`](super::Map::class_named).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MovementClass(pub(crate) u8);

impl MovementClass {
    /// The class [`LAND`], which every map has.
    pub const LAND: Self = Self(0);
}

impl Terrain {
    /// Level ground that nothing can enter, and that blocks neither shots nor sight.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            speed: BTreeMap::new(),
            height: 0,
            blocks_shots: false,
            blocks_sight: false,
            colour: None,
        }
    }

    /// Lets a movement class enter, at its own speed times `factor`.
    #[must_use]
    pub fn with_speed(mut self, class: &str, factor: Fx) -> Self {
        self.speed.insert(class.into(), factor);
        self
    }

    /// `ground`, `rock` and `water`, with which every map's terrains begin.
    pub fn built_in() -> Vec<Self> {
        let rock = Self {
            blocks_shots: true,
            blocks_sight: true,
            ..Self::new("rock")
        };
        vec![
            Self::new("ground").with_speed(LAND, Fx::ONE),
            rock,
            Self::new("water").with_speed("boat", Fx::ONE),
        ]
    }

    fn check(&self, place: Place) -> Result<(), SetupError> {
        let mut names = self.speed.keys().chain([&self.name]);
        if names.any(|name| !(1..=limits::NAME_BYTES).contains(&name.len())) {
            let most = limits::NAME_BYTES;
            let message =
                format!("the name of a terrain or a movement class must have 1 to {most} bytes");
            return Err(place.error("name", message));
        }
        // Rounded up, as its decimal is when it is read.
        let least = Fx::ratio(1, limits::SLOWEST_TERRAIN as i32) + Fx::STEP;
        let most = Fx::int(limits::FASTEST_TERRAIN as i32);
        for (class, &factor) in &self.speed {
            if !(least..=most).contains(&factor) {
                let message = format!(
                    "the speed of {class:?} on {:?} is {factor}, but must be from {least} to {most}; \
                     a class that is left out can't enter",
                    self.name
                );
                return Err(place.error("speed", message));
            }
        }
        Ok(())
    }
}

/// The movement classes that some terrains list: [`LAND`], and then the others by name.
pub(super) fn classes_of(terrains: &[Terrain]) -> Vec<String> {
    let listed = terrains.iter().flat_map(|terrain| terrain.speed.keys());
    let others = BTreeSet::from_iter(listed.filter(|class| *class != LAND).cloned());
    [LAND.to_owned()].into_iter().chain(others).collect()
}

pub(super) fn check(terrains: &[Terrain]) -> Result<(), SetupError> {
    let error = |message| Err(Place::Scenario.error("terrain", message));
    let built_in = Terrain::built_in();
    let first = terrains.iter().take(built_in.len());
    if !first
        .map(|it| &it.name)
        .eq(built_in.iter().map(|it| &it.name))
    {
        return error("the terrains must begin with ground, rock and water".into());
    }
    if terrains.len() > limits::TERRAINS {
        let most = limits::TERRAINS;
        return error(format!("more than {most} terrains, with the built-in ones"));
    }
    let mut names = BTreeSet::new();
    for (index, terrain) in terrains.iter().enumerate() {
        let place = Place::Terrain(index);
        terrain.check(place)?;
        if !names.insert(&terrain.name) {
            let message = format!("two terrains are named {:?}", terrain.name);
            return Err(place.error("name", message));
        }
    }
    if classes_of(terrains).len() > limits::MOVEMENT_CLASSES {
        let most = limits::MOVEMENT_CLASSES;
        return error(format!("more than {most} movement classes, with {LAND:?}"));
    }
    Ok(())
}
