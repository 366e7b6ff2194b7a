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

use crate::table::{Table, seconds};

#[test]
fn the_clock_starts_when_the_last_seat_is_ready() {
    let mut table = Table::new(None);
    table.join(None, None);
    let shy = table.join_with(table.open_token(), |settings| settings.ready = false);
    table.wait(seconds(100));
    assert_eq!((table.hosted.phase(), table.tick()), (Phase::Lobby, 0));
    table.peers[shy].replica().request(Request::Ready(true));
    table.settle();
    assert_eq!(
        table.hosted.poll_timeout(),
        Some(table.now + seconds(1) / 30)
    );
    assert_eq!(table.peers[0].replica().phase(), Some(Phase::Running));
}

#[test]
fn the_clock_does_not_start_until_a_ready_client_that_fell_silent_is_heard_again() {
    let mut table = Table::new(None);
    let silent = table.join(None, None);
    table.peers[silent].frozen = true;
    table.wait(seconds(2));
    table.join(None, None);
    table.wait(seconds(7));
    assert_eq!(table.hosted.phase(), Phase::Lobby);
    table.peers[silent].frozen = false;
    table.wait(seconds(1));
    assert_eq!(table.hosted.phase(), Phase::Running);
}

#[test]
fn everybody_and_the_replay_learn_the_names_as_harmless_text() {
    let mut table = Table::new(None);
    let first = table.join(None, None);
    table.ask(first, Request::Name("blue".parse().unwrap()));
    table.join_with(table.open_token(), |settings| {
        settings.name = " \u{1b}[2Jred\n\u{202e}x ".parse().unwrap();
    });
    let names = |seats: &[SeatView]| Vec::from_iter(seats.iter().map(|seat| seat.name.to_string()));
    assert_eq!(
        names(table.peers[first].replica().seats()),
        ["blue", "?[2Jred??x"]
    );
    let [Record::Seats(recorded)] = &table.disk.records()[..] else {
        panic!("{:?}", table.disk.records());
    };
    assert_eq!(names(recorded), ["blue", "?[2Jred??x"]);
}

#[test]
fn chosen_teams_become_the_worlds_and_a_change_needs_everybodys_word_again() {
    let mut table = Table::custom(3, |settings| settings.free_teams = true);
    let first = table.seat();
    let second = table.join(None, None);
    let third = table.join_with(table.open_token(), |settings| settings.team = Some(0));
    table.wait(seconds(1));
    assert_eq!(
        [0, 1, 2].map(|player| table.view(player).ready),
        [false, true, true]
    );
    table.ask(first, Request::Team(3));
    assert!(matches!(
        table.peers[first].denials()[..],
        [Denial::Team(_)]
    ));

    table.ask(first, Request::Ready(true));
    assert_eq!(table.game.teams(table.hosted.world().setup()), [0, 1, 0]);
    table.advance(5);
    table.stop_and_agree(&[second, third]);
    assert!(table.desyncs().is_empty());
}

#[test]
fn teams_are_fixed_unless_the_match_frees_them_and_changes_are_rationed() {
    let mut table = Table::new(None);
    let client = table.seat();
    (0..=REQUESTS.burst).for_each(|_| table.ask(client, Request::Team(1)));
    let denials = table.peers[client].denials();
    assert!(matches!(
        denials[..],
        [Denial::Team(_), .., Denial::Team(_), Denial::TooOften]
    ));
    assert_eq!(table.view(0).team, 0);
}

#[test]
fn a_bot_on_the_server_plays_its_seat_and_bots_alone_need_no_client() {
    let mut table = Table::new(Some(300));
    let client = table.join(None, None);
    let bot = |player, name: &str| Command::Bot(PlayerId(player), name.to_owned());
    assert_eq!(
        table.command(bot(0, "wander")),
        Err(CommandError::SeatTaken(PlayerId(0)))
    );
    assert_eq!(
        table.command(bot(2, "wander")),
        Err(CommandError::NoSuchSeat(PlayerId(2)))
    );
    assert_eq!(
        table.command(bot(1, "x")),
        Err(CommandError::NoSuchBot("x".to_owned()))
    );
    table.command(bot(1, "wander")).unwrap();
    assert_eq!(
        (table.view(1).occupant, table.hosted.tokens().seats[1]),
        (Occupant::Bot, None)
    );
    table.advance(u32::MAX);
    assert!(table.peers[client].relayed().contains(&(1, 0)));
    table.assert_all_agree(&[client]);

    let mut table = Table::custom(2, |settings| {
        settings.bots = [0, 1].map(|player| (player, "idle".to_owned())).into();
        settings.tick_limit = Some(Tick(90));
        settings.deserted_time = seconds(1);
    });
    table.advance(u32::MAX);
    assert_eq!(table.hosted.end().unwrap().reason, EndReason::TickLimit);
}

#[test]
fn a_seat_that_is_left_in_the_lobby_is_as_new_for_the_next_client() {
    let mut table = Table::new(None);
    let first = table.join_with(table.open_token(), |own| own.name = "gone".parse().unwrap());
    let stop = table.game.order(table.units(0), &Stop::default());
    table.give(first, &stop);
    table.order(first, u32::MAX, &stop);
    table.say(first, ClientMessage::Leave);
    assert_eq!(
        (table.view(0).occupant, table.view(0).name.as_str()),
        (Occupant::Vacant, "")
    );

    let second = table.join(None, None);
    table.join(None, None);
    table.give(second, &stop);
    table.advance(1);
    assert_eq!(table.peers[second].relayed(), [(0, 0)]);
    assert_eq!(table.peers[second].learnt().len(), 1);
}

#[test]
fn an_operator_can_start_without_a_player_who_then_joins_late() {
    let mut table = Table::new(None);
    let early = table.join(Some("wander"), None);
    table.command(Command::Start).unwrap();
    table.advance(100);
    let late = table.join(None, None);
    assert_eq!(table.peers[late].transfers()[0].tick, Tick(100));
    table.advance(10);
    table.stop_and_agree(&[early, late]);
}

#[test]
fn a_match_has_room_for_256_players_and_no_more() {
    let mut table = Table::custom(PLAYERS, |_| {}).started();
    let extra = table.greet(table.open_token());
    assert_eq!(table.peers[extra].dismissal(), Some(&Dismissal::NoSeat));
    table.advance(10);
    assert_eq!(table.tick(), 10);
    table.stop_and_agree(&Vec::from_iter(0..usize::from(PLAYERS)));
}

#[test]
fn a_lobby_that_is_stopped_or_expires_leaves_a_whole_replay() {
    for reason in [EndReason::Stopped, EndReason::Expired] {
        let mut table = Table::custom(2, |settings| settings.lobby_time = seconds(60));
        let client = table.join(None, None);
        table.wait(seconds(59));
        assert_eq!(table.hosted.end(), None);
        match reason {
            EndReason::Stopped => table.command(Command::End).unwrap(),
            _ => table.wait(seconds(1)),
        }
        table.assert_all_agree(&[client]);
        assert_eq!(table.hosted.end().unwrap().reason, reason);
        assert_eq!(table.events.last(), Some(&Event::Closed));
    }
}

#[test]
fn a_resignation_that_the_lobby_denied_is_not_repeated_in_the_match() {
    let mut table = Table::new(None);
    let game = &table.game;
    let login = phalanx_protocol::Secret([9; 16]);
    let (runtime, settings) = Default::default();
    let replica =
        phalanx_client::Replica::new(game, &runtime, table.open_token(), login, &settings);
    let mut replica = replica.unwrap();
    replica.request(Request::Resign);
    let client = table.dial(replica);
    assert_eq!(table.peers[client].denials(), [Denial::NotNow]);
    table.join(None, None);
    table.redial(client);
    assert!(!table.view(0).forfeited);
}
