//! Telling whether something has changed: fingerprints of values, and stamps of files that are too large to read.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

pub(crate) type Fingerprint = u64;

pub(crate) fn fingerprint(value: impl Hash) -> Fingerprint {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) path: PathBuf,
    /// When it was last written, and its size. `None` if it is missing.
    state: Option<(SystemTime, u64)>,
}

impl Stamp {
    pub(crate) fn of(path: impl AsRef<Path>) -> Stamp {
        let metadata = path.as_ref().metadata().ok();
        let state = metadata.and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())));
        Stamp { path: path.as_ref().to_owned(), state }
    }

    pub(crate) fn is_current(&self) -> bool {
        Stamp::of(&self.path) == *self
    }

    /// A date in the future comes from another machine's clock, and does not count.
    pub(crate) fn was_written_since(&self, start: SystemTime) -> bool {
        self.state.is_some_and(|(modified, _)| start < modified && modified <= SystemTime::now())
    }
}
