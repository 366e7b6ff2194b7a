//! An input is a scenario's file.

use std::sync::Arc;

use phalanx_config::{Catalogue, Scenario};
use phalanx_protocol::PackedSetup;
use phalanx_sim::{Runtime, World};

use super::scenes::{GAME, MEADOW, SKIRMISH};
use super::{Depth, Harness, assert_printable, mutation, play};

/// Scenarios, followed by a few ticks.
pub const SCENARIOS: Harness = Harness {
    name: "scenarios",
    run,
    seeds,
    mutate: mutation::of_text,
};

fn seeds() -> Vec<Vec<u8>> {
    let duel = include_str!("../../../game/builtin/scenarios/duel.ron");
    let choke = include_str!("../../../game/builtin/scenarios/choke.ron").replace("600", "60");
    let marked = format!("\u{feff}{MEADOW}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [SKIRMISH, MEADOW, duel, &choke].map(Vec::from);
    texts.into_iter().chain([utf16]).collect()
}

fn run(input: &[u8]) -> Depth {
    match Scenario::parse("fuzz.ron", input, &GAME, &Catalogue::standard()) {
        Ok(scenario) => start(&scenario),
        Err(error) => {
            assert_printable(&error);
            Depth::Unread
        }
    }
}

/// Plays a scenario as a client gets it, packed.
pub fn start(scenario: &Scenario) -> Depth {
    if !play::is_small(&scenario.setup) {
        return Depth::Read;
    }
    let setup = PackedSetup::pack(&scenario.setup)
        .unwrap()
        .unpack()
        .unwrap();
    assert_eq!(setup, scenario.setup);
    match World::new(&GAME, Arc::new(setup), &Runtime::default()) {
        Ok(mut world) => play::a_few_ticks(&mut world),
        Err(error) => {
            assert_printable(&scenario.explain(error));
            return Depth::Read;
        }
    }
    Depth::Used
}
