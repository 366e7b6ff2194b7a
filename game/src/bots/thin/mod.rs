//! The bots as thin clients. They read the game's values as a bot in any language would.

mod economy;
mod rush;
mod shown;
mod tactics;
mod wander;

use phalanx_sim::setup::Domain;
use phalanx_sim::view::{Observation, ObservedUnit, ThinBot};
use phalanx_sim::{Entity, Fx, Game, GameBuilder, Random, Tick};

pub(super) fn register(game: GameBuilder) -> GameBuilder {
    game.thin_bot("idle", |_| Box::new(super::Idle))
        .thin_bot("wander", |_| Box::<wander::Wander>::default())
        .thin_bot("rush", |_| Box::<rush::Rush>::default())
}

impl ThinBot for super::Idle {
    fn think(&mut self, _: &Game, _: &Observation, _: &mut Vec<Vec<u8>>) {}
}

/// Rings once a second, which leaves time for the last orders to show in a view.
#[derive(Default)]
struct Alarm(Tick);

impl Alarm {
    fn rings(&mut self, seen: &Observation) -> bool {
        let is_due = seen.tick >= self.0;
        if is_due {
            self.0 = seen.tick.after(seen.tick_rate.into());
        }
        is_due
    }
}

/// A seat's own random numbers for this tick. A thin client is not told the seed.
fn dice(seen: &Observation) -> Random {
    let seat = seen.player.map_or(0, |player| player.0.into());
    Random::new(seat, seen.tick, Entity::NONE, "bot")
}

fn can_move(seen: &Observation, unit: &ObservedUnit) -> bool {
    seen.kind(unit.kind)
        .is_some_and(|it| it.domain != Domain::Static && it.speed > Fx::ZERO)
}
