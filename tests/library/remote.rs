//! A session on the server of `phalanx serve`.

use std::time::Instant;

use phalanx::client::Address;
use phalanx::{ClientSettings, RemoteMatch, Runtime, Session, SessionSettings};
use phalanx_testkit::{Sandbox, wait_until};

#[test]
fn a_session_joins_by_a_link_over_websocket() {
    let sandbox = Sandbox::new();
    let line = "duel --bot 1=idle --ticks 20 --once --http 127.0.0.1:0";
    let (server, listening) = sandbox.serve_at("127.0.0.1:0", line);
    let link: Address = listening["link"].as_str().unwrap().parse().unwrap();
    let game = phalanx::game::standard();
    let remote = RemoteMatch::join(link, &game, &Runtime::default(), &ClientSettings::default());
    let mut session = Session::new(remote, &SessionSettings::default());
    wait_until("the end", || {
        session.poll(Instant::now()).unwrap();
        session.is_over()
    });
    let hash = session.frame().unwrap().world().hash();
    session.leave().wait();
    assert_eq!(server.wait().summary(0)["hash"], hash.to_string());
}
