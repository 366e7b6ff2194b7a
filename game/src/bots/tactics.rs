//! Where the rush bot sends its fighters: to defend, to take zones, and then at the enemy.

use phalanx_sim::{Body, Entity, Fx, Vec2};

use super::anywhere;
use super::rush::Desk;
use crate::orders::AttackMove;
use crate::{Agenda, Factory, Fighter, Zone, limits, sees};

/// While it has factories, it waits for so many idle fighters before it sends them.
pub(super) const WAVE: usize = 6;
/// With so many fighters it leaves the zones and goes for the enemy's base.
const ARMY: usize = 40;
/// A search sends squads of at least this many.
pub(super) const SQUAD: usize = 4;
/// The most orders for one search.
pub(super) const SQUADS: usize = 8;
/// Idle fighters this near to the first of them go together.
pub(super) const COMPANY: Fx = Fx::int(24);
/// A place is searched once one of its units has been this near.
pub(super) const SEARCHED: Fx = Fx::int(6);

#[derive(Default)]
pub(super) struct Tactics {
    /// Where enemies began or had buildings, and it hasn't been since. `None` before its first thought.
    leads: Option<Vec<Vec2>>,
}

impl Tactics {
    pub fn command(&mut self, desk: &mut Desk<'_>) {
        let view = desk.view;
        let own = desk.own;
        let agendas = view.read::<Agenda>();
        let fighters = view.read::<Fighter>();
        let factories = view.read::<Factory>();
        let army = own
            .iter()
            .filter(|(body, stats)| stats.arms.is_some() && desk.rules.can_move(body))
            .map(|own| own.0);
        let is_idle = |body: &&Body| {
            !body.is_marching()
                && !agendas.contains(body.entity())
                && fighters
                    .get(body.entity())
                    .is_some_and(|fighter| fighter.target.is_none())
        };
        let strength = army.clone().count();
        let mut idle = army.filter(is_idle).collect::<Vec<_>>();
        self.follow_up(desk);

        let intruder = intruder(desk);
        let is_growing = own.iter().any(|(body, _)| {
            factories
                .get(body.entity())
                .is_some_and(|factory| !factory.queue.is_empty())
        });
        if intruder.is_none() && is_growing && idle.len() < WAVE {
            return;
        }
        for _ in 0..SQUADS {
            let Some(from) = idle.first().map(|body| body.position()) else {
                return;
            };
            let company: Vec<Entity> = idle
                .extract_if(.., |body| body.position().is_within(COMPANY, from))
                .map(Body::entity)
                .collect();
            let zone = (strength < ARMY).then(|| open_zone(desk, from)).flatten();
            let objective = intruder.or(zone).or_else(|| self.lead(desk, from));
            match objective {
                Some(to) => desk.give(company, &AttackMove::to(to)),
                None => return search(desk, &company),
            }
        }
    }

    /// Drops the leads that its team has reached.
    fn follow_up(&mut self, desk: &Desk<'_>) {
        let spawns = desk
            .view
            .setup()
            .spawns
            .iter()
            .filter(|spawn| desk.side.enemies.contains(spawn.player));
        let leads = self
            .leads
            .get_or_insert_with(|| spawns.map(|spawn| spawn.at).collect());
        leads.retain(|&at| {
            desk.view
                .query()
                .of(&desk.side.allies)
                .nearest(at, SEARCHED)
                .is_none()
        });
    }

    fn lead(&self, desk: &mut Desk<'_>, from: Vec2) -> Option<Vec2> {
        seen_near(desk, from, Fx::int(limits::RANGE as i32))
            .or_else(|| nearest(desk, from, self.leads.as_deref()?))
    }
}

/// Roughly the nearest of some places. The chance in it keeps both sides of a mirrored map alike.
fn nearest(desk: &mut Desk<'_>, from: Vec2, places: &[Vec2]) -> Option<Vec2> {
    let mut weigh = |at: Vec2| at.distance(from) * desk.random.between(Fx::ratio(2, 3), Fx::ONE);
    places
        .iter()
        .map(|&at| (weigh(at), at))
        .min()
        .map(|(_, at)| at)
}

/// Where its team sees an enemy, among those nearest to a point.
fn seen_near(desk: &Desk<'_>, point: Vec2, range: Fx) -> Option<Vec2> {
    let enemies =
        desk.view
            .query()
            .of(&desk.side.enemies)
            .nearest_k(point, range, limits::CANDIDATES);
    enemies
        .iter()
        .find(|body| sees(&desk.view, desk.player, body))
        .map(Body::position)
}

/// An enemy that one of its factories sees.
fn intruder(desk: &Desk<'_>) -> Option<Vec2> {
    let mut factories = desk
        .own
        .iter()
        .filter(|(_, stats)| !stats.produces.is_empty());
    factories.find_map(|(body, stats)| seen_near(desk, body.position(), stats.sight * 2))
}

fn open_zone(desk: &mut Desk<'_>, from: Vec2) -> Option<Vec2> {
    let zones = desk.view.read::<Zone>();
    let open = zones
        .iter()
        .filter(|(_, zone)| zone.owner != Some(desk.side.team));
    let places: Vec<Vec2> = open
        .filter_map(|(zone, _)| Some(desk.view.body(zone)?.position()))
        .collect();
    // Those who stand in one stay until it is taken.
    let here = places
        .iter()
        .copied()
        .find(|at| at.is_within(SEARCHED, from));
    here.or_else(|| nearest(desk, from, &places))
}

/// With no enemy known, squads comb the map.
fn search(desk: &mut Desk<'_>, company: &[Entity]) {
    for squad in company.chunks(company.len().div_ceil(SQUADS).max(SQUAD)) {
        let to = anywhere(&desk.view.setup().map, &mut desk.random);
        desk.give(squad.iter().copied(), &AttackMove::to(to));
    }
}
