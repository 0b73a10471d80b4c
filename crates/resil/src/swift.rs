//! Finds the Swift files that `loc`s name.

use std::path::{Path, PathBuf};

use crate::input;

/// The text of the file that a `loc` names. A relative one is looked for beside `sil_file`, then in the working directory.
pub(crate) fn read_source(sil_file: &str, file: &str) -> Option<String> {
    input::read(&find_source(sil_file, file)?).ok()
}

pub(crate) fn find_source(sil_file: &str, file: &str) -> Option<PathBuf> {
    let beside = Path::new(sil_file).parent().unwrap_or(Path::new("")).join(file);
    [beside, Path::new(".").join(file)].into_iter().find(|path| path != "-" && path.is_file())
}
