//! Which matches a host deletes, and which results it owes.

use std::time::Duration;

use phalanx_protocol::MatchId;
use phalanx_server::HostSettings;

use crate::rig::{Rig, healthy, request};
use phalanx_testkit::wait_until;

fn finished(rig: &Rig) -> MatchId {
    let id = rig.create(healthy());
    rig.finish(id);
    id
}

/// Starts again under other settings, and waits until the match is gone with its files.
fn await_deletion(rig: &mut Rig, id: MatchId, change: impl FnOnce(&mut HostSettings)) {
    let folder = rig.settings.data.join(format!("matches/{id}"));
    change(&mut rig.settings);
    rig.restart();
    wait_until("a deletion", || !folder.exists());
    assert!(rig.host().show(id).is_none());
    // This waits for the round of deletions to end.
    rig.restart();
}

fn kept(rig: &Rig) -> Vec<MatchId> {
    rig.host().list().iter().map(|info| info.id).collect()
}

#[test]
fn no_limit_deletes_a_match_that_is_unfinished() {
    let limits: [fn(&mut HostSettings); 3] = [
        |settings| settings.keep_for = Some(Duration::ZERO),
        |settings| settings.keep_bytes = Some(0),
        |settings| settings.keep_matches = 0,
    ];
    for limit in limits {
        let mut rig = Rig::new();
        let live = rig.create(healthy());
        let failed = rig.create(request(0, 5, Some("panics")));
        rig.await_state(failed, "failed");
        wait_until("its result", || rig.host().active() == 1);
        let done = finished(&rig);
        await_deletion(&mut rig, done, limit);
        assert_eq!(kept(&rig), [live, failed]);
    }
}

#[test]
fn the_oldest_go_first_and_only_as_many_as_must() {
    let mut rig = Rig::with(|settings| settings.keep_for = Some(Duration::from_secs(3600)));
    let ids = [(); 4].map(|()| finished(&rig));
    await_deletion(&mut rig, ids[0], |settings| settings.keep_matches = 3);
    assert_eq!(kept(&rig), ids[1..]);

    let size = |id: &MatchId| -> u64 {
        let files = std::fs::read_dir(rig.show(*id).replay.parent().unwrap()).unwrap();
        files
            .map(|file| file.unwrap().metadata().unwrap().len())
            .sum()
    };
    let last_two = ids[2..].iter().map(size).sum();
    await_deletion(&mut rig, ids[1], |it| it.keep_bytes = Some(last_two));
    assert_eq!(kept(&rig), ids[2..]);
}

#[test]
fn a_result_is_owed_and_kept_across_restarts_until_it_is_delivered() {
    let mut rig = Rig::new();
    let before_the_webhook = finished(&rig);
    rig.settings.delivers_results = true;
    rig.restart();
    let owed = finished(&rig);
    let delivered = finished(&rig);
    assert_eq!(rig.host().undelivered(), [owed, delivered]);
    rig.host().mark_delivered(delivered);
    rig.restart();
    assert_eq!(rig.host().undelivered(), [owed]);

    await_deletion(&mut rig, delivered, |settings| settings.keep_matches = 0);
    assert_eq!(kept(&rig), [owed], "not {before_the_webhook}");
    rig.host().mark_delivered(owed);
    wait_until("a deletion", || kept(&rig).is_empty());
}

#[test]
fn a_start_without_the_webhook_keeps_what_is_owed() {
    let mut rig = Rig::with(|settings| settings.delivers_results = true);
    let owed = finished(&rig);
    let delivered = finished(&rig);
    rig.host().mark_delivered(delivered);
    rig.settings.delivers_results = false;
    await_deletion(&mut rig, delivered, |settings| settings.keep_matches = 0);
    assert_eq!(rig.host().undelivered(), [owed]);
}

#[test]
fn a_failed_match_that_is_tried_again_owes_its_new_result() {
    let mut rig = Rig::with(|settings| settings.delivers_results = true);
    let id = rig.create(request(0, 5, Some("panics")));
    wait_until("its result", || rig.host().undelivered() == [id]);
    rig.host().mark_delivered(id);
    let result = rig.show(id).replay.with_file_name("result.json");
    rig.stop();
    std::fs::remove_file(result).unwrap();
    rig.restart();
    wait_until("its next result", || rig.host().undelivered() == [id]);
    rig.restart();
    assert_eq!(rig.host().undelivered(), [id]);
}

#[test]
fn a_deleted_match_frees_its_idempotency_key() {
    let rig = Rig::with(|settings| settings.keep_matches = 0);
    let mut keyed = healthy();
    keyed.idempotency = Some(("key".to_owned(), [0; 32]));
    keyed.settings.tick_limit = Some(phalanx_sim::Tick(1));
    rig.create(keyed.clone());
    wait_until("a deletion", || kept(&rig).is_empty());
    assert!(rig.host().create(keyed).unwrap().fresh);
}

#[cfg(target_os = "linux")]
#[test]
fn matches_that_come_and_go_leave_no_thread_or_open_file() {
    crate::rig::in_a_child(|| {
        let rig = Rig::new();
        let count = |kind| {
            std::fs::read_dir(format!("/proc/self/{kind}"))
                .unwrap()
                .count()
        };
        let before = (count("task"), count("fd"));
        for units in [5, 5, 5, 10_000] {
            rig.create(request(0, units, Some("panics")));
            rig.finish(rig.create(request(0, units, Some("steps"))));
        }
        wait_until("a clean process", || {
            count("task") <= before.0 && count("fd") <= before.1
        });
    });
}
