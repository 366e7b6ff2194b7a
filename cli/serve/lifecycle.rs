//! Keeps a server up, until a signal, its fleet or the end of its own match stops it.

use std::time::{Duration, Instant};

use phalanx_server::{Command, Host};

use crate::cli::hosting::Hosting;
use crate::cli::interrupt::{Interrupt, Signal};
use crate::cli::settings::{Fleet, OnTerm, ServerSettings};

/// How long after the end a server that is about to exit waits for its clients, unless the operator
/// has chosen a time.
const EXIT_GRACE: Duration = Duration::from_secs(5);

/// A wait after Ctrl-C that is longer than this is explained.
const NOTICE_TIME: Duration = Duration::from_millis(500);

/// How long a server that is about to exit waits for the clients of its own match.
pub(super) fn exit_grace(settings: &ServerSettings) -> Duration {
    match settings.is_given("match.end_grace") {
        true => settings.defaults.end_grace,
        false => EXIT_GRACE,
    }
}

/// What the server waits for before it suspends the matches that are left.
#[derive(Clone, Copy, PartialEq)]
enum ServeState {
    Serving,
    /// It waits for the clients of the server's own match, which was ended at this moment.
    Ending(Instant),
    /// It waits for the close of its own match, which waits for its clients no longer.
    Closing,
    /// Since this moment it waits for the close of every match and the delivery of its result.
    Draining(Instant),
}

/// Returns when whatever still runs is to be suspended.
pub(super) fn run(
    hosting: &mut Hosting,
    interrupt: &Interrupt,
    settings: &ServerSettings,
    fleet: &Fleet,
    once: bool,
) {
    let exit_grace = exit_grace(settings);
    let mut state = ServeState::Serving;
    let mut was_signalled = false;
    let mut is_explained = false;
    loop {
        let had_stopped = hosting.has_stopped();
        hosting.poll();
        let has_stopped = hosting.has_stopped();
        let signal = interrupt.next();
        match (signal, state) {
            // Nothing hurries a server that retires, so the drain's time is all for its results.
            (None, ServeState::Serving) if fleet.has_retired() => {
                state = ServeState::Draining(Instant::now());
            }
            (None, ServeState::Ending(since)) if !has_stopped => {
                if !is_explained && since.elapsed() >= NOTICE_TIME {
                    let most = humantime::format_duration(exit_grace);
                    tracing::info!(
                        "waiting up to {most} for the clients to take the end; Ctrl-C stops at once"
                    );
                    is_explained = true;
                } else if since.elapsed() >= exit_grace {
                    hosting.command(Command::Close);
                    state = ServeState::Closing;
                }
            }
            (None, _) => {}
            (Some(_), _) if was_signalled => return,
            (Some(Signal::CtrlC), _) if hosting.command(Command::End) => {
                state = ServeState::Ending(Instant::now())
            }
            (Some(Signal::Term), _) if settings.on_term == OnTerm::Drain => {
                hosting.host.drain();
                let matches = hosting.host.active();
                tracing::info!(matches, "draining; a second signal suspends the matches");
                state = ServeState::Draining(Instant::now());
            }
            (Some(_), _) => return,
        }
        was_signalled |= signal.is_some();
        let is_done = match state {
            ServeState::Serving => once && has_stopped,
            ServeState::Ending(_) | ServeState::Closing => has_stopped,
            ServeState::Draining(since) => {
                is_drained(&hosting.host) || since.elapsed() >= settings.drain_time
            }
        };
        if is_done {
            return;
        }
        if has_stopped && !had_stopped && state == ServeState::Serving {
            tracing::info!("the server stays up until Ctrl-C; with --once it would exit now");
        }
    }
}

/// A match owes its result before it stops being active, so none slips between the two looks.
fn is_drained(host: &Host) -> bool {
    host.active() == 0 && (!host.settings().delivers_results || host.undelivered().is_empty())
}
