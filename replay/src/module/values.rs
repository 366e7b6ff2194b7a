//! Trees of named values as a module's answers carry them.
//!
//! A value is a tag and its contents, and numbers are LEB128. A field's name is spelled out where
//! it first occurs in an answer, and given by its number after that.

#![cfg_attr(not(feature = "modules"), allow(dead_code))]

use std::collections::BTreeMap;

use phalanx_sim::Fx;
use phalanx_sim::reflect::SmolStr;
use phalanx_sim::state::Value;

const ABSENT: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INTEGER: u8 = 3;
const FIXED: u8 = 4;
const TEXT: u8 = 5;
const LIST: u8 = 6;
const RECORD: u8 = 7;

/// Values are walked by recursion, so a deeper one could overflow the stack.
const MOST_DEPTH: usize = 128;
/// A node takes some fifty times the memory of its tag, so this is about 200 MB for one value.
const MOST_NODES: usize = 1 << 22;
/// An answer may have so many names, of so many bytes each.
const MOST_NAMES: usize = 1 << 16;
const MOST_NAME_BYTES: usize = 256;

/// The bytes of any number of values.
pub(super) fn encode(values: impl IntoIterator<Item = Value>) -> Vec<u8> {
    let mut encoder = Encoder::default();
    values.into_iter().for_each(|value| encoder.value(&value));
    encoder.bytes
}

#[derive(Default)]
struct Encoder {
    bytes: Vec<u8>,
    names: BTreeMap<SmolStr, usize>,
}

impl Encoder {
    fn value(&mut self, value: &Value) {
        match value {
            Value::Boolean(truth) => self.bytes.push(if *truth { TRUE } else { FALSE }),
            Value::Integer(number) => self.signed(INTEGER, *number),
            Value::Fixed(number) => self.signed(FIXED, number.to_bits().into()),
            Value::Text(text) => {
                self.bytes.push(TEXT);
                self.text(text);
            }
            Value::List(items) => {
                self.bytes.push(LIST);
                self.number(items.len() as u128);
                items.iter().for_each(|item| self.value(item));
            }
            Value::Record(fields) => {
                self.bytes.push(RECORD);
                self.number(fields.len() as u128);
                for (name, field) in fields {
                    self.name(name);
                    self.value(field);
                }
            }
            _ => self.bytes.push(ABSENT),
        }
    }

    fn name(&mut self, name: &SmolStr) {
        let next = self.names.len();
        let number = *self.names.entry(name.clone()).or_insert(next);
        self.number(number as u128);
        if number == next {
            self.text(name);
        }
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u128);
        self.bytes.extend(text.as_bytes());
    }

    fn signed(&mut self, tag: u8, number: i128) {
        self.bytes.push(tag);
        self.number(((number << 1) ^ (number >> 127)).cast_unsigned());
    }

    fn number(&mut self, mut number: u128) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }
}

/// The values of an answer, which are decoded one at a time.
pub(super) struct Values {
    bytes: Vec<u8>,
    at: usize,
    names: Vec<SmolStr>,
    /// How many more nodes the present value may have.
    nodes_left: usize,
}

impl Values {
    /// Reads all of `bytes` once, so that no later use can fail. Gives `None` if they are no values,
    /// are beyond a limit, or have one that is not `acceptable`.
    pub(super) fn checked(bytes: Vec<u8>, acceptable: impl Fn(Value) -> bool) -> Option<Self> {
        let mut values = Self {
            bytes,
            at: 0,
            names: Vec::new(),
            nodes_left: 0,
        };
        while values.at < values.bytes.len() {
            acceptable(values.next()?).then_some(())?;
        }
        values.at = 0;
        values.names.clear();
        Some(values)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let deeper = Some(depth + 1).filter(|&depth| depth <= MOST_DEPTH)?;
        Some(match self.byte()? {
            ABSENT => Value::Absent,
            FALSE => Value::Boolean(false),
            TRUE => Value::Boolean(true),
            INTEGER => Value::Integer(self.signed()?),
            FIXED => Value::Fixed(Fx::from_bits(self.signed()?.try_into().ok()?)),
            TEXT => Value::Text(self.text()?.to_owned()),
            LIST => {
                let items = (0..self.length()?).map(|_| self.value(deeper));
                Value::List(items.collect::<Option<_>>()?)
            }
            RECORD => {
                let fields = (0..self.length()?).map(|_| Some((self.name()?, self.value(deeper)?)));
                Value::Record(fields.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    fn name(&mut self) -> Option<SmolStr> {
        let number = self.length()?;
        if number == self.names.len() && number < MOST_NAMES {
            let name = SmolStr::new(self.text().filter(|name| is_plain(name))?);
            self.names.push(name);
        }
        self.names.get(number).cloned()
    }

    fn text(&mut self) -> Option<&str> {
        let length = self.length()?;
        let bytes = self.bytes[self.at..].get(..length)?;
        self.at += length;
        str::from_utf8(bytes).ok()
    }

    fn length(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    fn signed(&mut self) -> Option<i128> {
        let number = self.number()?;
        Some((number >> 1).cast_signed() ^ -(number & 1).cast_signed())
    }

    fn number(&mut self) -> Option<u128> {
        let mut number = 0;
        for shift in (0..u128::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn byte(&mut self) -> Option<u8> {
        let byte = *self.bytes.get(self.at)?;
        self.at += 1;
        Some(byte)
    }
}

impl Iterator for Values {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.nodes_left = MOST_NODES;
        self.value(0)
    }
}

/// A record prints its names between quotes as they are, so one that would need escaping is refused.
fn is_plain(name: &str) -> bool {
    let needs_escape = |it: char| it.is_control() || it == '"' || it == '\\';
    name.len() <= MOST_NAME_BYTES && !name.contains(needs_escape)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(bytes: Vec<u8>) -> Option<Vec<Value>> {
        Values::checked(bytes, |_| true).map(Iterator::collect)
    }

    #[test]
    fn values_of_every_kind_survive_their_bytes() {
        let numbers = [0, -1, i128::from(u64::MAX), i128::MIN, i128::MAX].map(Value::Integer);
        let record = Value::record([
            ("numbers", Value::List(numbers.to_vec())),
            ("fixed", Value::Fixed(Fx::from_bits(i32::MIN))),
            ("text", Value::Text("ß \"quoted\"".to_owned())),
            ("truths", Value::of(&vec![true, false])),
            ("nothing", Value::Absent),
        ]);
        let values = vec![record.clone(), Value::List(vec![record])];
        assert_eq!(decoded(encode(values.clone())), Some(values));
    }

    #[test]
    fn a_value_that_is_too_deep_or_too_large_is_refused() {
        let nested = |depth| [[LIST, 1].repeat(depth), vec![ABSENT]].concat();
        assert!(decoded(nested(MOST_DEPTH - 1)).is_some());
        assert!(decoded(nested(MOST_DEPTH)).is_none());

        let mut long = Encoder::default();
        long.bytes.push(LIST);
        long.number(MOST_NODES as u128);
        long.bytes.extend(vec![ABSENT; MOST_NODES]);
        assert!(decoded(long.bytes).is_none());
    }

    #[test]
    fn a_name_that_would_break_out_of_its_quotes_is_refused() {
        let record = |name| encode([Value::Record(vec![(name, Value::Absent)])]);
        assert!(decoded(record("plain".into())).is_some());
        assert!(decoded(record("a\":1,\"b".into())).is_none());
    }
}
