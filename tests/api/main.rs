//! Runs a server as its operator does: by settings, the API, the webhook and `phalanx match`.

mod certificates;
mod command;
mod creating;
#[cfg(unix)]
mod descriptors;
mod fleet;
mod guards;
mod health;
mod maps;
mod openapi;
#[cfg(unix)]
mod output;
mod plain_http;
mod receiver;
mod scripts;
mod server;
mod settings;
mod sidecar;
mod steering;
mod thin_only;
mod uploads;
mod webhook;

/// Two seats and a few units.
const SMALL: &str = r#"(
    map: Open(width: 32, height: 32),
    players: 2,
    kinds: { "runner": (radius: 0.4, speed: 6) },
    spawns: [
        (player: 0, kind: "runner", count: 3, at: (2.5, 2.5)),
        (player: 1, kind: "runner", count: 3, at: (6.5, 2.5)),
    ],
)"#;

const MAP: &str =
    "type octile\nheight 4\nwidth 9\nmap\n.........\n....@....\n.........\n.........\n";

/// [`SMALL`] on the map file at `path`.
fn on_map_file(path: impl std::fmt::Debug) -> String {
    let file = format!("File(path: {path:?})");
    SMALL.replace("Open(width: 32, height: 32)", &file)
}
