//! The REST interface of the Agones sidecar.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use ureq::Agent;

use super::rooms::{Counter, Update};
use crate::{HostSettings, WebUrl};

/// The sidecar is in the same pod, and a round of failing calls must not use up the health period.
const ANSWER_TIME: Duration = Duration::from_secs(2);

const RETRY: Duration = Duration::from_millis(250);

const ROOMS: &str = "/v1beta1/counters/rooms";

/// What `deploy/agones/fleet.yaml` has Agones put on a server that the fleet no longer wants.
const UNWANTED_LABEL: &str = "phalanx-retiring";

/// The names of the ports for QUIC and for the page.
const GAME_PORT: &str = "game";
const WEB_PORT: &str = "web";

/// The Agones sidecar of this pod.
#[derive(Clone, Debug)]
pub struct Sidecar {
    agent: Agent,
    url: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct GameServer {
    object_meta: Meta,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    labels: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    state: String,
    address: String,
    ports: Vec<Port>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Port {
    name: String,
    port: u16,
}

impl Sidecar {
    /// The variable in which Agones gives the port.
    pub const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";

    /// The sidecar on this port of `localhost`. It need not be up yet.
    pub fn new(port: u16) -> Self {
        let config = Agent::config_builder()
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(ANSWER_TIME));
        Self {
            agent: config.build().new_agent(),
            url: format!("http://localhost:{port}"),
        }
    }

    /// Waits until the sidecar knows where players reach this server, and has the invites and
    /// links of `settings` say so, unless they name an address already.
    ///
    /// Returns `false` if it was time to `give_up` first.
    pub fn locate(&self, settings: &mut HostSettings, give_up: impl Fn() -> bool) -> bool {
        let mut last_cause = String::new();
        while !give_up() {
            let located = self.game_server().map_err(|error| error.to_string());
            match located.and_then(|server| server.status.publish(settings)) {
                Ok(()) => return true,
                Err(cause) if cause == last_cause => {}
                Err(cause) => {
                    tracing::info!(cause, url = self.url, "waiting for the Agones sidecar");
                    last_cause = cause;
                }
            }
            thread::sleep(RETRY);
        }
        false
    }

    /// Raises the limit on matches to the number of the fleet's rooms, if the fleet counts those.
    /// Call it after [`locate`](Self::locate), which waits for the sidecar.
    pub fn raise_match_limit(&self, settings: &mut HostSettings) {
        if let Ok(rooms) = self.rooms() {
            settings.matches = settings.matches.max(rooms.capacity);
        }
    }

    /// Posts to a path that takes no arguments, such as `/health`.
    pub(super) fn report(&self, path: &str) -> Result<(), ureq::Error> {
        let request = self.agent.post(format!("{}{path}", self.url));
        let mut answer = request.content_type("application/json").send("{}")?;
        answer.body_mut().read_to_vec().map(drop)
    }

    pub(super) fn game_server(&self) -> Result<GameServer, ureq::Error> {
        self.get("/gameserver")
    }

    pub(super) fn rooms(&self) -> Result<Counter, ureq::Error> {
        self.get(ROOMS)
    }

    pub(super) fn update_rooms(&self, update: Update) -> Result<(), ureq::Error> {
        let body = match update {
            Update::CountBy(change) => json!({ "countDiff": change.to_string() }),
            Update::Capacity(rooms) => json!({ "capacity": rooms.to_string() }),
        };
        let request = self.agent.patch(format!("{}{ROOMS}", self.url));
        let mut answer = request
            .content_type("application/json")
            .send(body.to_string())?;
        answer.body_mut().read_to_vec().map(drop)
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ureq::Error> {
        let mut answer = self.agent.get(format!("{}{path}", self.url)).call()?;
        serde_json::from_slice(&answer.body_mut().read_to_vec()?)
            .map_err(|error| ureq::Error::Other(error.into()))
    }
}

/// Reads an integer, which the sidecar writes as a string if it has 64 bits.
pub(super) fn integer<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => text.parse().map_err(D::Error::custom),
        number => usize::deserialize(number).map_err(D::Error::custom),
    }
}

impl GameServer {
    pub(super) fn is_ready(&self) -> bool {
        self.status.state == "Ready"
    }

    pub(super) fn is_allocated(&self) -> bool {
        self.status.state == "Allocated"
    }

    pub(super) fn is_unwanted(&self) -> bool {
        self.object_meta.labels.contains_key(UNWANTED_LABEL)
    }
}

impl Status {
    fn publish(&self, settings: &mut HostSettings) -> Result<(), String> {
        let named = |name: &str| self.ports.iter().find(|port| port.name == name);
        let game = named(GAME_PORT).or(self.ports.iter().find(|port| port.name != WEB_PORT));
        let Some(game) = game.filter(|_| !self.address.is_empty()) else {
            return Err("the server has no address and port yet".to_owned());
        };
        let host = &self.address;
        let address = match host.contains(':') {
            true => format!("[{host}]:{}", game.port),
            false => format!("{host}:{}", game.port),
        };
        settings.public_address.get_or_insert(address);
        if let (Some(web), Some(port)) = (&mut settings.web, named(WEB_PORT)) {
            let url = WebUrl::new(web.tls, host, port.port);
            web.public_url.get_or_insert(url);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::WebSettings;

    fn published(status: Value, chosen: Option<&str>) -> Option<(String, Option<String>)> {
        let mut settings = HostSettings::new("0.0.0.0:7420".parse().unwrap(), "");
        settings.web = Some(WebSettings::new(&[]));
        settings.public_address = chosen.map(str::to_owned);
        let status = Status::deserialize(status).unwrap();
        status.publish(&mut settings).ok()?;
        let url = settings.web?.public_url.map(|url| url.to_string());
        Some((settings.public_address?, url))
    }

    #[test]
    fn ports_are_found_by_name_and_a_chosen_address_stays() {
        let ports = json!([{ "name": "web", "port": 7002 }, { "name": "game", "port": 7001 }]);
        let status = json!({ "address": "2001:db8::1", "ports": ports });
        let page = Some("http://[2001:db8::1]:7002".to_owned());
        let expected = ("[2001:db8::1]:7001".to_owned(), page.clone());
        assert_eq!(published(status.clone(), None), Some(expected));
        assert_eq!(published(status, Some("a:1")), Some(("a:1".into(), page)));
    }

    #[test]
    fn a_lone_port_of_any_name_is_the_games() {
        let status = json!({ "address": "192.0.2.1", "ports": [{ "name": "default", "port": 9 }] });
        assert_eq!(
            published(status, None),
            Some(("192.0.2.1:9".to_owned(), None))
        );
    }

    #[test]
    fn a_server_that_is_not_scheduled_yet_has_no_address() {
        assert_eq!(published(json!({ "address": "192.0.2.1" }), None), None);
        assert_eq!(published(json!({ "ports": [{ "port": 9 }] }), None), None);
    }
}
