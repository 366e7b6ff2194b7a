//! Logs what happens in matches. The match's id comes with the span of its thread.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use phalanx_lockstep::rate_limiter::WeightedRateLimiter;
use phalanx_server::Event;

use crate::cli::console::describe_role;

/// What comes on every tick of an overload, or at a stranger's will, is logged only this often.
const REPEATS_EVERY: Duration = Duration::from_secs(5);

/// The log of all matches' events, with a limiter for each kind that may come in floods.
#[derive(Default)]
pub(super) struct Log {
    late: LogLimiter,
    turned_away: LogLimiter,
    spectator_joined: LogLimiter,
    spectator_left: LogLimiter,
}

/// Lets one event of a kind through at a time.
#[derive(Default)]
struct LogLimiter(Mutex<WeightedRateLimiter>);

impl LogLimiter {
    fn is_due(&self) -> bool {
        self.0
            .try_lock()
            .is_ok_and(|mut limiter| limiter.try_pay(Instant::now(), REPEATS_EVERY, REPEATS_EVERY))
    }
}

impl Log {
    pub(super) fn write(&self, event: &Event) {
        match event {
            Event::Joined { player: None, .. } if !self.spectator_joined.is_due() => {
                tracing::debug!("a spectator joined");
            }
            Event::Left {
                player: None,
                dismissal,
            } if !self.spectator_left.is_due() => {
                let reason = dismissal.as_ref().map(|reason| reason.name());
                tracing::debug!(reason, "a spectator left");
            }
            Event::Joined { player, again } => {
                let verb = if *again { "returned" } else { "joined" };
                tracing::info!("{} {verb}", describe_role(*player));
            }
            Event::TurnedAway(reason) if self.turned_away.is_due() => {
                tracing::info!(%reason, "turned a client away");
            }
            Event::TurnedAway(reason) => tracing::debug!(%reason, "turned a client away"),
            Event::Left { player, dismissal } => match dismissal {
                Some(reason) => tracing::info!(%reason, "sent {} away", describe_role(*player)),
                None => tracing::info!("{} left", describe_role(*player)),
            },
            Event::Started => tracing::info!("the match started"),
            Event::Phase(phase) => tracing::debug!(phase = phase.name(), "a new phase"),
            Event::Late { tick, by } if self.late.is_due() => {
                let tick = tick.0;
                tracing::warn!(tick, ?by, "the server is overloaded; the match slows down");
            }
            Event::OrderRefused { player, reason } => {
                tracing::debug!(player = player.0, %reason, "refused an order");
            }
            Event::Denied(reason) => tracing::debug!(%reason, "denied a request"),
            Event::Forfeited(player) => tracing::info!("player {player} forfeited"),
            Event::Snapshot {
                player,
                tick,
                bytes,
            } => {
                let who = describe_role(*player);
                tracing::debug!(tick = tick.0, bytes, "a snapshot for {who}");
            }
            Event::Ended(end) => {
                tracing::info!(tick = end.tick.0, "the match ended: {}", end.reason);
            }
            Event::Suspended => tracing::info!("the match is suspended"),
            _ => {}
        }
    }
}
