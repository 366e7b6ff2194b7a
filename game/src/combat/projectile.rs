//! Projectiles: entities without a body, each step of which is swept against all that moves or stands.

use phalanx_sim::setup::Layers;
use phalanx_sim::{
    Body, Commands, Context, Entity, Fx, Phase, PlayerId, Rect, State, System, Vec2,
};

use super::shot::Shot;
use super::targeting::Aim;
use crate::Rules;
use crate::events::Fired;
use crate::rules::Arms;

/// An upper bound on what a push adds to a unit's step.
const PUSHED: Fx = Fx::ONE;

/// A shot in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub struct Projectile {
    /// Where the projectile is.
    pub at: Vec2,
    /// Where the projectile bursts, unless it meets something before.
    pub to: Vec2,
    shot: Shot,
}

impl Projectile {
    /// Who fired the projectile.
    pub fn player(&self) -> PlayerId {
        self.shot.player
    }
}

/// This system runs on one thread, where ids are final, so the flush has none to rewrite.
pub(crate) fn launch_system() -> System {
    System::new("launch", Phase::Cleanup, launch)
}

pub(crate) fn fly_system() -> System {
    System::new("fly", Phase::Late, fly).writes::<Projectile>()
}

fn launch(context: &Context<'_>, commands: &mut Commands<'_>) {
    let rules = Rules::of(context);
    for fired in context.events::<Fired>() {
        let aim = context
            .body(fired.unit)
            .and_then(|body| Aim::new(context, rules, body));
        let Some((aim, target)) = aim
            .filter(|aim| aim.arms.flight.is_some())
            .and_then(|aim| Some((aim, context.body(fired.target)?)))
        else {
            continue;
        };
        commands.spawn((Projectile {
            at: fired.from,
            to: fired.to,
            shot: Shot::new(&aim, target),
        },));
    }
}

fn fly(context: &Context<'_>, commands: &mut Commands<'_>) {
    let rules = Rules::of(context);
    commands.for_each_mut(
        &mut context.write::<Projectile>(),
        |commands, entity, projectile| {
            let Projectile { at, to, shot } = *projectile;
            let Some((arms, flight)) = rules
                .arms(shot.kind)
                .and_then(|arms| Some((arms, arms.flight?)))
            else {
                return commands.despawn(entity);
            };
            let next = at + (to - at).at_most(flight);
            let met = (!arms.weapon.lobbed)
                .then(|| first_met(context, arms, projectile, next))
                .flatten();
            projectile.at =
                met.map_or(next, |(distance, _)| at + (next - at).with_length(distance));
            if met.is_some() || next == to {
                shot.land(
                    context,
                    commands,
                    projectile.at,
                    met.and_then(|(_, struck)| struck),
                );
                commands.despawn(entity);
            }
        },
    );
}

/// How far along a step a shot is stopped, and the unit that it hurts there. It passes through its own team.
fn first_met(
    context: &Context<'_>,
    arms: &Arms,
    projectile: &Projectile,
    to: Vec2,
) -> Option<(Fx, Option<Entity>)> {
    let rules = Rules::of(context);
    let shot = projectile.shot;
    let from = projectile.at;
    let side = rules.side(shot.player)?;
    let is_hurt = |body: &Body| {
        side.enemies.contains(body.player())
            && rules
                .kind(body.kind())
                .is_some_and(|stats| stats.layers.meets(shot.layers))
    };
    let wall = (!shot.high)
        .then(|| context.setup().map.cast(from, to))
        .flatten();

    let standing = context.query().on(if shot.high {
        shot.layers
    } else {
        shot.layers | Layers::BUILDING
    });
    let is_aimed_at =
        |body: &Body| is_hurt(body) && body.position().is_within(body.radius(), projectile.to);
    let stops = |body: &Body| !rules.can_move(body) && (!shot.high || is_aimed_at(body));
    let stood = standing.of(&side.strangers).matching(stops).cast(from, to);

    let area = Rect::between(from, to).grown(arms.fastest_target.max(PUSHED));
    let moving = context
        .query()
        .on(shot.layers)
        .of(&side.enemies)
        .matching(|body| rules.can_move(body))
        .in_rect(area);
    let swept = moving
        .iter()
        .filter_map(|body| Some((sweep(body, from, to)?, Some(body.entity()))));

    let stood = stood.map(|hit| {
        (
            hit.distance,
            is_hurt(&hit.body).then_some(hit.body.entity()),
        )
    });
    swept
        .chain(stood)
        .chain(wall.map(|distance| (distance, None)))
        .min()
}

/// How far along its step a shot touches a disc that took a step of its own in the same time.
fn sweep(body: &Body, from: Vec2, to: Vec2) -> Option<Fx> {
    let start = from - (body.position() - body.velocity());
    let end = to - body.position();
    let closest = Vec2::ZERO.nearest_on_segment(start, end);
    if !closest.is_within(body.radius(), Vec2::ZERO) {
        return None;
    }
    let half_chord = (body.radius().to_bits() as u64).pow(2) - closest.length_squared();
    let along = (closest - start)
        .length_squared()
        .isqrt()
        .saturating_sub(half_chord.isqrt());
    let whole = (end - start).length_squared().isqrt().max(1);
    Some(Fx::from_bits(
        ((to - from).length_squared().isqrt() * along.min(whole) / whole) as i32,
    ))
}
