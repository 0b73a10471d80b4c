//! Places in a file, with what it takes to show them.

use std::ops::Range;

use resil_db::{Document, ItemId, Place, Span};
use resil_ir::tables::Loc;
use rustc_hash::FxHashMap;

/// A longer line is not copied whole, since it may have thousands of errors.
const LONGEST_WHOLE_LINE: usize = 4096;
/// How many characters of such a line are kept on each side of the column.
const CONTEXT: usize = 256;

/// A range of a SIL file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The path that the host was given.
    pub file: String,
    /// In bytes from the start of the file.
    pub range: Range<usize>,
    /// The line on which the range starts, from 1.
    pub line: u32,
    /// The column at which it starts, from 1, in characters.
    pub column: u32,
    /// That line, without its line break or a byte-order mark. Of a line longer than 4 KiB, this is the part around
    /// the column, with `…` for the rest; see [`Location::start_in_line_text`].
    pub line_text: String,
    /// The Swift source behind it. A problem with the SIL text itself has none.
    pub source: Option<SourceLocation>,
}

/// A position in a Swift file, as a `loc` states it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    /// The path.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

impl Location {
    /// The byte of `line_text` at which the range starts.
    pub fn start_in_line_text(&self) -> usize {
        let mut before = self.column.saturating_sub(1) as usize;
        // A line loses its start only if what is left is too short to have the column.
        if self.line_text.starts_with('…') && before > self.line_text.chars().count() {
            before = CONTEXT + 1;
        }
        self.line_text.chars().take(before).map(char::len_utf8).sum()
    }
}

/// Turns the spans of one file into locations, each in a time that the size of its item does not set.
pub(crate) struct Locator<'a> {
    path: &'a str,
    document: &'a Document,
    names: FxHashMap<ItemId, Range<usize>>,
    /// Where each item's last line of text ends.
    ends: FxHashMap<ItemId, usize>,
}

impl<'a> Locator<'a> {
    pub(crate) fn new(path: &'a str, document: &'a Document) -> Locator<'a> {
        Locator { path, document, names: FxHashMap::default(), ends: FxHashMap::default() }
    }

    pub(crate) fn locate(&mut self, span: &Span) -> Location {
        let (text, index) = (self.document.text(span.item), self.document.line_index(span.item));
        let Range { start, end } = self.range_in_item(span);
        let line_number = index.line_at(start);
        let before = text[index.line_before(start)].trim_start_matches('\u{feff}');
        let line_end = index.line(line_number).map_or(start, |line| line.end.max(start));
        let column = index.chars(start - before.len()..start);
        let offset = self.document.offset(span.item);
        Location {
            file: self.path.to_owned(),
            range: offset + start..offset + end,
            line: (self.document.lines_before(span.item) + line_number + 1) as u32,
            column: column as u32 + 1,
            line_text: line_text(before, &text[start..line_end], column),
            source: span.source.and_then(source_location),
        }
    }

    fn range_in_item(&mut self, span: &Span) -> Range<usize> {
        let text = self.document.text(span.item);
        let range = match &span.place {
            Place::Bytes(range) => range,
            Place::Name => self.names.entry(span.item).or_insert_with(|| span.resolve(self.document)),
        };
        // What is missing at an item's end is reported on its last line, not on the next item's first.
        let last = *self.ends.entry(span.item).or_insert_with(|| text.trim_end_matches(['\r', '\n']).len());
        text.floor_char_boundary(range.start.min(last))..text.ceil_char_boundary(range.end.min(last))
    }
}

/// `before` and `after` make up the line, and `before` has `column` characters.
fn line_text(before: &str, after: &str, column: usize) -> String {
    let after = if before.is_empty() { after.trim_start_matches('\u{feff}') } else { after };
    if before.len() + after.len() <= LONGEST_WHOLE_LINE {
        return [before, after].concat();
    }
    let mut text = String::new();
    if column > 4 * CONTEXT {
        let kept: usize = before.chars().rev().take(CONTEXT).map(char::len_utf8).sum();
        text.extend(["…", &before[before.len() - kept..]]);
    } else {
        text += before;
    }
    match after.char_indices().nth(CONTEXT) {
        Some((cut, _)) => text.extend([&after[..cut], "…"]),
        None => text += after,
    }
    text
}

pub(crate) fn source_location(loc: Loc) -> Option<SourceLocation> {
    (loc.line > 0).then(|| SourceLocation { file: unescaped(&loc.file), line: loc.line, column: loc.column })
}

pub(crate) fn unescaped(path: &str) -> String {
    path.split(r"\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
}
