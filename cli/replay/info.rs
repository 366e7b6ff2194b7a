//! `phalanx replay info`: describes a replay of any game, without simulating it.

use std::path::PathBuf;

use clap::Args;
use phalanx_protocol::replay::{FORMAT_VERSION, Header, Reader, Record, ReplayError};
use phalanx_protocol::{End, Entry};
use phalanx_sim::RULES_VERSION;
use phalanx_sim::setup::Setup;
use serde_json::json;

use super::Source;
use crate::Context;
use crate::console::Fields;
use crate::failure::Failure;
use crate::progress::Progress;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The replay
    file: PathBuf,
}

/// What the records after the header add up to.
#[derive(Default)]
struct Tally {
    orders: usize,
    end: Option<End>,
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let path = arguments.file.as_path();
    let (mut reader, setup) = super::open(path, |source| {
        let reader = Reader::open(source)?;
        let setup = unpack(reader.header())?;
        Ok((reader, setup))
    })?;
    let mut tally = Tally::default();
    let progress = Progress::new(&context.console, "reading", super::length(path));
    let outcome = count(&mut reader, &mut tally, progress).map_err(super::wrong(path));

    let (rules, ticks) = (&reader.header().rules, reader.tick().0);
    let bytes = super::length(path).unwrap_or(reader.position());
    let mut fields = Fields::of(json!({
        "ticks": ticks,
        "hash": tally.end.as_ref().map(|end| end.hash.to_string()),
        "complete": tally.end.is_some(),
        "orders": tally.orders,
        "bytes": bytes,
        "format_version": FORMAT_VERSION,
        "game": rules.game,
        "game_version": rules.game_version,
        "rules_version": rules.rules_version,
    }))
    .and_end(tally.end.as_ref());
    let mut lines = vec![
        format!("File    {bytes} bytes, format version {FORMAT_VERSION}"),
        format!("Rules   {rules}"),
    ];
    if let Some(setup) = &setup {
        fields = fields.and(setup_fields(setup));
        lines.push(setup_line(setup));
    }
    lines.push(format!(
        "Length  ticks {ticks}, orders from players {}",
        tally.orders
    ));
    lines.push(match tally.end {
        Some(end) => format!("End     hash {}; {}", end.hash, end.reason),
        None if outcome.is_ok() => {
            "End     missing: the match was cut short, or still runs".to_owned()
        }
        None => "End     not reached".to_owned(),
    });
    context.console.finish(fields, lines.join("\n"), outcome)
}

/// Under other rules a setup may have another encoding, so it is left packed.
fn unpack(header: &Header) -> Result<Option<Setup>, ReplayError> {
    let readable = header.rules.rules_version == RULES_VERSION;
    readable
        .then(|| header.setup.unpack().map_err(ReplayError::Unpack))
        .transpose()
}

fn count(
    reader: &mut Reader<Source>,
    tally: &mut Tally,
    mut progress: Progress,
) -> Result<(), ReplayError> {
    while let Some(record) = reader.next_record()? {
        match record {
            Record::Turn(turn) => {
                let is_order = |entry: &&Entry| matches!(entry, Entry::Order { .. });
                tally.orders += turn.entries.iter().filter(is_order).count();
            }
            Record::End(end) => tally.end = Some(end),
            _ => {}
        }
        progress.show(reader.position(), || format!("tick {}", reader.tick()));
    }
    Ok(())
}

fn spawned(setup: &Setup) -> u64 {
    setup
        .spawns
        .iter()
        .map(|spawn| u64::from(spawn.count))
        .sum()
}

fn setup_fields(setup: &Setup) -> serde_json::Value {
    json!({
        "players": setup.players,
        "seed": setup.seed,
        "tick_rate": setup.tick_rate,
        "map_width": setup.map.width(),
        "map_height": setup.map.height(),
        "spawned": spawned(setup),
    })
}

fn setup_line(setup: &Setup) -> String {
    format!(
        "Setup   players {}, units {}, map {} x {} tiles, seed {}, tick rate {}",
        setup.players,
        spawned(setup),
        setup.map.width(),
        setup.map.height(),
        setup.seed,
        setup.tick_rate,
    )
}
