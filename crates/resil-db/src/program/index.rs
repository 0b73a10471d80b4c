//! The tables of the program, which every clone of the database shares.

use std::sync::Arc;

use resil_ir::Symbol;
use rustc_hash::FxHashSet;

use super::definitions::DefinitionTable;
use super::facts::Facts;
use super::imports::{Imports, Loader};
use super::readers::{Changes, Node, Reader, Readers};
use super::swift_sources::SwiftSources;
use crate::source::item::FileId;
use crate::source::log::SourceDb;

#[salsa::db]
pub trait Db: SourceDb {
    fn index(&self) -> &Arc<Index>;
}

pub struct Index {
    readers: Readers,
    pub(super) definitions: DefinitionTable,
    pub(super) imports: Imports,
    pub(super) swift_sources: SwiftSources,
    /// See [`File::unique_symbol`](super::file::File::unique_symbol).
    pub(super) unique_symbols: Facts<FileId, Option<Symbol>>,
    /// In the order of the text, with any repeats.
    pub(super) function_names: Facts<FileId, Arc<[Symbol]>>,
}

impl Index {
    pub(crate) fn new(records_readers: bool, loader: Loader) -> Index {
        Index {
            readers: Readers::new(records_readers),
            definitions: DefinitionTable::new(),
            imports: Imports::new(Arc::new(loader)),
            swift_sources: SwiftSources::new(),
            unique_symbols: Facts::new(true),
            function_names: Facts::new(true),
        }
    }

    /// An index with the same loader and the same ids for modules and files, and nothing else.
    pub(crate) fn emptied(&self) -> Index {
        Index {
            readers: Readers::new(self.records_readers()),
            definitions: self.definitions.emptied(),
            imports: self.imports.emptied(),
            swift_sources: SwiftSources::new(),
            unique_symbols: Facts::new(true),
            function_names: Facts::new(true),
        }
    }

    /// If not, any change may affect anything.
    pub(crate) fn records_readers(&self) -> bool {
        self.readers.is_recording()
    }
}

pub(super) fn reader(db: &dyn Db, node: Node) -> Reader<'_> {
    Reader { db, readers: &db.index().readers, node }
}

/// Tells salsa of the changes. Returns what has changed and all that has read it, directly or not.
pub(crate) fn apply(db: &mut dyn Db, changes: Changes) -> FxHashSet<Node> {
    let changed = changes.commit(db);
    affected_by(db, changed)
}

/// These nodes and all that has read them, directly or not.
pub(crate) fn affected_by(db: &dyn Db, changed: Vec<Node>) -> FxHashSet<Node> {
    db.index().readers.closure(changed)
}
