//! A stack of ids for reuse, which keeps its hash as it goes.

use triomphe::Arc;

use crate::State;
use crate::state::{DecodeError, LayoutId, Layouts, Reader, Visitor, hash_of};

/// Free ids. Their order decides future ids, so an item's position is part of the hash.
#[derive(Clone, Debug)]
pub(crate) struct FreeList<T> {
    items: Arc<Vec<T>>,
    hash: u64,
}

impl<T> Default for FreeList<T> {
    fn default() -> Self {
        Self {
            items: Arc::default(),
            hash: 0,
        }
    }
}

impl<T: State> FreeList<T> {
    pub fn push(&mut self, item: T) {
        self.extend([item].into_iter());
    }

    #[inline]
    pub fn extend(&mut self, more: impl Iterator<Item = T>) {
        let items = Arc::make_mut(&mut self.items);
        let mut hash = self.hash;
        for item in more {
            hash = hash.wrapping_add(hash_of(items.len() as u64, &item));
            items.push(item);
        }
        self.hash = hash;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.items.last()?;
        let items = Arc::make_mut(&mut self.items);
        let item = items.pop()?;
        self.hash = self.hash.wrapping_sub(hash_of(items.len() as u64, &item));
        Some(item)
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn hash(&self) -> u64 {
        self.hash
    }
}

impl<T: State> State for FreeList<T> {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        self.items.visit(visitor);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut list = Self::default();
        reader.list(|reader| T::read(reader).map(|item| list.push(item)))?;
        Ok(list)
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        Vec::<T>::layout(layouts)
    }
}
