//! A server's settings, and `phalanx settings`, which shows them.
//!
//! [`table`] lists every setting, [`sources`] reads them from flags, variables and a file, and
//! [`resolved`] holds the outcome. The webhook's and the fleet's each have a module of their own.

#[cfg_attr(not(feature = "agones"), path = "settings/no_fleet.rs")]
mod fleet;
mod resolved;
mod sources;
mod table;
mod value;
#[cfg_attr(not(feature = "webhook"), path = "settings/no_webhook.rs")]
mod webhook;

use clap::Args;
use phalanx_config::settings::SAMPLE;
use serde_json::{Value, json};

pub(crate) use self::fleet::Fleet;
pub(crate) use self::resolved::{OnTerm, ServerSettings};
pub(crate) use self::sources::{AccessOptions, ServeOptions};
use self::table::SETTINGS;
pub(crate) use self::table::match_flag;
use crate::cli::{Context, Failure};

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
        let fields = json!({ "sample": SAMPLE });
        return context.console.finish(fields, SAMPLE.trim_end(), Ok(()));
    }
    let mut resolved = arguments.options.resolve()?;
    resolved.check()?;
    let mut values = serde_json::Map::new();
    let mut lines = Vec::new();
    for setting in SETTINGS.iter() {
        let value = (setting.field)(&mut resolved).show();
        lines.push(match &value {
            Value::Null => format!("# {} is not set", setting.key),
            value => format!("{} = {value}", setting.key),
        });
        values.insert(setting.key.clone(), value);
    }
    let fields = json!({ "settings": values });
    context.console.finish(fields, lines.join("\n"), Ok(()))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use phalanx_config::settings::SettingsFile;

    use super::value::Input;
    use super::*;

    fn keys() -> Vec<&'static str> {
        SETTINGS.iter().map(|setting| &*setting.key).collect()
    }

    #[test]
    fn the_sample_gives_exactly_the_defaults() {
        let sample = SettingsFile::parse("sample", SAMPLE.as_bytes(), &keys()).unwrap();
        for setting in SETTINGS.iter() {
            let mut read = ServerSettings::default();
            let field = (setting.field)(&mut read);
            let default = field.show();
            let text = sample.get(&setting.key);
            assert_eq!(text.is_none(), default.is_null(), "{}", setting.key);
            if let Some(text) = text {
                field
                    .set(Input::Text(text.as_ref(), Path::new("")))
                    .unwrap();
                assert_eq!(field.show(), default, "{}", setting.key);
            }
        }
    }

    #[test]
    fn the_sample_has_every_setting_with_its_flag_and_a_good_example() {
        let whole = SAMPLE.replace("\n#", "\n").replace("\n ", "\n# ");
        let sample = SettingsFile::parse("sample", whole.as_bytes(), &keys()).unwrap();
        for setting in SETTINGS.iter() {
            let text = sample.get(&setting.key).expect(&setting.key);
            assert!(
                SAMPLE.contains(&format!("(--{})", setting.flag)),
                "{}",
                setting.flag
            );
            if !setting.is_secret() {
                let given = Input::Text(text.as_ref(), Path::new(""));
                setting.set(&mut ServerSettings::default(), given).unwrap();
            }
        }
    }
}
