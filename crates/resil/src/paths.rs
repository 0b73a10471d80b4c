//! Where a path leads, even if its file does not exist at the moment.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The absolute path of the entry that `path` names, then of each entry that symbolic links lead to from there.
pub(crate) fn link_chain(path: &Path) -> Vec<PathBuf> {
    let target = |link: &PathBuf| Some(entry(&link.with_file_name(fs::read_link(link).ok()?)));
    std::iter::successors(Some(entry(path)), target).take(MAX_LINKS + 1).collect()
}

/// The end of the [`link_chain`].
pub(crate) fn resolve(path: &Path) -> PathBuf {
    link_chain(path).pop().expect("a chain starts with its own entry")
}

/// `path` with as many of its folders resolved as exist.
pub(crate) fn entry(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut folders = path.ancestors().skip(usize::from(path.file_name().is_some()));
    let resolved = folders.find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
    resolved.unwrap_or(path)
}

/// `folder` and everything under it that is not hidden, in order of name. Links to other folders are not entered.
pub(crate) fn walk(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> + use<> {
    WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry))
}

pub(crate) fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// The folders in which changes to these absolute paths show. A rename replaces a file, so it is its folder that is
/// watched; while that is missing, the nearest one above.
pub(crate) fn folders_to_watch<'a>(
    files: impl Iterator<Item = &'a PathBuf>,
    folders: impl Iterator<Item = &'a PathBuf> + Clone,
) -> BTreeSet<PathBuf> {
    let parents = files.chain(folders.clone()).filter_map(|path| path.parent());
    let wanted: BTreeSet<&Path> = parents.chain(folders.map(PathBuf::as_path)).collect();
    let is_folder = |path: &&Path| path.is_dir() && !path.is_symlink();
    wanted.into_iter().filter_map(|folder| folder.ancestors().find(is_folder)).map(Path::to_owned).collect()
}

/// Those of `paths` that are `top` or lie under it.
pub(crate) fn at_or_under<'a>(paths: &'a BTreeSet<PathBuf>, top: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
    paths.range(top.to_owned()..).take_while(move |path| path.starts_with(top))
}

/// An absolute path without the real folder `base`, if it lies under that.
pub(crate) fn relative_to(base: &Path, path: &str) -> String {
    Path::new(path).strip_prefix(base).map_or_else(|_| path.to_owned(), |rest| rest.display().to_string())
}

/// From the working directory, if it lies under that.
pub(crate) fn shown(path: &Path) -> String {
    relative_to(&entry(Path::new(".")), &path.display().to_string())
}

pub(crate) fn is_sil(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "sil")
}

pub(crate) fn is_swift(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "swift")
}

/// Whether a folder stands for this file. A package's manifest is no part of its code.
pub(crate) fn is_input(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
    is_sil(path) || is_swift(path) && stem != b"Package" && !stem.starts_with(b"Package@")
}
