//! What a check says about Swift files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use resil_advice::Advised;
use resil_ide::{Diagnostic, Location};

use super::text::Text;

#[derive(Default)]
pub(super) struct Outcome {
    /// The files that the check was for.
    pub(super) files: BTreeMap<PathBuf, Findings>,
    /// Those, and the others that the findings point into, as they were checked.
    pub(super) texts: BTreeMap<PathBuf, Text>,
    /// A change in one of these can change the outcome.
    pub(super) folders: Vec<PathBuf>,
}

impl Outcome {
    pub(super) fn has_checked(&self, file: &Path, text: &Text) -> bool {
        self.texts.get(file).is_some_and(|checked| checked.has_lines_of(text))
    }
}

#[derive(Default)]
pub(super) struct Findings {
    /// Those with a position in the file.
    pub(super) placed: Vec<Advised>,
    /// Why the file, or a part of it, was not checked.
    pub(super) gaps: Vec<Diagnostic>,
    /// Of the whole file, if it compiles.
    pub(super) sil: Option<String>,
}

/// A position as the compiler states it, but from 0.
pub(super) struct Place<'a> {
    pub(super) file: &'a Path,
    pub(super) line: u32,
    pub(super) bytes: usize,
}

impl Place<'_> {
    /// An error of the toolchain is in its own file, and what resil finds is in the source behind the SIL.
    pub(super) fn of(location: &Location) -> Place<'_> {
        let (file, line, column) = match &location.source {
            Some(source) => (&source.file, source.line, source.column),
            None => (&location.file, location.line, location.column),
        };
        Place { file: Path::new(file), line: line.saturating_sub(1), bytes: column.saturating_sub(1) as usize }
    }
}
