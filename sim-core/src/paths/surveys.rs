//! The portal graphs of a world: one for each team, way of moving and width that its units have.

use std::sync::Arc;

use super::chart::{Chart, Sources};
use super::graph::{Block, Built, PortalGraph, SectorId};
use super::tiles::weight_for;
use crate::kinds::Kinds;
use crate::runtime::Workers;
use crate::setup::{Domain, Map, PAGE};
use crate::sight::Team;
use crate::walls::WIDEST;
use crate::{Fx, KindId, Rect, State, Vec2};

/// All that a portal graph follows from, besides the state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct Survey {
    /// The first kind that has the units' movement class and collision layers.
    pub kind: KindId,
    /// The side of the square that a unit needs, in tiles.
    pub size: u8,
    /// Whose knowledge and gates count.
    pub team: Team,
}

impl Survey {
    /// The survey for a unit, unless it flies or stands.
    #[inline]
    pub fn of(kinds: &Kinds, kind: KindId, radius: Fx, team: Team, map: &Map) -> Option<Self> {
        let params = kinds.get(kind);
        (params.domain == Domain::Ground).then(|| Self {
            kind: params.surveyed_as,
            size: (map.line_at(radius * 2 - Fx::STEP) + 1).min(WIDEST) as u8,
            team,
        })
    }

    /// Whether a unit could have it.
    pub(super) fn is_sound(self, sources: Sources<'_>) -> bool {
        let params = sources.collision.kinds.get(self.kind);
        params.domain == Domain::Ground
            && params.surveyed_as == self.kind
            && (1..=WIDEST).contains(&i32::from(self.size))
            && sources.teams.has(self.team)
    }
}

/// Which graphs exist depends on the past, so it must never show. What is in one does not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Surveys {
    graphs: Vec<(Survey, Arc<PortalGraph>)>,
    /// The surveys that are needed and have no graph yet. Both lists are sorted.
    missing: Vec<Survey>,
    /// The areas that may have changed for some team since the graphs were updated.
    changed: Vec<Rect>,
}

impl Surveys {
    /// Has the next update make a graph, and the one for the thinnest line that goes with it.
    #[inline]
    pub fn need(&mut self, survey: Survey) {
        if self.get(survey).is_none()
            && let Err(index) = self.missing.binary_search(&survey)
        {
            self.missing.insert(index, survey);
            self.need(Survey { size: 1, ..survey });
        }
    }

    pub fn mark_changed(&mut self, area: Rect) {
        if !self.graphs.is_empty() {
            self.changed.push(area);
        }
    }

    #[inline]
    pub(super) fn get(&self, survey: Survey) -> Option<&PortalGraph> {
        let index = self.graphs.binary_search_by_key(&survey, |it| it.0).ok()?;
        Some(&self.graphs[index].1)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.graphs.iter().map(|(_, graph)| graph.bytes()).sum()
    }

    /// How many graphs there would be.
    pub(super) fn needed(&self) -> usize {
        self.graphs.len() + self.missing.len()
    }

    pub(super) fn has_graphs(&self) -> bool {
        !self.graphs.is_empty()
    }

    /// Brings the graphs up to date and makes the missing ones. `repair` is given each that has
    /// changed, with the sectors that have.
    pub(super) fn update(
        &mut self,
        sources: Sources<'_>,
        workers: Workers,
        mut repair: impl FnMut(Survey, &PortalGraph, &[SectorId]),
    ) {
        let built = &mut Built::default();
        if !self.changed.is_empty() {
            for (survey, graph) in &mut self.graphs {
                let graph = Arc::make_mut(graph);
                let changed = refresh(graph, *survey, &self.changed, sources, built, workers);
                if !changed.is_empty() {
                    repair(*survey, graph, &changed);
                }
            }
            self.changed.clear();
        }
        for survey in std::mem::take(&mut self.missing) {
            let (mut graph, areas) = self.draft(survey, sources, workers);
            refresh(&mut graph, survey, &areas, sources, built, workers);
            let index = self.graphs.partition_point(|it| it.0 < survey);
            self.graphs.insert(index, (survey, Arc::new(graph)));
        }
    }

    /// A graph to start from, and the areas in which it may be wrong. Another team's is right but
    /// for gates, and for what only one of the two has seen.
    fn draft(
        &self,
        survey: Survey,
        sources: Sources<'_>,
        workers: Workers,
    ) -> (PortalGraph, Vec<Rect>) {
        let map = sources.terrain.known_to(survey.team);
        let kinds = sources.collision.kinds;
        let everywhere = Rect::between(Vec2::ZERO, map.size());
        let is_alike = |other: &Survey| (other.kind, other.size) == (survey.kind, survey.size);
        let Some((other, graph)) = self.graphs.iter().find(|(other, _)| is_alike(other)) else {
            workers.claim(PortalGraph::least_bytes(map));
            let lightest = weight_for(map.best_factor(kinds.get(survey.kind).class));
            let closed = PortalGraph::closed(map, survey.size, lightest.into());
            return (closed, vec![everywhere]);
        };
        let pages = map.pages_unlike(sources.terrain.known_to(other.team));
        let page_size = map.corner_of((PAGE as i32, PAGE as i32));
        let mut areas =
            Vec::from_iter(pages.map(|(left, top)| {
                Rect::sized(map.corner_of((left as i32, top as i32)), page_size)
            }));
        let ghosts = sources.ghosts.iter();
        areas.extend(ghosts.map(|ghost| ghost.building.outline().bounds()));
        sources.collision.solids(everywhere, |object| {
            if kinds.of(object.body).gate || sources.traits.unseen.contains(object.body.entity) {
                areas.push(object.outline.bounds());
            }
        });
        (graph.sibling(), areas)
    }
}

fn refresh(
    graph: &mut PortalGraph,
    survey: Survey,
    areas: &[Rect],
    sources: Sources<'_>,
    built: &mut Built,
    workers: Workers,
) -> Vec<SectorId> {
    let map = sources.terrain.map();
    let blocks = areas
        .iter()
        .map(|&it| Block::reaching(map, it, survey.size));
    let mut sectors = Vec::from_iter(blocks.flat_map(Block::sectors));
    sectors.sort_unstable();
    sectors.dedup();
    let chart = Chart::new(sources, survey, &sectors);
    graph.refresh(&chart, &sectors, built, workers)
}
