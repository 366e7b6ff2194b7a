//! A small game and scene builder that the engine's tests share.

use std::sync::Arc;

use phalanx_sim::setup::{Kind, Map, Obstacle, ScriptedOrder, Setup, Spawn, Terrain, TerrainId};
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

/// The letters of [`terrains`], in their order: ground, rock, water, road, swamp, forest, ramp, plateau.
pub const LETTERS: &str = ".@~=%f/^";

/// Hovercraft cross ground, water and swamp alike.
pub fn terrains() -> Vec<Terrain> {
    let land = |name, speed| Terrain::new(name).with_speed("land", cents(speed));
    let mut terrains = Terrain::built_in();
    terrains.extend([
        land("road", 150),
        land("swamp", 25),
        land("forest", 50),
        land("ramp", 100),
        land("plateau", 100),
    ]);
    for hovered in [0, 2, 4] {
        terrains[hovered].speed.insert("hover".into(), Fx::ONE);
    }
    terrains[5].blocks_sight = true;
    terrains[6].height = 1;
    terrains[7].height = 2;
    terrains
}

pub fn terrain(letter: char) -> TerrainId {
    TerrainId(LETTERS.find(letter).unwrap() as u8)
}

impl Scene {
    /// Like [`new`](Self::new), with one of the [`LETTERS`] for each tile.
    pub fn drawn(width: u32, height: u32, letter: impl Fn(u32, u32) -> char) -> Self {
        let mut scene = Self::new(1, 1, |_, _| false);
        scene.setup.map = Map::of_terrains(width, height, Fx::ONE, terrains()).unwrap();
        scene.setup.map.fill(|x, y| terrain(letter(x, y)));
        scene
    }

    /// Adds a kind like the first, for the next spawns.
    pub fn kind(&mut self, name: &str) -> &mut Kind {
        let kinds = &mut self.setup.kinds;
        kinds.push(Kind::new(name, cents(50), Fx::int(6)));
        kinds.last_mut().unwrap()
    }
}

/// Gives one of the commands that alter a unit or the ground near it, at random.
pub fn transform(context: &Context<'_>, commands: &mut Commands<'_>) {
    let mut random = context.random(Entity::NONE, "transform");
    let count = context.bodies().count() as u32;
    let Some(body) = context.bodies().nth(random.below(count.max(1)) as usize) else {
        return;
    };
    let unit = body.entity();
    let setup = context.setup();
    let near = body.position() + random.in_disc(Fx::int(6));
    let terrain = TerrainId(random.below(setup.map.terrains().len() as u32) as u8);
    let angle = Angle::from_bits(random.below(u32::MAX));
    let player = PlayerId(random.below(2) as u16);
    match random.below(15) {
        0 => commands.set_owner(unit, player),
        1 => commands.set_kind(unit, KindId(random.below(setup.kinds.len() as u32) as u16)),
        2 => commands.set_radius(unit, random.between(cents(10), Fx::int(2))),
        3 => commands.set_speed(unit, Some(random.between(Fx::ZERO, Fx::int(6)))),
        4 => commands.impulse(unit, random.in_disc(Fx::int(150))),
        5 => commands.turn_to(unit, angle),
        6 => commands.set_sight(unit, Some(random.between(Fx::ZERO, Fx::int(30)))),
        7 => commands.set_visibility_to(unit, player, Visibility::Hidden),
        8 => commands.set_visibility(unit, Visibility::Revealed),
        9 => commands.place(unit, near),
        10 => commands.move_to(unit, body.position() + random.in_disc(Fx::int(90))),
        11 => commands.set_terrain(near, terrain),
        12 => commands.fill_terrain(Rect::around(near, Fx::int(3)), terrain),
        13 => {
            // Those that march near it form up.
            let centre = body.position() + random.in_disc(Fx::int(60));
            for other in context.query().in_radius(near, Fx::int(8)).iter() {
                let station = Station::new(context.tick().0, centre);
                let slot = other.position() - near;
                let is_loose = player == PlayerId(0);
                let station = if is_loose {
                    station
                } else {
                    station.with_slot(slot)
                };
                commands.keep_station(other.entity(), station);
            }
        }
        _ => commands.fill_terrain(Rect::around(near + Vec2::int(25, 0), Fx::int(5)), terrain),
    }
}
