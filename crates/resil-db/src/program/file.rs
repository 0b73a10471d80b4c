//! One file of a module, as one reader sees it: its functions, and those that it can call elsewhere.

use std::sync::Arc;

use resil_analysis::{MethodTables, Symbols};
use resil_ir::tables::{Scope, Stage};
use resil_ir::{Function, Header, Member, Symbol};
use resil_syntax::swift_source::SwiftSource;
use resil_syntax::{self as syntax, SourceMap, Sources};
use rustc_hash::FxHashSet;

use super::definitions::Definition;
use super::index::Db;
use super::key::Key;
use super::module::Module;
use super::readers::Node;
use crate::source::item::{FileId, Item, ItemId, Label};
use crate::source::parse::{header, parse};

/// Each question is recorded, so that an edit which changes its answer reaches the reader.
#[derive(Clone, Copy)]
pub struct File<'db> {
    pub(crate) module: Module<'db>,
    pub(super) id: FileId,
}

impl<'db> File<'db> {
    pub(crate) fn new(db: &'db dyn Db, id: FileId, reader: Node) -> File<'db> {
        File { module: Module::new(db, db.index().definitions.module_of(id), reader), id }
    }

    /// The file that has an item, for a query about that item.
    pub fn of(db: &'db dyn Db, item: Item) -> File<'db> {
        let (file, id) = item.home(db);
        File::new(db, file, Node::Item(file, id))
    }

    pub fn db(self) -> &'db dyn Db {
        self.module.db
    }

    pub fn id(self) -> FileId {
        self.id
    }

    pub fn tables(&self) -> &dyn MethodTables {
        &self.module
    }

    /// The functions that the file defines or declares, in the order of the text, each once.
    pub fn function_names(self) -> Vec<Symbol> {
        let all = self.module.db.index().function_names.get(self.module.reader(), self.id);
        let mut seen = FxHashSet::default();
        all.iter().copied().filter(|&name| seen.insert(name)).collect()
    }

    fn first(self, key: Key) -> Option<Definition> {
        self.module.db.index().definitions.first_in(self.module.reader(), self.module.id, key, self.id)
    }

    /// The first item of the file that is the same function as one with this label, or that also states the stage.
    pub(crate) fn first_like(self, label: Label) -> Option<ItemId> {
        Some(self.first(Key::unique_to(label)?)?.id)
    }

    /// Whether it is a log of the compiler's passes, which has many states of the same functions.
    pub fn is_pass_log(self) -> bool {
        self.first(Key::Headings).is_some()
    }

    /// The item that defines or declares a function in this file. The reader may ask any query about it.
    pub fn function_item(self, name: Symbol) -> Option<Item> {
        let definition = self.first(Key::Function(name))?;
        self.module.reader().record(definition.node());
        Some(definition.item)
    }

    /// The header of a function that this file defines or declares.
    pub fn own_header(self, name: Symbol) -> Option<Header> {
        header(self.module.db, self.first(Key::Function(name))?.item)
    }

    /// The function of this name in another file of the module or in an import. One with a body comes first.
    pub fn imported_function(self, name: Symbol) -> Option<Arc<Function>> {
        self.module.link(name, self.id)
    }

    /// The text that has the body of a function.
    fn written(self, name: Symbol) -> Option<(Module<'db>, Definition)> {
        match self.first(Key::Function(name)) {
            Some(own) if header(self.module.db, own.item).is_some_and(|header| header.has_body) => {
                self.module.reader().record(own.node());
                Some((self.module, own))
            }
            _ => self.module.find_elsewhere(name, self.id).map(|found| (found.module, found.definition)),
        }
    }

    /// The file's vtables and witness tables that have an entry for a member.
    pub fn tables_with(self, member: Member) -> Vec<ItemId> {
        self.own_items(Key::Method(member))
    }

    /// The file's differentiability witnesses of a function.
    pub fn derivatives_of(self, original: Symbol) -> Vec<ItemId> {
        self.own_items(Key::Derivatives(original))
    }

    fn own_items(self, key: Key) -> Vec<ItemId> {
        let definitions = self.module.definitions(key).into_iter();
        definitions.filter(|definition| definition.file == self.id).map(|definition| definition.id).collect()
    }

    /// The first function that the file defines with a linkage that the linker allows only once.
    pub(crate) fn unique_symbol(self) -> Option<Symbol> {
        self.module.db.index().unique_symbols.get(self.module.reader(), self.id)
    }

    /// The Swift file that a `loc` names, if it is at hand.
    pub(crate) fn swift_source(self, path: Symbol) -> Option<Arc<SwiftSource>> {
        self.module.db.index().swift_sources.get(self.module.reader(), self.id, path)
    }
}

impl Symbols for File<'_> {
    fn header(&self, name: Symbol) -> Option<Header> {
        let Module { db, id: module, .. } = self.module;
        header(db, db.index().definitions.nearest(self.module.reader(), module, Key::Function(name), self.id)?.item)
    }

    fn stage(&self) -> Option<Stage> {
        match parse(self.module.db, self.first(Key::Stage)?.item).item {
            syntax::Item::Stage(stage) => Some(stage),
            _ => None,
        }
    }
}

impl Sources for File<'_> {
    fn source_map(&self, function: Symbol) -> Option<&SourceMap> {
        let (_, definition) = self.written(function)?;
        Some(&parse(self.module.db, definition.item).source_map)
    }

    fn scope(&self, function: Symbol, id: u32) -> Option<Scope> {
        let (module, definition) = self.written(function)?;
        module.scope(definition.file, id)
    }
}
