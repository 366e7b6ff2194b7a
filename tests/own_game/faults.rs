//! The faults that can be planted in the outpost. Each strikes in the step to tick 8, if it can wait.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, thread};

use phalanx_sim::state::{DecodeError, Reader, Visitor};
use phalanx_sim::{
    Bot, Commands, Context, Entity, Game, GameBuilder, Issued, Order, OrderError, Phase, State,
    System, Tick, Vec2, Verdict, World,
};
use serde::Deserialize;

use crate::outpost::{self, Badge, Blow, Sentry, Spark, unit, watch};

/// The variable that names the fault.
pub const FAULT: &str = "PHALANX_TESTS_FAULT";

/// The sentry that most of them strike.
pub const VICTIM: u64 = 5;

pub fn game() -> Game {
    let fault = env::var(FAULT).unwrap_or_default();
    let sound = outpost::builder();
    let planted = match in_watch(&fault) {
        Some(run) => sound.replace_system(watch(run)),
        None => elsewhere(&fault, sound),
    };
    planted.prepare(|_| AtomicU64::new(0)).build().unwrap()
}

/// A system's function that only acts in the step to tick 8.
macro_rules! once {
    (|$context:pat_param, $commands:pat_param| $body:expr) => {
        |context: &Context<'_>, commands: &mut Commands<'_>| {
            if is_due(context) {
                let ($context, $commands) = (context, commands);
                $body;
            }
        }
    };
}

fn in_watch(fault: &str) -> Option<fn(&Context<'_>, &mut Commands<'_>)> {
    Some(match fault {
        "static" => once!(|context, _| alert(context, count())),
        "thread_local" => remember_on_the_thread,
        "prepared" => remember_in_the_rules,
        "hash_map" => once!(|context, _| follow_a_hash_set(context)),
        "clock" => once!(|context, _| alert(context, nanoseconds())),
        "thread" => once!(|context, _| alert(context, is_on_main().into())),
        "never_again" => once!(|context, _| alert(context, (count() == 1).into())),
        "move" => {
            once!(|_, commands| { commands.place(unit(VICTIM), Vec2::int(3, 3 + count() as i32)) })
        }
        "add" => once!(|_, commands| {
            let rank = count();
            let number = 0;
            commands.add(unit(VICTIM), (Badge { rank, number },))
        }),
        "spawn_value" => once!(|_, commands| commands.spawn((Sentry { alert: count() },))),
        "spawn_count" => once!(|_, commands| spawn_some(commands)),
        "despawn_order" => {
            once!(|_, commands| pair().into_iter().for_each(|unit| commands.despawn(unit)))
        }
        "add_order" => {
            once!(|_, commands| pair()
                .into_iter()
                .for_each(|unit| commands.add(unit, (Badge::default(),))))
        }
        "event" => once!(|_, commands| {
            let target = unit(VICTIM);
            let amount = count();
            commands.emit(Blow { target, amount })
        }),
        "lane" => once!(|context, commands| {
            commands.for_each_body(context, |commands, body| {
                if body.entity() == unit(1000) && !is_on_main() {
                    commands.hold(body.entity());
                }
            })
        }),
        "panic" => once!(|_, _| assert!(is_on_main(), "off the main thread")),
        _ => return None,
    })
}

fn elsewhere(fault: &str, sound: GameBuilder) -> GameBuilder {
    match fault {
        "" => sound,
        "spawn_on_one_thread" => {
            let run = once!(|_, commands| spawn_some(commands));
            sound.system_before("relight", System::new("muster", Phase::Script, run))
        }
        "behind_a_harmless_one" => {
            let run = once!(|_, commands| pair().into_iter().for_each(|unit| commands.stop(unit)));
            sound
                .system_before("forge", System::new("halt", Phase::Late, run))
                .replace_system(watch(in_watch("add").unwrap()))
        }
        "set_up" => {
            sound.replace_system(watch(|_, _| {}).set_up(|context, _| alert(context, count())))
        }
        "order" => sound.order::<Alarm>().bot("alarm", |_| Box::new(Alarm)),
        "contact" => sound.on_contact(|context, _, _| alert(context, count())),
        "hook" => sound.on_removed::<Spark>(|context, _, _, _| {
            if is_due(context) {
                alert(context, count());
            }
        }),
        "verdict" => sound.verdict(|context| {
            (context.tick() == Tick(8) && !is_on_main()).then(|| Verdict::new([], "elsewhere"))
        }),
        "lossy_state" => {
            let run = once!(|_, commands| commands.add(unit(VICTIM), (Lossy(3),)));
            sound.component::<Lossy>("lossy").replace_system(watch(run))
        }
        _ => panic!("there is no fault {fault:?}"),
    }
}

fn is_due(context: &Context<'_>) -> bool {
    context.tick() == Tick(7)
}

fn alert(context: &Context<'_>, level: u64) {
    let mut sentries = context.write::<Sentry>();
    sentries.get_mut(unit(VICTIM)).unwrap().alert = level;
}

/// How often this process has asked before.
fn count() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    COUNT.fetch_add(1, Relaxed)
}

fn nanoseconds() -> u64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    now.as_nanos() as u64
}

fn is_on_main() -> bool {
    thread::current().name() == Some("main")
}

/// Two sentries, in the other order every other time.
fn pair() -> [Entity; 2] {
    let first = count() % 2;
    [unit(VICTIM + first), unit(VICTIM + 1 - first)]
}

fn spawn_some(commands: &mut Commands<'_>) {
    commands.spawn_batch((0..count()).map(|_| (Spark(9),)));
}

fn remember_on_the_thread(context: &Context<'_>, _: &mut Commands<'_>) {
    thread_local!(static MEMORY: Cell<u64> = const { Cell::new(0) });
    match context.tick().0 {
        3 => MEMORY.set(9),
        7 => alert(context, MEMORY.get()),
        _ => {}
    }
}

fn remember_in_the_rules(context: &Context<'_>, _: &mut Commands<'_>) {
    let steps = context.prepared::<AtomicU64>().fetch_add(1, Relaxed);
    if is_due(context) {
        alert(context, steps);
    }
}

/// Two sets of forty all but never have the same order.
fn follow_a_hash_set(context: &Context<'_>) {
    let units: HashSet<Entity> = context.bodies().map(|body| body.entity()).collect();
    let fold = |level: u64, unit: &Entity| level.wrapping_mul(41).wrapping_add(unit.id());
    alert(context, units.iter().fold(0, fold));
}

#[derive(Clone, State, Deserialize)]
struct Alarm;

impl Order for Alarm {
    const NAME: &'static str = "Alarm";

    fn apply(
        &self,
        _: Issued<'_>,
        context: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        alert(context, count());
        Ok(())
    }
}

impl Bot for Alarm {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        if world.tick() == Tick(7) {
            orders.push(world.game().order([], &outpost::Rouse));
            orders.push(world.game().order([], self));
        }
    }
}

/// It does not read back what it wrote.
#[derive(Clone)]
struct Lossy(u32);

impl State for Lossy {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        self.0.visit(visitor);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        u32::read(reader).map(|_| Self(0))
    }
}
