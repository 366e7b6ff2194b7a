//! Uses `ron` to check a text and to split values into their parts.

use std::fmt;

use ron::Error;
use ron::value::RawValue;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use phalanx_sim::spelling::Quoted;

use crate::error::{ConfigError, Result};
use crate::limits::ENTRIES;
use crate::source::{Source, UNDECODED, UNDECODED_CAUSE};

/// Checks that the source is one well-formed value, and returns it without what surrounds it.
pub(super) fn root(source: &Source) -> Result<&str> {
    let text = source.text();
    let mut parser = ron::Deserializer::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.span.end.line - 1);
        refuse(source, line.unwrap_or(source.end()), &error.code)
    })?;
    let value = parser.remainder();
    if value.is_empty() {
        return Err(source.error(source.end(), "the file is empty"));
    }
    IgnoredAny::deserialize(&mut parser)
        .and_then(|_| parser.end())
        .map_err(|error| refuse(source, parser.remainder(), &error))?;
    let value = RawValue::from_ron(value).map_err(|error| refuse(source, value, &error.code))?;
    Ok(bare(value))
}

/// `rest` is the text from where the parser gave up.
fn refuse(source: &Source, rest: &str, error: &Error) -> ConfigError {
    let cause = match (error, rest.chars().next()) {
        (Error::UnclosedBlockComment, _) => {
            let start = source.text().rfind("/*");
            let comment = start.map_or(rest, |start| &source.text()[start..]);
            return source.error(comment, "a comment that begins with `/*` never ends");
        }
        (Error::ExpectedStringEnd, _) => "this text lacks its closing `\"`",
        (_, None) => {
            let cause = "the file ends before its brackets are closed";
            return source.error(source.end(), cause);
        }
        (Error::InvalidEscape(_), _) => {
            r"a backslash in quotes begins an escape; in a path, write `/` or `\\`"
        }
        (Error::ExceededRecursionLimit, _) => "the brackets are nested too deeply",
        (_, Some(UNDECODED)) => UNDECODED_CAUSE,
        (_, Some('#')) => "unexpected `#`; a comment begins with `//`",
        (_, Some('\'' | '‘' | '“' | '”')) | (Error::ExpectedChar, _) => {
            "text goes between plain double quotes (\")"
        }
        (Error::TrailingCharacters, _) => {
            "more follows the first value; is an opening bracket missing, or a closing one too many?"
        }
        (Error::ExpectedComma, Some(':')) => {
            r#"unexpected `:`; fields are written `(name: value)`, and tables `{"name": value}`"#
        }
        (Error::SuggestRawIdentifier(word), _) => {
            let word = Quoted(word);
            let cause = format!("{word} names no field; names join with `_`, decimals with `.`");
            return source.error(rest, cause);
        }
        (_, Some(found)) => {
            let expected = match error {
                Error::ExpectedComma => "a comma or the matching bracket",
                Error::ExpectedMapColon => "a colon",
                Error::ExpectedIdentifier => "the name of a field",
                Error::UnexpectedChar(other) if *other == found => "a value",
                other => return source.error(rest, format!("this is not valid RON: {other}")),
            };
            return source.error(rest, format!("expected {expected}, found {found:?}"));
        }
    };
    source.error(rest, cause)
}

/// Splits `Move(to: x)` into `Move` and `(to: x)`. Either may be empty.
pub(super) fn split_name(value: &str) -> (&str, &str) {
    let is_name = value.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let length = match value.find(|c: char| !c.is_alphanumeric() && c != '_') {
        _ if !is_name => 0,
        length => length.unwrap_or(value.len()),
    };
    let (name, rest) = value.split_at(length);
    let after_comments = ron::Deserializer::from_str(rest).map(|parser| parser.remainder());
    (name, after_comments.unwrap_or(rest))
}

/// The items of `[a, b]`.
pub(super) fn list(value: &str) -> ron::Result<Vec<&str>> {
    ron::Deserializer::from_str(value)?.deserialize_seq(Items)
}

/// The items of `(a, b)`.
pub(super) fn tuple(value: &str) -> ron::Result<Vec<&str>> {
    ron::Deserializer::from_str(value)?.deserialize_tuple(0, Items)
}

/// The names and values of `(a: x, b: y)`.
pub(super) fn fields(value: &str) -> ron::Result<Vec<(&str, &str)>> {
    ron::Deserializer::from_str(value)?.deserialize_struct("", &[], Pairs::Fields)
}

/// The keys and values of `{ "a": x, "b": y }`.
pub(super) fn table(value: &str) -> ron::Result<Vec<(&str, &str)>> {
    ron::Deserializer::from_str(value)?.deserialize_map(Pairs::Table)
}

fn bare(value: &RawValue) -> &str {
    value.trim().get_ron()
}

fn collect<T, E: de::Error>(mut next: impl FnMut() -> Result<Option<T>, E>) -> Result<Vec<T>, E> {
    let mut entries = Vec::new();
    while let Some(entry) = next()? {
        if entries.len() == ENTRIES {
            return Err(E::custom(format!("more than {ENTRIES} entries")));
        }
        entries.push(entry);
    }
    Ok(entries)
}

struct Items;

impl<'a> Visitor<'a> for Items {
    type Value = Vec<&'a str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("values")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        collect(|| Ok(items.next_element()?.map(bare)))
    }
}

enum Pairs {
    Fields,
    Table,
}

impl<'a> Visitor<'a> for Pairs {
    type Value = Vec<(&'a str, &'a str)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("named values")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut pairs: A) -> Result<Self::Value, A::Error> {
        collect(|| {
            let key = match self {
                Self::Fields => pairs.next_key()?,
                Self::Table => pairs.next_key()?.map(bare),
            };
            key.map(|key| Ok((key, bare(pairs.next_value()?))))
                .transpose()
        })
    }
}
