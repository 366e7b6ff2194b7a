//! A client that has been let in, and then loses its server.

use std::time::Duration;

use phalanx_client::{ClientError, Event};
use phalanx_game::orders::Move;
use phalanx_protocol::Dismissal;
use phalanx_server::Command;
use phalanx_sim::{PlayerId, Vec2};

use crate::relay::Relay;
use crate::site::{Network, await_failure, await_outage, has_rejoined, play_on, poll_until};
use phalanx_testkit::{self, Sandbox};

#[test]
fn a_changed_address_keeps_the_connection() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let mut client = network.play(site.seat(0));
    let link = || {
        site.info()
            .links
            .pop_first()
            .map(|(id, link)| (id, link.address))
    };
    let (id, before) = phalanx_testkit::wait_for("the link", link);

    client.connection().unwrap().rebind().unwrap();
    let events = poll_until(&mut client, |_, _| link() != Some((id, before))).unwrap();
    assert_eq!(link().unwrap().0, id);
    assert!(!has_rejoined(&events) && !has_rejoined(&play_on(&mut client)));
}

#[test]
fn an_order_given_during_a_cut_applies_once_after_it() {
    // The first cut leaves the old connection alive, and the second outlasts it.
    for outlasts in [false, true] {
        let network = Network::new();
        let site = network.duel(|_| {});
        let relay = Relay::to(site.host.address());
        let mut client = network.play(&relay.invite(site.seat(0)));

        relay.cut();
        await_outage(&mut client);
        assert!(
            client.connection().is_some(),
            "the old connection was given up"
        );
        if outlasts {
            poll_until(&mut client, |client, _| client.connection().is_none()).unwrap();
        }
        let bodies = client.replica().world().unwrap().bodies();
        let own = bodies.filter(|body| body.player() == PlayerId(0));
        let order = phalanx_game::standard()
            .order(own.map(|body| body.entity()), &Move::to(Vec2::int(48, 32)));
        let sequence = client.replica_mut().order(order).unwrap();

        relay.mend();
        let answered = |_: &_, events: &[Event]| events.iter().any(|it| !it.receipts().is_empty());
        let mut events = poll_until(&mut client, answered).unwrap();
        events.extend(play_on(&mut client));
        let receipts: Vec<_> = events.iter().flat_map(Event::receipts).collect();
        assert!(
            matches!(receipts[..], [it] if it.sequence == sequence && it.outcome.is_ok()),
            "{receipts:?}"
        );
        assert!(has_rejoined(&events) || !outlasts);
        assert_eq!(client.replica().desyncs(), 0);
    }
}

#[test]
fn a_client_waits_for_a_server_that_has_suspended_its_match() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let relay = Relay::to(site.host.address());
    let mut client = network.play(&relay.invite(site.seat(0)));
    site.host.suspend();
    await_outage(&mut client);
    assert!(client.outage().unwrap().cause.contains("suspended"));

    // The port stays taken until the next server has its own.
    relay.cut();
    drop(site.host);
    let restarted = network.host(site.data.path(), |_| {});
    relay.point_at(restarted.address());
    relay.mend();
    assert!(has_rejoined(&play_on(&mut client)));
}

#[test]
fn a_server_that_keeps_saying_to_come_back_is_given_eight_times_as_long() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let time = Duration::from_secs(3);
    let joined = network.join_with(site.seat(0), |it| it.reconnect_time = time);
    site.host.suspend();
    let error = await_failure(&mut joined.unwrap()).to_string();
    assert!(error.ends_with("gave up after 24 s"), "{error}");
}

#[test]
fn a_server_with_another_key_ends_the_tries() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let other = network.duel(|_| {});
    let relay = Relay::to(site.host.address());
    let mut client = network.play(&relay.invite(site.seat(0)));
    relay.point_at(other.host.address());
    // The first server's packets would now pass for a client's.
    site.host.suspend();
    let error = await_failure(&mut client);
    assert!(
        matches!(error, ClientError::WrongKey(key) if key == other.host.fingerprint()),
        "{error}"
    );
}

#[test]
fn a_client_that_was_kicked_during_a_cut_does_not_keep_trying() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let mut watching = network.join_with(&site.invites.spectator, |_| {}).unwrap();
    let relay = Relay::to(site.host.address());
    let mut client = network.play(&relay.invite(site.seat(0)));
    relay.cut();
    await_outage(&mut client);
    site.host.command(site.id, Command::KickSpectators).unwrap();
    assert!(matches!(
        await_failure(&mut watching),
        ClientError::Dismissed(Dismissal::Kicked)
    ));

    site.host
        .command(site.id, Command::Kick(PlayerId(0)))
        .unwrap();
    relay.mend();
    let error = await_failure(&mut client);
    assert!(
        matches!(&error, ClientError::Dismissed(why) if !why.is_temporary()),
        "{error}"
    );
}

#[test]
fn a_client_gives_up_after_its_time() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let relay = Relay::to(site.host.address());
    let time = Duration::from_secs(3);
    let joined = network.join_with(&relay.invite(site.seat(0)), |it| it.reconnect_time = time);
    relay.cut();
    let error = await_failure(&mut joined.unwrap());
    assert!(
        error
            .to_string()
            .ends_with("gone silent; gave up after 3 s"),
        "{error}"
    );
}

#[cfg(unix)]
#[test]
fn a_client_that_is_frozen_until_the_server_drops_it_comes_back() {
    let network = Network::new();
    let sandbox = Sandbox::new();
    let site = network.duel(|_| {});
    let mut client = sandbox.start(&format!("join {} --hashes h", site.seat(0)));
    phalanx_testkit::wait_for("some ticks", || {
        (sandbox.hashes("h").len() > 10).then_some(())
    });
    client.signal("STOP");
    let connections = || site.host.figures().network.connections;
    phalanx_testkit::wait_for("the drop", || (connections() == 0).then_some(()));
    client.signal("CONT");
    client.wait_for_event("reconnected");

    site.host.command(site.id, Command::End).unwrap();
    let exit = client.wait();
    assert_eq!(
        exit.summary(0)["hash"],
        site.info().status.unwrap().hash.to_string()
    );
    assert!(!exit.events("reconnecting").is_empty());
}
