//! A RON text as a tree of values that know their position in the file.
//!
//! The `ron` crate does all the parsing, but one level at a time. Each value so stays a slice of
//! the file, and an error has its line even when it arises inside a type that a game registered,
//! or long after reading.

mod node;
mod reader;
mod record;
mod stack;
mod syntax;

pub(crate) use node::Node;
pub(crate) use reader::PointNames;
pub(crate) use record::Record;
pub(crate) use stack::Stack;

#[cfg(test)]
mod tests;
