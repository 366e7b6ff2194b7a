//! Reports what happens around the simulation: refused orders, seats, phases and chat.

use phalanx_protocol::{
    Audience, Chat, Denial, Name, Occupant, Phase, PlayerPulse, Receipt, Refusal, SeatView, Token,
};
use phalanx_sim::{PlayerId, Tick};
use serde_json::{Value, json};

use crate::bots::OrderCounts;
use crate::cli::{Console, Failure, Fields};

/// So many refusals are all reported. Later ones are, if a second has passed since the last report.
const REPORTED_IN_FULL: u64 = 20;

/// Counts the receipts for a seat's orders, and reports refusals without flooding.
#[derive(Default)]
pub(super) struct Receipts {
    pub(super) counts: OrderCounts,
    /// The tick from which the next refusal is reported, beyond the first few.
    next_report: Tick,
}

impl Receipts {
    /// Counts a receipt that has come at `tick`, and reports it if it is a refusal.
    pub(super) fn add(
        &mut self,
        console: &Console,
        tick: Tick,
        tick_rate: u16,
        receipt: &Receipt,
    ) -> Result<(), Failure> {
        if receipt.outcome == Err(Refusal::Undone) {
            // It takes back an earlier receipt.
            self.counts.applied = self.counts.applied.saturating_sub(1);
        }
        self.counts.add(receipt);
        let Err(reason) = &receipt.outcome else {
            return Ok(());
        };
        let sequence = receipt.sequence;
        let so_far = self.counts.refused;
        if so_far > REPORTED_IN_FULL && tick < self.next_report {
            tracing::debug!(tick = tick.0, sequence, %reason, "an order was refused");
            return Ok(());
        }
        self.next_report = tick.after(tick_rate.into());
        tracing::info!(tick = tick.0, sequence, so_far, %reason, "an order was refused");
        let fields = json!({
            "tick": tick,
            "sequence": sequence,
            "reason": reason.to_string(),
            "refused_orders": so_far,
        });
        console.report_json("order_refused", fields)
    }
}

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
    console.report("seats", json!({ "seats": fields }), lines.join("\n"))
}

fn seat_fields(seat: &SeatView) -> Value {
    json!({
        "player": seat.player,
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
    let who = who(Some(seat.player), &seat.name);
    format!("{who}, team {}: {state}", seat.team)
}

/// Names a speaker. The seat comes first and the name is quoted, so that no name can pass for another speaker.
fn who(player: Option<PlayerId>, name: &Name) -> String {
    let role = player.map_or("Spectator".to_owned(), |id| format!("Player {id}"));
    match name.as_str() {
        "" => role,
        name => format!("{role} {name:?}"),
    }
}

/// Reports how the seats' clients stand.
pub(super) fn players(console: &Console, players: &[PlayerPulse]) -> Result<(), Failure> {
    let fields = players.iter().map(|status| {
        json!({
            "player": status.player,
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
        let mode = status.mode.name();
        format!("player {} ({mode}) {state}", status.player)
    });
    let text = match words.collect::<Vec<_>>().join(", ") {
        nobody if nobody.is_empty() => "No player has a client".to_owned(),
        words => format!("Clients: {words}"),
    };
    let fields = json!({ "players": fields.collect::<Vec<_>>() });
    console.report("players", fields, text)
}

/// Reports the seat's own invite, in the form of the invite or link that was `used`. Both end in
/// their secret.
pub(super) fn seat_invite(console: &Console, used: &str, token: Token) -> Result<(), Failure> {
    let (start, _) = used.trim().rsplit_once('/').unwrap_or_default();
    let invite = format!("{start}/{:032x}", u128::from_be_bytes(token.secret.0));
    let text = format_args!("To come back to this seat: phalanx join {invite}");
    console.report("seat_invite", json!({ "invite": invite }), text)
}

pub(super) fn phase(console: &Console, phase: Phase) -> Result<(), Failure> {
    let mut fields = Fields::of(json!({ "phase": phase.name() }));
    if let Phase::Paused(by) = phase {
        fields = fields.and(json!({ "player": by }));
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
    let fields = json!({
        "tick": chat.tick,
        "player": chat.player,
        "name": chat.name.as_str(),
        "audience": audience,
        "text": chat.line.as_str(),
    });
    let speaker = who(chat.player, &chat.name);
    let text = format_args!("[{audience}] {speaker}: {}", chat.line);
    console.report("chat", fields, text)
}

pub(super) fn denial(console: &Console, denial: &Denial) -> Result<(), Failure> {
    let fields = json!({ "denial": denial.name(), "reason": denial.to_string() });
    console.report("denied", fields, format_args!("Denied: {denial}"))
}
