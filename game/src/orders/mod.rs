//! The orders. With `queue`, one waits behind what a unit has been told; without, it replaces that.

mod assign;
mod formation;
mod legs;
mod production;
mod troops;

pub use formation::Formation;
use phalanx_sim::{Entity, GameBuilder, Issued, OrderError};
pub use production::{Build, Cancel, CancelItem, CancelSite, Produce, Rally};
pub use troops::{Attack, AttackMove, Follow, Hold, Move, Patrol, Resign, SetStance, Stop};

pub(crate) fn register(game: GameBuilder) -> GameBuilder {
    game.order::<Move>()
        .order::<Stop>()
        .order::<Hold>()
        .order::<AttackMove>()
        .order::<Attack>()
        .order::<Patrol>()
        .order::<Produce>()
        .order::<Cancel>()
        .order::<Rally>()
        .order::<Build>()
        .order::<Resign>()
        .order::<Follow>()
        .order::<SetStance>()
        .order::<CancelItem>()
        .order::<CancelSite>()
}

fn refused(reason: impl ToString) -> OrderError {
    OrderError::Refused(reason.to_string().into())
}

/// The named units that pass a test. The others ignore the order, and if none passes it is refused.
fn able(
    issued: Issued<'_>,
    verb: &str,
    test: impl Fn(Entity) -> bool,
) -> Result<Vec<Entity>, OrderError> {
    let mut units = issued.units.to_vec();
    units.retain(|&unit| test(unit));
    if units.is_empty() {
        return Err(refused(format!("none of the units can {verb}")));
    }
    Ok(units)
}
