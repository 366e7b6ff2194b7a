//! What makes one tick slower than the next: orders, deaths, spawns and keyframes.

use std::thread::{self, JoinHandle};

use phalanx_game::orders::Move;
use phalanx_sim::{
    Body, Commands, Context, Entity, Fx, Game, Issued, Order, OrderError, Random, Snapshot, State,
    Unit, Vec2, World,
};
use serde::Deserialize;

use super::workload::sides;

/// The most units in one order, so that it stays within the limit however scattered their ids are.
const ORDER_UNITS: usize = 65_536;
/// One in so many units dies in a tick: 1% a second.
const MORTALITY: usize = 3000;
/// One in so many units dies in the tick of a massacre.
const MASSACRE: usize = 100;
/// How far from the dead their replacements appear, in world units.
const SCATTER: Fx = Fx::int(16);

/// The standard game, with an order that kills.
pub(super) fn game() -> Game {
    let game = phalanx_game::builder("churn", 1).order::<Replace>();
    game.build().expect("the order's name is free")
}

/// Each unit dies, and a new one nearby takes over its march.
#[derive(Clone, State, Deserialize)]
struct Replace;

impl Order for Replace {
    const NAME: &'static str = "Replace";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        for body in issued.units.iter().filter_map(|&unit| context.body(unit)) {
            let unit = body.entity();
            let at = body.position() + context.random(unit, "heir").in_disc(SCATTER);
            commands.despawn(unit);
            let heir = commands.spawn((Unit::new(body.kind(), body.player(), at),));
            if let Some(goal) = context.destination(unit) {
                commands.move_to(heir, goal);
            }
        }
        Ok(())
    }
}

/// What sets a tick apart. Some units die in every one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    Deaths,
    GroupOrder,
    GeneralOrder,
    Massacre,
    Keyframe,
    AfterKeyframe,
}

impl Event {
    /// The event of the timed tick with this number.
    pub fn of(number: u32) -> Self {
        match number % 250 {
            30 => Self::Keyframe,
            31 => Self::AfterKeyframe,
            40 => Self::Massacre,
            60 => Self::GeneralOrder,
            other if other % 50 == 10 => Self::GroupOrder,
            _ => Self::Deaths,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Deaths => "deaths",
            Self::GroupOrder => "group_order",
            Self::GeneralOrder => "general_order",
            Self::Massacre => "massacre",
            Self::Keyframe => "keyframe",
            Self::AfterKeyframe => "after_keyframe",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    /// The units that were named in orders to move.
    pub ordered: usize,
    pub replaced: usize,
    pub keyframes: usize,
    /// The size of the last keyframe.
    pub keyframe_bytes: usize,
}

/// Plays the part of the player and of the journal.
#[derive(Default)]
pub(super) struct Churn {
    /// Units that are known to be alive. The list is read afresh for each order to move.
    roster: Vec<Entity>,
    /// Whether each group is bound for the side opposite its first.
    turned: [bool; 4],
    next_group: usize,
    encoder: Option<JoinHandle<usize>>,
    counts: Counts,
}

impl Churn {
    /// The orders for the next tick.
    pub fn prepare(&mut self, world: &World, event: Event) -> Vec<Vec<u8>> {
        let dying = world.unit_count().div_ceil(match event {
            Event::Massacre => MASSACRE,
            _ => MORTALITY,
        });
        if matches!(event, Event::GroupOrder | Event::GeneralOrder) || self.roster.len() < dying {
            self.roster.clear();
            self.roster.extend(world.bodies().map(Body::entity));
        }
        let mut orders = Vec::new();
        match event {
            Event::GroupOrder => {
                self.turn(world, self.next_group, &mut orders);
                self.next_group = (self.next_group + 1) % 4;
            }
            Event::GeneralOrder => (0..4).for_each(|group| self.turn(world, group, &mut orders)),
            // A match has one snapshot at a time.
            Event::Keyframe => self.wait(),
            _ => {}
        }

        let mut random = Random::new(0, world.tick(), Entity::NONE, "victims");
        let victims: Vec<Entity> = (0..dying)
            .map(|_| {
                let place = random.below(self.roster.len() as u32);
                self.roster.swap_remove(place as usize)
            })
            .collect();
        self.counts.replaced += victims.len();
        orders.extend(orders_for(world, &victims, &Replace));
        orders
    }

    /// Sends a group back the way that it came, which keeps the crowd at its density.
    fn turn(&mut self, world: &World, group: usize, orders: &mut Vec<Vec<u8>>) {
        self.turned[group] ^= true;
        let side = f64::from(world.setup().map.width());
        let (x, y) =
            sides((side / 2.0, side / 2.0), (side, side))[group ^ usize::from(self.turned[group])];
        // Groups with one goal would be mates, and flock together.
        let goal = Vec2::int(x as i32, y as i32) + Vec2::splat(Fx::int(group as i32));
        let edge = |group| self.roster.len() * group / 4;
        let units = &self.roster[edge(group)..edge(group + 1)];
        self.counts.ordered += units.len();
        orders.extend(orders_for(world, units, &Move::to(goal)));
    }

    /// Encodes the snapshot on another thread, which holds it until then.
    pub fn encode(&mut self, snapshot: Snapshot) {
        self.encoder = Some(thread::spawn(move || snapshot.encode().len()));
    }

    fn wait(&mut self) {
        if let Some(encoder) = self.encoder.take() {
            self.counts.keyframe_bytes = encoder.join().expect("encoding doesn't panic");
            self.counts.keyframes += 1;
        }
    }

    pub fn finish(mut self) -> Counts {
        self.wait();
        self.counts
    }
}

fn orders_for(
    world: &World,
    units: &[Entity],
    order: &impl Order,
) -> impl Iterator<Item = Vec<u8>> {
    units
        .chunks(ORDER_UNITS)
        .map(move |units| world.game().order(units.iter().copied(), order))
}
