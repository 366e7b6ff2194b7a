//! The game that these tests read scenarios for, so that the standard one is free to change.

use phalanx_config::Catalogue;
use phalanx_sim::setup::{Field, Scope, Setup};
use phalanx_sim::{Commands, Context, Fx, Game, Issued, Order, OrderError, State, Vec2};
use serde::Deserialize;

pub const KINDS: &str = r#"{
    "infantry": (radius: 0.5, speed: 6, health: 100, flock: (radius: 4, cohesion: 0.5)),
    "tank": (
        radius: 0.9, speed: 5, mass: 4, health: 600,
        weapon: (damage: 30, range: 8, shot: Shell(speed: 20, splash: 2)),
    ),
    "aircraft": (radius: 0.7, speed: 12, domain: Air, layers: (category: 16, mask: 16)),
}"#;

pub fn game() -> Game {
    Game::builder("sample", 1)
        .field::<Health>(Scope::Kind)
        .field::<Weapon>(Scope::Kind)
        .field::<Zones>(Scope::Scenario)
        .order::<Move>()
        .order::<Stop>()
        .order::<Hold>()
        .build()
        .unwrap()
}

pub fn catalogue() -> Catalogue {
    Catalogue::default()
        .with_kinds(KINDS)
        .with_map("ridge", "type octile\nheight 1\nwidth 3\nmap\n.@.")
        .with_scenario("battle", r#"(map: Builtin(name: "ridge"))"#)
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(transparent)]
pub struct Health(pub u32);

impl Field for Health {
    const NAME: &'static str = "health";

    fn check(&self, _: &Setup) -> Result<(), String> {
        (self.0 > 0).then_some(()).ok_or("health is 0".to_owned())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
pub struct Weapon {
    pub damage: u32,
    pub range: Fx,
    #[serde(default)]
    pub shot: Option<Shot>,
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
pub enum Shot {
    Bullet { speed: u32 },
    Shell { speed: u32, splash: u32 },
}

impl Field for Weapon {
    const NAME: &'static str = "weapon";

    fn check(&self, _: &Setup) -> Result<(), String> {
        (self.damage > 0).then_some(()).ok_or("damage is 0".into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(transparent)]
pub struct Zones(pub Vec<Zone>);

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
pub struct Zone {
    pub at: Vec2,
}

impl Field for Zones {
    const NAME: &'static str = "zones";
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
pub struct Move {
    pub to: Vec2,
}

impl Order for Move {
    const NAME: &'static str = "Move";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        let on_map = setup.map.contains(self.to);
        on_map.then_some(()).ok_or("off the map".to_owned())
    }

    fn apply(&self, _: Issued, _: &Context, _: &mut Commands) -> Result<(), OrderError> {
        unreachable!("no match is played")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
pub struct Stop {
    #[serde(default)]
    pub queue: bool,
}

impl Order for Stop {
    const NAME: &'static str = "Stop";

    fn apply(&self, _: Issued, _: &Context, _: &mut Commands) -> Result<(), OrderError> {
        unreachable!("no match is played")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
pub struct Hold;

impl Order for Hold {
    const NAME: &'static str = "Hold";

    fn apply(&self, _: Issued, _: &Context, _: &mut Commands) -> Result<(), OrderError> {
        unreachable!("no match is played")
    }
}
