//! `phalanx bench`: each scene does what it says. No test looks at how long that takes.

use phalanx_testkit::Sandbox;
use serde_json::Value;

fn bench(line: &str) -> Value {
    let exit = Sandbox::new().run(&format!("bench {line}"));
    assert_eq!(exit.log, "", "a benchmark logs nothing");
    exit.summary(0)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// A map of so many tiles square, whose left half is a wall.
fn half_wall(side: usize) -> String {
    let row = "@".repeat(side / 2) + &".".repeat(side / 2) + "\n";
    format!(
        "type octile\nheight {side}\nwidth {side}\nmap\n{}",
        row.repeat(side)
    )
}

#[test]
fn each_march_keeps_its_units_on_the_move_and_reports_time_and_memory() {
    for scene in ["march", "mixed", "map"] {
        let summary = bench(&format!("{scene} --units 2001 --ticks 2 --rounds 1"));
        assert_eq!(summary["units"], 2001, "{summary}");
        assert!(number(&summary["marching"]) > 0.99, "{summary}");
        assert!(number(&summary["phase_ms"]["collision"]) > 0.0, "{summary}");
        for figure in [
            "ns_per_unit",
            "tick_ms_max",
            "body_mb",
            "index_mb",
            "peak_mb",
        ] {
            assert!(number(&summary[figure]) > 0.0, "{figure} in {summary}");
        }
    }
}

#[test]
fn a_small_world_is_timed_many_times_over_the_same_ticks() {
    let often = bench("march --units 200 --ticks 2");
    let once = bench("march --units 200 --ticks 2 --rounds 1");
    assert_eq!(
        (&often["rounds"], &once["rounds"]),
        (&100.into(), &1.into())
    );
    assert_eq!(often["hash"], once["hash"]);
}

#[test]
fn in_the_idle_scene_only_the_twentieth_that_marches_is_awake() {
    let summary = bench("idle --units 20000 --ticks 2");
    assert_eq!(summary["units"], 20_000);
    assert_eq!(
        (number(&summary["marching"]), number(&summary["awake"])),
        (0.05, 0.05)
    );
}

#[test]
fn a_map_is_scaled_until_its_free_ground_holds_the_units() {
    let sandbox = Sandbox::new();
    sandbox.write("half.map", half_wall(40));
    for (units, tile_size) in [(100, 1.0), (200, 1.0), (800, 2.0)] {
        let line = format!("bench map --map half.map --units {units} --ticks 1 --rounds 1");
        assert_eq!(sandbox.run(&line).summary(0)["tile_size"], tile_size);
    }
}

#[test]
fn churn_replaces_units_and_takes_keyframes_alike_on_any_thread_count() {
    let line = "churn --units 2000 --ticks 70 --threads";
    let one = bench(&format!("{line} 1"));
    let two = bench(&format!("{line} 2"));
    assert_eq!(one["hash"], two["hash"]);
    assert_eq!(
        (&two["units_left"], &two["marching"]),
        (&2000.into(), &1.0.into())
    );
    assert_eq!(
        (&two["replaced"], &two["keyframes"]),
        (&89.into(), &1.into())
    );
    assert_eq!(two["ordered"], 2500);
    assert!(number(&two["keyframe_mb"]) > 0.0, "{two}");
    assert!(
        (31.0..=100.0).contains(&number(&two["slowest_processor_tick"])),
        "{two}"
    );
    assert_eq!(
        two["processor_ms_max_by_event"].as_object().unwrap().len(),
        6
    );
}

#[test]
fn what_a_scene_cannot_hold_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("small.map", half_wall(2));
    sandbox.write("walls.map", half_wall(2).replace('.', "@"));
    sandbox.write("torn.map", "type octile\nheight 2\n");
    for (line, cause) in [
        ("mixed --units 499", "at least 500"),
        ("idle --units 79", "at least 80"),
        ("march --units 32000001", "32000000"),
        ("map --map small.map --units 40000", "at most 32768"),
        ("map --map walls.map", "at most 0"),
        ("map --map torn.map", "torn.map:"),
        ("map --map missing.map", "missing.map"),
        ("march --map small.map", "only for the scene map"),
    ] {
        sandbox.run(&format!("bench {line}")).assert_refused(cause);
    }
}

#[test]
fn the_battle_benchmark_fights_and_compares_that_with_marching() {
    let summary = Sandbox::new()
        .run("bench battle --units 801 --ticks 30")
        .summary(0);
    let number = |name: &str| summary[name].as_f64().unwrap();
    assert!(
        number("units_left") < number("units") && number("units") <= 801.0,
        "{summary}"
    );
    assert!(
        number("fighting") > 0.5 && number("times_marching") > 0.0,
        "{summary}"
    );
}

#[test]
fn the_host_keeps_its_matches_marching_and_their_clients_acknowledging() {
    let exit = Sandbox::new().run("bench host --matches 3 --units 40 --seconds 2");
    let summary = exit.summary(0);
    assert_eq!([&summary["matches"], &summary["clients"]], [3, 6]);
    assert!(number(&summary["marching"]) > 0.99, "{summary}");
    for figure in ["ticks", "tick_ms_max", "bytes_per_client_second"] {
        assert!(number(&summary[figure]) > 0.0, "{figure} in {summary}");
    }
    assert_eq!(exit.events("reading").len(), 20);
    for figure in ["memory_mb", "client_memory_mb"] {
        let is_measured = summary[figure].as_f64() > Some(0.0);
        assert_eq!(is_measured, cfg!(target_os = "linux"), "{summary}");
    }
}

#[test]
fn the_host_plays_duels_with_bots_and_thin_clients() {
    let exit = Sandbox::new().run("bench host --duels --matches 2 --seconds 3");
    let summary = exit.summary(0);
    assert_eq!([&summary["matches"], &summary["clients"]], [2, 4]);
    assert!(
        summary["duels"] == true && number(&summary["units"]) >= 30.0,
        "{summary}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_peak_of_memory_leaves_out_the_program_that_started_it() {
    let _ballast = std::hint::black_box(vec![1_u8; 200_000_000]);
    let exit = Sandbox::new().run("bench march --units 8 --ticks 1 --rounds 1");
    let peak = number(&exit.summary(0)["peak_mb"]);
    assert!(peak > 0.0 && peak < 200.0, "{peak}");
}

#[test]
fn an_interrupted_host_sums_up_what_it_has_measured() {
    let sandbox = Sandbox::new();
    let mut host = sandbox.start("bench host --matches 1 --units 8 --seconds 40");
    host.wait_for_event("reading");
    // A terminal's Ctrl-C reaches both processes.
    #[cfg(target_os = "linux")]
    host.signal_children("INT");
    host.signal("INT");
    let exit = host.wait();
    assert_eq!(exit.summary(0)["clients"], 2);
    assert!(exit.events("reading").len() < 20);
}

#[cfg(target_os = "linux")]
#[test]
fn a_host_whose_clients_are_killed_says_so() {
    let sandbox = Sandbox::new();
    let mut host = sandbox.start("bench host --matches 1 --units 8 --seconds 40");
    host.wait_for_event("reading");
    host.signal_children("KILL");
    let summary = host.wait().summary(1);
    let error = summary["error"].as_str().unwrap();
    assert!(error.contains("process ended (signal: 9"), "{error}");
}

#[test]
fn view_has_the_same_viewport_on_each_world() {
    let exit = Sandbox::new().run("bench view --units 2000,6000 --in-view 400");
    assert!(exit.summary(0)["last_times_first"].as_f64() > Some(0.0));
    assert_eq!(exit.events("measured").len(), 2);
    for world in exit.events("measured") {
        let figure = |name: &str| world[name].as_u64().unwrap();
        assert!((300..550).contains(&figure("in_view")), "{world}");
        let bytes = figure("bincode_bytes_per_second");
        assert!(bytes > 25 * figure("in_view") && bytes < figure("json_bytes_per_second"));
    }
}

#[test]
fn spectators_is_measured_without_them_and_with_views_for_each() {
    let exit = Sandbox::new()
        .run("bench spectators --units 3000 --spectators 3 --in-view 500 --seconds 3");
    assert!(number(&exit.summary(0)["watched_times_alone"]) > 0.0);
    let measured = exit.events("measured");
    assert_eq!(
        [&measured[0]["spectators"], &measured[1]["spectators"]],
        [0, 3]
    );
    assert!(number(&measured[1]["least_views"]) > 0.0, "{}", measured[1]);
}

#[test]
fn the_benchmark_of_scripts_has_callbacks_and_compares_with_rust() {
    let summary = bench("scripts --units 200");
    for figure in ["callbacks", "column_times_rust", "each_times_rust"] {
        assert!(number(&summary[figure]) > 0.0, "{figure} in {summary}");
    }
}
