//! Diagnostics as plain data, with positions in the file.

use std::ops::Range;

use resil_db::{Document, Severity, Span};
use resil_ir::tables::Loc;

/// A problem in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether the input is known to be wrong.
    pub severity: Severity,
    /// A stable name for this kind of problem.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// The symbol of the function that it is in, without the `@`.
    pub function: Option<String>,
    /// Where it is.
    pub location: Location,
    /// Other places that explain it.
    pub notes: Vec<Note>,
    /// Whether the fault is in the Swift program, so that it can be understood without the SIL.
    pub is_about_swift: bool,
}

/// A second place that a diagnostic points at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// What happens there.
    pub message: String,
    /// Where that is.
    pub location: Location,
}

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
    /// That line, without its line break or a byte-order mark.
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

/// In the order of the text.
pub(crate) fn resolve_all(found: Vec<resil_db::Diagnostic>, path: &str, document: &Document) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<_> = found.into_iter().map(|found| resolve(found, path, document)).collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.location.range.start);
    diagnostics
}

pub(crate) fn source_location(loc: Loc) -> Option<SourceLocation> {
    (loc.line > 0).then(|| SourceLocation { file: unescaped(&loc.file), line: loc.line, column: loc.column })
}

fn resolve(diagnostic: resil_db::Diagnostic, path: &str, document: &Document) -> Diagnostic {
    let resil_db::Diagnostic { severity, code, message, span, notes, is_about_swift } = diagnostic;
    let note = |(message, span)| Note { message, location: locate(&span, path, document) };
    Diagnostic {
        severity,
        code,
        message,
        function: document.label(span.item).function_name().map(|name| name.as_str().to_owned()),
        location: locate(&span, path, document),
        notes: notes.into_iter().map(note).collect(),
        is_about_swift,
    }
}

fn locate(span: &Span, path: &str, document: &Document) -> Location {
    let text = document.text(span.item);
    // What is missing at an item's end is reported on its last line, not on the next item's first.
    let last = text.trim_end_matches(['\r', '\n']).len();
    let Range { start, end } = span.resolve(document);
    let (start, end) = (text.floor_char_boundary(start.min(last)), text.ceil_char_boundary(end.min(last)));
    let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let lines_above = memchr::memchr_iter(b'\n', &text.as_bytes()[..line_start]).count();
    let offset = document.offset(span.item);
    Location {
        file: path.to_owned(),
        range: offset + start..offset + end,
        line: (document.lines_before(span.item) + lines_above + 1) as u32,
        column: text[line_start..start].trim_start_matches('\u{feff}').chars().count() as u32 + 1,
        line_text: text[line_start..].trim_start_matches('\u{feff}').lines().next().unwrap_or_default().to_owned(),
        source: span.source.and_then(source_location),
    }
}

pub(crate) fn unescaped(path: &str) -> String {
    path.split(r"\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
}
