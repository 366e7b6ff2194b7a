//! An XML text as a tree of elements that know their position, within limits on its depth and size.

use std::fmt::Display;
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use phalanx_sim::spelling::Quoted;

use super::project::too_many_parts;
use crate::error::{ConfigError, Position, Result};
use crate::limits::{TILED_DEPTH, TILED_PARTS};
use crate::source::Source;

/// The most attributes of one element. Tiled writes fewer than 20.
const ATTRIBUTES: usize = 64;

pub(super) struct Element<'a> {
    source: &'a Source,
    pub position: Position,
    tag: BytesStart<'a>,
    pub children: Vec<Self>,
    /// The text directly inside. Tiles that are written as one element each are in it as CSV.
    pub text: String,
}

impl<'a> Element<'a> {
    pub fn root(source: &'a Source) -> Result<Self> {
        let text = source.text();
        let invalid = |offset: u64, cause: &dyn Display| {
            let rest = &text[text.floor_char_boundary(offset as usize)..];
            source.error(rest, format_args!("this is not valid XML: {cause}"))
        };
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Self> = Vec::new();
        let mut position = Position { line: 1, column: 1 };
        let mut counted = 0;
        let mut parts = 0;
        loop {
            let offset = text.floor_char_boundary(reader.buffer_position() as usize);
            let event = reader.read_event();
            let event = event.map_err(|error| invalid(reader.error_position(), &error))?;
            match (event, open.last_mut()) {
                (Event::Start(tag), _) => {
                    position = position.after(&text[counted..offset]);
                    counted = offset;
                    open.push(Self::new(source, position, tag)?);
                }
                (Event::End(_), _) => {
                    let element = open.pop().expect("the reader pairs the tags");
                    match open.last_mut() {
                        Some(parent) => parts += parent.adopt(element)?,
                        None => return Ok(element),
                    }
                }
                (Event::Text(part), Some(parent)) => parent.add_text(&part),
                (Event::CData(part), Some(parent)) => parent.add_text(&part),
                (Event::Eof, _) => {
                    let cause = "the file ends before its tags are closed";
                    return Err(source.error(source.end(), cause));
                }
                _ => {}
            }
            if open.len() > TILED_DEPTH {
                return Err(source.error(&text[offset..], "the tags are nested too deeply"));
            }
            if parts > TILED_PARTS {
                return Err(too_many_parts(source));
            }
        }
    }

    fn new(source: &'a Source, position: Position, tag: BytesStart<'a>) -> Result<Self> {
        let element = Self {
            source,
            position,
            tag,
            children: Vec::new(),
            text: String::new(),
        };
        for (index, attribute) in element.tag.attributes().enumerate() {
            attribute.map_err(|error| element.error(format!("this is not valid XML: {error}")))?;
            if index == ATTRIBUTES {
                return Err(element.error(format!("more than {ATTRIBUTES} attributes")));
            }
        }
        Ok(element)
    }

    /// Returns how many elements the tree has gained.
    fn adopt(&mut self, child: Self) -> Result<usize> {
        if child.is("tile") && (self.is("data") || self.is("chunk")) {
            self.text += &child.number_or("gid", 0_u32)?.to_string();
            self.text.push(',');
            return Ok(0);
        }
        self.children.push(child);
        Ok(1)
    }

    fn add_text(&mut self, part: &[u8]) {
        if !part.trim_ascii().is_empty() {
            self.text += &String::from_utf8_lossy(part);
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.tag.name().as_ref() == name.as_bytes()
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.is(name))
    }

    pub fn first(&self, name: &str) -> Option<&Self> {
        self.all(name).next()
    }

    pub fn attribute(&self, name: &str) -> Result<Option<String>> {
        let invalid = |error: &dyn Display| self.error(format_args!("in `{name}`: {error}"));
        let found = self.tag.try_get_attribute(name);
        let Some(found) = found.map_err(|error| invalid(&error))? else {
            return Ok(None);
        };
        let value = found.unescape_value().map_err(|error| invalid(&error))?;
        Ok(Some(value.into_owned()))
    }

    /// An attribute, which is empty if it is left out.
    pub fn string(&self, name: &str) -> Result<String> {
        self.attribute(name).map(Option::unwrap_or_default)
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: String| {
            let cause = || format!("`{name}` can't be {}", Quoted(&text));
            text.trim().parse().map_err(|_| self.error(cause()))
        };
        self.attribute(name)?.map(parse).transpose()
    }

    pub fn number_or<T: FromStr>(&self, name: &str, default: T) -> Result<T> {
        Ok(self.number(name)?.unwrap_or(default))
    }

    pub fn error(&self, cause: impl Display) -> ConfigError {
        ConfigError::new(self.source.name(), Some(self.position), cause)
    }
}
