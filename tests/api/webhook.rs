//! Each result and replay reaches the webhook, whatever its receiver does at first.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;
use rustls::ServerConfig;
use serde_json::Value;
use ureq::http::HeaderMap;

use crate::SMALL;
use crate::receiver::{Post, Receiver};
use crate::server::Server;
use phalanx_testkit::{Sandbox, wait_for};

const RESULT: &str = "match.result";
const REPLAY: &str = "match.replay";
const SECRET: &str = "whsec_YS1zZWNyZXQtb2Ytb3VyLW93bi1tYWtpbmch";

fn status(line: &str) -> Option<String> {
    Some(line.to_owned())
}

fn hooked(sandbox: &Sandbox, receiver: &Receiver, flags: &str) -> Server {
    let url = receiver.url();
    let flags = format!("--webhook {url} --webhook-first-retry 10ms {flags}");
    Server::start(sandbox, &flags)
}

fn wait_until_nothing_is_pending(server: &Server) {
    wait_for("deliveries", || {
        (server.metric("webhook_pending") == Some(0.0)).then_some(())
    });
}

fn is_replay(post: &&Post) -> bool {
    post.headers["phalanx-event"] == REPLAY
}

/// Checks the signature with one of the standard's libraries, which take only text.
fn library_accepts(post: &Post, secret: &str) -> bool {
    let headers = HeaderMap::try_from(&HashMap::<_, _>::from_iter(post.headers.clone())).unwrap();
    let library = standardwebhooks::Webhook::new(secret).unwrap();
    library.verify(&post.body, &headers).is_ok()
}

/// Checks the signature of any body, as the manual does.
fn is_signed(post: &Post, secret: &str) -> bool {
    let [id, timestamp, signatures] =
        ["id", "timestamp", "signature"].map(|name| &post.headers[&format!("webhook-{name}")]);
    let key = BASE64_STANDARD.decode(secret.strip_prefix("whsec_").unwrap());
    let key = hmac::Key::new(hmac::HMAC_SHA256, &key.unwrap());
    let signed = [format!("{id}.{timestamp}.").as_bytes(), &post.body].concat();
    let expected = format!("v1,{}", BASE64_STANDARD.encode(hmac::sign(&key, &signed)));
    signatures.split(' ').any(|it| it == expected)
}

#[test]
fn the_result_and_the_replay_arrive_signed_and_once() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::start(None, |_| status("204 Ok"));
    let url = receiver.url();
    let environment = [
        ("PHALANX_WEBHOOK", &*url),
        ("PHALANX_WEBHOOK_SECRET", SECRET),
        ("RUST_LOG", "trace"),
    ];
    let server = Server::start_with(&sandbox, "", &environment);
    let hosted = server.play();
    receiver.wait_for(&hosted.id, REPLAY, 1);
    wait_until_nothing_is_pending(&server);
    let [result, replay] = &receiver.posts()[..] else {
        panic!("{:?}", receiver.posts());
    };
    assert_eq!(result.line, "POST /hook?key=private HTTP/1.1");
    assert!(library_accepts(result, SECRET) && is_signed(replay, SECRET));
    let mut repeated = result.clone();
    let other_id = replay.headers["webhook-id"].clone();
    repeated.headers.insert("webhook-id".to_owned(), other_id);
    assert!(!library_accepts(&repeated, SECRET));
    assert_eq!(replay.body, server.get(&hosted.path("/replay")).bytes);
    let mut expected = server.get(&hosted.path("/result")).expect(200);
    expected["replay_bytes"] = replay.body.len().into();
    let delivered: Value = serde_json::from_slice(&result.body).unwrap();
    assert!(
        delivered == expected && delivered["ticks"] == 5,
        "{delivered}"
    );
    let log = server.process.log();
    assert!(!log.contains(SECRET) && !log.contains("private"), "{log}");

    drop(server);
    let server = Server::start_with(&sandbox, "", &environment);
    receiver.wait_for(&server.play().id, REPLAY, 1);
    assert_eq!(receiver.posts().len(), 4);
}

#[test]
fn errors_silence_and_redirects_are_retried_and_none_is_followed() {
    let elsewhere = Receiver::start(None, |_| status("200 Ok"));
    let redirect = format!("302 Found\r\nLocation: {}", elsewhere.url());
    let receiver = Receiver::start(None, move |posts| match posts.len() {
        1 => status("500 Oops"),
        2 => None,
        3 => status(&redirect),
        _ if posts.iter().filter(is_replay).count() == 1 => status("429 Slow Down"),
        _ => status("200 Ok"),
    });
    let sandbox = Sandbox::new();
    let server = hooked(&sandbox, &receiver, "--webhook-timeout 2s");
    let hosted = server.play();
    let replays = receiver.wait_for(&hosted.id, REPLAY, 2);
    wait_until_nothing_is_pending(&server);
    let posts = receiver.posts();
    let results = posts.len() - posts.iter().filter(is_replay).count();
    assert!(results >= 4 && posts[results..].iter().all(|it| is_replay(&it)));
    assert!(elsewhere.posts().is_empty());
    let secret = String::from_utf8(sandbox.read("phalanx-data/webhook.secret")).unwrap();
    assert!(is_signed(&replays[1], secret.trim()));
    let log = server.process.log();
    assert!(
        log.contains("answered 500") && !log.contains("private"),
        "{log}"
    );
}

#[test]
fn a_delivery_that_hangs_holds_up_no_other() {
    let receiver = Receiver::start(None, |posts| status("200 Ok").filter(|_| posts.len() > 1));
    let sandbox = Sandbox::new();
    let server = hooked(&sandbox, &receiver, "--webhook-timeout 1h");
    let stuck = server.play();
    receiver.wait_for(&stuck.id, RESULT, 1);
    receiver.wait_for(&server.play().id, REPLAY, 1);
    assert!(!receiver.posts().iter().any(|it| it.is(&stuck.id, REPLAY)));
}

#[test]
fn what_a_killed_server_owed_is_delivered_by_the_next() {
    let is_up = Arc::new(AtomicBool::new(false));
    let receiver = Receiver::start(None, {
        let is_up = is_up.clone();
        move |_| match is_up.load(Ordering::SeqCst) {
            true => status("200 Ok"),
            false => status("503 Later"),
        }
    });
    let sandbox = Sandbox::new();
    let server = hooked(&sandbox, &receiver, "--keep-for 1ms");
    let hosted = server.play();
    let refused = receiver.wait_for(&hosted.id, RESULT, 2);
    assert_eq!(server.metric("webhook_pending"), Some(1.0));
    drop(server);

    is_up.store(true, Ordering::SeqCst);
    let _server = hooked(&sandbox, &receiver, "--keep-for 1ms");
    receiver.wait_for(&hosted.id, REPLAY, 1);
    let results = receiver.wait_for(&hosted.id, RESULT, 3);
    let parse = |post: &Post| serde_json::from_slice::<Value>(&post.body).unwrap();
    assert_eq!(parse(results.last().unwrap()), parse(&refused[0]));
    let id = &refused[0].headers["webhook-id"];
    assert!(id.starts_with(&hosted.id) && id.ends_with("-result"));
    assert!(results.iter().all(|it| it.headers["webhook-id"] == *id));
}

#[test]
fn a_secret_without_the_standard_prefix_is_still_a_key() {
    let encoded = |text: &str| format!("whsec_{}", BASE64_STANDARD.encode(text));
    let in_hex = "0123456789abcdef".repeat(4);
    let in_words = "a-secret-of-our-own";
    for (secret, given_to_library) in [
        (&*in_hex, vec![in_hex.clone(), encoded(&in_hex)]),
        (in_words, vec![encoded(in_words)]),
    ] {
        let sandbox = Sandbox::new();
        let receiver = Receiver::start(None, |_| status("200 Ok"));
        sandbox.write("secret", secret);
        let server = hooked(&sandbox, &receiver, "--webhook-secret-file secret");
        let results = receiver.wait_for(&server.play().id, RESULT, 1);
        for given in given_to_library {
            assert!(library_accepts(&results[0], &given), "{given}");
        }
    }
}

#[test]
fn the_urls_user_and_password_are_percent_decoded() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::start(None, |_| status("200 Ok"));
    let url = receiver.url().replace("//", "//m%40e:p%2Fw%3A%25+@");
    let server = Server::start(&sandbox, &format!("--webhook {url}"));
    let results = receiver.wait_for(&server.play().id, RESULT, 1);
    let expected = format!("Basic {}", BASE64_STANDARD.encode("m@e:p/w:%+"));
    assert_eq!(results[0].headers["authorization"], expected);
}

#[test]
fn a_replay_that_is_too_large_is_reported_and_left_to_retention() {
    let receiver = Receiver::start(None, |posts| match posts.last().filter(is_replay) {
        Some(_) => status("413 Too Large"),
        None => status("200 Ok"),
    });
    let sandbox = Sandbox::new();
    let server = hooked(&sandbox, &receiver, "--keep-for 1ms");
    let bots = serde_json::json!({ "ticks": 5, "bots": { "0": "idle", "1": "idle" } });
    let hosted = server.create(bots);
    wait_for("the deletion", || {
        (server.get(&hosted.path("")).status == 404).then_some(())
    });
    assert_eq!(receiver.posts().len(), 2);
    assert_eq!(server.metric("webhook_refused_total"), Some(1.0));
    let log = server.process.log();
    let report = log.lines().find(|it| it.contains("replay as too large"));
    assert!(report.is_some_and(|it| it.contains(&hosted.id)), "{log}");
}

#[test]
fn a_drain_waits_for_the_last_result_unless_its_time_is_up() {
    let receiver = Receiver::start(None, |_| status("503 Later"));
    let sandbox = Sandbox::new();
    let server = hooked(&sandbox, &receiver, "--on-term drain --drain-time 100ms");
    server.play();
    server.process.signal("TERM");
    assert_eq!(server.process.wait().summary(0)["undelivered"], 1);

    // The waits between so many tries outlast a server's last effort.
    let receiver = Receiver::start(None, |posts| match posts.len() {
        ..=9 => status("503 Later"),
        _ => status("200 Ok"),
    });
    let server = hooked(&sandbox, &receiver, "--on-term drain");
    server.process.signal("TERM");
    assert_eq!(server.process.wait().summary(0)["undelivered"], 0);
}

#[test]
fn a_server_for_one_match_delivers_before_it_exits() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::start(None, |_| status("200 Ok"));
    sandbox.write("s.ron", SMALL);
    let flags = "s.ron --once --ticks 3 --bot 0=idle --bot 1=idle";
    hooked(&sandbox, &receiver, flags).process.wait().summary(0);
    assert_eq!(receiver.posts().len(), 2);
    assert!(!sandbox.path("phalanx-data/api.url").exists());
}

#[test]
fn https_reaches_only_a_receiver_whose_certificate_is_trusted() {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    #[allow(deprecated, reason = "it is the provider that the product has")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], own.signing_key.into());
    let receiver = Receiver::start(Some(tls.unwrap()), |_| status("200 Ok"));
    let sandbox = Sandbox::new();
    let flags = format!("--webhook https://127.0.0.1:{}/", receiver.port);

    let server = Server::start(&sandbox, &flags);
    let hosted = server.play();
    wait_for("a failure", || {
        server.process.log().find("invalid peer certificate")
    });
    assert!(receiver.posts().is_empty());
    drop(server);

    sandbox.write("ca.pem", own.cert.pem());
    let _server = Server::start(&sandbox, &format!("{flags} --webhook-ca-file ca.pem"));
    receiver.wait_for(&hosted.id, REPLAY, 1);
}
