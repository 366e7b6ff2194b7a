//! Applies a step's orders: the scenario's, then the players'.

use std::ops::Range;

use super::World;
use super::populate::runs_of;
use crate::game::Run;
use crate::runtime::Workers;
use crate::setup::Setup;
use crate::trace::Stage;
use crate::{Commands, Context, Entity, Issued, OrderError, PlayerId, Tick};

/// Something from outside that a step takes in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A player's order.
    Order {
        /// The sender.
        player: PlayerId,
        /// As [`Game::order`](crate::Game::order) makes them. Any others do nothing.
        bytes: &'a [u8],
    },
    /// A player is out of the match for good. The game [decides](crate::GameBuilder::on_forfeit)
    /// what follows.
    Forfeit {
        /// Who resigned, was kicked or stayed away.
        player: PlayerId,
    },
}

/// Finds the units of each order and applies it. Nothing in it is state.
#[derive(Default)]
pub(super) struct OrderRunner {
    /// The indices of the scenario orders, sorted by tick.
    by_tick: Vec<usize>,
    /// The entities of each spawn.
    spawned: Vec<Run>,
    units: Vec<Entity>,
    owners: Vec<(PlayerId, u32)>,
    pub outcomes: Vec<Result<(), OrderError>>,
}

impl OrderRunner {
    pub fn new(setup: &Setup) -> Self {
        let mut by_tick: Vec<usize> = (0..setup.orders.len()).collect();
        by_tick.sort_by_key(|&index| setup.orders[index].tick);
        Self {
            by_tick,
            spawned: runs_of(setup).collect(),
            ..Self::default()
        }
    }

    /// The positions in `by_tick` of one tick's scenario orders.
    fn due(&self, setup: &Setup, tick: Tick) -> Range<usize> {
        let tick_of = |index: usize| setup.orders[index].tick;
        let start = self.by_tick.partition_point(|&it| tick_of(it) < tick);
        let end = self.by_tick.partition_point(|&it| tick_of(it) <= tick);
        start..end
    }

    fn apply_scenario_order(
        &mut self,
        position: usize,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) {
        let setup = context.setup();
        let order = &setup.orders[self.by_tick[position]];
        self.owners.clear();
        let with_owner = |&spawn: &u32| (setup.spawns[spawn as usize].player, spawn);
        self.owners.extend(order.spawns.iter().map(with_owner));
        self.owners.sort_unstable();
        self.owners.dedup();
        for spawns in self.owners.chunk_by(|a, b| a.0 == b.0) {
            let player = spawns[0].0;
            self.units.clear();
            for &(_, spawn) in spawns {
                let run = self.spawned[spawn as usize];
                select(context, player, run, &mut self.units);
            }
            let units = &self.units;
            let known = context.game().order_type(order.action.order);
            let given = known.and_then(|known| {
                if units.is_empty() {
                    return Err(OrderError::NoUnits);
                }
                let issued = Issued { player, units };
                (known.apply)(&order.action.fields, issued, context, commands)
            });
            if let Err(error) = given {
                tracing::debug!(tick = order.tick.0, %error, "a scripted order did nothing");
            }
        }
    }

    fn apply_input(
        &mut self,
        input: Input<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let (Input::Order { player, .. } | Input::Forfeit { player }) = input;
        if player.0 >= context.setup().players {
            return Err(OrderError::NoSuchPlayer(player));
        }
        let Input::Order { bytes, .. } = input else {
            for callback in &context.game().0.on_forfeit {
                callback(context, commands, player);
            }
            return Ok(());
        };
        self.units.clear();
        let mut named = false;
        let (known, fields) = context.game().open_order(bytes, |run| {
            named = true;
            select(context, player, run, &mut self.units);
        })?;
        let units = &self.units;
        if named && units.is_empty() {
            return Err(OrderError::NoUnits);
        }
        (known.apply)(fields, Issued { player, units }, context, commands)
    }
}

/// Keeps the units of a run that are alive and the player's.
fn select(context: &Context<'_>, player: PlayerId, run: Run, units: &mut Vec<Entity>) {
    let is_own = |unit: &Entity| context.tag(*unit).is_some_and(|tag| tag.player == player);
    units.extend(run.entities(context.core.space.indices()).filter(is_own));
}

impl World {
    /// The most units that the next step looks up for one order, however many it names.
    ///
    /// The indices of obstacles and of the dead count too. It is no part of the state.
    pub fn nameable_units(&self) -> u32 {
        self.core.space.indices()
    }

    /// Each order is flushed before the next, so it sees what the earlier ones did.
    pub(super) fn apply_orders(&mut self, inputs: &[Input<'_>], workers: Workers) {
        // A panic leaves the world without them, but such a world is never stepped again.
        let mut orders = std::mem::take(&mut self.orders);
        for position in orders.due(self.setup(), self.tick()) {
            if let Some(trace) = &mut self.trace {
                let number = self.core.setup.orders[orders.by_tick[position]]
                    .action
                    .order;
                let name = self
                    .core
                    .game
                    .order_names()
                    .nth(number.into())
                    .map(Into::into);
                trace.begin(Stage::Order { name, player: None });
            }
            self.run_alone(workers, |context, commands| {
                orders.apply_scenario_order(position, context, commands)
            });
        }
        orders.outcomes.clear();
        for &input in inputs {
            if let Some(trace) = &mut self.trace {
                trace.begin(match input {
                    Input::Order { player, bytes } => Stage::Order {
                        name: self.core.game.order_name(bytes).ok().map(Into::into),
                        player: Some(player),
                    },
                    Input::Forfeit { player } => Stage::Forfeit(player),
                });
            }
            self.run_alone(workers, |context, commands| {
                let outcome = orders.apply_input(input, context, commands);
                orders.outcomes.push(outcome);
            });
        }
        self.orders = orders;
        self.core.space.rebuild_misfiled(workers);
    }
}
