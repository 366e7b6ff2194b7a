//! `verify` and `verify_all`.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use phalanx_replay::{
    FileError, ObserverError, Simulation, VerifyObserver, VerifyReport, verify, verify_all,
};
use phalanx_sim::{Runtime, Tick};

use crate::{BAD, LAST, miscounting, new_path, panicking, record, sound};

#[test]
fn a_replay_verifies_up_to_its_end_under_the_game_that_recorded_it() {
    let report = verify(record(&sound()), &sound(), &Runtime::default()).unwrap();
    assert_eq!(report.reached.unwrap().tick, LAST);
    assert_eq!(report.end.unwrap().tick, LAST);
    assert_eq!(report.steps, u64::from(LAST.0));
}

#[test]
fn a_failing_test_prints_the_tick_and_the_field_of_a_mismatch() {
    let error = verify(record(&sound()), &miscounting(), &Runtime::default()).unwrap_err();
    assert_eq!(error.0.error.as_ref().unwrap().first_bad_tick(), Some(BAD));
    let printed = format!("{error:?}");
    assert_eq!(printed, error.to_string());
    for part in ["tick 25 was recorded", "keyframe, tick 30", "counter.steps"] {
        assert!(printed.contains(part), "no {part:?} in {printed}");
    }
}

#[test]
fn a_panic_of_the_game_is_an_error_with_its_tick() {
    let error = verify(record(&sound()), &panicking(), &Runtime::default()).unwrap_err();
    let Some(FileError::Panic { tick, message, .. }) = &error.0.error else {
        panic!("{error}");
    };
    assert_eq!(*tick, BAD);
    assert_eq!(message, "a planted panic");
}

/// Lists the ticks and the reports that it sees, and may stop each replay at a tick.
#[derive(Default)]
struct Watcher {
    reported: Mutex<Vec<PathBuf>>,
    seen: Mutex<Vec<u32>>,
    stops_at: Option<Tick>,
}

impl VerifyObserver for Watcher {
    fn on_tick(&self, _: &Path, simulation: &dyn Simulation, _: u64) -> Result<(), ObserverError> {
        self.seen.lock().unwrap().push(simulation.tick().0);
        if self.stops_at == Some(simulation.tick()) {
            return Err("enough".into());
        }
        Ok(())
    }

    fn on_report(&self, report: &VerifyReport) {
        self.reported.lock().unwrap().push(report.path.clone());
    }
}

#[test]
fn many_replays_are_reported_in_order_on_any_number_of_jobs() {
    let files = [record(&miscounting()), new_path(), record(&sound())];
    let paths = files.each_ref().map(|file| file.to_path_buf());
    for jobs in [1, 5] {
        let watcher = Watcher::default();
        let reports = verify_all(&paths, &sound(), &Runtime::default(), Some(jobs), &watcher);
        assert_eq!(watcher.reported.into_inner().unwrap(), paths);
        assert_eq!(reports[0].reached.unwrap().tick, BAD);
        assert!(reports[1].is_unusable());
        assert!(reports[2].error.is_none());
    }
}

#[test]
fn an_observer_sees_each_tick_once_until_it_interrupts_the_replay() {
    let file = record(&sound());
    let watcher = Watcher {
        stops_at: Some(Tick(13)),
        ..Watcher::default()
    };
    let paths = [file.to_path_buf()];
    let report = verify_all(&paths, &sound(), &Runtime::default(), None, &watcher).remove(0);
    assert_eq!(watcher.seen.into_inner().unwrap(), Vec::from_iter(0..=13));
    assert!(matches!(report.error, Some(FileError::Interrupted(_))));
}
