//! The plain HTTP around the WebSocket: files, links, origins, TLS, and what a client may cost.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use phalanx_protocol::{Invite, Mode};
use phalanx_web::FILES;
use rustls::{ClientConnection, StreamOwned};

use crate::caller::{Caller, Headers, connect, token};
use crate::server::{Server, agent};
use phalanx_testkit::{Sandbox, wait_until};

const REQUEST: &str = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";

/// What comes until the connection ends, be it by a reset.
fn ask(mut stream: impl Read + Write, request: &str) -> String {
    let mut answer = Vec::new();
    let _ = stream.write_all(request.as_bytes());
    let _ = stream.read_to_end(&mut answer);
    String::from_utf8_lossy(&answer).into_owned()
}

fn visit(server: &Server) -> TcpStream {
    connect(server.said("http_address"))
}

#[test]
fn every_file_comes_with_security_headers_and_is_not_sent_twice() {
    let server = Server::start("");
    let agent = agent();
    let index = FILES
        .iter()
        .find(|(path, ..)| *path == "index.html")
        .unwrap();
    for &(path, content_type, bytes) in FILES.iter().chain([&("", index.1, index.2)]) {
        let get = || agent.get(format!("{}/{path}", server.said("http")));
        let (head, mut body) = get().call().unwrap().into_parts();
        let header = |name| head.headers[name].to_str().unwrap();
        assert_eq!(head.status, 200);
        assert_eq!(header("content-type"), content_type);
        assert_eq!(body.read_to_vec().unwrap(), bytes);
        let policy = header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        let others = ["x-content-type-options", "referrer-policy", "cache-control"];
        assert_eq!(others.map(header), ["nosniff", "no-referrer", "no-cache"]);
        for (tag, status) in [(header("etag"), 304), ("\"old\"", 200)] {
            assert_eq!(
                get().header("If-None-Match", tag).call().unwrap().status(),
                status
            );
        }
    }
}

#[test]
fn nothing_is_served_but_the_pages_files() {
    let server = Server::start("");
    let long = format!("GET /{}", "a".repeat(20_000));
    for (start, status) in [
        ("HEAD /", "200"),
        ("GET /?a=b", "200"),
        ("POST /", "405"),
        ("GET /ws", "426"),
        ("GET /metrics", "404"),
        ("GET /v1/matches", "404"),
        ("GET /match.ron", "404"),
        ("GET /../match.ron", "404"),
        (&long, "431"),
    ] {
        let answer = ask(visit(&server), &REQUEST.replace("GET /", start));
        assert!(
            answer.starts_with(&format!("HTTP/1.1 {status}")),
            "{start:.20}: {answer}"
        );
    }
}

#[test]
fn each_invite_has_its_link_under_the_public_url() {
    for (flags, base) in [
        ("", "http://127.0.0.1:PORT"),
        (
            "--public-address play.example:9 --allow-plain-http",
            "http://play.example:PORT",
        ),
        ("--public-address 10.0.0.9", "http://10.0.0.9:PORT"),
        (
            "--public-url https://Play.example/rts/",
            "https://play.example/rts",
        ),
    ] {
        let server = Server::start(&format!("--bot 1=idle {flags}"));
        let port = server.said("http_address").rsplit(':').next().unwrap();
        let said = &server.listening;
        let base = base.replace("PORT", port);
        assert!(
            said["http"] == base && said["seat_links"][1].is_null(),
            "{said}"
        );
        let line = format!("match invites {} --data data", server.said("match"));
        let links = &server.sandbox.run(&line).summary(0)["invites"]["links"];
        for (invite, link, listed) in [
            (&said["invite"], &said["link"], &links["open"]),
            (
                &said["seat_invites"][0],
                &said["seat_links"][0],
                &links["seats"][0],
            ),
            (
                &said["spectator_invite"],
                &said["spectator_link"],
                &links["spectator"],
            ),
        ] {
            let invite: Invite = invite.as_str().unwrap().parse().unwrap();
            let text = link.as_str().unwrap();
            assert!(text.starts_with(&format!("{base}/#")) && token(text) == invite.token);
            assert_eq!(link, listed);
        }
    }
}

#[test]
fn a_server_without_http_gives_no_page_and_no_links() {
    let server = Server::start("--no-http");
    for field in ["http", "http_address", "link", "spectator_link"] {
        assert!(server.listening[field].is_null());
    }
}

#[test]
fn only_the_servers_own_pages_and_the_allowed_ones_get_the_websocket() {
    let allowed = "--allow-origin https://a.example,https://b.example:444";
    let server = Server::start(&format!("--public-url https://play.example/rts {allowed}"));
    let own = server.said("http_address");
    let rebound = own.replace("127.0.0.1", "rebound.example");
    for (origin, host, refusal) in [
        (format!("http://{own}"), own, None),
        ("https://play.example".to_owned(), "play.example", None),
        ("https://b.example:444".to_owned(), own, None),
        ("https://b.example".to_owned(), own, Some(403)),
        ("http://127.0.0.1:1".to_owned(), own, Some(403)),
        ("null".to_owned(), own, Some(403)),
        (format!("http://{rebound}"), &rebound, Some(403)),
    ] {
        let dialled = Caller::over(visit(&server), host, &[("Origin", &origin)]);
        assert_eq!(dialled.err(), refusal, "{origin}");
    }
    server.wait_for_refusal("origin");
}

#[test]
fn plain_http_from_the_internet_gets_no_websocket_unless_that_is_allowed() {
    let outsider = ("X-Forwarded-For", "203.0.113.7");
    let guarded = Server::start("--trusted-proxy 127.0.0.1");
    let open = Server::start("--allow-plain-http");
    let cases: [(&str, Headers, _); 4] = [
        ("localhost", &[outsider], Some(403)),
        ("play.example:7422", &[], Some(403)),
        (
            "localhost",
            &[outsider, ("X-Forwarded-Proto", "https")],
            None,
        ),
        ("localhost", &[("X-Forwarded-For", "192.168.0.9")], None),
    ];
    for (host, headers, refusal) in cases {
        let dial = |server| Caller::over(visit(server), host, headers).err();
        assert_eq!(dial(&guarded), refusal, "{host} {headers:?}");
        assert_eq!(dial(&open), None);
    }
    guarded.wait_for_refusal("plain_http");
    guarded.process.wait_for_log("--allow-plain-http");
    let page = ask(visit(&guarded), &REQUEST.replace("localhost", "a.example"));
    assert!(page.contains("403") && page.contains("HTTPS"), "{page}");
}

#[test]
fn a_proxy_of_an_https_url_need_not_say_that_it_speaks_tls() {
    let server = Server::start("--public-url https://play.example/rts");
    Caller::dial(&server, &[("X-Forwarded-For", "203.0.113.7")]).unwrap();
}

#[test]
fn with_tls_the_page_and_the_websocket_come_only_encrypted() {
    let (server, tls) = Server::certified("--http-tls");
    assert!(server.said("link").starts_with("https://127.0.0.1:"));
    let secured = || {
        let client = ClientConnection::new(Arc::new(tls.clone()), "localhost".try_into().unwrap());
        StreamOwned::new(client.unwrap(), visit(&server))
    };
    assert!(ask(secured(), REQUEST).starts_with("HTTP/1.1 200"));
    assert!(!ask(visit(&server), REQUEST).contains("HTTP"));
    let origin = [("Origin", server.said("http"))];
    let mut caller = Caller::over(secured(), server.said("http_address"), &origin).unwrap();
    caller.greet(server.said("link"), Mode::Thin).unwrap();
}

#[test]
fn a_client_that_stalls_is_closed_with_or_without_tls() {
    let (secure, _) = Server::certified("--http-timeout 200ms --http-tls");
    for (server, start) in [
        (secure, ""),
        (Server::start("--http-timeout 200ms"), "GET / HT"),
    ] {
        let mut stream = visit(&server);
        stream.write_all(start.as_bytes()).unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}

#[test]
fn plain_connections_are_bounded_and_a_websocket_is_none_of_them() {
    for name in ["http_connections", "http_connections_per_address"] {
        let flags = format!("--{} 1 --http-timeout 1h", name.replace('_', "-"));
        let server = Server::start(&flags);
        let first = visit(&server);
        assert_eq!(ask(visit(&server), REQUEST), "");
        server.wait_for_refusal(name);
        let mut caller = Caller::over(first, "localhost", &[]).unwrap();
        caller.greet(server.said("link"), Mode::Thin).unwrap();
        wait_until("a free connection", || {
            ask(visit(&server), REQUEST).contains("200 OK")
        });
    }
}

#[test]
fn a_trusted_proxy_is_not_one_address() {
    let server = Server::start("--http-connections-per-address 1 --trusted-proxy 127.0.0.0/8");
    let _first = visit(&server);
    assert!(ask(visit(&server), REQUEST).contains("200 OK"));
}

#[test]
fn a_bad_setting_is_refused_by_its_flag() {
    let sandbox = Sandbox::new();
    for (flags, cause) in [
        ("--http-tls", "needs --cert and --key"),
        ("--public-url play.example", "--public-url: expected a URL"),
        (
            "--allow-origin https://a.example,*",
            "--allow-origin: expected a URL",
        ),
        (
            "--trusted-proxy 10.0.0.0/33",
            "--trusted-proxy: expected an IP",
        ),
        ("--step 0", "--step: expected a whole number from 1"),
        (
            "--step-timeout 0s",
            "--step-timeout: expected more than zero",
        ),
    ] {
        sandbox
            .run(&format!("settings {flags}"))
            .assert_refused(cause);
    }
}
