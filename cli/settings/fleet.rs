//! The settings of a server in an Agones fleet, and its dealings with the fleet.

use std::env;

pub(super) use phalanx_server::FleetSettings;
use phalanx_server::{Host, HostSettings, Membership, Sidecar};

use super::ServerSettings;
use super::table::{Setting, settings};
use crate::cli::Failure;

pub(super) fn table() -> Vec<Setting> {
    settings! {
        "fleet.room_time", "room-time" "TIME", fleet.room_time;
        "fleet.idle_time", "idle-time" "TIME", fleet.idle_time;
    }
}

/// The fleet that this server is in. Outside one it does nothing. Dropping it leaves the fleet.
pub(crate) struct Fleet {
    sidecar: Option<Sidecar>,
    membership: Option<Membership>,
}

impl Fleet {
    /// Agones sets a variable in every pod of a fleet.
    pub(crate) fn from_environment() -> Result<Self, Failure> {
        let name = Sidecar::PORT_VARIABLE;
        let text = env::var_os(name).filter(|text| !text.is_empty());
        let sidecar = match text.map(|text| text.to_str()?.trim().parse().ok()) {
            None => None,
            Some(Some(port @ 1..)) => Some(Sidecar::new(port)),
            Some(_) => {
                let cause = format!("{name}: expected a port from 1 to 65535");
                return Err(Failure::Usage(cause));
            }
        };
        Ok(Self {
            sidecar,
            membership: None,
        })
    }

    /// The host's settings, with what the fleet has to say of them. `None` if it had to `give_up`
    /// waiting for that.
    pub(crate) fn host_settings(
        &self,
        server: &ServerSettings,
        give_up: impl Fn() -> bool,
    ) -> Option<HostSettings> {
        let mut host = server.host.clone();
        if let Some(sidecar) = &self.sidecar {
            if !sidecar.locate(&mut host, give_up) {
                return None;
            }
            if !server.is_given("limits.matches") {
                sidecar.raise_match_limit(&mut host);
            }
        }
        Some(host)
    }

    pub(crate) fn join(mut self, host: &Host, settings: &FleetSettings) -> Result<Self, Failure> {
        if let Some(sidecar) = self.sidecar.take() {
            self.membership = Some(Membership::start(host, sidecar, settings)?);
        }
        Ok(self)
    }

    pub(crate) fn has_retired(&self) -> bool {
        matches!(&self.membership, Some(membership) if membership.has_retired())
    }
}
