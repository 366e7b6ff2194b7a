//! Starts and plays small scripted games.

use std::panic::{self, AssertUnwindSafe};

use phalanx_config::{Catalogue, Scenario};
use phalanx_sim::{Game, Input, OrderError, PlayerId, Runtime, SCRIPT_FAULT, Scripts, World};

/// It shares the first line with a test's script, whose lines so keep their numbers.
const DEFINITION: &str = r#"game.define({ name = "test", version = 1 }) "#;

/// Two pawns, twenty world units apart.
pub const FIELD: &str = r#"(
    map: Open(width: 40, height: 20),
    players: 2,
    kinds: { "pawn": (radius: 0.5, speed: 6), "post": (radius: 1, domain: Static) },
    spawns: [(player: 0, kind: "pawn", at: (10, 10)), (player: 1, kind: "pawn", at: (30, 10))],
)"#;

pub fn load_files(files: &[(&str, &str)]) -> Result<Game, String> {
    let file = |&(path, text): &(&str, &str)| (path.to_owned(), text.into());
    let scripts = Scripts(files.iter().map(file).collect());
    let game = phalanx_script::standard().with_scripts(&scripts);
    game.map_err(|error| error.to_string())
}

/// The game of a script, which is defined for it unless it does that itself.
pub fn load(script: &str) -> Result<Game, String> {
    let is_defined = script.contains("game.define");
    let definition = if is_defined { "" } else { DEFINITION };
    load_files(&[("game.lua", &format!("{definition}{script}"))])
}

pub fn scenario(game: &Game, text: &str) -> Result<Scenario, String> {
    let catalogue = match game.has_hosts_parts() {
        true => Catalogue::standard(),
        false => Catalogue::default(),
    };
    let scenario = Scenario::parse("test.ron", text.as_bytes(), game, &catalogue);
    scenario.map_err(|error| error.to_string())
}

pub fn start_game(game: &Game, text: &str) -> World {
    let setup = scenario(game, text).unwrap().setup;
    World::new(&game.host(), setup.into(), &Runtime::default()).unwrap()
}

pub fn start(script: &str) -> World {
    start_game(&load(script).unwrap(), FIELD)
}

pub fn step(world: &mut World, ticks: u32) {
    (0..ticks).for_each(|_| world.step(&[]));
}

/// Takes a step in which player 0 gives an order to all units.
pub fn order(world: &mut World, name: &str, fields: &str) -> Result<(), OrderError> {
    let units = world.bodies().map(|body| body.entity());
    let bytes = &world.game().order_from_json(units, name, fields)?;
    let player = PlayerId(0);
    world.step(&[Input::Order { player, bytes }]);
    world.outcomes()[0].clone()
}

/// All state and this tick's events, as JSON lines.
pub fn dump(world: &World) -> String {
    let events = world.events().map(|(_, event)| event);
    let records = world.dump().chain(world.dump_rest()).chain(events);
    Vec::from_iter(records.map(|it| it.to_string())).join("\n")
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in: {text}");
}

/// Runs each piece of Lua in a tick of its own, with the pawns as `a` and `b`. Its asserts must hold.
#[track_caller]
pub fn play_on(scenario: &str, declarations: &str, ticks: &[&str]) -> World {
    let function = |body: &&str| format!("function(a, b) {body}\nend");
    let functions = Vec::from_iter(ticks.iter().map(function)).join(",");
    let script = format!(
        r#"{declarations}
        local TICKS = {{ {functions} }}
        game.resource("played", {{ ticks = "integer" }})
        game.system("test", function()
            local tick = world.resource("played").ticks + 1
            if TICKS[tick] then
                TICKS[tick](world.units({{ owner = 0 }})[1], world.units({{ owner = 1 }})[1])
                world.set_resource("played", {{ ticks = tick }})
            end
        end)"#
    );
    let mut world = start_game(&load(&script).unwrap(), scenario);
    for _ in ticks {
        world.step(&[]);
        assert_eq!(world.command_errors(), []);
    }
    assert_says(&dump(&world), &format!(r#""ticks":{}"#, ticks.len()));
    world
}

#[track_caller]
pub fn play(declarations: &str, ticks: &[&str]) -> World {
    play_on(FIELD, declarations, ticks)
}

/// The message with which some work fails for a script's fault.
#[track_caller]
pub fn fault(work: impl FnOnce()) -> String {
    let payload = panic::catch_unwind(AssertUnwindSafe(work)).expect_err("nothing has failed");
    let message = payload.downcast::<String>().unwrap();
    let cause = message.strip_prefix(SCRIPT_FAULT);
    cause.unwrap_or_else(|| panic!("{message}")).to_owned()
}

/// Why a script is refused, or else why it fails in its first tick.
#[track_caller]
pub fn mistake(script: &str) -> String {
    match load(script) {
        Ok(game) => fault(|| start_game(&game, FIELD).step(&[])),
        Err(message) => message,
    }
}

/// The same for the body of a system, which has player 0's pawn as `a`.
#[track_caller]
pub fn mistake_in(declarations: &str, body: &str) -> String {
    mistake(&format!(
        "{declarations} game.system('test', function() local a = world.units()[1]; {body} end)"
    ))
}
