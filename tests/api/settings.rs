//! Settings from a file, the environment and flags.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::server::Server;
use phalanx_testkit::{Exit, Sandbox};

fn run(sandbox: &Sandbox, line: &str, environment: &[(&str, &str)]) -> Exit {
    let arguments: Vec<&str> = line.split_whitespace().collect();
    sandbox.start_with(&arguments, environment).wait()
}

fn resolve(sandbox: &Sandbox, flags: &str, environment: &[(&str, &str)]) -> Value {
    run(sandbox, &format!("settings --json {flags}"), environment).summary(0)["settings"].clone()
}

#[test]
fn flags_beat_variables_which_beat_the_file_which_beats_the_defaults() {
    let sandbox = Sandbox::new();
    let file =
        "[match]\ngrace = '1s'\nlongest = '1s'\nlobby_time = '1s'\nticks = 5\nfree_teams = true";
    sandbox.write("p.toml", file);
    let environment = [
        ("PHALANX_CONFIG", "p.toml"),
        ("PHALANX_GRACE", "2s"),
        ("PHALANX_LONGEST", "2s"),
        ("PHALANX_LOBBY_TIME", ""),
        ("PHALANX_TICKS", "none"),
        ("PHALANX_KEEP_BYTES", "1024 MiB"),
    ];
    let flags = "--grace 3s --free-teams=false --open-invite";
    let settings = resolve(&sandbox, flags, &environment);
    for (key, expected) in [
        ("match.grace", json!("3s")),
        ("match.longest", json!("2s")),
        ("match.lobby_time", json!("1s")),
        ("match.end_grace", json!("30s")),
        ("match.ticks", json!(null)),
        ("match.free_teams", json!(false)),
        ("match.open_invite", json!(true)),
        ("retention.keep_bytes", json!("1GiB")),
    ] {
        assert_eq!(settings[key], expected, "{key}");
    }
}

#[test]
fn the_printed_sample_and_the_shown_settings_can_be_read_back() {
    let sandbox = Sandbox::new();
    let defaults = resolve(&sandbox, "", &[]);
    for line in ["settings --sample", "settings"] {
        sandbox.write("p.toml", run(&sandbox, line, &[]).stdout);
        assert_eq!(resolve(&sandbox, "--config p.toml", &[]), defaults);
    }
}

#[test]
fn a_default_gives_way_to_a_limit_that_it_would_undercut_and_a_given_limit_does_not() {
    let sandbox = Sandbox::new();
    for (flags, key, expected) in [
        ("", "retention.keep_matches", json!(10_000)),
        ("--keep-for 30days", "retention.keep_matches", json!(null)),
        ("--keep-bytes 1TB", "retention.keep_matches", json!(null)),
        (
            "--keep-for 1h --keep-matches 10000",
            "retention.keep_matches",
            json!(10_000),
        ),
        ("--matches 2000", "network.connections", json!(8256)),
        (
            "--matches 2000 --connections 9",
            "network.connections",
            json!(9),
        ),
        ("--spectators 5000", "network.connections", json!(6024)),
        (
            "--connections-per-address 5000",
            "network.connections",
            json!(5000),
        ),
        (
            "--http-connections-per-address 2000",
            "http.connections",
            json!(2000),
        ),
        ("--api-creations 100", "api.connections", json!(200)),
        (
            "--webhook-first-retry 1h",
            "webhook.longest_retry",
            json!("1h"),
        ),
        ("--grace 10m", "match.deserted_time", json!("10m")),
        ("--ticks 1080000", "match.longest", json!("20h")),
        ("--pause-budget 7h", "match.longest", json!("14h")),
    ] {
        assert_eq!(resolve(&sandbox, flags, &[])[key], expected, "{flags}");
    }
}

#[test]
fn a_default_that_init_has_written_gives_way_and_one_written_by_hand_does_not() {
    let sandbox = Sandbox::new();
    let kept = |file: &str| {
        let settings = resolve(&sandbox, &format!("--config {file} --keep-for 30days"), &[]);
        settings["retention.keep_matches"].clone()
    };
    sandbox.run("init new.toml").summary(0);
    assert_eq!(kept("new.toml"), json!(null));

    let first_line_of_0_1_0 = "# Every setting of `phalanx serve --config phalanx.toml`, at its \
                               default. A line that is commented\r\n";
    for (start, value, expected) in [
        (first_line_of_0_1_0, "10_000", json!(null)),
        (first_line_of_0_1_0, "500", json!(500)),
        ("", "10_000", json!(10_000)),
    ] {
        sandbox.write(
            "p.toml",
            format!("{start}[retention]\nkeep_matches = {value}"),
        );
        assert_eq!(kept("p.toml"), expected);
    }
}

#[test]
fn only_the_files_paths_are_relative_to_the_file() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("etc")).unwrap();
    sandbox.write("etc/p.toml", "data = 'state'\nnetwork.cert = 'c.pem'");
    let own = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    sandbox.write("etc/c.pem", own.cert.pem());
    sandbox.write("k.pem", own.signing_key.serialize_pem());
    let settings = resolve(&sandbox, "--config etc/p.toml --key k.pem", &[]);
    let path = |key: &str| Path::new(settings[key].as_str().unwrap()).to_owned();
    assert_eq!(path("data"), Path::new("etc/state"));
    assert_eq!(path("network.cert"), Path::new("etc/c.pem"));
    assert_eq!(path("network.key"), Path::new("k.pem"));
}

#[test]
fn a_bad_setting_stops_the_server_with_its_origin_and_remedy() {
    let sandbox = Sandbox::new();
    let serve = |flags: &str, environment: &[(&str, &str)]| {
        let line = format!("serve --listen 127.0.0.1:0 --api 127.0.0.1:0 {flags}");
        run(&sandbox, &line, environment)
    };
    for (text, message) in [
        (
            "[match]\ngrase = '1s'",
            "p.toml:2:1: unknown setting `grase`; did you mean `grace`?",
        ),
        (
            "\nmatch.grace = 90",
            "p.toml:2:15: `match.grace`: expected a duration with its unit",
        ),
        ("match.longest = '11years'", "at most 10 years"),
        ("match.spectator_delay = '2h'", "at most 1h"),
        ("retention.keep_for = 0", "more than zero"),
        ("retention.keep_bytes = 0", "more than zero"),
        ("limits.matches = 0", "a whole number from 1"),
        ("on_term = 'stop'", "\"drain\" or \"suspend\""),
        ("api.token = 'x'", "`token_file`"),
        ("network.cert = 'c.pem'", "together"),
    ] {
        sandbox.write("p.toml", text);
        serve("--config p.toml", &[]).assert_refused(message);
    }
    serve("--config lost.toml", &[]).assert_refused("lost.toml: can't read");
    serve("--keep-bytes 10G", &[]).assert_refused("--keep-bytes: expected a size");
    serve("", &[("PHALANX_MATCHES", "many")]).assert_refused("PHALANX_MATCHES: expected");
    assert!(!sandbox.path("phalanx-data").exists());
}

#[test]
fn the_check_refuses_what_the_server_would() {
    let sandbox = Sandbox::new();
    sandbox.write("no.pem", "nothing");
    for (flags, cause) in [
        ("--public-address a/b", "no HOST or HOST:PORT"),
        ("--cert no.pem --key no.pem", "no certificate"),
        ("--acme", "give it with --public-address"),
        ("--acme --public-address 127.0.0.1", "not an IP address"),
        ("--acme --cert no.pem --key no.pem", "its own certificate"),
        ("--acme-directory http://localhost", "must be https"),
        (
            "--acme --public-address localhost --acme-ca-file no.pem",
            "no certificate",
        ),
        (
            "--webhook https://127.0.0.1:1 --webhook-ca-file no.pem",
            "no certificate",
        ),
    ] {
        run(&sandbox, &format!("settings {flags}"), &[]).assert_refused(cause);
    }
    resolve(
        &sandbox,
        "--listen 127.0.0.1:0 --public-address localhost",
        &[],
    );
}

#[test]
fn a_public_address_on_a_loopback_listener_is_warned_of() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--public-address localhost:9");
    server.process.wait_for_log("admits only this machine");
}

#[test]
fn no_help_listing_or_error_shows_a_secret() {
    const SECRET: &str = "hunter2-hunter2-hunter2";
    let sandbox = Sandbox::new();
    let url = format!("http://me:{SECRET}@localhost/{SECRET}");
    let spaced = format!("{SECRET} x");
    let unschemed = format!("localhost/{SECRET}");
    let good = [
        ("PHALANX_API_TOKEN", SECRET),
        ("PHALANX_WEBHOOK_SECRET", SECRET),
        ("PHALANX_WEBHOOK", &*url),
        ("PHALANX_API_URL", &*url),
    ];
    let both = [good[0], ("PHALANX_API_TOKEN_FILE", "token")];
    let cases: [(&str, &[_], _); 8] = [
        ("serve --help", &good, 0),
        ("match list --help", &good, 0),
        ("settings", &good, 0),
        ("match list", &good, 2),
        ("settings", &both, 2),
        ("settings", &[("PHALANX_API_TOKEN", &*spaced)], 2),
        ("settings", &[("PHALANX_API_TOKEN_FILE", SECRET)], 2),
        ("settings", &[("PHALANX_WEBHOOK", &*unschemed)], 2),
    ];
    for (line, environment, status) in cases {
        let exit = run(&sandbox, line, environment);
        assert!(
            exit.status == status && !format!("{exit:?}").contains("hunter2"),
            "{exit:?}"
        );
    }
    run(&sandbox, "settings", &[("PHALANX_API_TOKEN", "short")]).assert_refused("16 to");
}

#[test]
fn a_drain_by_signal_keeps_the_api_up_until_the_last_match_ends() {
    let sandbox = Sandbox::new();
    let server = Server::start_with(&sandbox, "", &[("PHALANX_ON_TERM", "drain")]);
    let hosted = server.create(json!({}));
    server.process.signal("TERM");
    phalanx_testkit::wait_for("the drain", || {
        (server.get("/readyz").status == 503).then_some(())
    });
    server.post(&hosted.path("/end"), "").expect(204);
    server.process.wait().summary(0);
}
