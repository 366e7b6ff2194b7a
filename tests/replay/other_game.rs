//! The standard binary and a replay of another game.

use std::sync::Arc;

use phalanx_protocol::{End, EndReason};
use phalanx_replay::{Recorder, Spacing};
use phalanx_sim::setup::{Map, Setup};
use phalanx_sim::{Fx, Runtime, World};
use phalanx_testkit::{Sandbox, race};

#[test]
fn a_replay_of_another_game_is_described_but_refused_by_name() {
    let setup = Setup::new(Map::open(8, 8, Fx::ONE).unwrap());
    let world = World::new(&race::game(), Arc::new(setup), &Runtime::default()).unwrap();
    let sandbox = Sandbox::new();
    let recorder = Recorder::create(&sandbox.path("race.replay"), &world, Spacing::Never).unwrap();
    let end = End::at(&world, EndReason::TickLimit);
    recorder.end(&world, &end).unwrap();

    let refusal = sandbox.run("replay verify race.replay");
    refusal.assert_refused(r#"game "race" version 1"#);
    refusal.assert_refused(r#"game "phalanx""#);
    let info = sandbox.run("replay info race.replay").summary(0);
    assert_eq!(info["game"], "race");
}
