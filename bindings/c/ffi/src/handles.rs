//! The open matches, by handle. Each has a lock of its own, so that one's long call holds up no other's.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use phalanx_embed::{EmbeddedMatch, Json};

use crate::clock::Clock;
use crate::failure::{Failure, PhalanxCode, Result, guarded};
use crate::types::PhalanxMatch;

pub(crate) struct OpenMatch {
    pub embedded: EmbeddedMatch,
    pub clock: Clock,
    /// The events that have been taken from the match, but not by the caller yet.
    pub events: VecDeque<Json>,
}

/// It is empty once the match is closed, for a call that has been waiting for it meanwhile.
type Slot = Arc<Mutex<Option<OpenMatch>>>;

struct Table {
    /// A handle is the generation in which its match was opened, so none is given out twice.
    generation: PhalanxMatch,
    slots: BTreeMap<PhalanxMatch, Slot>,
}

/// It is never locked during a match's work.
fn table() -> MutexGuard<'static, Table> {
    static TABLE: Mutex<Table> = Mutex::new(Table {
        generation: 0,
        slots: BTreeMap::new(),
    });
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unknown(handle: PhalanxMatch) -> Failure {
    PhalanxCode::ErrorHandle.because(format_args!("{handle} is the handle of no open match"))
}

pub(crate) fn insert(embedded: EmbeddedMatch) -> PhalanxMatch {
    let open = OpenMatch {
        embedded,
        clock: Clock::default(),
        events: VecDeque::new(),
    };
    let mut table = table();
    table.generation += 1;
    let handle = table.generation;
    table.slots.insert(handle, Arc::new(Mutex::new(Some(open))));
    handle
}

/// Does the work of one call on a match, once no other thread is in it.
pub(crate) fn with_match(
    handle: PhalanxMatch,
    work: impl FnOnce(&mut OpenMatch) -> Result,
) -> PhalanxCode {
    guarded(|| {
        let slot = table().slots.get(&handle).cloned();
        let slot = slot.ok_or_else(|| unknown(handle))?;
        let mut open = slot.lock().map_err(|_| {
            PhalanxCode::ErrorPanic.because("an earlier call has panicked; close the match")
        })?;
        work(open.as_mut().ok_or_else(|| unknown(handle))?)
    })
}

pub(crate) fn close(handle: PhalanxMatch) -> Result {
    let slot = table().slots.remove(&handle);
    let slot = slot.ok_or_else(|| unknown(handle))?;
    let open = slot.lock().unwrap_or_else(PoisonError::into_inner).take();
    drop(open);
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;
    use std::time::Duration;

    use phalanx_embed::{GameData, Options, Origin};

    use super::*;

    /// It only ends a test that hangs.
    const PATIENCE: Duration = Duration::from_secs(60);

    fn open() -> PhalanxMatch {
        let origin = Origin::Scenario("duel".into());
        insert(EmbeddedMatch::open(&GameData::standard(), origin, Options::default()).unwrap())
    }

    fn touch(handle: PhalanxMatch) -> PhalanxCode {
        with_match(handle, |_| Ok(()))
    }

    #[test]
    fn a_panic_ruins_only_its_own_match_and_that_can_be_closed() {
        let ruined = open();
        let other = open();
        let code = with_match(ruined, |_| panic!("a bug"));
        assert_eq!(code, PhalanxCode::ErrorPanic);
        assert_eq!(touch(ruined), PhalanxCode::ErrorPanic);
        assert_eq!(touch(other), PhalanxCode::Ok);
        close(ruined).unwrap();
        close(other).unwrap();
    }

    #[test]
    fn a_long_call_and_a_close_that_waits_for_it_hold_up_no_other_match() {
        let busy = open();
        let (done, has_finished) = mpsc::channel();
        let mut closing = None;
        let code = with_match(busy, |_| {
            closing = Some(thread::spawn(move || close(busy)));
            thread::spawn(move || {
                while table().slots.contains_key(&busy) {
                    thread::yield_now();
                }
                let other = open();
                done.send((touch(other), close(other).is_ok())).unwrap();
            });
            let outcome = has_finished.recv_timeout(PATIENCE);
            assert_eq!(outcome, Ok((PhalanxCode::Ok, true)));
            assert!(!closing.as_ref().unwrap().is_finished());
            Ok(())
        });
        assert_eq!(code, PhalanxCode::Ok);
        closing.unwrap().join().unwrap().unwrap();
        assert_eq!(touch(busy), PhalanxCode::ErrorHandle);
    }
}
