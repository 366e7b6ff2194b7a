//! What a team can see. Sight is a disc around each unit, and walls don't hide anything.

use phalanx_sim::{Body, Context, PlayerId};

use crate::Rules;

/// Whether a player's team sees a body: its own, or one that reaches into the sight of one of its units.
pub fn sees(context: &Context<'_>, player: PlayerId, body: &Body) -> bool {
    let rules = Rules::of(context);
    rules.side(player).is_some_and(|side| {
        let allies = context.query().of(&side.allies);
        let watchers = allies.matching(|own| watches(rules, own, body));
        let range = rules.longest_sight + body.radius();
        side.allies.contains(body.player())
            || body.is_active() && watchers.nearest(body.position(), range).is_some()
    })
}

/// Whether one unit sees another by itself.
#[inline]
pub(crate) fn watches(rules: &Rules, own: &Body, other: &Body) -> bool {
    let reaches = |sight| own.position().is_within(sight, other.position());
    let stats = rules.kind(own.kind());
    stats.is_some_and(|stats| reaches(stats.sight + other.radius()))
}
