//! One value of a RON text, and the ways to its parts.

use std::collections::BTreeSet;
use std::fmt::Display;

use phalanx_sim::limits::NAME_BYTES;
use phalanx_sim::spelling;
use phalanx_sim::spelling::Quoted;
use serde::Deserialize;

use super::syntax;
use crate::error::{ConfigError, Result};
use crate::source::Source;

/// A well-formed value that hasn't been given a type yet.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    source: &'a Source,
    /// A slice of the source, without the spaces and comments around it.
    pub(super) text: &'a str,
    /// The innermost field that holds the value, or nothing at the top.
    field: &'a str,
}

/// The name of a field or the key of a table, and its value.
pub(crate) type Pair<'a> = (Node<'a>, Node<'a>);

impl<'a> Node<'a> {
    pub fn root(source: &'a Source) -> Result<Self> {
        Ok(Self {
            source,
            text: syntax::root(source)?,
            field: "",
        })
    }

    /// Whether reading has been cancelled.
    pub fn is_halted(self) -> bool {
        self.source.is_halted()
    }

    /// An error at this value, whose cause speaks for itself.
    pub fn error(self, cause: impl Display) -> ConfigError {
        self.source.error(self.text, cause)
    }

    /// An error at this value, which also names the field that holds it.
    pub fn invalid(self, cause: impl Display) -> ConfigError {
        match self.field {
            "" => self.error(cause),
            field => self.error(format_args!("in {}: {cause}", Quoted(field))),
        }
    }

    pub fn expected(self, what: impl Display) -> ConfigError {
        self.invalid(format_args!("expected {what}, found {}", Quoted(self.text)))
    }

    /// Reads a quoted name, such as that of a kind or a group.
    pub fn name(self) -> Result<String> {
        let name: String = self.read()?;
        if name.is_empty() || name.len() > NAME_BYTES {
            return Err(self.expected(format_args!("a name of 1 to {NAME_BYTES} bytes")));
        }
        Ok(name)
    }

    /// Splits `Move(to: x)` into its name, which is one of `valid`, and the rest.
    pub fn variant(self, what: &str, valid: &[&str]) -> Result<(&'a str, Self)> {
        let (name, body) = self.split_name();
        if name.is_empty() {
            let names = spelling::choices(valid);
            let hint = if self.is_quoted(valid) {
                " without quotes"
            } else {
                ""
            };
            return Err(self.expected(format_args!("{names}{hint}")));
        }
        if !valid.contains(&name) {
            return Err(self.error(spelling::unknown(what, name, valid.iter().copied())));
        }
        Ok((name, body))
    }

    /// Whether this begins with a name, or is one of `valid` that was put in quotes by mistake.
    pub fn is_variant(self, valid: &[&str]) -> bool {
        !self.split_name().0.is_empty() || self.is_quoted(valid)
    }

    fn is_quoted(self, names: &[&str]) -> bool {
        names.contains(&syntax::split_name(self.text.trim_start_matches('"')).0)
    }

    /// Reads what follows a name: the `x` of `(x)`, or nothing.
    pub fn argument<T: Deserialize<'a>>(self) -> Result<Option<T>> {
        if self.text.is_empty() || self.tuple(0).is_ok() {
            return Ok(None);
        }
        self.tuple(1)?[0].read().map(Some)
    }

    pub fn split_name(self) -> (&'a str, Self) {
        let (name, body) = syntax::split_name(self.text);
        (name, self.part(body))
    }

    /// Drops the name of its type, which RON allows before a struct.
    pub fn without_name(self, type_name: &str) -> Self {
        match self.split_name() {
            (name, body) if name == type_name => body,
            _ => self,
        }
    }

    /// The `x` of `Name(x)`, `(x)` or `x`.
    pub(super) fn unwrapped(self, name: &str) -> Self {
        match self.without_name(name).tuple(1).as_deref() {
            Ok(&[inner]) => inner,
            _ => self,
        }
    }

    /// The `x` of `Some(x)` or `x`, and nothing for `None`.
    pub fn optional(self) -> Option<Self> {
        match self.split_name() {
            ("None", rest) if rest.text.is_empty() => None,
            ("Some", _) => Some(self.unwrapped("Some")),
            _ => Some(self),
        }
    }

    /// The items of `[a, b]`.
    pub fn list(self) -> Result<Vec<Self>> {
        let items = self.parts(syntax::list(self.text), "a list in square brackets")?;
        Ok(items.into_iter().map(|item| self.part(item)).collect())
    }

    /// The items of `(a, b)`, which must be `length` in number.
    pub(super) fn tuple(self, length: usize) -> Result<Vec<Self>> {
        let plural = if length == 1 { "" } else { "s" };
        let shape = format_args!("{length} value{plural} in parentheses");
        let items = self.parts(syntax::tuple(self.text), shape)?;
        if items.len() != length {
            return Err(self.expected(shape));
        }
        Ok(items.into_iter().map(|item| self.part(item)).collect())
    }

    /// The entries of `{ "a": x, "b": y }`, of which no two have the same key.
    pub fn table(self) -> Result<Vec<Pair<'a>>> {
        let entries = self.parts(syntax::table(self.text), "a table in curly brackets")?;
        self.refuse_repeats(&entries)?;
        let pair = |(key, value)| (self.part(key), self.part(value));
        Ok(entries.into_iter().map(pair).collect())
    }

    /// The fields of `(a: x, b: y)`, each of which is given once, and is one of `valid` if that is known.
    pub(super) fn fields(self, valid: Option<&[&str]>) -> Result<Vec<Pair<'a>>> {
        if self.is_halted() {
            return Err(self.error("reading was cancelled"));
        }
        if self.text.is_empty() {
            return Ok(Vec::new());
        }
        let example = valid.and_then(<[_]>::first).unwrap_or(&"name");
        let shape = format_args!("fields in parentheses, as in `({example}: ...)`");
        let fields = self.parts(syntax::fields(self.text), shape)?;
        if let Some(valid) = valid
            && let Some((name, _)) = fields.iter().find(|(name, _)| !valid.contains(name))
        {
            let cause = spelling::unknown("field", name, valid.iter().copied());
            return Err(self.source.error(name, cause));
        }
        self.refuse_repeats(&fields)?;
        let pair = |(name, text)| (self.part(name), self.value_of(name, text));
        Ok(fields.into_iter().map(pair).collect())
    }

    /// The field of that name, if this is a struct or a variant that has one.
    pub fn get(self, name: &str) -> Option<Self> {
        let fields = syntax::fields(self.split_name().1.text).ok()?;
        let (field, text) = fields.into_iter().find(|(field, _)| *field == name)?;
        Some(self.value_of(field, text))
    }

    fn value_of(self, field: &'a str, text: &'a str) -> Self {
        Self {
            field,
            ..self.part(text)
        }
    }

    fn part(self, text: &'a str) -> Self {
        Self { text, ..self }
    }

    /// The text is well formed, so splitting fails only on a limit or on another shape.
    fn parts<T>(self, split: ron::Result<T>, shape: impl Display) -> Result<T> {
        split.map_err(|error| match error {
            ron::Error::Message(limit) => self.invalid(limit),
            _ => self.expected(shape),
        })
    }

    fn refuse_repeats(self, pairs: &[(&'a str, &'a str)]) -> Result<()> {
        let mut seen = BTreeSet::new();
        for &(key, _) in pairs {
            // Escapes give one text several spellings.
            let meaning = ron::from_str::<String>(key).unwrap_or_else(|_| key.to_owned());
            if let Some(repeated) = seen.replace(meaning) {
                let cause = format_args!("{} is given twice", Quoted(&repeated));
                return Err(self.part(key).invalid(cause));
            }
        }
        Ok(())
    }
}
