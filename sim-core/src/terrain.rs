//! The terrain as state: the map as it is now, and as each team last saw it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::setup::{Map, PAGE, TerrainId, TileRun};
use crate::sight::{LOOK_INTERVAL, News, Team, Teams, turn_at};
use crate::state::hash_of;
use crate::{Fx, Players, Rect, State, Vec2};

/// The side of a [`Chunk`], in tiles.
pub(crate) const CHUNK: u32 = 8;

/// A square of tiles that teams look for changes in together. It has a bit of a word for each tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Chunk {
    top: u32,
    left: u32,
}

impl Chunk {
    fn holding(column: u32, row: u32) -> Self {
        Self {
            top: row / CHUNK * CHUNK,
            left: column / CHUNK * CHUNK,
        }
    }

    pub fn tile(self, bit: u32) -> (u32, u32) {
        (self.left + bit % CHUNK, self.top + bit / CHUNK)
    }

    pub fn area(self, map: &Map) -> Rect {
        let min = map.corner_of((self.left as i32, self.top as i32));
        Rect::sized(min, Vec2::splat(map.tile_size() * CHUNK as i32 - Fx::STEP))
    }

    fn turn(self) -> usize {
        turn_at(Vec2::from_bits(self.left as i32, self.top as i32)).into()
    }
}

const _: () = assert!((PAGE as u32).is_multiple_of(CHUNK));

/// The side of the table of stamps. Each stands for squares of 64 world units.
const STAMPS: usize = 16;

/// The row and column of each stamp that stands for some of an area.
fn stamps_in(area: Rect) -> impl Iterator<Item = (usize, usize)> {
    let lines = |low: Fx, high: Fx| {
        let squares = (low.floor() >> 6..=high.floor() >> 6).take(STAMPS);
        squares.map(|square| square.rem_euclid(STAMPS as i32) as usize)
    };
    let columns = lines(area.min.x, area.max.x);
    lines(area.min.y, area.max.y).flat_map(move |row| columns.clone().map(move |it| (row, it)))
}

/// A map, with a hash of how it differs from the setup's.
#[derive(Clone, Debug)]
struct Edited {
    map: Map,
    hash: u64,
}

impl Edited {
    /// Changes a tile on the map. Returns whether it had another terrain.
    fn set(&mut self, (column, row): (u32, u32), terrain: TerrainId) -> bool {
        let old = TerrainId(self.map.byte(column, row));
        let hash = |terrain| hash_of(0, &(column, row, terrain));
        self.hash = self
            .hash
            .wrapping_sub(hash(old))
            .wrapping_add(hash(terrain));
        self.map.set(column, row, terrain);
        old != terrain
    }

    /// False if a run doesn't fit the map.
    fn apply(&mut self, runs: &[TileRun]) -> bool {
        if !runs.iter().all(|&run| self.map.fits(run)) {
            return false;
        }
        for run in runs {
            run.tiles().for_each(|tile| _ = self.set(tile, run.terrain));
        }
        true
    }
}

/// What a snapshot holds of the terrain.
#[derive(Clone, Debug, Default, State)]
pub(crate) struct SavedTerrain {
    /// The tiles that the game's set-up has changed.
    generated: Arc<[TileRun]>,
    /// The tiles that are not as at tick 0.
    changed: Vec<TileRun>,
    /// For each team that has not seen all changes: the tiles that it remembers otherwise.
    remembered: Vec<(Team, Vec<TileRun>)>,
}

#[derive(Clone, Debug)]
pub(crate) struct TerrainState {
    actual: Arc<Edited>,
    /// The map at tick 0.
    first: Arc<Edited>,
    /// How that differs from the setup's.
    generated: Arc<[TileRun]>,
    /// By team. Any further team knows the map as it is.
    remembered: Vec<Arc<Edited>>,
    /// By turn: at least the chunks that some players remember wrongly, and at least those players.
    unseen: [BTreeMap<Chunk, Players>; LOOK_INTERVAL as usize],
    /// Counts the changes, for caches. It is no state.
    pub version: u64,
    /// By square of the map: the version of its last change. Squares far apart share a stamp.
    stamps: Box<[[u64; STAMPS]; STAMPS]>,
}

impl TerrainState {
    pub fn new(map: &Map, teams: &Teams) -> Self {
        let map = map.clone();
        let actual = Arc::new(Edited { map, hash: 0 });
        Self {
            remembered: vec![actual.clone(); teams.remembering()],
            first: actual.clone(),
            generated: Arc::default(),
            actual,
            unseen: Default::default(),
            version: 0,
            stamps: Box::default(),
        }
    }

    /// A copy to read, in which nobody can learn.
    pub fn share(&self) -> Self {
        Self {
            actual: self.actual.clone(),
            first: self.first.clone(),
            generated: self.generated.clone(),
            remembered: self.remembered.clone(),
            unseen: Default::default(),
            version: self.version,
            stamps: self.stamps.clone(),
        }
    }

    #[inline(always)]
    pub fn map(&self) -> &Map {
        &self.actual.map
    }

    pub fn first(&self) -> &Map {
        &self.first.map
    }

    /// Takes the map as it is for the one at tick 0, given the setup's.
    pub fn begin(&mut self, start: &Map) {
        self.first = self.actual.clone();
        self.generated = self.map().changes_since(start).into();
    }

    /// Notes that the last change concerns an area.
    pub fn stamp(&mut self, area: Rect) {
        stamps_in(area).for_each(|(row, column)| self.stamps[row][column] = self.version);
    }

    /// False only if nothing in an area has changed since a version.
    pub fn has_changed_in(&self, area: Rect, version: u64) -> bool {
        version < self.version
            && stamps_in(area).any(|(row, column)| self.stamps[row][column] > version)
    }

    #[inline(always)]
    pub fn known_to(&self, team: Team) -> &Map {
        let known = self.remembered.get(usize::from(team.0));
        &known.unwrap_or(&self.actual).map
    }

    /// False only if every team's map is the setup's.
    pub fn has_changed(&self) -> bool {
        self.version > 0
    }

    /// Changes tiles on the map, of which the teams have yet to learn. `fresh` gets their chunks.
    /// Returns whether any tile differed.
    pub fn set(
        &mut self,
        tiles: impl Iterator<Item = (u32, u32)>,
        terrain: TerrainId,
        teams: &Teams,
        fresh: &mut Vec<News>,
    ) -> bool {
        let actual = Arc::make_mut(&mut self.actual);
        let mut last = None;
        for (column, row) in tiles.filter(|&tile| actual.set(tile, terrain)) {
            let chunk = Chunk::holding(column, row);
            if last.replace(chunk) != Some(chunk) && teams.has_fog {
                self.unseen[chunk.turn()].insert(chunk, teams.seated);
                fresh.push(News::Tiles(chunk));
            }
        }
        self.version += u64::from(last.is_some());
        last.is_some()
    }

    /// Lets every team know the map as it is.
    pub fn publish(&mut self) {
        self.remembered.fill(self.actual.clone());
        self.unseen = Default::default();
    }

    /// The chunks of one turn that some players may remember wrongly.
    pub fn unseen(&self, turn: u8) -> impl Iterator<Item = (Chunk, Players)> {
        let chunks = self.unseen[usize::from(turn)].iter();
        chunks.map(|(&chunk, &players)| (chunk, players))
    }

    /// The players who may remember a chunk wrongly.
    pub fn unseen_by(&self, chunk: Chunk) -> Option<Players> {
        self.unseen[chunk.turn()].get(&chunk).copied()
    }

    /// The tiles of a chunk that a team remembers wrongly.
    pub fn stale(&self, team: Team, chunk: Chunk) -> u64 {
        let known = self.known_to(team);
        (0..u64::BITS).fold(0, |stale, bit| {
            let (column, row) = chunk.tile(bit);
            stale | u64::from(known.byte(column, row) != self.map().byte(column, row)) << bit
        })
    }

    /// Has teams remember some tiles of a chunk as they are. `learners` then know all of it.
    pub fn learn(&mut self, chunk: Chunk, seen: &[(Team, u64)], learners: Players) {
        for &(team, tiles) in seen {
            let known = Arc::make_mut(&mut self.remembered[usize::from(team.0)]);
            for bit in (0..u64::BITS).filter(|bit| tiles >> bit & 1 == 1) {
                let (column, row) = chunk.tile(bit);
                known.set((column, row), TerrainId(self.actual.map.byte(column, row)));
            }
        }
        let chunks = &mut self.unseen[chunk.turn()];
        if let Some(players) = chunks.get_mut(&chunk) {
            *players = players.without(learners);
            if players.is_empty() {
                chunks.remove(&chunk);
            }
        }
    }

    pub fn hash(&self) -> u64 {
        let remembered = self.remembered.iter();
        let seed = hash_of(self.first.hash, &self.actual.hash);
        remembered.fold(seed, |hash, known| hash_of(hash, &known.hash))
    }

    /// About the memory of the pages that are not the setup's.
    pub fn bytes(&self, start: &Map) -> u64 {
        let maps = self.remembered.iter().chain([&self.actual]);
        let pages: usize = maps.map(|it| it.map.pages_unlike(start).count()).sum();
        (pages * start.page_bytes()) as u64
    }

    pub fn saved(&self) -> SavedTerrain {
        let remembered = (0..).map(Team).zip(&self.remembered);
        let remembered = remembered.map(|(team, it)| (team, it.map.changes_since(self.map())));
        SavedTerrain {
            generated: self.generated.clone(),
            changed: self.map().changes_since(self.first()),
            remembered: remembered.filter(|(_, runs)| !runs.is_empty()).collect(),
        }
    }

    /// Takes the saved state into a terrain that is still the setup's. False if it doesn't fit.
    pub fn adopt(&mut self, saved: &SavedTerrain, teams: &Teams) -> bool {
        if !Arc::make_mut(&mut self.actual).apply(&saved.generated) {
            return false;
        }
        self.first = self.actual.clone();
        self.generated = saved.generated.clone();
        if !Arc::make_mut(&mut self.actual).apply(&saved.changed) {
            return false;
        }
        self.publish();
        let changes = saved.generated.len() + saved.changed.len() + saved.remembered.len();
        self.version += changes as u64;
        saved.remembered.iter().all(|(team, runs)| {
            let known = self.remembered.get_mut(usize::from(team.0));
            if !known.is_some_and(|known| Arc::make_mut(known).apply(runs)) {
                return false;
            }
            for (column, row) in runs.iter().flat_map(|run| run.tiles()) {
                let chunk = Chunk::holding(column, row);
                self.unseen[chunk.turn()].insert(chunk, teams.seated);
            }
            true
        })
    }
}
