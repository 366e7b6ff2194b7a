//! Projectiles: entities without a body, each step of which is swept against all that moves or stands.

use phalanx_sim::setup::Layers;
use phalanx_sim::{
    Body, Commands, Context, Entity, Fx, Phase, PlayerId, Rect, State, System, Vec2,
};

use super::shot::Shot;
use super::splash::Splashes;
use crate::events::Fired;
use crate::rules::Arms;
use crate::{Rules, Stats};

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
    /// The unit that it is aimed at, unless it may well miss that.
    #[state(default)]
    victim: Option<Entity>,
}

impl Projectile {
    /// Who fired the projectile.
    pub fn player(&self) -> PlayerId {
        self.shot.player
    }

    /// Whom it is about to hit for which player, and how hard.
    pub(super) fn threat(&self, context: &Context<'_>) -> Option<((Entity, PlayerId), u32)> {
        let arms = Rules::of(context).arms(self.shot.kind)?;
        Some(((self.victim?, self.shot.player), arms.weapon.damage))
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
        if let Some(tag) = context.tag(fired.unit)
            && let Some(arms) = rules.arms(tag.kind).filter(|arms| arms.flight.is_some())
            && let Some((own, target)) = context.body(fired.unit).zip(context.body(fired.target))
        {
            let may_miss = arms.weapon.lobbed && target.is_marching();
            commands.spawn((Projectile {
                at: fired.from,
                to: fired.to,
                shot: Shot::new(rules, arms, own, target),
                victim: (!may_miss).then_some(fired.target),
            },));
        }
    }
}

fn fly(context: &Context<'_>, commands: &mut Commands<'_>) {
    let rules = Rules::of(context);
    let mut projectiles = context.write::<Projectile>();
    let splashes = Splashes::default();
    commands.for_each_mut(&mut projectiles, |commands, entity, projectile| {
        let Projectile { at, to, shot, .. } = *projectile;
        let arms = rules.arms(shot.kind);
        let Some((arms, flight)) = arms.and_then(|arms| Some((arms, arms.flight?))) else {
            return commands.despawn(entity);
        };
        let next = at + (to - at).at_most(flight);
        let met = first_met(context, arms, projectile, next);
        projectile.at = met.map_or(next, |(distance, _)| at + (next - at).with_length(distance));
        if met.is_some() || next == to {
            let struck = met.and_then(|(_, struck)| struck);
            shot.land(context, commands, &splashes, projectile.at, struck);
            commands.despawn(entity);
        }
    });
    splashes.emit(commands);
}

/// How far along a step a shot is stopped, and the unit that it hurts there. It passes through its own team.
fn first_met(
    context: &Context<'_>,
    arms: &Arms,
    projectile: &Projectile,
    to: Vec2,
) -> Option<(Fx, Option<Entity>)> {
    if arms.weapon.lobbed {
        return None;
    }
    let rules = Rules::of(context);
    let shot = projectile.shot;
    let from = projectile.at;
    let side = rules.side(shot.player)?;
    let is_hurt = |body: &Body| {
        let is_exposed = |stats: &Stats| stats.layers.meets(shot.layers);
        side.enemies.contains(body.player()) && rules.kind(body.kind()).is_some_and(is_exposed)
    };
    let (wall, layers) = if shot.high {
        (None, shot.layers)
    } else {
        let wall = context.terrain().shot_walls().cast(from, to);
        (wall, shot.layers | Layers::BUILDING)
    };

    let standing = context.query().on(layers);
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

    let hurt = |body: &Body| is_hurt(body).then_some(body.entity());
    let stood = stood.map(|hit| (hit.distance, hurt(&hit.body)));
    let wall = wall.map(|distance| (distance, None));
    swept.chain(stood).chain(wall).min()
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
    let length = |line: Vec2| line.length_squared().isqrt();
    let along = length(closest - start).saturating_sub(half_chord.isqrt());
    let whole = length(end - start).max(1);
    let distance = length(to - from) * along.min(whole) / whole;
    Some(Fx::from_bits(distance as i32))
}
