//! A frame loop's session on a real server. The test's own runtime serves only that server.

use std::num::NonZero;
use std::time::Instant;

use phalanx::game::orders::Move;
use phalanx::{ClientSettings, RemoteMatch, Runtime, Session, SessionSettings};
use phalanx_client::{Address, ClientError, Event};
use phalanx_protocol::{Audience, Dismissal, Line, Request};
use phalanx_server::{Command, MatchSettings, MatchState};
use phalanx_sim::{Body, PlayerId, Tick, Vec2};

use crate::relay::Relay;
use crate::site::{Network, has_rejoined};
use phalanx_testkit::{Sandbox, wait_for, wait_until};

fn join(address: impl Into<Address>, change: impl FnOnce(&mut ClientSettings)) -> Session {
    let mut settings = ClientSettings::default();
    change(&mut settings);
    let game = phalanx_game::standard();
    let remote = RemoteMatch::join(address, &game, &Runtime::default(), &settings);
    Session::new(remote, &SessionSettings::default())
}

/// Takes frames until `done`, and gives the events up to then.
fn until(session: &mut Session, mut done: impl FnMut(&Session, &[Event]) -> bool) -> Vec<Event> {
    let mut events = Vec::new();
    wait_until("the session", || {
        session.poll(Instant::now()).unwrap();
        events.extend(session.drain_events());
        done(session, &events)
    });
    events
}

fn play_on(session: &mut Session) {
    let is_tick = |event: &&Event| matches!(event, Event::Tick(_));
    until(session, |_, events| {
        events.iter().filter(is_tick).count() >= 10
    });
}

#[test]
fn frames_go_on_while_it_connects_and_through_an_outage_up_to_an_acknowledged_end() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let relay = Relay::to(site.host.address());
    relay.cut();
    let mut session = join(&relay.invite(site.seat(0)), |it| it.connect_time *= 100);
    session.request(Request::Chat(Audience::All, Line::new("early").unwrap()));
    (0..100).for_each(|_| session.poll(Instant::now()).unwrap());
    assert!(session.frame().is_none() && session.order(Vec::new()).is_err());

    relay.mend();
    until(&mut session, |_, events| {
        events.iter().any(|it| matches!(it, Event::Chat(_)))
    });
    play_on(&mut session);
    relay.cut();
    until(&mut session, |session, _| session.outage().is_some());
    let world = session.frame().unwrap().world();
    let own = world.bodies().filter(|body| body.player() == PlayerId(0));
    let order = world
        .game()
        .order(own.map(Body::entity), &Move::to(Vec2::int(64, 48)));
    let sequence = session.order(order).unwrap();

    relay.mend();
    let events = until(&mut session, |_, events| {
        events.iter().any(|it| !it.receipts().is_empty())
    });
    let receipt = events.iter().flat_map(Event::receipts).next().unwrap();
    assert!(receipt.sequence == sequence && receipt.outcome.is_ok());
    until(&mut session, |session, _| {
        let frame = session.frame().unwrap();
        let moves = frame
            .units()
            .any(|it| it.previous.is_some_and(|at| at != it.body.position()));
        moves && frame.alpha() > 0.0 && frame.alpha() < 1.0
    });

    site.host.command(site.id, Command::End).unwrap();
    until(&mut session, |session, _| {
        session.is_over() && site.info().state != MatchState::Live
    });
    let status = site.info().status.unwrap();
    assert_eq!(status.end.as_ref(), session.replica().unwrap().end());
    assert_eq!(status.seats[0].agreed, Some(status.tick));
}

#[test]
fn a_refusal_is_the_error_of_one_poll() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let mut invite = site.seat(0).clone();
    invite.token.secret.0[0] ^= 1;
    let mut session = join(&invite, |_| {});
    let error = wait_for("the refusal", || session.poll(Instant::now()).err());
    assert!(matches!(
        error,
        ClientError::Dismissed(Dismissal::WrongToken)
    ));
    assert!(session.is_over() && session.poll(Instant::now()).is_ok());
}

#[test]
fn a_kicked_session_keeps_its_last_frame() {
    let network = Network::new();
    let site = network.duel(|_| {});
    let mut session = join(site.seat(0), |_| {});
    play_on(&mut session);
    site.host
        .command(site.id, Command::Kick(PlayerId(0)))
        .unwrap();
    let error = wait_for("the kick", || session.poll(Instant::now()).err());
    assert!(matches!(error, ClientError::Dismissed(Dismissal::Kicked)));
    assert!(session.frame().unwrap().world().tick() >= Tick(10));
}

#[test]
fn a_dropped_session_frees_its_seat_in_the_lobby() {
    let network = Network::new();
    let site = network.site("duel", MatchSettings::default(), |_| {});
    let is_vacant = || site.info().status.unwrap().seats[0].seat.occupant.name() == "vacant";
    let mut session = join(site.seat(0), |_| {});
    until(&mut session, |session, _| {
        session.frame().is_some() && !is_vacant()
    });
    drop(session);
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
        let [mut first, mut second] = [0, 1].map(|seat| join(site.seat(seat), bot));
        let events = until(&mut first, |first, _| {
            second.poll(Instant::now()).unwrap();
            first.is_over()
        });
        assert!(!has_rejoined(&events) && events.iter().any(|it| !it.receipts().is_empty()));
        let end = first.replica().unwrap().end().cloned();
        first.leave().wait();
        end
    });
    assert_eq!(ends[0], ends[1]);
}

#[test]
fn a_link_leads_to_the_same_session_over_websocket() {
    let sandbox = Sandbox::new();
    let line = "duel --bot 1=idle --ticks 20 --once --http 127.0.0.1:0";
    let (server, listening) = sandbox.serve_at("127.0.0.1:0", line);
    let link: Address = listening["link"].as_str().unwrap().parse().unwrap();
    let mut session = join(link, |_| {});
    until(&mut session, |session, _| session.is_over());
    let hash = session.frame().unwrap().world().hash();
    session.leave().wait();
    assert_eq!(server.wait().summary(0)["hash"], hash.to_string());
}
