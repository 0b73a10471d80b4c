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
    let line = document.line_index(id).line(position.line as usize - document.lines_before(id));
    let line = line.unwrap_or(text.len()..text.len());
    let (mut offset, mut column) = (line.start, 0);
    for c in text[line].chars() {
        column += encoding.width(c);
        if column > position.column as usize {
            break;
        }
        offset += c.len_utf8();
    }
    document.offset(id) + offset
}

fn position(document: &Document, offset: usize, encoding: Encoding) -> LineColumn {
    let Some(id) = document.item_at(offset) else { return LineColumn { line: 0, column: 0 } };
    let index = document.line_index(id);
    let offset = document.text(id).floor_char_boundary(offset - document.offset(id));
    let line = document.lines_before(id) + index.line_at(offset);
    let column = match encoding {
        Encoding::Utf8 => index.line_before(offset).len(),
        Encoding::Utf16 => index.utf16_units(index.line_before(offset)),
    };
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
