//! Opens a match, moves it from frame to frame, and closes it.

use std::ffi::c_char;
use std::iter;

use phalanx_embed::{EmbeddedMatch, GameData, Options, Origin};

use crate::answer::Answer;
use crate::failure::{PhalanxCode, guarded};
use crate::handles::{self, with_match};
use crate::pointers::{Count, Out, OutArray, Text};
use crate::types::{
    PHALANX_ORIGIN_REPLAY, PHALANX_ORIGIN_SAVE, PHALANX_ORIGIN_SCENARIO, PHALANX_ORIGIN_SERVER,
    PhalanxMatch,
};

#[expect(dead_code, reason = "it is for the header; `export_game!` defines it")]
unsafe extern "C" {
    /// Opens a match. `origin` is PHALANX_ORIGIN_SCENARIO or one of its neighbours, and says what `source`
    /// is. `options` is a JSON object, such as {"bot": "rush"} or {}.
    ///
    /// The match has its world from the first poll on, unless it is on a server or in the background. Then
    /// a `loaded` event says when, and a poll may give the error of opening.
    pub fn phalanx_open(
        origin: u32,
        source: Text,
        options: Text,
        handle: Out<PhalanxMatch>,
    ) -> PhalanxCode;
}

/// `phalanx_open`, for the game that `data` makes.
pub fn open(
    data: impl FnOnce() -> GameData,
    origin: u32,
    source: Text,
    options: Text,
    handle: Out<PhalanxMatch>,
) -> PhalanxCode {
    guarded(|| {
        let source = source.read("source")?;
        let options = Options::from_json(&options.read("options")?)?;
        let handle = handle.check("handle")?;
        let origin = match origin {
            PHALANX_ORIGIN_SCENARIO => Origin::Scenario(source.into()),
            PHALANX_ORIGIN_SAVE => Origin::Save(source.into()),
            PHALANX_ORIGIN_SERVER => Origin::Server(source),
            PHALANX_ORIGIN_REPLAY => Origin::Replay(source.into()),
            _ => return Err(PhalanxCode::ErrorArgument.because(format!("{origin} is no origin"))),
        };
        let embedded = EmbeddedMatch::open(&data(), origin, options)?;
        handle.set(handles::insert(embedded));
        Ok(())
    })
}

/// Closes a match. It waits for another thread's call on it, for a save that is being written, and up to
/// two seconds for a server to learn that the player has left.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_close(handle: PhalanxMatch) -> PhalanxCode {
    guarded(|| handles::close(handle))
}

/// Carries out what the match has been told, and moves it to the present frame. It never waits for the
/// network. It fails once if the match can't go on. The last poses then stay, and later polls do nothing.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_poll(handle: PhalanxMatch) -> PhalanxCode {
    with_match(handle, |open| Ok(open.embedded.poll(open.clock.now()?)?))
}

/// Polls as if it were this time, for tests and tools. The time may count from any origin, but must not go
/// back. A match is polled always by this function, or always by phalanx_poll.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_poll_at(handle: PhalanxMatch, nanoseconds: u64) -> PhalanxCode {
    with_match(handle, |open| {
        let now = open.clock.at(nanoseconds)?;
        Ok(open.embedded.poll(now)?)
    })
}

/// Takes the oldest event, as a JSON object with a `type`. If there is none, `count` becomes 0. An event
/// that doesn't fit stays the oldest. Events pile up until they are taken.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_next_event(
    handle: PhalanxMatch,
    buffer: OutArray<c_char>,
    capacity: Count,
    count: Out<usize>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let answer = Answer::check(buffer, capacity, count)?;
        open.events.extend(open.embedded.take_events());
        let Some(event) = open.events.front() else {
            return answer.give(iter::empty());
        };
        answer.give_text(&event.to_string())?;
        open.events.pop_front();
        Ok(())
    })
}

/// Says whether the match has ended, or a poll has failed.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_is_over(handle: PhalanxMatch, is_over: Out<bool>) -> PhalanxCode {
    with_match(handle, |open| {
        is_over.check("is_over")?.set(open.embedded.is_over());
        Ok(())
    })
}
