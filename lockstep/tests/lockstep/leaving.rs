//! Resigning, staying away, and matches that nobody plays any more.

use phalanx_game::orders::Stop;
use phalanx_lockstep::Event;
use phalanx_protocol::{ClientMessage, EndReason, Phase, Refusal, Request};
use phalanx_sim::PlayerId;

use crate::harness::{Harness, seconds};

fn with_grace(grace: u64) -> Harness {
    Harness::custom(2, |settings| settings.grace = seconds(grace)).started()
}

#[test]
fn whoever_resigns_is_out_of_the_game_and_may_watch_on() {
    let mut harness = Harness::new(None).started();
    let stop = harness.game.order(harness.units(0), &Stop::default());
    harness.request(0, Request::Pause);
    harness.order_by_replica(0, &stop);
    harness.request(0, Request::Resign);
    harness.order_by_replica(0, &stop);
    assert_eq!(harness.hosted.phase(), Phase::Running);
    harness.advance(3);
    assert_eq!(
        harness.clients[0].refused(),
        [(0, Refusal::Forfeited), (1, Refusal::Forfeited)]
    );
    assert_eq!((harness.units(0).len(), harness.units(1).len()), (0, 12));
    harness.stop_and_agree(&[0, 1]);
}

#[test]
fn a_player_forfeits_after_the_grace_period_and_a_return_renews_it() {
    let mut harness = with_grace(10);
    harness.disconnect(0);
    harness.wait(seconds(9));
    assert_eq!(harness.status().seats[0].grace_left, Some(seconds(1)));
    let back = harness.reconnect(0);
    harness.disconnect(back);
    harness.wait(seconds(10));
    assert!(!harness.view(0).forfeited);
    harness.advance(3);
    assert!(harness.events.contains(&Event::Forfeited(PlayerId(0))));
    assert_eq!(harness.units(0), []);
}

#[test]
fn no_grace_is_used_in_a_pause_in_downtime_or_while_all_are_cut_off() {
    let mut harness = with_grace(2);
    harness.disconnect(0);
    harness.request(1, Request::Pause);
    harness.wait(seconds(30));
    harness.restart(seconds(3600));
    harness.wait(seconds(60));
    assert!(harness.tick() > 0);
    let clients = [harness.reconnect(0), harness.reconnect(1)];
    harness.wait(seconds(5));
    assert!(!harness.view(0).forfeited && !harness.view(1).forfeited);
    harness.stop_and_agree(&clients);
}

#[test]
fn a_match_is_deserted_at_once_if_all_have_left_and_after_a_while_if_they_are_lost() {
    for (on_purpose, last) in [(true, 3), (false, 3 + 10 * 30 + 1)] {
        let mut harness = Harness::custom(2, |own| own.deserted_time = seconds(10)).started();
        harness.advance(3);
        for client in 0..2 {
            if on_purpose {
                harness.send(client, ClientMessage::Leave);
            } else {
                harness.disconnect(client);
            }
        }
        harness.advance(u32::MAX);
        let end = harness.hosted.end().unwrap();
        assert_eq!((end.tick.0, &end.reason), (last, &EndReason::Deserted));
        assert_eq!(harness.events.last(), Some(&Event::Closed));
    }
}

#[test]
fn a_match_expires_after_its_longest_duration() {
    let mut harness = Harness::custom(2, |settings| settings.longest = seconds(5)).started();
    harness.advance(u32::MAX);
    let end = harness.hosted.end().unwrap();
    assert_eq!((end.tick.0, &end.reason), (149, &EndReason::Expired));
}

#[test]
fn a_resigned_player_may_watch_the_bots_play_on() {
    let mut harness = Harness::custom(2, |settings| {
        settings.bots.insert(1, "wander".to_owned());
        settings.deserted_time = seconds(1);
    })
    .started();
    harness.request(0, Request::Resign);
    harness.wait(seconds(5));
    assert_eq!(harness.hosted.end(), None);
    harness.disconnect(0);
    harness.advance(1);
    assert_eq!(harness.hosted.end().unwrap().reason, EndReason::Deserted);
}
