//! The terrain as state: the map as it is now, and as each team last saw it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::setup::{Map, PAGE, TerrainId, TileRun};
use crate::sight::{LOOK_INTERVAL, News, Team, Teams, turn_at};
use crate::state::hash_of;
use crate::{Fx, Players, Rect, State, Vec2};

/// The side of a [`Patch`], in tiles.
pub(crate) const PATCH: u32 = 8;

/// A square of tiles that teams look for changes in together. It has a bit of a word for each tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Patch {
    top: u32,
    left: u32,
}

impl Patch {
    fn holding(column: u32, row: u32) -> Self {
        Self {
            top: row / PATCH * PATCH,
            left: column / PATCH * PATCH,
        }
    }

    pub fn tile(self, bit: u32) -> (u32, u32) {
        (self.left + bit % PATCH, self.top + bit / PATCH)
    }

    pub fn area(self, map: &Map) -> Rect {
        let min = map.corner_of((self.left as i32, self.top as i32));
        Rect::sized(min, Vec2::splat(map.tile_size() * PATCH as i32 - Fx::STEP))
    }

    fn turn(self) -> usize {
        turn_at(Vec2::from_bits(self.left as i32, self.top as i32)).into()
    }
}

const _: () = assert!((PAGE as u32).is_multiple_of(PATCH));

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
        let do_fit = runs.iter().all(|&run| self.map.fits(run));
        for run in runs.iter().filter(|_| do_fit) {
            run.tiles().for_each(|tile| _ = self.set(tile, run.terrain));
        }
        do_fit
    }
}

/// What a snapshot holds of the terrain.
#[derive(Clone, Debug, Default, State)]
pub(crate) struct SavedTerrain {
    /// The tiles that are not as in the setup.
    changed: Vec<TileRun>,
    /// For each team that has not seen all changes: the tiles that it remembers otherwise.
    remembered: Vec<(Team, Vec<TileRun>)>,
}

#[derive(Clone, Debug)]
pub(crate) struct TerrainState {
    actual: Arc<Edited>,
    /// By team. Any further team knows the map as it is.
    remembered: Vec<Arc<Edited>>,
    /// By turn: at least the patches that some players remember wrongly, and at least those players.
    unseen: [BTreeMap<Patch, Players>; LOOK_INTERVAL as usize],
    /// Counts the changes, for caches. It is no state.
    pub version: u64,
}

impl TerrainState {
    pub fn new(map: &Map, teams: &Teams) -> Self {
        let map = map.clone();
        let actual = Arc::new(Edited { map, hash: 0 });
        Self {
            remembered: vec![actual.clone(); teams.remembering()],
            actual,
            unseen: Default::default(),
            version: 0,
        }
    }

    /// A copy to read, in which nobody can learn.
    pub fn share(&self) -> Self {
        Self {
            actual: self.actual.clone(),
            remembered: self.remembered.clone(),
            unseen: Default::default(),
            version: self.version,
        }
    }

    #[inline(always)]
    pub fn map(&self) -> &Map {
        &self.actual.map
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

    /// Changes tiles on the map, of which the teams have yet to learn. `fresh` gets their patches.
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
            let patch = Patch::holding(column, row);
            if last.replace(patch) != Some(patch) && teams.has_fog {
                self.unseen[patch.turn()].insert(patch, teams.seated);
                fresh.push(News::Tiles(patch));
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

    /// The patches of one turn that some players may remember wrongly.
    pub fn unseen(&self, turn: u8) -> impl Iterator<Item = (Patch, Players)> {
        let patches = self.unseen[usize::from(turn)].iter();
        patches.map(|(&patch, &players)| (patch, players))
    }

    /// The players who may remember a patch wrongly.
    pub fn unseen_by(&self, patch: Patch) -> Option<Players> {
        self.unseen[patch.turn()].get(&patch).copied()
    }

    /// The tiles of a patch that a team remembers wrongly.
    pub fn stale(&self, team: Team, patch: Patch) -> u64 {
        let known = self.known_to(team);
        (0..u64::BITS).fold(0, |stale, bit| {
            let (column, row) = patch.tile(bit);
            stale | u64::from(known.byte(column, row) != self.map().byte(column, row)) << bit
        })
    }

    /// Has teams remember some tiles of a patch as they are. `learners` then know all of it.
    pub fn learn(&mut self, patch: Patch, seen: &[(Team, u64)], learners: Players) {
        for &(team, tiles) in seen {
            let known = Arc::make_mut(&mut self.remembered[usize::from(team.0)]);
            for bit in (0..u64::BITS).filter(|bit| tiles >> bit & 1 == 1) {
                let (column, row) = patch.tile(bit);
                known.set((column, row), TerrainId(self.actual.map.byte(column, row)));
            }
        }
        let patches = &mut self.unseen[patch.turn()];
        if let Some(players) = patches.get_mut(&patch) {
            *players = players.without(learners);
            if players.is_empty() {
                patches.remove(&patch);
            }
        }
    }

    pub fn hash(&self) -> u64 {
        let remembered = self.remembered.iter();
        remembered.fold(self.actual.hash, |hash, known| hash_of(hash, &known.hash))
    }

    /// About the memory of the pages that are not the setup's.
    pub fn bytes(&self, start: &Map) -> u64 {
        let maps = self.remembered.iter().chain([&self.actual]);
        let pages: usize = maps.map(|it| it.map.pages_unlike(start).count()).sum();
        (pages * start.page_bytes()) as u64
    }

    /// Its state, given the setup's map.
    pub fn saved(&self, start: &Map) -> SavedTerrain {
        let remembered = (0..).map(Team).zip(&self.remembered);
        let remembered = remembered.map(|(team, it)| (team, it.map.changes_since(self.map())));
        SavedTerrain {
            changed: self.map().changes_since(start),
            remembered: remembered.filter(|(_, runs)| !runs.is_empty()).collect(),
        }
    }

    /// Takes the saved state into a terrain that is still the setup's. False if it doesn't fit.
    pub fn adopt(&mut self, saved: &SavedTerrain, teams: &Teams) -> bool {
        if !Arc::make_mut(&mut self.actual).apply(&saved.changed) {
            return false;
        }
        self.publish();
        self.version += (saved.changed.len() + saved.remembered.len()) as u64;
        saved.remembered.iter().all(|(team, runs)| {
            let known = self.remembered.get_mut(usize::from(team.0));
            let does_fit = known.is_some_and(|known| Arc::make_mut(known).apply(runs));
            for (column, row) in runs.iter().filter(|_| does_fit).flat_map(|run| run.tiles()) {
                let patch = Patch::holding(column, row);
                self.unseen[patch.turn()].insert(patch, teams.seated);
            }
            does_fit
        })
    }
}
