//! The handlers that steer a match or the server.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;

use super::ApiState;
use super::limits::COMMAND_BYTES;
use super::problem::{Code, Problem};
use super::request::{self, MatchRef, SeatInPath};
use super::types::SeatBot;
use crate::{Command, CommandError, ControlError};

/// The outcome of a command, whose success has no body.
type Done = Result<StatusCode, Problem>;

pub(super) async fn kick(target: MatchRef, SeatInPath(player): SeatInPath) -> Done {
    execute(target, Command::Kick(player)).await
}

pub(super) async fn seat_bot(target: MatchRef, SeatInPath(player): SeatInPath, body: Body) -> Done {
    let bytes = request::body(body, COMMAND_BYTES, target.state.settings.timeout).await?;
    let SeatBot { bot } = request::json(&bytes)?;
    execute(target, Command::Bot(player, bot)).await
}

pub(super) async fn drain(State(state): State<Arc<ApiState>>) -> Done {
    let work = state.run_blocking(|state| {
        state.host.drain();
        Ok(StatusCode::NO_CONTENT)
    });
    work.await
}

/// Has a match carry out `command`, and waits until that is on the disk.
pub(super) async fn execute(MatchRef { state, id }: MatchRef, command: Command) -> Done {
    let work = state.run_blocking(move |state| {
        state.host.command(id, command.clone()).map_err(refusal)?;
        tracing::info!(%id, ?command, "carried out the operator's command");
        Ok(StatusCode::NO_CONTENT)
    });
    work.await
}

fn refusal(error: ControlError) -> Problem {
    let code = match &error {
        ControlError::NoMatch => return Problem::no_such_match(),
        ControlError::Refused(CommandError::NoSuchSeat(_)) => Code::NoSuchSeat,
        ControlError::Refused(CommandError::NoSuchBot(_)) => Code::BadSettings,
        ControlError::Refused(CommandError::SeatTaken(_)) => Code::SeatTaken,
        ControlError::Refused(_) | ControlError::NotLive(_) => Code::NotNow,
        ControlError::NoAnswer => Code::NoAnswer,
        ControlError::Storage(_) => Code::Storage,
    };
    Problem::new(code, error)
}
