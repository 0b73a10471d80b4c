//! The form that diagnostics have, in SIL and in Swift.

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Range};
use resil_ide::Severity;

use super::client_capabilities::ClientCapabilities;
use super::documents::name_of;

pub(super) fn diagnostic(range: Range, severity: DiagnosticSeverity, code: &str, message: String) -> Diagnostic {
    let code = NumberOrString::String(code.to_owned());
    Diagnostic::new(range, Some(severity), Some(code), Some("resil".to_owned()), message, None, None)
}

pub(super) fn severity(severity: Severity) -> DiagnosticSeverity {
    match severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
    }
}

pub(super) fn with_related(
    mut shown: Diagnostic,
    related: Vec<DiagnosticRelatedInformation>,
    client: &ClientCapabilities,
) -> Diagnostic {
    if !client.related_information {
        shown.message.extend(related.iter().map(note_line));
    } else if !related.is_empty() {
        shown.related_information = Some(related);
    }
    shown
}

/// A note as a further line of its diagnostic's message.
fn note_line(DiagnosticRelatedInformation { location, message }: &DiagnosticRelatedInformation) -> String {
    let (name, start) = (name_of(&location.uri), location.range.start);
    let name = name.rsplit(std::path::is_separator).next().unwrap_or_default();
    format!("\n{name}:{}:{}: note: {message}", u64::from(start.line) + 1, u64::from(start.character) + 1)
}
