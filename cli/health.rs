//! `phalanx health`: asks a running server whether it works, for images without an HTTP client.

use clap::Args;
use serde_json::json;

use crate::cli::Context;
use crate::cli::console::Fields;
use crate::cli::failure::Failure;
use crate::cli::matches::probe;
use crate::cli::settings::AccessOptions;

#[derive(Args)]
pub(crate) struct Arguments {
    /// Also fail while it takes no new matches
    #[arg(long)]
    ready: bool,
    /// The server's API [default: the one that its data folder names]
    #[arg(
        long,
        value_name = "URL",
        env = "PHALANX_API_URL",
        hide_env_values = true
    )]
    api: Option<String>,
    #[command(flatten)]
    access: AccessOptions,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let health = match probe(arguments.api.as_deref(), &arguments.access) {
        Err(Failure::Api(failure)) => {
            let fields = Fields::of(json!({ "alive": false, "ready": false, "reason": null }));
            return context
                .console
                .finish(fields, "No answer", Err(failure.into()));
        }
        other => other?,
    };
    let text = match (health.alive, health.ready) {
        (true, true) => "Alive and ready",
        (true, false) => "Alive, and not ready",
        (false, _) => "Failing",
    };
    let outcome = match health.alive && (health.ready || !arguments.ready) {
        true => Ok(()),
        false => Err(Failure::Finding(health.reason.clone().unwrap_or_default())),
    };
    context
        .console
        .finish(Fields::of(json!(health)), text, outcome)
}
