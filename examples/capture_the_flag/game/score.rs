//! Captures, and the win.

use std::collections::BTreeMap;

use phalanx::prelude::*;
use phalanx::sim::state::Value;

use super::flags::{self, Flag};

/// How far a team's home reaches from its flag's place.
const HOME_REACH: Fx = Fx::int(4);

/// How many captures win. Without the field, one does.
#[derive(Clone, State, Deserialize)]
#[serde(transparent)]
pub struct Captures(u32);

impl Field for Captures {
    const NAME: &'static str = "captures";

    fn check(&self, _setup: &Setup) -> Result<(), String> {
        match self.0 {
            0 => Err("captures is 0, but must be at least 1".to_owned()),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Default, State)]
pub struct Score {
    pub captures: BTreeMap<PlayerId, u32>,
    pub winner: Option<PlayerId>,
}

/// Plants a carried flag again when its carrier is tagged, or comes home and scores.
pub fn referee(context: &Context<'_>, commands: &mut Commands<'_>) {
    let carrier = |(entity, flag): (_, &Flag)| match *flag {
        Flag::Carried { by } => Some((entity, context.body(by)?)),
        _ => None,
    };
    // A store can't be written while it is being read, so this ends the read first.
    let carried: Vec<_> = context.read::<Flag>().iter().filter_map(carrier).collect();
    for (entity, carrier) in carried {
        if is_home(context, carrier) {
            capture(context, commands, carrier.player());
        } else if carrier.is_active() {
            continue;
        }
        if let Some(flag) = context.write::<Flag>().get_mut(entity) {
            *flag = Flag::Planted;
        }
        commands.set_active(entity, true);
    }
}

fn is_home(context: &Context<'_>, runner: &Body) -> bool {
    flags::home(context, runner.player()).is_some_and(|home| {
        let runners = context.query().on(Layers::GROUND);
        let found = runners.in_rect(Rect::around(home, HOME_REACH));
        found.iter().any(|body| body.entity() == runner.entity())
    })
}

fn capture(context: &Context<'_>, commands: &mut Commands<'_>, player: PlayerId) {
    let mut score = context.resource_mut::<Score>();
    if score.winner.is_some() {
        return;
    }
    let captures = score.captures.entry(player).or_default();
    *captures += 1;
    if *captures >= context.field::<Captures>().map_or(1, |needed| needed.0) {
        score.winner = Some(player);
        commands.for_each_body(context, |commands, body| {
            if body.is_marching() {
                commands.stop(body.entity());
            }
        });
    }
}

/// Ends the match once somebody has won.
pub fn verdict(context: &Context<'_>) -> Option<Verdict> {
    let score = context.resource::<Score>();
    let captures = |player| score.captures.get(&PlayerId(player)).copied().unwrap_or(0);
    let scores = (0..context.setup().players).map(captures).map(u64::from);
    Some(Verdict::new([score.winner?], "captures").with_scores(scores))
}

pub fn announce(context: &Context<'_>) {
    let score = Value::of(&*context.resource::<Score>());
    tracing::info!("the score at tick {}: {score}", context.tick());
}
