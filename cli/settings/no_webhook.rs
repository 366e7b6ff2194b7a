//! Stands in for the webhook in a build without the feature `webhook`: a URL is refused.

use phalanx_server::Host;

use super::ServerSettings;
use super::table::{Setting, settings};
use super::value::{Input, SettingValue};
use crate::cli::Failure;

#[derive(Default)]
pub(crate) struct WebhookOptions {
    url: Option<NoUrl>,
}

enum NoUrl {}

pub(super) fn table() -> Vec<Setting> {
    settings! { "webhook.url", "webhook" "URL", webhook.url; }
}

pub(super) fn complete(_: &mut ServerSettings) -> Result<(), Failure> {
    Ok(())
}

impl WebhookOptions {
    pub(super) fn check(&self) -> Result<(), Failure> {
        Ok(())
    }

    pub(crate) fn start(&self, _: &Host) -> Result<(), Failure> {
        Ok(())
    }
}

impl SettingValue for NoUrl {
    fn read(_: Input) -> Result<Self, String> {
        Err("this build lacks the feature `webhook`".to_owned())
    }

    fn show(&self) -> serde_json::Value {
        match *self {}
    }
}
