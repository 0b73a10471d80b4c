//! The Swift files behind each SIL file, for what only the source tells.

use std::sync::Arc;

use dashmap::DashMap;
use resil_ir::Symbol;
use resil_syntax::swift_source::SwiftSource;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::facts::Facts;
use super::readers::{Changes, Reader};
use crate::source::item::FileId;

/// Gives the text of a Swift file, by the path that a `loc` has.
pub type SourceLoader = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

pub(super) struct SwiftSources {
    files: DashMap<FileId, Sources, FxBuildHasher>,
    /// By the SIL file and the path in its `loc`s.
    read: Facts<(FileId, Symbol), Option<Arc<SwiftSource>>>,
}

/// The Swift files behind one SIL file.
#[derive(Default)]
struct Sources {
    loader: Option<SourceLoader>,
    paths: FxHashSet<Symbol>,
}

impl SwiftSources {
    pub(super) fn new() -> SwiftSources {
        SwiftSources { files: DashMap::default(), read: Facts::new(true) }
    }

    pub(super) fn get(&self, reader: Reader<'_>, file: FileId, path: Symbol) -> Option<Arc<SwiftSource>> {
        let mut sources = self.files.entry(file).or_default();
        if sources.paths.insert(path) {
            self.read.set((file, path), sources.load(path), &mut Changes::default());
        }
        drop(sources);
        self.read.get(reader, (file, path))
    }

    pub(super) fn loader(&self, file: FileId) -> Option<SourceLoader> {
        self.files.get(&file)?.loader.clone()
    }

    /// The paths that have been asked for and that `loader` now gives something else for, with that.
    pub(super) fn set_loader(&self, file: FileId, loader: SourceLoader) -> Vec<(Symbol, Option<Arc<SwiftSource>>)> {
        let mut sources = self.files.entry(file).or_default();
        sources.loader = Some(loader);
        let reloaded = sources.paths.iter().map(|&path| (path, sources.load(path)));
        reloaded.filter(|(path, source)| self.read.peek((file, *path)) != *source).collect()
    }

    pub(super) fn set(&self, file: FileId, path: Symbol, source: Option<Arc<SwiftSource>>, changes: &mut Changes) {
        self.read.set((file, path), source, changes);
    }
}

impl Sources {
    fn load(&self, path: Symbol) -> Option<Arc<SwiftSource>> {
        let text = self.loader.as_ref()?(&path)?;
        Some(Arc::new(SwiftSource::read(&text)))
    }
}
