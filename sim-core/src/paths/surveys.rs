//! The portal graphs of a world: one for each team, way of moving and width that its units have.

use std::sync::Arc;

use super::chart::{Chart, Sources};
use super::graph::{Block, Built, PortalGraph, SectorId, Tile};
use super::tiles::weight_for;
use super::traffic::Traffic;
use crate::kinds::Kinds;
use crate::runtime::Workers;
use crate::setup::{Domain, Map, PAGE};
use crate::sight::Team;
use crate::walls::WIDEST;
use crate::{Fx, KindId, Rect, State, Vec2};

/// A width is rounded up to a tile over this.
const PARTS: i32 = 8;
/// For a unit of more tiles than this, gaps take too long to find. It needs whole tiles.
const WIDEST_IN_GAPS: i32 = 8;
/// So many units that march to one goal go off road. They would crowd onto any road and crawl along
/// it: one that is 3 tiles wide helps 300, and costs 3,000 a sixth more time than none.
pub(super) const OFF_ROAD_FROM: u32 = 2048;

/// All that a portal graph follows from, besides the state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct Survey {
    /// The first kind that has the units' movement class, collision layers and hardness.
    pub kind: KindId,
    /// The units' width, in eighths of a tile.
    width: u16,
    /// Whose knowledge and gates count.
    pub team: Team,
    /// Whether narrow quick terrain counts as plain ground.
    pub(super) is_off_road: bool,
    /// Whether units in the way count for nothing. It then goes by the bare graph of its twin.
    pub is_pressing_on: bool,
}

impl Survey {
    /// The survey for a unit, unless it flies or stands.
    #[inline]
    pub fn of(kinds: &Kinds, kind: KindId, radius: Fx, team: Team, map: &Map) -> Option<Self> {
        let params = kinds.get(kind);
        let mut width = map.line_at(radius * (2 * PARTS) - Fx::STEP) + 1;
        // A graph for every radius that a command can give would be too many.
        if width > WIDEST_IN_GAPS * PARTS || radius != params.radius {
            width = (map.line_at(radius * 2 - Fx::STEP) + 1).min(WIDEST) * PARTS;
        }
        (params.domain == Domain::Ground).then_some(Self {
            kind: params.surveyed_as,
            width: width as u16,
            team,
            is_off_road: false,
            is_pressing_on: false,
        })
    }

    /// The same for units that are one tile wide.
    #[inline]
    pub fn thin(self) -> Self {
        Self {
            width: PARTS as u16,
            ..self.on_road()
        }
    }

    /// The same for more units than a road would hold.
    #[inline]
    pub(super) fn off_road(self) -> Self {
        Self {
            is_off_road: true,
            ..self
        }
    }

    fn on_road(self) -> Self {
        Self {
            is_off_road: false,
            ..self
        }
    }

    /// The same for units that press on, or for those that don't.
    #[inline]
    pub fn pressing_on(self, is_pressing_on: bool) -> Self {
        Self {
            is_pressing_on,
            ..self
        }
    }

    /// The side of the square that holds a unit, in tiles.
    #[inline]
    pub fn size(self) -> i32 {
        (i32::from(self.width) + PARTS - 1) / PARTS
    }

    /// The tile on the map that is nearest to that of a unit at a point.
    pub fn tile_at(self, map: &Map, point: Vec2) -> Tile {
        let shift = map.tile_size() * (self.size() - 1) / 2;
        map.tile_at(map.clamp(point - Vec2::splat(shift)))
    }

    pub(super) fn width_on(self, map: &Map) -> Fx {
        map.tile_size() * i32::from(self.width) / PARTS
    }

    /// How many tiles the sides of a gap can be from a tile in it. Zero if gaps are not looked for.
    pub(super) fn gap_margin(self) -> i32 {
        if self.size() > WIDEST_IN_GAPS {
            0
        } else {
            self.size() * 3 / 4 + 3
        }
    }

    /// Whether a unit fits between two corners of walls where its square doesn't.
    pub(super) fn fits_between_corners(self) -> bool {
        self.gap_margin() > 0
            && i32::from(self.width).pow(2) <= 2 * ((self.size() - 1) * PARTS).pow(2)
    }

    /// Whether a unit could have it.
    pub(super) fn is_sound(self, sources: Sources<'_>) -> bool {
        let params = sources.collision.kinds.get(self.kind);
        params.domain == Domain::Ground
            && params.surveyed_as == self.kind
            && (1..=WIDEST).contains(&self.size())
            && sources.teams.has(self.team)
    }
}

/// The graphs of one survey.
#[derive(Clone, Debug)]
struct Graphs {
    survey: Survey,
    /// Of the ground and the buildings alone.
    bare: Arc<PortalGraph>,
    /// With the tolls of traffic, while there are any.
    tolled: Option<Arc<PortalGraph>>,
}

/// Which graphs exist depends on the past, so it must never show. What is in one does not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Surveys {
    graphs: Vec<Graphs>,
    /// The surveys that are needed and have no graph yet. Both lists are sorted.
    missing: Vec<Survey>,
    /// The areas that may have changed for some team since the graphs were updated.
    changed: Vec<Rect>,
}

impl Surveys {
    /// Has the next update make a graph, and the thin one that goes with it.
    #[inline]
    pub fn need(&mut self, survey: Survey) {
        let survey = survey.pressing_on(false);
        if self.graphs_of(survey).is_none()
            && let Err(index) = self.missing.binary_search(&survey)
        {
            self.missing.insert(index, survey);
            self.need(survey.thin());
        }
    }

    pub fn mark_changed(&mut self, area: Rect) {
        if !self.graphs.is_empty() {
            self.changed.push(area);
        }
    }

    #[inline]
    fn graphs_of(&self, survey: Survey) -> Option<&Graphs> {
        let survey = survey.pressing_on(false);
        let index = self.graphs.binary_search_by_key(&survey, |it| it.survey);
        Some(&self.graphs[index.ok()?])
    }

    /// The graph that marches go by.
    #[inline]
    pub(super) fn get(&self, survey: Survey) -> Option<&PortalGraph> {
        match survey.is_pressing_on {
            true => self.bare(survey),
            false => self.graphs_of(survey).map(Graphs::for_marches),
        }
    }

    /// The graph without tolls.
    #[inline]
    pub(super) fn bare(&self, survey: Survey) -> Option<&PortalGraph> {
        self.graphs_of(survey).map(|it| &*it.bare)
    }

    pub(super) fn bytes(&self) -> u64 {
        let graphs = self.graphs.iter();
        let graphs = graphs.flat_map(|it| it.tolled.iter().chain([&it.bare]));
        graphs.map(|graph| graph.bytes()).sum()
    }

    /// How many graphs there would be.
    pub(super) fn needed(&self) -> usize {
        self.graphs.len() + self.missing.len()
    }

    pub(super) fn has_graphs(&self) -> bool {
        !self.graphs.is_empty()
    }

    /// Brings the graphs up to date and makes the missing ones. `repair` is given each graph for
    /// marches that has changed, with the sectors that have.
    pub(super) fn update(
        &mut self,
        sources: Sources<'_>,
        traffic: &Traffic,
        workers: Workers,
        mut repair: impl FnMut(Survey, &PortalGraph, &[SectorId]),
    ) {
        let built = &mut Built::default();
        if !(self.changed.is_empty() && traffic.changed.is_empty()) {
            for graphs in &mut self.graphs {
                let mut changed = graphs.refresh(&self.changed, sources, built, workers);
                if !changed.is_empty() {
                    repair(graphs.survey.pressing_on(true), &graphs.bare, &changed);
                }
                graphs.put_tolls(&mut changed, traffic, built, workers);
                if !changed.is_empty() {
                    repair(graphs.survey, graphs.for_marches(), &changed);
                }
            }
            self.changed.clear();
        }
        self.make_missing(sources, traffic, built, workers);
        // Long before any march goes off road, since the twin takes a while to make.
        for index in 0..self.graphs.len() {
            if self.graphs[index].bare.has_quick_ground() {
                self.need(self.graphs[index].survey.off_road());
            }
        }
        self.make_missing(sources, traffic, built, workers);
    }

    fn make_missing(
        &mut self,
        sources: Sources<'_>,
        traffic: &Traffic,
        built: &mut Built,
        workers: Workers,
    ) {
        for survey in std::mem::take(&mut self.missing) {
            let (graph, areas) = self.draft(survey, sources, workers);
            let mut graphs = Graphs {
                survey,
                bare: Arc::new(graph),
                tolled: None,
            };
            graphs.refresh(&areas, sources, built, workers);
            graphs.put_tolls(&mut Vec::new(), traffic, built, workers);
            let index = self.graphs.partition_point(|it| it.survey < survey);
            self.graphs.insert(index, graphs);
        }
    }

    /// A graph to start from, and the areas in which it may be wrong. Another team's is right but
    /// for gates, and for what only one of the two has seen. That of another width of as many tiles
    /// is right but for gaps. An off-road graph's twin is right but for roads.
    fn draft(
        &self,
        survey: Survey,
        sources: Sources<'_>,
        workers: Workers,
    ) -> (PortalGraph, Vec<Rect>) {
        let map = sources.terrain.known_to(survey.team);
        let kinds = sources.collision.kinds;
        let everywhere = Rect::between(Vec2::ZERO, map.size());
        let is_alike = |other: Survey| {
            let has_own_gaps = other.fits_between_corners() || survey.fits_between_corners();
            (other.kind, other.size()) == (survey.kind, survey.size())
                && other.is_off_road == survey.is_off_road
                && (other.width == survey.width || !has_own_gaps)
        };
        let alike = self.graphs.iter().filter(|it| is_alike(it.survey));
        let Some(model) = alike.min_by_key(|it| it.survey.width != survey.width) else {
            if let Some(twin) = self.bare(survey.on_road()) {
                let area = |id: SectorId| Rect::point(map.corner_of(id.middle()));
                return (twin.sibling(), twin.quick_sectors().map(area).collect());
            }
            workers.claim(PortalGraph::least_bytes(map));
            let lightest = weight_for(map.best_factor(kinds.get(survey.kind).class));
            let closed = PortalGraph::closed(map, survey.size(), lightest.into());
            return (closed, vec![everywhere]);
        };
        let pages = map.pages_unlike(sources.terrain.known_to(model.survey.team));
        let page_size = map.corner_of((PAGE as i32, PAGE as i32));
        let mut areas =
            Vec::from_iter(pages.map(|(left, top)| {
                Rect::sized(map.corner_of((left as i32, top as i32)), page_size)
            }));
        let ghosts = sources.ghosts.iter();
        areas.extend(ghosts.map(|ghost| ghost.building.outline().bounds()));
        sources.collision.solids(everywhere, |object| {
            if model.survey.width != survey.width
                || kinds.of(object.body).gate
                || sources.traits.unseen.contains(object.body.entity)
            {
                areas.push(object.outline.bounds());
            }
        });
        (model.bare.sibling(), areas)
    }
}

impl Graphs {
    #[inline]
    fn for_marches(&self) -> &PortalGraph {
        self.tolled.as_ref().unwrap_or(&self.bare)
    }

    /// Reads some areas afresh into the bare graph. Returns the sectors that have changed.
    fn refresh(
        &mut self,
        areas: &[Rect],
        sources: Sources<'_>,
        built: &mut Built,
        workers: Workers,
    ) -> Vec<SectorId> {
        if areas.is_empty() {
            return Vec::new();
        }
        let map = sources.terrain.map();
        let blocks = areas
            .iter()
            .map(|&it| Block::reaching(map, it, self.survey));
        let mut sectors = Vec::from_iter(blocks.flat_map(Block::sectors));
        sectors.sort_unstable();
        sectors.dedup();
        let chart = Chart::new(sources, self.survey, &sectors);
        Arc::make_mut(&mut self.bare).refresh(|id| chart.tiles(id), &sectors, built, workers)
    }

    /// Has the tolled graph follow the traffic, and the `changed` sectors of the bare one. Those
    /// that change in it are added to them.
    fn put_tolls(
        &mut self,
        changed: &mut Vec<SectorId>,
        traffic: &Traffic,
        built: &mut Built,
        workers: Workers,
    ) {
        let survey = self.survey;
        let retolled = traffic.changed.iter().filter(|key| key.0 == survey);
        let mut sectors = Vec::from_iter(retolled.map(|key| key.1));
        if self.tolled.is_some() {
            sectors.extend(&*changed);
        }
        if sectors.is_empty() {
            return;
        }
        sectors.sort_unstable();
        sectors.dedup();
        let bare = &self.bare;
        let tiles_of = |id| {
            let tiles = &bare.sector(id).tiles;
            let tolls = traffic.tolls((survey, id));
            tolls.map_or_else(|| tiles.clone(), |tolls| tolls.put_on(tiles))
        };
        let tolled = self.tolled.get_or_insert_with(|| Arc::new(bare.sibling()));
        changed.extend(Arc::make_mut(tolled).refresh(tiles_of, &sectors, built, workers));
        self.tolled.take_if(|_| !traffic.has_tolls(survey));
    }
}
