//! Tells which files have changed between two checks. The editor reports only its own saves, and not a checkout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::paths;

/// A file's size and date, if it exists.
type Stamp = Option<(u64, SystemTime)>;

#[derive(Clone, Default)]
pub(super) struct Listing(BTreeMap<PathBuf, Stamp>);

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl Listing {
    /// Of `files`, and of all in `folders` that are not hidden.
    pub(super) fn new(files: &[PathBuf], folders: &[PathBuf]) -> Listing {
        let entries = folders.iter().flat_map(|folder| paths::walk(folder)).flatten();
        let listed = entries.filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path);
        Listing(listed.chain(files.iter().cloned()).map(|path| (path.clone(), stamp(&path))).collect())
    }

    /// The files that are new, changed or gone.
    pub(super) fn changes_since<'a>(&'a self, older: &'a Listing) -> impl Iterator<Item = &'a PathBuf> {
        self.0.keys().chain(older.0.keys()).filter(|&path| self.0.get(path) != older.0.get(path))
    }

    pub(super) fn is_outdated_for(&self, path: &Path) -> bool {
        self.0.get(path).is_some_and(|listed| *listed != stamp(path))
    }
}
