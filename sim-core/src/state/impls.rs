//! [`State`] for the standard library's types that behave alike on every machine.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::{DeclaredField, DeclaredRecord, Layout, LayoutId, Layouts, Notes};
use super::{DecodeError, Reader, State, Visitor, decode, encode};
use crate::Entity;

macro_rules! integers {
    ($function:ident, $layout:ident: $($type:ty),*) => {$(
        impl State for $type {
            #[inline(always)]
            fn visit<V: Visitor>(&self, visitor: &mut V) {
                visitor.$function((*self).into(), Self::BITS);
            }

            #[inline]
            fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                reader.$function(Self::BITS).map(|value| value as Self)
            }

            fn layout(layouts: &mut Layouts) -> LayoutId {
                layouts.define::<Self>(|_| (Layout::$layout(Self::BITS as u8), Notes::default()))
            }
        }
    )*};
}

integers!(unsigned, Unsigned: u8, u16, u32, u64);
integers!(signed, Signed: i8, i16, i32, i64);

impl State for bool {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.boolean(*self);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        match u8::read(reader)? {
            byte @ (0 | 1) => Ok(byte == 1),
            _ => Err(reader.error("neither true nor false")),
        }
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        layouts.define::<Self>(|_| (Layout::Boolean, Notes::default()))
    }
}

impl State for String {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.text(self);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::from_utf8(Vec::read(reader)?).map_err(|_| reader.error("text that is not UTF-8"))
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        layouts.define::<Self>(|_| (Layout::Text, Notes::default()))
    }
}

impl<T: State> State for Option<T> {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.optional(self.is_some());
        if let Some(value) = self {
            value.visit(visitor);
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        bool::read(reader)?.then(|| T::read(reader)).transpose()
    }

    fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.iter_mut().for_each(|value| value.rewrite(map));
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        layouts.define::<Self>(|it| (Layout::Optional(T::layout(it)), Notes::default()))
    }
}

macro_rules! sequence {
    ($type:ty, [$($constant:tt)*], $finish:expr, $layout:expr) => {
        impl<T: State, $($constant)*> State for $type {
            fn visit<V: Visitor>(&self, visitor: &mut V) {
                visitor.list(self.len() as u32);
                self.iter().for_each(|item| item.visit(visitor));
                visitor.end();
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                let mut items = Vec::new();
                reader.list(|reader| T::read(reader).map(|item| items.push(item)))?;
                $finish(items).ok_or_else(|| reader.error("a list of the wrong length"))
            }

            fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                self.iter_mut().for_each(|item| item.rewrite(map));
            }

            fn layout(layouts: &mut Layouts) -> LayoutId {
                layouts.define::<Self>(|it| ($layout(T::layout(it)), Notes::default()))
            }
        }
    };
}

sequence!(Vec<T>, [], Some, Layout::List);
sequence!(
    VecDeque<T>,
    [],
    |items| Some(VecDeque::from(items)),
    Layout::List
);
sequence!([T; N], [const N: usize], |items| Self::try_from(items).ok(), |item| Layout::Array(item, N as u32));

/// A list that clones share. It is copied only if an entity in it has to be rewritten.
impl<T: State> State for Arc<[T]> {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.list(self.len() as u32);
        self.iter().for_each(|item| item.visit(visitor));
        visitor.end();
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Vec::read(reader).map(Self::from)
    }

    fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        if self.iter().any(|item| is_rewritten(item, map)) {
            Arc::make_mut(self)
                .iter_mut()
                .for_each(|item| item.rewrite(map));
        }
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        Vec::<T>::layout(layouts)
    }
}

fn is_rewritten<T: State>(value: &T, map: &mut dyn FnMut(Entity) -> Entity) -> bool {
    let mut changes = false;
    value.clone().rewrite(&mut |entity| {
        changes |= map(entity) != entity;
        entity
    });
    changes
}

impl<K: State + Ord, T: State> State for BTreeMap<K, T> {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.list(self.len() as u32);
        for (key, value) in self {
            visitor.record();
            visitor.field("key");
            key.visit(visitor);
            visitor.field("value");
            value.visit(visitor);
            visitor.end();
        }
        visitor.end();
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut map = Self::new();
        reader.list(|reader| {
            let (key, value) = <(K, T)>::read(reader)?;
            let ascends = map.last_key_value().is_none_or(|last| *last.0 < key);
            reader.require(ascends, "keys out of order")?;
            map.insert(key, value);
            Ok(())
        })?;
        Ok(map)
    }

    fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.values_mut().for_each(|value| value.rewrite(map));
        // Rebuilding allocates, so it waits for a key that really changes.
        if self.keys().any(|key| is_rewritten(key, map)) {
            for (mut key, value) in std::mem::take(self) {
                key.rewrite(map);
                self.insert(key, value);
            }
        }
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        layouts.define::<Self>(|layouts| {
            let sort = |bytes: &[u8]| {
                let entries = decode::<Vec<(K, T)>>(bytes).ok()?;
                let count = entries.len();
                let map = Self::from_iter(entries);
                (map.len() == count).then(|| encode(&map))
            };
            let notes = Notes {
                sort: Some(sort),
                ..Notes::default()
            };
            (Layout::Map(K::layout(layouts), T::layout(layouts)), notes)
        })
    }
}

macro_rules! tuple {
    ($($type:ident $index:tt),*) => {
        impl<$($type: State),*> State for ($($type,)*) {
            #[inline(always)]
            fn visit<V: Visitor>(&self, visitor: &mut V) {
                visitor.record();
                $(visitor.field(stringify!($index)); self.$index.visit(visitor);)*
                visitor.end();
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                Ok(($($type::read(reader)?,)*))
            }

            fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                $(self.$index.rewrite(map);)*
            }

            fn layout(layouts: &mut Layouts) -> LayoutId {
                layouts.of_struct::<Self>(None, |it| DeclaredRecord {
                    name: "".into(),
                    renamed_from: &[],
                    fields: vec![$(DeclaredField::plain(stringify!($index).into(), $type::layout(it))),*],
                })
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
