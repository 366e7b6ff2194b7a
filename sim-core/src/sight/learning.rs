//! Has teams learn of the buildings, ghosts and changed tiles that their units see.

use super::{Building, Ghost, Target, Team};
use crate::collision::{Outline, Part};
use crate::random::mix;
use crate::runtime::Workers;
use crate::setup::Domain;
use crate::terrain::{CHUNK, Chunk};
use crate::traits::{Exceptions, Unseen};
use crate::world::Core;
use crate::{Body, Entity, Fx, KindId, PlayerId, Players, Query, Rect, Vec2};

/// Whatever some team has not seen is looked for as it happens, and then once in so many ticks.
pub(crate) const LOOK_INTERVAL: u8 = 8;
/// A ground unit feels what is within so many tiles of its disc, even if it is blind or that is hidden.
const TOUCH: i32 = 2;

/// The tick of each interval in which something is looked for. It follows from the place alone, so
/// it tells a team nothing that is hidden from it.
pub(crate) fn turn_at(place: Vec2) -> u8 {
    (mix(bytemuck::cast(place)) % u64::from(LOOK_INTERVAL)) as u8
}

/// Something that some players have yet to learn of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum News {
    Building(Entity),
    /// The index of a ghost.
    Ghost(usize),
    Tiles(Chunk),
}

/// One search, and what it found.
#[derive(Debug)]
struct Lookout {
    news: News,
    among: Players,
    /// The players who now know all of it.
    learners: Players,
    /// The tiles of a chunk that each team has seen.
    tiles: Vec<(Team, u64)>,
}

/// Working memory for the searches.
#[derive(Debug, Default)]
pub(crate) struct Lookouts(Vec<Lookout>);

impl Core {
    /// Looks for all whose turn it is.
    pub fn look_for_turn(&mut self, turn: u8, lookouts: &mut Lookouts, workers: Workers) {
        let unseen = self.traits.unseen.iter().filter(|it| it.1.turn == turn);
        let buildings = unseen.map(|(entity, unseen)| (News::Building(entity), unseen.by));
        let ghosts = self.ghosts.all().iter().enumerate();
        let ghosts = ghosts.filter(|(_, ghost)| turn_at(ghost.building.position) == turn);
        let ghosts = ghosts.map(|(index, ghost)| (News::Ghost(index), ghost.known_to));
        let chunks = self.terrain.unseen(turn);
        let chunks = chunks.map(|(chunk, players)| (News::Tiles(chunk), players));
        let all = buildings.chain(ghosts).chain(chunks);
        lookouts.0.extend(all.map(Lookout::new));
        self.learn(lookouts, workers);
    }

    /// Looks for what the last flush has changed, so that whoever watched it knows at once.
    pub fn look_for_fresh(&mut self, lookouts: &mut Lookouts, workers: Workers) {
        self.fresh.sort_unstable();
        self.fresh.dedup();
        for news in self.fresh.drain(..) {
            let among = match news {
                News::Building(entity) => self.traits.unseen.get(entity).map(|it| it.by),
                News::Ghost(index) => Some(self.ghosts.all()[index].known_to),
                News::Tiles(chunk) => self.terrain.unseen_by(chunk),
            };
            lookouts
                .0
                .extend(among.map(|among| Lookout::new((news, among))));
        }
        self.learn(lookouts, workers);
    }

    fn learn(&mut self, Lookouts(lookouts): &mut Lookouts, workers: Workers) {
        workers.each(lookouts, |_, lookout| lookout.search(self));

        let mut has_forgotten = false;
        for lookout in lookouts.drain(..) {
            let learners = lookout.learners;
            let area = match lookout.news {
                News::Tiles(chunk) => {
                    self.terrain.learn(chunk, &lookout.tiles, learners);
                    (!lookout.tiles.is_empty()).then(|| chunk.area(self.terrain.map()))
                }
                _ if learners.is_empty() => None,
                News::Building(entity) => {
                    self.traits.show(entity, learners);
                    self.building(entity).map(|it| it.outline().bounds())
                }
                News::Ghost(index) => {
                    has_forgotten = true;
                    self.ghosts.forget(index, learners);
                    Some(self.ghosts.all()[index].building.outline().bounds())
                }
            };
            area.into_iter()
                .for_each(|it| self.paths.surveys.mark_changed(it));
        }
        if has_forgotten {
            self.ghosts.sweep();
        }
    }

    /// The players outside an owner's team.
    fn strangers_to(&self, owner: PlayerId) -> Players {
        self.teams.seated.without(self.teams.allies_of(owner))
    }

    /// A static body has come, gone or changed. Whoever knew it as it was keeps a ghost of that, and
    /// none but its owner's team knows it as it is.
    pub fn replace_building(
        &mut self,
        entity: Entity,
        was: Option<Building>,
        is: Option<&Building>,
    ) {
        if !self.teams.has_fog || was.as_ref() == is {
            return;
        }
        let exceptions = self.traits.visibilities.get(entity).copied();
        let exceptions = exceptions.unwrap_or_default();
        let unseen_by = self.traits.unseen.remove(entity).map(|it| it.by);
        let mut unaware = self.teams.seated;
        if let Some(building) = was {
            let strangers = self.strangers_to(building.player);
            // A team knows who has taken its building.
            if is.is_some_and(|it| it.position == building.position) {
                unaware = strangers;
            }
            let known_to = strangers.without(unseen_by.unwrap_or_default());
            self.leave_ghost(building, known_to.without(exceptions.revealed_to));
        }
        if let Some(building) = is.filter(|it| it.kind != KindId::OBSTACLE) {
            // What is neutral at the start is part of the map.
            if self.is_starting && building.player == PlayerId::NEUTRAL {
                unaware = exceptions.hidden_from;
            }
            self.mark_unseen(entity, building, unaware);
        }
    }

    /// A unit's visibility has changed. If it is a building, it is as good as gone to those who knew
    /// it and from whom it is now hidden.
    pub fn revise_visibility(&mut self, entity: Entity, was: Exceptions, is: Exceptions) {
        let building = self.building(entity);
        let Some(building) =
            building.filter(|it| self.teams.has_fog && it.kind != KindId::OBSTACLE)
        else {
            return;
        };
        let unseen_by = self.traits.unseen.remove(entity).map(|it| it.by);
        let unseen_by = unseen_by.unwrap_or_default();
        let known_to = self.strangers_to(building.player).without(unseen_by);
        let losers = known_to.intersection(is.hidden_from.without(was.hidden_from));
        self.mark_unseen(entity, &building, unseen_by.union(losers));
        if !losers.is_empty() {
            self.paths.surveys.mark_changed(building.outline().bounds());
            self.leave_ghost(building, losers.without(was.revealed_to));
        }
    }

    /// Notes that those of some players who are not in its owner's team have yet to see a building.
    pub fn mark_unseen(&mut self, entity: Entity, building: &Building, players: Players) {
        let by = players.intersection(self.strangers_to(building.player));
        let turn = turn_at(building.position);
        if !by.is_empty() {
            self.traits.unseen.insert(entity, Unseen { by, turn });
            self.fresh.push(News::Building(entity));
        }
    }

    fn leave_ghost(&mut self, building: Building, known_to: Players) {
        if !(known_to.is_empty() || self.is_starting || building.kind == KindId::OBSTACLE) {
            self.fresh.push(News::Ghost(self.ghosts.all().len()));
            self.ghosts.add(Ghost { building, known_to });
        }
    }

    /// Calls `each` with the units of some players that may see or feel something in an area.
    fn each_near(&self, players: &Players, area: Rect, each: impl FnMut(&Body)) {
        let reach = self
            .longest_sight()
            .max(self.terrain.map().tile_size() * TOUCH);
        let units = Query::new(self.collision()).of(players);
        units.each_around(area.grown(reach), each);
    }

    /// Whether a ground unit is near a target that it could see or walk up to.
    fn feels(&self, own: &Body, target: Target) -> bool {
        let tile_size = self.terrain.map().tile_size();
        let reach = Part::disc(target.at, target.radius + tile_size * TOUCH);
        let is_approachable = || {
            // The target may be a wall itself.
            let outside = (own.position - target.at).at_most(target.radius + tile_size / 8);
            let walls = self.walls_of(own);
            walls.cast(own.position, target.at + outside).is_none()
        };
        self.kinds.of(own).domain == Domain::Ground
            && self.outline_meets(own, reach)
            && (self.is_unscreened(own, target) || is_approachable())
    }
}

impl Lookout {
    fn new((news, among): (News, Players)) -> Self {
        Self {
            news,
            among,
            learners: Players::default(),
            tiles: Vec::new(),
        }
    }

    fn search(&mut self, core: &Core) {
        match self.news {
            News::Building(entity) => {
                let building = core.building(entity).expect("an unseen building stands");
                let exceptions = core.traits.visibilities.get(entity);
                let exceptions = exceptions.copied().unwrap_or_default();
                self.learners = exceptions.revealed_to;
                self.search_outline(core, building.outline(), exceptions.hidden_from);
            }
            News::Ghost(index) => {
                let outline = core.ghosts.all()[index].building.outline();
                self.search_outline(core, outline, Players::default());
            }
            News::Tiles(chunk) => self.search_chunk(core, chunk),
        }
        self.learners = self.learners.intersection(self.among);
    }

    fn search_outline(&mut self, core: &Core, outline: Outline<'_>, hidden_from: Players) {
        core.each_near(&self.among, outline.bounds(), |own| {
            if self.learners.contains(own.player) {
                return;
            }
            let may_see = !hidden_from.contains(own.player);
            let mut targets = outline.parts().map(|part| Target {
                radius: part.radius,
                ..Target::point(part.core.nearest_to(own.position))
            });
            if targets.any(|target| may_see && core.watches(own, target) || core.feels(own, target))
            {
                self.learners = self.learners.union(core.teams.allies_of(own.player));
            }
        });
    }

    fn search_chunk(&mut self, core: &Core, chunk: Chunk) {
        let map = core.terrain.map();
        // By team: the tiles that it remembered wrongly, and those of them that it still does.
        let mut teams: Vec<(Team, u64, u64)> = Vec::new();
        let area = chunk.area(map);
        core.each_near(&self.among, area, |own| {
            let range = (own.radius + map.tile_size() * TOUCH).max(core.sight_of(own));
            if !area.nearest_to(own.position).is_within(range, own.position) {
                return;
            }
            let team = core.teams.of(own.player);
            let index = teams.iter().position(|it| it.0 == team).unwrap_or_else(|| {
                let stale = core.terrain.stale(team, chunk);
                teams.push((team, stale, stale));
                teams.len() - 1
            });
            let left = &mut teams[index].2;
            let mut untried = *left;
            while untried != 0 {
                let bit = untried.trailing_zeros();
                untried &= untried - 1;
                let (column, row) = chunk.tile(bit);
                let min = map.corner_of((column as i32, row as i32));
                let square = Rect::sized(min, Vec2::splat(map.tile_size() - Fx::STEP));
                let target = Target::point(square.nearest_to(own.position));
                let is_noticed = core.watches(own, target) || core.feels(own, target);
                *left &= !(u64::from(is_noticed) << bit);
            }
        });
        for (team, stale, left) in teams {
            self.tiles
                .extend((stale != left).then_some((team, stale ^ left)));
            if left == 0 {
                self.learners = self.learners.union(*core.teams.players(team));
            }
        }
    }
}

const _: () = assert!(CHUNK * CHUNK == u64::BITS);
