//! A server whose outputs fail, or are not read.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Command;
use std::thread;

use serde_json::Value;

use phalanx_testkit::Sandbox;

pub fn make_pipe(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

#[test]
fn a_standard_output_that_nobody_reads_holds_up_neither_a_match_nor_the_exit() {
    let script = r#"exec "$0" serve duel --bot 1=idle --ticks 90 --once --json \
        --listen 127.0.0.1:0 --api 127.0.0.1:0 > pipe"#;
    let sandbox = Sandbox::of("sh".into(), &[]);
    let path = sandbox.path("pipe");
    make_pipe(&path);
    let server = sandbox.start_with(&["-c", script, env!("CARGO_BIN_EXE_phalanx")], &[]);
    let mut lines = BufReader::new(File::open(&path).unwrap()).lines();
    let listening: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
    let mut pipe = File::options().write(true).open(path).unwrap();
    thread::spawn(move || pipe.write_all(&vec![b'\n'; 4 << 20]));

    let invite = listening["invite"].as_str().unwrap();
    let player = Sandbox::new().run(&format!("join {invite} --corrupt 7"));
    assert_eq!(player.summary(0)["ticks"], 90);
    server.wait().assert_refused("nobody reads it");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_fails_stops_nothing_else_and_is_in_the_summary() {
    let sandbox = Sandbox::new();
    let flags = "--bot 0=idle --bot 1=idle --ticks 20 --once --dump /dev/full --dump-every 1";
    let (server, _) = sandbox.serve_at("127.0.0.1:0", &format!("duel {flags} --hashes h"));
    let exit = server.wait();
    let summary = exit.summary(2);
    assert!(summary["error"].as_str().unwrap().contains("/dev/full"));
    assert_eq!(sandbox.hashes("h").len(), 21);
    assert_eq!(exit.log.matches("goes on without").count(), 1);
}
