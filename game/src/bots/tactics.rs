//! Where the rush bot sends its fighters: to defend, to take zones, and then at the enemy.

use phalanx_sim::{Entity, Fx, Random, Vec2};

use super::anywhere;
use super::situation::Situation;
use crate::limits;
use crate::orders::AttackMove;

/// While its factories work, the bot waits for so many idle fighters before it sends them.
const WAVE: usize = 6;
/// With so many fighters it leaves the zones and goes for the enemy's base.
const ARMY: usize = 40;
/// A search sends squads of at least this many.
const SQUAD: usize = 4;
/// The most groups that are sent in one thought, and the most squads in one search.
const SQUADS: usize = 8;
/// Idle fighters go together if they are this near to the first of them.
const GROUP_RADIUS: Fx = Fx::int(24);
/// A point counts as visited once one of the team's units is this near.
const VISITED: Fx = Fx::int(6);

impl Situation<'_> {
    /// `leads` are where enemies may be. Those that the team has visited are dropped.
    pub(super) fn command(&mut self, leads: &mut Vec<Vec2>) {
        leads.retain(|&at| !self.senses.has_ally_near(at, VISITED));
        let own = self.own;
        let army = own
            .iter()
            .filter(|unit| unit.kind.is_armed && !unit.kind.is_building);
        let wants_zones = army.clone().count() < ARMY;
        let mut idle: Vec<_> = army.filter(|unit| unit.is_idle).collect();

        let intruder = own
            .iter()
            .filter(|unit| unit.kind.is_factory())
            .find_map(|unit| self.senses.enemy_near(unit.position, unit.kind.sight * 2));
        let is_producing = own
            .iter()
            .flat_map(|unit| &unit.queue)
            .any(|queue| !queue.is_empty());
        if intruder.is_none() && is_producing && idle.len() < WAVE {
            return;
        }
        for _ in 0..SQUADS {
            let Some(from) = idle.first().map(|unit| unit.position) else {
                return;
            };
            let group: Vec<Entity> = idle
                .extract_if(.., |unit| unit.position.is_within(GROUP_RADIUS, from))
                .map(|unit| unit.entity)
                .collect();
            let zone = wants_zones.then(|| self.zone_to_take(from)).flatten();
            let objective = intruder
                .or(zone)
                .or_else(|| self.senses.enemy_near(from, Fx::int(limits::RANGE as i32)))
                .or_else(|| roughly_nearest(&mut self.random, from, leads));
            match objective {
                Some(to) => self.give(group, &AttackMove::to(to)),
                None => return self.search(&group),
            }
        }
    }

    /// Fighters that stand in an open zone stay until it is taken.
    fn zone_to_take(&mut self, from: Vec2) -> Option<Vec2> {
        let mut zones = self.open_zones.iter().copied();
        let here = zones.find(|at| at.is_within(VISITED, from));
        here.or_else(|| roughly_nearest(&mut self.random, from, &self.open_zones))
    }

    /// With no enemy known, squads go to random points.
    fn search(&mut self, group: &[Entity]) {
        for squad in group.chunks(group.len().div_ceil(SQUADS).max(SQUAD)) {
            let to = anywhere(self.map, &mut self.random);
            self.give(squad.iter().copied(), &AttackMove::to(to));
        }
    }
}

/// The chance in this choice keeps both sides of a mirrored map alike.
fn roughly_nearest(random: &mut Random, from: Vec2, points: &[Vec2]) -> Option<Vec2> {
    let weigh = |&at: &Vec2| {
        let weight = at.distance(from) * random.between(Fx::ratio(2, 3), Fx::ONE);
        (weight, at)
    };
    points.iter().map(weigh).min().map(|(_, at)| at)
}
