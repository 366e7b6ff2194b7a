//! An input is what a rules module answers: a number of a request, and the answer to all of those.
//!
//! The module is real WebAssembly. It gives the answers of a true guest to all other requests.

use std::fmt::Write;
use std::sync::LazyLock;

use phalanx_protocol::{Entry, Look, PackedSetup, Turn, codec};
use phalanx_replay::module::guest::Guest;
use phalanx_replay::{Module, RulesError, Simulation, Spectator};
use phalanx_sim::state::Value;
use phalanx_sim::{Entity, PlayerId, Runtime};
use serde::Serialize;

use super::scenes::{self, GAME};
use super::{Depth, Harness, assert_printable, mutation};

/// The answers of modules, each put to the use that a command makes of it.
pub const MODULES: Harness = Harness {
    name: "modules",
    run,
    seeds: || {
        let numbered = |(number, answer): (u8, &Vec<u8>)| [&[number], &answer[..]].concat();
        (0..).zip(&SCRIPT.answers).map(numbered).collect()
    },
    mutate: mutation::of_numbers,
};

/// Where the host may write its request. The answers lie after it.
const REQUEST_BYTES: usize = 1 << 16;

/// A first tick of a match, and what a true guest says of it.
struct Script {
    setup: PackedSetup,
    turn: Turn,
    order: Vec<u8>,
    /// By the number of their request.
    answers: Vec<Vec<u8>>,
}

static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
    let world = scenes::world(scenes::skirmish());
    let unit = world.bodies().next().unwrap().entity();
    let order = GAME.order_from_json([unit], "Hold", "{}").unwrap();
    let entry = Entry::Order {
        player: PlayerId(0),
        sequence: 7,
        bytes: order.clone(),
    };
    let setup = PackedSetup::pack(world.setup()).unwrap();
    let turn = Turn::after(&world, vec![entry]);
    let state = world.state().unwrap();
    let look = r#"{"minimap":true}"#;

    let mut guest = Guest::new(GAME.clone());
    let mut answers = Vec::new();
    let mut ask = |fields: Vec<u8>, tail: &[u8]| {
        let request = [vec![answers.len() as u8], fields].concat();
        let answer = guest.answer(&request, tail);
        assert_eq!(answer[0], 0, "request {}: {answer:?}", answers.len());
        answers.push(answer);
    };
    // In the order of the interface's requests, from `Manifest` to `Show`.
    ask(fields(()), &[]);
    ask(fields(&setup), &[]);
    ask(fields(true), &[]);
    ask(fields(()), &order);
    ask(fields(()), &order);
    ask(fields(()), &[]);
    ask(fields(()), &state);
    ask(fields(phalanx_replay::Era::of(&world).unwrap()), &state);
    ask(fields(&turn), &[]);
    ask(fields(&turn), &[]);
    ask(fields(()), &[]);
    ask(fields(true), &[]);
    ask(fields(vec![unit]), &[]);
    ask(fields(()), &[]);
    ask(fields((None::<PackedSetup>, 20_u32)), &state);
    (0..3).for_each(|_| ask(fields(()), &[]));
    ask(fields((Some(PlayerId(0)), Vec::<Entity>::new())), &[]);
    ask(fields(()), &[]);
    ask(fields(look), &[]);
    Script {
        setup,
        turn,
        order,
        answers,
    }
});

fn fields(fields: impl Serialize) -> Vec<u8> {
    codec::encode(&fields, usize::MAX).unwrap()
}

fn run(input: &[u8]) -> Depth {
    let Some((&number, answer)) = input.split_first() else {
        return Depth::Unread;
    };
    let mut answers = SCRIPT.answers.clone();
    let number = usize::from(number) % answers.len();
    answers[number] = answer.to_vec();
    let module = Module::pack(&parrot(&answers)).and_then(|file| Module::read(&file));
    let Ok(module) = module.inspect_err(assert_printable) else {
        return Depth::Unread;
    };
    assert_printable(module.rules());
    match use_all_of(&module).inspect_err(assert_printable) {
        Ok(()) => Depth::Used,
        Err(_) => Depth::Read,
    }
}

/// WebAssembly that answers each request by its number alone.
fn parrot(answers: &[Vec<u8>]) -> Vec<u8> {
    let mut address = REQUEST_BYTES + size_of::<u64>() * answers.len();
    let mut places = Vec::new();
    for answer in answers {
        places.extend(((address as u64) << 32 | answer.len() as u64).to_le_bytes());
        address += answer.len();
    }
    let mut data = String::new();
    for byte in places.iter().chain(answers.iter().flatten()) {
        write!(data, "\\{byte:02x}").unwrap();
    }
    let pages = address / (1 << 16) + 1;
    let text = format!(
        r#"(module
            (memory (export "memory") {pages})
            (data (i32.const {REQUEST_BYTES}) "{data}")
            (func (export "phalanx_request") (param i32) (result i32) i32.const 0)
            (func (export "phalanx_panic") (result i64) i64.const 0)
            (func (export "phalanx_answer") (param i32) (result i64)
                (i64.load offset={REQUEST_BYTES}
                    (i32.mul (i32.load8_u (i32.const 0)) (i32.const 8)))))"#
    );
    wat::parse_str(text).unwrap()
}

fn use_all_of(module: &Module) -> Result<(), RulesError> {
    let Script {
        setup, turn, order, ..
    } = &*SCRIPT;
    let ruleset = module.ruleset(setup, &Runtime::default())?;
    assert_json(&ruleset.describe_setup(true)?);
    ruleset.describe_order(order)?.inspect(assert_json);
    ruleset.order_name(order)?.inspect(assert_printable);
    ruleset.restore(&[])?;

    let mut simulation = ruleset.start()?;
    simulation.take_turn(turn)?;
    assert_eq!(simulation.tick(), turn.tick);
    simulation.receipts(turn)?;
    simulation.state()?;
    simulation.records(true)?.for_each(|it| assert_json(&it));
    simulation.records_of(&[])?.for_each(|it| assert_json(&it));
    simulation.named_events()?.for_each(|it| assert_json(&it.1));
    assert!(simulation.diff_state(&[], 20)?.len() <= 20);
    simulation.scene()?.map().unwrap();
    simulation.teams()?;
    simulation.figures()?.for_each(drop);

    let spectator = &mut Spectator::default();
    simulation.note_events(spectator)?;
    let view = simulation.show(spectator, Look::default())?;
    serde_json::to_string(&view).unwrap();
    Ok(())
}

/// A dump or a page gets a value as it displays.
fn assert_json(value: &Value) {
    let text = value.to_string();
    let parsed = serde_json::from_str::<serde::de::IgnoredAny>(&text);
    assert!(parsed.is_ok(), "{text}");
}
