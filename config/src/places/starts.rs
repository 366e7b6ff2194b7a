//! Chooses the players' starts and the centre between them.
//!
//! The starts lie on a ring, equally far by walking from the hub of the land, so that nobody sits
//! between the others. Several rings are tried, and on each the starts move apart in turn.
//! On a map that is the same after a turn, so are the starts.

use std::cmp::Reverse;

use phalanx_sim::{Fx, Vec2};

use super::graph::span;
use super::land::{Distances, Land, Spot};
use super::{START_GAP, START_ROOM};

/// The hub is the middle of so many far corners of the land.
const CORNERS: usize = 8;
/// The rings to try, in hundredths of the way from the hub to the farthest roomy spot.
const RINGS: [i64; 7] = [70, 100, 92, 84, 77, 62, 50];
/// What straying from a ring costs a start, in quarters of the distance. Long, thin land needs the loose one.
const PULLS: [i64; 2] = [8, 1];
/// The most times that each start moves on a ring.
const ROUNDS: usize = 6;
/// Moving starts costs the square of their number. More than this get one ring, and stay put.
const MANY: usize = 32;
/// Rings times players times nodes stays under this, if one ring does.
const WORK: usize = 1 << 21;

#[derive(Clone)]
pub(super) struct Start {
    pub spot: Spot,
    pub distances: Distances,
}

#[derive(Clone, Copy)]
struct Ring {
    radius: i64,
    pull: i64,
}

/// The starts, clockwise from the top left, and the centre. Nothing if they don't fit.
pub(super) fn choose(
    land: &Land,
    players: usize,
    is_halted: &dyn Fn() -> bool,
) -> Option<(Vec<Start>, Spot)> {
    let hub = hub(land)?;
    let roomy = land.spots().filter(|&spot| land.room(spot) >= START_ROOM);
    let search = Search {
        land,
        roomy: roomy.collect(),
        hub,
        from_hub: land.walk(hub),
        players,
        is_halted,
    };
    let from_hub = search.roomy.iter().map(|&spot| search.from_hub.to(spot));
    let reach = from_hub.max()?;
    let tries = if players > MANY {
        1
    } else {
        (WORK / (players * land.graph.nodes.len())).max(1)
    };
    let rings = PULLS.into_iter().flat_map(|pull| {
        let radii = RINGS.into_iter().map(|part| reach * part / 100);
        radii.map(move |radius| Ring { radius, pull })
    });
    let (_, mut starts) = rings
        .take(tries)
        .filter_map(|ring| search.spread(Some(ring)))
        .map(|starts| search.judge(starts))
        .min_by_key(|(merit, _)| Reverse(*merit))
        .or_else(|| Some((0, search.spread(None)?)))?;
    let centre = search.centre(&starts, reach)?;

    starts.sort_by_key(|start| bearing(land.at(start.spot) - land.at(centre)));
    let corner = |start: &Start| land.at(start.spot).length_squared();
    let first = (0..players).min_by_key(|&player| corner(&starts[player]))?;
    starts.rotate_left(first);
    Some((starts, centre))
}

/// The spot from which the farthest corner is nearest; of several, the most even one. The middle
/// of the map is preferred if it is nearly as good, since a map's symmetry turns around it.
fn hub(land: &Land) -> Option<Spot> {
    let first = land.walk(0);
    let mut nearest: Vec<i64> = land.spots().map(|spot| first.to(spot)).collect();
    let mut farthest = vec![(0, 0); nearest.len()];
    for count in 0..CORNERS {
        let corner = land.walk(land.spots().max_by_key(|&spot| nearest[spot])?);
        for spot in land.spots() {
            let distance = corner.to(spot);
            let (most, squares) = farthest[spot];
            farthest[spot] = (distance.max(most), squares + i128::from(distance).pow(2));
            if count == 0 || distance < nearest[spot] {
                nearest[spot] = distance;
            }
        }
    }
    let best = land.spots().min_by_key(|&spot| farthest[spot])?;
    let middle = land.spot_at(land.middle);
    let middle = middle.filter(|&spot| farthest[spot].0 <= farthest[best].0 * 11 / 10);
    middle.or(Some(best))
}

struct Search<'a> {
    land: &'a Land,
    /// The spots that have room for a start.
    roomy: Vec<Spot>,
    hub: Spot,
    from_hub: Distances,
    players: usize,
    is_halted: &'a dyn Fn() -> bool,
}

impl Search<'_> {
    /// Without a ring, the starts only pack as tightly as they may.
    fn spread(&self, ring: Option<Ring>) -> Option<Vec<Start>> {
        let mut starts: Vec<Start> = Vec::new();
        let mut nearest = vec![i64::MAX; self.land.spots().len()];
        for _ in 0..self.players {
            let start = self.start(self.best(ring, |spot| nearest[spot])?);
            for &spot in &self.roomy {
                nearest[spot] = nearest[spot].min(start.distances.to(spot));
            }
            starts.push(start);
        }
        for _ in 0..if self.players > MANY { 0 } else { ROUNDS } {
            let mut moved = false;
            for player in 0..self.players {
                let spot = self.best(ring, |spot| nearest_rival(&starts, player, spot))?;
                if spot != starts[player].spot {
                    starts[player] = self.start(spot);
                    moved = true;
                }
            }
            if !moved {
                break;
            }
        }
        Some(starts)
    }

    fn start(&self, spot: Spot) -> Start {
        let distances = self.land.walk(spot);
        Start { spot, distances }
    }

    /// The best spot for one more start, given how far each is from the nearest other start.
    fn best(&self, ring: Option<Ring>, nearest: impl Fn(Spot) -> i64) -> Option<Spot> {
        if (self.is_halted)() {
            return None;
        }
        let worth = |spot: Spot, nearest: i64| match ring {
            Some(Ring { radius, pull }) => {
                let astray = (self.from_hub.to(spot) - radius).abs();
                let gap = if nearest == i64::MAX { radius } else { nearest };
                gap - self.land.loss(spot, gap) - pull * astray / 4
            }
            None => 0,
        };
        let spots = self.roomy.iter().map(|&spot| (spot, nearest(spot)));
        let apart = spots.filter(|&(_, nearest)| nearest >= span(START_GAP));
        let best = apart.min_by_key(|&(spot, nearest)| Reverse(worth(spot, nearest)));
        best.map(|(spot, _)| spot)
    }

    /// The starts with their merit, or symmetric ones like them, which may be a fifth worse.
    fn judge(&self, mut starts: Vec<Start>) -> (i64, Vec<Start>) {
        let hub = self.land.at(self.hub);
        starts.sort_by_key(|start| bearing(self.land.at(start.spot) - hub));
        let mut best = (self.merit(&starts), starts.clone());
        for (copies, bonus) in [(2, 120), (4, 125)] {
            if let Some(turned) = self.turned(&starts, copies) {
                let merit = self.merit(&turned) * bonus / 100;
                if merit >= best.0 {
                    best = (merit, turned);
                }
            }
        }
        best
    }

    /// The first half or quarter of the starts, and its turned copies, if those are as good.
    fn turned(&self, starts: &[Start], copies: usize) -> Option<Vec<Start>> {
        if !self.players.is_multiple_of(copies) {
            return None;
        }
        let land = self.land;
        let mut turned = starts[..self.players / copies].to_vec();
        for index in 0..self.players - turned.len() {
            let model = turned[index].spot;
            let spot = land.turned(model, copies)?;
            let near = self.from_hub.to(model);
            let far = self.from_hub.to(spot);
            let alike = (far - near).abs() <= near / 50;
            let crowds = |other: &Start| other.distances.to(spot) < span(START_GAP);
            if !alike || turned.iter().any(crowds) {
                return None;
            }
            turned.push(self.start(spot));
        }
        Some(turned)
    }

    /// What the worst start is worth, cut where the starts differ in their gaps or ways to the hub.
    fn merit(&self, starts: &[Start]) -> i64 {
        let from_hub = |start: &Start| self.from_hub.to(start.spot);
        let gap = |player: usize| match starts {
            [alone] => from_hub(alone),
            _ => nearest_rival(starts, player, starts[player].spot),
        };
        let worth = |player: usize| gap(player) - self.land.loss(starts[player].spot, gap(player));
        let worst = (0..starts.len()).map(worth).min().unwrap_or(0);
        let (narrowest, widest) = bounds((0..starts.len()).map(gap));
        let (nearest, farthest) = bounds(starts.iter().map(from_hub));
        let merit = worst * (narrowest + widest) / (2 * widest).max(1);
        merit * nearest / farthest.max(1)
    }

    fn centre(&self, starts: &[Start], reach: i64) -> Option<Spot> {
        self.land.spots().min_by_key(|&spot| {
            let (least, most) = bounds(starts.iter().map(|start| start.distances.to(spot)));
            let in_a_base = least < span(START_ROOM);
            let cost = 2 * (most - least) + self.from_hub.to(spot);
            (in_a_base, cost + self.land.loss(spot, reach / 2))
        })
    }
}

/// The gap to the nearest other start, or `i64::MAX` for a player who is alone.
pub(super) fn nearest_rival(starts: &[Start], player: usize, spot: Spot) -> i64 {
    let rivals = starts[..player].iter().chain(&starts[player + 1..]);
    let distances = rivals.map(|rival| rival.distances.to(spot));
    distances.min().unwrap_or(i64::MAX)
}

fn bounds(values: impl Iterator<Item = i64>) -> (i64, i64) {
    let widen = |(least, most): (i64, i64), value: i64| (least.min(value), most.max(value));
    values.fold((i64::MAX, 0), widen)
}

/// Grows as a direction turns clockwise from east.
fn bearing(direction: Vec2) -> (bool, Fx) {
    let east = direction.with_length(Fx::ONE).x;
    let north = direction.y < Fx::ZERO;
    (north, if north { east } else { -east })
}
