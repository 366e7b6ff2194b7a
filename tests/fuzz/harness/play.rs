//! Plays a few ticks of whatever world an input made, with bots and every kind of order.

use phalanx_game::Stance;
use phalanx_game::orders::{
    Attack, AttackMove, Build, Cancel, CancelItem, CancelSite, Follow, Formation, Hold, Move,
    Patrol, Produce, Rally, Resign, SetStance, Stop,
};
use phalanx_protocol::{Entry, Turn};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Body, Entity, Fx, Kernel, PlayerId, Runtime, Tuning, Vec2, World};

use super::{dice, forgery, pick};

/// A second of the scenes, so that bots think and income is paid.
const TICKS: usize = 4;

/// Whether a setup is small enough to try many of. The limits allow matches that take minutes to start.
pub fn is_small(setup: &Setup) -> bool {
    let units: u64 = setup.spawns.iter().map(|it| u64::from(it.count)).sum();
    let tiles = u64::from(setup.map.width()) * u64::from(setup.map.height());
    units <= 300 && tiles <= 1 << 14 && setup.obstacles.len() <= 64 && setup.kinds.len() <= 32
}

/// The turn after `world`: what two bots think, and an order by lot.
pub fn next_turn(world: &World) -> Turn {
    let mut entries = Vec::new();
    for (player, name) in (0..world.setup().players).zip(["wander", "rush"]) {
        let player = PlayerId(player);
        let mut orders = Vec::new();
        let mut bot = world.game().bot(name, player).unwrap();
        bot.think(world, &mut orders);
        entries.extend(orders.into_iter().map(|bytes| entry(player, bytes)));
    }
    entries.extend(any_order(world));
    Turn::after(world, entries)
}

pub fn entry(player: PlayerId, bytes: Vec<u8>) -> Entry {
    let sequence = 0;
    Entry::Order {
        player,
        sequence,
        bytes,
    }
}

fn any_order(world: &World) -> Option<Entry> {
    let game = world.game();
    let setup = world.setup();
    let dice = &mut dice(world.hash().0);
    let bodies: Vec<&Body> = world.bodies().collect();
    bodies.first()?;
    let player = pick(&bodies, dice).player();
    let target = pick(&bodies, dice).entity();
    let units: Vec<Entity> = bodies
        .iter()
        .map(|body| body.entity())
        .filter(|_| dice.below(2) == 0)
        .collect();
    let [x, y] = [setup.map.size().x, setup.map.size().y].map(|end| dice.between(Fx::ZERO, end));
    let to = Vec2::new(x, y);
    let queue = dice.below(2) == 0;
    let kind = pick(&setup.kinds, dice).name.clone();
    let count = 2;
    let formations = [
        Formation::Loose,
        Formation::Keep,
        Formation::Line,
        Formation::Box,
    ];
    let formation = *pick(&formations, dice);
    let together = dice.below(2) == 0;
    let span = to * i32::from(dice.below(4) == 0);
    macro_rules! march {
        ($order:ident) => {{
            let mut order = $order::to(to).in_formation(formation);
            order.queue = queue;
            order.together = together;
            order.span = span;
            order
        }};
    }
    let bytes = match dice.below(57) {
        56 => game.order(units, &Resign { queue }),
        lot => match lot % 14 {
            0 => game.order(units, &march!(Move)),
            1 => game.order(units, &march!(AttackMove)),
            2 => game.order(units, &march!(Patrol)),
            3 => game.order(units, &Attack { target, queue }),
            4 => game.order(units, &Stop { queue }),
            5 => game.order(units, &Hold { queue }),
            6 => game.order(units, &Produce { kind, count, queue }),
            7 => game.order(units, &Cancel),
            8 => game.order(units, &Rally { to, queue }),
            9 => game.order(units, &Follow { target, queue }),
            10 => game.order(units, &CancelItem { index: count, kind }),
            11 => game.order(units, &CancelSite),
            12 => {
                let stance = *pick(&[Stance::Free, Stance::Stand, Stance::HoldFire], dice);
                game.order(units, &SetStance { stance })
            }
            _ => game.order(
                units,
                &Build {
                    kind,
                    at: to,
                    queue,
                },
            ),
        },
    };
    Some(entry(player, bytes))
}

/// Steps `world`. One in four gets a twin, restored from its snapshot and computed in another way,
/// which must agree. So whatever a step leads to must also be a state that can be restored.
pub fn a_few_ticks(world: &mut World) {
    let wants_twin = world.hash().0.is_multiple_of(4);
    let mut twin = None;
    for tick in 0..TICKS {
        let turn = next_turn(world);
        turn.apply(world);
        if let Some(twin) = &mut twin {
            turn.apply(twin);
            assert_eq!(world.hash(), twin.hash(), "{:?}", world.diff(twin, 4));
        } else if wants_twin && tick == 0 && world.tick().0 <= phalanx_sim::limits::RESTORED_TICK {
            let bytes = world.snapshot().encode();
            twin = Some(forgery::restore(world, &other_runtime(), &bytes).unwrap());
        }
    }
    let events = world.events().map(|(_, event)| event);
    for record in world.dump().chain(world.dump_rest()).chain(events) {
        let line = record.to_string();
        assert!(!line.contains('\n'), "{line}");
    }
}

fn other_runtime() -> Runtime {
    let mut tuning = Tuning::default();
    for (key, value) in [("index.staggered", "true"), ("sleep", "false")] {
        tuning.set(key, value).unwrap();
    }
    Runtime::new(1, Kernel::Portable, tuning).unwrap()
}
