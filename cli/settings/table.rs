//! Every setting of a server, with its key, its flag and its field.
//!
//! The sample file, `config/phalanx.toml`, follows this list, and gives the flags their help.

use std::sync::LazyLock;

use clap::builder::ValueParser;
use clap::{Arg, ArgAction};
use phalanx_config::settings::SAMPLE;
use phalanx_lockstep::{MatchOption, MatchSettings, OptionField};
use serde_json::Value;

use super::value::{Field, Input};
use super::{ServerSettings, fleet, webhook};

/// The settings beside those of matches that may be zero. For any other, zero would stop the
/// server's work, or be taken for "no limit".
const MAY_BE_ZERO: [&str; 2] = ["drain_time", "limits.keyframe_every"];

/// A secret has no flag, which every user of the machine could read, and no key, since the file
/// is apt to be shared. Its setting names a file, and the variable without `_FILE` holds it itself.
const SECRETS: [&str; 2] = ["api.token_file", "webhook.secret_file"];

/// Borrows a setting's field.
type Accessor = dyn Send + Sync + Fn(&mut ServerSettings) -> &mut dyn Field;

/// One setting, as a key of the file, a flag and a variable.
pub(super) struct Setting {
    /// `SECTION.NAME` in the file.
    pub(super) key: String,
    pub(super) flag: String,
    /// What stands for the value in the help, such as `TIME`.
    placeholder: &'static str,
    help: String,
    allow_zero: bool,
    pub(super) field: Box<Accessor>,
}

/// Lists settings, each as `KEY, FLAG PLACEHOLDER, FIELD;`. Their help comes from the sample file.
macro_rules! settings {
    ($($key:literal, $flag:literal $placeholder:literal, $($field:ident).+;)*) => {
        vec![$(
            Setting::new($key, $flag, $placeholder, Box::new(|all| &mut all.$($field).+)),
        )*]
    };
}
pub(super) use settings;

/// Every setting, in the order in which `phalanx settings` shows them.
pub(super) static SETTINGS: LazyLock<Vec<Setting>> = LazyLock::new(|| {
    let mut all = settings! {
        "data", "data" "DIR", host.data;
        "on_term", "on-term" "ACTION", on_term;
        "drain_time", "drain-time" "TIME", drain_time;
        "allow_plain_http", "allow-plain-http" "BOOL", allow_plain_http;

        "network.listen", "listen" "ADDR", host.network.listen;
        "network.public_address", "public-address" "HOST[:PORT]", host.public_address;
        "network.cert", "cert" "FILE", cert;
        "network.key", "key" "FILE", key;
        "network.no_segmentation_offload", "no-segmentation-offload" "BOOL", no_segmentation_offload;
        "network.congestion", "congestion" "NAME", host.network.congestion;
        "network.connections", "connections" "N", host.network.connections;
        "network.connections_per_address", "connections-per-address" "N", host.network.connections_per_address;
        "network.handshakes", "handshakes" "N", host.network.handshakes;
        "network.handshakes_per_second", "handshakes-per-second" "N", host.network.handshakes_per_second;
        "network.handshake_time", "handshake-time" "TIME", host.network.handshake_time;

        "http.listen", "http" "ADDR", web.listen;
        "http.off", "no-http" "BOOL", no_http;
        "http.public_url", "public-url" "URL", web.public_url;
        "http.acme", "acme" "BOOL", use_acme;
        "http.acme_directory", "acme-directory" "URL", acme.directory;
        "http.acme_ca_file", "acme-ca-file" "FILE", acme.authorities;
        "http.tls", "http-tls" "BOOL", web.tls;
        "http.allow_origin", "allow-origin" "URL,...", web.allowed_origins;
        "http.trusted_proxy", "trusted-proxy" "RANGE,...", web.trusted_proxies;
        "http.connections", "http-connections" "N", web.connections;
        "http.connections_per_address", "http-connections-per-address" "N", web.connections_per_address;
        "http.timeout", "http-timeout" "TIME", web.timeout;

        "limits.matches", "matches" "N", host.matches;
        "limits.units_per_match", "units-per-match" "N", host.units_per_match;
        "limits.memory", "memory" "SIZE", host.memory;
        "limits.longest_tick", "longest-tick" "TIME", host.longest_tick;
        "limits.backlog_bytes", "backlog-bytes" "SIZE", backlog_bytes;
        "limits.checkpoint_work", "checkpoint-work" "N", checkpoint_work;
        "limits.keyframe_every", "keyframe-every" "N", defaults.keyframes;

        "retention.keep_for", "keep-for" "TIME", host.keep_for;
        "retention.keep_bytes", "keep-bytes" "SIZE", host.keep_bytes;
        "retention.keep_matches", "keep-matches" "N", keep_matches;
    };
    all.extend(MatchSettings::options().map(match_setting));
    all.extend(settings! {
        "api.listen", "api" "ADDR", api.listen;
        "api.token_file", "api-token-file" "FILE", api.token;
        "api.connections", "api-connections" "N", api.connections;
        "api.timeout", "api-timeout" "TIME", api.timeout;
        "api.upload_bytes", "api-upload-bytes" "SIZE", api.upload_bytes;
        "api.upload_units", "api-upload-units" "N", api.upload_units;
        "api.scripts", "api-scripts" "BOOL", api.scripts;
        "api.creations", "api-creations" "N", api.creations;
    });
    all.extend(webhook::table());
    all.extend(fleet::table());
    all
});

/// The server's default for an option of its matches.
fn match_setting(option: MatchOption) -> Setting {
    let first_sentence = option.description.split(". ").next().unwrap_or_default();
    let mut setting = Setting {
        key: format!("match.{}", option.name),
        flag: option.name.replace('_', "-"),
        placeholder: placeholder(option),
        help: first_sentence.trim_end_matches('.').to_owned(),
        allow_zero: option.allow_zero,
        field: Box::new(
            move |settings| match (option.field)(&mut settings.defaults) {
                OptionField::Bool(field) => field,
                OptionField::Duration(field) => field,
                OptionField::U16(field) => field,
                OptionField::U32(field) => field,
                OptionField::NonZero(field) => field,
                OptionField::Tick(field) => field,
            },
        ),
    };
    // Left unset, this one differs between the server's own match and those of the API.
    if option.name == "open_invite" {
        setting.help += " [default: only for serve's own match]";
        setting.field = Box::new(|settings| &mut settings.open_invite);
    }
    setting
}

fn placeholder(option: MatchOption) -> &'static str {
    match (option.field)(&mut MatchSettings::default()) {
        OptionField::Bool(_) => "BOOL",
        OptionField::Duration(_) => "TIME",
        _ => "N",
    }
}

/// The flag that chooses `option` for one match. Its id is the option's name.
pub(crate) fn match_flag(option: MatchOption) -> Arg {
    let long = option.name.replace('_', "-").leak();
    flag(option.name, long, placeholder(option)).help(option.description.trim_end_matches('.'))
}

/// A switch may stand without its value, and a list may be repeated.
fn flag(id: &'static str, long: &'static str, placeholder: &'static str) -> Arg {
    let flag = Arg::new(id).long(long).value_name(placeholder);
    match placeholder {
        "BOOL" => flag
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        list if list.ends_with(",...") => flag.action(ArgAction::Append),
        _ => flag,
    }
}

impl Setting {
    /// A setting whose help is what its comment in the sample says before `(--FLAG)`.
    pub(super) fn new(
        key: &str,
        flag: &str,
        placeholder: &'static str,
        field: Box<Accessor>,
    ) -> Self {
        let (before, _) = SAMPLE
            .split_once(&format!(" (--{flag})"))
            .unwrap_or_default();
        let (_, help) = before.rsplit_once("\n# ").unwrap_or_default();
        Self {
            key: key.to_owned(),
            flag: flag.to_owned(),
            placeholder,
            help: help.to_owned(),
            allow_zero: MAY_BE_ZERO.contains(&key),
            field,
        }
    }

    pub(super) fn variable(&self) -> String {
        format!("PHALANX_{}", self.flag.to_uppercase().replace('-', "_"))
    }

    pub(super) fn is_secret(&self) -> bool {
        SECRETS.contains(&&*self.key)
    }

    pub(super) fn set(&self, settings: &mut ServerSettings, input: Input) -> Result<(), String> {
        let field = (self.field)(settings);
        field.set(input)?;
        let value = field.show();
        if !self.allow_zero && (value == 0 || value == "0s" || value == "0B") {
            return Err("expected more than zero".to_owned());
        }
        Ok(())
    }

    /// Its flag takes any text, since clap's errors would repeat a value, and its help a variable's.
    pub(super) fn argument(&'static self) -> Arg {
        let help = match (self.field)(&mut ServerSettings::default()).show() {
            Value::Null | Value::Bool(false) => self.help.clone(),
            Value::String(text) => format!("{} [default: {text}]", self.help),
            other => format!("{} [default: {other}]", self.help),
        };
        flag(&self.key, &self.flag, self.placeholder)
            .value_parser(ValueParser::os_string())
            // Clap wants a name that lives as long as the process.
            .env(&*self.variable().leak())
            .hide_env_values(true)
            .help(help)
            .help_heading(self.heading())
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
