//! A file as a sequence of items, and edits to it that cost the size of the items they touch.

use std::ops::Range;
use std::sync::Arc;

use resil_ir::Symbol;
use resil_syntax::split::{Kind, split};

use super::fenwick::Fenwick;
use super::item::{FileId, Item, ItemData, ItemId, Label, Text};
use super::item_table::ItemTable;
use super::line_index::LineIndex;
use super::pieces::{Loaded, pieces};

pub struct Document {
    table: ItemTable,
    order: Vec<ItemId>,
    /// Where each item in use stands in `order`.
    positions: Vec<usize>,
    bytes: Fenwick,
    newlines: Fenwick,
    functions: usize,
}

/// A run of items that an edit has replaced by another. Many items are in both, moved, changed or neither.
#[derive(Default)]
pub(crate) struct Splice {
    pub(crate) start: usize,
    pub(crate) old: Vec<ItemData>,
    pub(crate) new: Vec<ItemData>,
}

impl Document {
    pub(crate) fn load(db: &dyn salsa::Database, file: FileId, text: String, is_in_query: bool) -> Document {
        let _span = tracing::debug_span!("load", bytes = text.len()).entered();
        let buffer = Arc::new(text);
        let runs = pieces(&buffer, is_in_query);
        let count = runs.iter().map(Vec::len).sum();
        let (mut table, mut order) = (ItemTable::with_capacity(file, count), Vec::with_capacity(count));
        for Loaded { range, label, newlines } in runs.into_iter().flatten() {
            order.push(table.create(db, label, Text::shared(&buffer, range), newlines));
        }
        let (bytes, newlines) = (Fenwick::default(), Fenwick::default());
        let mut document = Document { table, order, positions: Vec::new(), bytes, newlines, functions: 0 };
        document.functions = document.count_functions(&document.order);
        document.renumber();
        document
    }

    pub(crate) fn file(&self) -> FileId {
        self.table.file()
    }

    /// The items in the order of the text.
    pub fn items(&self) -> &[ItemId] {
        &self.order
    }

    pub fn function_count(&self) -> usize {
        self.functions
    }

    pub fn input(&self, id: ItemId) -> Item {
        self.table[id].item
    }

    /// The item directly above another.
    pub fn item_before(&self, id: ItemId) -> Option<ItemId> {
        Some(self.order[self.position(id).checked_sub(1)?])
    }

    pub fn label(&self, id: ItemId) -> Label {
        self.table[id].label
    }

    pub fn text(&self, id: ItemId) -> &str {
        &self.table[id].text
    }

    /// The offset at which an item starts. It always starts a line.
    pub fn offset(&self, id: ItemId) -> usize {
        self.bytes.sum(self.position(id))
    }

    pub fn lines_before(&self, id: ItemId) -> usize {
        self.newlines.sum(self.position(id))
    }

    /// That of an item's own text.
    pub fn line_index(&self, id: ItemId) -> &LineIndex {
        self.table.line_index(id)
    }

    pub(crate) fn data(&self, id: ItemId) -> &ItemData {
        &self.table[id]
    }

    /// The name of a function that is in the document.
    pub(crate) fn function_name(&self, id: ItemId) -> Option<Symbol> {
        if self.contains(id) { self.label(id).function_name() } else { None }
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

    /// How much text its inputs hold, those of deleted items included.
    pub(crate) fn held_bytes(&self) -> usize {
        (0..self.table.len()).map(|id| self.table[ItemId(id)].text.len()).sum()
    }

    pub(crate) fn whole_text(&self) -> String {
        self.order.iter().map(|&id| self.text(id)).collect()
    }

    pub(crate) fn contains(&self, id: ItemId) -> bool {
        !self.table.is_spare(id)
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

    pub(crate) fn edit(&mut self, db: &mut dyn salsa::Database, range: Range<usize>, replacement: &str) -> Splice {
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

    fn replace(&mut self, db: &mut dyn salsa::Database, window: Range<usize>, pieces: &[(Label, &str)]) -> Splice {
        let old_ids = self.order[window.clone()].to_vec();
        let old = old_ids.iter().map(|&id| self.table[id].clone()).collect();
        self.functions -= self.count_functions(&old_ids);
        let new_ids = self.table.assign(db, &old_ids, pieces);
        self.functions += self.count_functions(&new_ids);
        self.splice(window.clone(), &new_ids);
        Splice { start: window.start, old, new: new_ids.iter().map(|&id| self.table[id].clone()).collect() }
    }

    fn splice(&mut self, window: Range<usize>, new: &[ItemId]) {
        if window.len() != new.len() {
            self.order.splice(window, new.iter().copied());
            return self.renumber();
        }
        self.positions.resize(self.table.len(), 0);
        for (position, &id) in window.zip(new) {
            (self.order[position], self.positions[id.0]) = (id, position);
            self.bytes.set(position, self.table[id].text.len());
            self.newlines.set(position, self.table.newlines(id));
        }
    }

    /// Takes a few nanoseconds for every item in the file, so it runs only when their number changes.
    fn renumber(&mut self) {
        self.positions.resize(self.table.len(), 0);
        for (position, id) in self.order.iter().enumerate() {
            self.positions[id.0] = position;
        }
        self.bytes = Fenwick::new(self.order.iter().map(|&id| self.table[id].text.len()));
        self.newlines = Fenwick::new(self.order.iter().map(|&id| self.table.newlines(id)));
    }

    fn count_functions(&self, ids: &[ItemId]) -> usize {
        ids.iter().filter(|&&id| self.label(id).kind == Kind::Function).count()
    }
}

#[cfg(test)]
mod tests;
