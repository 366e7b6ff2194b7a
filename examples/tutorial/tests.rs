use phalanx::SynctestSettings;
use phalanx::game::Health;
use phalanx::prelude::*;

use crate::{catalogue, game};

fn skirmish() -> Setup {
    let text = include_bytes!("skirmish.ron");
    let scenario = Scenario::parse("skirmish.ron", text, &game(), &catalogue());
    scenario.unwrap().setup
}

#[test]
fn the_tank_is_hurt_and_then_heals() {
    let mut world = World::new(&game(), skirmish().into(), &Runtime::default()).unwrap();
    let tank = world.bodies().next().unwrap().entity();
    let mut healths = Vec::new();
    for _ in 0..900 {
        world.step(&[]);
        assert_eq!(world.command_errors(), []);
        healths.push(world.view().read::<Health>().get(tank).unwrap().0);
    }
    assert!(healths.iter().any(|&health| health < 600));
    assert_eq!(healths.last(), Some(&600));
}

#[test]
fn the_game_is_deterministic() {
    phalanx::synctest(&game(), skirmish(), &SynctestSettings::default()).unwrap();
}
