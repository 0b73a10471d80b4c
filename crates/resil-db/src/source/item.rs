//! Items: the inputs of the database, which hold text but no position.

use std::ops::{Deref, Range};
use std::sync::Arc;

use resil_ir::Symbol;
use resil_syntax::split::{Kind, Piece};

/// A file that a host knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub(crate) usize);

/// An item's number in its file. It says nothing of the item's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ItemId(pub(crate) usize);

/// A part of a shared string, so that loading a file copies nothing.
#[derive(Clone, Debug)]
pub struct Text {
    buffer: Arc<String>,
    range: Range<usize>,
}

impl Text {
    pub(crate) fn shared(buffer: &Arc<String>, range: Range<usize>) -> Text {
        Text { buffer: buffer.clone(), range }
    }

    pub(crate) fn owned(text: &str) -> Text {
        Text { buffer: Arc::new(text.to_owned()), range: 0..text.len() }
    }

    /// Unlike `str::len`, this does not touch the text, which is rarely in cache.
    pub(crate) fn len(&self) -> usize {
        self.range.len()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.buffer[self.range.clone()]
    }
}

/// What an item is recognized by after an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub kind: Kind,
    pub name: Option<Symbol>,
}

impl Label {
    pub(crate) fn of(piece: &Piece) -> Label {
        Label { kind: piece.kind, name: (!piece.name.is_empty()).then(|| Symbol::new(piece.name)) }
    }

    pub fn function_name(self) -> Option<Symbol> {
        self.name.filter(|_| self.kind == Kind::Function)
    }
}

/// One piece of a file.
#[salsa::input(debug)]
pub struct Item {
    #[returns(copy)]
    pub home: (FileId, ItemId),
    #[returns(copy)]
    pub label: Label,
    pub text: Text,
}

/// An item with a copy of its fields, so that it can be read without the database, and after the input has changed.
#[derive(Clone, Debug)]
pub(crate) struct ItemData {
    pub(crate) id: ItemId,
    pub(crate) item: Item,
    pub(crate) label: Label,
    pub(crate) text: Text,
}
