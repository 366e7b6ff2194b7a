//! Reads a file of settings in TOML. Which keys there are, and what they mean, is up to the caller.

mod quantities;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use toml::de::{DeTable, DeValue};

pub use self::quantities::{QuantityError, format_size, parse_duration, parse_size};
use phalanx_sim::spelling;
use phalanx_sim::spelling::Quoted;

use crate::disk;
use crate::error::{ConfigError, Result};
use crate::limits::SETTINGS_BYTES;
use crate::source::{Source, UNDECODED, UNDECODED_CAUSE};

/// A server's settings file with every key, its default and a comment.
pub const SAMPLE: &str = include_str!("../phalanx.toml");

/// The text of a file that a setting names, such as a token or a certificate. It is in UTF-8, or
/// in UTF-16 with a byte order mark.
///
/// # Errors
/// If it is unreadable or too large. The error names neither the file nor its contents.
pub fn read_text(path: &Path) -> io::Result<String> {
    let source = Source::decode(String::new(), &disk::read(path, SETTINGS_BYTES)?);
    Ok(source.text().to_owned())
}

/// The values of a file, each as the text that a flag would give.
///
/// A key in a section is called `SECTION.KEY`. No error of this type quotes a value, since a
/// secret may have been put where it does not belong.
///
/// ```
/// use phalanx_config::settings::SettingsFile;
///
/// let keys = ["match.grace", "match.spectators"];
/// let file = SettingsFile::parse("my.toml", b"[match]\nspectators = 1_000", &keys)?;
/// assert_eq!(file.get("match.spectators"), Some("1000"));
/// let error = SettingsFile::parse("my.toml", b"[match]\ngrase = '9s'", &keys).unwrap_err();
/// assert_eq!(error.to_string(), "my.toml:2:1: unknown setting `grase`; did you mean `grace`?");
/// # Ok::<(), phalanx_config::ConfigError>(())
/// ```
pub struct SettingsFile {
    source: Source,
    /// By key, each value and its offset in the text.
    values: BTreeMap<String, (String, usize)>,
}

impl SettingsFile {
    /// Reads the file at `path`, which may hold any of `keys`.
    ///
    /// # Errors
    /// If it is unreadable or malformed, or holds another key.
    pub fn load(path: &Path, keys: &[&str]) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = disk::read(path, SETTINGS_BYTES).map_err(|error| {
            ConfigError::new(&name, None, format!("can't read the settings: {error}"))
        })?;
        Self::parse(&name, &bytes, keys)
    }

    /// Reads the bytes of a file, which errors call `name`.
    ///
    /// # Errors
    /// If they are malformed, or hold a key that is not in `keys`.
    pub fn parse(name: &str, bytes: &[u8], keys: &[&str]) -> Result<Self> {
        let source = Source::decode(name.to_owned(), bytes);
        let table = DeTable::parse(source.text()).map_err(|error| malformed(&source, &error))?;
        let mut file = Self {
            source: source.clone(),
            values: BTreeMap::new(),
        };
        file.read_table("", table.get_ref(), keys)?;
        Ok(file)
    }

    /// The value of `key`, if the file gives one.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(|(text, _)| text.as_str())
    }

    /// An error at the value of `key`.
    pub fn error(&self, key: &str, cause: impl Display) -> ConfigError {
        let at = self.values.get(key).map_or(0, |(_, offset)| *offset);
        error_at(&self.source, at, format_args!("`{key}`: {cause}"))
    }

    /// `prefix` is empty at the top, and else a section's name with its dot.
    fn read_table(&mut self, prefix: &str, table: &DeTable, keys: &[&str]) -> Result<()> {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(name, _)| name.span().start);
        for (name, value) in entries {
            let key = format!("{prefix}{}", name.get_ref());
            let section = format!("{key}.");
            let is_section = keys.iter().any(|known| known.starts_with(&section));
            let refuse = |cause: &str| error_at(&self.source, name.span().start, cause);
            match value.get_ref() {
                DeValue::Table(inner) if is_section => self.read_table(&section, inner, keys)?,
                _ if is_section => {
                    return Err(refuse(&format!("`{key}` is a section; write `[{key}]`")));
                }
                // A quoted key with a dot could repeat one that is in its section.
                _ if self.values.contains_key(&key) => {
                    return Err(refuse(&format!("`{key}` is given twice")));
                }
                other if keys.contains(&key.as_str()) => {
                    let at = value.span().start;
                    let text = as_text(other)
                        .map_err(|cause| error_at(&self.source, at, format!("`{key}`: {cause}")))?;
                    self.values.insert(key, (text, at));
                }
                other => {
                    let cause = unknown(prefix, name.get_ref(), other.is_table(), keys);
                    return Err(refuse(&cause));
                }
            }
        }
        Ok(())
    }
}

/// Shows the keys only, since a value may be a secret.
impl fmt::Debug for SettingsFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.values.keys()).finish()
    }
}

fn as_text(value: &DeValue) -> Result<String, &'static str> {
    match value {
        DeValue::String(text) if text.contains(UNDECODED) => Err(UNDECODED_CAUSE),
        DeValue::String(text) if text.contains(char::is_control) => Err(
            "the text holds a control character; write a path with backslashes in 'single quotes'",
        ),
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map(|number| number.to_string())
            .map_err(|_| "the number is too large"),
        DeValue::Float(number) => Ok(number.as_str().to_owned()),
        DeValue::Boolean(switch) => Ok(switch.to_string()),
        _ => Err("expected one value: text in quotes, a number, true or false"),
    }
}

/// The cause of the error for an unknown key, with a guess at what was meant.
fn unknown(prefix: &str, name: &str, is_table: bool, keys: &[&str]) -> String {
    let here = keys.iter().filter_map(|key| key.strip_prefix(prefix));
    if is_table && prefix.is_empty() {
        let mut sections: Vec<&str> = here
            .filter_map(|key| Some(key.split_once('.')?.0))
            .collect();
        sections.dedup();
        return spelling::unknown("section", name, sections);
    }
    let section = keys.iter().find_map(|key| match key.split_once('.') {
        Some((section, last)) if last == name => Some(format!("under `[{section}]`")),
        None if *key == name => Some("above the first section".to_owned()),
        _ => None,
    });
    match section {
        Some(section) => format!("the setting {} belongs {section}", Quoted(name)),
        None => spelling::unknown("setting", name, here.filter(|key| !key.contains('.'))),
    }
}

/// The error for bad TOML, with advice that fits its line.
fn malformed(source: &Source, error: &toml::de::Error) -> ConfigError {
    let at = error.span().map_or(0, |span| span.start);
    let (before, after) = source.text().split_at_checked(at).unwrap_or_default();
    let line = || {
        let start = before.rsplit('\n').next().unwrap_or_default().chars();
        let whole = start.chain(after.chars().take_while(|&character| character != '\n'));
        whole.take_while(|&character| character != '#')
    };
    let advice = if line().any(|character| matches!(character, '“' | '”' | '„' | '‘' | '’'))
    {
        "; use straight quotes"
    } else if line().any(|character| character.is_whitespace() && !character.is_ascii()) {
        "; this line holds a special space, such as a no-break one"
    } else if line().any(|character| character == '\\') {
        "; write a path with backslashes in 'single quotes'"
    } else {
        "; a line is `[section]` or `key = \"value\"`"
    };
    error_at(source, at, format_args!("{}{advice}", error.message()))
}

fn error_at(source: &Source, offset: usize, cause: impl Display) -> ConfigError {
    source.error(source.text().get(offset..).unwrap_or(source.end()), cause)
}
