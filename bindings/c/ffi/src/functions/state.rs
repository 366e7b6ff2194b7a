//! Reads how a match stands, and the game's own state.

use std::ffi::c_char;

use crate::answer::Answer;
use crate::failure::{Failure, PhalanxCode};
use crate::handles::with_match;
use crate::pointers::{Count, Ids, Out, OutArray, Text};
use crate::types::{PHALANX_NO_PLAYER, PhalanxMatch};

/// Gives the later of the two ticks that the frame is between.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_tick(handle: PhalanxMatch, tick: Out<u32>) -> PhalanxCode {
    with_match(handle, |open| {
        let tick = tick.check("tick")?;
        tick.set(open.embedded.tick().ok_or_else(not_loaded)?);
        Ok(())
    })
}

/// Gives the hash of the world at that tick. Every copy of the match has the same.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_hash(handle: PhalanxMatch, hash: Out<u64>) -> PhalanxCode {
    with_match(handle, |open| {
        let hash = hash.check("hash")?;
        hash.set(open.embedded.hash().ok_or_else(not_loaded)?);
        Ok(())
    })
}

/// Gives the player's seat, or PHALANX_NO_PLAYER if it watches or has not been let in yet.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_player(handle: PhalanxMatch, player: Out<u16>) -> PhalanxCode {
    with_match(handle, |open| {
        let player = player.check("player")?;
        let seat = open.embedded.status().player;
        player.set(seat.map_or(PHALANX_NO_PLAYER, |seat| seat.0));
        Ok(())
    })
}

/// Gives the phase, the seats as a lobby shows them, the end and any outage, as a JSON object.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_status(
    handle: PhalanxMatch,
    buffer: OutArray<c_char>,
    capacity: Count,
    count: Out<usize>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let answer = Answer::check(buffer, capacity, count)?;
        answer.give_text(&open.embedded.status().to_json().to_string())
    })
}

/// Gives the map's size, the terrains, the kinds, the orders, the bots and the game's presentation, as a
/// JSON object. It changes only with a `loaded` event.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_scene(
    handle: PhalanxMatch,
    buffer: OutArray<c_char>,
    capacity: Count,
    count: Out<usize>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let answer = Answer::check(buffer, capacity, count)?;
        answer.give_text(&open.embedded.scene()?.to_string())
    })
}

/// Gives what the game shows the player alone, such as its funds, as JSON. It may be `null`.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_player_status(
    handle: PhalanxMatch,
    buffer: OutArray<c_char>,
    capacity: Count,
    count: Out<usize>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let answer = Answer::check(buffer, capacity, count)?;
        answer.give_text(&open.embedded.player_status()?.to_string())
    })
}

/// Gives an entity's component as JSON, or `null` if it has none. The fog does not hide it.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_component(
    handle: PhalanxMatch,
    id: u64,
    name: Text,
    buffer: OutArray<c_char>,
    capacity: Count,
    count: Out<usize>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let answer = Answer::check(buffer, capacity, count)?;
        let component = open.embedded.component(id, &name.read("name")?)?;
        answer.give_text(&component.to_string())
    })
}

/// Gives one number of a component for each of some entities, such as the health for their bars. `field` is
/// "" if the component is a number itself. `numbers` has `id_count` elements too, and gets NaN where an
/// entity lacks the component.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_numbers(
    handle: PhalanxMatch,
    name: Text,
    field: Text,
    ids: Ids,
    id_count: Count,
    numbers: OutArray<f64>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let name = name.read("name")?;
        let field = field.read("field")?;
        let ids = ids.read("ids", id_count)?;
        let numbers = numbers.check("numbers", id_count)?;
        numbers.fill(open.embedded.numbers(&ids, &name, &field)?);
        Ok(())
    })
}

/// Gives one of the world's resources, as JSON. The fog does not hide it.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_resource(
    handle: PhalanxMatch,
    name: Text,
    buffer: OutArray<c_char>,
    capacity: Count,
    count: Out<usize>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let answer = Answer::check(buffer, capacity, count)?;
        let resource = open.embedded.resource(&name.read("name")?)?;
        answer.give_text(&resource.to_string())
    })
}

fn not_loaded() -> Failure {
    PhalanxCode::ErrorNotNow.because("the world has not been loaded yet")
}
