//! What an operator does to a match or to the server.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use phalanx_protocol::MatchId;
use serde::Deserialize;

use super::Office;
use super::limits::COMMAND_BYTES;
use super::problem::{Code, Problem};
use super::request::{self, AtSeat, InMatch};
use crate::{Command, CommandError, ControlError};

type Done = Result<StatusCode, Problem>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Seating {
    bot: String,
}

pub(super) async fn start(State(office): State<Arc<Office>>, InMatch(id): InMatch) -> Done {
    give(office, id, Command::Start).await
}

pub(super) async fn pause(State(office): State<Arc<Office>>, InMatch(id): InMatch) -> Done {
    give(office, id, Command::Pause).await
}

pub(super) async fn resume(State(office): State<Arc<Office>>, InMatch(id): InMatch) -> Done {
    give(office, id, Command::Resume).await
}

pub(super) async fn end(State(office): State<Arc<Office>>, InMatch(id): InMatch) -> Done {
    give(office, id, Command::End).await
}

pub(super) async fn kick(
    State(office): State<Arc<Office>>,
    InMatch(id): InMatch,
    AtSeat(player): AtSeat,
) -> Done {
    give(office, id, Command::Kick(player)).await
}

pub(super) async fn kick_spectators(
    State(office): State<Arc<Office>>,
    InMatch(id): InMatch,
) -> Done {
    give(office, id, Command::KickSpectators).await
}

pub(super) async fn seat_bot(
    State(office): State<Arc<Office>>,
    InMatch(id): InMatch,
    AtSeat(player): AtSeat,
    body: Body,
) -> Done {
    let bytes = request::body(body, COMMAND_BYTES, office.settings.timeout).await?;
    let Seating { bot } = request::json(&bytes)?;
    give(office, id, Command::Bot(player, bot)).await
}

pub(super) async fn drain(State(office): State<Arc<Office>>) -> Done {
    let work = office.work(|office| {
        office.host.drain();
        Ok(StatusCode::NO_CONTENT)
    });
    work.await
}

async fn give(office: Arc<Office>, id: MatchId, command: Command) -> Done {
    let work = office.work(move |office| {
        office.host.command(id, command.clone()).map_err(refusal)?;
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
