//! One tick as a renderer needs it, made where the match is simulated and read where it is drawn.

use std::sync::Arc;

use phalanx::replay::{RulesError, Simulation};
use phalanx::sim::setup::Map;
use phalanx::sim::state::Value;
use phalanx::sim::view::{Frozen, Viewpoint};
use phalanx::sim::{Game, KindId, PlayerId, StateHash, Tick};
use serde_json::json;

use crate::error::{ErrorKind, Result};
use crate::pose::{Sample, Tracks};
use crate::{Error, Json};

/// What stays the same from one loading of a world to the next.
pub(crate) struct Scene {
    pub json: Json,
    pub tick_rate: f64,
    /// The game, unless a rules module plays it.
    pub game: Option<Game>,
    /// The player whose fog is shown, if any is.
    pub fogged: Option<PlayerId>,
    first_map: Map,
}

pub(crate) struct Picture {
    pub scene: Arc<Scene>,
    pub tick: Tick,
    pub hash: StateHash,
    /// The tick from which the tracks lead. It is this one, if the world has just been loaded.
    pub since: Tick,
    pub tracks: Arc<Tracks>,
    pub map: Map,
    pub player_status: Option<Value>,
    /// The world, for a reader on another thread.
    pub frozen: Option<Frozen>,
}

/// Takes the pictures of one world for one viewer.
pub(crate) struct Camera {
    scene: Arc<Scene>,
    viewer: Option<PlayerId>,
    viewpoint: Option<Viewpoint>,
    freezes: bool,
    last: Option<(Tick, Arc<Tracks>)>,
}

fn failure(cause: RulesError) -> Error {
    ErrorKind::Rules.because(cause)
}

impl Camera {
    /// Without a viewer it shows all.
    pub fn new(
        simulation: &dyn Simulation,
        viewer: Option<PlayerId>,
        freezes: bool,
    ) -> Result<Self> {
        let world = simulation.as_world();
        if let (Some(viewer), Some(world)) = (viewer, world)
            && viewer.0 >= world.setup().players
        {
            return Err(ErrorKind::Argument.because(format_args!("there is no player {viewer}")));
        }
        let scene = simulation.scene().map_err(failure)?;
        let first_map = scene.map().map_err(|it| ErrorKind::Content.because(it))?;
        let game = world.map(|world| world.game().clone());
        let json = json!({
            "game": scene.game,
            "tick_rate": scene.tick_rate,
            "columns": scene.width,
            "rows": scene.height,
            "tile_size": scene.tile_size,
            "terrains": first_map.terrains(),
            "obstacles": scene.obstacles,
            "kinds": scene.kinds,
            "orders": scene.orders,
            "bots": Vec::from_iter(game.iter().flat_map(Game::bot_names)),
            "rules": scene.rules,
            "presentation": scene.presentation,
        });
        let has_fog = world.is_some_and(|world| world.sight_ranges().is_some());
        let scene = Scene {
            json,
            tick_rate: scene.tick_rate.into(),
            game,
            fogged: viewer.filter(|_| has_fog),
            first_map,
        };
        Ok(Self {
            scene: Arc::new(scene),
            viewer,
            viewpoint: world.map(|world| Viewpoint::new(world, viewer)),
            freezes,
            last: None,
        })
    }

    pub fn tick_rate(&self) -> f64 {
        self.scene.tick_rate
    }

    /// A picture, unless the last one was of this tick.
    pub fn take(&mut self, simulation: &dyn Simulation) -> Result<Option<Picture>> {
        let tick = simulation.tick();
        if self.last.as_ref().is_some_and(|last| last.0 == tick) {
            return Ok(None);
        }
        let (since, earlier) = self.last.take().unwrap_or((tick, Arc::default()));
        let mut picture = Picture {
            scene: self.scene.clone(),
            tick,
            hash: simulation.hash(),
            since,
            tracks: Arc::default(),
            map: self.scene.first_map.clone(),
            player_status: None,
            frozen: None,
        };
        if let (Some(world), Some(viewpoint)) = (simulation.as_world(), &self.viewpoint) {
            let context = world.view();
            let (seen, remembered) = viewpoint.survey(&context);
            let seen = seen.into_iter().map(|body| Sample::of_body(&context, body));
            let samples = seen.chain(remembered.iter().map(Sample::of_remembered));
            picture.tracks = Tracks::after(&earlier, samples).into();
            let known = self.viewer.map(|viewer| context.terrain_known_to(viewer));
            picture.map = known.unwrap_or(context.terrain()).clone();
            picture.player_status = viewpoint.status(&context);
            picture.frozen = self.freezes.then(|| world.freeze());
        } else {
            let figures = simulation.figures().map_err(failure)?;
            let units = figures.filter(|it| it.is_active && it.kind != KindId::OBSTACLE);
            picture.tracks = Tracks::after(&earlier, units.map(|it| Sample::of_figure(&it))).into();
        }
        self.last = Some((tick, picture.tracks.clone()));
        Ok(Some(picture))
    }
}

impl Picture {
    /// Whether its world has just been loaded.
    pub fn is_first(&self) -> bool {
        self.since == self.tick
    }

    /// The share of the tracks' way that is left at a moment, which is in ticks.
    pub fn left_at(&self, moment: f64) -> f32 {
        let span = f64::from(self.tick.0 - self.since.0).max(1.0);
        ((f64::from(self.tick.0) - moment) / span).clamp(0.0, 1.0) as f32
    }
}
