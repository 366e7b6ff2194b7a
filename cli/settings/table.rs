//! Every setting of a server, with its key, its flag and its place. `config/phalanx.toml` follows it.

use clap::builder::ValueParser;
use clap::{Arg, ArgAction};
use serde_json::Value;

use super::Resolved;
use super::value::{Field, Given};

/// For any other duration or size, zero would stop the server's work, or be taken for "no limit".
const MAY_BE_ZERO: [&str; 5] = [
    "drain_time",
    "match.end_grace",
    "match.grace",
    "match.pause_budget",
    "match.spectator_delay",
];

pub(super) struct Setting {
    /// `SECTION.NAME` in the file.
    pub(super) key: &'static str,
    pub(super) flag: &'static str,
    placeholder: &'static str,
    help: &'static str,
    pub(super) field: fn(&mut Resolved) -> &mut dyn Field,
}

macro_rules! settings {
    ($($key:literal, $flag:literal $placeholder:literal, $($place:ident).+: $help:literal;)*) => {
        pub(super) const SETTINGS: &[Setting] = &[$(Setting {
            key: $key,
            flag: $flag,
            placeholder: $placeholder,
            help: $help,
            field: |resolved| &mut resolved.$($place).+,
        },)*];
    };
}

settings! {
    "data", "data" "DIR", host.data:
        "The folder for the key, the token and the matches";
    "on_term", "on-term" "ACTION", on_term:
        "What SIGTERM does: suspend or drain";
    "drain_time", "drain-time" "TIME", drain_time:
        "How long a drain lasts at most";
    "allow_plain_http", "allow-plain-http" "BOOL", allow_plain_http:
        "Let secrets cross the internet in plain HTTP";

    "network.listen", "listen" "ADDR", host.network.listen:
        "The UDP address for players; port 0 picks a free one";
    "network.public_address", "public-address" "HOST[:PORT]", host.public_address:
        "The address in invites";
    "network.cert", "cert" "FILE", cert:
        "A certificate chain in PEM, for --http-tls";
    "network.key", "key" "FILE", key:
        "That certificate's private key in PEM";
    "network.no_segmentation_offload", "no-segmentation-offload" "BOOL", no_segmentation_offload:
        "Send packets one by one, for hosts that lose batched ones";
    "network.congestion", "congestion" "NAME", host.network.congestion:
        "QUIC's congestion control: delay or cubic";
    "network.connections", "connections" "N", host.network.connections:
        "The most connections of clients";
    "network.connections_per_address", "connections-per-address" "N",
        host.network.connections_per_address:
        "The most of those from one address";
    "network.handshakes", "handshakes" "N", host.network.handshakes:
        "The most connections that have shown no token yet";
    "network.handshakes_per_second", "handshakes-per-second" "N", host.network.handshakes_per_second:
        "Handshakes that one address may begin in a second";
    "network.handshake_time", "handshake-time" "TIME", host.network.handshake_time:
        "How long a connection may take to show a token";

    "http.listen", "http" "ADDR", web.listen:
        "The TCP address of the browser client and the WebSocket";
    "http.off", "no-http" "BOOL", no_http:
        "Serve neither of them";
    "http.public_url", "public-url" "URL", web.public_url:
        "Where links say that the page is";
    "http.acme", "acme" "BOOL", use_acme:
        "Speak HTTPS on port 443, with a certificate from Let's Encrypt, whose terms this accepts";
    "http.acme_directory", "acme-directory" "URL", acme.directory:
        "The directory of the ACME authority";
    "http.acme_ca_file", "acme-ca-file" "FILE", acme.authorities:
        "Authorities in PEM to trust for that URL in place of the public ones";
    "http.tls", "http-tls" "BOOL", web.tls:
        "Speak HTTPS, with --cert and --key";
    "http.allow_origin", "allow-origin" "URL,...", web.allowed_origins:
        "Other sites whose pages may open the WebSocket";
    "http.trusted_proxy", "trusted-proxy" "RANGE,...", web.trusted_proxies:
        "Addresses or ranges whose X-Forwarded-For is believed";
    "http.connections", "http-connections" "N", web.connections:
        "The most connections that are no WebSockets";
    "http.connections_per_address", "http-connections-per-address" "N",
        web.connections_per_address:
        "The most of those from one address";
    "http.timeout", "http-timeout" "TIME", web.timeout:
        "How long a visitor may take over TLS or headers, or stall";

    "limits.matches", "matches" "N", host.matches:
        "The most matches at a time";
    "limits.units_per_match", "units-per-match" "N", host.units_per_match:
        "The most entities in a match";
    "limits.memory", "memory" "SIZE", host.memory:
        "The memory of all matches together [default: 3/4 of the machine's or the cgroup's]";
    "limits.longest_tick", "longest-tick" "TIME", host.longest_tick:
        "A match whose tick takes longer is ended";
    "limits.backlog_bytes", "backlog-bytes" "SIZE", backlog_bytes:
        "What a match holds in memory while the disk fails";
    "limits.checkpoint_work", "checkpoint-work" "N", checkpoint_work:
        "Units times ticks that resuming may have to simulate";
    "limits.keyframe_every", "keyframe-every" "N", defaults.keyframes:
        "Ticks between a replay's keyframes; 0 for none";

    "retention.keep_for", "keep-for" "TIME", host.keep_for:
        "How long a finished match is kept";
    "retention.keep_bytes", "keep-bytes" "SIZE", host.keep_bytes:
        "The size of all matches above which old ones are deleted";
    "retention.keep_matches", "keep-matches" "N", keep_matches:
        "How many finished matches are kept; the two limits above lift the default";

    "match.ticks", "ticks" "N", defaults.tick_limit:
        "End an undecided match at this tick";
    "match.longest", "longest" "TIME", defaults.longest:
        "A match's longest duration, pauses included";
    "match.lobby_time", "lobby-time" "TIME", defaults.lobby_time:
        "How long a lobby waits to be filled";
    "match.deserted_time", "deserted-time" "TIME", defaults.deserted_time:
        "How long a match goes on while every player is away";
    "match.end_grace", "end-grace" "TIME", defaults.end_grace:
        "How long clients may take to acknowledge the end";
    "match.spectators", "spectators" "N", defaults.spectators:
        "The most spectators of a match at a time";
    "match.units_per_order", "units-per-order" "N", defaults.units_per_order:
        "The most units that one order may name";
    "match.grace", "grace" "TIME", defaults.grace:
        "How long a player may be away before forfeiting";
    "match.pause_budget", "pause-budget" "TIME", defaults.pause_budget:
        "How long each player may pause in all";
    "match.spectator_delay", "spectator-delay" "TIME", defaults.spectator_delay:
        "How far spectators are kept behind";
    "match.open_invite", "open-invite" "BOOL", open_invite:
        "Also make one invite that takes any free seat [default: only for serve's own match]";
    "match.free_teams", "free-teams" "BOOL", defaults.free_teams:
        "Let players choose their teams in the lobby";
    "match.thin_only", "thin-only" "BOOL", defaults.thin_only:
        "Give players only what their team sees";
    "match.step", "step" "N", defaults.step:
        "No clock: take N ticks whenever every seat has asked, on a core at full speed";
    "match.step_timeout", "step-timeout" "TIME", defaults.step_timeout:
        "How long such a match waits for a seat to ask";

    "api.listen", "api" "ADDR", api.listen:
        "The TCP address of the API, health and metrics";
    "api.token_file", "api-token-file" "FILE", api.token:
        "A file with the API's token, or set PHALANX_API_TOKEN";
    "api.connections", "api-connections" "N", api.connections:
        "The most HTTP connections";
    "api.timeout", "api-timeout" "TIME", api.timeout:
        "How long a caller may take over headers, or stall";
    "api.upload_bytes", "api-upload-bytes" "SIZE", api.upload_bytes:
        "The largest scenario with its map";
    "api.upload_units", "api-upload-units" "N", api.upload_units:
        "The most units in an uploaded scenario";
    "api.creations", "api-creations" "N", api.creations:
        "Matches that are uploaded or set up at a time";

    "webhook.url", "webhook" "URL", webhook_url:
        "Where each result and replay is posted";
    "webhook.secret_file", "webhook-secret-file" "FILE", webhook.secret:
        "A file with the signing key, or set PHALANX_WEBHOOK_SECRET";
    "webhook.ca_file", "webhook-ca-file" "FILE", webhook.authorities:
        "Authorities in PEM to trust in place of the public ones";
    "webhook.timeout", "webhook-timeout" "TIME", webhook.timeout:
        "How long the receiver may stall";
    "webhook.first_retry", "webhook-first-retry" "TIME", webhook.first_retry:
        "The wait after a failure, which then doubles";
    "webhook.longest_retry", "webhook-longest-retry" "TIME", webhook.longest_retry:
        "The longest such wait";

    "fleet.room_time", "room-time" "TIME", fleet.room_time:
        "How long an allocated room waits for its match";
    "fleet.idle_time", "idle-time" "TIME", fleet.idle_time:
        "How long an allocated server stays without any match";
}

impl Setting {
    pub(super) fn variable(&self) -> String {
        format!("PHALANX_{}", self.flag.to_uppercase().replace('-', "_"))
    }

    pub(super) fn set(&self, resolved: &mut Resolved, given: Given) -> Result<(), String> {
        let field = (self.field)(resolved);
        field.set(given)?;
        let is_zero = matches!(field.show().as_str(), Some("0s" | "0B"));
        if is_zero && !MAY_BE_ZERO.contains(&self.key) {
            return Err("expected more than zero".to_owned());
        }
        Ok(())
    }

    /// It takes any text, since clap's errors would repeat a value, and its help a variable's.
    pub(super) fn argument(&self) -> Arg {
        let help = match (self.field)(&mut Resolved::default()).show() {
            Value::Null | Value::Bool(false) => self.help.to_owned(),
            Value::String(text) => format!("{} [default: {text}]", self.help),
            other => format!("{} [default: {other}]", self.help),
        };
        let flag = Arg::new(self.key)
            .long(self.flag)
            .value_name(self.placeholder)
            .value_parser(ValueParser::os_string())
            // Clap wants a name that lives as long as the process.
            .env(&*self.variable().leak())
            .hide_env_values(true)
            .help(help)
            .help_heading(self.heading());
        match self.placeholder {
            "BOOL" => flag
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true"),
            list if list.ends_with(",...") => flag.action(ArgAction::Append),
            _ => flag,
        }
    }

    fn heading(&self) -> &'static str {
        match self.key.split_once('.').map(|(section, _)| section) {
            Some("network") => "Network",
            Some("http") => "Browsers and WebSocket",
            Some("limits" | "retention") => "Limits and retention",
            Some("match") => "Defaults of matches",
            Some("api") => "API",
            Some("webhook") => "Webhook",
            Some("fleet") => "In an Agones fleet",
            _ => "Server",
        }
    }
}
