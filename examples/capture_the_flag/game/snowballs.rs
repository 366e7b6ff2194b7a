//! Snowballs: entities without a body, which search the index and are never in it.

use std::collections::BTreeSet;

use phalanx::prelude::*;
use phalanx::sim::setup::Filter;

use super::runners::{Benched, Cover, Range, Runner};
use super::score::Score;

/// How fast a snowball flies, in world units a second.
const SPEED: Fx = Fx::int(14);
/// How far a throw may land from its aim.
const SCATTER: Fx = Fx::int(2);
const SPLASH_RADIUS: Fx = Fx::ratio(1, 2);
const BENCH_SECONDS: u32 = 8;

#[derive(Clone, State)]
pub struct Snowball {
    player: PlayerId,
    at: Vec2,
    to: Vec2,
}

/// A snowball has burst.
#[derive(Clone, State)]
pub struct Splash {
    pub player: PlayerId,
    pub at: Vec2,
    pub struck: Option<Entity>,
}

/// Each runner with a free hand throws where it was told to, or else at the nearest enemy.
pub fn throw(context: &Context<'_>, commands: &mut Commands<'_>) {
    if context.resource::<Score>().winner.is_some() {
        return;
    }
    let mut runners = context.write::<Runner>();
    commands.for_each_mut(&mut runners, |commands, unit, runner| {
        if runner.ball.is_some_and(|ball| context.is_alive(ball)) {
            return;
        }
        let body = context.body(unit).expect("a runner is a unit");
        let Range(range) = *context.kind_field(body.kind()).expect("runners have one");
        let player = body.player();
        let at = body.position();
        let nearest_enemy = || {
            let runners = context.query().on(Layers::GROUND);
            let enemies = runners.matching(|other| other.player() != player);
            Some(enemies.nearest(at, range)?.body.position())
        };
        if let Some(aim) = runner.aim.take().or_else(nearest_enemy) {
            let miss = context.random(unit, "throw").in_disc(SCATTER);
            let to = at + (aim - at).at_most(range) + miss;
            // The id is provisional. The flush puts the final one in its place.
            runner.ball = Some(commands.spawn((Snowball { player, at, to },)));
        }
    });
}

pub fn fly(context: &Context<'_>, commands: &mut Commands<'_>) {
    let setup = context.setup();
    let step = SPEED / i32::from(setup.tick_rate);
    let mut balls = context.write::<Snowball>();
    commands.for_each_mut(&mut balls, |commands, entity, ball| {
        let player = ball.player;
        let from = ball.at;
        let way = (ball.to - from).at_most(step);
        let wall = setup.map.cast(from, from + way);
        let way = wall.map_or(way, |distance| way.at_most(distance));
        let solid = context.query().on(Filter::PROJECTILE.mask);
        let hit = solid
            .matching(|other| other.player() != player)
            .cast(from, from + way);
        ball.at = from + hit.map_or(way, |hit| way.at_most(hit.distance));
        if hit.is_some() || wall.is_some() || ball.at == ball.to {
            commands.despawn(entity);
            commands.emit(Splash {
                player,
                at: ball.at,
                struck: hit.map(|hit| hit.body.entity()),
            });
        }
    });
}

/// Benches the enemies that this step's snowballs struck or splashed.
pub fn tag(context: &Context<'_>, commands: &mut Commands<'_>) {
    let cover = context.read::<Cover>();
    // Two snowballs may tag one runner, and adding a component twice is an error.
    let mut tagged = BTreeSet::new();
    for splash in context.events::<Splash>() {
        let exposed = |body: &Body| {
            let unit = body.entity();
            body.player() != splash.player
                && context.kind_field::<Range>(body.kind()).is_some()
                && (splash.struck == Some(unit) || !cover.contains(unit))
        };
        let found = context
            .query()
            .matching(exposed)
            .in_radius(splash.at, SPLASH_RADIUS);
        tagged.extend(found.iter().map(Body::entity));
    }
    let ticks = BENCH_SECONDS * u32::from(context.setup().tick_rate);
    let until = context.tick().after(ticks);
    for unit in tagged {
        commands.add(unit, (Benched { until },));
    }
}
