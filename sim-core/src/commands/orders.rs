//! Orders that the game's own rules give, in a player's name.

use super::{Commands, Op};
use crate::{Action, Context, Entity, Issued, OrderError, PlayerId};

/// An order that waits for the end of the flush.
#[derive(Clone, Debug)]
pub(crate) struct GivenOrder {
    player: PlayerId,
    pub units: Vec<Entity>,
    pub action: Action,
}

impl Commands<'_> {
    /// Gives an [action](crate::Game::action) to some units as their player would. It applies after
    /// this flush and its hooks, so the units may be new. Those that are not the player's by then
    /// are left out, and a refusal is only logged.
    pub fn order(&mut self, player: PlayerId, units: Vec<Entity>, action: Action) {
        let orders = &mut self.buffer.orders;
        self.buffer.ops.push(Op::Order(orders.len() as u32));
        orders.push(GivenOrder {
            player,
            units,
            action,
        });
    }
}

impl GivenOrder {
    pub fn apply(self, context: &Context<'_>, commands: &mut Commands<'_>) {
        if let Err(error) = self.try_to_apply(context, commands) {
            tracing::debug!(tick = context.tick().0, %error, "an order of the game did nothing");
        }
    }

    fn try_to_apply(
        mut self,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let player = self.player;
        if player.0 >= context.setup().players {
            return Err(OrderError::NoSuchPlayer(player));
        }
        let names_units = !self.units.is_empty();
        let is_own = |unit: &Entity| context.tag(*unit).is_some_and(|tag| tag.player == player);
        self.units.retain(is_own);
        self.units.sort_unstable();
        self.units.dedup();
        let units = &self.units;
        if names_units && units.is_empty() {
            return Err(OrderError::NoUnits);
        }
        let known = context.game().order_type(self.action.order)?;
        (known.apply)(
            &self.action.fields,
            Issued { player, units },
            context,
            commands,
        )
    }
}
