//! The standard game of Phalanx, built on the engine's public API alone.
//!
//! [`standard`] is the game as it comes. [`builder`] gives its parts to a game of your own, which can
//! add to them, and replace or take out any system or order:
//!
//! ```
//! use phalanx_sim::{Phase, System};
//!
//! let game = phalanx_game::builder("austerity", 1)
//!     .replace_system(System::new("income", Phase::Script, |_, _| {}))
//!     .without_order::<phalanx_game::orders::Resign>()
//!     .build()?;
//! assert!(game.order_names().all(|name| name != "Resign"));
//! # Ok::<(), phalanx_sim::GameError>(())
//! ```
#![deny(clippy::float_arithmetic, clippy::disallowed_types)]

mod accounts;
mod agenda;
mod bots;
mod breach;
pub mod builtin;
mod combat;
mod economy;
pub mod events;
pub mod fields;
mod ground;
pub mod limits;
pub mod orders;
mod release;
mod restored;
mod rules;
mod shared_list;
mod showing;
mod sight;
mod units;
mod victory;
mod zones;

pub use accounts::{Account, Accounts, Lack};
pub use agenda::{Agenda, Task, Waypoint};
pub use combat::fighter::{Fighter, Stance};
pub use combat::{damage::Health, projectile::Projectile};
pub use economy::construction::{Builder, Construction};
pub use economy::{factory::Factory, income::Earner};
use phalanx_sim::{Game, GameBuilder, Unit};
pub use rules::{Rules, Side, Stats, TeamId, ticks};
pub use sight::sees;
pub use victory::Contest;
pub use zones::Zone;

/// The rules module of each released version of the standard game, the oldest first.
pub const MODULES: &[&[u8]] = &[include_bytes!("../modules/phalanx-1-rules-1.module")];

/// The standard game, with its [`MODULES`].
pub fn standard() -> Game {
    let game = builder("phalanx", 1).build();
    let game = game.expect("the standard game's parts fit together");
    MODULES.iter().copied().fold(game, Game::with_module)
}

/// All parts of the standard game, under another name and version.
///
/// | Phase | Systems |
/// |---|---|
/// | Early | `agendas` |
/// | Script | `income`, `construction`, `production` |
/// | Collision | `zones` |
/// | Late | `fight`, `fly` |
/// | Cleanup | `launch`, `damage`, `victory` |
pub fn builder(name: &str, version: u32) -> GameBuilder {
    let game = Game::builder(name, version)
        .prepare(Rules::new)
        .component::<Health>("health")
        .component::<Agenda>("agenda")
        .component::<Fighter>("fighter")
        .component::<Projectile>("projectile")
        .component::<Factory>("factory")
        .component::<Builder>("builder")
        .component::<Construction>("construction")
        .component::<Earner>("earner")
        .component::<Zone>("zone")
        .component::<Stance>("combat_stance")
        .resource::<Accounts>("accounts")
        .resource::<Contest>("contest")
        .on_added::<Unit>(units::added)
        .on_removed::<Unit>(units::removed)
        .on_altered(units::altered)
        .on_removed::<Factory>(economy::factory::removed)
        .system(agenda::system())
        .system(economy::income::system())
        .system(economy::construction::system())
        .system(economy::factory::system())
        .system(zones::system())
        .system(combat::fighter::system())
        .system(combat::projectile::fly_system())
        .system(combat::projectile::launch_system())
        .system(combat::damage::system())
        .system(victory::system())
        .teams(fields::Teams::complete, |setup, teams| {
            setup.fields.set(&fields::Teams(teams))
        })
        .check_restored(restored::check)
        .on_forfeit(victory::forfeit)
        .is_out(victory::is_out)
        .verdict(victory::verdict);
    let game = orders::register(events::register(fields::register(game)));
    bots::register(showing::register(release::register(game)))
}
