//! Which folders show a change to a package, and which changes matter to one.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::packages::Packages;
use crate::paths;

/// Of the files that the compiler and SwiftPM read. A C target's code has no part in a check.
const EXTENSIONS: [&str; 12] =
    ["swift", "resolved", "modulemap", "apinotes", "h", "hh", "hpp", "hxx", "h++", "inc", "def", "swiftinterface"];

#[derive(Default)]
pub(super) struct PackageFolders {
    /// All of them, with those that a change has just removed.
    folders: BTreeSet<PathBuf>,
    /// Where the links among their files lead.
    linked: BTreeSet<PathBuf>,
    reads_any_file: bool,
}

impl PackageFolders {
    /// Lists the folders afresh, and returns those to watch.
    pub(super) fn scan(&mut self, packages: &Packages) -> BTreeSet<PathBuf> {
        let mut folders = packages.folders();
        for entry in packages.folders().iter().flat_map(|top| paths::walk(top)).flatten() {
            if entry.file_type().is_dir() {
                folders.insert(entry.into_path());
            } else if entry.path_is_symlink() && entry.path().is_dir() {
                let behind = paths::walk(entry.path()).flatten().filter(|it| it.path().is_dir());
                folders.extend(behind.filter_map(|it| it.path().canonicalize().ok()));
            } else if entry.path_is_symlink() {
                self.linked.extend(paths::link_chain(entry.path()));
            }
        }
        self.reads_any_file = packages.reads_any_file();
        let to_watch = paths::folders_to_watch(self.linked.iter(), folders.iter());
        self.folders.extend(folders);
        to_watch
    }

    /// Whether a change at the absolute `path` could change a package's result.
    pub(super) fn is_affected_by(&self, path: &Path) -> bool {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let is_in_folder = !is_hidden && path.parent().is_some_and(|parent| self.folders.contains(parent));
        let is_read = path.extension().and_then(OsStr::to_str).is_some_and(|it| EXTENSIONS.contains(&it));
        is_in_folder && (is_read || self.reads_any_file || path.is_dir())
            || self.linked.contains(path)
            || paths::at_or_under(&self.folders, path).next().is_some()
    }
}
