//! No secret is offered to, or taken from, the internet in plain HTTP unless that is allowed.

use serde_json::json;

use crate::server::Server;
use phalanx_testkit::Sandbox;

#[test]
fn a_public_host_gets_invites_but_no_plain_links() {
    for flags in [
        "--public-address play.example",
        "--public-address 203.0.113.7",
        "--public-url http://play.example",
    ] {
        let sandbox = Sandbox::new();
        let server = Server::start(&sandbox, &format!("--http 127.0.0.1:0 {flags}"));
        let hosted = server.create(json!({}));
        assert!(hosted.seat(0).starts_with("phalanx://"));
        assert!(hosted.invites["links"].is_null(), "{flags}");
        server.process.wait_for_log("serve HTTPS with --acme");
    }
}

#[test]
fn the_api_refuses_a_token_that_came_in_the_clear_and_still_gives_its_health() {
    let call = |flags, path, scheme| {
        let sandbox = Sandbox::new();
        let server = Server::start(&sandbox, flags);
        let headers = [
            ("Authorization", &*server.bearer()),
            ("X-Forwarded-For", "203.0.113.7"),
            ("X-Forwarded-Proto", scheme),
        ];
        server.send("GET", path, &headers, "")
    };
    call("", "/v1/matches", "http").assert_refused(401, "unauthorized", "without TLS");
    call("", "/healthz", "http").expect(200);
    call("", "/v1/matches", "https").expect(200);
    call("--allow-plain-http", "/v1/matches", "http").expect(200);
}

#[test]
fn a_webhook_whose_url_would_expose_a_secret_is_refused() {
    let sandbox = Sandbox::new();
    let check = |flags: &str| sandbox.run(&format!("settings --webhook {flags}"));
    for url in [
        "http://me:pw@hook.example/",
        "http://hook.example/?key=k",
        "http://hook.example/T0/k",
    ] {
        check(url).assert_refused("in the clear");
        check(&format!("{url} --allow-plain-http")).summary(0);
    }
    for url in [
        "https://me:pw@hook.example/",
        "http://me:pw@10.0.0.9/",
        "http://hook.example/",
    ] {
        check(url).summary(0);
    }
}
