//! Process-wide interning. A handle is one pointer, compares by address, and is never freed.
//!
//! Addresses differ from run to run, so output must never follow the order of a hash map keyed by handles.

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;

use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 32;
pub(crate) const RECENT_SLOTS: usize = 512;

/// One slot of a thread's cache of recent lookups, which keeps most of them off the locks.
/// It holds the hash too, so that a miss does not have to fetch the node.
pub(crate) type RecentSlot<N> = Cell<Option<(u64, &'static N)>>;

/// Aligned so that threads in different shards do not share a cache line.
#[repr(align(64))]
struct Shard<N: 'static>(Mutex<HashTable<(u64, &'static N)>>);

pub struct Pool<N: 'static>([Shard<N>; SHARDS]);

impl<N> Pool<N> {
    pub(crate) const fn new() -> Self {
        Pool([const { Shard(Mutex::new(HashTable::new())) }; SHARDS])
    }
}

/// A type with a pool of its own. Implemented by [`pooled!`].
pub trait Pooled: Sized + Sync + 'static {
    fn pool() -> &'static Pool<Self>;
    fn with_recent<R>(slot: usize, read: impl FnOnce(&RecentSlot<Self>) -> R) -> R;
}

macro_rules! pooled {
    ($($node:ty),+) => {$(
        impl $crate::intern::Pooled for $node {
            fn pool() -> &'static $crate::intern::Pool<Self> {
                static POOL: $crate::intern::Pool<$node> = $crate::intern::Pool::new();
                &POOL
            }

            #[inline]
            fn with_recent<R>(slot: usize, read: impl FnOnce(&$crate::intern::RecentSlot<Self>) -> R) -> R {
                thread_local! {
                    static RECENT: [$crate::intern::RecentSlot<$node>; $crate::intern::RECENT_SLOTS] =
                        const { [const { std::cell::Cell::new(None) }; $crate::intern::RECENT_SLOTS] };
                }
                RECENT.with(|recent| read(&recent[slot]))
            }
        }
    )+};
}
pub(crate) use pooled;

/// The one node that `matches` the key, made by `build` if it is new. `build` must not intern into the same pool.
#[inline]
pub(crate) fn intern<K: Hash, N: Pooled>(
    key: K,
    matches: impl Fn(&N, &K) -> bool,
    build: impl FnOnce(K) -> N,
) -> &'static N {
    let hash = FxBuildHasher.hash_one(&key);
    let slot = hash as usize % RECENT_SLOTS;
    if let Some((known, node)) = N::with_recent(slot, Cell::get)
        && known == hash
        && matches(node, &key)
    {
        return node;
    }
    let mut shard = N::pool().0[(hash >> 32) as usize % SHARDS].0.lock();
    let node = match shard.find(hash, |&(known, node)| known == hash && matches(node, &key)) {
        Some(&(_, node)) => node,
        None => {
            let node: &'static N = Box::leak(Box::new(build(key)));
            shard.insert_unique(hash, (hash, node), |&(hash, _)| hash);
            node
        }
    };
    N::with_recent(slot, |recent| recent.set(Some((hash, node))));
    node
}

/// A handle to the one copy of a value.
pub struct Interned<T: 'static>(pub(crate) &'static T);

impl<T: Pooled + Hash + Eq> Interned<T> {
    pub fn new(value: T) -> Self {
        Interned(intern(value, T::eq, |value| value))
    }
}

impl<T> Interned<T> {
    pub fn get(self) -> &'static T {
        self.0
    }
}

impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Interned<T> {}

impl<T> PartialEq for Interned<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Interned<T> {}

impl<T> Hash for Interned<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl<T> Deref for Interned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Interned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An interned string.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(Interned<Box<str>>);

pooled!(Box<str>);

impl Symbol {
    pub fn new(text: &str) -> Symbol {
        Symbol(Interned(intern::<_, Box<str>>(text, |node, text| **node == **text, Box::from)))
    }

    pub fn as_str(self) -> &'static str {
        self.0.get()
    }
}

impl Deref for Symbol {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<&str> for Symbol {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// An interned slice. The empty one needs no lookup.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct List<T: 'static>(Option<Interned<Box<[T]>>>);

impl<T> List<T> {
    pub const EMPTY: List<T> = List(None);

    pub fn as_slice(&self) -> &'static [T] {
        self.0.map_or(&[], |items| items.get())
    }
}

impl<T: Copy + Hash + Eq> List<T>
where
    Box<[T]>: Pooled,
{
    #[inline]
    pub fn new(items: &[T]) -> Self {
        if items.is_empty() {
            return List::EMPTY;
        }
        List(Some(Interned(intern::<_, Box<[T]>>(items, |node, items| **node == **items, Box::from))))
    }
}

impl<T: Copy + Hash + Eq> FromIterator<T> for List<T>
where
    Box<[T]>: Pooled,
{
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        List::new(&items.into_iter().collect::<smallvec::SmallVec<[T; 8]>>())
    }
}

impl<T: Copy> IntoIterator for List<T> {
    type Item = T;
    type IntoIter = std::iter::Copied<std::slice::Iter<'static, T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.as_slice().iter().copied()
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List::EMPTY
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

/// A hash that is the same on every run, platform and release (FNV-1a), for names that appear in output.
pub fn stable_hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}
