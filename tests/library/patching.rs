//! Saved games outlive the version that wrote them.

use std::path::{Path, PathBuf};

use phalanx::prelude::*;
use phalanx::protocol::Request;
use phalanx::sim::setup::Domain;
use phalanx::sim::view::Viewer;
use phalanx::{LocalError, LocalMatch, LocalSettings};
use phalanx_testkit::Sandbox;

use crate::engine::{Engine, FRAME, load, setup};

const SAVED_AT: u32 = 1500;

fn released(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.1.0");
    folder.join(name)
}

fn load_into(game: GameBuilder, path: &Path) -> Result<LocalMatch, LocalError> {
    let game = game.build().unwrap();
    LocalMatch::load(&game, &Runtime::default(), path, &LocalSettings::default())
}

/// Each unit's id, kind, place and health, as a dump has them.
fn units(records: impl Iterator<Item = String>) -> Vec<[serde_json::Value; 5]> {
    let records = records.map(|line| serde_json::from_str::<serde_json::Value>(&line).unwrap());
    let units = records.filter(|record| {
        record["kind"]
            .as_str()
            .is_some_and(|kind| kind != "obstacle")
    });
    let fields = ["id", "kind", "x", "y", "health"];
    Vec::from_iter(units.map(|unit| fields.map(|name| unit[name].clone())))
}

#[track_caller]
fn assert_is_the_releases_save(engine: &Engine) {
    let dumped = std::fs::read_to_string(released("expected/save.dump.jsonl")).unwrap();
    let saved = units(dumped.lines().map(str::to_owned));
    assert!(saved.len() > 10);
    assert_eq!(engine.world().tick(), Tick(SAVED_AT));
    assert_eq!(units(engine.world().dump().map(|it| it.to_string())), saved);
}

#[test]
fn the_releases_save_loads_whole_and_plays_to_a_verdict() {
    let local = load(&released("save.replay"), |it| {
        it.bot = Some("rush".to_owned())
    })
    .unwrap();
    assert!(local.dropped().is_empty(), "{:?}", local.dropped());
    let mut engine = Engine::paused(local);
    assert_is_the_releases_save(&engine);
    engine.local().set_speed(100.0);
    assert!(engine.finish().verdict().is_some());
}

#[test]
fn the_releases_save_shows_no_player_the_enemys_unseen_buildings() {
    let engine = Engine::paused(load(&released("save.replay"), |_| {}).unwrap());
    let world = engine.world();
    let is_hidden_building = |body: &&Body| {
        let domain = world.setup().kinds[usize::from(body.kind().0)].domain;
        domain == Domain::Static && !world.view().sees(PlayerId(0), body)
    };
    let enemies = world.bodies().filter(|body| body.player() == PlayerId(1));
    assert!(enemies.filter(is_hidden_building).count() > 0);
    let view = Viewer::new(world, Some(PlayerId(0))).changes(world, 9999);
    assert_eq!(view.remembered, []);
}

#[test]
fn the_releases_save_loads_without_a_module_into_a_game_with_more_state() {
    #[derive(Clone, Default, State)]
    struct Weather(u8);

    let game = phalanx::game::builder("phalanx", 1000).resource::<Weather>("weather");
    let engine = Engine::paused(load_into(game, &released("save.replay")).unwrap());
    assert_is_the_releases_save(&engine);
}

#[test]
fn a_save_keeps_its_kinds_unless_it_is_given_todays() {
    let mut today = setup("duel");
    let infantry = today.kind_named("infantry").unwrap();
    today.kinds[usize::from(infantry.0)].speed = Fx::int(11);
    let speed_with = |kinds: Option<Setup>| {
        let local = load(&released("save.replay"), |it| it.todays_kinds = kinds);
        let engine = Engine::paused(local.unwrap());
        let setup = engine.world().setup();
        setup.kinds[usize::from(setup.kind_named("infantry").unwrap().0)].speed
    };
    assert_ne!(speed_with(None), Fx::int(11));
    assert_eq!(speed_with(Some(today)), Fx::int(11));
}

#[derive(Clone, Default, State)]
struct Gold(u32);

/// Saves version 1 of a game in a pause at `tick`, with an order that has not applied.
fn save_first_version(sandbox: &Sandbox, tick: u32) -> PathBuf {
    let game = phalanx::game::builder("mine", 1).resource::<Gold>("gold");
    let game = game.build().unwrap();
    let settings = LocalSettings::default();
    let local = LocalMatch::start(&game, &Runtime::default(), setup("duel"), &settings);
    let mut engine = Engine::paused(local.unwrap());
    engine.local().set_speed(1.0);
    engine.until(|engine| engine.tick() == tick);
    engine.session.request(Request::Pause);
    engine.march();
    let path = sandbox.path("mine.replay");
    engine.local().save(&path).unwrap().wait().unwrap();
    path
}

#[test]
fn a_later_version_reports_what_it_drops_and_carries_out_the_waiting_order() {
    let sandbox = Sandbox::new();
    for tick in [0, 30] {
        let path = save_first_version(&sandbox, tick);
        // Taking an order out and putting it last changes the numbers of all.
        let game = phalanx::game::builder("mine", 2)
            .without_order::<phalanx::game::orders::Move>()
            .order::<phalanx::game::orders::Move>();
        let local = load_into(game, &path).unwrap();
        let dropped = Vec::from_iter(local.dropped().iter().map(ToString::to_string));
        // Tick 0 is made of the setup alone.
        assert_eq!(
            dropped.iter().any(|it| it.contains("gold")),
            tick > 0,
            "{dropped:?}"
        );

        let mut engine = Engine::new(local);
        (0..6).for_each(|_| engine.frame(FRAME));
        assert!(engine.world().bodies().any(|body| body.is_marching()));
    }
}

#[test]
fn a_type_that_cannot_be_migrated_is_named_and_not_called_damaged() {
    let sandbox = Sandbox::new();
    let path = save_first_version(&sandbox, 30);
    let game = phalanx::game::builder("mine", 2).resource::<String>("gold");
    let error = load_into(game, &path).err().unwrap().to_string();
    assert!(
        error.contains("gold") && !error.contains("damaged"),
        "{error}"
    );
}
