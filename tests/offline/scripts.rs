//! A game in Lua, from `new` to a replay that stands alone.

use std::fs;

use phalanx_testkit::Sandbox;

const HOMESTEAD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/homestead");

fn starter_with(addition: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("new mine").summary(0);
    let script = [sandbox.read("mine/game.lua"), addition.into()].concat();
    sandbox.write("mine/game.lua", script);
    sandbox
}

#[test]
fn the_starter_is_played_to_a_win_whose_replay_needs_no_files() {
    let sandbox = starter_with("");
    sandbox.run("check mine/game.lua").summary(0);
    let run = sandbox.run("run --game mine mine/scenario.ron --bot pilgrim --record r");
    let summary = run.summary(0);
    assert!(summary.to_string().contains("favour"), "{summary}");
    sandbox.run("new mine").assert_refused("already");
    assert_eq!(
        sandbox.run("replay info r").summary(0)["scripts"]["game"],
        "shrine"
    );
    fs::remove_dir_all(sandbox.path("mine")).unwrap();
    assert_eq!(
        sandbox.run("replay verify r").summary(0)["hash"],
        summary["hash"]
    );
}

#[test]
fn the_example_passes_check_and_synctest_which_names_its_functions() {
    let sandbox = Sandbox::new();
    let run = |arguments: &[&str]| sandbox.start_with(arguments, &[]).wait();
    run(&["check", HOMESTEAD, "--json"]).summary(0);
    let scenario = format!("{HOMESTEAD}/scenario.ron");
    let flags = ["--bot", "settler", "--ticks", "200", "--json"];
    let exit = run(&[&["synctest", "--game", HOMESTEAD, &scenario], &flags[..]].concat());
    let summary = exit.summary(0).to_string();
    assert!(summary.contains("(rules/life.lua:"), "{summary}");
}

#[test]
fn check_finds_what_fails_only_in_a_match() {
    for (addition, words) in [
        (
            "game.system('late', function() assert(world.tick() < 99, 'oops') end)",
            "oops",
        ),
        (
            "game.bot('other', function() world.kind() end)",
            "entity's id",
        ),
        (
            "game.order('Hex', { on = 'entity' }, function(it) print(world.position(it.on).x) end)",
            "Hex",
        ),
        ("game.look('dragon', { figure = 'animal' })", "dragon"),
    ] {
        let exit = starter_with(addition).run("check mine");
        assert_ne!(exit.status, 0);
        assert!(exit.log.contains(words), "no {words:?} in {}", exit.log);
    }
}

#[test]
fn a_fault_in_a_run_is_a_finding_and_its_replay_shows_it_again() {
    let sandbox = starter_with("game.system('late', function() assert(world.tick() < 40) end)");
    let exit = sandbox.run("run --game mine --record r");
    assert_eq!(exit.status, 1);
    assert!(
        exit.log.contains("game.lua:") && !exit.log.contains("panicked"),
        "{}",
        exit.log
    );
    let replayed = sandbox.run("replay verify r");
    assert_eq!(replayed.status, 1);
    assert!(replayed.log.contains("at tick 40"), "{}", replayed.log);
}
