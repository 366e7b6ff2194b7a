//! The standard binary and a replay of another game: the example's.

#[path = "../../examples/capture_the_flag/game/mod.rs"]
mod capture_the_flag;

use std::path::Path;
use std::sync::Arc;

use phalanx_config::Scenario;
use phalanx_protocol::{End, EndReason};
use phalanx_replay::{Header, Writer};
use phalanx_sim::{Runtime, World};
use phalanx_testkit::Sandbox;

#[test]
fn a_replay_of_another_game_is_described_but_refused_by_name() {
    let game = capture_the_flag::rules();
    let catalogue = capture_the_flag::catalogue();
    let scenario = Scenario::load(Path::new("meadow"), &game, &catalogue).unwrap();
    let world = World::new(&game, Arc::new(scenario.setup), &Runtime::default()).unwrap();
    let header = Header::new(&game, world.setup()).unwrap();
    let mut writer = Writer::create(Vec::new(), &header).unwrap();
    writer.end(&End::at(&world, EndReason::TickLimit)).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("meadow.replay", writer.get_ref());

    let refusal = sandbox.run("replay verify meadow.replay");
    refusal.assert_refused(r#"game "capture-the-flag" version 1"#);
    refusal.assert_refused(r#"game "phalanx""#);
    let info = sandbox.run("replay info meadow.replay").summary(0);
    assert_eq!(info["game"], "capture-the-flag");
}
