//! Reads settings from flags, then variables, then a file: the first that has one decides.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::ValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, FromArgMatches};
use phalanx_config::settings::{SAMPLE, SettingsFile, read_text};
use phalanx_server::Credential;

use super::ServerSettings;
use super::table::{SETTINGS, Setting};
use super::value::Input;
use crate::cli::Failure;

const CONFIG: &str = "config";

/// The settings by which a command on the server's machine finds the API and its token.
const ACCESS_KEYS: [&str; 3] = ["data", "allow_plain_http", "api.token_file"];

/// `--config`, and a flag and a variable for each setting, or only for those of [`ACCESS_KEYS`].
pub(crate) struct Sources<const ACCESS_ONLY: bool> {
    config: Option<PathBuf>,
    /// What flags and variables give, by key.
    given: BTreeMap<&'static str, (OsString, ValueSource)>,
}

/// The sources of all of a server's settings.
pub(crate) type ServeOptions = Sources<false>;

/// How a command finds a running server's API and its token.
#[derive(Args)]
pub(crate) struct AccessOptions {
    /// The server's API [default: the one that its data folder names]
    #[arg(long, value_name = "URL", env = "PHALANX_API_URL")]
    #[arg(hide_env_values = true, global = true, help_heading = "API")]
    pub(crate) api: Option<String>,
    #[command(flatten)]
    sources: Sources<true>,
}

/// The values of [`ACCESS_KEYS`].
pub(crate) struct Access {
    pub(crate) data: PathBuf,
    pub(crate) token: Option<Credential>,
    pub(crate) allow_plain_http: bool,
}

impl ServeOptions {
    /// Just this file, without any flag.
    pub(crate) fn of_file(path: &Path) -> Self {
        Self {
            config: Some(path.to_owned()),
            given: BTreeMap::new(),
        }
    }

    pub(crate) fn resolve(&self) -> Result<ServerSettings, Failure> {
        self.read()?.complete()
    }
}

impl AccessOptions {
    /// Reads no other setting, since its files may be out of this user's reach.
    pub(crate) fn resolve(&self) -> Result<Access, Failure> {
        let settings = self.sources.read()?;
        Ok(Access {
            data: settings.host.data,
            token: settings.api.token,
            allow_plain_http: settings.allow_plain_http,
        })
    }
}

impl<const ACCESS_ONLY: bool> Sources<ACCESS_ONLY> {
    fn settings() -> impl Iterator<Item = &'static Setting> {
        let is_read = |setting: &&Setting| !ACCESS_ONLY || ACCESS_KEYS.contains(&&*setting.key);
        SETTINGS.iter().filter(is_read)
    }

    fn read(&self) -> Result<ServerSettings, Failure> {
        let mut keys: Vec<&str> = SETTINGS.iter().map(|setting| &*setting.key).collect();
        // The sample sets these, and it has to open in a build that has no use for them.
        if cfg!(not(feature = "webhook")) {
            keys.extend([
                "webhook.timeout",
                "webhook.first_retry",
                "webhook.longest_retry",
            ]);
        }
        if cfg!(not(feature = "agones")) {
            keys.extend(["fleet.room_time", "fleet.idle_time"]);
        }
        let path = self.config.as_deref();
        let load = |path| SettingsFile::load(path, &keys);
        let file = path.map(load).transpose()?;
        let folder = path.and_then(Path::parent).unwrap_or(Path::new(""));
        let is_from_sample = path.is_some_and(is_from_sample);
        let mut settings = ServerSettings::default();
        for setting in Self::settings() {
            if self.read_flag_or_variable(setting, &mut settings)? {
                settings.given.insert(&setting.key);
            } else if let Some(file) = &file
                && let Some(text) = file.get(&setting.key)
            {
                let default = (setting.field)(&mut settings).show();
                setting
                    .set(&mut settings, Input::Text(text.as_ref(), folder))
                    .map_err(|cause| file.error(&setting.key, cause))?;
                if !is_from_sample || (setting.field)(&mut settings).show() != default {
                    settings.given.insert(&setting.key);
                }
            }
        }
        Ok(settings)
    }

    /// Returns whether a flag or a variable gave the setting.
    fn read_flag_or_variable(
        &self,
        setting: &Setting,
        settings: &mut ServerSettings,
    ) -> Result<bool, Failure> {
        let here = Path::new("");
        let secret = secret_variable(setting);
        let (origin, input) = match (self.given.get(&*setting.key), &secret) {
            (Some((text, ValueSource::CommandLine)), _) => {
                (format!("--{}", setting.flag), Input::Text(text, here))
            }
            (Some(_), Some((name, _))) => {
                let cause = format!("{name}: {} is set too", setting.variable());
                return Err(Failure::Usage(cause));
            }
            (Some((text, _)), None) => (setting.variable(), Input::Text(text, here)),
            (None, Some((name, secret))) => (name.clone(), Input::Secret(secret)),
            (None, None) => return Ok(false),
        };
        setting
            .set(settings, input)
            .map_err(|cause| Failure::Usage(format!("{origin}: {cause}")))?;
        Ok(true)
    }
}

/// Whether `init` wrote this file. It writes every default, and one that is left there is no choice.
fn is_from_sample(file: &Path) -> bool {
    read_text(file).is_ok_and(|text| text.lines().next() == SAMPLE.lines().next())
}

/// The name and the value of the variable that holds this setting's secret, if there is one.
fn secret_variable(setting: &Setting) -> Option<(String, OsString)> {
    let variable = setting.is_secret().then(|| setting.variable())?;
    let name = variable.strip_suffix("_FILE")?;
    let secret = env::var_os(name).filter(|secret| !secret.is_empty())?;
    Some((name.to_owned(), secret))
}

impl<const ACCESS_ONLY: bool> FromArgMatches for Sources<ACCESS_ONLY> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        // Service managers set a variable to nothing in order to leave it out.
        let read = |id| {
            let items = matches.get_many::<OsString>(id)?;
            let text = Vec::from_iter(items.cloned()).join(",".as_ref());
            let source = matches.value_source(id)?;
            (source == ValueSource::CommandLine || !text.is_empty()).then_some((text, source))
        };
        let given = |setting: &'static Setting| Some((&*setting.key, read(&setting.key)?));
        Ok(Self {
            config: read(CONFIG).map(|(path, _)| path.into()),
            given: Self::settings().filter_map(given).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|sources| *self = sources)
    }
}

impl<const ACCESS_ONLY: bool> Args for Sources<ACCESS_ONLY> {
    fn augment_args(command: clap::Command) -> clap::Command {
        let config = Arg::new(CONFIG)
            .long(CONFIG)
            .value_name("FILE")
            .value_parser(ValueParser::os_string())
            .env("PHALANX_CONFIG")
            .help_heading("Server")
            .help("The server's settings in TOML; `phalanx settings --sample` prints them all");
        let flags = [config]
            .into_iter()
            .chain(Self::settings().map(Setting::argument));
        command.args(flags.map(|flag| flag.global(ACCESS_ONLY)))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}
