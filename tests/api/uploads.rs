//! No upload costs the server more than its limits allow.

use std::io::Write;
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::server::Server;
use phalanx_testkit::{Sandbox, wait_until};

/// So many units for each of 200 players. Finding their starts would take many seconds.
fn armies(count: u32) -> Value {
    let text = format!(
        r#"(map: Open(width: 16384, height: 16384), players: 200,
            spawns: [(player: Each, kind: "infantry", count: {count}, at: Start, spread: 400)])"#
    );
    json!({ "scenario_text": text })
}

fn crowd(count: u32) -> Value {
    let text = format!(
        r#"(map: Open(width: 16384, height: 16384),
            spawns: [(kind: "infantry", count: {count}, at: (8192, 8192), spread: 8000)])"#
    );
    json!({ "scenario_text": text })
}

fn has_metric(server: &Server, line: &str) -> bool {
    server.get("/metrics").text().lines().any(|it| it == line)
}

#[test]
fn an_upload_has_a_limit_of_units_that_undercuts_none_that_the_operator_gave() {
    let limits = [
        ("", "allows 2000000 in an upload"),
        ("--units-per-match 3000000", "allows 3000000 in an upload"),
        ("--api-upload-units 7", "allows 7 in an upload"),
    ];
    for (flags, words) in limits {
        let sandbox = Sandbox::new();
        let server = Server::start(&sandbox, flags);
        let answer = server.post("/v1/matches", armies(150_000));
        answer.assert_refused(422, "over_limit", words);
    }
}

#[test]
fn the_memory_budget_refuses_for_good_what_never_fits_and_for_now_what_does_not_yet() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--memory 20MB");
    assert!(has_metric(&server, "phalanx_memory_budget_bytes 20000000"));
    let create = |count| server.post("/v1/matches", crowd(count));
    create(100_000).assert_refused(422, "over_limit", "budget is 20MB");
    let answer = server.post("/v1/matches", armies(500));
    answer.assert_refused(422, "over_limit", "budget is 20MB");
    create(15_000).expect(201);
    create(15_000).assert_refused(503, "full", "memory");
}

#[test]
fn a_creation_stops_when_its_caller_hangs_up() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--memory 100GB --api-upload-units 32000000");
    let body = crowd(30_000_000).to_string();
    let mut caller = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let bearer = server.bearer();
    let length = body.len();
    let headers = format!("Host: x\r\nAuthorization: {bearer}\r\nContent-Length: {length}");
    write!(
        caller,
        "POST /v1/matches HTTP/1.1\r\n{headers}\r\n\r\n{body}"
    )
    .unwrap();
    wait_until("its start", || {
        !has_metric(&server, "phalanx_memory_bytes 0")
    });
    drop(caller);
    let refusal = r#"phalanx_refusals_total{kind="match",reason="cancelled"} 1"#;
    wait_until("its stop", || has_metric(&server, refusal));
    assert!(has_metric(&server, "phalanx_memory_bytes 0"));
}
