//! Has teams learn of the buildings, ghosts and changed tiles that their units see.

use super::{Building, Ghost, Target, Team};
use crate::collision::Outline;
use crate::random::mix;
use crate::runtime::Workers;
use crate::setup::Domain;
use crate::terrain::{PATCH, Patch};
use crate::traits::Unseen;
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
    Tiles(Patch),
}

/// One search, and what it found.
#[derive(Debug)]
struct Lookout {
    news: News,
    among: Players,
    /// The players who now know all of it.
    learners: Players,
    /// The tiles of a patch that each team has seen.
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
        let patches = self.terrain.unseen(turn);
        let patches = patches.map(|(patch, players)| (News::Tiles(patch), players));
        let all = buildings.chain(ghosts).chain(patches);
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
                News::Tiles(patch) => self.terrain.unseen_by(patch),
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
                News::Tiles(patch) => {
                    self.terrain.learn(patch, &lookout.tiles, learners);
                    (!lookout.tiles.is_empty()).then(|| patch.area(self.terrain.map()))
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
        let strangers = |owner| self.teams.seated.without(self.teams.allies_of(owner));
        let unseen_by = self.traits.unseen.remove(entity).map(|it| it.by);
        if let Some(building) = was.filter(|it| it.kind != KindId::OBSTACLE && !self.is_starting) {
            let known_to = strangers(building.player).without(unseen_by.unwrap_or_default());
            if !known_to.is_empty() {
                self.fresh.push(News::Ghost(self.ghosts.all().len()));
                self.ghosts.add(Ghost { building, known_to });
            }
        }
        // What is neutral at the start is part of the map.
        let is_on_map = |it: &&Building| {
            it.kind == KindId::OBSTACLE || self.is_starting && it.player == PlayerId::NEUTRAL
        };
        if let Some(building) = is.filter(|it| !is_on_map(it)) {
            let by = strangers(building.player);
            let turn = turn_at(building.position);
            if !by.is_empty() {
                self.traits.unseen.insert(entity, Unseen { by, turn });
                self.fresh.push(News::Building(entity));
            }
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

    /// How far from its centre a unit feels things.
    fn touch_of(&self, body: &Body) -> Fx {
        match self.kinds.of(body).domain {
            Domain::Ground => body.radius + self.terrain.map().tile_size() * TOUCH,
            _ => Fx::ZERO,
        }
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
            News::Tiles(patch) => self.search_patch(core, patch),
        }
        self.learners = self.among.without(self.among.without(self.learners));
    }

    fn search_outline(&mut self, core: &Core, outline: Outline<'_>, hidden_from: Players) {
        core.each_near(&self.among, outline.bounds(), |own| {
            if self.learners.contains(own.player) {
                return;
            }
            let mut range = core.touch_of(own);
            if !hidden_from.contains(own.player) {
                range = range.max(core.sight_of(own));
            }
            let mut targets = outline.parts().map(|part| Target {
                radius: part.radius,
                ..Target::point(part.core.nearest_to(own.position))
            });
            if targets.any(|target| core.watches_within(range, own, target)) {
                self.learners = self.learners.union(core.teams.allies_of(own.player));
            }
        });
    }

    fn search_patch(&mut self, core: &Core, patch: Patch) {
        let map = core.terrain.map();
        // By team: the tiles that it remembered wrongly, and those of them that it still does.
        let mut teams: Vec<(Team, u64, u64)> = Vec::new();
        core.each_near(&self.among, patch.area(map), |own| {
            let team = core.teams.of(own.player);
            let index = teams.iter().position(|it| it.0 == team).unwrap_or_else(|| {
                let stale = core.terrain.stale(team, patch);
                teams.push((team, stale, stale));
                teams.len() - 1
            });
            let left = &mut teams[index].2;
            let range = core.touch_of(own).max(core.sight_of(own));
            let mut untried = *left;
            while untried != 0 {
                let bit = untried.trailing_zeros();
                untried &= untried - 1;
                let (column, row) = patch.tile(bit);
                let min = map.corner_of((column as i32, row as i32));
                let square = Rect::sized(min, Vec2::splat(map.tile_size() - Fx::STEP));
                let target = Target::point(square.nearest_to(own.position));
                *left &= !(u64::from(core.watches_within(range, own, target)) << bit);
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

const _: () = assert!(PATCH * PATCH == u64::BITS);
