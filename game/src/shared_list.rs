//! A list that the threads of one system add to, for work that one of them does afterwards.

use std::sync::Mutex;

pub(crate) struct SharedList<T>(Mutex<Vec<T>>);

impl<T> Default for SharedList<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> SharedList<T> {
    pub fn add(&self, item: T) {
        self.0
            .lock()
            .expect("nothing panics while it is held")
            .push(item);
    }

    /// The items by a key that no two share, since the order in which they came must not show.
    pub fn sorted_by_key<K: Ord>(self, key: impl Fn(&T) -> K) -> Vec<T> {
        let mut items = self
            .0
            .into_inner()
            .expect("nothing panics while it is held");
        items.sort_unstable_by_key(key);
        items
    }

    pub fn sorted(self) -> Vec<T>
    where
        T: Copy + Ord,
    {
        self.sorted_by_key(|&item| item)
    }
}
