//! A cache that threads share, with a limit on its memory.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

/// A value that can estimate the memory it takes.
pub(crate) trait MemorySize {
    fn memory_size(&self) -> usize;
}

/// Keeps computed values until it is full, and never evicts one.
///
/// Keys can be long texts, so only a randomly keyed 64-bit hash of each is stored.
pub(crate) struct BoundedCache<T> {
    entries: Mutex<CacheEntries<T>>,
    hasher: RandomState,
}

struct CacheEntries<T> {
    by_hash: HashMap<u64, Arc<T>>,
    free_bytes: usize,
}

impl<T: MemorySize> BoundedCache<T> {
    pub fn new(max_bytes: usize) -> Self {
        Self {
            entries: Mutex::new(CacheEntries {
                by_hash: HashMap::default(),
                free_bytes: max_bytes,
            }),
            hasher: RandomState::new(),
        }
    }

    /// `compute` runs without the lock, so two threads may both compute the same value.
    pub fn get_or_compute(&self, key: impl Hash, compute: impl FnOnce() -> T) -> Arc<T> {
        let hash = self.hasher.hash_one(key);
        if let Some(value) = self.lock().by_hash.get(&hash) {
            return Arc::clone(value);
        }
        let value = Arc::new(compute());
        let mut entries = self.lock();
        if let Some(free_bytes) = entries.free_bytes.checked_sub(value.memory_size()) {
            entries.free_bytes = free_bytes;
            entries.by_hash.insert(hash, Arc::clone(&value));
        }
        value
    }

    fn lock(&self) -> MutexGuard<'_, CacheEntries<T>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    impl MemorySize for i32 {
        fn memory_size(&self) -> usize {
            10
        }
    }

    #[test]
    fn a_value_is_computed_again_only_if_it_did_not_fit() {
        for (max_bytes, kept) in [(1000, 20), (55, 5), (0, 0)] {
            let cache = BoundedCache::new(max_bytes);
            let mut computed = 0;
            for key in (0..20).chain(0..20) {
                let value = cache.get_or_compute(key, || {
                    computed += 1;
                    key * 3
                });
                assert_eq!(*value, key * 3);
            }
            assert_eq!(computed, 40 - kept);
        }
    }

    #[test]
    fn racing_threads_get_the_values_of_their_own_keys() {
        let cache = &BoundedCache::new(usize::MAX);
        thread::scope(|scope| {
            for offset in 0..4 {
                scope.spawn(move || {
                    for step in 0..2000 {
                        let key = (step * 7 + offset) % 300;
                        assert_eq!(*cache.get_or_compute(key, || key), key);
                    }
                });
            }
        });
    }
}
