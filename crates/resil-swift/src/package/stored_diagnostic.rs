//! A diagnostic in a form that the cache can hold.

use std::ops::Range;

use resil_ide::{Diagnostic, Location, Note, Severity, SourceLocation};
use resil_ir::Symbol;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredDiagnostic {
    is_error: bool,
    code: String,
    message: String,
    function: Option<String>,
    location: StoredLocation,
    notes: Vec<(String, StoredLocation)>,
    is_about_swift: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredLocation {
    file: String,
    range: Range<usize>,
    line: u32,
    column: u32,
    line_text: String,
    source: Option<(String, u32, u32)>,
}

impl From<Diagnostic> for StoredDiagnostic {
    fn from(Diagnostic { severity, code, message, function, location, notes, is_about_swift }: Diagnostic) -> Self {
        StoredDiagnostic {
            is_error: severity == Severity::Error,
            code: code.to_owned(),
            message,
            function,
            location: location.into(),
            notes: notes.into_iter().map(|note| (note.message, note.location.into())).collect(),
            is_about_swift,
        }
    }
}

impl From<StoredDiagnostic> for Diagnostic {
    fn from(stored: StoredDiagnostic) -> Self {
        Diagnostic {
            severity: if stored.is_error { Severity::Error } else { Severity::Warning },
            code: Symbol::new(&stored.code).as_str(),
            message: stored.message,
            function: stored.function,
            location: stored.location.into(),
            notes: stored.notes.into_iter().map(|(message, at)| Note { message, location: at.into() }).collect(),
            is_about_swift: stored.is_about_swift,
        }
    }
}

impl From<Location> for StoredLocation {
    fn from(Location { file, range, line, column, line_text, source }: Location) -> Self {
        StoredLocation { file, range, line, column, line_text, source: source.map(|it| (it.file, it.line, it.column)) }
    }
}

impl From<StoredLocation> for Location {
    fn from(StoredLocation { file, range, line, column, line_text, source }: StoredLocation) -> Self {
        let source = source.map(|(file, line, column)| SourceLocation { file, line, column });
        Location { file, range, line, column, line_text, source }
    }
}
