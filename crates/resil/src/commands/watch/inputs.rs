//! Which files the watched paths stand for at the moment, and in which folders changes to them show.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::paths;

pub(super) struct Inputs {
    named_files: Vec<PathBuf>,
    named_folders: Vec<PathBuf>,
    output: Option<PathBuf>,
    /// Each file as the user would spell it, with its [`paths::link_chain`].
    files: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The named folders and those under them, as absolute paths.
    folders: BTreeSet<PathBuf>,
    /// All those folders and links.
    known: BTreeSet<PathBuf>,
}

impl Inputs {
    pub(super) fn new(named: &[PathBuf], output: Option<&Path>) -> Inputs {
        let (named_folders, named_files) = named.iter().cloned().partition(|path| path.is_dir());
        let output = output.map(Path::to_owned);
        Inputs {
            named_files,
            named_folders,
            output,
            files: BTreeMap::new(),
            folders: BTreeSet::new(),
            known: BTreeSet::new(),
        }
    }

    pub(super) fn files(&self) -> &BTreeMap<PathBuf, Vec<PathBuf>> {
        &self.files
    }

    /// Lists the files afresh, and returns the folders to watch.
    pub(super) fn scan(&mut self) -> BTreeSet<PathBuf> {
        let mut found = self.named_files.clone();
        self.folders = self.named_folders.iter().flat_map(|folder| paths::link_chain(folder)).collect();
        for entry in self.named_folders.iter().flat_map(|folder| paths::walk(folder)) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => _ = self.folders.insert(paths::resolve(entry.path())),
                Ok(entry) if paths::is_input(entry.path()) && entry.path().is_file() => found.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => tracing::warn!(%error, "cannot list a folder"),
            }
        }

        // Neither the output nor a second name for a file is an input.
        let mut taken: BTreeSet<PathBuf> = self.output.as_deref().map(paths::resolve).into_iter().collect();
        found.retain(|path| taken.insert(paths::resolve(path)));
        self.files = found.into_iter().map(|path| (path.clone(), paths::link_chain(&path))).collect();
        self.known = self.files.values().flatten().chain(&self.folders).cloned().collect();

        paths::folders_to_watch(self.files.values().flatten(), self.folders.iter())
    }

    /// Whether a change at the absolute `path` could change the files or their text.
    pub(super) fn is_affected_by(&self, path: &Path) -> bool {
        let in_folder = path.parent().is_some_and(|parent| self.folders.contains(parent));
        in_folder && (paths::is_input(path) || path.is_dir()) || paths::at_or_under(&self.known, path).next().is_some()
    }
}
