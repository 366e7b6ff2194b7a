//! Where the thin rush bot sends its fighters: to scout, to defend, to take zones, and at the enemy.

use std::collections::BTreeMap;

use phalanx_sim::view::{Observation, ObservedUnit};
use phalanx_sim::{Fx, Tick, Vec2};

use super::can_move;
use super::rush::Desk;
use crate::bots::tactics::{COMPANY, SEARCHED, SQUAD, SQUADS, WAVE};
use crate::orders::AttackMove;

/// With so many fighters it leaves the zones and goes for the enemy.
const ARMY: usize = 24;
/// An enemy this near to one of its factories is attacked at once.
const HOMELAND: Fx = Fx::int(24);
/// It searches the map by squares of at least this side, which a unit in the middle sees all of.
const SQUARE: i32 = 16;
/// The most squares along a side.
const SQUARES: i32 = 32;
/// The most enemy buildings that it remembers.
const LEADS: usize = 256;

#[derive(Default)]
pub(super) struct Tactics {
    /// Where it has seen enemy buildings, by their ids.
    leads: BTreeMap<u32, Vec2>,
    /// When its team was last in a square, or sent there.
    searched: BTreeMap<(i32, i32), Tick>,
    /// Where it first had a unit. The enemy is likely to be across the map from there.
    home: Option<Vec2>,
    scout: Option<u32>,
}

impl Tactics {
    pub fn command(&mut self, desk: &mut Desk<'_>) {
        self.take_note(desk.seen);
        let is_idle = |unit: &&ObservedUnit| unit.detail("agenda").is_none();
        let mut idle: Vec<&ObservedUnit> = desk.fighters().filter(is_idle).collect();
        self.send_scout(desk, &mut idle);

        let intruder = intruder(desk);
        let is_growing = desk.factories().any(|it| !it.2.queue.is_empty());
        if intruder.is_none() && is_growing && idle.len() < WAVE {
            return;
        }
        let is_weak = is_growing && desk.fighters().count() < ARMY;
        for _ in 0..SQUADS {
            let Some(from) = idle.first().map(|unit| unit.position) else {
                return;
            };
            let is_near = |unit: &mut &ObservedUnit| unit.position.is_within(COMPANY, from);
            let company: Vec<_> = idle.extract_if(.., is_near).collect();
            let in_sight = || nearest(from, desk.seen.enemies().map(|unit| unit.position));
            let enemy = nearest(from, self.leads.values().copied()).or_else(in_sight);
            let zone = nearest(from, open_zones(desk));
            match intruder.or(if is_weak {
                zone.or(enemy)
            } else {
                enemy.or(zone)
            }) {
                Some(to) => desk.give(&company, &AttackMove::to(desk.seen.map.clamp(to))),
                None => return self.comb(desk, &company),
            }
        }
    }

    fn take_note(&mut self, seen: &Observation) {
        self.home = self.home.or(seen.own().next().map(|unit| unit.position));
        let allies = || seen.units.values().filter(|unit| seen.is_ally(unit.player));
        self.leads.retain(|id, at| {
            seen.units.contains_key(id) || !allies().any(|it| it.position.is_within(SEARCHED, *at))
        });
        let buildings = seen.enemies().filter(|unit| !can_move(seen, unit));
        for unit in buildings.take(LEADS - self.leads.len()) {
            self.leads.insert(unit.id, unit.position);
        }
        let side = side_of_a_square(seen);
        for at in allies().map(|unit| unit.position) {
            let square = (at.x.floor() / side, at.y.floor() / side);
            self.searched.insert(square, seen.tick);
        }
    }

    /// While it knows of no enemy building, the fastest fighter goes looking.
    fn send_scout(&mut self, desk: &mut Desk<'_>, idle: &mut Vec<&ObservedUnit>) {
        let seen = desk.seen;
        if !self.leads.is_empty() {
            return;
        }
        let speed = |unit: &&&ObservedUnit| seen.kind(unit.kind).map(|kind| kind.speed);
        let living = self.scout.filter(|id| seen.units.contains_key(id));
        self.scout = living.or_else(|| idle.iter().max_by_key(speed).map(|unit| unit.id));
        let scout = idle.extract_if(.., |unit| Some(unit.id) == self.scout);
        self.comb(desk, &scout.collect::<Vec<_>>());
    }

    /// Sends squads to the squares that have gone unseen for longest, the likeliest first.
    fn comb(&mut self, desk: &mut Desk<'_>, company: &[&ObservedUnit]) {
        let map = &desk.seen.map;
        let side = side_of_a_square(desk.seen);
        let size = map.size();
        let across = map.size() - self.home.unwrap_or_default();
        let lines = |length: Fx| 0..=(length - Fx::STEP).floor() / side;
        let middle = |(x, y)| map.clamp(Vec2::int(x * side + side / 2, y * side + side / 2));
        for squad in company.chunks(company.len().div_ceil(SQUADS).max(SQUAD)) {
            let squares = lines(size.x).flat_map(|x| lines(size.y).map(move |y| (x, y)));
            let rank = |it: &(i32, i32)| (self.searched.get(it), middle(*it).distance(across));
            if let Some(square) = squares.min_by_key(rank) {
                self.searched.insert(square, desk.seen.tick);
                desk.give(squad, &AttackMove::to(middle(square)));
            }
        }
    }
}

fn side_of_a_square(seen: &Observation) -> i32 {
    let size = seen.map.size();
    SQUARE.max(size.x.max(size.y).floor() / SQUARES)
}

fn nearest(from: Vec2, places: impl Iterator<Item = Vec2>) -> Option<Vec2> {
    places.min_by_key(|&at| (at - from).length_squared())
}

fn intruder(desk: &Desk<'_>) -> Option<Vec2> {
    desk.factories().find_map(|(factory, ..)| {
        let enemies = desk.seen.enemies().map(|unit| unit.position);
        nearest(factory.position, enemies).filter(|at| at.is_within(HOMELAND, factory.position))
    })
}

/// The zones that its team does not hold.
fn open_zones<'a>(desk: &'a Desk<'_>) -> impl Iterator<Item = Vec2> + 'a {
    let zones = desk.rules.zones.iter().zip(&desk.status.zones);
    let open = zones.filter(|(_, zone)| !zone.holder.is_some_and(|it| desk.seen.is_ally(it)));
    open.map(|(site, _)| site.at.into())
}
