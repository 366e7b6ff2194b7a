//! A hash map that can't be iterated, so its order can't reach the state.
#![expect(clippy::disallowed_types, reason = "the table's order is never shown")]

use hashbrown::HashTable;

use crate::State;
use crate::state::hash_of;

#[derive(Clone, Debug)]
pub(crate) struct Lookup<K, V>(HashTable<(K, V)>);

impl<K, V> Default for Lookup<K, V> {
    fn default() -> Self {
        Self(HashTable::new())
    }
}

impl<K: State + Eq, V> Lookup<K, V> {
    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        self.0
            .find(hash_of(0, key), |entry| entry.0 == *key)
            .map(|entry| &entry.1)
    }

    /// The key's value, which starts as the default.
    pub fn entry(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        let entry = self.0.entry(
            hash_of(0, &key),
            |entry| entry.0 == key,
            |entry| hash_of(0, &entry.0),
        );
        &mut entry.or_insert_with(|| (key, V::default())).into_mut().1
    }

    /// Returns whether the key is new.
    pub fn insert(&mut self, key: K, value: V) -> bool {
        let new = self.remove(&key).is_none();
        self.0
            .insert_unique(hash_of(0, &key), (key, value), |entry| hash_of(0, &entry.0));
        new
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        let entry = self
            .0
            .find_entry(hash_of(0, key), |entry| entry.0 == *key)
            .ok()?;
        Some(entry.remove().0.1)
    }
}
