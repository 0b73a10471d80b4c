//! What only the Swift source tells: which local variables are `nonisolated(unsafe)`.

use std::sync::Arc;

use dashmap::DashMap;
use resil_ir::Symbol;
use resil_syntax::unsafe_names::{UnsafeName, unsafe_names};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::facts::Facts;
use super::readers::{Changes, Reader};
use crate::source::item::FileId;

/// Gives the text of a Swift file, by the path that a `loc` has.
pub type SourceLoader = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

pub(super) struct SwiftSources {
    files: DashMap<FileId, Sources, FxBuildHasher>,
    /// By the SIL file and the path in its `loc`s. A Swift file that is not at hand has no names.
    names: Facts<(FileId, Symbol), Arc<[UnsafeName]>>,
}

/// The Swift files behind one SIL file.
#[derive(Default)]
struct Sources {
    loader: Option<SourceLoader>,
    read: FxHashSet<Symbol>,
}

impl SwiftSources {
    pub(super) fn new() -> SwiftSources {
        SwiftSources { files: DashMap::default(), names: Facts::new(true) }
    }

    pub(super) fn get(&self, reader: Reader<'_>, file: FileId, path: Symbol) -> Arc<[UnsafeName]> {
        let mut sources = self.files.entry(file).or_default();
        if sources.read.insert(path) {
            self.names.set((file, path), sources.load(path), &mut Changes::default());
        }
        drop(sources);
        self.names.get(reader, (file, path))
    }

    pub(super) fn loader(&self, file: FileId) -> Option<SourceLoader> {
        self.files.get(&file)?.loader.clone()
    }

    /// The paths that have been asked for and that `loader` now gives other names for, with those names.
    pub(super) fn set_loader(&self, file: FileId, loader: SourceLoader) -> Vec<(Symbol, Arc<[UnsafeName]>)> {
        let mut sources = self.files.entry(file).or_default();
        sources.loader = Some(loader);
        let reloaded = sources.read.iter().map(|&path| (path, sources.load(path)));
        reloaded.filter(|(path, names)| self.names.peek((file, *path)) != *names).collect()
    }

    pub(super) fn set(&self, file: FileId, path: Symbol, names: Arc<[UnsafeName]>, changes: &mut Changes) {
        self.names.set((file, path), names, changes);
    }
}

impl Sources {
    fn load(&self, path: Symbol) -> Arc<[UnsafeName]> {
        match self.loader.as_ref().and_then(|loader| loader(&path)) {
            Some(text) => unsafe_names(&text).into(),
            None => Arc::default(),
        }
    }
}
