//! `serve --from` through the binary, and the keyframes of a hosted match.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use phalanx_protocol::{End, EndReason, Entry, Turn};
use phalanx_replay::{Header, Reader, Record, Writer};
use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
use phalanx_sim::{Fx, Game, KindId, PlayerId, Runtime, StateHash, Vec2, World};
use phalanx_testkit::{Exit, Sandbox};
use serde_json::{Value, json};

const ANY_PORT: &str = "127.0.0.1:0";
const WANDERERS: &str = "--bot 0=wander --bot 1=wander";

/// Player 2 has nothing, and is eliminated at once.
const THREE: &str = r#"(
    map: Open(width: 200, height: 64), players: 3, victory: (elimination: Units),
    spawns: [
        (player: 0, kind: "infantry", count: 3, at: (10, 30)),
        (player: 1, kind: "infantry", count: 3, at: (190, 30)),
    ],
)"#;

/// With `saved.replay`, a duel of 90 ticks whose hashes are in `old`.
fn saved() -> Sandbox {
    let sandbox = Sandbox::new();
    let line = "run duel --ticks 90 --bot wander --record saved.replay --keyframe-every 25";
    sandbox.run(&format!("{line} --hashes old")).summary(0);
    sandbox
}

fn serve(sandbox: &Sandbox, flags: &str) -> Exit {
    sandbox.run(&format!(
        "serve {flags} --listen {ANY_PORT} --api {ANY_PORT} --data data"
    ))
}

fn text<'a>(event: &'a Value, field: &str) -> &'a str {
    event[field].as_str().unwrap()
}

/// Verifies the replay that a summary names, by stretches and from the front, and gives its hashes.
fn truth(sandbox: &Sandbox, summary: &Value) -> BTreeMap<usize, String> {
    for flags in ["", "--hashes truth"] {
        let line = format!("replay verify {} {flags}", text(summary, "replay"));
        let verified = sandbox.run(&line).summary(0);
        assert!(verified["hash"] == summary["hash"] && verified["complete"] == true);
    }
    sandbox.seen("truth")
}

fn keyframes(summary: &Value) -> Vec<u32> {
    let journal = fs::read(text(summary, "replay")).unwrap();
    let mut reader = Reader::open(&journal[..]).unwrap();
    let records = std::iter::from_fn(|| reader.next_record().unwrap());
    let ticks = records.filter_map(|record| match record {
        Record::Keyframe(keyframe) => Some(keyframe.tick.0),
        _ => None,
    });
    ticks.collect()
}

#[test]
fn any_tick_of_the_first_releases_replay_goes_on_under_todays_rules() {
    // The first tick, a keyframe's, and one that only the module can reach.
    for tick in [0, 200, 230] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "old.replay",
            include_bytes!("../fixtures/0.1.0/other-duel.replay"),
        );
        let last = tick + 30;
        let flags = format!("--from old.replay --tick {tick} --ticks {last} --kinds duel --once");
        let summary = serve(&sandbox, &format!("{flags} {WANDERERS}")).summary(0);
        let hashes = truth(&sandbox, &summary);
        assert!(hashes.keys().copied().eq(tick..=last), "{hashes:?}");

        let new = text(&summary, "replay");
        let info = sandbox.run(&format!("replay info {new}")).summary(0);
        assert_eq!(info["rules_version"], phalanx_sim::RULES_VERSION);
        let places = |file| {
            let dump = sandbox.run(&format!("replay dump {file} --tick {tick}"));
            let place = |unit: Value| json!([unit["id"], unit["x"], unit["y"]]);
            Vec::from_iter(dump.events("state").into_iter().map(place))
        };
        assert_eq!(places(new), places("old.replay"));
    }
}

/// Ten ticks of three players with a unit each, in which `change` may alter the turns.
fn replay_of(game: &Game, change: impl Fn(&mut Turn)) -> Vec<u8> {
    let mut setup = Setup::new(Map::open(32, 32, Fx::ONE).unwrap());
    setup.players = 3;
    setup.kinds = vec![Kind::new("dot", Fx::ratio(1, 2), Fx::int(6))];
    setup.spawns.extend((0..3).map(|player| {
        Spawn::new(
            PlayerId(player),
            KindId(0),
            1,
            Vec2::int(5 + 5 * i32::from(player), 5),
        )
    }));
    let mut writer = Writer::create(Vec::new(), &Header::new(game, &setup).unwrap()).unwrap();
    let mut world = World::new(game, Arc::new(setup), &Runtime::default()).unwrap();
    for _ in 0..10 {
        let mut turn = Turn::after(&world, Vec::new());
        change(&mut turn);
        writer.turn(&turn).unwrap();
        turn.apply(&mut world);
    }
    writer.end(&End::at(&world, EndReason::Stopped)).unwrap();
    writer.get_ref().clone()
}

fn vacant_seats(sandbox: &Sandbox, flags: &str) -> Vec<bool> {
    let (_server, listening) = sandbox.serve_at(ANY_PORT, flags);
    let invites = listening["seat_invites"].as_array().unwrap();
    let vacant = invites.iter().map(Value::is_string).collect();
    drop(_server);
    fs::remove_dir_all(sandbox.path("data")).unwrap();
    vacant
}

#[test]
fn with_the_same_orders_a_match_plays_on_exactly_as_the_original_did() {
    let sandbox = saved();
    let original = sandbox.read("saved.replay");
    let old = sandbox.seen("old");
    // The bots give orders after tick 60, which lies between two keyframes.
    let flags = "--from saved.replay --tick 60 --ticks 90 --once --hashes new --dump units";
    let exit = serve(&sandbox, &format!("{flags} {WANDERERS}"));
    let summary = exit.summary(0);
    assert_eq!(
        [&exit.events("listening")[0]["start"], &summary["start"]],
        [60, 60]
    );
    assert_eq!(sandbox.seen("new"), old.clone().split_off(&60));
    assert_eq!(truth(&sandbox, &summary), sandbox.seen("new"));
    assert_eq!(keyframes(&summary), [60, 90]);
    let mut dumped = Vec::from_iter(
        sandbox
            .dump("units")
            .into_iter()
            .map(|it| it["tick"].clone()),
    );
    dumped.dedup();
    assert_eq!(dumped, [60, 90]);

    let idle = "--from saved.replay --tick 45 --ticks 70 --once --bot 0=idle --bot 1=idle";
    let other = truth(&sandbox, &serve(&sandbox, idle).summary(0));
    assert!((45..=70).all(|tick| (other[&tick] == old[&tick]) == (tick <= 60)));
    assert!(sandbox.read("saved.replay") == original);
}

#[test]
fn a_saved_game_loads_at_its_last_tick_for_players_spectators_and_a_diagnosis() {
    let sandbox = saved();
    let flags = "--from saved.replay --ticks 180 --once --spectator-delay 1s";
    let (server, listening) = sandbox.serve_at(ANY_PORT, flags);
    let honest = sandbox.join(
        text(&listening, "invite"),
        "--bot wander --hashes a --name Ada",
    );
    let wrong = sandbox.join(text(&listening, "invite"), "--corrupt 90");
    sandbox.reach("a", 95);
    let spectator = sandbox.join(text(&listening, "spectator_invite"), "--hashes s");

    let server = server.wait();
    let summary = server.summary(0);
    let desync = &server.events("desync")[0];
    assert_eq!(
        [&desync["tick"], &desync["field"]],
        [&json!(90), &json!("position.x")]
    );
    for client in [honest, wrong, spectator] {
        assert_eq!(client.wait().summary(0)["hash"], summary["hash"]);
    }
    let truth = truth(&sandbox, &summary);
    assert_eq!((truth.len(), &truth[&90]), (91, &sandbox.seen("old")[&90]));
    assert_eq!(sandbox.seen("a"), truth);

    // That match can be saved and loaded in turn, also from a piece of it, and keeps its names.
    let replay = text(&summary, "replay");
    let cut = format!("replay cut {replay} --tick 150 --before 5 --after 5 -o piece.replay");
    sandbox.run(&cut).summary(0);
    for from in [replay, "piece.replay"] {
        let flags = format!("--from {from} --tick 150 --ticks 152 --once --bot 1=idle");
        let (server, invite) = sandbox.serve(&flags);
        let client = sandbox.run(&format!("join {invite} --hashes again"));
        assert_eq!(client.events("seats")[0]["seats"][0]["name"], "Ada");
        assert_eq!(sandbox.seen("again")[&150], truth[&150]);
        server.wait().summary(0);
    }
}

#[test]
fn a_loaded_game_outlives_kills_in_the_lobby_and_in_play_without_the_original_or_the_flags() {
    let sandbox = saved();
    let flags = "--from saved.replay --tick 40 --ticks 160 --once --keyframe-every 10";
    let (mut server, listening) = sandbox.serve_at(ANY_PORT, flags);
    let invite = text(&listening, "invite");
    let address = text(&listening, "address");
    let mut players = Vec::new();
    for (name, tick) in [("a", 40), ("b", 70)] {
        players.push(sandbox.join(invite, &format!("--bot wander --hashes {name}")));
        sandbox.reach(name, tick);
        drop(server);
        let again;
        (server, again) = sandbox.serve_at(address, flags);
        assert!(again["resumed"] == true && again["start"] == 40, "{again}");
    }
    let summary = server.wait().summary(0);
    assert_eq!([&summary["ticks"], &summary["desyncs"]], [160, 0]);
    for player in players {
        assert_eq!(player.wait().summary(0)["hash"], summary["hash"]);
    }
    let truth = truth(&sandbox, &summary);
    assert!(
        sandbox
            .seen("a")
            .iter()
            .all(|(tick, hash)| truth[tick] == *hash)
    );
    let keyframes = keyframes(&summary);
    assert!(
        keyframes.iter().any(|tick| (100..160).contains(tick)),
        "{keyframes:?}"
    );
}

#[test]
fn a_player_who_had_forfeited_or_been_eliminated_is_not_waited_for() {
    let sandbox = Sandbox::new();
    let forfeit = |turn: &mut Turn| {
        let player = PlayerId(1);
        turn.entries
            .extend((turn.tick.0 == 5).then_some(Entry::Forfeit { player }));
    };
    sandbox.write("left.replay", replay_of(&phalanx_game::standard(), forfeit));
    assert_eq!(
        vacant_seats(&sandbox, "--from left.replay --tick 4"),
        [true; 3]
    );
    assert_eq!(
        vacant_seats(&sandbox, "--from left.replay --tick 5"),
        [true, false, true]
    );

    sandbox.write("three.ron", THREE);
    sandbox.write(
        "peace.ron",
        THREE.replace("victory: (elimination: Units),", ""),
    );
    for name in ["three", "peace"] {
        let line = format!("run {name}.ron --ticks 5 --record {name}.replay");
        sandbox.run(&line).summary(0);
    }
    assert_eq!(
        vacant_seats(&sandbox, "--from three.replay --tick 0"),
        [true, true, false]
    );
    assert_eq!(vacant_seats(&sandbox, "--from peace.replay"), [true; 3]);
    let summary = serve(
        &sandbox,
        &format!("--from three.replay --ticks 9 --once {WANDERERS}"),
    );
    let summary = summary.summary(0);
    assert!(summary["ticks"] == 9 && summary["seats"][2]["forfeited"] == true);
}

#[test]
fn what_cannot_be_played_on_is_refused_with_the_reason() {
    let sandbox = saved();
    let all_forfeit = |turn: &mut Turn| {
        let player = PlayerId(turn.tick.0 as u16 - 1);
        turn.entries
            .extend((player.0 < 3).then_some(Entry::Forfeit { player }));
    };
    sandbox.write(
        "empty.replay",
        replay_of(&phalanx_game::standard(), all_forfeit),
    );
    sandbox.write(
        "race.replay",
        replay_of(&phalanx_testkit::race::game(), |_| {}),
    );
    sandbox.write("won.ron", THREE.replace("(player: 1", "(player: 0"));
    sandbox
        .run("run won.ron --ticks 5 --record won.replay")
        .summary(0);
    let cut = "replay cut saved.replay --tick 50 --before 5 -o piece.replay";
    sandbox.run(cut).summary(0);
    let original = sandbox.read("saved.replay");
    for (flags, cause) in [
        (
            "--from saved.replay --tick 91",
            "no tick 91: the replay ends at tick 90",
        ),
        (
            "--from piece.replay --tick 44",
            "no tick 44: the replay starts at tick 45",
        ),
        (
            "--from saved.replay --ticks 90",
            "end the match at tick 90, and it plays on from tick 90",
        ),
        ("--from won.replay", "decided at tick 1: player 0 won"),
        ("--from empty.replay", "every player is out at tick 10"),
        ("--from race.replay", r#"the replay is of game "race""#),
        ("--from won.ron", "won.ron: this is not a Phalanx replay"),
        ("--from lost.replay", "lost.replay: "),
        (
            "--from saved.replay --units-per-match 100",
            "this server allows 100",
        ),
        ("--from saved.replay --bot 2=idle", "no seat 2"),
        (
            "--from saved.replay --hashes saved.replay",
            "would be overwritten",
        ),
        ("--from saved.replay duel", "cannot be used with"),
        ("--from saved.replay --seed 2", "cannot be used with"),
        ("duel --tick 2", "cannot be used with"),
        ("--tick 2", "--from"),
    ] {
        serve(&sandbox, flags).assert_refused(cause);
    }
    assert!(sandbox.read("saved.replay") == original);
    assert_eq!(
        fs::read_dir(sandbox.path("data/matches")).unwrap().count(),
        0
    );
}

#[test]
fn a_replay_is_played_on_from_as_far_as_it_is_right() {
    let sandbox = Sandbox::new();
    let wrong = |turn: &mut Turn| {
        if turn.tick.0 == 8 {
            turn.previous_hash = StateHash(1);
        }
    };
    sandbox.write("wrong.replay", replay_of(&phalanx_game::standard(), wrong));
    assert_eq!(
        serve(&sandbox, "--from wrong.replay").summary(1)["first_bad_tick"],
        7
    );
    assert_eq!(
        vacant_seats(&sandbox, "--from wrong.replay --tick 6"),
        [true; 3]
    );

    let mut bytes = replay_of(&phalanx_game::standard(), |_| {});
    let near_the_end = bytes.len() - 60;
    bytes[near_the_end] ^= 1;
    sandbox.write("damaged.replay", bytes);
    let refusal = serve(&sandbox, "--from damaged.replay").summary(1);
    assert!(text(&refusal, "error").contains("damaged"), "{refusal}");
    assert_eq!(
        vacant_seats(&sandbox, "--from damaged.replay --tick 3"),
        [true; 3]
    );
}

#[test]
fn the_journal_of_an_unfinished_match_is_only_played_on_from_in_another_folder() {
    let sandbox = Sandbox::new();
    let (server, listening) = sandbox.serve_at(ANY_PORT, &format!("duel {WANDERERS} --hashes old"));
    sandbox.reach("old", 5);
    drop(server);
    let path = text(&listening, "replay");
    let journal = fs::read(path).unwrap();
    serve(&sandbox, &format!("--from {path}")).assert_refused("another folder with --data");

    let line = format!("serve --from {path} --listen {ANY_PORT} --data other");
    let start = sandbox.start(&line).wait_for_event("listening")["start"].as_u64();
    assert!(start >= Some(5) && fs::read(path).unwrap() == journal);
}

#[test]
fn the_spacing_of_keyframes_comes_from_a_flag_a_variable_or_the_file() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", "[limits]\nkeyframe_every = 0");
    let count = |flags: &str, environment: &[(&str, &str)]| {
        let line = format!(
            "serve duel --ticks 20 --once {WANDERERS} --listen {ANY_PORT} --config p.toml --json"
        );
        let arguments = Vec::from_iter(line.split(' ').chain(flags.split_whitespace()));
        keyframes(
            &sandbox
                .start_with(&arguments, environment)
                .wait()
                .summary(0),
        )
    };
    let variable = [("PHALANX_KEYFRAME_EVERY", "auto")];
    assert!(count("", &[]).is_empty());
    assert_eq!(count("", &variable), [20]);
    assert_eq!(count("--keyframe-every 2", &variable)[0], 2);
    serve(&sandbox, "--keyframe-every often").assert_refused("--keyframe-every: expected \"auto\"");
}
