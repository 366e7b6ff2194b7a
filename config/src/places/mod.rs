//! Works out starts, a centre and further sites from a map and a number of players alone.
//!
//! The places reach the setup and so the hashes: all of this is integer work in a fixed order.
#![deny(clippy::float_arithmetic)]

mod graph;
mod land;
mod nearby;
mod pieces;
mod raster;
mod sites;
mod starts;

use std::collections::BTreeMap;

use phalanx_sim::setup::Map;
use phalanx_sim::{Fx, Vec2};

use self::land::{Land, Spot};
pub(crate) use self::nearby::{Disc, Nearby, Pose};
use self::starts::Start;

/// The narrowest way that joins two places, in world units. A tank fits through.
const WAY: Fx = Fx::int(2);
/// The least distance from a start to a wall: a large building, and a gap around it.
const START_ROOM: Fx = Fx::int(6);
/// The least distance between two starts, by walking.
const START_GAP: Fx = Fx::int(16);
/// The least distance from a site to a wall.
const SITE_ROOM: Fx = Fx::int(3);
/// The least distance from a site to any other place.
const SITE_GAP: Fx = Fx::int(8);
/// More room than this makes a place no better.
const AMPLE_ROOM: Fx = Fx::int(12);
/// How far along the way to the centre a place looks for its direction.
const SIGHT: Fx = Fx::int(64);
/// How far a spawn may be moved to find room.
const NUDGE: Fx = Fx::int(64);
/// The most sites for each player. Each round is a search of the whole map.
pub(crate) const SITE_ROUNDS: usize = 8;

/// Why a named place does not exist on this map.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum PlaceError {
    #[error(
        "the map has no room for {0} start{s}, {START_ROOM} units from any wall, {START_GAP} from \
         each other and joined by ways {WAY} wide; lower `players`, raise `tile_size` or give \
         coordinates",
        s = if *.0 == 1 { "" } else { "s" }
    )]
    Starts(usize),
    #[error(
        "the map has room for only {0} sites, as they come one for each player, {SITE_ROOM} units \
         from any wall and {SITE_GAP} from other places; use fewer, or give coordinates"
    )]
    Sites(usize),
    #[error(
        "there is no room for this within {NUDGE} units of the place, on terrain that it can be on; \
         spawn fewer or smaller ones there, or give coordinates"
    )]
    Room,
    #[error("finding room near so many places takes too long; use fewer, or give coordinates")]
    Time,
}

/// The places of one map, for one number of players.
pub(crate) struct Places {
    land: Land,
    starts: Vec<Start>,
    centre: Spot,
    /// The walking distance to the centre, for each node of the graph.
    from_centre: Vec<u32>,
    /// The rounds of sites that have been asked for so far.
    sites: Vec<Spot>,
    poses: BTreeMap<Spot, Pose>,
}

impl Places {
    /// There must be at least one player. Once `is_halted` says so, the search finds nothing.
    pub fn new(
        map: &Map,
        players: usize,
        is_halted: &dyn Fn() -> bool,
    ) -> Result<Self, PlaceError> {
        let land = Land::new(map).ok_or(PlaceError::Starts(players))?;
        let (starts, centre) =
            starts::choose(&land, players, is_halted).ok_or(PlaceError::Starts(players))?;
        Ok(Self {
            from_centre: land.graph.walk(land.nodes[centre]),
            land,
            starts,
            centre,
            sites: Vec::new(),
            poses: BTreeMap::new(),
        })
    }

    pub fn start(&mut self, player: usize, nearby: &Nearby) -> Pose {
        self.pose(self.starts[player].spot, nearby)
    }

    /// The centre, facing away from the start of `player`.
    pub fn centre(&self, player: usize) -> Pose {
        let at = self.land.at(self.centre);
        let ahead = direction(self.land.at(self.starts[player].spot), at);
        Pose { at, ahead }
    }

    pub fn site(&mut self, index: usize, nearby: &Nearby) -> Result<Pose, PlaceError> {
        while self.sites.len() <= index {
            let mut taken: Vec<Spot> = self.starts.iter().map(|start| start.spot).collect();
            taken.push(self.centre);
            taken.extend(&self.sites);
            let contested = self.sites.len() / self.starts.len() % 2 == 1;
            let round = sites::round(&self.land, &self.starts, &taken, contested);
            self.sites
                .extend(round.ok_or(PlaceError::Sites(self.sites.len()))?);
        }
        Ok(self.pose(self.sites[index], nearby))
    }

    /// A place faces the centre, or else the farthest point in sight on the way there.
    fn pose(&mut self, spot: Spot, nearby: &Nearby) -> Pose {
        *self.poses.entry(spot).or_insert_with(|| {
            let at = self.land.at(spot);
            let centre = self.land.at(self.centre);
            let land = &self.land;
            let way = land.graph.way(land.nodes[spot], &self.from_centre);
            let way: Vec<Vec2> = way.take_while(|point| point.is_within(SIGHT, at)).collect();
            let mut farthest_first = [centre].into_iter().chain(way.into_iter().rev());
            let seen = farthest_first.find(|&point| nearby.sees(at, point));
            let ahead = direction(at, seen.unwrap_or(centre));
            Pose { at, ahead }
        })
    }
}

/// The direction from one point to another, or east if the two are the same.
pub(crate) fn direction(from: Vec2, to: Vec2) -> Vec2 {
    if from == to {
        return Vec2::int(1, 0);
    }
    (to - from).with_length(Fx::ONE)
}
