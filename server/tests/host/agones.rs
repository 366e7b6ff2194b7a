//! A host's signs of health to its Agones sidecar.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::Uri;
use phalanx_server::{FleetSettings, Membership, Sidecar};
use phalanx_testkit::wait_until;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::rig::Rig;

/// The requests that a mock of the sidecar has had.
#[derive(Default)]
struct Calls {
    health: AtomicUsize,
    /// Each round of reports reads the server's description once, after its sign of health.
    rounds: AtomicUsize,
}

impl Calls {
    /// Waits until a whole round has begun and ended.
    fn await_round(&self) {
        let before = self.rounds.load(SeqCst);
        wait_until("a round", || self.rounds.load(SeqCst) >= before + 2);
    }
}

async fn answer(State(calls): State<Arc<Calls>>, uri: Uri, _body: String) -> &'static str {
    match uri.path() {
        "/health" => _ = calls.health.fetch_add(1, SeqCst),
        "/gameserver" => _ = calls.rounds.fetch_add(1, SeqCst),
        _ => {}
    }
    "{}"
}

#[test]
fn health_stops_while_the_networks_threads_are_stuck() {
    let calls = Arc::<Calls>::default();
    let mock = Runtime::new().unwrap();
    let listener = mock.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let sidecar = Sidecar::new(listener.local_addr().unwrap().port());
    let router = Router::new().fallback(answer).with_state(calls.clone());
    mock.spawn(axum::serve(listener, router).into_future());

    let rig = Rig::with(|settings| settings.network_stuck_time = Duration::from_millis(200));
    let _member = Membership::start(rig.host(), sidecar, &FleetSettings::default()).unwrap();
    wait_until("health", || calls.health.load(SeqCst) > 0);

    // The task takes the first message when it has the thread, and then waits for another.
    let (release, stuck) = mpsc::sync_channel(0);
    rig.tokio.spawn(async move { stuck.iter().count() });
    release.send(()).unwrap();
    wait_until("the host to fail", || !rig.host().health().alive);
    calls.await_round();
    let before = calls.health.load(SeqCst);
    calls.await_round();
    assert_eq!(calls.health.load(SeqCst), before);
    drop(release);
    wait_until("health again", || calls.health.load(SeqCst) > before);
}
