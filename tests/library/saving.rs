//! Saved games: what they hold, who takes them, and what a failure leaves.

use std::fs;
use std::path::Path;

use phalanx::LocalError;
use phalanx::protocol::{Name, Occupant, Request};
use phalanx::sim::{PlayerId, Tick};

use crate::engine::{Engine, FRAME, load, start};
use phalanx_testkit::Sandbox;

fn save(engine: &mut Engine, path: &Path) {
    let tick = engine.local().save(path).unwrap().wait().unwrap();
    assert_eq!(tick.0, engine.tick());
}

#[test]
fn a_game_that_is_saved_and_loaded_again_and_again_ends_like_one_that_is_not() {
    let sandbox = Sandbox::new();
    let limit = Some(Tick(600));
    let open = || {
        Engine::duel(|settings| {
            settings.player = Some(PlayerId(1));
            settings.tick_limit = limit;
            settings.name = Name::new("Ada").unwrap();
            settings.bot = Some("wander".to_owned());
        })
    };
    let mut engine = open();
    let path = sandbox.path("game.replay");
    for tick in [0, 100, 100, 250] {
        engine.until(|engine| engine.tick() == tick);
        save(&mut engine, &path);
        let hash = engine.world().hash();
        engine = Engine::new(load(&path, |it| it.tick_limit = limit).unwrap());
        assert_eq!(engine.world().hash(), hash);
        let verified = sandbox.run("replay verify game.replay").summary(0);
        assert_eq!(verified["hash"], hash.to_string());
    }
    assert_eq!(engine.finish(), open().finish());
    let seats = engine.replica().seats().iter();
    let seats = Vec::from_iter(seats.map(|seat| (seat.occupant, seat.name.as_str())));
    assert_eq!(
        seats,
        [(Occupant::Bot, "wander"), (Occupant::Client, "Ada")]
    );
}

#[test]
fn an_order_given_in_a_pause_applies_once_after_any_number_of_loads() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("game.replay");
    let ordered = || {
        let mut engine = Engine::duel(|settings| settings.bot = Some("idle".to_owned()));
        engine.until(|engine| engine.tick() == 30);
        engine.session.request(Request::Pause);
        engine.march();
        engine
    };
    let mut loaded = ordered();
    for _ in 0..2 {
        save(&mut loaded, &path);
        loaded = Engine::new(load(&path, |_| {}).unwrap());
    }
    sandbox.run("replay verify game.replay").summary(0);
    let mut unbroken = ordered();
    unbroken.session.request(Request::Resume);
    for engine in [&mut loaded, &mut unbroken] {
        engine.until(|engine| engine.tick() == 90);
    }
    assert_eq!(loaded.world().hash(), unbroken.world().hash());
    assert_eq!((loaded.applied(0), loaded.applied(1)), (Some(31), None));
}

#[test]
fn a_server_plays_on_from_a_save_and_its_replay_loads_in_turn() {
    let sandbox = Sandbox::new();
    let mut engine = Engine::duel(|_| {});
    engine.until(|engine| engine.tick() == 90);
    save(&mut engine, &sandbox.path("game.replay"));
    let line = "--from game.replay --bot 0=idle --bot 1=idle --ticks 95 --once";
    let summary = sandbox.serve_at("127.0.0.1:0", line).0.wait().summary(0);

    let replay = sandbox.path(summary["replay"].as_str().unwrap());
    let loaded = Engine::new(load(&replay, |_| {}).unwrap());
    assert_eq!(loaded.tick(), 95);
    assert_eq!(summary["hash"], loaded.world().hash().to_string());
}

#[test]
fn play_goes_on_while_it_saves_and_the_file_is_whole_at_every_moment() {
    let sandbox = Sandbox::new();
    let mut engine = Engine::new(start("march", |_| {}).unwrap());
    let path = sandbox.path("game.replay");
    let mut ticks = vec![0];
    save(&mut engine, &path);
    for _ in 0..5 {
        engine.play(1);
        let before = fs::read(&path).unwrap();
        let saving = engine.local().save(&path).unwrap();
        ticks.push(engine.tick());
        let mut seen = vec![before.clone()];
        while !saving.is_finished() {
            engine.frame(FRAME);
            seen.push(fs::read(&path).unwrap());
            seen.dedup();
        }
        assert_eq!(saving.wait().unwrap().0, ticks[ticks.len() - 1]);
        let after = fs::read(&path).unwrap();
        assert!(after != before && seen.iter().all(|it| *it == before || *it == after));
        assert_eq!(
            Engine::new(load(&path, |_| {}).unwrap()).tick(),
            ticks[ticks.len() - 1]
        );
    }
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn a_save_that_fails_says_so_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let mut engine = Engine::duel(|_| {});
    fs::create_dir(sandbox.path("folder")).unwrap();
    for name in ["folder", "missing/game.replay"] {
        let saved = engine.local().save(&sandbox.path(name)).unwrap().wait();
        assert!(matches!(saved, Err(LocalError::Save { .. })));
    }
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
    save(&mut engine, &sandbox.path("game.replay"));
}

#[test]
fn a_resignation_counts_in_a_save_only_once_it_has_applied() {
    let sandbox = Sandbox::new();
    let mut engine = Engine::duel(|_| {});
    let path = sandbox.path("game.replay");
    engine.play(1);
    engine.local().set_speed(0.0);
    engine.session.request(Request::Resign);
    engine.frame(FRAME);
    save(&mut engine, &path);
    assert!(!Engine::new(load(&path, |_| {}).unwrap()).replica().seats()[0].forfeited);

    engine.local().set_speed(1.0);
    engine.session.request(Request::Pause);
    engine.finish();
    save(&mut engine, &path);
    sandbox.run("replay verify game.replay").summary(0);
    let refused = load(&path, |_| {}).err().unwrap().to_string();
    assert!(
        refused.contains("is decided") && !refused.contains("--"),
        "{refused}"
    );
}

#[test]
fn a_missing_damaged_or_torn_file_is_refused() {
    let sandbox = Sandbox::new();
    let mut engine = Engine::duel(|_| {});
    let path = sandbox.path("game.replay");
    let is_refused = || matches!(load(&path, |_| {}), Err(LocalError::Load { .. }));
    assert!(is_refused());
    engine.play(1);
    save(&mut engine, &path);
    let mut bytes = fs::read(&path).unwrap();
    let header = phalanx::replay::Reader::open(&bytes[..]).unwrap();
    let in_the_state = header.bytes_read() as usize + 200;
    fs::write(&path, &bytes[..in_the_state]).unwrap();
    assert!(is_refused());
    bytes[in_the_state] ^= 1;
    fs::write(&path, bytes).unwrap();
    assert!(is_refused());
}
