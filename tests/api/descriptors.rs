//! A server that runs out of file descriptors.

use std::net::TcpStream;

use serde_json::json;

use crate::SMALL;
use crate::server::Server;
use phalanx_testkit::Sandbox;

const LIMIT: usize = 96;

/// No connection is closed for its silence, so nothing mends the shortage by itself.
fn start(sandbox: &Sandbox) -> Server {
    let script = format!("ulimit -n {LIMIT} && exec \"$0\" \"$@\"");
    let shell = ["-c", &script, env!("CARGO_BIN_EXE_phalanx")];
    let flags = "--http 127.0.0.1:0 --http-timeout 1h --api-timeout 1h";
    Server::start_through(sandbox, &shell, flags, &[])
}

#[test]
fn visitors_leave_descriptors_for_matches_and_the_api() {
    let sandbox = Sandbox::of("sh".into(), &[]);
    let mut server = start(&sandbox);
    let listening = server.process.wait_for_event("listening");
    let page = listening["http_address"].as_str().unwrap();
    let _visitors = [(); LIMIT].map(|()| TcpStream::connect(page).unwrap());
    server.process.wait_for_log("out of file descriptors");
    server.play();
    let refusals = r#"refusals_total{kind="connection",reason="file_descriptors"}"#;
    assert!(server.metric(refusals) > Some(0.0));
}

#[test]
fn health_answers_when_matches_and_callers_have_taken_them_all() {
    let sandbox = Sandbox::of("sh".into(), &[]);
    let server = start(&sandbox);
    let body = json!({ "scenario_text": SMALL }).to_string();
    let create = || server.insist("POST /v1/matches", &body);
    assert!((0..LIMIT).any(|_| create().starts_with("HTTP/1.1 503")));
    let _callers = [(); 32].map(|()| server.dial(""));
    server.process.wait_for_log("out of file descriptors");
    assert!(
        server
            .insist("GET /healthz", "")
            .starts_with("HTTP/1.1 200")
    );
}
