//! The numbers of the standard game, as a scenario gives them. Times are in seconds.

mod kind;
mod scenario;
mod weapon;

use std::fmt::Display;

pub use kind::{BuildTime, Builds, Cost, Income, MaxHealth, Produces, Sight};
use phalanx_sim::setup::Scope;
use phalanx_sim::{Fx, GameBuilder};
pub use scenario::{Economy, Elimination, Teams, Victory, ZoneSite, Zones};
pub use weapon::{Target, Weapon};

use crate::limits;

pub(crate) fn register(game: GameBuilder) -> GameBuilder {
    game.field::<MaxHealth>(Scope::Kind)
        .field::<Sight>(Scope::Kind)
        .field::<Weapon>(Scope::Kind)
        .field::<Cost>(Scope::Kind)
        .field::<BuildTime>(Scope::Kind)
        .field::<Income>(Scope::Kind)
        .field::<Produces>(Scope::Kind)
        .field::<Builds>(Scope::Kind)
        .field::<Teams>(Scope::Scenario)
        .field::<Economy>(Scope::Scenario)
        .field::<Zones>(Scope::Scenario)
        .field::<Victory>(Scope::Scenario)
        .check(kind::check_builders)
}

fn within<T: PartialOrd + Display>(name: &str, value: T, least: T, most: T) -> Result<(), String> {
    if least <= value && value <= most {
        Ok(())
    } else {
        Err(format!(
            "{name} is {value}, but must be from {least} to {most}"
        ))
    }
}

fn up_to(name: &str, value: Fx, most: u32) -> Result<(), String> {
    within(name, value, Fx::ZERO, Fx::int(most as i32))
}

fn amount(name: &str, value: u32) -> Result<(), String> {
    within(name, value, 0, limits::AMOUNT)
}
