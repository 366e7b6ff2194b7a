//! Records small matches as another machine might have: with other orders, or with a fault.

use std::sync::Arc;

use phalanx_config::{Catalogue, Scenario};
use phalanx_game::orders::Move;
use phalanx_protocol::{End, EndReason, Entry, Turn};
use phalanx_replay::{Header, Keyframe, Writer};
use phalanx_sim::{Body, PlayerId, Runtime, Tick, Vec2, World};

use crate::TICKS;

/// The first unit rests far from all others, so a fault in it stays there.
const SCENARIO: &str = r#"(
    map: Open(width: 64, height: 64),
    spawns: [
        (player: 1, kind: "engineer", count: 1, at: (60, 60)),
        (player: 0, kind: "engineer", count: 5, at: (5, 5)),
    ],
)"#;

pub struct Plan {
    pub seed: u64,
    pub ticks: u32,
    /// The turns in which player 0 orders its units to a place that follows from the turn.
    pub orders: Vec<u32>,
    pub first_sequence: u32,
    /// The turn in which player 1 forfeits.
    pub forfeit: Option<u32>,
    /// The ticks at which the lowest bit of entity 0's `position.x` flips.
    pub faults: Vec<u32>,
    pub keyframes: Vec<u32>,
    /// By how many turns each keyframe comes late, as on a server.
    pub lateness: u32,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            seed: 1,
            ticks: TICKS as u32,
            orders: vec![3],
            first_sequence: 0,
            forfeit: None,
            faults: Vec::new(),
            keyframes: vec![50, 100, 150, 200],
            lateness: 0,
        }
    }
}

impl Plan {
    pub fn with_faults(faults: &[u32]) -> Self {
        Self {
            faults: faults.to_vec(),
            ..Self::default()
        }
    }

    pub fn record(&self) -> Vec<u8> {
        let game = phalanx_game::standard();
        let scenario = Scenario::parse("plan", SCENARIO.as_bytes(), &game, &Catalogue::standard());
        let mut setup = scenario.unwrap().setup;
        setup.seed = self.seed;
        let mut writer = Writer::create(Vec::new(), &Header::new(&game, &setup).unwrap()).unwrap();
        let mut world = World::new(&game, Arc::new(setup), &Runtime::default()).unwrap();
        let mut packing = None;
        for tick in 1..=self.ticks {
            let turn = Turn::after(&world, self.entries(&world, tick));
            writer.turn(&turn).unwrap();
            turn.apply(&mut world);
            if self.faults.contains(&tick) {
                assert_eq!(world.corrupt().unwrap().id(), 0);
            }
            if self.keyframes.contains(&tick) {
                packing = Some((Keyframe::of(&world.snapshot()), writer.file_position()));
            }
            let is_due = |at: Tick| at.0 + self.lateness == tick || tick == self.ticks;
            if let Some((keyframe, taken)) = packing.take_if(|it| is_due(it.0.tick)) {
                writer.keyframe_taken_at(&keyframe, taken).unwrap();
            }
        }
        writer.end(&End::at(&world, EndReason::TickLimit)).unwrap();
        writer.get_ref().clone()
    }

    fn entries(&self, world: &World, tick: u32) -> Vec<Entry> {
        let order = self.orders.contains(&tick).then(|| {
            let to = Vec2::int(20, tick as i32 % 30);
            let units = world.bodies().skip(1).map(Body::entity);
            Entry::Order {
                player: PlayerId(0),
                sequence: self.first_sequence + tick,
                bytes: world.game().order(units, &Move::to(to)),
            }
        });
        let player = PlayerId(1);
        let forfeit = (self.forfeit == Some(tick)).then_some(Entry::Forfeit { player });
        order.into_iter().chain(forfeit).collect()
    }
}
