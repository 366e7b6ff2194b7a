//! Reads the spawns that a map holds: its objects whose class names a kind.

use phalanx_sim::limits::NAME_BYTES;
use phalanx_sim::setup::{Setup, Spawn};
use phalanx_sim::{KindId, PlayerId};

use crate::error::Result;
use crate::maps::Marker;

/// A marker's spawn and its group, unless it is no spawn.
pub(super) fn spawn(marker: &Marker, setup: &Setup) -> Result<Option<(Spawn, Option<String>)>> {
    let mut kinds = (0..).map(KindId).zip(&setup.kinds);
    let mut in_any_case = || kinds.find(|(_, kind)| kind.name.eq_ignore_ascii_case(&marker.class));
    let kind = setup.kind_named(&marker.class);
    let Some(kind) = kind.or_else(|| Some(in_any_case()?.0)) else {
        return Ok(None);
    };
    let count = marker.read("count", "a whole number")?.unwrap_or(1);
    let mut spawn = Spawn::new(owner(marker, setup.players)?, kind, count, marker.at);
    spawn.spread = marker.read("spread", "a number")?;
    spawn.facing = marker.facing()?;
    let group = marker.text("group");
    if group.is_some_and(|name| name.len() > NAME_BYTES) {
        return Err(marker.expected("group", format_args!("at most {NAME_BYTES} bytes long")));
    }
    Ok(Some((spawn, group.map(str::to_owned))))
}

fn owner(marker: &Marker, players: u16) -> Result<PlayerId> {
    let text = marker.text("player").unwrap_or("0");
    match text.parse() {
        Ok(player) if player < players => Ok(PlayerId(player)),
        _ if text.eq_ignore_ascii_case("Neutral") => Ok(PlayerId::NEUTRAL),
        _ => {
            let last = players - 1;
            let expected = format_args!("`Neutral` or from 0 to {last}, as `players` is {players}");
            Err(marker.expected("player", expected))
        }
    }
}
