//! The changes that a host makes to the program. Each first waits until no query is running on another thread.

use std::ops::Range;

use resil_ir::{Linkage, Symbol};
use resil_syntax::parse_header;
use resil_syntax::split::Kind;

use super::index::Db;
use super::key::{Key, ModuleId};
use super::readers::Changes;
use super::swift_sources::SourceLoader;
use crate::source::document::{Document, Splice};
use crate::source::item::{FileId, ItemData, ItemId, Label};

/// A file that the host has given, as opposed to one that its loader has.
pub(crate) struct OpenFile {
    document: Document,
    /// The item behind [`File::unique_symbol`](super::file::File::unique_symbol).
    first_strong: Option<ItemId>,
}

impl OpenFile {
    pub(crate) fn add(db: &mut dyn Db, module: ModuleId, text: String, changes: &mut Changes) -> OpenFile {
        db.trigger_cancellation();
        OpenFile::load(db, db.index().definitions.new_file(module), text, changes)
    }

    /// The same file in a database that nobody has read yet.
    pub(crate) fn copy_to(&self, db: &dyn Db) -> OpenFile {
        OpenFile::load(db, self.document.file(), self.document.whole_text(), &mut Changes::default())
    }

    fn load(db: &dyn Db, file: FileId, text: String, changes: &mut Changes) -> OpenFile {
        let document = Document::load(db, file, text, false);
        db.index().definitions.add(&document, changes);
        let first_strong = first_strong(&document, document.items());
        let file = OpenFile { document, first_strong };
        file.publish_unique_symbol(db, changes);
        file.publish_function_names(db, changes);
        file
    }

    pub(crate) fn document(&self) -> &Document {
        &self.document
    }

    pub(crate) fn edit(&mut self, db: &mut dyn Db, range: Range<usize>, replacement: &str, changes: &mut Changes) {
        db.trigger_cancellation();
        let document = &mut self.document;
        let splice = document.edit(db, range, replacement);
        db.index().definitions.splice(document, &splice, changes);
        self.first_strong = self.first_strong_after(&splice);
        self.publish_unique_symbol(db, changes);
        let name = |data: &ItemData| data.label.function_name();
        if !splice.old.iter().filter_map(name).eq(splice.new.iter().filter_map(name)) {
            self.publish_function_names(db, changes);
        }
    }

    fn first_strong_after(&self, splice: &Splice) -> Option<ItemId> {
        let document = &self.document;
        let from_splice = &document.items()[splice.start..];
        match self.first_strong {
            Some(known) if splice.old.iter().any(|old| old.id == known) => first_strong(document, from_splice),
            Some(known) if document.position(known) < splice.start => Some(known),
            known => first_strong(document, &from_splice[..splice.new.len()]).or(known),
        }
    }

    fn publish_unique_symbol(&self, db: &dyn Db, changes: &mut Changes) {
        let name = self.first_strong.and_then(|id| self.document.function_name(id));
        db.index().unique_symbols.set(self.document.file(), name, changes);
    }

    fn publish_function_names(&self, db: &dyn Db, changes: &mut Changes) {
        let names = self.document.items().iter().filter_map(|&id| self.document.function_name(id));
        db.index().function_names.set(self.document.file(), names.collect(), changes);
    }
}

fn first_strong(document: &Document, items: &[ItemId]) -> Option<ItemId> {
    let mut functions = items.iter().copied().filter(|&id| document.function_name(id).is_some());
    functions.find(|&id| {
        parse_header(document.text(id)).is_some_and(|header| {
            header.has_body
                && matches!(header.linkage, None | Some(Linkage::Public | Linkage::Package | Linkage::Hidden))
        })
    })
}

pub(crate) fn new_module(db: &dyn Db) -> ModuleId {
    db.index().definitions.new_module()
}

pub(crate) fn module_of(db: &dyn Db, file: FileId) -> ModuleId {
    db.index().definitions.module_of(file)
}

/// The item that defines or declares a function.
pub(crate) fn function_in(db: &dyn Db, document: &Document, name: Symbol) -> Option<ItemId> {
    first_like(db, document, Label { kind: Kind::Function, name: Some(name) })
}

/// As [`File::first_like`](super::file::File::first_like). It records no read, so it takes a document, which no query has.
pub(crate) fn first_like(db: &dyn Db, document: &Document, label: Label) -> Option<ItemId> {
    Some(db.index().definitions.peek_first_in(Key::unique_to(label)?, document.file())?.id)
}

pub(crate) fn bind_import(db: &mut dyn Db, name: Symbol, module: Option<ModuleId>, changes: &mut Changes) {
    db.trigger_cancellation();
    db.index().imports.bind(name, module, changes);
}

/// Says whether the loader now gives something else for the name.
pub(crate) fn reload_import(db: &mut dyn Db, name: Symbol, changes: &mut Changes) -> bool {
    db.trigger_cancellation();
    let index = db.index().clone();
    index.imports.reload(db, &index.definitions, name, changes)
}

/// Gives a database that nobody has read yet the imports of another. Returns the length of each that was loaded.
pub(crate) fn copy_imports(from: &dyn Db, to: &dyn Db) -> Vec<usize> {
    to.index().imports.copy_from(&from.index().imports, to, &to.index().definitions)
}

pub(crate) fn copy_source_loader(from: &dyn Db, to: &dyn Db, file: FileId) {
    if let Some(loader) = from.index().swift_sources.loader(file) {
        to.index().swift_sources.set_loader(file, loader);
    }
}

pub(crate) fn requested_imports(db: &dyn Db) -> Vec<Symbol> {
    db.index().imports.requested()
}

/// Has `loader` give the Swift files that a file's `loc`s name, those that were read before included.
pub(crate) fn reload_sources(db: &mut dyn Db, file: FileId, loader: SourceLoader, changes: &mut Changes) {
    for (path, source) in db.index().swift_sources.set_loader(file, loader) {
        db.trigger_cancellation();
        db.index().swift_sources.set(file, path, source, changes);
    }
}
