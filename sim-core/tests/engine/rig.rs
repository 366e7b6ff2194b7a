//! A world that a test gives commands to from outside.

use std::sync::{Arc, Mutex};

use phalanx_sim::*;

use crate::support::Scene;

type Pending = Arc<Mutex<Option<Box<dyn FnOnce(&mut Commands<'_>) + Send>>>>;

pub struct Rig {
    pub world: World,
    pending: Pending,
}

/// The entity that was spawned as this one, counted from 0.
pub fn unit(number: u64) -> Entity {
    Entity::from_id(number).unwrap()
}

impl Rig {
    pub fn new(scene: &Scene) -> Self {
        Self::of(scene, Scene::game())
    }

    pub fn of(scene: &Scene, game: GameBuilder) -> Self {
        let pending = Pending::default();
        let given = pending.clone();
        let obey = System::new("obey", Phase::Script, move |_, commands| {
            if let Some(give) = given.lock().unwrap().take() {
                give(commands);
            }
        });
        let game = game.system(obey).build().unwrap();
        let world = World::new(&game, scene.setup.clone().into(), &Runtime::default()).unwrap();
        Self { world, pending }
    }

    /// Takes a step with some commands, and returns those that failed.
    pub fn attempt(
        &mut self,
        give: impl FnOnce(&mut Commands<'_>) + Send + 'static,
    ) -> &[CommandError] {
        *self.pending.lock().unwrap() = Some(Box::new(give));
        self.world.step(&[]);
        self.world.command_errors()
    }

    /// Takes a step with some commands, which must all apply.
    #[track_caller]
    pub fn give(&mut self, give: impl FnOnce(&mut Commands<'_>) + Send + 'static) {
        assert_eq!(self.attempt(give), []);
    }

    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.world.step(&[]));
    }

    /// Steps until nobody marches. Returns where a unit was at each tick.
    #[track_caller]
    pub fn trail(&mut self, number: u64) -> Vec<Vec2> {
        let mut trail = Vec::new();
        while trail.is_empty() || self.world.bodies().any(Body::is_marching) {
            assert!(trail.len() < 3600, "still marching after two minutes");
            self.world.step(&[]);
            trail.push(self.at(number));
        }
        trail
    }

    pub fn body(&self, number: u64) -> &Body {
        self.world.view().body(unit(number)).unwrap()
    }

    pub fn at(&self, number: u64) -> Vec2 {
        self.body(number).position()
    }

    /// Goes on from a snapshot of its own world.
    #[track_caller]
    pub fn restore(&mut self) {
        let world = &self.world;
        let bytes = world.snapshot().encode();
        let setup = world.setup().clone();
        self.world = World::restore(world.game(), setup, &Runtime::default(), &bytes).unwrap();
    }
}
