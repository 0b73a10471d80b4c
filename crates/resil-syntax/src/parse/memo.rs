//! Remembers what pieces of text parsed to. Most types and references in a file repeat.

use memchr::{memchr, memchr3};
use rustc_hash::FxHashMap;

use super::Parser;

/// Small enough to stay in the processor's cache. Text recurs mostly within neighbouring functions.
const LIMIT: usize = 1792;

pub(super) struct Memo<T>(FxHashMap<Box<[u8]>, T>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(FxHashMap::default())
    }
}

impl<T: Copy> Memo<T> {
    #[inline]
    pub(super) fn get(&self, key: &[u8]) -> Option<T> {
        self.0.get(key).copied()
    }

    pub(super) fn insert(&mut self, key: &[u8], value: T) {
        if self.0.len() >= LIMIT {
            self.0.clear();
        }
        self.0.insert(key.into(), value);
    }
}

impl<'a> Parser<'a> {
    /// The text from here to the next value, string, comment or end of line.
    #[inline]
    pub(super) fn memo_key(&self) -> &'a [u8] {
        let mut key = self.rest();
        key = &key[..memchr3(b'%', b'/', b'\n', key).unwrap_or(key.len())];
        if self.has_quotes {
            key = &key[..memchr(b'"', key).unwrap_or(key.len())];
        }
        key.trim_ascii_end()
    }
}
