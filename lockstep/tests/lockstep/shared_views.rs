//! Views are made once for all who see the same, and large ones off the match's thread.

use std::mem;

use phalanx_lockstep::Command;
use phalanx_protocol::{ClientMessage, Look, Mode, ServerMessage};

use crate::harness::{Harness, seconds};
use crate::views::{BATTLE, MARCH, on_screen, to_be_seen};

/// Too many units for the match's thread to show, or to step a second time.
fn large_march() -> String {
    MARCH.replace("count: 1000", "count: 3000")
}

impl Harness {
    fn watch_thinly(&mut self) -> usize {
        self.enter(Mode::Thin, self.hosted.tokens().spectator)
    }

    fn finish_held_jobs(&mut self) {
        for job in mem::take(self.held_jobs.as_mut().unwrap()) {
            self.hosted.handle_done(self.now, job.run());
        }
        self.run_until_idle();
    }
}

#[test]
fn a_crowd_of_spectators_shares_its_views_and_leaves_the_players_theirs() {
    let mut harness = Harness::of_scenario(MARCH, |_| {});
    let mut clients = vec![harness.seat_thin(0)];
    for _ in 0..30 {
        clients.extend([(); 5].map(|()| harness.watch_thinly()));
        harness.play(1, &clients);
    }
    harness.play(60, &clients);
    let count = |harness: &Harness| {
        Vec::from_iter(clients.iter().map(|&client| harness.views(client).len()))
    };
    let before = count(&harness);
    harness.views_made = 0;
    harness.play(90, &clients);
    let after = count(&harness);
    assert!(
        before
            .iter()
            .zip(&after)
            .all(|(before, after)| after - before >= 25),
        "{after:?}"
    );
    assert!(harness.views_made <= 5 * 30, "{}", harness.views_made);
    harness.command(Command::Pause).unwrap();
    harness.play(10, &clients);
    let all = to_be_seen(&harness, None, None);
    assert!(
        clients
            .iter()
            .all(|&client| on_screen(&harness.screen(client)) == all)
    );
}

#[test]
fn spectators_who_lag_or_look_elsewhere_keep_their_ids_and_a_true_picture() {
    let mut harness = Harness::of_scenario(BATTLE, |_| {});
    harness.command(Command::Start).unwrap();
    let [steady, lagging, roaming] = [(); 3].map(|()| harness.watch_thinly());
    for round in 0..12 {
        let area = (round % 2 == 0).then_some([60, 20, 90, 70]);
        harness.send(roaming, ClientMessage::Look(Look::new(area, None, true)));
        harness.play(20, &[steady, roaming]);
        harness.answer(lagging);
    }
    harness.command(Command::Pause).unwrap();
    harness.play(5, &[steady, lagging, roaming]);
    assert!(harness.views(lagging).len() < harness.views(steady).len() / 2);
    let screen = harness.screen(steady);
    assert_eq!(on_screen(&screen), to_be_seen(&harness, None, None));
    assert!(harness.screen(lagging) == screen && harness.screen(roaming) == screen);
    assert!(
        harness
            .views(steady)
            .iter()
            .all(|view| view.minimap.is_none())
    );
}

#[test]
fn a_large_view_shows_its_own_tick_while_the_match_goes_on_without_it() {
    let mut harness = Harness::of_scenario(&large_march(), |_| {});
    harness.held_jobs = Some(Vec::new());
    let clients = [harness.watch_thinly(), harness.seat_thin(0)];
    let first = to_be_seen(&harness, None, None);
    harness.play(20, &clients);
    assert_eq!(harness.tick(), 20);
    assert!(
        clients
            .iter()
            .all(|&client| harness.views(client).is_empty())
    );
    let jobs = harness.held_jobs.iter().flatten();
    assert!(jobs.map(|job| job.is_for_spectators()).eq([false, true]));

    harness.finish_held_jobs();
    for client in clients {
        assert_eq!(on_screen(&harness.screen(client)), first);
    }
}

#[test]
fn the_end_waits_for_a_last_view_that_is_still_being_made() {
    let mut harness = Harness::of_scenario(&large_march(), |_| {});
    harness.held_jobs = Some(Vec::new());
    let client = harness.seat_thin(0);
    harness.play(5, &[client]);
    harness.command(Command::End).unwrap();
    let has_end = |harness: &Harness| {
        matches!(
            harness.clients[client].received.last(),
            Some(ServerMessage::End(_))
        )
    };
    while !has_end(&harness) {
        assert!(harness.views(client).len() < 2);
        harness.play(1, &[client]);
        harness.finish_held_jobs();
    }
    assert_eq!(harness.last_view(client).tick.0, 5);
    assert_eq!(
        on_screen(&harness.screen(client)),
        to_be_seen(&harness, None, None)
    );
}

#[test]
fn a_large_delayed_world_is_stepped_and_shown_by_jobs_alone() {
    let mut harness = Harness::of_scenario(&large_march(), |settings| {
        settings.spectator_delay = seconds(1)
    });
    harness.command(Command::Start).unwrap();
    harness.held_jobs = Some(Vec::new());
    let mut hashes = vec![harness.hosted.world().hash()];
    let client = harness.watch_thinly();
    for _ in 0..70 {
        let had = harness.views(client).len();
        harness.play(1, &[client]);
        hashes.push(harness.hosted.world().hash());
        assert_eq!(harness.views(client).len(), had);
        harness.finish_held_jobs();
    }
    let views = harness.views(client);
    assert!(
        views
            .iter()
            .all(|view| view.hash == Some(hashes[view.tick.0 as usize]))
    );
    assert!((30..=40).contains(&harness.last_view(client).tick.0));
}
