//! `phalanx join` in every mode, by an invite and by a link.

mod flags;
mod link_benchmark;
mod links;
mod restarts;
mod seeing;
mod stepping;
mod talking;

use std::collections::BTreeSet;

use phalanx_testkit::{Process, Sandbox};
use serde_json::Value;

/// Two armies of 20 that march 30 world units toward each other, and stay far out of sight.
const APART: &str = r#"(
    map: Open(width: 256, height: 64),
    players: 2,
    spawns: [
        (group: "a", player: 0, kind: "infantry", count: 20, at: (20, 30)),
        (group: "b", player: 1, kind: "infantry", count: 20, at: (236, 30)),
    ],
    orders: [
        (tick: 0, group: "a", order: Move(to: (50, 30))),
        (tick: 0, group: "b", order: Move(to: (206, 30))),
    ],
)"#;

/// A sandbox with `apart.ron`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("apart.ron", APART);
    sandbox
}

/// A server on loopback, and what it said when it began to listen.
struct Hosted {
    server: Process,
    listening: Value,
}

impl Hosted {
    fn open(sandbox: &Sandbox, line: &str) -> Self {
        let (server, listening) = sandbox.serve_at("127.0.0.1:0", line);
        Self { server, listening }
    }

    fn said(&self, field: &str) -> &str {
        let text = self.listening[field].as_str();
        text.unwrap_or_else(|| panic!("no {field} in {}", self.listening))
    }

    fn seat(&self, seat: usize) -> &str {
        self.listening["seat_invites"][seat].as_str().unwrap()
    }

    fn summary(self) -> Value {
        self.server.wait().summary(0)
    }
}

/// The values of one whole-numbered field.
fn all(records: &[Value], field: &str) -> Vec<u64> {
    let values = records.iter().map(|it| it[field].as_u64().unwrap());
    values.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Asserts that a `--hashes` file has only true hashes and the last, and gives their ticks.
#[track_caller]
fn true_ticks(sandbox: &Sandbox, name: &str, truth: &[String]) -> Vec<usize> {
    let seen = sandbox.seen(name);
    assert!(seen.iter().all(|(&tick, hash)| truth[tick] == *hash));
    assert!(seen.contains_key(&(truth.len() - 1)), "{name}: {seen:?}");
    seen.into_keys().collect()
}
