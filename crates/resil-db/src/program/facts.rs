//! A table that the workspace writes and queries read, entry by entry.

use std::hash::Hash;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::readers::{Changes, Node, Reader, Signal};

/// Every key has a value, the default one at first, so that giving it another reaches those who found nothing.
///
/// No query may be running while an entry that it has read is written.
pub(crate) struct Facts<K, V> {
    entries: DashMap<K, Fact<V>, FxBuildHasher>,
    is_tracked: bool,
}

#[derive(Default)]
struct Fact<V> {
    value: V,
    /// Made on the first read. Until then a write concerns nobody.
    signal: Option<Signal>,
}

impl<K: Copy + Eq + Hash, V: Clone + Default + PartialEq> Facts<K, V> {
    /// Only a table that no memo will be made from may be untracked.
    pub(crate) fn new(is_tracked: bool) -> Facts<K, V> {
        Facts { entries: DashMap::default(), is_tracked }
    }

    pub(crate) fn get(&self, reader: Reader<'_>, key: K) -> V {
        self.get_with(reader, key, V::clone)
    }

    /// Copies just a part of a value, which `part` picks under the table's lock.
    pub(super) fn get_with<T>(&self, reader: Reader<'_>, key: K, part: impl Fn(&V) -> T) -> T {
        if !self.is_tracked {
            return self.peek_with(key, part);
        }
        let known = self.entries.get(&key).and_then(|fact| Some((fact.signal?, part(&fact.value))));
        let (signal, value) = known.unwrap_or_else(|| {
            let mut fact = self.entries.entry(key).or_default();
            (*fact.signal.get_or_insert_with(|| Signal::new(reader.db, ())), part(&fact.value))
        });
        reader.read_signal(signal);
        value
    }

    /// A read that is not recorded, and so is not for queries.
    pub(super) fn peek(&self, key: K) -> V {
        self.peek_with(key, V::clone)
    }

    pub(super) fn peek_with<T>(&self, key: K, part: impl Fn(&V) -> T) -> T {
        match self.entries.get(&key) {
            Some(fact) => part(&fact.value),
            None => part(&V::default()),
        }
    }

    /// The entries that do not have the default value. This read is not recorded either.
    pub(super) fn peek_all(&self) -> Vec<(K, V)> {
        let given = self.entries.iter().filter(|fact| fact.value().value != V::default());
        given.map(|fact| (*fact.key(), fact.value().value.clone())).collect()
    }

    pub(crate) fn set(&self, key: K, value: V, changes: &mut Changes) {
        let mut fact = self.entries.entry(key).or_default();
        if fact.value != value {
            fact.value = value;
            changes.signals.extend(fact.signal);
        }
    }

    /// Like [`Facts::set`], for a change that is known to be one.
    pub(super) fn modify(&self, key: K, changes: &mut Changes, modify: impl FnOnce(&mut V)) {
        let mut fact = self.entries.entry(key).or_default();
        modify(&mut fact.value);
        changes.signals.extend(fact.signal);
    }

    /// Counts an entry's readers as affected: its value stays, but an input that it leads to has changed.
    pub(super) fn touch(&self, key: K, changes: &mut Changes) {
        if let Some(fact) = self.entries.get(&key) {
            changes.nodes.extend(fact.signal.map(Node::Fact));
        }
    }
}
