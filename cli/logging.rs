//! Sends `tracing`'s logs to standard error, as text or JSON, at the level that `RUST_LOG` sets.

use std::env;
use std::io::{self, IsTerminal, Write};

use clap::ValueEnum;
use indicatif::MultiProgress;
use tracing_subscriber::EnvFilter;

use crate::cli::progress::without_bars;

/// The filter without `RUST_LOG`. It lets a game's own crate log too. A target matches by its start.
const DEFAULT_FILTER: &str = "info,quinn=warn";

/// This filter holds at any level, since the HTTP client and the WebSocket trace whole URLs and messages.
const SECRET_FILTER: &str = "ureq=off,tungstenite=off,tokio_tungstenite=off";

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

pub(crate) fn install(format: LogFormat, bars: &MultiProgress) {
    let directives = env::var(EnvFilter::DEFAULT_ENV)
        .ok()
        .filter(|text| !text.is_empty());
    let directives = directives.as_deref().unwrap_or(DEFAULT_FILTER);
    let bars = bars.clone();
    let logger = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("{directives},{SECRET_FILTER}")))
        .with_writer(move || AboveBars(bars.clone()))
        .log_internal_errors(false);
    // This fails if a game's binary has installed a logger of its own, which then stays.
    let _ = match format {
        LogFormat::Text => logger
            .with_ansi(wants_colour())
            .with_target(false)
            .try_init(),
        LogFormat::Json => logger.json().flatten_event(true).try_init(),
    };
}

fn wants_colour() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    // Unlike Windows Terminal, the old console prints the escapes as they are.
    let obeys_escapes = !cfg!(windows) || is_set("WT_SESSION");
    io::stderr().is_terminal() && obeys_escapes && !is_set("NO_COLOR")
}

/// Standard error, with the progress bars out of the way while a line is written.
struct AboveBars(MultiProgress);

impl Write for AboveBars {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        without_bars(&self.0, || io::stderr().write_all(line))?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
