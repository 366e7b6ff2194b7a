//! A frame loop's session on a real server. The test's own runtime serves only that server.

use std::num::NonZero;
use std::time::Duration;

use phalanx_client::{ClientError, ClientSettings, Event};
use phalanx_protocol::{Audience, Dismissal, Line, Request};
use phalanx_server::{Command, MatchSettings, MatchState};
use phalanx_sim::{PlayerId, Tick};
use phalanx_testkit::wait_until;

use crate::player::Player;
use crate::relay::Relay;
use crate::site::{Network, has_rejoined};

#[test]
fn frames_go_on_while_it_connects_and_through_an_outage_up_to_an_acknowledged_end() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let relay = Relay::to(site.host.address());
    relay.cut();
    let mut player = Player::join(&relay.invite(site.seat(0)), |it| it.connect_time *= 100);
    player
        .session
        .request(Request::Chat(Audience::All, Line::new("early").unwrap()));
    (0..100).for_each(|_| player.poll().unwrap());
    assert!(player.session.frame().is_none() && player.session.order(Vec::new()).is_err());

    relay.mend();
    player.until(|_, events| events.iter().any(|it| matches!(it, Event::Chat(_))));
    player.play_on();
    relay.cut();
    player.skip_to_outage();
    let sequence = player.march();

    relay.mend();
    let events = player.until_receipt();
    let receipt = events.iter().flat_map(Event::receipts).next().unwrap();
    assert!(receipt.sequence == sequence && receipt.outcome.is_ok());
    player.until(|player, _| {
        let frame = player.session.frame().unwrap();
        let moves = frame
            .units()
            .any(|it| it.previous.is_some_and(|at| at != it.body.position()));
        moves && frame.alpha() > 0.0 && frame.alpha() < 1.0
    });

    site.host.command(site.id, Command::End).unwrap();
    player.until(|player, _| player.session.is_over() && site.info().state != MatchState::Live);
    let status = site.info().status.unwrap();
    assert_eq!(status.end.as_ref(), player.session.replica().unwrap().end());
    assert_eq!(status.seats[0].agreed, Some(status.tick));
}

#[test]
fn a_refusal_is_the_error_of_one_poll() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let mut invite = site.seat(0).clone();
    invite.token.secret.0[0] ^= 1;
    let mut player = Player::join(&invite, |_| {});
    let error = player.failure(Duration::ZERO);
    assert!(matches!(
        error,
        ClientError::Dismissed(Dismissal::WrongToken)
    ));
    assert!(player.session.is_over() && player.poll().is_ok());
}

#[test]
fn a_kicked_session_keeps_its_last_frame() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let mut player = Player::join(site.seat(0), |_| {});
    player.play_on();
    site.host
        .command(site.id, Command::Kick(PlayerId(0)))
        .unwrap();
    let error = player.failure(Duration::ZERO);
    assert!(matches!(error, ClientError::Dismissed(Dismissal::Kicked)));
    assert!(player.session.frame().unwrap().world().tick() >= Tick(10));
}

#[test]
fn a_dropped_session_frees_its_seat_in_the_lobby() {
    let network = Network::new();
    let site = network.site("duel", MatchSettings::default(), |_| {});
    let is_vacant = || site.info().status.unwrap().seats[0].seat.occupant.name() == "vacant";
    let mut player = Player::join(site.seat(0), |_| {});
    player.until(|player, _| player.session.frame().is_some() && !is_vacant());
    drop(player);
    wait_until("the seat to be free", is_vacant);
}

#[test]
fn two_bots_in_a_stepped_match_give_one_hash_twice() {
    let network = Network::new();
    let ends = [(); 2].map(|()| {
        let mut settings = MatchSettings::default();
        settings.step = NonZero::new(45);
        settings.tick_limit = Some(Tick(900));
        settings.step_timeout *= 100;
        let site = network.site("duel", settings, |_| {});
        let bot = |it: &mut ClientSettings| it.replica.bot = Some("rush".to_owned());
        let [mut first, mut second] = [0, 1].map(|seat| Player::join(site.seat(seat), bot));
        let events = first.until(|first, _| {
            second.poll().unwrap();
            first.session.is_over()
        });
        assert!(!has_rejoined(&events) && events.iter().any(|it| !it.receipts().is_empty()));
        let end = first.session.replica().unwrap().end().cloned();
        first.session.leave().wait();
        end
    });
    assert_eq!(ends[0], ends[1]);
}

#[test]
fn an_unknown_bot_is_the_error_of_the_first_poll_and_takes_no_seat() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let bot = Some("genius".to_owned());
    let mut player = Player::join(site.seat(0), |settings| settings.replica.bot = bot);
    assert!(matches!(player.poll(), Err(ClientError::UnknownBot { .. })));
    assert!(player.session.replica().is_none() && site.info().connections.is_empty());
}
