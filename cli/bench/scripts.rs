//! `phalanx bench scripts`: what rules in Lua cost beside the same rules in Rust.

use std::sync::Arc;
use std::time::Instant;

use clap::{Args, value_parser};
use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
use phalanx_sim::{Fx, Game, GameBuilder, KindId, Phase, PlayerId, Runtime};
use phalanx_sim::{Scripts, State, System, Vec2, World};
use serde_json::json;

use super::report::{median, rounded};
use crate::cli::{Console, Failure};

const TICKS: u32 = 300;
/// The units come to rest in so many ticks, and then cost the engine nothing.
const SETTLING: u32 = 30;

#[derive(Args)]
pub(super) struct Arguments {
    /// How many units the rules are for
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    #[arg(value_parser = value_parser!(u32).range(100..=100_000))]
    units: u32,
}

/// Each unit gains one mana a tick, up to a limit.
const GIVE_MANA: &str = r#"
    game.component("mana", { now = "integer" })
    game.on_added("unit", function(unit) world.add(unit, "mana") end)
"#;
const BY_COLUMN: &str = r#"
    game.system("regain", function()
        local mana = world.column("mana", "now")
        for index = 1, #mana do
            local now = mana[index]
            if now < 1000 then mana[index] = now + 1 end
        end
        world.set_column("mana", "now", mana)
    end)
"#;
const ONE_BY_ONE: &str = r#"
    game.system("regain", function()
        world.each("mana", function(_, mana)
            if mana.now < 1000 then mana.now = mana.now + 1 end
        end)
    end)
"#;

/// Each unit is a sensor that reports its neighbours in every tick.
const MAKE_SENSORS: &str = r#"
    game.on_added("unit", function(unit)
        world.set_collider(unit, { sensor = true, shapes = { { radius = 0.7 } } })
    end)
"#;
const ON_STAY: &str = "game.on_stay(function() end)";

#[derive(Clone, State)]
struct Mana(i64);

fn regain_in_rust() -> GameBuilder {
    let regain = System::new("regain", Phase::Script, |context, commands| {
        commands.for_each_mut(&mut context.write::<Mana>(), |_, _, mana| {
            mana.0 += i64::from(mana.0 < 1000);
        });
    });
    Game::builder("mana", 1)
        .component::<Mana>("mana")
        .on_added::<phalanx_sim::Unit>(|_, commands, unit| commands.add(unit, (Mana(0),)))
        .system(regain.writes::<Mana>())
}

fn in_lua(parts: &[&str]) -> Result<Game, Failure> {
    let text = format!(
        "game.define({{ name = 'mana', version = 1 }}) {}",
        parts.concat()
    );
    let scripts = Scripts([(phalanx_script::MAIN_FILE.to_owned(), text.into())].into());
    phalanx_script::standard()
        .with_scripts(&scripts)
        .map_err(Failure::usage)
}

/// The median tick of a game in microseconds, on one thread, and the contacts in its last.
fn measure(game: &Game, units: u32) -> Result<(f64, usize), Failure> {
    let mut setup = Setup::new(Map::open(1024, 1024, Fx::ONE).map_err(Failure::usage)?);
    setup
        .kinds
        .push(Kind::new("mage", Fx::ratio(1, 2), Fx::ONE));
    setup.spawns.push(Spawn::new(
        PlayerId(0),
        KindId(0),
        units,
        Vec2::int(512, 512),
    ));
    game.add_scripts_to(&mut setup);
    let world = World::new(game, Arc::new(setup), &Runtime::default());
    let mut world = world.map_err(Failure::usage)?;
    (0..SETTLING).for_each(|_| world.step(&[]));
    let times = (0..TICKS).map(|_| {
        let began = Instant::now();
        world.step(&[]);
        began.elapsed()
    });
    let time = median(times.collect()).as_secs_f64() * 1e6;
    Ok((time, world.view().contacts().len()))
}

pub(super) fn execute(console: &Console, arguments: &Arguments) -> Result<(), Failure> {
    let units = arguments.units;
    let (rust, _) = measure(&regain_in_rust().build().map_err(Failure::usage)?, units)?;
    let (by_column, _) = measure(&in_lua(&[GIVE_MANA, BY_COLUMN])?, units)?;
    let (one_by_one, _) = measure(&in_lua(&[GIVE_MANA, ONE_BY_ONE])?, units)?;
    let (unheard, _) = measure(&in_lua(&[MAKE_SENSORS])?, units / 10)?;
    let (heard, contacts) = measure(&in_lua(&[MAKE_SENSORS, ON_STAY])?, units / 10)?;
    let callback = (heard - unheard) * 1000.0 / contacts as f64;
    let fields = json!({
        "ticks": TICKS,
        "hash": null,
        "units": units,
        "rust_us": rounded(rust),
        "column_us": rounded(by_column),
        "column_times_rust": rounded(by_column / rust),
        "each_us": rounded(one_by_one),
        "each_times_rust": rounded(one_by_one / rust),
        "callbacks": contacts,
        "callback_ns": rounded(callback),
    });
    let text = format!(
        "A tick that reads and writes a component of {units} units, on one thread:\n  \
         in Rust                 {rust:8.0} µs\n  \
         in Lua, by columns      {by_column:8.0} µs, {:.1} times that\n  \
         in Lua, with world.each {one_by_one:8.0} µs, {:.1} times\n\
         An empty callback in Lua costs {callback:.0} ns, over {contacts} contacts a tick.",
        by_column / rust,
        one_by_one / rust,
    );
    console.finish(fields, text, Ok(()))
}
