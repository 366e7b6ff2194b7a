//! Views are made once for all who see the same, and large ones off the match's thread.

use std::mem;

use phalanx_lockstep::Command;
use phalanx_protocol::{ClientMessage, Look, Mode, ServerMessage};

use crate::table::{Table, seconds};
use crate::views::{BATTLE, MARCH, on_screen, to_be_seen};

/// Too many units for the match's thread to show, or to step a second time.
fn large_march() -> String {
    MARCH.replace("count: 1000", "count: 3000")
}

impl Table {
    fn watch_thinly(&mut self) -> usize {
        self.enter(Mode::Thin, self.hosted.tokens().spectator)
    }

    fn finish_held_jobs(&mut self) {
        for job in mem::take(self.held_jobs.as_mut().unwrap()) {
            self.hosted.handle_done(self.now, job.run());
        }
        self.settle();
    }
}

#[test]
fn a_crowd_of_spectators_shares_its_views_and_leaves_the_players_theirs() {
    let mut table = Table::of_scenario(MARCH, |_| {});
    let mut clients = vec![table.seat_thin(0)];
    for _ in 0..30 {
        clients.extend([(); 5].map(|()| table.watch_thinly()));
        table.play(1, &clients);
    }
    table.play(60, &clients);
    let count = |table: &Table| Vec::from_iter(clients.iter().map(|&it| table.views(it).len()));
    let before = count(&table);
    table.views_made = 0;
    table.play(90, &clients);
    let after = count(&table);
    assert!(
        before
            .iter()
            .zip(&after)
            .all(|(before, after)| after - before >= 25),
        "{after:?}"
    );
    assert!(table.views_made <= 5 * 30, "{}", table.views_made);
    table.command(Command::Pause).unwrap();
    table.play(10, &clients);
    let all = to_be_seen(&table, None, None);
    assert!(
        clients
            .iter()
            .all(|&it| on_screen(&table.screen(it)) == all)
    );
}

#[test]
fn spectators_who_lag_or_look_elsewhere_keep_their_ids_and_a_true_picture() {
    let mut table = Table::of_scenario(BATTLE, |_| {});
    table.command(Command::Start).unwrap();
    let [steady, lagging, roaming] = [(); 3].map(|()| table.watch_thinly());
    for round in 0..12 {
        let area = (round % 2 == 0).then_some([60, 20, 90, 70]);
        table.say(roaming, ClientMessage::Look(Look::new(area, None, true)));
        table.play(20, &[steady, roaming]);
        table.answer(lagging);
    }
    table.command(Command::Pause).unwrap();
    table.play(5, &[steady, lagging, roaming]);
    assert!(table.views(lagging).len() < table.views(steady).len() / 2);
    let screen = table.screen(steady);
    assert_eq!(on_screen(&screen), to_be_seen(&table, None, None));
    assert!(table.screen(lagging) == screen && table.screen(roaming) == screen);
    assert!(table.views(steady).iter().all(|it| it.minimap.is_none()));
}

#[test]
fn a_large_view_shows_its_own_tick_while_the_match_goes_on_without_it() {
    let mut table = Table::of_scenario(&large_march(), |_| {});
    table.held_jobs = Some(Vec::new());
    let clients = [table.watch_thinly(), table.seat_thin(0)];
    let first = to_be_seen(&table, None, None);
    table.play(20, &clients);
    assert_eq!(table.tick(), 20);
    assert!(clients.iter().all(|&it| table.views(it).is_empty()));
    let jobs = table.held_jobs.iter().flatten();
    assert!(jobs.map(|it| it.is_for_spectators()).eq([false, true]));

    table.finish_held_jobs();
    for client in clients {
        assert_eq!(on_screen(&table.screen(client)), first);
    }
}

#[test]
fn the_end_waits_for_a_last_view_that_is_still_being_made() {
    let mut table = Table::of_scenario(&large_march(), |_| {});
    table.held_jobs = Some(Vec::new());
    let client = table.seat_thin(0);
    table.play(5, &[client]);
    table.command(Command::End).unwrap();
    let has_end = |table: &Table| {
        matches!(
            table.peers[client].received.last(),
            Some(ServerMessage::End(_))
        )
    };
    while !has_end(&table) {
        assert!(table.views(client).len() < 2);
        table.play(1, &[client]);
        table.finish_held_jobs();
    }
    assert_eq!(table.last_view(client).tick.0, 5);
    assert_eq!(
        on_screen(&table.screen(client)),
        to_be_seen(&table, None, None)
    );
}

#[test]
fn a_large_delayed_world_is_stepped_and_shown_by_jobs_alone() {
    let mut table = Table::of_scenario(&large_march(), |it| it.spectator_delay = seconds(1));
    table.command(Command::Start).unwrap();
    table.held_jobs = Some(Vec::new());
    let mut hashes = vec![table.hosted.world().hash()];
    let client = table.watch_thinly();
    for _ in 0..70 {
        let had = table.views(client).len();
        table.play(1, &[client]);
        hashes.push(table.hosted.world().hash());
        assert_eq!(table.views(client).len(), had);
        table.finish_held_jobs();
    }
    let views = table.views(client);
    assert!(
        views
            .iter()
            .all(|it| it.hash == Some(hashes[it.tick.0 as usize]))
    );
    assert!((30..=40).contains(&table.last_view(client).tick.0));
}
