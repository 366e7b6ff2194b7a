//! `phalanx run`, and through it the conventions that all commands share.

use std::collections::BTreeSet;

use phalanx_testkit::{Sandbox, json_lines};

/// Two crowds, large enough for threads, that walk through each other and through the ridge.
const CLASH: &str = r#"(
    map: Builtin(name: "ridge"),
    players: 2,
    spawns: [
        (group: "west", player: 0, kind: "infantry", count: 900, at: (36, 32), spread: 20),
        (group: "east", player: 1, kind: "infantry", count: 900, at: (60, 32), spread: 20),
        (group: "east", player: 1, kind: "tank", count: 20, at: (56, 32), spread: 8),
    ],
    orders: [
        (tick: 0, group: "west", order: Move(to: (80, 32))),
        (tick: 0, group: "east", order: Move(to: (16, 32))),
    ],
)"#;

#[test]
fn threads_kernels_and_tuning_change_no_hash() {
    let sandbox = Sandbox::new();
    sandbox.write("clash.ron", CLASH);
    let hashes = |flags: &str| {
        sandbox
            .run(&format!("run clash.ron --ticks 90 --hashes h {flags}"))
            .summary(0);
        sandbox.hashes("h")
    };
    let expected = hashes("--threads 1 --kernel portable");
    assert_eq!(expected.iter().collect::<BTreeSet<_>>().len(), 91);
    for flags in [
        "--threads 1",
        "--threads 2",
        "--threads 7 --kernel portable",
        "--set index.staggered=true --set index.update=incremental",
        "--set index.update=rebuild --set sleep=false",
    ] {
        assert_eq!(hashes(flags), expected, "{flags}");
    }
    assert_ne!(hashes("--seed 99")[1], expected[1]);
}

#[test]
fn the_summary_says_what_ran_and_how() {
    let sandbox = Sandbox::new();
    let summary = sandbox
        .run("run duel --ticks 7 --threads 3 --kernel portable --hashes h")
        .summary(0);
    assert_eq!(summary["ticks"], 7);
    assert_eq!(summary["hash"], sandbox.hashes("h")[7]);
    assert_eq!(summary["units"], 30);
    assert_eq!(
        (&summary["threads"], &summary["kernel"]),
        (&3.into(), &"portable".into())
    );
    assert!(summary["tick_ms_p50"].as_f64().unwrap() <= summary["tick_ms_max"].as_f64().unwrap());

    let text = sandbox
        .start_with(&["run", "duel", "--ticks", "7"], &[])
        .wait();
    assert!(
        text.stdout.contains(summary["hash"].as_str().unwrap()),
        "{text:?}"
    );
    assert_eq!(
        (text.status, text.log.as_str()),
        (0, ""),
        "no progress bar without a terminal"
    );
}

#[test]
fn a_dump_holds_tick_0_every_nth_tick_and_the_last_once_each() {
    let sandbox = Sandbox::new();
    let cases = [
        ("--ticks 10 --dump-every 4", vec![0, 4, 8, 10]),
        ("--ticks 8 --dump-every 4", vec![0, 4, 8]),
        ("--ticks 3", vec![0, 3]),
        ("--ticks 0", vec![0]),
    ];
    for (flags, ticks) in cases {
        sandbox
            .run(&format!("run duel --dump d {flags}"))
            .summary(0);
        let dump = sandbox.dump("d");
        let dumped: Vec<u64> = dump
            .iter()
            .map(|unit| unit["tick"].as_u64().unwrap())
            .collect();
        let expected: Vec<u64> = ticks.iter().flat_map(|&tick| [tick; 30]).collect();
        assert_eq!(dumped, expected, "{flags}");
        for field in ["id", "player", "kind", "x", "y", "radius", "health"] {
            assert!(dump.iter().all(|unit| !unit[field].is_null()), "no {field}");
        }
    }
}

#[test]
fn bad_usage_is_status_2_with_its_cause() {
    let sandbox = Sandbox::new();
    let absent_kernel = if cfg!(target_arch = "aarch64") {
        "avx2"
    } else {
        "neon"
    };
    let cases = [
        ("run duel --ticks many", "many"),
        ("run nowhere --ticks 1", "nowhere"),
        ("run duel --ticks 1 --threads 0", "--threads"),
        ("run duel --ticks 1 --kernel mmx", "mmx"),
        (
            &format!("run duel --ticks 1 --kernel {absent_kernel}"),
            absent_kernel,
        ),
        ("run duel --ticks 1 --set sleep", "KEY=VALUE"),
        ("run duel --ticks 1 --set slumber=true", "slumber"),
        ("run duel --ticks 1 --dump d --dump-every 0", "--dump-every"),
        ("run duel --ticks 1 --dump-every 2", "--dump"),
        ("run duel --ticks 1 --hashes absent/h", "absent/h"),
        ("run duel --ticks 1 --record absent/r", "absent/r"),
        // These would run for days if the path were tried afterwards.
        ("run duel --ticks 4000000000 --events absent/e", "absent/e"),
        ("run duel --ticks 4000000000 --picture absent/p", "absent/p"),
        ("run duel --picture p --picture-size 9999", "--picture-size"),
        (
            "run duel --picture p --picture-frame 0,0,0,nan",
            "four numbers",
        ),
        ("run duel --picture-size 99", "--picture"),
        (
            "serve duel --listen somewhere",
            "--listen: expected an IP address",
        ),
        ("join 127.0.0.1:1", "phalanx://HOST:PORT"),
        ("demo --bot wonder", "wander"),
        ("replay verify absent.replay", "absent.replay"),
    ];
    for (line, cause) in cases {
        sandbox.run(line).assert_refused(cause);
    }
}

#[test]
fn an_output_never_overwrites_an_input_or_another_output() {
    let sandbox = Sandbox::new();
    sandbox.write("clash.ron", CLASH);
    sandbox.run("run duel --ticks 1 --record r").summary(0);
    let replay = sandbox.read("r");
    for line in [
        "run clash.ron --ticks 1 --record ./clash.ron",
        "run clash.ron --ticks 1 --events clash.ron",
        "run duel --ticks 1 --hashes h --dump h",
        "run duel --ticks 1 --events h --picture h",
        "replay verify r --hashes r",
        "replay verify r --picture r",
    ] {
        sandbox.run(line).assert_refused("named twice");
    }
    assert_eq!(
        (sandbox.read("clash.ron"), sandbox.read("r")),
        (CLASH.into(), replay)
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_and_not_a_short_file() {
    for flag in ["--hashes", "--dump", "--record", "--picture"] {
        let exit = Sandbox::new().run(&format!("run duel --ticks 2 {flag} /dev/full"));
        exit.assert_refused("cannot write /dev/full");
    }
}

#[test]
fn logs_follow_rust_log_and_can_be_json() {
    let sandbox = Sandbox::new();
    let demo = ["demo", "--scenario", "duel", "--ticks", "1"];
    let logged = sandbox
        .start_with(&demo, &[("PHALANX_LOG_FORMAT", "json")])
        .wait();
    let lines = json_lines(&logged.log);
    assert!(
        lines
            .iter()
            .any(|line| line["message"] == "player 1 joined")
    );

    let silent = sandbox.start_with(&demo, &[("RUST_LOG", "off")]).wait();
    assert_eq!((silent.status, silent.log.as_str()), (0, ""));

    let failing = ["run", "nowhere", "--ticks", "1", "--log-format", "json"];
    let failed = sandbox.start_with(&failing, &[("RUST_LOG", "off")]).wait();
    assert!(
        json_lines(&failed.log)[0]["message"]
            .as_str()
            .unwrap()
            .contains("nowhere")
    );
}

#[test]
fn diagnostics_are_logged_every_hundred_ticks_and_at_most_that_often_for_slow_phases() {
    let sandbox = Sandbox::new();
    let ticks_of = |setting: &str, level: &str| -> Vec<u64> {
        let arguments = [
            "run",
            "duel",
            "--ticks",
            "250",
            "--log-format",
            "json",
            "--set",
            setting,
        ];
        let exit = sandbox
            .start_with(&arguments, &[("RUST_LOG", "phalanx::diagnostics=debug")])
            .wait();
        let lines = phalanx_testkit::json_lines(&exit.log);
        let lines = lines
            .iter()
            .filter(|line| line["level"] == level)
            .map(|line| line.get("fields").unwrap_or(line));
        let lines = lines.inspect(|line| assert!(line["index_bytes"].as_u64() > Some(0), "{line}"));
        lines.map(|line| line["tick"].as_u64().unwrap()).collect()
    };
    assert_eq!(
        ticks_of("diagnostics.slow_ms=1000000", "DEBUG"),
        [0, 100, 200]
    );
    assert_eq!(ticks_of("diagnostics.slow_ms=0", "WARN"), [1, 101, 201]);
}

#[test]
fn dump_all_adds_obstacles_and_resources() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rock.ron",
        "(map: Open(width: 9, height: 9), obstacles: [(at: (4, 4), radius: 2)])",
    );
    sandbox
        .run("run rock.ron --ticks 0 --dump all --dump-all")
        .summary(0);
    let records = sandbox.dump("all");
    assert_eq!(
        (&records[0]["kind"], &records[1]["contest"]),
        (
            &"obstacle".into(),
            &serde_json::json!({"holding": [], "verdict": null})
        )
    );
}
