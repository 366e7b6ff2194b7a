//! The bots on a whole world, as a replica or the server has it.

use phalanx_sim::setup::Domain;
use phalanx_sim::{Body, Bot, Context, Entity, Fx, KindId, PlayerId, Random, Vec2, World};

use super::situation::{Kind, OwnUnit, Senses, Situation};
use super::wander;
use crate::ground::looks_taken;
use crate::{Accounts, Agenda, Factory, Fighter, Rules, Side, Task, Zone, limits, sees};

/// A bot thinks once a second, which leaves time for its last orders to come back over a network.
fn is_due(world: &World) -> bool {
    let tick_rate = world.setup().tick_rate;
    world.tick().0.is_multiple_of(tick_rate.into())
}

/// A seat's own random numbers for this tick.
fn random_for(world: &World, player: PlayerId) -> Random {
    let seat = Entity::from_id(player.0.into()).unwrap_or(Entity::NONE);
    world.view().random(seat, "bot")
}

pub(super) struct Wander(pub PlayerId);

impl Bot for Wander {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        if !is_due(world) {
            return;
        }
        let rules = Rules::of(&world.view());
        let mobile = || {
            world
                .bodies()
                .filter(|body| body.player() == self.0 && rules.can_move(body))
                .map(|body| (body.entity(), body.position()))
        };
        let random = random_for(world, self.0);
        let map = world.view().terrain_known_to(self.0);
        orders.extend(wander::order(world.game(), map, random, mobile));
    }
}

pub(super) struct Rush {
    player: PlayerId,
    /// Where enemies began, and the team has not been since. It is filled at the first thought.
    leads: Option<Vec<Vec2>>,
}

impl Rush {
    pub fn new(player: PlayerId) -> Self {
        Self {
            player,
            leads: None,
        }
    }
}

impl Bot for Rush {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        let player = self.player;
        let context = world.view();
        let rules = Rules::of(&context);
        let account = context.resource::<Accounts>().of(player);
        let Some(side) = rules.side(player).filter(|_| is_due(world) && !account.out) else {
            return;
        };
        let zones = |held: bool| {
            context
                .read::<Zone>()
                .iter()
                .filter(|(_, zone)| (zone.owner == Some(side.team)) == held)
                .filter_map(|(zone, _)| Some(context.body(zone)?.position()))
                .collect()
        };
        let kinds = kinds(world, rules);
        let counted = account.units.saturating_add(account.queued);
        let mut situation = Situation {
            game: world.game(),
            map: context.terrain_known_to(player),
            kinds: &kinds,
            own: &own_units(world, player, &kinds),
            funds: account.funds,
            room: rules.economy.unit_cap.saturating_sub(counted),
            held_zones: zones(true),
            open_zones: zones(false),
            senses: &TeamSight {
                context,
                player,
                side,
            },
            random: random_for(world, player),
            orders,
        };
        situation.spend();
        situation.command(self.leads.get_or_insert_with(|| {
            let spawns = world.setup().spawns.iter();
            let hostile = spawns.filter(|spawn| side.enemies.contains(spawn.player));
            hostile.map(|spawn| spawn.at).collect()
        }));
    }
}

fn kinds<'a>(world: &'a World, rules: &'a Rules) -> Vec<Kind<'a>> {
    let stats = (0..).map_while(|kind| rules.kind(KindId(kind)));
    stats
        .zip(&world.setup().kinds)
        .map(|(stats, kind)| Kind {
            name: &kind.name,
            radius: stats.radius,
            sight: stats.sight,
            cost: stats.cost,
            is_armed: stats.arms.is_some(),
            is_earner: stats.income > 0,
            is_building: stats.domain == Domain::Static,
            has_speed: stats.step > Fx::ZERO,
            produces: &stats.produces,
            builds: &stats.builds,
        })
        .collect()
}

fn own_units<'a>(world: &World, player: PlayerId, kinds: &'a [Kind<'a>]) -> Vec<OwnUnit<'a>> {
    let context = world.view();
    let agendas = context.read::<Agenda>();
    let fighters = context.read::<Fighter>();
    let factories = context.read::<Factory>();
    let describe = |body: &Body| {
        let entity = body.entity();
        let task = agendas.get(entity).map(|agenda| agenda.current);
        let has_no_target = fighters.get(entity).is_some_and(|own| own.target.is_none());
        Some(OwnUnit {
            entity,
            position: body.position(),
            kind: kinds.get(usize::from(body.kind().0))?,
            is_idle: task.is_none() && has_no_target && !body.is_marching(),
            building: match task {
                Some(Task::Build { kind, .. }) => Some(kind),
                _ => None,
            },
            queue: factories
                .get(entity)
                .map(|factory| factory.queue.iter().copied().collect()),
        })
    };
    world
        .bodies()
        .filter(|body| body.player() == player && body.is_active())
        .filter_map(describe)
        .collect()
}

/// The world, as far as one player's team sees it.
struct TeamSight<'a> {
    context: Context<'a>,
    player: PlayerId,
    side: &'a Side,
}

impl Senses for TeamSight<'_> {
    fn enemy_near(&self, point: Vec2, range: Fx) -> Option<Vec2> {
        let enemies = self.context.query().of(&self.side.enemies);
        let nearest = enemies.nearest_k(point, range, limits::CANDIDATES);
        let is_seen = |body: &&Body| sees(&self.context, self.player, body);
        nearest.iter().find(is_seen).map(Body::position)
    }

    fn has_ally_near(&self, point: Vec2, range: Fx) -> bool {
        let allies = self.context.query().of(&self.side.allies);
        allies.nearest(point, range).is_some()
    }

    fn has_allied_building_near(&self, point: Vec2, range: Fx) -> bool {
        let rules = Rules::of(&self.context);
        let allies = self.context.query().of(&self.side.allies);
        let buildings = allies.matching(|body| !rules.can_move(body));
        buildings.nearest(point, range).is_some()
    }

    fn is_occupied(&self, centre: Vec2, radius: Fx) -> bool {
        looks_taken(&self.context, self.player, centre, radius)
    }
}
