//! The standard game with one more ability: a shockwave that hurts all enemies nearby, and then needs time.
//!
//! ```sh
//! cargo run --example shockwave -- run ambush --events ambush.jsonl
//! ```

mod ability;

use std::process::ExitCode;

use phalanx::prelude::*;

/// Everything of the standard game, and the ability.
fn game() -> Game {
    let game = ability::register(phalanx::game::builder("shockwave", 1));
    game.build().expect("the game's parts fit together")
}

/// The standard kinds and scenarios. Tanks get the ability, and one scenario shows it.
fn catalogue() -> Catalogue {
    Catalogue::standard()
        .with_kinds(r#"{ "tank": (shockwave: (damage: 60, radius: 7, cooldown: 2)) }"#)
        .with_scenario("ambush", include_str!("ambush.ron"))
}

fn main() -> ExitCode {
    phalanx::main(game(), catalogue())
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::ability::{Shock, Shocked};

    fn ambush(with_orders: bool) -> World {
        let mut setup = Scenario::load("ambush".as_ref(), &game(), &catalogue())
            .unwrap()
            .setup;
        setup.orders.retain(|_| with_orders);
        World::new(&game(), setup.into(), &Runtime::default()).unwrap()
    }

    #[test]
    fn the_tank_wins_the_ambush_only_with_its_shockwaves() {
        for (with_orders, winner) in [(true, 0), (false, 1)] {
            let mut world = ambush(with_orders);
            while world.verdict().is_none() {
                world.step(&[]);
            }
            assert_eq!(world.verdict().unwrap().winners, [PlayerId(winner)]);
        }
    }

    #[test]
    fn the_ability_is_refused_until_its_cooldown_is_over_also_after_a_snapshot() {
        let mut world = ambush(false);
        let bytes = world.game().order(Entity::from_id(0), &Shock);
        let mut used = Vec::new();
        for tick in 0..70 {
            world.step(&[Input::Order {
                player: PlayerId(0),
                bytes: &bytes,
            }]);
            assert_eq!(
                world.outcomes()[0].is_ok(),
                world.view().events::<Shocked>().len() == 1
            );
            used.extend(world.outcomes()[0].is_ok().then_some(tick));
            let saved = world.snapshot().encode();
            world = World::restore(
                world.game(),
                world.setup().clone(),
                &Runtime::default(),
                &saved,
            )
            .unwrap();
        }
        assert_eq!(used, [0, 60]);
    }
}
