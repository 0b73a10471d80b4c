//! A copy of the user's files to try edits on. Each lies at its own absolute path under one temporary folder, so
//! relative paths between them still hold.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use resil_advice::Fix;
use tempfile::TempDir;

use crate::paths;

pub(super) struct Scratch {
    top: PathBuf,
    /// The text that each edited copy had at first.
    originals: BTreeMap<PathBuf, String>,
    _folder: TempDir,
}

pub(super) struct Rewritten {
    pub(super) path: PathBuf,
    pub(super) old: String,
    pub(super) new: String,
}

/// The copies that a fix has changed, with the text that they had before it.
pub(super) struct Undo(Vec<(PathBuf, String)>);

impl Scratch {
    pub(super) fn new() -> Result<Scratch> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        Ok(Scratch { top: folder.path().canonicalize()?, originals: BTreeMap::new(), _folder: folder })
    }

    pub(super) fn copy_of(&self, path: &Path) -> PathBuf {
        self.top.join(path.components().filter(|it| matches!(it, Component::Normal(_))).collect::<PathBuf>())
    }

    pub(super) fn original_of(&self, copy: &Path) -> PathBuf {
        copy.strip_prefix(&self.top).map_or_else(|_| copy.to_owned(), |rest| Path::new("/").join(rest))
    }

    /// Copies a file, or a folder without what is hidden in it. Links are followed, so that no edit can get out.
    pub(super) fn add(&self, path: &Path) -> Result<PathBuf> {
        let is_shown = |entry: &walkdir::DirEntry| entry.depth() == 0 || !paths::is_hidden(entry);
        let entries = walkdir::WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_shown);
        for entry in entries.flatten().filter(|entry| entry.file_type().is_file()) {
            let copy = self.copy_of(entry.path());
            let write = || {
                fs::create_dir_all(copy.parent().unwrap_or(&self.top))?;
                // The copy of a read-only source must be writable, and a plugin's script must still run.
                if paths::is_swift(&copy) {
                    fs::write(&copy, fs::read(entry.path())?)
                } else {
                    fs::copy(entry.path(), &copy).map(drop)
                }
            };
            write().with_context(|| format!("cannot copy {}", entry.path().display()))?;
        }
        Ok(self.copy_of(path))
    }

    /// The files of `fix` are copies.
    pub(super) fn apply(&mut self, fix: &Fix) -> Result<Undo> {
        let mut undo = Vec::new();
        for edits in fix.edits_by_file() {
            let copy = PathBuf::from(&edits[0].file);
            anyhow::ensure!(copy.starts_with(&self.top), "an edit is for {}, which was not copied", copy.display());
            let old = fs::read_to_string(&copy)?;
            fs::write(&copy, resil_advice::apply(&old, edits).context("an edit does not fit its file")?)?;
            self.originals.entry(copy.clone()).or_insert_with(|| old.clone());
            undo.push((copy, old));
        }
        Ok(Undo(undo))
    }

    pub(super) fn rewritten(&self) -> Vec<Rewritten> {
        let rewritten = |(copy, old): (&PathBuf, &String)| {
            let new = fs::read_to_string(copy).ok().filter(|new| new != old)?;
            Some(Rewritten { path: self.original_of(copy), old: old.clone(), new })
        };
        self.originals.iter().filter_map(rewritten).collect()
    }
}

impl Undo {
    pub(super) fn run(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(copy, old)| Ok(fs::write(copy, old)?))
    }
}
