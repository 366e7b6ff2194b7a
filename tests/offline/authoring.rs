//! What a newcomer meets first: `init`, `check`, `--version`, `--help` and completions.

use phalanx_testkit::{Exit, Sandbox};
use serde_json::Value;

fn plain(sandbox: &Sandbox, line: &str) -> Exit {
    let arguments = Vec::from_iter(line.split(' '));
    sandbox.start_with(&arguments, &[]).wait()
}

fn checked(sandbox: &Sandbox, line: &str) -> Value {
    let exit = sandbox.run(&format!("check {line}"));
    exit.summary(0);
    exit.events("checked").remove(0)
}

#[test]
fn the_starter_is_a_scenario_that_bots_play() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("init").summary(0)["file"], "scenario.ron");
    let start = checked(&sandbox, "scenario.ron");
    let run = sandbox.run("run scenario.ron --bot rush --ticks 300 --hashes hashes");
    assert_eq!(run.summary(0)["ticks"], 300);
    assert_eq!(start["hash"], sandbox.hashes("hashes")[0]);
}

#[test]
fn init_writes_settings_to_a_toml_file_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("init Server.TOML").summary(0);
    assert_eq!(checked(&sandbox, "Server.TOML")["format"], "settings");
    sandbox.write("mine.ron", "precious");
    sandbox.run("init mine.ron").assert_refused("exists");
    assert_eq!(sandbox.read("mine.ron"), b"precious");
    sandbox
        .run("init no/such.ron")
        .assert_refused("cannot write");
}

#[test]
fn check_names_the_mistake_of_every_file_and_passes_the_good_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("good.ron", "(map: Open(width: 8, height: 8))");
    sandbox.write("typo.ron", "(map: Open(width: 8, height: 8),\nSeed: 1)");
    let crowd = r#"spawns: [(kind: "tank", count: 900, at: (4, 4))]"#;
    sandbox.write(
        "full.ron",
        format!("(map: Open(width: 8, height: 8),\n\n{crowd})"),
    );
    sandbox.write("slow.toml", "[match]\ngrace = \"soon\"");
    sandbox.write("half.toml", "[network]\ncert = \"a.pem\"");
    let exit = sandbox.run("check typo.ron full.ron good.ron slow.toml half.toml a.map");
    assert_eq!((exit.status, exit.events("checked").len()), (2, 1));
    assert!(exit.events("finished").is_empty());
    for words in [
        "typo.ron:2:1: unknown field `Seed`; did you mean `seed`?",
        "full.ron:3:",
        "slow.toml:2:9: `match.grace`",
        "half.toml: --cert and --key",
        "a.map is a map",
    ] {
        assert!(exit.log.contains(words), "no {words:?} in {}", exit.log);
    }
}

#[test]
fn settings_under_another_name_are_read_as_told() {
    let sandbox = Sandbox::new();
    sandbox.write("server.conf", "on_term = \"drain\"");
    sandbox.write("server.toml.txt", "on_term = \"drain\"");
    sandbox
        .run("check server.conf")
        .assert_refused("server.conf:1");
    checked(&sandbox, "server.conf --as settings");
    checked(&sandbox, "server.toml.txt");
}

#[test]
fn the_version_names_the_protocol_the_format_and_the_rules() {
    let expected = format!(
        "phalanx {} (protocol {}, replay format {}, rules {}, game {} {})\n",
        env!("CARGO_PKG_VERSION"),
        phalanx::protocol::PROTOCOL_VERSION,
        phalanx_replay::FORMAT_VERSION,
        phalanx::sim::RULES_VERSION,
        phalanx::game::standard().name(),
        phalanx::game::standard().version(),
    );
    assert_eq!(plain(&Sandbox::new(), "--version").stdout, expected);
}

#[test]
fn a_commands_help_has_its_own_examples() {
    let help = plain(&Sandbox::new(), "replay diff --help").stdout;
    assert!(
        help.contains("phalanx replay diff a.replay b.replay"),
        "{help}"
    );
    assert!(!help.contains("phalanx replay cut"), "{help}");
}

#[test]
fn each_shell_gets_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let exit = plain(&Sandbox::new(), &format!("completions {shell}"));
        let is_whole = ["synctest", "public-address"].map(|word| exit.stdout.contains(word));
        assert_eq!((exit.status, is_whole), (0, [true; 2]), "{shell}");
    }
}
