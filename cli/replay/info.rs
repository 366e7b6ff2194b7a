//! `phalanx replay info`: describes a replay of any game, without simulating it.

mod totals;

use std::path::Path;
use std::time::Duration;

use phalanx_protocol::Rules;
use phalanx_replay::{FORMAT_VERSION, ReplayFile, SetupSummary};
use phalanx_sim::schema::GameSchema;
use phalanx_sim::{PlayerId, Tick};
use serde_json::{Value, json};

use self::totals::{Player, Totals};
use crate::cli::{Context, Failure, Fields, Progress};

/// A part of the description, as JSON fields and as lines of text.
type Part = (Value, Vec<String>);

pub(super) fn execute(context: &Context, path: &Path) -> Result<(), Failure> {
    let file = ReplayFile::open(path)?;
    let mut reader = file.reader()?;
    let header = file.header();
    let era = file.first_era()?;
    let engine = era.engine(&context.game);
    let engine = engine.map_err(|cause| file.error(cause))?;
    let setup = engine.map(|engine| engine.summary());

    let mut totals = Totals::new(&reader, &context.game);
    let progress = Progress::new(&context.console, "reading", Some(file.bytes()));
    let outcome = totals
        .read(&mut reader, progress)
        .map_err(|cause| file.error(cause).into());
    let parts = [
        Some(length(&totals, setup.as_ref(), outcome.is_ok())),
        Some(versions(&header.rules)),
        era.schema.as_ref().and_then(scripts),
        (!totals.upgrades.is_empty()).then(|| upgrades(&totals.upgrades)),
        setup.as_ref().map(setup_part),
        Some(players(&totals, setup.as_ref())),
        Some(orders(&totals)),
        Some(sizes(&totals, file.bytes())),
        Some(chat(&totals)),
    ];
    let mut fields = Fields::default();
    let mut lines = Vec::new();
    for (more_fields, more_lines) in parts.into_iter().flatten() {
        fields = fields.and(more_fields);
        lines.extend(more_lines);
    }
    let fields = fields.and_end(totals.end.as_ref());
    context.console.finish(fields, lines.join("\n"), outcome)
}

/// Puts `heading` before the first line, and aligns the others with it.
fn under(heading: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let headings = [heading].into_iter().chain(std::iter::repeat(""));
    let align = |(heading, line)| format!("{heading:9}{line}");
    headings.zip(lines).map(align).collect()
}

fn length(totals: &Totals, setup: Option<&SetupSummary>, is_sound: bool) -> Part {
    let start = totals.start.0;
    let last = totals.last.0;
    let seconds = setup.and_then(|setup| (last - start).checked_div(setup.tick_rate.into()));
    let fields = json!({
        "ticks": last,
        "hash": totals.end.as_ref().map(|end| end.hash),
        "complete": totals.end.is_some(),
        "start": start,
        "seconds": seconds,
        "keyframes": totals.keyframes,
    });
    let duration = seconds.map(|it| humantime::format_duration(Duration::from_secs(it.into())));
    let time = duration.map_or(String::new(), |duration| format!(" ({duration})"));
    let end = match &totals.end {
        Some(end) => format!("{}; hash {}", end.reason, end.hash),
        None if is_sound => "missing: the match was cut short, or still runs".to_owned(),
        None => "not reached".to_owned(),
    };
    let keyframes = totals.keyframes;
    let length = format!("ticks {start} to {last}{time}, keyframes {keyframes}");
    let lines = [under("Length", [length]), under("End", [end])].concat();
    (fields, lines)
}

fn versions(rules: &Rules) -> Part {
    let fields = json!({
        "format_version": FORMAT_VERSION,
        "game": rules.game,
        "game_version": rules.game_version,
        "rules_version": rules.rules_version,
    });
    let line = format!("{rules}, format version {FORMAT_VERSION}");
    (fields, under("Versions", [line]))
}

/// The game in Lua that the match has begun with, if any.
fn scripts(schema: &GameSchema) -> Option<Part> {
    schema.host_version()?;
    let game = schema.game();
    let version = schema.game_version();
    let fields = json!({ "scripts": { "game": game, "game_version": version } });
    let line = format!("game {game:?} version {version}");
    Some((fields, under("Scripts", [line])))
}

fn upgrades(upgrades: &[(Tick, Rules)]) -> Part {
    let describe = |(tick, rules): &(Tick, Rules)| {
        let fields = json!({
            "tick": tick,
            "game_version": rules.game_version,
            "rules_version": rules.rules_version,
        });
        (fields, format!("at tick {tick} to {rules}"))
    };
    let (upgrades, lines): (Vec<_>, Vec<_>) = upgrades.iter().map(describe).unzip();
    (json!({ "upgrades": upgrades }), under("Upgraded", lines))
}

fn setup_part(setup: &SetupSummary) -> Part {
    let spawned = setup.spawned;
    let width = setup.map_width;
    let height = setup.map_height;
    let players = setup.players;
    let seed = setup.seed;
    let rate = setup.tick_rate;
    let fields = json!({
        "players": players,
        "seed": seed,
        "tick_rate": rate,
        "map_width": width,
        "map_height": height,
        "spawned": spawned,
    });
    let line =
        format!("units {spawned}, map {width} x {height} tiles, seed {seed}, tick rate {rate}");
    (fields, under("Setup", [line]))
}

fn players(totals: &Totals, setup: Option<&SetupSummary>) -> Part {
    let seats = setup.map_or(0, |setup| setup.players.min(phalanx_sim::limits::PLAYERS));
    let mut known = totals.players.clone();
    for seat in 0..seats {
        known.entry(PlayerId(seat)).or_default();
    }
    let describe = |(player, counts): (PlayerId, Player)| {
        let seat = counts.seat.as_ref();
        let orders = counts.orders;
        let fields = json!({
            "player": player,
            "name": seat.map(|seat| seat.name.as_str()),
            "team": seat.map(|seat| seat.team),
            "occupant": seat.map(|seat| seat.occupant.name()),
            "orders": orders,
            "forfeited": counts.forfeited,
        });
        let mut line = format!("{player}: ");
        if let Some(seat) = seat {
            let occupant = seat.occupant.name();
            line += &format!("{} ({occupant}), team {}, ", seat.name, seat.team);
        }
        line += &format!("orders {orders}");
        if let Some(tick) = counts.forfeited {
            line += &format!(", forfeited at tick {tick}");
        }
        (fields, line)
    };
    let (seats, lines): (Vec<_>, Vec<_>) = known.into_iter().map(describe).unzip();
    (json!({ "seats": seats }), under("Players", lines))
}

fn orders(totals: &Totals) -> Part {
    let total: u64 = totals.players.values().map(|player| player.orders).sum();
    let by_name = totals.orders.iter();
    let line = String::from_iter(by_name.map(|(name, count)| format!(", {name} {count}")));
    let fields = json!({ "orders": total, "orders_by_name": totals.orders });
    (fields, under("Orders", [format!("{total} in all{line}")]))
}

fn sizes(totals: &Totals, bytes: u64) -> Part {
    let counted = totals.header_bytes + totals.turn_bytes + totals.keyframe_bytes;
    let parts = [
        ("header", totals.header_bytes),
        ("turns", totals.turn_bytes),
        ("keyframes", totals.keyframe_bytes),
        ("other", bytes.saturating_sub(counted)),
    ];
    let words = parts.map(|(name, bytes)| format!("{name} {bytes}"));
    let line = format!("{bytes} bytes: {}", words.join(", "));
    let fields = json!({ "bytes": bytes, "bytes_by_part": Value::from_iter(parts) });
    (fields, under("Size", [line]))
}

fn chat(totals: &Totals) -> Part {
    let lines = totals.chat.iter().map(|chat| {
        let tick = chat.tick.0;
        let name = chat.name.as_str();
        let line = chat.line.as_str();
        let fields = json!({ "tick": tick, "player": chat.player, "name": name, "line": line });
        (fields, format!("tick {tick}, {name}: {line}"))
    });
    let (chat, lines): (Vec<_>, Vec<_>) = lines.unzip();
    (json!({ "chat": chat }), under("Chat", lines))
}
