//! What queries are keyed by: items, which hold text but no position, and versions of functions.

use std::ops::{Deref, Range};
use std::sync::Arc;

use resil_ir::Symbol;
use resil_passes::Specialization;
use resil_syntax::split::{Kind, Piece};

use crate::{Db, Pass};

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

/// A function at one stage of a pipeline. Any other item has only its source version.
// Never collected: salsa would otherwise re-validate every use of one in each revision.
#[salsa::interned(debug, revisions = usize::MAX)]
pub struct Version<'db> {
    #[returns(copy)]
    pub origin: Origin<'db>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Origin<'db> {
    Source(Item),
    After(Pass, Version<'db>),
    /// A copy of this generic function, before the specializer has redirected its calls.
    Specialized(Specialization, Version<'db>),
    /// The function of this name that the last pass added for this version.
    Added(Symbol, Version<'db>),
}

impl<'db> Version<'db> {
    pub fn source(db: &'db dyn Db, item: Item) -> Version<'db> {
        Version::new(db, Origin::Source(item))
    }

    pub fn after(self, db: &'db dyn Db, pass: Pass) -> Version<'db> {
        Version::new(db, Origin::After(pass, self))
    }

    /// Each pass that led here, in order, with the version that it was given.
    pub(crate) fn history(mut self, db: &'db dyn Db) -> Vec<(Pass, Version<'db>)> {
        let mut history = Vec::new();
        while let Origin::After(pass, previous) = self.origin(db) {
            history.push((pass, previous));
            self = previous;
        }
        history.reverse();
        history
    }

    /// The passes that ran before this version, on it or on what it was created from.
    pub(crate) fn passes(mut self, db: &'db dyn Db) -> Vec<Pass> {
        let mut passes = Vec::new();
        loop {
            match self.origin(db) {
                Origin::Source(_) => break,
                Origin::After(pass, from) => {
                    passes.push(pass);
                    self = from;
                }
                Origin::Specialized(_, from) | Origin::Added(_, from) => self = from,
            }
        }
        passes.reverse();
        passes
    }

    /// Where the function came into being: in the source, or in a pass.
    pub(crate) fn birth(mut self, db: &'db dyn Db) -> Origin<'db> {
        while let Origin::After(_, previous) = self.origin(db) {
            self = previous;
        }
        self.origin(db)
    }

    pub(crate) fn specialization(self, db: &'db dyn Db) -> Option<Specialization> {
        match self.birth(db) {
            Origin::Specialized(request, _) => Some(request),
            _ => None,
        }
    }

    /// What a report calls the function.
    pub(crate) fn label(self, db: &'db dyn Db) -> Label {
        let name = match self.birth(db) {
            Origin::Specialized(request, _) => Symbol::new(&request.to_string()),
            Origin::Added(name, _) => name,
            Origin::Source(_) | Origin::After(..) => return self.item(db).label(db),
        };
        Label { kind: Kind::Function, name: Some(name) }
    }

    /// The item that this version descends from, whose source map it uses.
    pub fn item(mut self, db: &'db dyn Db) -> Item {
        loop {
            match self.origin(db) {
                Origin::Source(item) => return item,
                Origin::After(_, from) | Origin::Specialized(_, from) | Origin::Added(_, from) => self = from,
            }
        }
    }
}
