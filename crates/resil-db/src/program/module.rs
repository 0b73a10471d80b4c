//! A module as one reader sees it.

use resil_ir::Symbol;
use resil_syntax::{self as syntax, split::Kind};
use salsa::plumbing::AsId;

use super::definitions::Definitions;
use super::imports::Import;
use super::index::{Db, reader};
use super::key::{Key, ModuleId};
use super::readers::{Node, Reader};
use crate::source::item::Label;
use crate::source::parse::parse;

/// Each question is recorded, so that an edit which changes its answer reaches the reader.
#[derive(Clone, Copy)]
pub(crate) struct Module<'db> {
    pub(crate) db: &'db dyn Db,
    pub(super) id: ModuleId,
    /// How it was reached, if it is seen as another module's import. Only then is its name known.
    pub(super) import: Option<Import>,
    reader: Node,
}

/// The key of a query about a module whose answer many readers share.
// Never collected: salsa would otherwise validate every use of one again in each revision.
#[salsa::interned(revisions = usize::MAX)]
pub(super) struct Question<'db> {
    #[returns(copy)]
    module_id: ModuleId,
    #[returns(copy)]
    import: Option<Import>,
    #[returns(copy)]
    pub(super) key: Key,
}

impl<'db> Module<'db> {
    pub(super) fn new(db: &'db dyn Db, id: ModuleId, reader: Node) -> Module<'db> {
        Module { db, id, import: None, reader }
    }

    pub(crate) fn reader(self) -> Reader<'db> {
        reader(self.db, self.reader)
    }

    /// Another module, for the same reader.
    pub(super) fn imported(self, import: Import) -> Module<'db> {
        Module { id: import.module, import: Some(import), ..self }
    }

    /// The reader may look at the header of a function among these, and at the whole of any other item.
    pub(super) fn definitions(self, key: Key) -> Definitions {
        self.db.index().definitions.get(self.reader(), self.id, key)
    }

    /// The items that define a key other than a function's name.
    pub(super) fn items(self, key: Key) -> impl Iterator<Item = &'db syntax::Item> + use<'db> {
        self.definitions(key).into_iter().map(move |definition| &parse(self.db, definition.item).item)
    }

    /// The reader comes to depend on all that the queries with this key read.
    pub(super) fn ask(self, key: Key) -> Question<'db> {
        let question = Question::new(self.db, self.id, self.import, key);
        self.reader().record(Node::Shared(question.as_id()));
        question
    }
}

impl<'db> Question<'db> {
    /// The module, for a query with this key.
    pub(super) fn module(self, db: &'db dyn Db) -> Module<'db> {
        Module { db, id: self.module_id(db), import: self.import(db), reader: Node::Shared(self.as_id()) }
    }

    /// What a report of recomputed work calls it.
    pub(super) fn label(self, db: &'db dyn Db) -> Label {
        match self.key(db) {
            Key::Declarations(name) => Label { kind: Kind::Declaration, name: Some(name) },
            Key::Method(member) => Label { kind: Kind::Other, name: Some(Symbol::new(member.text())) },
            Key::Function(name) => Label { kind: Kind::Import, name: Some(name) },
            Key::Imports => Label { kind: Kind::Import, name: None },
            Key::Scopes(_) => Label { kind: Kind::Scopes, name: None },
            _ => Label { kind: Kind::Other, name: None },
        }
    }
}
