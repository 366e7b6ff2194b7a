//! The kinds of value that a setting has: how each is read from text, and shown.

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use phalanx_config::settings::{format_size, parse_duration, parse_size};
use phalanx_replay::Spacing;
use phalanx_server::{CongestionControl, Credential, Proxy, WebUrl, WebhookUrl};
use phalanx_sim::Tick;
use serde_json::{Value, json};

use super::OnTerm;

/// Any clock can be set this far ahead.
const LONGEST: Duration = Duration::from_secs(10 * 31_557_600);

/// Far more of anything than one process can hold, and few enough to calculate with.
const MOST: u64 = 1 << 24;

#[derive(Clone, Copy)]
pub(super) enum Given<'a> {
    /// With the folder that a path in it is relative to.
    Text(&'a OsStr, &'a Path),
    /// A secret itself, in place of the path of its file.
    Secret(&'a OsStr),
}

impl<'a> Given<'a> {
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

/// An error says what is expected, and never repeats the value.
pub(super) trait Kind: Sized {
    fn read(given: Given) -> Result<Self, String>;
    fn show(&self) -> Value;
}

/// The place of a setting's value, whatever its kind.
pub(super) trait Field {
    fn set(&mut self, given: Given) -> Result<(), String>;
    /// Null if it is not set.
    fn show(&self) -> Value;
}

impl<T: Kind> Field for T {
    fn set(&mut self, given: Given) -> Result<(), String> {
        T::read(given).map(|value| *self = value)
    }

    fn show(&self) -> Value {
        Kind::show(self)
    }
}

/// `none` takes back what a weaker source has set.
impl<T: Kind> Kind for Option<T> {
    fn read(given: Given) -> Result<Self, String> {
        match given {
            Given::Text(text, _) if text == "none" => Ok(None),
            _ => T::read(given).map(Some),
        }
    }

    fn show(&self) -> Value {
        self.as_ref().map_or(Value::Null, Kind::show)
    }
}

/// Items with commas between them, or `none`.
impl<T: Kind> Kind for Vec<T> {
    fn read(given: Given) -> Result<Self, String> {
        let read = |item: &str| T::read(Given::Text(item.as_ref(), Path::new("")));
        match given.text()? {
            "none" => Ok(Vec::new()),
            items => items.split(',').map(read).collect(),
        }
    }

    fn show(&self) -> Value {
        let word = |item| Kind::show(item).as_str().unwrap_or_default().to_owned();
        let items: Vec<String> = self.iter().map(word).collect();
        json!((!items.is_empty()).then(|| items.join(",")))
    }
}

macro_rules! kinds {
    ($($(#[$note:meta])* $kind:ty: |$given:ident| $read:expr, |$value:ident| $show:expr;)*) => {$(
        $(#[$note])*
        impl Kind for $kind {
            fn read($given: Given) -> Result<Self, String> {
                $read
            }

            fn show(&self) -> Value {
                let $value = self;
                json!($show)
            }
        }
    )*};
}

kinds! {
    u16: |given| given.number(0, u16::MAX.into()), |number| number;
    u32: |given| given.number(1, u32::MAX.into()), |number| number;
    NonZero<u32>: |given| Kind::read(given).and_then(|it: u32| it.try_into().map_err(text_of)), |number| number;
    usize: |given| given.number(1, MOST), |number| number;
    Tick: |given| given.number(0, u32::MAX.into()).map(Tick), |tick| tick.0;
    /// Every setting of this type is a size.
    u64: |given| size(given.text()?), |bytes| format_size(*bytes);
    Duration: |given| duration(given.text()?), |time| humantime::format_duration(*time).to_string();
    bool: |given| truth(given.text()?), |truth| truth;
    String: |given| given.text().map(str::to_owned), |text| text;
    PathBuf: |given| path(given), |path| path.display().to_string();
    SocketAddr: |given| address(given.text()?), |address| address.to_string();
    WebhookUrl: |given| given.text()?.parse().map_err(text_of), |url| url.to_string();
    WebUrl: |given| given.text()?.parse().map_err(text_of), |url| url.to_string();
    Proxy: |given| given.text()?.parse().map_err(text_of), |range| range.to_string();
    CongestionControl: |given| given.text()?.parse().map_err(text_of), |name| name.to_string();
    Credential: |given| credential(given), |_secret| "(hidden)";
    Spacing: |given| spacing(given.text()?), |spacing| ticks_of(*spacing);
    OnTerm: |given| on_term(given.text()?), |action| format!("{action:?}").to_lowercase();
}

fn text_of(error: impl ToString) -> String {
    error.to_string()
}

fn size(text: &str) -> Result<u64, String> {
    parse_size(text).map_err(text_of)
}

fn duration(text: &str) -> Result<Duration, String> {
    match parse_duration(text).map_err(text_of)? {
        time if time > LONGEST => Err("expected at most 10 years".to_owned()),
        time => Ok(time),
    }
}

fn truth(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err("expected true or false".to_owned()),
    }
}

fn path(given: Given) -> Result<PathBuf, String> {
    match given {
        Given::Text(path, folder) if !path.is_empty() => Ok(folder.join(path)),
        _ => Err("expected a path".to_owned()),
    }
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let expected = "expected an IP address and a port, such as \"0.0.0.0:7420\" or \"[::]:7420\"";
    text.parse().map_err(|_| expected.to_owned())
}

fn credential(given: Given) -> Result<Credential, String> {
    match given {
        Given::Text(..) => Credential::read(&path(given)?).map_err(text_of),
        Given::Secret(_) => Credential::new(given.text()?).map_err(text_of),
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
    match text.to_ascii_lowercase().as_str() {
        "drain" => Ok(OnTerm::Drain),
        "suspend" => Ok(OnTerm::Suspend),
        _ => Err("expected \"drain\" or \"suspend\"".to_owned()),
    }
}
