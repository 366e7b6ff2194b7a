//! Resigning, staying away, and matches that nobody plays any more.

use phalanx_game::orders::Stop;
use phalanx_lockstep::Event;
use phalanx_protocol::{ClientMessage, EndReason, Phase, Refusal, Request};
use phalanx_sim::PlayerId;

use crate::table::{Table, seconds};

fn with_grace(grace: u64) -> Table {
    Table::custom(2, |settings| settings.grace = seconds(grace)).started()
}

#[test]
fn whoever_resigns_is_out_of_the_game_and_may_watch_on() {
    let mut table = Table::new(None).started();
    let stop = table.game.order(table.units(0), &Stop::default());
    table.ask(0, Request::Pause);
    table.give(0, &stop);
    table.ask(0, Request::Resign);
    table.give(0, &stop);
    assert_eq!(table.hosted.phase(), Phase::Running);
    table.advance(3);
    assert_eq!(
        table.peers[0].refused(),
        [(0, Refusal::Forfeited), (1, Refusal::Forfeited)]
    );
    assert_eq!((table.units(0).len(), table.units(1).len()), (0, 12));
    table.stop_and_agree(&[0, 1]);
}

#[test]
fn a_player_forfeits_after_the_grace_period_and_a_return_renews_it() {
    let mut table = with_grace(10);
    table.disconnect(0);
    table.wait(seconds(9));
    assert_eq!(table.status().seats[0].grace_left, Some(seconds(1)));
    let back = table.redial(0);
    table.disconnect(back);
    table.wait(seconds(10));
    assert!(!table.view(0).forfeited);
    table.advance(3);
    assert!(table.events.contains(&Event::Forfeited(PlayerId(0))));
    assert_eq!(table.units(0), []);
}

#[test]
fn no_grace_is_used_in_a_pause_in_downtime_or_while_all_are_cut_off() {
    let mut table = with_grace(2);
    table.disconnect(0);
    table.ask(1, Request::Pause);
    table.wait(seconds(30));
    table.restart(seconds(3600));
    table.wait(seconds(60));
    assert!(table.tick() > 0);
    let clients = [table.redial(0), table.redial(1)];
    table.wait(seconds(5));
    assert!(!table.view(0).forfeited && !table.view(1).forfeited);
    table.stop_and_agree(&clients);
}

#[test]
fn a_match_is_deserted_at_once_if_all_have_left_and_after_a_while_if_they_are_lost() {
    for (on_purpose, last) in [(true, 3), (false, 3 + 10 * 30 + 1)] {
        let mut table = Table::custom(2, |own| own.deserted_time = seconds(10)).started();
        table.advance(3);
        for client in 0..2 {
            if on_purpose {
                table.say(client, ClientMessage::Leave);
            } else {
                table.disconnect(client);
            }
        }
        table.advance(u32::MAX);
        let end = table.hosted.end().unwrap();
        assert_eq!((end.tick.0, &end.reason), (last, &EndReason::Deserted));
        assert_eq!(table.events.last(), Some(&Event::Closed));
    }
}

#[test]
fn a_match_expires_after_its_longest_duration() {
    let mut table = Table::custom(2, |settings| settings.longest = seconds(5)).started();
    table.advance(u32::MAX);
    let end = table.hosted.end().unwrap();
    assert_eq!((end.tick.0, &end.reason), (149, &EndReason::Expired));
}

#[test]
fn a_resigned_player_may_watch_the_bots_play_on() {
    let mut table = Table::custom(2, |settings| {
        settings.bots.insert(1, "wander".to_owned());
        settings.deserted_time = seconds(1);
    })
    .started();
    table.ask(0, Request::Resign);
    table.wait(seconds(5));
    assert_eq!(table.hosted.end(), None);
    table.disconnect(0);
    table.advance(1);
    assert_eq!(table.hosted.end().unwrap().reason, EndReason::Deserted);
}
