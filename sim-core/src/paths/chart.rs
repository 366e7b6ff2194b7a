//! The ground as a team believes it to be: the terrain that it remembers, and the buildings that it
//! knows of.

use super::eikonal::{Bits, SIDE, TILE};
use super::frame::Frame;
use super::gaps;
use super::graph::{Block, SectorId, Tile};
use super::surveys::Survey;
use super::tiles::{Tiles, weight_for};
use crate::collision::{Collidable, CollisionScene, Outline, Part};
use crate::kinds::KindParams;
use crate::setup::{Domain, Filter, Map, Walls};
use crate::sight::{Ghost, Teams};
use crate::terrain::TerrainState;
use crate::traits::Traits;
use crate::{KindId, PlayerId, Rect, Vec2};

/// Quick ground that covers fewer of a sector's tiles is a road, which a large crowd would not fit on.
const WIDER_THAN_A_ROAD: usize = SIDE * SIDE / 3;

/// All of the state that the portal graphs follow from.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub terrain: &'a TerrainState,
    pub teams: &'a Teams,
    pub collision: CollisionScene<'a>,
    pub traits: &'a Traits,
    pub ghosts: &'a [Ghost],
}

impl<'a> Sources<'a> {
    fn stops(self, survey: Survey, kind: KindId, owner: PlayerId, filter: Filter) -> bool {
        let kinds = self.collision.kinds;
        kinds.get(survey.kind).filter.collides(filter)
            && !(kinds.get(kind).gate && self.teams.of(owner) == survey.team)
    }

    /// The walls as a survey's team remembers them.
    pub(super) fn walls_of(self, survey: Survey) -> Walls<'a> {
        let class = self.collision.kinds.get(survey.kind).class;
        self.terrain.known_to(survey.team).walls(class)
    }

    /// The ghosts that a survey's team believes in, and that would stop its units.
    pub(super) fn ghosts_in_way(self, survey: Survey) -> impl Iterator<Item = &'a Ghost> {
        let player = self.teams.first_of(survey.team);
        self.ghosts.iter().filter(move |ghost| {
            let building = &ghost.building;
            ghost.known_to.contains(player)
                && self.stops(survey, building.kind, building.player, building.filter)
        })
    }

    /// Visits the static bodies around an area that a survey's team knows, and that stop its units.
    pub(super) fn each_in_way(
        self,
        survey: Survey,
        area: Rect,
        mut each: impl FnMut(Collidable<'a>),
    ) {
        let player = self.teams.first_of(survey.team);
        self.collision.solids(area, |object| {
            let body = object.body;
            if self.collision.kinds.of(body).domain == Domain::Static
                && self.stops(survey, body.kind, body.player, object.filter)
                && self.traits.is_known_to(body.entity, player)
            {
                each(object);
            }
        });
    }

    /// Whether a short line meets no building that a survey's team knows of.
    pub(super) fn is_unbuilt(self, survey: Survey, from: Vec2, to: Vec2) -> bool {
        let is_met = |outline: Outline<'_>| outline.cast(from, to).is_some();
        let mut ghosts = self.ghosts_in_way(survey);
        let mut is_built = ghosts.any(|ghost| is_met(ghost.building.outline()));
        self.each_in_way(survey, Rect::between(from, to), |it| {
            is_built |= is_met(it.outline)
        });
        !is_built
    }
}

/// The free tiles of a sector and of those to its right and below, into which a wide unit reaches.
type Window = [u64; 2 * SIDE];

/// Reads the sectors of one survey.
pub(super) struct Chart<'a> {
    sources: Sources<'a>,
    survey: Survey,
    walker: &'a KindParams,
    map: &'a Map,
    /// The weight of each terrain.
    weights: [u16; 256],
    /// The ghosts in the way, each with every sector whose window it meets. They are sorted by that.
    ghosts: Vec<(SectorId, &'a Ghost)>,
}

impl<'a> Chart<'a> {
    /// A chart that is good for these sectors, which are sorted.
    pub fn new(sources: Sources<'a>, survey: Survey, sectors: &[SectorId]) -> Self {
        let walker = sources.collision.kinds.get(survey.kind);
        let map = sources.terrain.known_to(survey.team);
        let factors = map.palette.factors(walker.class);
        let mut chart = Self {
            sources,
            survey,
            walker,
            map,
            weights: factors.map(weight_for),
            ghosts: Vec::new(),
        };
        for ghost in sources.ghosts_in_way(survey) {
            let met = Block::reaching(map, ghost.building.outline().bounds(), survey);
            let wanted = met.sectors().filter(|it| sectors.binary_search(it).is_ok());
            chart.ghosts.extend(wanted.map(|sector| (sector, ghost)));
        }
        chart.ghosts.sort_by_key(|&(sector, _)| sector);
        chart
    }

    pub fn tiles(&self, sector: SectorId) -> Tiles {
        let size = self.survey.size();
        let frame = Frame::new(self.map, self.survey, sector);
        let buildings = self.buildings(&frame, sector);
        let open = squares(&self.window(sector, &buildings), size);
        let walls = self.map.walls(self.walker.class);
        let gaps = if self.survey.gap_margin() > 0 && open != [u32::MAX; SIDE] {
            gaps::find(&frame, walls, &buildings, &open)
        } else {
            Vec::new()
        };
        if gaps.is_empty() && !self.map.has_factors(self.walker.class) {
            return Tiles::plain(open);
        }
        let (left, top) = sector.corner();
        // A unit's speed follows from the tile under its centre.
        let weight_of = |(x, y): Tile| {
            let [column, row] = [left + x, top + y].map(|line| (line + size / 2) as u32);
            let terrain = self
                .map
                .tile(column, row)
                .map(|_| self.map.byte(column, row));
            terrain.map_or(TILE as u16, |it| self.weights[usize::from(it)])
        };
        let all = (0..SIDE as i32).flat_map(|y| (0..SIDE as i32).map(move |x| (x, y)));
        let quick = all.filter(|&tile| u32::from(weight_of(tile)) < TILE);
        if self.survey.is_off_road && quick.count() < WIDER_THAN_A_ROAD {
            return Tiles::with_gaps(open, gaps, |tile| weight_of(tile).max(TILE as u16));
        }
        Tiles::with_gaps(open, gaps, weight_of)
    }

    /// The parts of the buildings and ghosts that a sector's tiles may depend on.
    fn buildings(&self, frame: &Frame<'_>, sector: SectorId) -> Vec<Part> {
        let tile_size = self.map.tile_size();
        let margin = (tile_size * self.survey.gap_margin()).max(tile_size * self.survey.size() / 2);
        let area = frame.area().grown(margin);
        let mut parts = Vec::new();
        let mut add = |outline: Outline<'_>| {
            parts.extend(outline.parts().filter(|it| it.bounds().meets(area)));
        };
        self.sources
            .each_in_way(self.survey, area, |it| add(it.outline));
        let first = self.ghosts.partition_point(|&(met, _)| met < sector);
        let ghosts = self.ghosts[first..].iter().take_while(|it| it.0 == sector);
        ghosts.for_each(|(_, ghost)| add(ghost.building.outline()));
        parts
    }

    fn window(&self, sector: SectorId, buildings: &[Part]) -> Window {
        let map = self.map;
        let (left, top) = sector.corner();
        let side = SIDE as i32 - 1 + self.survey.size();
        let mut window = whole_window((map.width(), map.height()), sector);
        let walls = map.walls(self.walker.class);
        if walls.may_exist() {
            let words = (left as u32 / 32..map.stride() as u32).take(2);
            for (free, row) in window.iter_mut().zip(top as u32..map.height()) {
                for (shift, word) in [0, 32].into_iter().zip(words.clone()) {
                    *free &= !(u64::from(walls.word(word, row)) << shift);
                }
            }
        }
        for &part in buildings {
            for (free, row) in window.iter_mut().zip(top..top + side) {
                *free &= !covered(map, part, left, row);
            }
        }
        window
    }
}

/// The tiles of a window's row that a part reaches into.
fn covered(map: &Map, part: Part, left: i32, row: i32) -> u64 {
    let top = map.corner_of((0, row)).y;
    let Some((from, to)) = part.span(top, top + map.tile_size()) else {
        return 0;
    };
    let first = (map.line_at(from) - left).max(0);
    let last = (map.line_at(to) - left).min(63);
    if first <= last {
        (u64::MAX << first) & (u64::MAX >> (63 - last))
    } else {
        0
    }
}

/// The tiles of a window that are on a map of this size.
fn whole_window((width, height): (u32, u32), sector: SectorId) -> Window {
    let (left, top) = sector.corner();
    let row = u64::MAX >> (left as u32 + 64).saturating_sub(width);
    std::array::from_fn(|y| {
        if top as usize + y < height as usize {
            row
        } else {
            0
        }
    })
}

/// A sector's passable tiles if nothing on the map were in the way.
pub(super) fn unobstructed(map_size: (u32, u32), sector: SectorId, size: i32) -> Bits {
    squares(&whole_window(map_size, sector), size)
}

/// The tiles of a sector that are the top left one of a free square of `size` tiles.
fn squares(window: &Window, size: i32) -> Bits {
    std::array::from_fn(|y| {
        let lines = window[y..].iter().take(size as usize);
        let free = lines.fold(u64::MAX, |free, line| free & line);
        (0..size).fold(u32::MAX, |open, across| open & (free >> across) as u32)
    })
}
