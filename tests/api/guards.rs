//! The token, and the bounds on what an HTTP connection may cost.

use std::io::Write;
use std::net::TcpListener;

use serde_json::json;

use crate::openapi::operations;
use crate::server::{Server, hear};
use phalanx_testkit::rights::{is_open_to_others, open_to_all};
use phalanx_testkit::{Sandbox, wait_for};

const TOKEN: &str = "a-token-of-our-own";

#[test]
fn every_guarded_route_refuses_all_but_the_whole_token() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let hosted = server.create(json!({}));
    let token = &server.token;
    let bearer = server.bearer();
    let wrong = [
        "Bearer".to_owned(),
        token.clone(),
        format!("Basic {token}"),
        format!("{bearer}0"),
        bearer[..bearer.len() - 1].to_owned(),
    ];
    for (method, template, operation) in operations() {
        let path = template
            .replace("{id}", &hosted.id)
            .replace("{player}", "0");
        let bare = server.send(&method, &path, &[], "");
        if operation["security"] == json!([]) {
            bare.expect(200);
            continue;
        }
        assert_eq!(bare.headers["www-authenticate"], "Bearer");
        bare.assert_refused(401, "unauthorized", "Authorization");
        for shown in &wrong {
            let answer = server.send(&method, &path, &[("Authorization", shown)], "");
            answer.assert_refused(401, "unauthorized", "");
        }
    }
    assert_eq!(server.get(&hosted.path("")).expect(200)["phase"], "lobby");
    assert_eq!(server.get(&hosted.path("/invites")).json, hosted.invites);
    server.get("/readyz").expect(200);
}

#[test]
fn a_made_token_is_kept_for_its_owner_and_out_of_the_log() {
    let sandbox = Sandbox::new();
    open_to_all(&sandbox.path("."));
    let first = Server::start_with(&sandbox, "", &[("RUST_LOG", "trace")]);
    let hosted = first.create(json!({}));
    first.post(&hosted.path("/seats/0/kick"), "").expect(204);
    let token = first.token.clone();
    let log = first.process.log();
    assert_eq!(token.len(), 64);
    assert!(!log.contains(&token) && !log.contains(hosted.seat(1).rsplit('/').next().unwrap()));
    assert!(!is_open_to_others(&sandbox.path("phalanx-data/api.token")));
    drop(first);
    assert_eq!(Server::start(&sandbox, "").token, token);
}

#[test]
fn a_given_token_replaces_the_made_one() {
    let sandbox = Sandbox::new();
    drop(Server::start(&sandbox, ""));
    sandbox.write("token", format!("{TOKEN}\r\n"));
    for (flags, variable) in [("--api-token-file token", ""), ("", TOKEN)] {
        let mut server = Server::start_with(&sandbox, flags, &[("PHALANX_API_TOKEN", variable)]);
        server.get("/v1/matches").expect(401);
        server.token = TOKEN.to_owned();
        server.get("/v1/matches").expect(200);
    }
}

#[test]
fn servers_share_a_machine_unless_one_insists_on_a_taken_port() {
    let sandbox = Sandbox::new();
    let mut servers =
        ["a", "b"].map(|data| sandbox.start(&format!("serve --listen 127.0.0.1:0 --data {data}")));
    let [a, b] = servers
        .each_mut()
        .map(|it| it.wait_for_event("listening")["api"].clone());
    assert!(a != b && a.as_str().unwrap().starts_with("http://127.0.0.1:"));
    assert_eq!(
        b,
        String::from_utf8(sandbox.read("b/api.url")).unwrap().trim()
    );

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let third = sandbox.run(&format!("serve --listen 127.0.0.1:0 --api {address}"));
    third.assert_refused(&format!("cannot listen on {address}"));
}

#[test]
fn bad_requests_get_json_with_a_code() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    for (path, status, code, words) in [
        ("/v2/matches", 404, "no_such_route", ""),
        ("/v1/drain", 405, "wrong_method", ""),
        ("/v1/matches/..%2Fapi.token", 400, "bad_request", "hex"),
        ("/v1/matches/%ff/replay", 400, "bad_request", "hex"),
        ("/v1/matches/0000000000000001", 404, "no_such_match", ""),
        (
            "/v1/matches/0000000000000001/replay",
            404,
            "no_such_match",
            "",
        ),
        ("/v1/matches?limit=0", 400, "bad_request", "1 to 1000"),
        ("/v1/matches?limit=1001", 400, "bad_request", "1 to 1000"),
        ("/v1/matches?state=gone", 400, "bad_request", "finished"),
        ("/v1/matches?after=x", 400, "bad_request", "`next`"),
        ("/v1/matches?page=2", 400, "bad_request", "page"),
    ] {
        server.get(path).assert_refused(status, code, words);
    }
    let long = format!(
        "GET /healthz HTTP/1.1\r\nPad: {}\r\n\r\n",
        "x".repeat(17 << 10)
    );
    assert!(hear(&mut server.dial(&long), "\r\n").contains("431"));
}

#[test]
fn a_body_over_the_limit_is_refused_whether_or_not_it_says_its_length() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--api-upload-bytes 1KiB");
    let head = format!(
        "POST /v1/matches HTTP/1.1\r\nAuthorization: {}\r\n",
        server.bearer()
    );
    for rest in [
        "Content-Length: 1025\r\n\r\n".to_owned(),
        format!("Transfer-Encoding: chunked\r\n\r\n401\r\n{:1025}\r\n", ""),
    ] {
        let heard = hear(&mut server.dial(&format!("{head}{rest}")), "}}");
        assert!(
            heard.contains("too_large") && heard.contains("1KiB"),
            "{heard}"
        );
    }
    let fitting = format!("{:1024}", r#"{"scenario":"duel"}"#);
    server.post("/v1/matches", fitting).expect(201);
}

#[test]
fn a_caller_that_stalls_is_cut_off_and_frees_its_turn() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--api-timeout 1s --api-creations 1");
    let upload = format!(
        "POST /v1/matches HTTP/1.1\r\nAuthorization: {}\r\nContent-Length: 9\r\n\r\n{{",
        server.bearer()
    );
    let starts = ["", "GET /healthz HT", &upload];
    let [silent, halfway, mut uploading] = starts.map(|start| server.dial(start));
    for mut stream in [silent, halfway] {
        assert!(!hear(&mut stream, "never").contains("200"));
    }
    assert!(hear(&mut uploading, "}}").contains("too_slow"));
    server.create(json!({}));
}

#[test]
fn creations_take_turns_while_other_requests_go_on() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--api-timeout 1h --api-creations 1");
    let body = r#"{"scenario":"duel"}"#;
    let head = format!(
        "POST /v1/matches HTTP/1.1\r\nAuthorization: {}\r\nContent-Length: {}\r\n\
         Expect: 100-continue\r\n\r\n",
        server.bearer(),
        body.len()
    );
    let mut first = server.dial(&head);
    assert!(hear(&mut first, "\r\n\r\n").contains("100"));
    let mut second = server.dial(&head);
    for _ in 0..20 {
        server.get("/v1/matches").expect(200);
    }
    second.set_nonblocking(true).unwrap();
    assert!(second.peek(&mut [0]).is_err(), "it was asked for its body");
    second.set_nonblocking(false).unwrap();

    first.write_all(body.as_bytes()).unwrap();
    assert!(hear(&mut first, "\r\n").contains("201"));
    assert!(hear(&mut second, "\r\n\r\n").contains("100"));
}

#[test]
fn a_connection_over_the_limit_is_told_so_until_there_is_room() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--api-connections 2 --api-timeout 1h");
    let held = [server.dial(""), server.dial("")];
    let refused = server.insist("GET /v1/matches", "");
    for part in ["HTTP/1.1 503", "too_many_connections", "limit of 2"] {
        assert!(refused.contains(part), "{refused}");
    }
    let _idle = [(); 40].map(|()| server.dial(""));
    assert!(
        server
            .insist("GET /healthz", "")
            .starts_with("HTTP/1.1 200")
    );
    drop(held);
    wait_for("room", || {
        server.insist("GET /v1/matches", "").find("HTTP/1.1 200")
    });
}
