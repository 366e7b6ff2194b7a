//! What a team can see.

use phalanx_sim::{Body, Context, PlayerId};

use crate::Rules;

/// Whether a player's team [sees](Context::sees) a body. The neutral owner sees nothing.
pub fn sees(context: &Context<'_>, player: PlayerId, body: &Body) -> bool {
    Rules::of(context).side(player).is_some() && context.sees(player, body)
}
