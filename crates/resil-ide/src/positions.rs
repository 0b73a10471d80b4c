//! Between byte offsets and the lines and columns that editors use.

use resil_db::{Document, FileId};

use crate::{Cancellable, Host, Snapshot};

/// A position in a file. Both parts count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    /// Lines end at `\n`.
    pub line: u32,
    /// In the units of an [`Encoding`].
    pub column: u32,
}

/// What a column counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Bytes.
    Utf8,
    /// UTF-16 code units.
    Utf16,
}

impl Encoding {
    fn width(self, c: char) -> usize {
        if self == Encoding::Utf8 { c.len_utf8() } else { c.len_utf16() }
    }
}

fn offset(document: &Document, position: LineColumn, encoding: Encoding) -> usize {
    let Some(id) = document.item_at_line(position.line as usize) else { return 0 };
    let text = document.text(id);
    let start = match (position.line as usize - document.lines_before(id)).checked_sub(1) {
        Some(skipped) => memchr::memchr_iter(b'\n', text.as_bytes()).nth(skipped).map_or(text.len(), |at| at + 1),
        None => 0,
    };
    let mut left = position.column as usize;
    let fits = |&c: &char| left.checked_sub(encoding.width(c)).map(|rest| left = rest).is_some();
    let before = text[start..].lines().next().unwrap_or_default().chars().take_while(fits);
    document.offset(id) + start + before.map(char::len_utf8).sum::<usize>()
}

fn position(document: &Document, offset: usize, encoding: Encoding) -> LineColumn {
    let Some(id) = document.item_at(offset) else { return LineColumn { line: 0, column: 0 } };
    let text = document.text(id);
    let before = &text[..text.floor_char_boundary(offset - document.offset(id))];
    let line = document.lines_before(id) + memchr::memchr_iter(b'\n', before.as_bytes()).count();
    let column: usize = before[before.rfind('\n').map_or(0, |at| at + 1)..].chars().map(|c| encoding.width(c)).sum();
    LineColumn { line: line as u32, column: column as u32 }
}

impl Host {
    /// The offset of a position. One past the end of its line or of the file gives that end.
    pub fn offset(&self, file: FileId, position: LineColumn, encoding: Encoding) -> usize {
        offset(self.workspace.document(file), position, encoding)
    }
}

impl Snapshot {
    /// As [`Host::offset`].
    pub fn offset(&self, file: FileId, position: LineColumn, encoding: Encoding) -> Cancellable<usize> {
        self.answer(|| offset(self.view.document(file), position, encoding))
    }

    /// The position of an offset.
    pub fn position(&self, file: FileId, offset: usize, encoding: Encoding) -> Cancellable<LineColumn> {
        self.answer(|| position(self.view.document(file), offset, encoding))
    }
}
