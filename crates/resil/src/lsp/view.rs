//! One file in a snapshot, and the conversion between its byte offsets and the protocol's positions.

use std::ops::Range;
use std::path::PathBuf;

use lsp_types::{Location, Position, TextEdit, Url, WorkspaceEdit};
use resil_ide::{Cancellable, Encoding, FileId, LineColumn, Snapshot, SourceLocation};

use crate::swift::{self, SwiftFile, SwiftFiles};

/// One version of an open file.
#[derive(Clone)]
pub(super) struct Document {
    pub(super) uri: Url,
    /// Its path, if it has one.
    pub(super) name: String,
    /// Where that path led when the file was opened.
    pub(super) location: Option<PathBuf>,
    pub(super) file: FileId,
    pub(super) version: i32,
    /// The revision of all files that made it.
    pub(super) revision: u64,
    /// Where the edit that made it starts.
    pub(super) edited_at: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) file: FileId,
    pub(super) document: &'a Document,
    pub(super) encoding: Encoding,
}

pub(super) fn line_column(position: Position) -> LineColumn {
    LineColumn { line: position.line, column: position.character }
}

/// How many columns `text` takes.
pub(super) fn width(text: &str, encoding: Encoding) -> u32 {
    match encoding {
        Encoding::Utf8 => text.len() as u32,
        Encoding::Utf16 => text.encode_utf16().count() as u32,
    }
}

impl<'a> View<'a> {
    pub(super) fn new(snapshot: &'a Snapshot, document: &'a Document, encoding: Encoding) -> View<'a> {
        View { snapshot, file: document.file, document, encoding }
    }

    pub(super) fn offset(self, position: Position) -> Cancellable<usize> {
        self.snapshot.offset(self.file, line_column(position), self.encoding)
    }

    pub(super) fn offsets(self, range: lsp_types::Range) -> Cancellable<Range<usize>> {
        Ok(self.offset(range.start.min(range.end))?..self.offset(range.start.max(range.end))?)
    }

    pub(super) fn position(self, offset: usize) -> Cancellable<Position> {
        let LineColumn { line, column } = self.snapshot.position(self.file, offset, self.encoding)?;
        Ok(Position::new(line, column))
    }

    pub(super) fn range(self, range: Range<usize>) -> Cancellable<lsp_types::Range> {
        Ok(lsp_types::Range::new(self.position(range.start)?, self.position(range.end)?))
    }

    pub(super) fn ranges(self, ranges: Vec<Range<usize>>) -> Cancellable<Vec<lsp_types::Range>> {
        ranges.into_iter().map(|range| self.range(range)).collect()
    }

    pub(super) fn location(self, range: Range<usize>) -> Cancellable<Location> {
        Ok(Location::new(self.document.uri.clone(), self.range(range)?))
    }

    pub(super) fn edit(self, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> Cancellable<WorkspaceEdit> {
        let edits = edits.into_iter().map(|(range, text)| Ok(TextEdit::new(self.range(range)?, text)));
        Ok(WorkspaceEdit::new([(self.document.uri.clone(), edits.collect::<Cancellable<_>>()?)].into()))
    }

    /// Where one of its `loc`s points. `None` if that file is not on this machine.
    pub(super) fn swift_location(self, source: &SourceLocation, files: &mut SwiftFiles) -> Option<Location> {
        let path = swift::find_source(&self.document.name, &source.file)?.canonicalize().ok()?;
        let SwiftFile { text, index, .. } = files.get(&self.document.name, &source.file);
        let line = source.line.saturating_sub(1);
        let Range { start, end } = index.line(line as usize).unwrap_or_default();
        // Swift counts columns in bytes.
        let before = start..text.floor_char_boundary(end.min(start + source.column.saturating_sub(1) as usize));
        let column = match self.encoding {
            Encoding::Utf8 => before.len(),
            Encoding::Utf16 => index.utf16_units(before),
        };
        let position = Position::new(line, column as u32);
        Some(Location::new(Url::from_file_path(path).ok()?, lsp_types::Range::new(position, position)))
    }
}
