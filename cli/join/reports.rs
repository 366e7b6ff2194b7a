//! Reports what happens around the simulation: seats, phases and chat.

use phalanx_protocol::{
    Audience, Chat, Denial, Name, Occupant, Phase, PlayerPulse, SeatView, Token,
};
use phalanx_sim::PlayerId;
use serde_json::{Value, json};

use crate::cli::console::{Console, Fields};
use crate::cli::failure::Failure;

/// Reports those of `seats` that are not as in `known`.
pub(super) fn seats(
    console: &Console,
    known: &[SeatView],
    seats: &[SeatView],
) -> Result<(), Failure> {
    let has_changed = |seat: &&SeatView| known.get(usize::from(seat.player.0)) != Some(seat);
    let changed: Vec<&SeatView> = seats.iter().filter(has_changed).collect();
    if changed.is_empty() {
        return Ok(());
    }
    let fields: Vec<Value> = changed.iter().copied().map(seat_fields).collect();
    let lines: Vec<String> = changed.into_iter().map(describe_seat).collect();
    console.report(
        "seats",
        Fields::of(json!({ "seats": fields })),
        lines.join("\n"),
    )
}

fn seat_fields(seat: &SeatView) -> Value {
    json!({
        "player": seat.player.0,
        "name": seat.name.as_str(),
        "team": seat.team,
        "occupant": seat.occupant.name(),
        "connected": seat.connected,
        "ready": seat.ready,
        "forfeited": seat.forfeited,
    })
}

fn describe_seat(seat: &SeatView) -> String {
    let state = match seat.occupant {
        _ if seat.forfeited => "out of the match",
        Occupant::Client if !seat.connected => "away",
        Occupant::Client if seat.ready => "ready",
        Occupant::Client => "here",
        other => other.name(),
    };
    format!(
        "{}, team {}: {state}",
        who(Some(seat.player), &seat.name),
        seat.team
    )
}

/// Names a speaker. The seat comes first and the name is quoted, so that no name can pass for another speaker.
fn who(player: Option<PlayerId>, name: &Name) -> String {
    let role = player.map_or("Spectator".to_owned(), |player| {
        format!("Player {}", player.0)
    });
    match name.as_str() {
        "" => role,
        name => format!("{role} {name:?}"),
    }
}

/// Reports how the seats' clients stand.
pub(super) fn players(console: &Console, players: &[PlayerPulse]) -> Result<(), Failure> {
    let fields = players.iter().map(|status| {
        json!({
            "player": status.player.0,
            "mode": status.mode.name(),
            "in_sync": status.in_sync,
            "desyncs": status.desyncs,
        })
    });
    let words = players.iter().map(|status| {
        let state = if status.in_sync {
            "in sync"
        } else {
            "out of sync"
        };
        format!("player {} ({}) {state}", status.player, status.mode.name())
    });
    let text = match words.collect::<Vec<_>>().join(", ") {
        nobody if nobody.is_empty() => "No player has a client".to_owned(),
        words => format!("Clients: {words}"),
    };
    let fields = Fields::of(json!({ "players": fields.collect::<Vec<_>>() }));
    console.report("players", fields, text)
}

/// Reports the seat's own invite, in the form of the invite or link that was `used`. Both end in
/// their secret.
pub(super) fn seat_invite(console: &Console, used: &str, token: Token) -> Result<(), Failure> {
    let (start, _) = used.trim().rsplit_once('/').unwrap_or_default();
    let invite = format!("{start}/{:032x}", u128::from_be_bytes(token.secret.0));
    let text = format_args!("To come back to this seat: phalanx join {invite}");
    console.report("seat_invite", Fields::of(json!({ "invite": invite })), text)
}

pub(super) fn phase(console: &Console, phase: Phase) -> Result<(), Failure> {
    let mut fields = Fields::of(json!({ "phase": phase.name() }));
    if let Phase::Paused(by) = phase {
        fields = fields.and(json!({ "player": by.map(|player| player.0) }));
    }
    let text = match phase {
        Phase::Lobby => "In the lobby, until every seat is taken and ready".to_owned(),
        Phase::Paused(Some(player)) => format!("Paused by player {}", player.0),
        Phase::Paused(None) => "Paused by the operator".to_owned(),
        Phase::Waiting => "The server has restarted, and waits for the players".to_owned(),
        other => format!("The match is {}", other.name()),
    };
    console.report("phase", fields, text)
}

pub(super) fn chat(console: &Console, chat: &Chat) -> Result<(), Failure> {
    let audience = match chat.audience {
        Audience::Team => "team",
        Audience::Spectators => "spectators",
        _ => "all",
    };
    let fields = Fields::of(json!({
        "tick": chat.tick.0,
        "player": chat.player.map(|player| player.0),
        "name": chat.name.as_str(),
        "audience": audience,
        "text": chat.line.as_str(),
    }));
    let speaker = who(chat.player, &chat.name);
    console.report(
        "chat",
        fields,
        format_args!("[{audience}] {speaker}: {}", chat.line),
    )
}

pub(super) fn denial(console: &Console, denial: &Denial) -> Result<(), Failure> {
    let fields = Fields::of(json!({ "denial": denial.name(), "reason": denial.to_string() }));
    console.report("denied", fields, format_args!("Denied: {denial}"))
}
