//! A value, with the earlier ones that it is laid over.

use super::node::Node;
use crate::error::Result;

/// Records merge field by field, at any depth. Every other value hides what lies beneath it.
#[derive(Clone)]
pub(crate) struct Stack<'a> {
    pub top: Node<'a>,
    /// The layers, the latest first.
    pub(super) beneath: Vec<Node<'a>>,
}

/// The name of a field or the key of a table, and its values.
pub(super) type Entry<'a> = (Node<'a>, Stack<'a>);

impl<'a> From<Node<'a>> for Stack<'a> {
    fn from(top: Node<'a>) -> Self {
        let beneath = Vec::new();
        Self { top, beneath }
    }
}

impl<'a> Stack<'a> {
    /// The `x` of `Some(x)` or `x`, and nothing for `None`, which also hides all beneath it.
    pub fn optional(&self) -> Option<Self> {
        Some(self.descend(self.top.optional()?, Node::optional))
    }

    pub(super) fn map(&self, inner: impl Fn(Node<'a>) -> Node<'a>) -> Self {
        self.descend(inner(self.top), |node| Some(inner(node)))
    }

    /// `top` over a part of each earlier value, down to the first that lacks it.
    pub(super) fn descend(
        &self,
        top: Node<'a>,
        part: impl Fn(Node<'a>) -> Option<Node<'a>>,
    ) -> Self {
        let beneath = self.beneath.iter().copied().map_while(part).collect();
        Self { top, beneath }
    }

    /// The fields of all the records, each of which is one of `valid`.
    pub(super) fn fields(&self, valid: Option<&[&str]>) -> Result<Vec<Entry<'a>>> {
        let mut entries: Vec<Entry> = Vec::new();
        for record in [&self.top].into_iter().chain(&self.beneath) {
            for (name, value) in record.fields(valid)? {
                match entries.iter_mut().find(|(key, _)| key.text == name.text) {
                    Some((_, stack)) => stack.beneath.push(value),
                    None => entries.push((name, value.into())),
                }
            }
        }
        Ok(entries)
    }
}
