//! A client's first connection: to a bad link, a busy server, or nobody.

use std::thread;
use std::time::Duration;

use phalanx_client::ClientError;

use crate::player::Player;
use crate::relay::Relay;
use crate::site::{Network, play_on};

#[test]
fn a_link_that_loses_a_fifth_from_the_first_packet_on_is_played_on_and_shows_its_loss() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let relay = Relay::to(site.host.address());
    relay.lose_every(5);
    let mut client = network.play(&relay.invite(site.seat(0)));
    phalanx_testkit::wait_for("the loss to show", || {
        play_on(&mut client);
        site.info()
            .connections
            .pop_first()
            .filter(|(_, link)| link.loss > 0.05)
    });
}

#[test]
fn a_server_that_never_answers_is_given_up_by_name() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let relay = Relay::to(site.host.address());
    relay.cut();
    let invite = relay.invite(site.seat(0));
    let time = Duration::from_millis(100);
    let error = network
        .join_with(&invite, |settings| settings.connect_time = time)
        .err()
        .unwrap();
    assert!(
        matches!(&error, ClientError::Unreachable { address, .. } if *address == invite.authority())
    );
}

#[test]
fn a_full_server_is_tried_until_it_has_room_or_the_time_is_up() {
    let network = Network::new();
    let site = network.duel(|settings| settings.network.connections = 1);
    let first = network.join_with(&site.invites.spectator, |_| {}).unwrap();
    let mut waiting = Player::join(site.seat(0), |_| {});
    waiting.until_turned_away();
    let error = waiting.failure(Duration::from_secs(120));
    drop(waiting);
    assert!(
        error.to_string().contains("limit of 1 connections"),
        "{error}"
    );

    let refusals = || site.host.stats().network.refusals["connections"];
    let before = refusals();
    assert!(before < 20, "it dialled {before} times without a pause");
    thread::scope(|scope| {
        scope.spawn(|| network.play(site.seat(0)));
        phalanx_testkit::wait_for("more refusals", || (refusals() > before + 1).then_some(()));
        first.leave();
    });
}
