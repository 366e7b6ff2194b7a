//! A server's settings from flags, the environment and a file, and `phalanx settings`, which shows them.

mod defaults;
mod table;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::ValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, FromArgMatches};
use phalanx_config::settings::{SAMPLE, SettingsFile};
use phalanx_lockstep::limits::SPECTATOR_DELAY;
use phalanx_server::{
    AcmeSettings, Api, ApiSettings, Credential, FleetSettings, Host, HostSettings, MatchDefaults,
    MatchSettings, Membership, Sidecar, WebSettings, Webhook, WebhookSettings, WebhookUrl,
};
use serde_json::{Value, json};

use self::table::{SETTINGS, Setting};
use self::value::Given;
use crate::cli::Context;
use crate::cli::console::Fields;
use crate::cli::failure::Failure;
use crate::cli::options::DEFAULT_DATA;

const DEFAULT_PORT: u16 = 7420;
const CONFIG: &str = "config";

/// A secret has no flag, which every user of the machine could read, and no key, since the file
/// is apt to be shared. Its setting names a file, and the variable without `_FILE` holds it itself.
const SECRETS: [&str; 2] = ["api.token_file", "webhook.secret_file"];

/// What SIGTERM does to the matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnTerm {
    /// They play to their ends, for at most the drain's time, and no new ones are taken.
    Drain,
    /// They stop at once, and go on at the next start.
    Suspend,
}

/// Every setting of a server.
#[derive(Clone)]
pub(crate) struct Resolved {
    pub(crate) host: HostSettings,
    pub(crate) defaults: MatchSettings,
    /// Unless it is set, only the server's own match has an open invite.
    pub(crate) open_invite: Option<bool>,
    pub(crate) on_term: OnTerm,
    pub(crate) drain_time: Duration,
    pub(crate) api: ApiSettings,
    fleet: FleetSettings,
    web: WebSettings,
    no_http: bool,
    allow_plain_http: bool,
    use_acme: bool,
    acme: AcmeSettings,
    webhook_url: Option<WebhookUrl>,
    webhook: WebhookSettings,
    cert: Option<PathBuf>,
    key: Option<PathBuf>,
    no_segmentation_offload: bool,
    backlog_bytes: u64,
    checkpoint_work: u32,
    keep_matches: Option<usize>,
    /// The keys of the settings that the operator has chosen.
    given: BTreeSet<&'static str>,
}

/// What faces the operator. Dropping it closes the API, tries the last deliveries, and then leaves
/// the fleet.
pub(crate) struct Services {
    pub(crate) api: Api,
    _webhook: Option<Webhook>,
    pub(crate) fleet: Option<Membership>,
}

impl Default for Resolved {
    fn default() -> Self {
        let listen = SocketAddr::from((Ipv4Addr::LOCALHOST, DEFAULT_PORT));
        let host = HostSettings::new(listen, DEFAULT_DATA);
        let defaults = MatchSettings::default();
        Self {
            checkpoint_work: defaults.checkpoint_work.try_into().unwrap_or(u32::MAX),
            backlog_bytes: host.backlog_bytes as u64,
            keep_matches: Some(host.keep_matches),
            given: BTreeSet::new(),
            host,
            defaults,
            open_invite: None,
            on_term: OnTerm::Suspend,
            drain_time: Duration::from_secs(3600),
            api: ApiSettings::default(),
            fleet: FleetSettings::default(),
            web: WebSettings::new(phalanx_web::FILES),
            no_http: false,
            allow_plain_http: false,
            use_acme: false,
            acme: AcmeSettings::default(),
            webhook_url: None,
            webhook: WebhookSettings::default(),
            cert: None,
            key: None,
            no_segmentation_offload: false,
        }
    }
}

impl Resolved {
    pub(crate) fn start_services(
        &self,
        context: &Context,
        host: &Host,
        sidecar: Option<Sidecar>,
    ) -> Result<Services, Failure> {
        let offer = MatchDefaults::new(&context.game, &context.catalogue, &self.defaults);
        let webhook = |url| Webhook::start(host, url, &self.webhook);
        let join = |sidecar| Membership::start(host, sidecar, &self.fleet);
        Ok(Services {
            api: Api::start(host, offer, &self.api)?,
            _webhook: self.webhook_url.as_ref().map(webhook).transpose()?,
            fleet: sidecar.map(join).transpose()?,
        })
    }

    /// Whether the operator has chosen the setting of this key.
    pub(crate) fn is_given(&self, key: &str) -> bool {
        self.given.contains(key)
    }

    /// Refuses what a start would, short of trying the ports and the data folder.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        self.host.check()?;
        if self.webhook_url.is_some() {
            self.webhook.check()?;
        }
        Ok(())
    }

    /// Refuses settings that do not go together.
    fn refuse_conflicts(&self) -> Result<(), String> {
        if self.cert.is_some() != self.key.is_some() {
            let cause = "--cert and --key (network.cert and network.key) must be given together";
            return Err(cause.to_owned());
        }
        if self.use_acme && self.cert.is_some() {
            let cause = "--acme (http.acme) gets its own certificate; drop it, or --cert and --key";
            return Err(cause.to_owned());
        }
        if !self.acme.directory.is_secure() {
            return Err("--acme-directory (http.acme_directory) must be https".to_owned());
        }
        if self.web.tls && !self.no_http && !self.use_acme && self.cert.is_none() {
            let cause = "--http-tls (http.tls) needs --cert and --key; --acme needs neither";
            return Err(cause.to_owned());
        }
        if self.defaults.spectator_delay > SPECTATOR_DELAY {
            let most = humantime::format_duration(SPECTATOR_DELAY);
            return Err(format!(
                "--spectator-delay (match.spectator_delay) is at most {most}"
            ));
        }
        let is_exposed = self
            .webhook_url
            .as_ref()
            .is_some_and(WebhookUrl::exposes_secrets);
        if is_exposed && !self.allow_plain_http {
            let cause = "--webhook (webhook.url) would send its password, path or query over \
                         the internet in the clear; use https, or give --allow-plain-http";
            return Err(cause.to_owned());
        }
        Ok(())
    }

    /// Derives what depends on several settings.
    fn complete(mut self) -> Result<Self, Failure> {
        self.refuse_conflicts().map_err(Failure::Setting)?;
        defaults::give_way(&mut self);
        self.host.keep_matches = self.keep_matches.unwrap_or(usize::MAX);
        self.web.acme = self.use_acme.then(|| self.acme.clone());
        self.web.allow_plain_http = self.allow_plain_http;
        self.api.allow_plain_http = self.allow_plain_http;
        self.host.network.certificate = self.cert.clone().zip(self.key.clone());
        self.host.network.segmentation_offload = !self.no_segmentation_offload;
        self.host.web = (!self.no_http).then(|| self.web.clone());
        self.host.backlog_bytes = self.backlog_bytes.try_into().unwrap_or(usize::MAX);
        self.defaults.open_invite = self.open_invite.unwrap_or(false);
        self.defaults.checkpoint_work = self.checkpoint_work.into();
        self.host.webhook = self.webhook_url.is_some();
        Ok(self)
    }
}

/// A flag and a variable for each setting, and `--config`.
#[derive(Default)]
pub(crate) struct ServeOptions {
    config: Option<PathBuf>,
    /// By key.
    given: BTreeMap<&'static str, (OsString, ValueSource)>,
}

impl ServeOptions {
    /// Just this file, without any flag.
    pub(crate) fn of_file(path: &Path) -> Self {
        Self {
            config: Some(path.to_owned()),
            given: BTreeMap::new(),
        }
    }

    /// Flags come before the environment, that before the file, and that before the defaults.
    pub(crate) fn resolve(&self) -> Result<Resolved, Failure> {
        self.resolve_only(|_| true)?.complete()
    }

    /// Leaves the defaults for the settings that are not `wanted`, whose files may be out of reach.
    fn resolve_only(&self, wanted: impl Fn(&str) -> bool) -> Result<Resolved, Failure> {
        let keys: Vec<&str> = SETTINGS.iter().map(|setting| setting.key).collect();
        let file = self
            .config
            .as_deref()
            .map(|path| SettingsFile::load(path, &keys));
        let file = file.transpose()?;
        let is_from_sample = self.config.as_deref().is_some_and(defaults::is_from_sample);
        let mut resolved = Resolved::default();
        for setting in SETTINGS.iter().filter(|setting| wanted(setting.key)) {
            let default = (setting.field)(&mut resolved).show();
            let given = self.given.get(setting.key);
            let mut set = |given| setting.set(&mut resolved, given);
            let refuse = |origin, cause| Failure::Setting(format!("{origin}: {cause}"));
            let in_file = file
                .as_ref()
                .and_then(|it| Some((it, it.get(setting.key)?)));
            match (given, secret_variable(setting), in_file) {
                (Some((text, ValueSource::CommandLine)), ..) => {
                    set(Given::Text(text, Path::new("")))
                        .map_err(|cause| refuse(format!("--{}", setting.flag), cause))?
                }
                (Some(_), Some((name, _)), _) => {
                    return Err(refuse(name, format!("{} is set too", setting.variable())));
                }
                (Some((text, _)), ..) => set(Given::Text(text, Path::new("")))
                    .map_err(|cause| refuse(setting.variable(), cause))?,
                (None, Some((name, secret)), _) => {
                    set(Given::Secret(&secret)).map_err(|cause| refuse(name, cause))?;
                }
                (None, None, Some((file, text))) => {
                    let folder = self.config.as_deref().and_then(Path::parent);
                    set(Given::Text(text.as_ref(), folder.unwrap_or(Path::new(""))))
                        .map_err(|cause| file.error(setting.key, cause))?;
                    if is_from_sample && (setting.field)(&mut resolved).show() == default {
                        continue;
                    }
                }
                (None, None, None) => continue,
            }
            resolved.given.insert(setting.key);
        }
        Ok(resolved)
    }

    /// Adds `--config` and the flags of the `wanted` settings.
    fn augment(command: clap::Command, wanted: impl Fn(&str) -> bool) -> clap::Command {
        let config = Arg::new(CONFIG)
            .long(CONFIG)
            .value_name("FILE")
            .value_parser(ValueParser::os_string())
            .env("PHALANX_CONFIG")
            .help_heading("Server")
            .help("The server's settings in TOML; `phalanx settings --sample` prints them all");
        let flags = SETTINGS.iter().filter(|setting| wanted(setting.key));
        command.arg(config).args(flags.map(Setting::argument))
    }

    fn of(matches: &ArgMatches) -> Self {
        // Service managers set a variable to nothing in order to leave it out.
        let read = |id| {
            let items = matches.try_get_many::<OsString>(id).ok()??;
            let text = Vec::from_iter(items.cloned()).join(",".as_ref());
            let source = matches.value_source(id)?;
            (source == ValueSource::CommandLine || !text.is_empty()).then_some((text, source))
        };
        let given = |setting: &Setting| Some((setting.key, read(setting.key)?));
        Self {
            config: read(CONFIG).map(|(path, _)| path.into()),
            given: SETTINGS.iter().filter_map(given).collect(),
        }
    }
}

/// The name and the value of the variable that holds this setting's secret, if there is one.
fn secret_variable(setting: &Setting) -> Option<(String, OsString)> {
    let variable = SECRETS.contains(&setting.key).then(|| setting.variable())?;
    let name = variable.strip_suffix("_FILE")?;
    let secret = env::var_os(name).filter(|secret| !secret.is_empty())?;
    Some((name.to_owned(), secret))
}

/// The settings by which a command on the server's machine finds the API and its token.
pub(crate) struct AccessOptions(ServeOptions);

/// What those settings come to.
pub(crate) struct Access {
    pub(crate) data: PathBuf,
    /// The token, if one is given.
    pub(crate) token: Option<Credential>,
    pub(crate) allow_plain_http: bool,
}

impl AccessOptions {
    fn wants(key: &str) -> bool {
        matches!(key, "data" | "allow_plain_http" | "api.token_file")
    }

    pub(crate) fn resolve(&self) -> Result<Access, Failure> {
        let resolved = self.0.resolve_only(Self::wants)?;
        Ok(Access {
            data: resolved.host.data,
            token: resolved.api.token,
            allow_plain_http: resolved.allow_plain_http,
        })
    }
}

macro_rules! flags {
    ($options:ty, $make:expr, $augment:expr) => {
        impl FromArgMatches for $options {
            fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
                Ok($make(ServeOptions::of(matches)))
            }

            fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
                Self::from_arg_matches(matches).map(|options| *self = options)
            }
        }

        impl Args for $options {
            fn augment_args(command: clap::Command) -> clap::Command {
                $augment(command)
            }

            fn augment_args_for_update(command: clap::Command) -> clap::Command {
                Self::augment_args(command)
            }
        }
    };
}

flags!(ServeOptions, std::convert::identity, |command| {
    ServeOptions::augment(command, |_| true)
});
flags!(AccessOptions, AccessOptions, |command| {
    ServeOptions::augment(command, AccessOptions::wants).mut_args(|flag| flag.global(true))
});

#[derive(Args)]
pub(crate) struct Arguments {
    /// Print a commented file with every setting at its default
    #[arg(long)]
    sample: bool,
    #[command(flatten)]
    options: ServeOptions,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    if arguments.sample {
        let fields = Fields::of(json!({ "sample": SAMPLE }));
        return context.console.finish(fields, SAMPLE.trim_end(), Ok(()));
    }
    let mut resolved = arguments.options.resolve()?;
    resolved.check()?;
    let mut values = serde_json::Map::new();
    let mut lines = Vec::new();
    for setting in SETTINGS {
        let value = (setting.field)(&mut resolved).show();
        lines.push(match &value {
            Value::Null => format!("# {} is not set", setting.key),
            value => format!("{} = {value}", setting.key),
        });
        values.insert(setting.key.to_owned(), value);
    }
    let fields = Fields::of(json!({ "settings": values }));
    context.console.finish(fields, lines.join("\n"), Ok(()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys() -> Vec<&'static str> {
        SETTINGS.iter().map(|setting| setting.key).collect()
    }

    #[test]
    fn the_sample_gives_exactly_the_defaults() {
        let sample = SettingsFile::parse("sample", SAMPLE.as_bytes(), &keys()).unwrap();
        for setting in SETTINGS {
            let mut read = Resolved::default();
            let field = (setting.field)(&mut read);
            let default = field.show();
            let text = sample.get(setting.key);
            assert_eq!(text.is_none(), default.is_null(), "{}", setting.key);
            if let Some(text) = text {
                field
                    .set(Given::Text(text.as_ref(), Path::new("")))
                    .unwrap();
                assert_eq!(field.show(), default, "{}", setting.key);
            }
        }
    }

    #[test]
    fn the_sample_has_every_setting_with_its_flag_and_a_good_example() {
        let whole = SAMPLE.replace("\n#", "\n").replace("\n ", "\n# ");
        let sample = SettingsFile::parse("sample", whole.as_bytes(), &keys()).unwrap();
        for setting in SETTINGS {
            let text = sample.get(setting.key).expect(setting.key);
            assert!(
                SAMPLE.contains(&format!("(--{})", setting.flag)),
                "{}",
                setting.flag
            );
            if !SECRETS.contains(&setting.key) {
                let given = Given::Text(text.as_ref(), Path::new(""));
                setting.set(&mut Resolved::default(), given).unwrap();
            }
        }
    }
}
