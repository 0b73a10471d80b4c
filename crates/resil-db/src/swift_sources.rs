//! What only the Swift source tells: which local variables are `nonisolated(unsafe)`.

use std::sync::Arc;

use dashmap::DashMap;
use resil_ir::Symbol;
use resil_syntax::unsafe_names::{UnsafeName, unsafe_names};
use rustc_hash::FxBuildHasher;
use salsa::Setter;

use crate::{Database, Db, FileId};

/// Gives the text of a Swift file, by the path that a `loc` has.
pub type SourceLoader = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// One Swift file. A file that is not at hand has no names.
#[salsa::input]
pub(crate) struct SwiftSource {
    #[returns(deref)]
    pub(crate) unsafe_names: Vec<UnsafeName>,
}

#[derive(Default)]
pub(crate) struct SwiftSources {
    loaders: DashMap<FileId, SourceLoader, FxBuildHasher>,
    /// By the SIL file and the path in its `loc`s.
    loaded: DashMap<(FileId, Symbol), SwiftSource, FxBuildHasher>,
}

impl SwiftSources {
    pub(crate) fn get(&self, db: &dyn Db, file: FileId, path: Symbol) -> SwiftSource {
        *self.loaded.entry((file, path)).or_insert_with(|| SwiftSource::new(db, self.read(file, path)))
    }

    fn read(&self, file: FileId, path: Symbol) -> Vec<UnsafeName> {
        self.loaders.get(&file).and_then(|loader| loader(&path)).map(|text| unsafe_names(&text)).unwrap_or_default()
    }

    /// Reads again what has been asked for so far, and says whether any of it differs.
    pub(crate) fn reload(db: &mut Database, file: FileId, loader: SourceLoader) -> bool {
        let sources = &db.index().swift_sources;
        sources.loaders.insert(file, loader);
        let loaded = sources.loaded.iter().filter(|entry| entry.key().0 == file);
        let mut changes: Vec<_> = loaded.map(|entry| (*entry.value(), sources.read(file, entry.key().1))).collect();
        changes.retain(|(source, names)| source.unsafe_names(db) != names);
        let has_changed = !changes.is_empty();
        for (source, names) in changes {
            source.set_unsafe_names(db).to(names);
        }
        has_changed
    }
}
