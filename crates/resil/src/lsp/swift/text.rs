//! One text of a Swift file, and the ways in which the compiler, fixes and the editor count its columns.

use std::ops::Range;
use std::time::Duration;

use lsp_types::Position;
use resil_advice::Edit;
use resil_ide::{Encoding, LineIndex};
use similar::{DiffTag, TextDiff};

use crate::lsp::view::width;

/// After this, a diff settles for a rough result.
const DIFF_TIME: Duration = Duration::from_millis(100);

pub(super) struct Text {
    text: String,
    index: LineIndex,
}

impl Text {
    pub(super) fn new(text: String) -> Text {
        Text { index: LineIndex::new(&text), text }
    }

    /// Whether each position means the same in both. Editors may change line ends, and add a last one.
    pub(super) fn has_lines_of(&self, other: &Text) -> bool {
        self.text.lines().eq(other.text.lines())
    }

    /// The bytes of a line, without its end. Lines count from 0, and one past the last is the end of the text.
    fn span(&self, line: u32) -> Range<usize> {
        self.index.line(line as usize).unwrap_or(self.text.len()..self.text.len())
    }

    fn line(&self, line: u32) -> &str {
        &self.text[self.span(line)]
    }

    /// How many bytes of its line come before a position.
    pub(super) fn bytes_before(&self, position: Position, encoding: Encoding) -> usize {
        let line = self.line(position.line);
        let mut column = 0;
        for (start, character) in line.char_indices() {
            column += width(character.encode_utf8(&mut [0; 4]), encoding);
            if column > position.character {
                return start;
            }
        }
        line.len()
    }

    pub(super) fn edited(&self, range: lsp_types::Range, replacement: &str, encoding: Encoding) -> Text {
        let offset = |position: Position| self.span(position.line).start + self.bytes_before(position, encoding);
        let (start, end) = (offset(range.start.min(range.end)), offset(range.start.max(range.end)));
        Text::new([&self.text[..start], replacement, &self.text[end..]].concat())
    }

    /// `None` if the text has no such place.
    pub(super) fn range_of(&self, edit: &Edit, encoding: Encoding) -> Option<lsp_types::Range> {
        let Range { start, end } = edit.range_in(&self.text)?;
        let position = |offset| {
            Position::new(
                self.index.line_at(offset) as u32,
                width(&self.text[self.index.line_before(offset)], encoding),
            )
        };
        Some(lsp_types::Range::new(position(start), position(end)))
    }

    /// The word, or else the character, that starts after so many bytes of a line.
    pub(super) fn word(&self, line: u32, bytes: usize, encoding: Encoding) -> lsp_types::Range {
        let text = self.line(line);
        let start = text.floor_char_boundary(bytes);
        let word = text[start..].split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
        let end = text.ceil_char_boundary(start + word.len().max(1));
        let position = |offset| Position::new(line, width(&text[..offset], encoding));
        lsp_types::Range::new(position(start), position(end))
    }

    /// For each line, where it is in a newer text, or what has taken its place there.
    pub(super) fn lines_in(&self, newer: &Text) -> Vec<u32> {
        let (old, new): (Vec<&str>, Vec<&str>) = (self.text.lines().collect(), newer.text.lines().collect());
        let mut lines = Vec::new();
        for step in TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new).ops() {
            let (tag, old, new) = step.as_tag_tuple();
            let last = if tag == DiffTag::Delete { new.start } else { new.end - 1 };
            lines.extend((0..old.len()).map(|offset| last.min(new.start + offset) as u32));
        }
        lines
    }
}
