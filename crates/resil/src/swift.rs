//! Finds the Swift files that `loc`s name.

use std::ops::Range;
use std::path::{Path, PathBuf};

use resil_ide::{LineIndex, Location, SourceLocation};
use rustc_hash::FxHashMap;

use crate::input;

/// The text of the file that a `loc` names. A relative one is looked for beside `sil_file`, then in the working directory.
pub(crate) fn read_source(sil_file: &str, file: &str) -> Option<String> {
    input::read(&find_source(sil_file, file)?).ok()
}

pub(crate) fn find_source(sil_file: &str, file: &str) -> Option<PathBuf> {
    let beside = Path::new(sil_file).parent().unwrap_or(Path::new("")).join(file);
    [beside, Path::new(".").join(file)].into_iter().find(|path| path != "-" && path.is_file())
}

/// `File.swift:LINE`, without folders.
pub(crate) fn source_line(source: &SourceLocation) -> String {
    format!("{}:{}", Path::new(&source.file).file_name().unwrap_or_default().display(), source.line)
}

/// The Swift files that diagnostics name, each read once.
#[derive(Default)]
pub(crate) struct SwiftFiles(FxHashMap<(String, String), SwiftFile>);

pub(crate) struct SwiftFile {
    /// From the working directory.
    pub(crate) path: String,
    /// Empty if the file cannot be read.
    pub(crate) text: String,
    pub(crate) index: LineIndex,
}

impl SwiftFiles {
    pub(crate) fn get(&mut self, sil_file: &str, file: &str) -> &SwiftFile {
        self.0.entry((sil_file.to_owned(), file.to_owned())).or_insert_with(|| {
            let path = find_source(sil_file, file).unwrap_or_else(|| file.into());
            let text = read_source(sil_file, file).unwrap_or_default();
            let path = path.strip_prefix(".").unwrap_or(&path).display().to_string();
            SwiftFile { path, index: LineIndex::new(&text), text }
        })
    }

    /// The file of a location, and the bytes of its line.
    pub(crate) fn line(&mut self, location: &Location) -> Option<(&SwiftFile, Range<usize>)> {
        let source = location.source.as_ref()?;
        let swift = self.get(&location.file, &source.file);
        let line = swift.index.line(source.line.checked_sub(1)? as usize)?;
        (line.start < swift.text.len()).then_some((swift, line))
    }
}
