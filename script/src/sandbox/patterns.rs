//! Lua's patterns, matched with a count of the work. Lua's own matcher can run for years unseen.

use std::ops::Range;

use mlua::Result;

use crate::budget;
use crate::fault::refuse;

/// How many repetitions and captures may be open at once.
const DEPTH: u32 = 200;
/// Lua's own limit.
const CAPTURES: usize = 32;

/// What a pair of brackets in a pattern has caught.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Capture {
    Open(usize),
    Text(Range<usize>),
    Position(usize),
}

/// The first match that begins at `start` or later, and doesn't end at `except`.
pub(super) fn search(
    subject: &[u8],
    pattern: &[u8],
    start: usize,
    except: Option<usize>,
) -> Result<Option<(Range<usize>, Vec<Capture>)>> {
    let (pattern, last) = match pattern.strip_prefix(b"^") {
        Some(anchored) => (anchored, start.min(subject.len())),
        None => (pattern, subject.len()),
    };
    let mut matcher = Matcher {
        subject,
        captures: Vec::new(),
    };
    for first in start..=last {
        matcher.captures.clear();
        if let Some(end) = matcher
            .run(first, pattern, 0)?
            .filter(|&end| Some(end) != except)
        {
            if matcher
                .captures
                .iter()
                .any(|it| matches!(it, Capture::Open(_)))
            {
                return malformed("a capture is not closed");
            }
            return Ok(Some((first..end, matcher.captures)));
        }
    }
    Ok(None)
}

fn malformed<T>(cause: &str) -> Result<T> {
    refuse(format!("a malformed pattern: {cause}"))
}

struct Matcher<'a> {
    subject: &'a [u8],
    captures: Vec<Capture>,
}

impl Matcher<'_> {
    /// Where a match of the whole pattern from `at` ends.
    fn run(&mut self, mut at: usize, mut pattern: &[u8], depth: u32) -> Result<Option<usize>> {
        if depth > DEPTH {
            return malformed("it is too complex");
        }
        loop {
            budget::charge(1)?;
            let (next, rest) = match pattern {
                [] => return Ok(Some(at)),
                [b'$'] => return Ok((at == self.subject.len()).then_some(at)),
                [b'(', b')', rest @ ..] => {
                    return self.open(Capture::Position(at), at, rest, depth);
                }
                [b'(', rest @ ..] => return self.open(Capture::Open(at), at, rest, depth),
                [b')', rest @ ..] => return self.close(at, rest, depth),
                &[b'%', b'b', open, close, ref rest @ ..] => {
                    (self.balanced(at, open, close)?, rest)
                }
                [b'%', b'b', ..] => return malformed("%b needs two characters"),
                [b'%', b'f', rest @ ..] => self.frontier(at, rest)?,
                [b'%', digit @ b'0'..=b'9', rest @ ..] => (self.again(at, digit - b'0')?, rest),
                _ => match split_class(pattern)? {
                    (class, [mark @ (b'*' | b'+' | b'?' | b'-'), rest @ ..]) => {
                        return self.repeat(at, class, *mark, rest, depth);
                    }
                    (class, rest) => (self.has(at, class)?.then_some(at + 1), rest),
                },
            };
            let Some(next) = next else {
                return Ok(None);
            };
            at = next;
            pattern = rest;
        }
    }

    fn has(&self, at: usize, class: &[u8]) -> Result<bool> {
        budget::charge(class.len() as u64)?;
        Ok(self.subject.get(at).is_some_and(|&it| is_in(class, it)))
    }

    fn repeat(
        &mut self,
        at: usize,
        class: &[u8],
        mark: u8,
        rest: &[u8],
        depth: u32,
    ) -> Result<Option<usize>> {
        let mut end = at;
        if mark == b'-' {
            loop {
                let found = self.run(end, rest, depth + 1)?;
                if found.is_some() || !self.has(end, class)? {
                    return Ok(found);
                }
                end += 1;
            }
        }
        while (mark != b'?' || end == at) && self.has(end, class)? {
            end += 1;
        }
        for end in (at + usize::from(mark == b'+')..=end).rev() {
            if let Some(found) = self.run(end, rest, depth + 1)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn open(
        &mut self,
        capture: Capture,
        at: usize,
        rest: &[u8],
        depth: u32,
    ) -> Result<Option<usize>> {
        if self.captures.len() == CAPTURES {
            return malformed("it has too many captures");
        }
        self.captures.push(capture);
        let found = self.run(at, rest, depth + 1)?;
        if found.is_none() {
            self.captures.pop();
        }
        Ok(found)
    }

    fn close(&mut self, at: usize, rest: &[u8], depth: u32) -> Result<Option<usize>> {
        let open = self
            .captures
            .iter()
            .enumerate()
            .rev()
            .find_map(|it| match it {
                (index, &Capture::Open(start)) => Some((index, start)),
                _ => None,
            });
        let Some((index, start)) = open else {
            return malformed("a `)` closes nothing");
        };
        self.captures[index] = Capture::Text(start..at);
        let found = self.run(at, rest, depth + 1)?;
        if found.is_none() {
            self.captures[index] = Capture::Open(start);
        }
        Ok(found)
    }

    fn balanced(&self, at: usize, open: u8, close: u8) -> Result<Option<usize>> {
        if self.subject.get(at) != Some(&open) {
            return Ok(None);
        }
        let mut unclosed = 1;
        for (place, &byte) in self.subject.iter().enumerate().skip(at + 1) {
            budget::charge(1)?;
            if byte == close {
                unclosed -= 1;
            } else if byte == open {
                unclosed += 1;
            }
            if unclosed == 0 {
                return Ok(Some(place + 1));
            }
        }
        Ok(None)
    }

    fn frontier<'p>(&self, at: usize, pattern: &'p [u8]) -> Result<(Option<usize>, &'p [u8])> {
        if pattern.first() != Some(&b'[') {
            return malformed("%f needs a set");
        }
        let (set, rest) = split_class(pattern)?;
        budget::charge(set.len() as u64)?;
        let holds = |place: usize| is_in(set, self.subject.get(place).copied().unwrap_or(0));
        Ok((
            (!holds(at.wrapping_sub(1)) && holds(at)).then_some(at),
            rest,
        ))
    }

    /// Matches the text of an earlier capture.
    fn again(&self, at: usize, number: u8) -> Result<Option<usize>> {
        let text = match self.captures.get(usize::from(number).wrapping_sub(1)) {
            Some(Capture::Text(range)) => &self.subject[range.clone()],
            Some(Capture::Position(_)) => return Ok(None),
            _ => return malformed(&format!("%{number} names no closed capture")),
        };
        budget::charge(text.len() as u64)?;
        Ok(self.subject[at..]
            .starts_with(text)
            .then_some(at + text.len()))
    }
}

/// Parts what stands for one character from the rest of a pattern.
fn split_class(pattern: &[u8]) -> Result<(&[u8], &[u8])> {
    let length = match pattern {
        [b'%'] => return malformed("it ends with `%`"),
        [b'%', ..] => 2,
        [b'[', ..] => {
            // A `]` that comes first is a member.
            let mut at = if pattern.get(1) == Some(&b'^') { 2 } else { 1 };
            loop {
                at += if pattern.get(at) == Some(&b'%') { 2 } else { 1 };
                match pattern.get(at) {
                    Some(b']') => break at + 1,
                    Some(_) => {}
                    None => return malformed("a `]` is missing"),
                }
            }
        }
        _ => 1,
    };
    Ok(pattern.split_at(length))
}

fn is_in(class: &[u8], byte: u8) -> bool {
    match class {
        [b'.'] => true,
        &[b'%', letter] => is_of(letter, byte),
        [b'[', b'^', members @ .., b']'] => !is_member(members, byte),
        [b'[', members @ .., b']'] => is_member(members, byte),
        _ => class == [byte],
    }
}

fn is_member(mut members: &[u8], byte: u8) -> bool {
    loop {
        let (is_it, rest) = match *members {
            [] => return false,
            [b'%', letter, ref rest @ ..] => (is_of(letter, byte), rest),
            [low, b'-', high, ref rest @ ..] => ((low..=high).contains(&byte), rest),
            [member, ref rest @ ..] => (member == byte, rest),
        };
        if is_it {
            return true;
        }
        members = rest;
    }
}

fn is_of(letter: u8, byte: u8) -> bool {
    let belongs = match letter.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        _ => return letter == byte,
    };
    belongs != letter.is_ascii_uppercase()
}
