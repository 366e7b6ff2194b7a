//! State as a tree of named values, for dumps and for finding where two states differ.

use std::fmt;

use super::{State, Visitor};
use crate::Fx;
use crate::reflect::SmolStr;

/// Any [`State`], with its field names. It displays as one line of JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// An option without a value, or the missing side of a [`Difference`].
    Absent,
    /// A truth value.
    Boolean(bool),
    /// A whole number, or an entity's id.
    Integer(i128),
    /// A fixed-point number.
    Fixed(Fx),
    /// A string, or the name of a variant that has no fields.
    Text(String),
    /// A sequence.
    List(Vec<Value>),
    /// Named fields. A variant with fields is a record whose one field is named after it.
    Record(Vec<(SmolStr, Value)>),
}

/// One field in which two values differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The path to the field, such as `position.x` or `queue.2.target`.
    pub field: String,
    /// What the first value holds there.
    pub left: Value,
    /// What the second holds.
    pub right: Value,
}

impl Value {
    /// The tree of a value.
    pub fn of<T: State>(value: &T) -> Self {
        let mut builder = Builder::default();
        value.visit(&mut builder);
        builder.done.unwrap_or(Self::Absent)
    }

    /// A record of these fields.
    pub fn record<N: Into<SmolStr>>(fields: impl IntoIterator<Item = (N, Self)>) -> Self {
        let fields = fields.into_iter();
        Self::Record(fields.map(|(name, value)| (name.into(), value)).collect())
    }

    /// A record's field.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Record(fields) = self else {
            return None;
        };
        let (_, value) = fields.iter().find(|field| field.0 == name)?;
        Some(value)
    }

    /// As JSON for a report. One longer than 1 kB, such as a whole list, becomes a text and is cut.
    pub fn to_json(&self) -> serde_json::Value {
        const MOST_BYTES: usize = 1024;
        let text = self.to_string();
        if text.len() > MOST_BYTES {
            return format!("{}…", &text[..text.floor_char_boundary(MOST_BYTES)]).into();
        }
        serde_json::from_str(&text).unwrap_or(serde_json::Value::String(text))
    }

    /// Every innermost field that differs.
    ///
    /// ```
    /// use phalanx_sim::{Vec2, state::Value};
    ///
    /// let [a, b] = [2, 5].map(|y| Value::of(&vec![Vec2::int(1, y)]));
    /// let found = a.diff(&b);
    /// assert_eq!(found.len(), 1);
    /// assert_eq!((found[0].field.as_str(), found[0].right.to_string()), ("0.y", "5".into()));
    /// ```
    pub fn diff(&self, other: &Self) -> Vec<Difference> {
        self.first_differences(other, usize::MAX)
    }

    /// Like [`diff`](Self::diff), but stops at `most`.
    pub fn first_differences(&self, other: &Self, most: usize) -> Vec<Difference> {
        let mut found = Vec::new();
        self.diff_at("", other, most, &mut found);
        found
    }

    fn diff_at(&self, path: &str, other: &Self, most: usize, found: &mut Vec<Difference>) {
        let mut descend = |name: &dyn fmt::Display, left: Option<&Self>, right: Option<&Self>| {
            if found.len() >= most {
                return;
            }
            let path = format!("{path}{}{name}", if path.is_empty() { "" } else { "." });
            let left = left.unwrap_or(&Self::Absent);
            left.diff_at(&path, right.unwrap_or(&Self::Absent), most, found);
        };
        match (self, other) {
            _ if self == other => {}
            (Self::List(left), Self::List(right)) => {
                (0..left.len().max(right.len()))
                    .for_each(|i| descend(&i, left.get(i), right.get(i)));
            }
            (Self::Record(left), Self::Record(right)) => {
                let added = right.iter().filter(|(name, _)| self.get(name).is_none());
                left.iter()
                    .chain(added)
                    .for_each(|(name, _)| descend(name, self.get(name), other.get(name)));
            }
            _ => found.push(Difference {
                field: path.into(),
                left: self.clone(),
                right: other.clone(),
            }),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index: usize| if index == 0 { "" } else { "," };
        match self {
            Self::Absent => f.write_str("null"),
            Self::Boolean(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Fixed(value) => value.fmt(f),
            Self::Text(text) => serde_json::Value::from(text.as_str()).fmt(f),
            Self::List(items) => {
                f.write_str("[")?;
                for (i, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(i))?;
                }
                f.write_str("]")
            }
            Self::Record(fields) => {
                f.write_str("{")?;
                for (i, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}\"{name}\":{value}", comma(i))?;
                }
                f.write_str("}")
            }
        }
    }
}

/// The containers that are still open, innermost last.
#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    done: Option<Value>,
}

enum Open {
    List(Vec<Value>),
    Record(Vec<(SmolStr, Value)>),
    Variant(SmolStr, Option<Value>),
}

impl Builder {
    fn put(&mut self, value: Value) {
        match self.open.last_mut() {
            Some(Open::List(items)) => items.push(value),
            Some(Open::Record(fields)) => {
                if let Some(field) = fields.last_mut() {
                    field.1 = value;
                }
            }
            Some(Open::Variant(_, inner)) => *inner = Some(value),
            None => self.done = Some(value),
        }
    }
}

impl Visitor for Builder {
    fn unsigned(&mut self, value: u64, _bits: u32) {
        self.put(Value::Integer(value.into()));
    }

    fn signed(&mut self, value: i64, _bits: u32) {
        self.put(Value::Integer(value.into()));
    }

    fn fixed(&mut self, value: Fx) {
        self.put(Value::Fixed(value));
    }

    fn boolean(&mut self, value: bool) {
        self.put(Value::Boolean(value));
    }

    fn text(&mut self, value: &str) {
        self.put(Value::Text(value.into()));
    }

    fn optional(&mut self, present: bool) {
        if !present {
            self.put(Value::Absent);
        }
    }

    fn list(&mut self, _length: u32) {
        self.open.push(Open::List(Vec::new()));
    }

    fn variant(&mut self, _index: u8, name: &str) {
        self.open.push(Open::Variant(name.into(), None));
    }

    fn record(&mut self) {
        self.open.push(Open::Record(Vec::new()));
    }

    fn field(&mut self, name: &str) {
        if let Some(Open::Record(fields)) = self.open.last_mut() {
            fields.push((name.into(), Value::Absent));
        }
    }

    fn end(&mut self) {
        match self.open.pop() {
            Some(Open::List(items)) => self.put(Value::List(items)),
            Some(Open::Record(fields)) => self.put(Value::Record(fields)),
            Some(Open::Variant(name, None)) => self.put(Value::Text(name.into())),
            Some(Open::Variant(name, Some(inner))) => self.put(Value::Record(vec![(name, inner)])),
            None => {}
        }
    }
}
