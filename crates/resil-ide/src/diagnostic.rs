//! Diagnostics as plain data, with positions in the file.

use resil_db::{Document, Severity};

use crate::location::{Location, Locator};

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

/// In the order of the text.
pub(crate) fn resolve_all(found: Vec<resil_db::Diagnostic>, path: &str, document: &Document) -> Vec<Diagnostic> {
    let mut locator = Locator::new(path, document);
    let mut diagnostics: Vec<_> = found.into_iter().map(|found| resolve(found, document, &mut locator)).collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.location.range.start);
    diagnostics
}

fn resolve(diagnostic: resil_db::Diagnostic, document: &Document, locator: &mut Locator<'_>) -> Diagnostic {
    let resil_db::Diagnostic { severity, code, message, span, notes, is_about_swift } = diagnostic;
    Diagnostic {
        severity,
        code,
        message,
        function: document.label(span.item).function_name().map(|name| name.as_str().to_owned()),
        location: locator.locate(&span),
        notes: notes.into_iter().map(|(message, span)| Note { message, location: locator.locate(&span) }).collect(),
        is_about_swift,
    }
}
