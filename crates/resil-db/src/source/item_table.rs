//! A file's inputs, in use or spare, and which of them a new piece of text gets.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Index;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use salsa::Setter;

use super::item::{FileId, Item, ItemData, ItemId, Label, Text};
use super::line_index::LineIndex;
use super::pieces::count_newlines;

pub(super) struct ItemTable {
    file: FileId,
    items: Vec<ItemData>,
    newlines: Vec<usize>,
    /// Most items are never asked for a position.
    line_indexes: Vec<OnceLock<Box<LineIndex>>>,
    /// Salsa never frees an input, so those of deleted items wait here to be used again.
    spare: BTreeSet<ItemId>,
    /// A spare input keeps its text and memos, for an item that is cut and then pasted.
    spare_by_label: FxHashMap<Label, ItemId>,
}

impl Index<ItemId> for ItemTable {
    type Output = ItemData;

    fn index(&self, id: ItemId) -> &ItemData {
        &self.items[id.0]
    }
}

impl ItemTable {
    pub(super) fn with_capacity(file: FileId, count: usize) -> ItemTable {
        ItemTable {
            file,
            items: Vec::with_capacity(count),
            newlines: Vec::with_capacity(count),
            line_indexes: Vec::with_capacity(count),
            spare: BTreeSet::new(),
            spare_by_label: FxHashMap::default(),
        }
    }

    pub(super) fn file(&self) -> FileId {
        self.file
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn newlines(&self, id: ItemId) -> usize {
        self.newlines[id.0]
    }

    pub(super) fn line_index(&self, id: ItemId) -> &LineIndex {
        self.line_indexes[id.0].get_or_init(|| Box::new(LineIndex::new(&self[id].text)))
    }

    pub(super) fn is_spare(&self, id: ItemId) -> bool {
        self.spare.contains(&id)
    }

    pub(super) fn create(&mut self, db: &dyn salsa::Database, label: Label, text: Text, newlines: usize) -> ItemId {
        let id = ItemId(self.items.len());
        let item = Item::new(db, (self.file, id), label, text.clone());
        self.items.push(ItemData { id, item, label, text });
        self.newlines.push(newlines);
        self.line_indexes.push(OnceLock::new());
        id
    }

    /// Finds an input for each of the pieces that replace `old`: one with the same text, else one with the same
    /// label (in order, where there are several), else a spare one, else a new one.
    pub(super) fn assign(
        &mut self,
        db: &mut dyn salsa::Database,
        old: &[ItemId],
        pieces: &[(Label, &str)],
    ) -> Vec<ItemId> {
        let mut matches = vec![None; pieces.len()];
        let unmatched = pair_up(old, |id| &*self[id].text, &mut matches, |index| pieces[index].1);
        let unmatched = pair_up(&unmatched, |id| self[id].label, &mut matches, |index| pieces[index].0);
        for id in unmatched {
            self.spare.insert(id);
            self.spare_by_label.insert(self[id].label, id);
        }
        for (matched, &(label, _)) in matches.iter_mut().zip(pieces) {
            if matched.is_none() {
                *matched = self.take_spare_with(label);
            }
        }
        let mut ids = Vec::with_capacity(pieces.len());
        for (matched, &(label, text)) in matches.into_iter().zip(pieces) {
            match matched.or_else(|| self.take_any_spare()) {
                Some(id) => {
                    self.update(db, id, label, text);
                    ids.push(id);
                }
                None => ids.push(self.create(db, label, Text::owned(text), count_newlines(text))),
            }
        }
        ids
    }

    fn take_spare_with(&mut self, label: Label) -> Option<ItemId> {
        let id = self.spare_by_label.remove(&label)?;
        self.spare.take(&id)
    }

    fn take_any_spare(&mut self) -> Option<ItemId> {
        let id = self.spare.pop_first()?;
        self.spare_by_label.remove(&self.items[id.0].label);
        Some(id)
    }

    /// Sets the fields that differ, since salsa's setters do not compare.
    fn update(&mut self, db: &mut dyn salsa::Database, id: ItemId, label: Label, text: &str) {
        let data = &mut self.items[id.0];
        if data.label != label {
            data.label = label;
            data.item.set_label(db).to(label);
        }
        if *data.text != *text {
            data.text = Text::owned(text);
            data.item.set_text(db).to(data.text.clone());
            self.newlines[id.0] = count_newlines(text);
            self.line_indexes[id.0].take();
        }
    }
}

/// Gives each piece that has no input yet the first old one with an equal key. Returns the old ones left, in order.
fn pair_up<K: Hash + Eq>(
    old: &[ItemId],
    old_key: impl Fn(ItemId) -> K,
    matches: &mut [Option<ItemId>],
    new_key: impl Fn(usize) -> K,
) -> Vec<ItemId> {
    let mut candidates = FxHashMap::<K, Vec<usize>>::default();
    for (position, &id) in old.iter().enumerate().rev() {
        candidates.entry(old_key(id)).or_default().push(position);
    }
    let mut left: Vec<Option<ItemId>> = old.iter().copied().map(Some).collect();
    for (index, matched) in matches.iter_mut().enumerate() {
        if matched.is_none()
            && let Some(position) = candidates.get_mut(&new_key(index)).and_then(Vec::pop)
        {
            *matched = left[position].take();
        }
    }
    left.into_iter().flatten().collect()
}
