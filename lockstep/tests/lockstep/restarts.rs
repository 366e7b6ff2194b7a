//! A match goes on from what it stored.

use phalanx_game::orders::Stop;
use phalanx_lockstep::limits::RESUME_WAIT;
use phalanx_lockstep::{Command, Event, ResumeError};
use phalanx_protocol::{Dismissal, Phase, Refusal, Request, Start};
use phalanx_sim::Tick;

use crate::table::{Table, seconds};
use phalanx_testkit::race;

fn played(ticks: u32) -> Table {
    let mut table = Table::custom(2, |settings| settings.checkpoint_work = 1);
    table.join(Some("wander"), None);
    table.join(Some("wander"), None);
    table.advance(ticks);
    table
}

#[test]
fn after_a_kill_the_match_waits_for_its_players_and_goes_on_from_its_last_turn() {
    let mut table = played(400);
    let hash = table.hosted.world().hash();
    let tokens = table.hosted.tokens();
    table.restart(seconds(5));
    assert_eq!(
        (table.hosted.world().hash(), table.hosted.tokens()),
        (hash, tokens)
    );
    let first = table.redial(0);
    table.wait(RESUME_WAIT / 2);
    assert_eq!((table.hosted.phase(), table.tick()), (Phase::Waiting, 400));
    let second = table.redial(1);
    assert_eq!(table.peers[second].transfers()[0].start, Start::Held);
    table.wait(seconds(1));
    assert_eq!(table.tick(), 430);
    table.stop_and_agree(&[first, second]);
}

#[test]
fn the_counts_of_a_match_outlast_a_kill() {
    let mut table = Table::new(None);
    table.join(None, None);
    table.join(None, Some(5));
    table.order(0, 0, b"no order");
    table.now += seconds(1);
    table.wait(seconds(3));
    let counts = |table: &Table| {
        let status = table.status();
        let seat = &status.seats[1];
        let of_the_match = [status.desyncs, status.refused_orders, status.late_ticks];
        (of_the_match, seat.desyncs, seat.last_desync)
    };
    assert_eq!(counts(&table), ([1, 1, 1], 1, Some(Tick(5))));
    table.restart(seconds(1));
    assert_eq!(counts(&table), ([1, 1, 1], 1, Some(Tick(5))));
}

#[test]
fn a_player_who_does_not_return_is_waited_for_only_so_long() {
    let mut table = played(10);
    table.restart(seconds(5));
    table.redial(0);
    table.wait(RESUME_WAIT + seconds(1));
    assert_eq!(table.tick(), 40);
}

#[test]
fn after_a_power_cut_clients_that_are_ahead_go_back_unblamed_and_learn_what_was_undone() {
    let mut table = Table::new(None).started();
    table.advance(20);
    let synced = table.disk.journal.bytes.len();
    let order = phalanx_game::orders::Move::to(crate::table::point(4, 4));
    table.give(0, &table.game.order(table.units(0), &order));
    table.advance(10);
    table.disk.journal.cut(synced + 3);
    table.restart(seconds(5));
    let first = table.redial(0);
    assert_eq!(table.peers[first].tick(), 20);
    assert_eq!(table.peers[first].learnt()[0].outcome, Err(Refusal::Undone));
    // The other returns when the server has passed its tick again, with another state.
    table.wait(RESUME_WAIT + seconds(1));
    let second = table.redial(1);
    table.stop_and_agree(&[first, second]);
    assert!(table.desyncs().is_empty());
}

#[test]
fn a_receipt_that_was_never_delivered_outlives_a_checkpoint_and_a_restart() {
    let mut table = Table::custom(2, |settings| settings.checkpoint_work = 1).started();
    table.peers[0].frozen = true;
    table.give(0, &table.game.order(table.units(0), &Stop::default()));
    table.advance(400);
    assert!(table.disk.checkpoint.is_some());
    table.restart(seconds(1));
    let back = table.redial(0);
    assert_eq!(table.peers[back].learnt()[0].outcome, Ok(Tick(1)));
}

#[test]
fn a_checkpoint_spares_the_turns_before_it_and_a_useless_one_is_passed_over() {
    let table = played(400);
    let resume = |checkpoint: Option<Vec<u8>>, game| {
        let mut disk = table.disk.clone();
        disk.checkpoint = checkpoint;
        let mut hosted = disk.resume(table.now, game, 1)?;
        hosted.simulate();
        Ok::<_, ResumeError>(hosted.world().hash())
    };
    let own = table.disk.checkpoint.clone().unwrap();
    let hash = table.hosted.world().hash();
    let mut other = Table::custom(2, |settings| settings.checkpoint_work = 1).started();
    other.advance(400);
    for useless in [
        None,
        Some(own[..own.len() - 1].to_vec()),
        other.disk.checkpoint,
    ] {
        assert_eq!(resume(useless, &table.game).unwrap(), hash);
    }

    let early = phalanx_sim::System::new("early", phalanx_sim::Phase::Script, |context, _| {
        assert!(
            context.tick() >= Tick(300),
            "a turn before the checkpoint was simulated"
        );
    });
    let picky = phalanx_game::builder("phalanx", 1)
        .system(early)
        .build()
        .unwrap();
    assert_eq!(resume(Some(own), &picky).unwrap(), hash);
}

#[test]
fn damage_before_the_tail_and_another_game_are_refused() {
    let table = played(20);
    let now = table.now;
    let game = &table.game;
    let mut disk = table.disk.clone();
    assert!(matches!(
        disk.resume(now, &race::game(), 1),
        Err(ResumeError::Journal(_))
    ));
    let middle = disk.journal.bytes.len() - 100;
    disk.journal.bytes[middle..middle + 50].fill(0);
    assert!(matches!(
        disk.resume(now, game, 1),
        Err(ResumeError::Journal(_))
    ));
    let mut disk = table.disk.clone();
    disk.notes.bytes[0] = b'x';
    assert!(matches!(
        disk.resume(now, game, 1),
        Err(ResumeError::Notes(1))
    ));
}

#[test]
fn a_suspended_lobby_and_an_unacknowledged_end_are_resumed_too() {
    let mut table = Table::new(Some(10));
    let first = table.join(None, None);
    table.ask(first, Request::Name("blue".parse().unwrap()));
    table.command(Command::Suspend).unwrap();
    assert_eq!(table.peers[first].dismissal(), Some(&Dismissal::Suspended));
    assert_eq!(table.events.last(), Some(&Event::Suspended));
    table.restart(seconds(5));
    let second = table.join(None, None);
    let first = table.redial(first);
    assert_eq!(
        table.peers[second].replica().seats()[0].name.as_str(),
        "blue"
    );

    table.peers[first].frozen = true;
    table.advance(11);
    table.restart(seconds(5));
    assert_eq!(table.hosted.phase(), Phase::Over);
    let first = table.redial(first);
    table.assert_all_agree(&[first]);
    assert_eq!(table.events.last(), Some(&Event::Closed));
}
