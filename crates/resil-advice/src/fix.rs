//! A way to mend a race, and its edits.

use std::ops::Range;

use crate::swift::node::Node;
use crate::swift::sources::File;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    pub message: String,
    /// In order, and apart from each other. There are none if the change takes the programmer's judgement.
    pub edits: Vec<Edit>,
}

/// Positions count from 1, columns count characters, and the end is exclusive. A byte-order mark does not count.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    pub text: String,
}

impl Edit {
    /// The bytes that it replaces. `None` if the text has no such place.
    pub fn range_in(&self, text: &str) -> Option<Range<usize>> {
        Some(offset(text, self.line, self.column)?..offset(text, self.end_line, self.end_column)?)
    }
}

fn offset(text: &str, line: u32, column: u32) -> Option<usize> {
    let start = match line.checked_sub(2) {
        Some(earlier) => text.match_indices('\n').nth(earlier as usize)?.0 + 1,
        None => text.len() - text.trim_start_matches('\u{feff}').len(),
    };
    let line = text[start..].split('\n').next()?;
    let mut columns = line.char_indices().map(|(offset, _)| offset).chain([line.len()]);
    Some(start + columns.nth(column.checked_sub(1)? as usize)?)
}

/// `text` after the edits that one fix has for its file. `None` if they do not fit it.
pub fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> Option<String> {
    let (mut result, mut done) = (String::new(), 0);
    for edit in edits {
        let range = edit.range_in(text)?;
        result.extend([text.get(done..range.start)?, &edit.text]);
        done = range.end;
    }
    Some(result + &text[done..])
}

/// An edit in terms of bytes, as the remedies make it.
#[derive(Clone)]
pub(crate) struct Change<'a> {
    file: &'a File,
    range: Range<usize>,
    text: String,
}

impl<'a> Change<'a> {
    pub(crate) fn new(file: &'a File, range: Range<usize>, text: impl Into<String>) -> Change<'a> {
        Change { file, range, text: text.into() }
    }

    pub(crate) fn replace(node: Node<'a>, text: impl Into<String>) -> Change<'a> {
        Change::new(node.file, node.start()..node.end(), text)
    }

    pub(crate) fn before(node: Node<'a>, text: impl Into<String>) -> Change<'a> {
        Change::new(node.file, node.start()..node.start(), text)
    }

    pub(crate) fn after(node: Node<'a>, text: impl Into<String>) -> Change<'a> {
        Change::new(node.file, node.end()..node.end(), text)
    }

    /// Removes a word with the spaces after it.
    pub(crate) fn remove(node: Node<'a>) -> Change<'a> {
        let rest = &node.file.text[node.end()..];
        Change::new(node.file, node.start()..node.end() + rest.len() - rest.trim_start_matches([' ', '\t']).len(), "")
    }

    /// Adds a statement, on a line of its own if `node` has one.
    pub(crate) fn line_before(node: Node<'a>, text: &str) -> Change<'a> {
        Change::before(node, format!("{text}{}", node.line_break().unwrap_or_else(|| "; ".to_owned())))
    }
}

impl Fix {
    /// No group is empty.
    pub fn edits_by_file(&self) -> impl Iterator<Item = &[Edit]> {
        self.edits.chunk_by(|one, other| one.file == other.file)
    }

    pub(crate) fn advice(message: impl Into<String>) -> Fix {
        Fix { message: message.into(), edits: Vec::new() }
    }

    /// `None` if there are no changes, or if two of them overlap.
    pub(crate) fn with_changes(message: String, mut changes: Vec<Change<'_>>) -> Option<Fix> {
        changes.sort_by_key(|change| (&change.file.name, change.range.start, change.range.end));
        changes.dedup_by(|one, other| {
            (&one.file.name, &one.range, &one.text) == (&other.file.name, &other.range, &other.text)
        });
        let mut joined: Vec<Change<'_>> = Vec::new();
        for change in changes {
            match joined.last_mut().filter(|last| last.file.name == change.file.name) {
                Some(last) if change.range.start < last.range.end => return None,
                // The order of two edits at one position would be open to doubt.
                Some(last) if change.range.start == last.range.end => {
                    last.range.end = change.range.end;
                    last.text += &change.text;
                }
                _ => joined.push(change),
            }
        }
        let edit = |Change { file, range, text }| {
            let ((line, column), (end_line, end_column)) = (file.position(range.start), file.position(range.end));
            Edit { file: file.name.clone(), line, column, end_line, end_column, text }
        };
        let edits: Vec<Edit> = joined.into_iter().map(edit).collect();
        (!edits.is_empty()).then_some(Fix { message, edits })
    }
}

/// "`a`", "`a` and `b`", "`a`, `b` and `c`".
pub(crate) fn listed<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    let mut quoted: Vec<String> = Vec::new();
    for name in names.into_iter().map(|name| format!("`{name}`")) {
        if !quoted.contains(&name) {
            quoted.push(name);
        }
    }
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}
