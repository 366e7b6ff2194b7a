//! A RON text as a tree of values that know where they stand.
//!
//! The `ron` crate does all the parsing, but one level at a time. Each value so stays a slice of
//! the file, and an error has its line even when it arises inside a type that a game registered,
//! or long after reading.

mod complaint;
mod node;
mod reader;
mod record;
mod stack;
mod syntax;

pub(crate) use node::Node;
pub(crate) use reader::Gazetteer;
pub(crate) use record::Record;
pub(crate) use stack::Stack;

#[cfg(test)]
mod tests;
