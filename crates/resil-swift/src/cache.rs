//! Keeps what a toolchain has produced. An entry that is damaged, or from another build of resil, counts as absent.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::stamp::{Fingerprint, Stamp, fingerprint};

/// Stands for this build of resil, whose formats and verdicts may differ from any other's.
static BUILD: LazyLock<Fingerprint> =
    LazyLock::new(|| fingerprint((env!("CARGO_PKG_VERSION"), std::env::current_exe().ok().map(Stamp::of))));

/// A work folder this old was left by a run that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

/// A folder of the cache.
#[derive(Clone)]
pub struct Cache {
    folder: PathBuf,
    repairs: Arc<Mutex<Vec<String>>>,
    /// It is removed with the last clone.
    _temporary: Option<Arc<TempDir>>,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Cache {
        Cache { folder: std::path::absolute(&folder).unwrap_or(folder), repairs: Arc::default(), _temporary: None }
    }

    /// In `$RESIL_CACHE`, or else in the user's cache folder.
    pub fn from_environment() -> Cache {
        match std::env::var_os("RESIL_CACHE").filter(|it| !it.is_empty()) {
            Some(folder) => Cache::new(folder.into()),
            None => Cache::new(dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("resil")),
        }
    }

    pub fn ensure_writable(&self) -> Result<()> {
        self.work_folder().map(drop)
    }

    /// An empty one, for a single run.
    pub fn temporary(&self) -> Result<Cache> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        Ok(Cache {
            folder: folder.path().to_owned(),
            repairs: self.repairs.clone(),
            _temporary: Some(Arc::new(folder)),
        })
    }

    /// A sentence on the damage that was found since the last call, if any.
    pub fn take_repairs(&self) -> Option<String> {
        let repairs = std::mem::take(&mut *self.repairs.lock());
        let more = match repairs.len() {
            0 => return None,
            1 => String::new(),
            count => format!(" (and {} more)", count - 1),
        };
        Some(format!("the cache was damaged, and is rebuilt: {}{more}", repairs[0]))
    }

    pub(crate) fn note_repair(&self, cause: String) {
        self.repairs.lock().push(cause);
    }

    pub(crate) fn part(&self, name: &str) -> Cache {
        Cache { folder: self.folder.join(name), ..self.clone() }
    }

    /// The folder, which then exists, by its real path.
    pub(crate) fn create(&self) -> Result<PathBuf> {
        fs::create_dir_all(&self.folder).and_then(|()| self.folder.canonicalize()).with_context(|| self.unwritable())
    }

    pub(crate) fn unwritable(&self) -> String {
        format!("cannot write to the cache in {} (RESIL_CACHE can name another folder)", self.folder.display())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn work_folder(&self) -> Result<TempDir> {
        let parent = self.part("work").create()?;
        for entry in parent.read_dir().into_iter().flatten().flatten() {
            let age = entry.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        tempfile::tempdir_in(parent).with_context(|| self.unwritable())
    }

    /// An entry is a checksum of the rest, the build that wrote it, and the compressed value.
    pub(crate) fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = self.folder.join(name);
        let bytes = fs::read(&path).ok()?;
        let checked = bytes.split_first_chunk().filter(|(sum, rest)| **sum == fingerprint(rest).to_le_bytes());
        let Some((_, rest)) = checked else {
            self.note_repair(format!("{} does not match its checksum", path.display()));
            let _ = fs::remove_file(path);
            return None;
        };
        let compressed = rest.strip_prefix(&BUILD.to_le_bytes())?;
        postcard::from_bytes(&lz4_flex::decompress_size_prepended(compressed).ok()?).ok()
    }

    pub(crate) fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let compressed = lz4_flex::compress_prepend_size(&postcard::to_stdvec(value)?);
        let rest = [BUILD.to_le_bytes().as_slice(), &compressed].concat();
        let folder = self.create()?;
        let write = || -> std::io::Result<()> {
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            draft.write_all(&fingerprint(rest.as_slice()).to_le_bytes())?;
            draft.write_all(&rest)?;
            draft.persist(folder.join(name))?;
            Ok(())
        };
        write().with_context(|| self.unwritable())
    }
}
