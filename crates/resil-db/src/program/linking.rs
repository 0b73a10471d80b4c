//! Finds a function outside the file that calls it.

use std::cmp::Reverse;
use std::sync::Arc;

use resil_ir::{AttrKind, Function, Linkage, Symbol};

use super::definitions::Definition;
use super::index::Db;
use super::key::Key;
use super::module::{Module, Question};
use crate::source::item::FileId;
use crate::source::log::running;
use crate::source::parse::{body, header};

/// An item that defines or declares a function. Whoever found it may read all of it.
#[derive(Clone, Copy)]
pub(super) struct Found<'db> {
    pub(super) module: Module<'db>,
    pub(super) definition: Definition,
    code: Code,
}

/// How much of a function an item has, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Code {
    Declaration,
    /// Perhaps a module's own copy of what another has serialized.
    Body,
    SerializedBody,
}

impl<'db> Module<'db> {
    /// The function of this name in a file of the module other than `except`, or in an import. One with a body comes
    /// first.
    pub(super) fn find_elsewhere(self, name: Symbol, except: FileId) -> Option<Found<'db>> {
        match self.find(name, Some(except)) {
            Some(sibling) if sibling.code != Code::Declaration => Some(sibling),
            sibling => best(sibling.into_iter().chain(self.find_in_imports(name))),
        }
    }

    /// That function, with its types spelled for this module. `None` if they cannot be.
    pub(super) fn link(self, name: Symbol, except: FileId) -> Option<Arc<Function>> {
        let found = self.find_elsewhere(name, except)?;
        if found.module.id == self.id {
            body(self.db, found.definition.item).cloned()
        } else {
            self.imported_function(name)
        }
    }

    /// The function of this name in an import, with its types spelled for this module.
    pub(crate) fn imported_function(self, name: Symbol) -> Option<Arc<Function>> {
        imported_function(self.db, self.ask(Key::Function(name)))
    }

    /// The import that has a function, and whether it has a serialized body for it.
    pub(crate) fn home_of(self, name: Symbol) -> Option<(Symbol, bool)> {
        home_of(self.db, self.ask(Key::Function(name)))
    }

    pub(crate) fn global(self, name: Symbol) -> Option<&'db resil_ir::tables::Global> {
        match self.items(Key::Global(name)).next()? {
            resil_syntax::Item::Global(global) => Some(global),
            _ => None,
        }
    }

    fn find_in_imports(self, name: Symbol) -> Option<Found<'db>> {
        best(self.imported_modules().filter_map(|module| module.find(name, None)))
    }

    fn find(self, name: Symbol, except: Option<FileId>) -> Option<Found<'db>> {
        let others = self.definitions(Key::Function(name)).into_iter().filter(|it| Some(it.file) != except);
        let found = best(others.filter_map(|definition| {
            let header = header(self.db, definition.item)?;
            let is_visible = header.linkage != Some(Linkage::Private);
            let code = match (header.has_body, header.attrs.has(AttrKind::Serialized)) {
                (false, _) => Code::Declaration,
                (true, false) => Code::Body,
                (true, true) => Code::SerializedBody,
            };
            is_visible.then_some(Found { module: self, definition, code })
        }))?;
        self.reader().record(found.definition.node());
        Some(found)
    }
}

/// The first of those that have the most.
fn best<'db>(candidates: impl Iterator<Item = Found<'db>>) -> Option<Found<'db>> {
    candidates.min_by_key(|candidate| Reverse(candidate.code))
}

#[salsa::tracked(returns(clone))]
fn imported_function<'db>(db: &'db dyn Db, question: Question<'db>) -> Option<Arc<Function>> {
    let _span = running(db, "imported_function", || question.label(db));
    let (importer, Key::Function(name)) = (question.module(db), question.key(db)) else { return None };
    let Found { module, definition, .. } = importer.find_in_imports(name)?;
    resil_types::respell(body(db, definition.item)?, module.import?.name, &module, &importer).map(Arc::new)
}

#[salsa::tracked(returns(copy))]
fn home_of<'db>(db: &'db dyn Db, question: Question<'db>) -> Option<(Symbol, bool)> {
    let Key::Function(name) = question.key(db) else { return None };
    let found = question.module(db).find_in_imports(name)?;
    Some((found.module.import?.name, found.code == Code::SerializedBody))
}
