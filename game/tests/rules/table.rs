//! A match that a test plays step by step.

use std::collections::BTreeSet;
use std::sync::Arc;

use phalanx_config::{Catalogue, Scenario};
use phalanx_game::events::Fired;
use phalanx_game::orders::Attack;
use phalanx_game::{Account, Accounts, Health, standard};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Body, Entity, Game, Input, Order, PlayerId, Runtime, State, Vec2, World};

pub const SECOND: u32 = 30;

/// Kinds that tests share, besides the built-in ones.
const KINDS: &str = r#"{
    "dummy": (radius: 0.5, speed: 6, health: 1000, cost: 7),
    "balloon": (radius: 0.5, speed: 6, health: 1000, domain: Air),
    "hut": (radius: 2, domain: Static, health: 1000),
    "gunner": (radius: 0.5, speed: 6, health: 30, weapon: (damage: 10, range: 6, cooldown: 1, aggro: 10, leash: 12)),
}"#;

/// A scenario on 128 × 64 open tiles, given the rest of its fields.
pub fn read(fields: &str) -> Result<Setup, String> {
    let text = format!("(map: Open(width: 128, height: 64), {fields})");
    let scenario = Scenario::parse(
        "test",
        text.as_bytes(),
        &standard(),
        &Catalogue::standard().with_kinds(KINDS),
    );
    scenario
        .map(|scenario| scenario.setup)
        .map_err(|error| error.to_string())
}

/// The `spawns` field for lone units: player, kind, x and y.
pub fn spawns(units: &[(u16, &str, i32, i32)]) -> String {
    let spawn = |(player, kind, x, y): &(u16, &str, i32, i32)| {
        format!(r#"(group: "{player}", player: {player}, kind: "{kind}", at: ({x}, {y})),"#)
    };
    format!("spawns: [{}],", units.iter().map(spawn).collect::<String>())
}

/// The field that keeps the lone units of player 1 from fleeing or chasing.
pub const STANDING: &str = r#"orders: [(group: "1", order: SetStance(stance: Stand))],"#;

/// The entity of the unit that was spawned with this number.
pub fn unit(number: u64) -> Entity {
    Entity::from_id(number).unwrap()
}

pub fn attack(number: u64) -> Attack {
    Attack {
        target: unit(number),
        queue: false,
    }
}

pub struct Table {
    pub world: World,
}

impl Table {
    pub fn new(fields: &str, units: &[(u16, &str, i32, i32)]) -> Self {
        Self::walled(fields, units, |_, _| false)
    }

    pub fn walled(
        fields: &str,
        units: &[(u16, &str, i32, i32)],
        is_wall: fn(u32, u32) -> bool,
    ) -> Self {
        Self::drawn(&(spawns(units) + fields), is_wall)
    }

    /// A scenario whose fields hold its spawns.
    pub fn drawn(fields: &str, is_wall: fn(u32, u32) -> bool) -> Self {
        let mut setup = read(fields).unwrap();
        let tiles = (0..64).flat_map(|y| (0..128).map(move |x| (x, y)));
        tiles
            .filter(|&(x, y)| is_wall(x, y))
            .for_each(|(x, y)| setup.map.block(x, y));
        Self::of(setup)
    }

    pub fn of(setup: Setup) -> Self {
        Self::playing(&standard(), setup)
    }

    pub fn playing(game: &Game, setup: Setup) -> Self {
        Self {
            world: World::new(game, Arc::new(setup), &Runtime::default()).unwrap(),
        }
    }

    pub fn step(&mut self, inputs: &[Input<'_>]) {
        self.world.step(inputs);
        assert_eq!(self.world.command_errors(), []);
    }

    /// Takes a step with one order, and says why that was refused.
    pub fn try_order(
        &mut self,
        player: u16,
        units: &[u64],
        order: &impl Order,
    ) -> Result<(), String> {
        let bytes = self
            .world
            .game()
            .order(units.iter().copied().map(unit), order);
        self.step(&[Input::Order {
            player: PlayerId(player),
            bytes: &bytes,
        }]);
        self.world.outcomes()[0]
            .clone()
            .map_err(|error| error.to_string())
    }

    pub fn order(&mut self, player: u16, units: &[u64], order: &impl Order) {
        self.try_order(player, units, order).unwrap();
    }

    pub fn pass(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.step(&[]));
    }

    /// Steps until something holds, and returns the tick.
    #[track_caller]
    pub fn until(&mut self, seconds: u32, mut holds: impl FnMut(&Self) -> bool) -> u32 {
        for _ in 0..seconds * SECOND {
            self.step(&[]);
            if holds(self) {
                return self.world.tick().0;
            }
        }
        panic!("it didn't happen within {seconds} s");
    }

    /// The events of a type in the next so many seconds, each with its tick.
    pub fn watch<T: State>(&mut self, seconds: u32) -> Vec<(u32, T)> {
        let mut seen = Vec::new();
        for _ in 0..seconds * SECOND {
            self.step(&[]);
            seen.extend(
                self.events::<T>()
                    .iter()
                    .map(|event| (self.world.tick().0, event.clone())),
            );
        }
        seen
    }

    /// How many different units fire in the next so many seconds.
    pub fn shooters(&mut self, seconds: u32) -> usize {
        let shots = self.watch::<Fired>(seconds);
        BTreeSet::from_iter(shots.iter().map(|shot| shot.1.unit)).len()
    }

    pub fn events<T: State>(&self) -> &[T] {
        self.world.view().events()
    }

    #[track_caller]
    pub fn body(&self, number: u64) -> Body {
        *self
            .world
            .view()
            .body(unit(number))
            .expect("the unit is alive")
    }

    /// Whether a unit is within one unit of a point.
    #[track_caller]
    pub fn is_at(&self, number: u64, x: i32, y: i32) -> bool {
        self.body(number)
            .position()
            .is_within(phalanx_sim::Fx::ONE, Vec2::int(x, y))
    }

    /// Zero for the dead.
    pub fn health(&self, number: u64) -> u32 {
        self.get::<Health>(number).map_or(0, |health| health.0)
    }

    pub fn get<T: State>(&self, number: u64) -> Option<T> {
        self.world.view().read::<T>().get(unit(number)).cloned()
    }

    pub fn account(&self, player: u16) -> Account {
        self.world
            .view()
            .resource::<Accounts>()
            .of(PlayerId(player))
    }
}
