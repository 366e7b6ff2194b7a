//! An input is the main file of a game in Lua.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{LazyLock, Once};

use phalanx_config::{Catalogue, Scenario};
use phalanx_protocol::Turn;
use phalanx_sim::view::Viewer;
use phalanx_sim::{Game, PlayerId, Random, Runtime, SCRIPT_FAULT, Scripts, World};

use super::{Depth, Harness, assert_printable, mutation, pick, play};

/// Scripts, followed by a few ticks.
pub const SCRIPTS: Harness = Harness {
    name: "scripts",
    run,
    seeds,
    mutate,
};

const TICKS: usize = 5;

static HOST: LazyLock<Game> = LazyLock::new(phalanx_script::standard);

const SCENARIO: &str = r#"(
    map: Open(width: 32, height: 32),
    players: 2,
    kinds: { "pawn": (radius: 0.5, speed: 6), "post": (radius: 1, domain: Static) },
    spawns: [(player: 0, kind: "pawn", count: 3, at: (8, 8)), (player: 1, kind: "pawn", at: (12, 8))],
)"#;

/// What a changed argument becomes: the ends of each range, and values of other types.
const ARGUMENTS: [&str; 26] = [
    "nil",
    "true",
    "0",
    "1",
    "-1",
    "0.00001",
    "32767",
    "-32767",
    "65536",
    "4294967296",
    "1e300",
    "(0/0)",
    "math.maxinteger",
    "math.mininteger",
    "''",
    "'post'",
    "'bag'",
    "'\\255'",
    "{}",
    "{ {} }",
    "{ x = 32767, y = -32767 }",
    "{ x = 0, y = 0 }",
    "{ x = 32, y = 32 }",
    "print",
    "world.units()[2]",
    "world.create()",
];

fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        include_str!("scripts/commands.lua"),
        include_str!("scripts/questions.lua"),
        include_str!("scripts/standard.lua"),
        include_str!("scripts/state.lua"),
    ];
    seeds.map(Vec::from).into()
}

/// Most often replaces a plain argument or field, so that the change reaches the engine.
fn mutate(input: &mut Vec<u8>, dice: &mut Random) {
    let ends = |at: usize| b"(){},=\n".contains(&input[at]);
    let marks = Vec::from_iter((0..input.len()).filter(|&at| ends(at)));
    let is_value = |pair: &&[usize]| {
        b"(,=".contains(&input[pair[0]])
            && b",)}".contains(&input[pair[1]])
            && pair[0] + 1 < pair[1]
    };
    let values = Vec::from_iter(marks.windows(2).filter(is_value));
    if values.is_empty() || dice.below(8) == 0 {
        return mutation::of_text(input, dice);
    }
    let value = pick(&values, dice);
    input.splice(value[0] + 1..value[1], pick(&ARGUMENTS, dice).bytes());
}

fn run(input: &[u8]) -> Depth {
    allow_faults();
    let scripts = Scripts([(phalanx_script::MAIN_FILE.into(), input.into())].into());
    let Ok(game) = HOST.with_scripts(&scripts).inspect_err(assert_printable) else {
        return Depth::Unread;
    };
    panic::catch_unwind(AssertUnwindSafe(|| play(&game))).unwrap_or_else(|payload| {
        match payload.downcast_ref::<String>() {
            Some(message) if message.starts_with(SCRIPT_FAULT) => assert_printable(message),
            _ => panic::resume_unwind(payload),
        }
        Depth::Read
    })
}

/// A script's fault is a panic, and libFuzzer's hook would abort on it.
fn allow_faults() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let message = panic.payload_as_str().unwrap_or_default();
            if !message.starts_with(SCRIPT_FAULT) {
                usual(panic);
            }
        }));
    });
}

fn play(game: &Game) -> Depth {
    let catalogue = match game.has_hosts_parts() {
        true => Catalogue::standard(),
        false => Catalogue::default(),
    };
    let runtime = Runtime::default();
    let scenario = Scenario::parse("fuzz.ron", SCENARIO.as_bytes(), game, &catalogue);
    let world = scenario
        .ok()
        .map(|it| World::new(game, it.setup.into(), &runtime));
    let Some(Ok(mut world)) = world else {
        return Depth::Read;
    };
    let player = PlayerId(0);
    let mut bot = game.bot("bot", player);
    for _ in 0..TICKS {
        let snapshot = world.snapshot().encode();
        let mut twin = World::restore(&HOST, world.setup().clone(), &runtime, &snapshot).unwrap();
        let mut orders = Vec::new();
        if let Some(bot) = &mut bot {
            bot.think(&world, &mut orders);
        }
        let entries = orders.into_iter().map(|bytes| play::entry(player, bytes));
        let turn = Turn::after(&world, entries.collect());
        turn.apply(&mut world);
        turn.apply(&mut twin);
        assert_eq!(world.hash(), twin.hash(), "{:?}", world.diff(&twin, 4));
        assert_eq!(world.verdict(), twin.verdict());
        Viewer::new(&world, None).changes(&world, usize::MAX);
    }
    for record in world.dump().chain(world.dump_rest()) {
        assert!(!record.to_string().contains('\n'));
    }
    Depth::Used
}
