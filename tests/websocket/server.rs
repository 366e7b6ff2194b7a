//! A server with one small match, and what its operator can see of it.

use std::sync::Arc;

use phalanx_protocol::SERVER_NAME;
use rustls::{ClientConfig, RootCertStore};
use serde_json::Value;
use ureq::Agent;

use phalanx_testkit::{PATIENCE, Process, Sandbox, wait_until};

/// Two seats, whose three units each do not see the other's.
pub const APART: &str = r#"(
    map: Open(width: 96, height: 32),
    players: 2,
    spawns: [
        (group: "left", player: 0, kind: "infantry", count: 3, at: (4, 16)),
        (player: 1, kind: "infantry", count: 3, at: (92, 16)),
    ],
    orders: [(tick: 1, group: "left", order: Move(to: (40, 16)))],
)"#;

pub struct Server {
    pub process: Process,
    pub listening: Value,
    pub sandbox: Sandbox,
}

impl Server {
    pub fn start(flags: &str) -> Self {
        Self::start_in(Sandbox::new(), APART, flags)
    }

    pub fn start_in(sandbox: Sandbox, scenario: &str, flags: &str) -> Self {
        sandbox.write("match.ron", scenario);
        let line = format!("match.ron --http 127.0.0.1:0 --api 127.0.0.1:0 --threads 1 {flags}");
        let (process, listening) = sandbox.serve_at("127.0.0.1:0", &line);
        Self {
            process,
            listening,
            sandbox,
        }
    }

    /// A server with a certificate for `localhost`, and a client's settings that trust it.
    pub fn certified(flags: &str) -> (Self, ClientConfig) {
        let sandbox = Sandbox::new();
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        sandbox.write("chain.pem", made.cert.pem());
        sandbox.write("key.pem", made.signing_key.serialize_pem());
        let flags = format!("--cert chain.pem --key key.pem {flags}");
        (Self::start_in(sandbox, APART, &flags), trusting(made.cert))
    }

    /// A server with a key of the test's making, and a QUIC client's settings that trust it.
    pub fn with_known_key(flags: &str) -> (Self, ClientConfig) {
        let sandbox = Sandbox::new();
        let made = rcgen::generate_simple_self_signed([SERVER_NAME.to_owned()]).unwrap();
        std::fs::create_dir(sandbox.path("data")).unwrap();
        sandbox.write("data/server.key", made.signing_key.serialize_pem());
        (Self::start_in(sandbox, APART, flags), trusting(made.cert))
    }

    /// A text of the `listening` event.
    pub fn said(&self, field: &str) -> &str {
        self.listening[field].as_str().unwrap()
    }

    /// The clients of its match, as `match show` gives them.
    pub fn clients(&self) -> Vec<Value> {
        let line = format!("match show {} --data data", self.said("match"));
        let mut status = self.sandbox.run(&line).summary(0);
        serde_json::from_value(status["clients"].take()).unwrap()
    }

    /// The value of the sample with this name and these labels, or 0.
    pub fn metric(&self, sample: &str) -> u64 {
        let url = format!("{}/metrics", self.said("api"));
        let page = agent().get(url).call().unwrap().body_mut().read_to_string();
        let page = page.unwrap();
        let prefix = format!("phalanx_{sample} ");
        let value = page.lines().find_map(|line| line.strip_prefix(&prefix));
        value.map_or(0, |value| value.parse().unwrap())
    }

    pub fn wait_for_refusal(&self, reason: &str) {
        let sample = format!("refusals_total{{kind=\"connection\",reason=\"{reason}\"}}");
        wait_until(reason, || self.metric(&sample) > 0);
    }

    pub fn wait_for_connections(&self, count: u64) {
        wait_until("connections", || self.metric("connections") == count);
    }

    /// Waits for the end of a server with `--once`, and gives the hashes of its replay.
    pub fn truth(self) -> Vec<String> {
        let summary = self.process.wait().summary(0);
        self.sandbox.truth(&summary)
    }
}

fn trusting(certificate: rcgen::Certificate) -> ClientConfig {
    let mut roots = RootCertStore::empty();
    roots.add(certificate.into()).unwrap();
    #[allow(deprecated, reason = "the server uses ring too")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth()
}

pub fn agent() -> Agent {
    let config = Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .timeout_global(Some(PATIENCE));
    config.build().new_agent()
}
