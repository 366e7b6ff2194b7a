//! What a match can be told. The next poll carries it out.

use phalanx_embed::phalanx::protocol::{Audience, Line, Name, Request};

use crate::failure::{PhalanxCode, Result};
use crate::handles::with_match;
use crate::pointers::{Count, Ids, Out, Text};
use crate::types::PhalanxMatch;

/// Gives an order by its name, such as "Move", with its fields as a JSON object, such as {"to": [64, 48]}.
/// An `order_applied` or an `order_refused` event follows, with the `number` that is stored here.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_order(
    handle: PhalanxMatch,
    name: Text,
    units: Ids,
    unit_count: Count,
    fields: Text,
    number: Out<u32>,
) -> PhalanxCode {
    with_match(handle, |open| {
        let name = name.read("name")?;
        let units = units.read("units", unit_count)?;
        let fields = fields.read("fields")?;
        let number = number.check("number")?;
        number.set(open.embedded.order(&name, &units, &fields)?);
        Ok(())
    })
}

/// In a lobby, says whether the player is ready: it is unless `is_ready` is 0. A `denied` event may follow
/// any request: this one, and those from phalanx_set_team to phalanx_resign.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_set_ready(handle: PhalanxMatch, is_ready: u8) -> PhalanxCode {
    request(handle, || Ok(Request::Ready(is_ready != 0)))
}

/// In a lobby, asks to join a team.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_set_team(handle: PhalanxMatch, team: u16) -> PhalanxCode {
    request(handle, || Ok(Request::Team(team)))
}

/// In a lobby, changes the player's name.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_set_name(handle: PhalanxMatch, name: Text) -> PhalanxCode {
    request(handle, || {
        let name = Name::new(&name.read("name")?);
        let name =
            name.map_err(|it| PhalanxCode::ErrorArgument.because(format!("`name`: {it}")))?;
        Ok(Request::Name(name))
    })
}

/// Says a line to everyone if `to_team` is 0, and otherwise to the player's team.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_chat(handle: PhalanxMatch, line: Text, to_team: u8) -> PhalanxCode {
    request(handle, || {
        let line = Line::new(&line.read("line")?);
        let line =
            line.map_err(|it| PhalanxCode::ErrorArgument.because(format!("`line`: {it}")))?;
        let audience = match to_team {
            0 => Audience::All,
            _ => Audience::Team,
        };
        Ok(Request::Chat(audience, line))
    })
}

/// Pauses a match or a replay. On a server, that costs the player's budget of pauses.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_pause(handle: PhalanxMatch) -> PhalanxCode {
    request(handle, || Ok(Request::Pause))
}

/// Ends the player's own pause.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_resume(handle: PhalanxMatch) -> PhalanxCode {
    request(handle, || Ok(Request::Resume))
}

/// Gives up. The player may stay and watch.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_resign(handle: PhalanxMatch) -> PhalanxCode {
    request(handle, || Ok(Request::Resign))
}

/// Sets how fast a local match or a replay plays, from 0 to 1000, with 1 as real time.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_set_speed(handle: PhalanxMatch, speed: f64) -> PhalanxCode {
    with_match(handle, |open| Ok(open.embedded.set_speed(speed)?))
}

/// Saves a local match while it goes on. A `saved` or a `save_failed` event follows.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_save(handle: PhalanxMatch, path: Text) -> PhalanxCode {
    with_match(handle, |open| {
        let path = path.read("path")?;
        Ok(open.embedded.save(path.as_ref())?)
    })
}

/// Moves a replay to a tick, or to the nearest that it has. A `loaded` event follows.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_seek(handle: PhalanxMatch, tick: u32) -> PhalanxCode {
    with_match(handle, |open| Ok(open.embedded.seek(tick)?))
}

fn request(handle: PhalanxMatch, make: impl FnOnce() -> Result<Request>) -> PhalanxCode {
    with_match(handle, |open| Ok(open.embedded.request(make()?)?))
}
