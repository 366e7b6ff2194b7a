//! What a team can see.

use std::collections::BTreeMap;
use std::sync::Mutex;

use phalanx_sim::{Body, Context, Entity, PlayerId};

use crate::Rules;

/// Whether a player's team [sees](Context::sees) a body. The neutral owner sees nothing.
pub fn sees(context: &Context<'_>, player: PlayerId, body: &Body) -> bool {
    Rules::of(context).side(player).is_some() && context.sees(player, body)
}

/// The answers of [`sees`] within one run of a system, in which none can change. To learn that an enemy
/// behind a rock is unseen takes a line from every ally near it, and each of those allies asks.
#[derive(Default)]
pub(crate) struct SightCache(Mutex<BTreeMap<(PlayerId, Entity), bool>>);

impl SightCache {
    pub fn sees(&self, context: &Context<'_>, player: PlayerId, body: &Body) -> bool {
        let answers = || self.0.lock().expect("nothing panics while it is held");
        let key = (player, body.entity());
        let known = answers().get(&key).copied();
        known.unwrap_or_else(|| {
            let is_seen = sees(context, player, body);
            answers().insert(key, is_seen);
            is_seen
        })
    }
}
