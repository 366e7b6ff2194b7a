//! A client's first connection: to a bad link, a busy server, or nobody.

use std::thread;
use std::time::Duration;

use phalanx_client::ClientError;

use crate::relay::Relay;
use crate::site::{Network, play_on};
use phalanx_testkit::{self, Sandbox};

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
            .links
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
    let time = Duration::from_secs(1);
    let error = network
        .join_with(&invite, |it| it.connect_time = time)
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
    let time = Duration::from_secs(3);
    let error = network
        .join_with(site.seat(0), |it| it.reconnect_time = time)
        .err()
        .unwrap();
    assert!(
        error.to_string().contains("limit of 1 connections"),
        "{error}"
    );

    let refusals = || site.host.figures().network.refusals["connections"];
    let before = refusals();
    assert!(before < 20, "it dialled {before} times without a pause");
    thread::scope(|scope| {
        scope.spawn(|| network.play(site.seat(0)));
        phalanx_testkit::wait_for("more refusals", || (refusals() > before + 1).then_some(()));
        first.leave();
    });
}

#[test]
fn the_benchmark_of_a_link_measures_turns_traffic_and_a_late_join() {
    let exit = Sandbox::new().run("bench link --units 50,500 --ticks 30 --round-trip 40");
    assert_eq!(exit.summary(0)["loss_percent"], 10);
    let measured = exit.events("measured");
    assert_eq!(measured.len(), 2);
    for figures in measured {
        let number = |name| figures[name].as_f64().unwrap();
        assert!(
            number("turns") == 30.0 && number("turn_ms_p50") >= 19.0,
            "{figures}"
        );
        assert!(number("wire_bytes_per_second") > number("payload_bytes_per_second"));
        assert!(number("welcome_seconds") > 0.0);
    }
}
