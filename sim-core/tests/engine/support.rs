//! A small game and scene builder that the engine's tests share.

use std::sync::Arc;

use phalanx_sim::setup::{Kind, Map, Obstacle, ScriptedOrder, Setup, Spawn};
use phalanx_sim::*;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, State, Deserialize)]
pub struct Go(pub Vec2);

impl Order for Go {
    const NAME: &'static str = "Go";

    fn apply(
        &self,
        issued: Issued<'_>,
        _: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        issued
            .units
            .iter()
            .for_each(|&unit| commands.move_to(unit, self.0));
        Ok(())
    }
}

/// Hundredths of a unit.
pub fn cents(value: i32) -> Fx {
    Fx::ratio(value, 100)
}

/// A runtime that uses its threads even for the smallest world.
pub fn runtime(threads: usize, kernel: Kernel, settings: &[(&str, &str)]) -> Runtime {
    let mut tuning = Tuning::default();
    for (key, value) in [("parallel_from", "0")].iter().chain(settings) {
        tuning.set(key, value).unwrap();
    }
    Runtime::new(threads, kernel, tuning).unwrap()
}

#[derive(Clone, Debug)]
pub struct Scene {
    pub game: Game,
    pub setup: Setup,
}

impl Scene {
    /// With one kind: radius 0.5 and speed 6.
    pub fn new(width: u32, height: u32, is_wall: impl Fn(u32, u32) -> bool) -> Self {
        let mut map = Map::open(width, height, Fx::ONE).unwrap();
        let tiles = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        tiles
            .filter(|&(x, y)| is_wall(x, y))
            .for_each(|(x, y)| map.block(x, y));
        let mut setup = Setup::new(map);
        setup.kinds.push(Kind::new("runner", cents(50), Fx::int(6)));
        Self {
            game: Self::game().build().unwrap(),
            setup,
        }
    }

    pub fn game() -> GameBuilder {
        Game::builder("test", 1).order::<Go>()
    }

    /// Adds units of the last kind, side by side unless the result is changed.
    pub fn spawn(&mut self, count: u32, at: Vec2, to: Option<Vec2>) -> &mut Spawn {
        let Setup {
            spawns,
            orders,
            kinds,
            ..
        } = &mut self.setup;
        let order = |to| {
            let action = self.game.action(&Go(to));
            ScriptedOrder::new(Tick(0), vec![spawns.len() as u32], action)
        };
        orders.extend(to.map(order));
        let kind = KindId(kinds.len() as u16 - 1);
        spawns.push(Spawn::new(PlayerId(0), kind, count, at));
        spawns.last_mut().unwrap()
    }

    pub fn obstacle(&mut self, at: Vec2, radius: Fx) {
        self.setup.obstacles.push(Obstacle { at, radius });
    }

    pub fn world_on(&self, runtime: &Runtime) -> World {
        World::new(&self.game, Arc::new(self.setup.clone()), runtime).unwrap()
    }

    pub fn world(&self) -> World {
        self.world_on(&Runtime::default())
    }
}
