//! Stands in for the fleet in a build without the feature `agones`: the server is in none.

use phalanx_server::{Host, HostSettings};

use super::ServerSettings;
use super::table::Setting;
use crate::cli::Failure;

pub(super) fn table() -> Vec<Setting> {
    Vec::new()
}

#[derive(Default)]
pub(crate) struct FleetSettings {}

pub(crate) struct Fleet;

impl Fleet {
    pub(crate) fn from_environment() -> Result<Self, Failure> {
        if std::env::var_os("AGONES_SDK_HTTP_PORT").is_some_and(|port| !port.is_empty()) {
            let cause = "this is a pod of a fleet, and this build lacks the feature `agones`";
            return Err(Failure::usage(cause));
        }
        Ok(Self)
    }

    pub(crate) fn host_settings(
        &self,
        server: &ServerSettings,
        _: impl Fn() -> bool,
    ) -> Option<HostSettings> {
        Some(server.host.clone())
    }

    pub(crate) fn join(self, _: &Host, _: &FleetSettings) -> Result<Self, Failure> {
        Ok(self)
    }

    pub(crate) fn has_retired(&self) -> bool {
        false
    }
}
