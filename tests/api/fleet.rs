//! A server in an Agones fleet, against a mock of the sidecar.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::SMALL;
use crate::receiver::Receiver;
use crate::server::{Hosted, Server};
use crate::sidecar::Sidecar;
use phalanx_testkit::{Process, Sandbox, wait_until};

const PORT: &str = "AGONES_SDK_HTTP_PORT";

/// Starts a server, and waits until it has said that it is ready.
fn join(sandbox: &Sandbox, sidecar: &Sidecar, flags: &str) -> Server {
    let server = Server::start_with(sandbox, flags, &[(PORT, &sidecar.port.to_string())]);
    sidecar.wait_until("ready", |pod| pod.state == "Ready");
    server
}

fn start_alone(sandbox: &Sandbox, port: &str) -> Process {
    let line = "serve duel --json --listen 127.0.0.1:0 --http 127.0.0.1:0 --api 127.0.0.1:0";
    sandbox.start_with(&Vec::from_iter(line.split(' ')), &[(PORT, port)])
}

fn end(server: &Server, hosted: &Hosted) {
    server.post(&hosted.path("/end"), "").expect(204);
}

/// The label of the shipped manifest, which must be the one that the server heeds.
fn mark_unwanted(sidecar: &Sidecar) {
    let manifest = include_str!("../../deploy/agones/fleet.yaml");
    let (_, overflow) = manifest.split_once("allocationOverflow:").unwrap();
    let label = overflow.lines().nth(2).unwrap().trim();
    let (name, value) = label.split_once(": ").unwrap();
    sidecar.pod().labels[name] = value.trim_matches('"').into();
}

#[test]
fn a_server_waits_for_the_sidecar_and_its_address_and_puts_that_into_invites_and_links() {
    let sandbox = Sandbox::new();
    let mut sidecar = Sidecar::down();
    let mut server = start_alone(&sandbox, &sidecar.port.to_string());
    server.wait_for_log("waiting for the Agones sidecar");
    let address = std::mem::take(&mut sidecar.pod().address);
    sidecar.come_up();
    sidecar.let_it_look();
    assert!(sidecar.pod().calls.is_empty());
    sidecar.pod().address = address;

    let listening = server.wait_for_event("listening");
    let invite = listening["invite"].as_str().unwrap();
    assert!(
        invite.starts_with("phalanx://203.0.113.7:7001/"),
        "{invite}"
    );
    assert_eq!(listening["http"], "http://203.0.113.7:7002");
    assert!(listening["link"].is_null(), "it would expose its secret");
    // Its match came without an allocation, and must not be scaled away.
    sidecar.wait_until("its own match to count", |pod| {
        (pod.state, pod.count) == ("Allocated", 1) && pod.times("health") >= 3
    });
    assert_eq!(sidecar.pod().times("ready"), 1);
}

#[test]
fn a_sidecar_port_that_is_no_port_is_refused() {
    for port in ["0", "65536", "http"] {
        start_alone(&Sandbox::new(), port)
            .wait()
            .assert_refused(PORT);
    }
}

#[test]
fn a_signal_ends_the_wait_for_the_sidecar() {
    let sandbox = Sandbox::new();
    let sidecar = Sidecar::down();
    let server = start_alone(&sandbox, &sidecar.port.to_string());
    server.wait_for_log("waiting for the Agones sidecar");
    server.signal("TERM");
    server.wait().summary(0);
}

#[test]
fn a_room_is_taken_until_its_match_ends_also_if_the_sidecar_fails_meanwhile() {
    let sandbox = Sandbox::new();
    let sidecar = Sidecar::up();
    let server = join(&sandbox, &sidecar, "--matches 3 --room-time 1h");
    sidecar.wait_until("the lower capacity", |pod| pod.capacity == 3);
    let matches = [(); 2].map(|()| {
        sidecar.pod().allocate();
        server.create(json!({}))
    });
    sidecar.let_it_look();
    assert_eq!(sidecar.pod().count, 2);

    end(&server, &matches[0]);
    sidecar.wait_until("a room to be free", |pod| pod.count == 1);
    sidecar.pod().is_broken = true;
    server.process.wait_for_log("the Agones sidecar fails");
    end(&server, &matches[1]);
    let healths = sidecar.pod().times("health");
    sidecar.wait_until("health", |pod| pod.times("health") > healths + 1);
    sidecar.pod().is_broken = false;
    sidecar.wait_until("the other room to be free", |pod| pod.count == 0);
}

#[test]
fn the_default_limit_on_matches_gives_way_to_the_fleets_rooms() {
    let sandbox = Sandbox::new();
    let sidecar = Sidecar::up();
    sidecar.pod().capacity = 300;
    let _server = join(&sandbox, &sidecar, "");
    sidecar.let_it_look();
    assert_eq!(sidecar.pod().capacity, 300);
}

#[test]
fn an_unused_room_is_given_back_and_the_idle_server_shuts_down() {
    let sandbox = Sandbox::new();
    let sidecar = Sidecar::up();
    let server = join(&sandbox, &sidecar, "--room-time 1s --idle-time 1ms");
    sidecar.let_it_look();
    assert_eq!(sidecar.pod().state, "Ready");
    sidecar.pod().allocate();
    let exit = server.process.wait();
    exit.summary(0);
    assert!(exit.log.contains("allocated and never used"), "{exit:#?}");
    let pod = sidecar.pod();
    assert_eq!((pod.state, pod.count, pod.capacity), ("Shutdown", 0, 0));
}

#[test]
fn an_unwanted_server_plays_out_its_matches_and_delivers_their_results_before_it_shuts_down() {
    let takes = Arc::new(AtomicBool::new(false));
    let status = |takes| Some(if takes { "204 Ok" } else { "503 No" }.to_owned());
    let receiver = Receiver::start(None, {
        let takes = takes.clone();
        move |_| status(takes.load(Ordering::Relaxed))
    });
    let sandbox = Sandbox::new();
    let sidecar = Sidecar::up();
    let retries = "--webhook-first-retry 50ms --webhook-longest-retry 50ms";
    let flags = format!(
        "--on-term drain --room-time 1h --webhook {} {retries}",
        receiver.url()
    );
    let server = join(&sandbox, &sidecar, &flags);

    sidecar.pod().allocate();
    mark_unwanted(&sidecar);
    sidecar.wait_until("no free room", |pod| pod.capacity == 1);
    sidecar.let_it_look();
    let promised = server.create(json!({}));
    server.process.wait_for_log("this server retires");
    wait_until("the drain", || server.get("/readyz").status == 503);
    let further = server.post("/v1/matches", json!({ "scenario_text": SMALL }));
    further.assert_refused(503, "draining", "no new matches");

    end(&server, &promised);
    receiver.wait_for(&promised.id, "match.result", 2);
    sidecar.let_it_look();
    // Its pod may be deleted meanwhile, and that is no second signal.
    server.process.signal("TERM");
    server.process.wait_for_log("a second signal suspends");
    assert_eq!(sidecar.pod().state, "Allocated");
    takes.store(true, Ordering::Relaxed);
    assert_eq!(server.process.wait().summary(0)["undelivered"], 0);
    receiver.wait_for(&promised.id, "match.replay", 1);
    assert_eq!(sidecar.pod().calls.last().unwrap(), "shutdown");
}

#[test]
fn an_operators_drain_retires_the_server() {
    let sandbox = Sandbox::new();
    let sidecar = Sidecar::up();
    let server = join(&sandbox, &sidecar, "");
    server.post("/v1/drain", "").expect(204);
    server.process.wait().summary(0);
    assert_eq!(sidecar.pod().state, "Shutdown");
}
