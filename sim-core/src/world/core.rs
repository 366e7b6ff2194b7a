//! What systems see: the rules, and all of the state but the allocator.

use std::any::Any;
use std::sync::{Arc, Mutex, RwLockReadGuard};

use crate::collision::{ColliderSet, CollisionScene, Contacts};
use crate::context::Access;
use crate::entity::{self, Alive, Table};
use crate::formations::Formations;
use crate::game::COLLIDERS;
use crate::goals::Goals;
use crate::kinds::{Kinds, scaled};
use crate::paths::{Guide, Paths, PortalGraph, Sources, Survey};
use crate::runtime::Workers;
use crate::setup::{Domain, Setup, Walls};
use crate::sight::{Ghosts, News, Teams};
use crate::space::Space;
use crate::terrain::TerrainState;
use crate::traits::Traits;
use crate::{Body, Collider, Context, Fx, Game, Runtime, ScriptMeter, Store, Tick};

/// The part of a [`World`](crate::World) that a [`Context`] can reach.
pub(crate) struct Core {
    pub game: Game,
    pub setup: Arc<Setup>,
    pub kinds: Arc<Kinds>,
    pub teams: Arc<Teams>,
    /// The values of the game's fields, in the order of their types.
    pub fields: Arc<[Box<dyn Any + Send + Sync>]>,
    pub prepared: Arc<[Box<dyn Any + Send + Sync>]>,
    /// Whether the setup's units are still being placed, and the systems set up.
    pub is_starting: bool,
    pub script_meter: Mutex<ScriptMeter>,

    pub tick: Tick,
    pub alive: Store<Alive>,
    pub tables: Vec<Box<dyn Table>>,
    pub space: Space,
    pub traits: Traits,
    pub terrain: TerrainState,
    pub ghosts: Ghosts,
    /// What has changed within the present flush, for the teams to learn of.
    pub fresh: Vec<News>,
    pub goals: Goals,
    pub formations: Formations,
    pub paths: Paths,
    pub collider_set: ColliderSet,
    pub contacts: Contacts,
}

impl Core {
    pub(super) fn new(game: &Game, setup: Arc<Setup>, runtime: &Runtime) -> Self {
        let registry = &game.0;
        let kinds = Kinds::new(&setup);
        let fields = registry.fields.iter();
        let fields = fields.map(|field| (field.resolve)(field.scope, &setup));
        let prepared = registry.preparations.iter().map(|prepare| prepare(&setup));
        let tables = registry.tables.iter();
        let tables = tables.map(|table| (table.new)(!table.hooks.is_empty()));
        let teams = Teams::new(game, &setup);
        let mut core = Self {
            game: game.clone(),
            is_starting: false,
            script_meter: Mutex::new(ScriptMeter::new(runtime.is_following)),
            fields: fields.collect(),
            prepared: prepared.collect(),
            tick: Tick(0),
            alive: Store::new(),
            tables: tables.collect(),
            space: Space::new(setup.map.size(), &kinds, runtime),
            goals: Goals::default(),
            formations: Formations::default(),
            traits: Traits::new(),
            terrain: TerrainState::new(&setup.map, &teams),
            ghosts: Ghosts::default(),
            fresh: Vec::new(),
            paths: Paths::new(&kinds, &setup.map),
            collider_set: ColliderSet::default(),
            contacts: Contacts::default(),
            kinds: Arc::new(kinds),
            teams: Arc::new(teams),
            setup,
        };
        let sights = registry.view_rules.sights(&core.context(Access::ReadOnly));
        Arc::make_mut(&mut core.teams).set_sights(sights);
        core
    }

    #[inline]
    pub fn context<'a>(&'a self, access: Access<'a>) -> Context<'a> {
        Context { core: self, access }
    }

    pub fn collision(&self) -> CollisionScene<'_> {
        CollisionScene {
            space: &self.space,
            kinds: &self.kinds,
            collider_set: &self.collider_set,
        }
    }

    pub fn colliders(&self) -> RwLockReadGuard<'_, Store<Collider>> {
        entity::read(&self.tables[COLLIDERS.index()].components().store)
    }

    /// The colliders, without the cost of a lock.
    #[inline]
    pub fn colliders_mut(&mut self) -> &Store<Collider> {
        entity::own(&mut self.tables[COLLIDERS.index()].components_mut().store)
    }

    pub fn update_collider_set(&mut self) {
        if !self.collider_set.is_up_to_date() {
            let colliders = entity::own(&mut self.tables[COLLIDERS.index()].components_mut().store);
            self.collider_set
                .apply_changes(colliders, &self.space, &self.kinds);
        }
    }

    /// Brings the paths up to date with the terrain, the static bodies and what the teams know.
    pub fn update_path_graphs(&mut self, workers: Workers) {
        let (paths, sources) = self.paths_and_sources();
        paths.update(sources, workers);
    }

    pub fn path_sources(&self) -> Sources<'_> {
        Sources {
            terrain: &self.terrain,
            teams: &self.teams,
            collision: self.collision(),
            traits: &self.traits,
            ghosts: self.ghosts.all(),
        }
    }

    pub fn paths_and_sources(&mut self) -> (&mut Paths, Sources<'_>) {
        let sources = Sources {
            terrain: &self.terrain,
            teams: &self.teams,
            collision: CollisionScene {
                space: &self.space,
                kinds: &self.kinds,
                collider_set: &self.collider_set,
            },
            traits: &self.traits,
            ghosts: self.ghosts.all(),
        };
        (&mut self.paths, sources)
    }

    #[inline]
    pub fn survey_of(&self, body: &Body) -> Option<Survey> {
        let team = self.teams.of(body.player);
        Survey::of(
            &self.kinds,
            body.kind,
            body.radius,
            team,
            self.terrain.map(),
        )
    }

    /// The survey that a unit's march goes by.
    #[inline]
    pub fn march_survey_of(&self, body: &Body) -> Option<Survey> {
        let units = self.goals.marching_to(body.goal);
        let survey = self.paths.for_group(self.survey_of(body)?, units);
        Some(survey.pressing_on(self.presses_on(body)))
    }

    /// Sees to it that a unit has its graph from the next update on.
    #[inline]
    pub fn need_survey(&mut self, body: &Body) {
        if let Some(survey) = self.survey_of(body) {
            self.paths.surveys.need(survey);
        }
    }

    /// [`need_survey`](Self::need_survey) for every unit.
    pub fn need_all_surveys(&mut self) {
        for body in self.space.unordered() {
            if let Some(survey) = self.survey_of(body) {
                self.paths.surveys.need(survey);
            }
        }
    }

    /// What a unit knows of the ground and the buildings. There is nothing for one that flies, or
    /// that knows of nothing in its way.
    #[inline]
    pub fn guide(&self, body: &Body) -> Option<Guide<'_>> {
        let survey = self.survey_of(body)?;
        Some(self.guide_by(survey, self.paths.graph(survey)?))
    }

    /// What it would know if it were one tile wide.
    #[inline]
    pub fn thin_guide(&self, body: &Body) -> Option<Guide<'_>> {
        let survey = self.survey_of(body)?.thin();
        Some(self.guide_by(survey, self.paths.graph(survey)?))
    }

    /// What its march goes by, which also heeds the units in its way.
    #[inline]
    pub fn tolled_guide(&self, body: &Body) -> Option<Guide<'_>> {
        let survey = self.march_survey_of(body)?;
        Some(self.guide_by(survey, self.paths.tolled_graph(survey)?))
    }

    #[inline]
    fn guide_by<'a>(&'a self, survey: Survey, graph: &'a PortalGraph) -> Guide<'a> {
        let class = self.kinds.get(survey.kind).class;
        Guide {
            survey,
            graph,
            walls: self.terrain.known_to(survey.team).walls(class),
        }
    }

    /// The walls that stop a body. One that flies has only the map's edge.
    #[inline(always)]
    pub fn walls_of(&self, body: &Body) -> Walls<'_> {
        self.terrain
            .map()
            .wall_layer(self.kinds.of(body).wall_layer)
    }

    #[inline(always)]
    fn own_speed(&self, body: &Body) -> Option<Fx> {
        let drive = body
            .is_driven()
            .then(|| self.traits.drives.get(body.entity));
        drive.flatten()?.speed
    }

    /// A unit's speed on plain ground, in world units a second.
    pub fn speed_of(&self, body: &Body) -> Fx {
        self.own_speed(body).unwrap_or(self.kinds.of(body).speed)
    }

    /// The distance that a unit walks in a tick on plain ground.
    #[inline(always)]
    pub fn own_step(&self, body: &Body) -> Fx {
        let own = self
            .own_speed(body)
            .map(|it| it / i32::from(self.setup.tick_rate));
        own.unwrap_or(self.kinds.of(body).step)
    }

    /// What the ground under a unit multiplies its speed by.
    #[inline(always)]
    pub fn speed_factor(&self, body: &Body) -> Fx {
        let map = self.terrain.map();
        let params = self.kinds.of(body);
        match map.has_factors(params.class) && params.domain == Domain::Ground {
            true => map.speed_factor(params.class, body.position),
            false => Fx::ONE,
        }
    }

    /// The distance that a unit walks in a tick where it stands.
    #[inline(always)]
    pub fn step_of(&self, body: &Body) -> Fx {
        if body.is_driven() {
            return scaled(self.own_step(body), self.speed_factor(body));
        }
        let map = self.terrain.map();
        match map.variety.factors {
            0 => self.kinds.of(body).step,
            _ => self.kinds.step_on(body.kind, map.byte_at(body.position)),
        }
    }
}
