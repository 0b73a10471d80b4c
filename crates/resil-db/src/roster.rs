//! A file's inputs, in use or spare, and which of them a new piece of text gets.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Index;

use rustc_hash::FxHashMap;
use salsa::Setter;

use crate::{Database, FileId, Item, ItemId, Label, Text};

/// An input with a copy of its fields, so that the document can be read without the database.
pub(crate) struct Entry {
    pub(crate) item: Item,
    pub(crate) label: Label,
    pub(crate) text: Text,
    pub(crate) newlines: usize,
}

/// An input that now stands for a piece.
pub(crate) struct Assignment {
    pub(crate) id: ItemId,
    pub(crate) change: Change,
}

pub(crate) enum Change {
    None,
    /// The same item, which had this text before.
    Edited(Text),
    Added,
}

pub(crate) struct Roster {
    pub(crate) file: FileId,
    entries: Vec<Entry>,
    /// Salsa never frees an input, so those of deleted items wait here to be used again.
    spare: BTreeSet<ItemId>,
    /// A spare input keeps its text and memos, for an item that is cut and then pasted.
    spare_by_label: FxHashMap<Label, ItemId>,
}

impl Index<ItemId> for Roster {
    type Output = Entry;

    fn index(&self, id: ItemId) -> &Entry {
        &self.entries[id.0]
    }
}

impl Roster {
    pub(crate) fn new(file: FileId) -> Roster {
        Roster { file, entries: Vec::new(), spare: BTreeSet::new(), spare_by_label: FxHashMap::default() }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn is_spare(&self, id: ItemId) -> bool {
        self.spare.contains(&id)
    }

    pub(crate) fn create(&mut self, db: &Database, label: Label, text: Text, newlines: usize) -> ItemId {
        let id = ItemId(self.entries.len());
        let item = Item::new(db, (self.file, id), label, text.clone());
        self.entries.push(Entry { item, label, newlines, text });
        id
    }

    /// Finds an input for each of the pieces that replace `old`: one with the same text, else one with the same
    /// label (in order, where there are several), else a spare one, else a new one.
    pub(crate) fn assign(&mut self, db: &mut Database, old: &[ItemId], pieces: &[(Label, &str)]) -> Vec<Assignment> {
        let mut ids = vec![None; pieces.len()];
        let left = pair_up(old, |id| &*self[id].text, &mut ids, |index| pieces[index].1);
        let left = pair_up(&left, |id| self[id].label, &mut ids, |index| pieces[index].0);
        for id in left {
            self.spare.insert(id);
            self.spare_by_label.insert(self[id].label, id);
        }
        let is_added: Vec<bool> = ids.iter().map(Option::is_none).collect();
        for (id, (label, _)) in ids.iter_mut().zip(pieces).filter(|(id, _)| id.is_none()) {
            *id = self.spare_by_label.remove(label).filter(|id| self.spare.remove(id));
        }
        let assign = |((id, is_added), &(label, text)): ((Option<ItemId>, bool), &(Label, &str))| {
            let id = id
                .or_else(|| self.take_spare())
                .unwrap_or_else(|| self.create(db, label, Text::owned(text), count_newlines(text)));
            let old_text = self.update(db, id, label, text);
            Assignment {
                id,
                change: if is_added { Change::Added } else { old_text.map_or(Change::None, Change::Edited) },
            }
        };
        ids.into_iter().zip(is_added).zip(pieces).map(assign).collect()
    }

    fn take_spare(&mut self) -> Option<ItemId> {
        let id = self.spare.pop_first()?;
        self.spare_by_label.remove(&self.entries[id.0].label);
        Some(id)
    }

    /// Sets the fields that differ, since salsa's setters do not compare. Returns the text that it replaced.
    fn update(&mut self, db: &mut Database, id: ItemId, label: Label, text: &str) -> Option<Text> {
        let entry = &mut self.entries[id.0];
        if entry.label != label {
            entry.label = label;
            entry.item.set_label(db).to(label);
        }
        (*entry.text != *text).then(|| {
            (entry.text, entry.newlines) = (Text::owned(text), count_newlines(text));
            entry.item.set_text(db).to(entry.text.clone())
        })
    }
}

/// Gives each piece that has no input yet the first old one with an equal key. Returns the old ones left, in order.
fn pair_up<K: Hash + Eq>(
    old: &[ItemId],
    old_key: impl Fn(ItemId) -> K,
    ids: &mut [Option<ItemId>],
    new_key: impl Fn(usize) -> K,
) -> Vec<ItemId> {
    let mut candidates = FxHashMap::<K, Vec<usize>>::default();
    for (position, &id) in old.iter().enumerate().rev() {
        candidates.entry(old_key(id)).or_default().push(position);
    }
    let mut left: Vec<_> = old.iter().copied().map(Some).collect();
    for (index, id) in ids.iter_mut().enumerate().filter(|(_, id)| id.is_none()) {
        *id = candidates.get_mut(&new_key(index)).and_then(Vec::pop).and_then(|position| left[position].take());
    }
    left.into_iter().flatten().collect()
}

pub(crate) fn count_newlines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
