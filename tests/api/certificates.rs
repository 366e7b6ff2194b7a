//! The page's certificate comes and goes, while the key that invites pin stays.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use rcgen::{CertificateParams, KeyPair, PublicKeyData, date_time_ymd};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::server::Server;
use phalanx_testkit::https::agent_that_trusts;
use phalanx_testkit::{Sandbox, wait_until};

const HTTPS: &str = "--http 127.0.0.1:0 --http-tls --cert cert.pem --key key.pem";
const EXPIRY: &str = "certificate_expiry_timestamp_seconds";

/// Writes a certificate with a new key, and gives that key's fingerprint.
fn issue(sandbox: &Sandbox, change: impl FnOnce(&mut CertificateParams)) -> String {
    let key = KeyPair::generate().unwrap();
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    change(&mut params);
    sandbox.write("cert.pem", params.self_signed(&key).unwrap().pem());
    sandbox.write("key.pem", key.serialize_pem());
    hex::encode(digest(&SHA256, &key.subject_public_key_info()))
}

fn fingerprint(server: &mut Server) -> Value {
    server.process.wait_for_event("listening")["fingerprint"].clone()
}

fn fingerprint_of_a_start(sandbox: &Sandbox, flags: &str) -> Value {
    fingerprint(&mut Server::start(sandbox, flags))
}

/// Leaves a data folder as version 0.1.0 did a day ago, and gives its own key's fingerprint.
fn old_folder(sandbox: &Sandbox) -> Value {
    let own = fingerprint_of_a_start(sandbox, "");
    fs::remove_file(sandbox.path("phalanx-data/key.settled")).unwrap();
    // Only Unix can open a folder as a file.
    if let Ok(folder) = File::open(sandbox.path("phalanx-data")) {
        let yesterday = SystemTime::now() - Duration::from_secs(24 * 3600);
        folder.set_modified(yesterday).unwrap();
    }
    own
}

/// Whether the page loads for a client that trusts only this certificate.
fn shows(server: &mut Server, pem: &[u8]) -> bool {
    let agent = agent_that_trusts(pem);
    let listening = server.process.wait_for_event("listening");
    agent
        .get(listening["http"].as_str().unwrap())
        .call()
        .is_ok()
}

#[test]
fn invites_pin_the_same_key_with_any_certificate_or_none() {
    let sandbox = Sandbox::new();
    let certified = issue(&sandbox, |_| {});
    let own = fingerprint_of_a_start(&sandbox, HTTPS);
    assert_ne!(own, certified);
    issue(&sandbox, |_| {});
    assert_eq!(fingerprint_of_a_start(&sandbox, HTTPS), own);
    assert_eq!(fingerprint_of_a_start(&sandbox, ""), own);
}

#[test]
fn an_old_folder_adopts_its_certificates_key_for_good_and_loses_none() {
    let sandbox = Sandbox::new();
    let own = old_folder(&sandbox);
    let own_key = sandbox.read("phalanx-data/server.key");
    let certified = issue(&sandbox, |_| {});
    assert_eq!(fingerprint_of_a_start(&sandbox, HTTPS), certified);

    issue(&sandbox, |_| {});
    assert_eq!(fingerprint_of_a_start(&sandbox, HTTPS), certified);
    let server = Server::start(&sandbox, "");
    let hosted = server.create(json!({ "ticks": 3, "bots": { "1": "idle" } }));
    assert!(hosted.seat(0).contains(&certified));
    sandbox.run(&format!("join {}", hosted.seat(0))).summary(0);
    drop(server);

    assert_eq!(sandbox.read("phalanx-data/server.key"), own_key);
    fs::remove_file(sandbox.path("phalanx-data/adopted.key")).unwrap();
    assert_eq!(fingerprint_of_a_start(&sandbox, HTTPS), own);
}

#[test]
fn an_old_folder_that_starts_without_a_certificate_adopts_no_later_one() {
    let sandbox = Sandbox::new();
    let own = old_folder(&sandbox);
    issue(&sandbox, |_| {});
    assert_eq!(fingerprint_of_a_start(&sandbox, ""), own);
    assert_eq!(fingerprint_of_a_start(&sandbox, HTTPS), own);
}

#[cfg(unix)]
#[test]
fn an_old_folder_adopts_no_certificate_that_is_newer_than_its_last_use() {
    let sandbox = Sandbox::new();
    let own = old_folder(&sandbox);
    issue(&sandbox, |it| it.not_before = SystemTime::now().into());
    assert_eq!(fingerprint_of_a_start(&sandbox, HTTPS), own);
}

#[test]
fn a_renewed_certificate_is_served_without_a_restart_and_a_broken_one_is_named() {
    let sandbox = Sandbox::new();
    issue(&sandbox, |_| {});
    let mut server = Server::start(&sandbox, HTTPS);
    let first = sandbox.read("cert.pem");
    sandbox.write("cert.pem", "half a certificate");
    server.process.wait_for_log("cannot use cert.pem");
    assert!(shows(&mut server, &first));

    issue(&sandbox, |_| {});
    let renewed = sandbox.read("cert.pem");
    wait_until("the renewal", || shows(&mut server, &renewed));
    assert!(!shows(&mut server, &first));
}

#[test]
fn an_expired_certificate_is_named_and_stops_no_start() {
    let sandbox = Sandbox::new();
    let expiry = date_time_ymd(2020, 1, 2);
    issue(&sandbox, |it| it.not_after = expiry);
    let server = Server::start(&sandbox, HTTPS);
    server
        .process
        .wait_for_log("cert.pem expired at 2020-01-02");
    assert_eq!(server.metric(EXPIRY), Some(expiry.unix_timestamp() as f64));
}
