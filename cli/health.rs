//! `phalanx health`: asks a running server whether it works, for images without an HTTP client.

use clap::Args;
use phalanx_server::api::types::Health;
use serde_json::json;

use crate::cli::matches::probe;
use crate::cli::settings::AccessOptions;
use crate::cli::{Context, Failure};

#[derive(Args)]
pub(crate) struct Arguments {
    /// Also fail while it takes no new matches
    #[arg(long)]
    ready: bool,
    #[command(flatten)]
    access: AccessOptions,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let console = &context.console;
    let health = match probe(&arguments.access) {
        Err(failure @ Failure::Api(_)) => {
            return console.finish(json!(Health::default()), "No answer", Err(failure));
        }
        other => other?,
    };
    let text = match health {
        Health { alive: false, .. } => "Failing",
        Health { ready: false, .. } => "Alive, and not ready",
        _ => "Alive and ready",
    };
    let outcome = match health.alive && (health.ready || !arguments.ready) {
        true => Ok(()),
        false => Err(Failure::Finding(health.reason.clone().unwrap_or_default())),
    };
    console.finish(json!(health), text, outcome)
}
