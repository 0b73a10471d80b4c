//! A file as a sequence of items, and edits to it that cost the size of the items they touch.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use resil_syntax::parse_header;
use resil_syntax::split::{Kind, split};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::closures::user_keys;
use crate::fenwick::Fenwick;
use crate::load::{self, Loaded};
use crate::methods::{is_table, table_keys};
use crate::module::{Definitions, keys};
use crate::roster::{Assignment, Change, Roster};
use crate::{Aspect, Database, Db, FileId, Index, Item, ItemId, Key, Label, Place, Span, Text};

pub struct Document {
    roster: Roster,
    order: Vec<ItemId>,
    /// Where each item in use stands in `order`.
    positions: Vec<usize>,
    bytes: Fenwick,
    newlines: Fenwick,
    functions: usize,
    /// Whether items define [`Key::Users`].
    has_users: bool,
}

impl Document {
    pub(crate) fn load(db: &Database, file: FileId, text: String) -> Document {
        let _span = tracing::debug_span!("load", bytes = text.len()).entered();
        let buffer = Arc::new(text);
        let mut roster = Roster::new(file);
        let mut order = Vec::new();
        for Loaded { range, label, keys, newlines } in load::pieces(&buffer).into_iter().flatten() {
            let id = roster.create(db, label, Text::shared(&buffer, range), newlines);
            keys.into_iter().for_each(|key| db.index().append(file, key, roster[id].item));
            if is_table(label) {
                db.index().append_table(file, roster[id].item, label, roster[id].text.clone());
            }
            order.push(id);
        }
        let (bytes, newlines) = Default::default();
        let mut document =
            Document { roster, order, positions: Vec::new(), bytes, newlines, functions: 0, has_users: false };
        document.functions = document.count_functions(&document.order);
        document.renumber();
        document
    }

    /// Indexes who mentions each name, from now on.
    pub(crate) fn index_users(&mut self, db: &mut Database) {
        if std::mem::replace(&mut self.has_users, true) {
            return;
        }
        let mentions: Vec<Vec<Key>> = self.order.par_iter().map(|&id| user_keys(self.text(id))).collect();
        let mut users = FxHashMap::<Key, Definitions>::default();
        for (&id, keys) in self.order.iter().zip(mentions) {
            keys.into_iter().for_each(|key| users.entry(key).or_default().push(self.input(id)));
        }
        users.into_iter().for_each(|(key, items)| Index::redefine(db, self.roster.file, key, items));
    }

    /// The items in the order of the text.
    pub fn items(&self) -> &[ItemId] {
        &self.order
    }

    pub fn function_count(&self) -> usize {
        self.functions
    }

    pub fn input(&self, id: ItemId) -> Item {
        self.roster[id].item
    }

    pub fn label(&self, id: ItemId) -> Label {
        self.roster[id].label
    }

    pub fn text(&self, id: ItemId) -> &str {
        &self.roster[id].text
    }

    /// The offset at which an item starts. It always starts a line.
    pub fn offset(&self, id: ItemId) -> usize {
        self.bytes.sum(self.position(id))
    }

    pub fn lines_before(&self, id: ItemId) -> usize {
        self.newlines.sum(self.position(id))
    }

    /// The bytes of its item's text that a span covers.
    pub fn resolve(&self, span: &Span) -> Range<usize> {
        match &span.place {
            Place::Bytes(range) => range.clone(),
            Place::Name => split(self.text(span.item))
                .next()
                .map_or(0..0, |piece| piece.name_start..piece.name_start + piece.name.len()),
        }
    }

    pub fn has_text(&self, text: &str) -> bool {
        self.len() == text.len() && self.difference(text).is_none()
    }

    /// The item that holds an offset. The end of the file belongs to the last one.
    pub fn item_at(&self, offset: usize) -> Option<ItemId> {
        self.order.get(self.bytes.count_within(offset)).or(self.order.last()).copied()
    }

    /// The item in which a line starts, counted from 0.
    pub fn item_at_line(&self, line: usize) -> Option<ItemId> {
        self.order.get(self.newlines.count_within(line)).or(self.order.last()).copied()
    }

    /// The items that overlap a range.
    pub fn items_in(&self, range: Range<usize>) -> &[ItemId] {
        let last = self.order.len().min(self.bytes.count_within(range.end) + 1);
        &self.order[self.bytes.count_within(range.start).min(last)..last]
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.sum(self.order.len())
    }

    pub(crate) fn contains(&self, id: ItemId) -> bool {
        !self.roster.is_spare(id)
    }

    pub(crate) fn position(&self, id: ItemId) -> usize {
        self.positions[id.0]
    }

    /// The edit that gives the document this text, unless it has it already.
    pub(crate) fn difference<'a>(&self, mut text: &'a str) -> Option<(Range<usize>, &'a str)> {
        let mut items = &self.order[..];
        while let Some(rest) = items.first().and_then(|&id| text.strip_prefix(self.text(id))) {
            (text, items) = (rest, &items[1..]);
        }
        let first = self.order.len() - items.len();
        while let Some(rest) = items.last().and_then(|&id| text.strip_suffix(self.text(id))) {
            (text, items) = (rest, &items[..items.len() - 1]);
        }
        let range = self.bytes.sum(first)..self.bytes.sum(first + items.len());
        (!range.is_empty() || !text.is_empty()).then_some((range, text))
    }

    /// Applies an edit. Returns the items whose results it may change, the removed ones included.
    pub(crate) fn edit(&mut self, db: &mut Database, range: Range<usize>, replacement: &str) -> FxHashSet<ItemId> {
        assert!(range.start <= range.end && range.end <= self.len(), "the edit {range:?} is not within the file");
        let count = self.order.len();
        // An item's end depends on how the next one starts, so the window opens one item early.
        let start = self.bytes.count_within(range.start).min(count.saturating_sub(1)).saturating_sub(1);
        let mut end = count.min(self.bytes.count_within(range.end) + 2);
        let base = self.bytes.sum(start);
        loop {
            let mut text: String = self.order[start..end].iter().map(|&id| self.text(id)).collect();
            text.replace_range(range.start - base..range.end - base, replacement);
            let pieces: Vec<_> = split(&text).collect();
            // Once an untouched item comes out as it was, so do all that follow.
            let last_len = pieces.last().map(|piece| piece.range.len());
            if end == count || last_len == Some(self.text(self.order[end - 1]).len()) {
                let pieces: Vec<_> = pieces.into_iter().map(|piece| (Label::of(&piece), &text[piece.range])).collect();
                return self.replace(db, start..end, &pieces);
            }
            end = count.min(end + (end - start));
        }
    }

    fn replace(&mut self, db: &mut Database, window: Range<usize>, pieces: &[(Label, &str)]) -> FxHashSet<ItemId> {
        let old = self.order[window.clone()].to_vec();
        let mut touched: FxHashMap<Key, Definitions> =
            old.iter().flat_map(|&id| self.keys(id)).map(|key| (key, Definitions::new())).collect();
        self.functions -= self.count_functions(&old);
        let assignments = self.roster.assign(db, &old, pieces);
        let new: Vec<ItemId> = assignments.iter().map(|assignment| assignment.id).collect();
        self.functions += self.count_functions(&new);
        self.splice(window, &new);

        for &id in &new {
            self.keys(id).for_each(|key| touched.entry(key).or_default().push(self.input(id)));
        }
        let replaced: FxHashSet<ItemId> = old.iter().copied().collect();
        let mut dirty: Vec<ItemId> = old.into_iter().filter(|&id| !self.contains(id)).collect();
        let file = self.roster.file;
        for (key, mut definitions) in touched {
            let before = db.index().definitions(file, key);
            definitions.extend(before.iter().copied().filter(|item| !replaced.contains(&item.home(db).1)));
            definitions.sort_by_key(|item| self.position(item.home(db).1));
            if definitions != before {
                Index::redefine(db, file, key, definitions);
                dirty.extend(db.index().readers(file, key, Aspect::Header));
            }
        }
        for Assignment { id, change } in assignments {
            match change {
                Change::None => continue,
                // It may have the input of a removed item with the same key, which leaves the definitions equal.
                Change::Added => dirty.extend(self.readers(db, id, Aspect::Header)),
                Change::Edited(old_text) => dirty.extend(self.header_readers(db, id, &old_text)),
            }
            dirty.push(id);
        }
        self.with_body_readers(db, dirty)
    }

    fn keys(&self, id: ItemId) -> impl Iterator<Item = Key> + use<> {
        let users = if self.has_users { user_keys(self.text(id)) } else { Vec::new() };
        keys(self.label(id)).chain(table_keys(self.label(id), self.text(id)).into_keys()).chain(users)
    }

    fn readers(&self, db: &Database, id: ItemId, changed: Aspect) -> Vec<ItemId> {
        self.keys(id).flat_map(|key| db.index().readers(self.roster.file, key, changed)).collect()
    }

    /// Those who read what has changed of an edited item: its header, or some of a table's entries.
    fn header_readers(&self, db: &Database, id: ItemId, old_text: &str) -> Vec<ItemId> {
        let label = self.label(id);
        if label.kind == Kind::Function && parse_header(old_text) == parse_header(self.text(id)) {
            return Vec::new();
        }
        let (before, after) = (table_keys(label, old_text), table_keys(label, self.text(id)));
        let entries = after.keys().copied().filter(|key| before.get(key) != after.get(key));
        keys(label).chain(entries).flat_map(|key| db.index().readers(self.roster.file, key, Aspect::Header)).collect()
    }

    pub(crate) fn with_body_readers(&self, db: &Database, mut worklist: Vec<ItemId>) -> FxHashSet<ItemId> {
        let mut dirty = FxHashSet::default();
        while let Some(id) = worklist.pop() {
            if dirty.insert(id) && self.contains(id) {
                worklist.extend(self.readers(db, id, Aspect::Body));
            }
        }
        dirty
    }

    fn splice(&mut self, window: Range<usize>, new: &[ItemId]) {
        if window.len() != new.len() {
            self.order.splice(window, new.iter().copied());
            return self.renumber();
        }
        self.positions.resize(self.roster.len(), 0);
        for (position, &id) in window.zip(new) {
            (self.order[position], self.positions[id.0]) = (id, position);
            self.bytes.set(position, self.roster[id].text.len());
            self.newlines.set(position, self.roster[id].newlines);
        }
    }

    /// Takes a few nanoseconds for every item in the file, so it runs only when their number changes.
    fn renumber(&mut self) {
        self.positions.resize(self.roster.len(), 0);
        for (position, id) in self.order.iter().enumerate() {
            self.positions[id.0] = position;
        }
        self.bytes = Fenwick::new(self.order.iter().map(|&id| self.roster[id].text.len()));
        self.newlines = Fenwick::new(self.order.iter().map(|&id| self.roster[id].newlines));
    }

    fn count_functions(&self, ids: &[ItemId]) -> usize {
        ids.iter().filter(|&&id| self.label(id).kind == Kind::Function).count()
    }
}

#[cfg(test)]
mod tests;
