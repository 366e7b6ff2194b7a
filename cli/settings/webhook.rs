//! The webhook's settings, and its start.

use phalanx_server::{Host, Webhook, WebhookSettings, WebhookUrl};
use serde_json::json;

use super::ServerSettings;
use super::table::{Setting, settings};
use super::value::{Input, SettingValue, parse};
use crate::cli::Failure;

/// Where results are posted, if anywhere, and how.
#[derive(Default)]
pub(crate) struct WebhookOptions {
    url: Option<WebhookUrl>,
    settings: WebhookSettings,
}

pub(super) fn table() -> Vec<Setting> {
    settings! {
        "webhook.url", "webhook" "URL", webhook.url;
        "webhook.secret_file", "webhook-secret-file" "FILE", webhook.settings.secret;
        "webhook.ca_file", "webhook-ca-file" "FILE", webhook.settings.authorities;
        "webhook.timeout", "webhook-timeout" "TIME", webhook.settings.timeout;
        "webhook.first_retry", "webhook-first-retry" "TIME", webhook.settings.first_retry;
        "webhook.longest_retry", "webhook-longest-retry" "TIME", webhook.settings.longest_retry;
    }
}

/// Applies the rules between the webhook's settings and the others.
pub(super) fn complete(server: &mut ServerSettings) -> Result<(), Failure> {
    let url = server.webhook.url.as_ref();
    if url.is_some_and(WebhookUrl::exposes_secrets) && !server.allow_plain_http {
        let cause = "--webhook (webhook.url) would send its password, path or query over the \
                     internet in the clear; use https, or give --allow-plain-http";
        return Err(Failure::usage(cause));
    }
    server.host.delivers_results = url.is_some();
    if !server.is_given("webhook.longest_retry") {
        let settings = &mut server.webhook.settings;
        settings.longest_retry = settings.longest_retry.max(settings.first_retry);
    }
    Ok(())
}

impl WebhookOptions {
    pub(super) fn check(&self) -> Result<(), Failure> {
        if self.url.is_some() {
            self.settings.check()?;
        }
        Ok(())
    }

    /// Starts the deliveries, if there is a URL.
    pub(crate) fn start(&self, host: &Host) -> Result<Option<Webhook>, Failure> {
        let start = |url| Webhook::start(host, url, &self.settings);
        Ok(self.url.as_ref().map(start).transpose()?)
    }
}

impl SettingValue for WebhookUrl {
    fn read(input: Input) -> Result<Self, String> {
        parse(input)
    }

    fn show(&self) -> serde_json::Value {
        json!(self.to_string())
    }
}
