//! The types of value that a setting has: how each is read from text, and shown.

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::ValueEnum;
use phalanx_config::settings::{format_size, parse_duration, parse_size};
use phalanx_replay::Spacing;
use phalanx_server::{CongestionControl, Credential, Proxy, WebUrl};
use phalanx_sim::Tick;
use serde_json::{Value, json};

use super::OnTerm;

/// The longest duration, which any clock can be set ahead by.
const LONGEST: Duration = Duration::from_secs(10 * 31_557_600);

/// The largest count: far more of anything than one process can hold, and few enough to calculate with.
const MOST: u64 = 1 << 24;

const EXPECTED_ADDRESS: &str =
    "expected an IP address and a port, such as \"0.0.0.0:7420\" or \"[::]:7420\"";

/// What a flag, a variable or the file gives for a setting.
#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    /// A text, and the folder that a path in it is relative to.
    Text(&'a OsStr, &'a Path),
    /// A secret itself, in place of the path of its file.
    Secret(&'a OsStr),
}

impl<'a> Input<'a> {
    fn text(self) -> Result<&'a str, String> {
        let (Self::Text(text, _) | Self::Secret(text)) = self;
        text.to_str()
            .map(str::trim)
            .ok_or_else(|| "expected text in UTF-8".to_owned())
    }

    fn number<T: TryFrom<u64>>(self, least: u64, most: u64) -> Result<T, String> {
        self.text()?
            .parse()
            .ok()
            .filter(|number| (least..=most).contains(number))
            .and_then(|number| T::try_from(number).ok())
            .ok_or_else(|| format!("expected a whole number from {least} to {most}"))
    }
}

/// The type of a setting. An error says what is expected, and never repeats the value.
pub(super) trait SettingValue: Sized {
    fn read(input: Input) -> Result<Self, String>;
    fn show(&self) -> Value;
}

/// A setting's field, whatever its type.
pub(super) trait Field {
    fn set(&mut self, input: Input) -> Result<(), String>;
    /// The value, or null if it is not set.
    fn show(&self) -> Value;
}

impl<T: SettingValue> Field for T {
    fn set(&mut self, input: Input) -> Result<(), String> {
        T::read(input).map(|value| *self = value)
    }

    fn show(&self) -> Value {
        SettingValue::show(self)
    }
}

/// `none` takes back what a weaker source has set.
impl<T: SettingValue> SettingValue for Option<T> {
    fn read(input: Input) -> Result<Self, String> {
        match input {
            Input::Text(text, _) if text == "none" => Ok(None),
            _ => T::read(input).map(Some),
        }
    }

    fn show(&self) -> Value {
        self.as_ref().map_or(Value::Null, SettingValue::show)
    }
}

/// A list is its items with commas between them, or `none`.
impl<T: SettingValue> SettingValue for Vec<T> {
    fn read(input: Input) -> Result<Self, String> {
        let read = |item: &str| T::read(Input::Text(item.as_ref(), Path::new("")));
        match input.text()? {
            "none" => Ok(Vec::new()),
            items => items.split(',').map(read).collect(),
        }
    }

    fn show(&self) -> Value {
        let shown = Vec::from_iter(self.iter().map(SettingValue::show));
        let items = Vec::from_iter(shown.iter().filter_map(Value::as_str));
        json!((!items.is_empty()).then(|| items.join(",")))
    }
}

/// Implements [`SettingValue`] for each `TYPE: READ, SHOW;`.
macro_rules! setting_values {
    ($($(#[$note:meta])* $kind:ty: |$input:ident| $read:expr, |$value:ident| $show:expr;)*) => {$(
        $(#[$note])*
        impl SettingValue for $kind {
            fn read($input: Input) -> Result<Self, String> {
                $read
            }

            fn show(&self) -> Value {
                let $value = self;
                json!($show)
            }
        }
    )*};
}

setting_values! {
    u16: |input| input.number(0, u16::MAX.into()), |number| number;
    u32: |input| input.number(1, u32::MAX.into()), |number| number;
    NonZero<u32>: |input| u32::read(input)?.try_into().map_err(text_of), |number| number;
    usize: |input| input.number(1, MOST), |number| number;
    Tick: |input| input.number(0, u32::MAX.into()).map(Tick), |tick| tick.0;
    /// Every setting of this type is a size.
    u64: |input| parse_size(input.text()?).map_err(text_of), |bytes| format_size(*bytes);
    Duration: |input| duration(input.text()?), |time| humantime::format_duration(*time).to_string();
    bool: |input| boolean(input.text()?), |switch| switch;
    String: |input| input.text().map(str::to_owned), |text| text;
    PathBuf: |input| path(input), |path| path.display().to_string();
    SocketAddr: |input| input.text()?.parse().map_err(|_| EXPECTED_ADDRESS.to_owned()), |address| address.to_string();
    WebUrl: |input| parse(input), |url| url.to_string();
    Proxy: |input| parse(input), |range| range.to_string();
    CongestionControl: |input| parse(input), |name| name.to_string();
    Credential: |input| credential(input), |_secret| "(hidden)";
    Spacing: |input| spacing(input.text()?), |spacing| ticks_of(*spacing);
    OnTerm: |input| on_term(input.text()?), |action| format!("{action:?}").to_lowercase();
}

fn text_of(error: impl ToString) -> String {
    error.to_string()
}

/// Reads a value whose own error says what is expected.
pub(super) fn parse<T: FromStr<Err: ToString>>(input: Input) -> Result<T, String> {
    input.text()?.parse().map_err(text_of)
}

fn duration(text: &str) -> Result<Duration, String> {
    match parse_duration(text).map_err(text_of)? {
        time if time > LONGEST => Err("expected at most 10 years".to_owned()),
        time => Ok(time),
    }
}

fn boolean(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err("expected true or false".to_owned()),
    }
}

fn path(input: Input) -> Result<PathBuf, String> {
    match input {
        Input::Text(path, folder) if !path.is_empty() => Ok(folder.join(path)),
        _ => Err("expected a path".to_owned()),
    }
}

fn credential(input: Input) -> Result<Credential, String> {
    match input {
        Input::Text(..) => Credential::read(&path(input)?).map_err(text_of),
        Input::Secret(_) => Credential::new(input.text()?).map_err(text_of),
    }
}

fn spacing(text: &str) -> Result<Spacing, String> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Spacing::Auto);
    }
    let expected = "expected \"auto\", a whole number of ticks, or 0 for no keyframes";
    let ticks = text.parse().map_err(|_| expected.to_owned())?;
    Ok(Spacing::of_ticks(Some(ticks)))
}

fn ticks_of(spacing: Spacing) -> Value {
    match spacing {
        Spacing::Every(ticks) => json!(ticks),
        Spacing::Never => json!(0),
        _ => json!("auto"),
    }
}

fn on_term(text: &str) -> Result<OnTerm, String> {
    OnTerm::from_str(text, true).map_err(|_| "expected \"drain\" or \"suspend\"".to_owned())
}
