//! A client that has been let in, and then loses its server.

use std::time::Duration;

use phalanx_client::{ClientError, Event};
use phalanx_protocol::Dismissal;
use phalanx_server::Command;
use phalanx_sim::PlayerId;

use crate::player::{Player, march};
use crate::relay::Relay;
use crate::site::{Network, await_failure, await_outage, has_rejoined, play_on, poll_until};

#[test]
fn a_changed_address_keeps_the_connection() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let mut client = network.play(site.seat(0));
    let link = || {
        site.info()
            .connections
            .pop_first()
            .map(|(id, link)| (id, link.address))
    };
    let (id, before) = phalanx_testkit::wait_for("the link", link);

    client.connection().unwrap().rebind().unwrap();
    let events = poll_until(&mut client, |_, _| link() != Some((id, before))).unwrap();
    assert_eq!(link().unwrap().0, id);
    assert!(!has_rejoined(&events) && !has_rejoined(&play_on(&mut client)));
}

#[track_caller]
fn assert_applied_once(events: &[Event], sequence: u32) {
    let receipts: Vec<_> = events.iter().flat_map(Event::receipts).collect();
    assert!(
        matches!(receipts[..], [only] if only.sequence == sequence && only.outcome.is_ok()),
        "{receipts:?}"
    );
}

#[test]
fn an_order_given_during_a_cut_applies_once_after_it() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let relay = Relay::to(site.host.address());
    let mut player = Player::join(&relay.invite(site.seat(0)), |_| {});
    player.play_on();

    relay.cut();
    player.skip_to_outage();
    let connection = player.remote().connection();
    assert!(connection.is_some(), "the old connection was given up");
    let sequence = player.march();

    relay.mend();
    let mut events = player.until_receipt();
    events.extend(player.play_on());
    assert_applied_once(&events, sequence);
    assert_eq!(player.session.replica().unwrap().desyncs(), 0);
}

#[test]
fn a_client_waits_for_a_server_that_has_suspended_its_match_and_keeps_its_orders() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let relay = Relay::to(site.host.address());
    let mut client = network.play(&relay.invite(site.seat(0)));
    site.host.suspend();
    await_outage(&mut client);
    assert!(client.outage().unwrap().cause.contains("suspended"));
    let order = march(client.replica().world().unwrap());
    let sequence = client.replica_mut().order(order).unwrap();

    // The port stays taken until the next server has its own.
    relay.cut();
    drop(site.host);
    let restarted = network.host(site.data.path(), |_| {});
    relay.point_at(restarted.address());
    relay.mend();
    let is_answered = |_: &_, events: &[Event]| events.iter().any(|it| !it.receipts().is_empty());
    let mut events = poll_until(&mut client, is_answered).unwrap();
    events.extend(play_on(&mut client));
    assert!(has_rejoined(&events));
    assert_applied_once(&events, sequence);
    assert_eq!(client.replica().desyncs(), 0);
}

#[test]
fn a_server_that_keeps_saying_to_come_back_is_waited_for_beyond_the_reconnect_time() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let mut player = Player::join(site.seat(0), |_| {});
    player.play_on();
    site.host.suspend();
    for _ in 0..2 {
        player.until_turned_away();
        player.ahead += Duration::from_secs(70);
    }
    player.until_turned_away();
    let error = player.failure(Duration::from_secs(1000)).to_string();
    assert!(
        error.contains("suspended") && error.contains("gave up"),
        "{error}"
    );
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
    let mut player = Player::join(&relay.invite(site.seat(0)), |_| {});
    player.play_on();
    relay.cut();
    player.skip_to_outage();
    site.host.command(site.id, Command::KickSpectators).unwrap();
    assert!(matches!(
        await_failure(&mut watching),
        ClientError::Dismissed(Dismissal::Kicked)
    ));

    site.host
        .command(site.id, Command::Kick(PlayerId(0)))
        .unwrap();
    relay.mend();
    let error = player.failure(Duration::ZERO);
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
    let invite = relay.invite(site.seat(0));
    let mut player = Player::join(&invite, |settings| settings.reconnect_time = time);
    player.play_on();
    relay.cut();
    let error = player.failure(Duration::from_secs(1));
    assert!(
        error
            .to_string()
            .ends_with("gone silent; gave up after 3 s"),
        "{error}"
    );
}
