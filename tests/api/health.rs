//! `phalanx health`, as a container's check runs it.

use crate::server::Server;
use phalanx_testkit::Sandbox;

#[test]
fn health_passes_while_the_server_lives_and_with_ready_while_it_takes_matches() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("health").summary(1)["alive"], false);
    let server = Server::start(&sandbox, "");
    assert_eq!(sandbox.run("health --ready").summary(0)["ready"], true);

    server.post("/v1/drain", "").expect(204);
    let by_url = sandbox.run(&format!("health --data elsewhere --api {}", server.url));
    assert_eq!(by_url.summary(0)["ready"], false);
    let reason = &sandbox.run("health --ready").summary(1)["reason"];
    assert!(reason.as_str().unwrap().contains("no new matches"));

    drop(server);
    assert_eq!(sandbox.run("health").summary(1)["alive"], false);
}
