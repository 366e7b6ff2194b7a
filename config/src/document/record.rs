//! The fields of one RON struct, taken by name.

use serde::Deserialize;

use super::node::{Node, Pair};
use super::stack::Stack;
use crate::error::Result;

/// Fields whose names are all known and given once.
pub(crate) struct Record<'a> {
    /// The struct as a whole.
    pub node: Node<'a>,
    fields: Vec<Pair<'a>>,
}

impl<'a> Record<'a> {
    pub fn new(node: Node<'a>, valid: &[&str]) -> Result<Self> {
        let fields = node.fields(Some(valid))?;
        Ok(Self { node, fields })
    }

    pub fn get(&self, name: &str) -> Option<Node<'a>> {
        let field = self.fields.iter().find(|(field, _)| field.text == name);
        field.map(|&(_, value)| value)
    }

    /// A field, over the values that it has in the inherited records.
    pub fn stack(&self, name: &str) -> Option<Stack<'a>> {
        let named = self.fields.iter().filter(|(field, _)| field.text == name);
        let mut values = named.map(|&(_, value)| value);
        let top = values.next()?;
        let beneath = values.collect();
        Some(Stack { top, beneath })
    }

    pub fn require(&self, name: &str) -> Result<Node<'a>> {
        let missing = || self.node.invalid(format!("the field `{name}` is missing"));
        self.get(name).ok_or_else(missing)
    }

    pub fn read<T: Deserialize<'a>>(&self, name: &str) -> Result<T> {
        self.require(name)?.read()
    }

    pub fn read_or<T: Deserialize<'a>>(&self, name: &str, default: T) -> Result<T> {
        self.stack(name).map_or(Ok(default), Stack::read)
    }

    /// The items of a list that may be left out and has at most `limit` of them.
    pub fn list(&self, name: &str, limit: usize) -> Result<Vec<Node<'a>>> {
        let items = self.get(name).map_or(Ok(Vec::new()), Node::list)?;
        match items.get(limit) {
            Some(extra) => Err(extra.error(format!("more than {limit} {name}"))),
            None => Ok(items),
        }
    }

    /// Lays this record over `base`.
    pub fn inherit(&mut self, base: Self) {
        // `get` finds the first of a name.
        self.fields.extend(base.fields);
    }
}
