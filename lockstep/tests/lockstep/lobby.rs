//! Names, teams, readiness and bots, and when a match starts.

use phalanx_game::orders::Stop;
use phalanx_lockstep::limits::REQUESTS;
use phalanx_lockstep::{Command, CommandError, Event};
use phalanx_protocol::{
    ClientMessage, Denial, Dismissal, EndReason, Occupant, Phase, Request, SeatView,
};
use phalanx_replay::Record;
use phalanx_sim::limits::PLAYERS;
use phalanx_sim::{PlayerId, Tick};

use crate::harness::{Harness, seconds};

#[test]
fn the_clock_starts_when_the_last_seat_is_ready() {
    let mut harness = Harness::new(None);
    harness.join(None, None);
    let shy = harness.join_with(harness.open_token(), |settings| settings.ready = false);
    harness.wait(seconds(100));
    assert_eq!((harness.hosted.phase(), harness.tick()), (Phase::Lobby, 0));
    harness.clients[shy].replica().request(Request::Ready(true));
    harness.run_until_idle();
    assert_eq!(
        harness.hosted.poll_timeout(),
        Some(harness.now + seconds(1) / 30)
    );
    assert_eq!(harness.clients[0].replica().phase(), Some(Phase::Running));
}

#[test]
fn the_clock_does_not_start_until_a_ready_client_that_fell_silent_is_heard_again() {
    let mut harness = Harness::new(None);
    let silent = harness.join(None, None);
    harness.clients[silent].frozen = true;
    harness.wait(seconds(2));
    harness.join(None, None);
    harness.wait(seconds(7));
    assert_eq!(harness.hosted.phase(), Phase::Lobby);
    harness.clients[silent].frozen = false;
    harness.wait(seconds(1));
    assert_eq!(harness.hosted.phase(), Phase::Running);
}

#[test]
fn everybody_and_the_replay_learn_the_names_as_harmless_text() {
    let mut harness = Harness::new(None);
    let first = harness.join(None, None);
    harness.request(first, Request::Name("blue".parse().unwrap()));
    harness.join_with(harness.open_token(), |settings| {
        settings.name = " \u{1b}[2Jred\n\u{202e}x ".parse().unwrap();
    });
    let names = |seats: &[SeatView]| Vec::from_iter(seats.iter().map(|seat| seat.name.to_string()));
    assert_eq!(
        names(harness.clients[first].replica().seats()),
        ["blue", "?[2Jred??x"]
    );
    let [Record::Schema(_), Record::Seats(recorded)] = &harness.disk.records()[..] else {
        panic!("{:?}", harness.disk.records());
    };
    assert_eq!(names(recorded), ["blue", "?[2Jred??x"]);
}

#[test]
fn chosen_teams_become_the_worlds_and_a_change_needs_everybodys_word_again() {
    let mut harness = Harness::custom(3, |settings| settings.free_teams = true);
    let first = harness.seat();
    let second = harness.join(None, None);
    let third = harness.join_with(harness.open_token(), |settings| settings.team = Some(0));
    harness.wait(seconds(1));
    assert_eq!(
        [0, 1, 2].map(|player| harness.view(player).ready),
        [false, true, true]
    );
    harness.request(first, Request::Team(3));
    assert!(matches!(
        harness.clients[first].denials()[..],
        [Denial::Team(_)]
    ));

    harness.request(first, Request::Ready(true));
    assert_eq!(
        harness.game.teams(harness.hosted.world().setup()),
        [0, 1, 0]
    );
    harness.advance(5);
    harness.stop_and_agree(&[second, third]);
    assert!(harness.desyncs().is_empty());
}

#[test]
fn teams_are_fixed_unless_the_match_frees_them_and_changes_are_rationed() {
    let mut harness = Harness::new(None);
    let client = harness.seat();
    (0..=REQUESTS.burst).for_each(|_| harness.request(client, Request::Team(1)));
    let denials = harness.clients[client].denials();
    assert!(matches!(
        denials[..],
        [Denial::Team(_), .., Denial::Team(_), Denial::TooOften]
    ));
    assert_eq!(harness.view(0).team, 0);
}

#[test]
fn a_bot_on_the_server_plays_its_seat_and_bots_alone_need_no_client() {
    let mut harness = Harness::new(Some(300));
    let client = harness.join(None, None);
    let bot = |player, name: &str| Command::Bot(PlayerId(player), name.to_owned());
    assert_eq!(
        harness.command(bot(0, "wander")),
        Err(CommandError::SeatTaken(PlayerId(0)))
    );
    assert_eq!(
        harness.command(bot(2, "wander")),
        Err(CommandError::NoSuchSeat(PlayerId(2)))
    );
    assert_eq!(
        harness.command(bot(1, "x")),
        Err(CommandError::NoSuchBot("x".to_owned()))
    );
    harness.command(bot(1, "wander")).unwrap();
    assert_eq!(
        (harness.view(1).occupant, harness.hosted.tokens().seats[1]),
        (Occupant::Bot, None)
    );
    harness.advance(u32::MAX);
    assert!(harness.clients[client].relayed().contains(&(1, 0)));
    harness.assert_all_agree(&[client]);

    let mut harness = Harness::custom(2, |settings| {
        settings.bots = [0, 1].map(|player| (player, "idle".to_owned())).into();
        settings.tick_limit = Some(Tick(90));
        settings.deserted_time = seconds(1);
    });
    harness.advance(u32::MAX);
    assert_eq!(harness.hosted.end().unwrap().reason, EndReason::TickLimit);
}

#[test]
fn a_seat_that_is_left_in_the_lobby_is_as_new_for_the_next_client() {
    let mut harness = Harness::new(None);
    let first = harness.join_with(harness.open_token(), |own| {
        own.name = "gone".parse().unwrap()
    });
    let stop = harness.game.order(harness.units(0), &Stop::default());
    harness.order_by_replica(first, &stop);
    harness.order(first, u32::MAX, &stop);
    harness.send(first, ClientMessage::Leave);
    assert_eq!(
        (harness.view(0).occupant, harness.view(0).name.as_str()),
        (Occupant::Vacant, "")
    );

    let second = harness.join(None, None);
    harness.join(None, None);
    harness.order_by_replica(second, &stop);
    harness.advance(1);
    assert_eq!(harness.clients[second].relayed(), [(0, 0)]);
    assert_eq!(harness.clients[second].replica_receipts().len(), 1);
}

#[test]
fn an_operator_can_start_without_a_player_who_then_joins_late() {
    let mut harness = Harness::new(None);
    let early = harness.join(Some("wander"), None);
    harness.command(Command::Start).unwrap();
    harness.advance(100);
    let late = harness.join(None, None);
    assert_eq!(harness.clients[late].transfers()[0].tick, Tick(100));
    harness.advance(10);
    harness.stop_and_agree(&[early, late]);
}

#[test]
fn a_match_has_room_for_256_players_and_no_more() {
    let mut harness = Harness::custom(PLAYERS, |_| {}).started();
    let extra = harness.send_hello(harness.open_token());
    assert_eq!(harness.clients[extra].dismissal(), Some(&Dismissal::NoSeat));
    harness.advance(10);
    assert_eq!(harness.tick(), 10);
    harness.stop_and_agree(&Vec::from_iter(0..usize::from(PLAYERS)));
}

#[test]
fn a_lobby_that_is_stopped_or_expires_leaves_a_whole_replay() {
    for reason in [EndReason::Stopped, EndReason::Expired] {
        let mut harness = Harness::custom(2, |settings| settings.lobby_time = seconds(60));
        let client = harness.join(None, None);
        harness.wait(seconds(59));
        assert_eq!(harness.hosted.end(), None);
        match reason {
            EndReason::Stopped => harness.command(Command::End).unwrap(),
            _ => harness.wait(seconds(1)),
        }
        harness.assert_all_agree(&[client]);
        assert_eq!(harness.hosted.end().unwrap().reason, reason);
        assert_eq!(harness.events.last(), Some(&Event::Closed));
    }
}

#[test]
fn a_resignation_that_the_lobby_denied_is_not_repeated_in_the_match() {
    let mut harness = Harness::new(None);
    let game = &harness.game;
    let login = phalanx_protocol::Secret([9; 16]);
    let (runtime, settings) = Default::default();
    let replica =
        phalanx_client::Replica::new(game, &runtime, harness.open_token(), login, &settings);
    let mut replica = replica.unwrap();
    replica.request(Request::Resign);
    let client = harness.connect_replica(replica);
    assert_eq!(harness.clients[client].denials(), [Denial::NotNow]);
    harness.join(None, None);
    harness.reconnect(client);
    assert!(!harness.view(0).forfeited);
}
