//! The browser client's side of a command that runs on this machine: its flags and its link.

use std::net::SocketAddr;
use std::path::Path;

use clap::Args;
use phalanx_protocol::Token;
use phalanx_server::{HostSettings, WebServer, WebSettings};
use serde_json::json;

use crate::cli::options::NetworkOptions;
use crate::cli::{Console, Failure, Fields};

#[derive(Args)]
pub(crate) struct PageOptions {
    /// The page's TCP address [default: 127.0.0.1:7422, or a free port if that is taken]
    #[arg(long, value_name = "ADDR")]
    http: Option<SocketAddr>,
    /// Let the link's secret cross the internet in plain HTTP
    #[arg(long)]
    allow_plain_http: bool,
    /// Open the link in the system's browser
    #[arg(long)]
    open: bool,
}

impl PageOptions {
    pub(crate) fn settings(&self) -> WebSettings {
        let mut settings = WebSettings::new(phalanx_web::FILES);
        settings.listen = self.http;
        settings.allow_plain_http = self.allow_plain_http;
        settings
    }

    /// A host with this page, for one match on loopback.
    pub(super) fn local_host(&self, network: &NetworkOptions, data: &Path) -> HostSettings {
        let mut settings = network.loopback_host(data);
        settings.web = Some(self.settings());
        // The players of earlier matches could not find this port, and would forfeit.
        settings.resume = false;
        settings
    }

    /// Prints the `listening` event, with `more` fields, or else the link after `text`.
    pub(crate) fn announce(
        &self,
        console: &Console,
        (web_server, token): (&WebServer, Token),
        more: serde_json::Value,
        text: &str,
    ) -> Result<(), Failure> {
        let Some(url) = web_server.url_for_links() else {
            let cause = "--http names a public address, where the link's secret would cross the \
                         internet in the clear; name a private one, or give --allow-plain-http";
            return Err(Failure::usage(cause));
        };
        let link = url.link(token);
        let fields = Fields::of(json!({ "http": web_server.url().to_string(), "link": link }));
        let text = format!("{text}\n\n{link}\n");
        console.report("listening", fields.and(more), text)?;
        // The error is left out, since it may quote the command, and so the secret.
        if self.open && open::that_detached(&link).is_err() {
            tracing::warn!("cannot start a browser; open the link yourself");
        }
        Ok(())
    }
}
