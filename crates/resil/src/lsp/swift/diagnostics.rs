//! Findings in Swift as the editor's diagnostics. They are moved past the edits that the check has not seen.

use std::path::Path;

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Range, Url};
use resil_advice::Advised;
use rustc_hash::FxHashMap;

use super::documents::SwiftDocuments;
use super::outcome::{Findings, Outcome, Place};
use crate::lsp::client_capabilities::ClientCapabilities;
use crate::lsp::diagnostic_form::{diagnostic, severity, with_related};

pub(super) struct Presenter<'a> {
    documents: &'a SwiftDocuments,
    outcome: &'a Outcome,
    client: &'a ClientCapabilities,
    /// Where each checked line of an open file is now.
    lines: FxHashMap<&'a Path, Vec<u32>>,
}

impl<'a> Presenter<'a> {
    pub(super) fn new(documents: &'a SwiftDocuments, outcome: &'a Outcome, client: &'a ClientCapabilities) -> Self {
        Presenter { documents, outcome, client, lines: FxHashMap::default() }
    }

    pub(super) fn all(&mut self, findings: &'a Findings) -> Vec<Diagnostic> {
        let mut all: Vec<Diagnostic> = findings.gaps.iter().map(|found| self.gap(found)).collect();
        all.extend(findings.placed.iter().map(|found| self.placed(found)));
        all
    }

    pub(super) fn placed(&mut self, Advised { diagnostic: found, fixes }: &'a Advised) -> Diagnostic {
        let location = self.locate(&found.location);
        let range = location.as_ref().map(|location| location.range).unwrap_or_default();
        let shown = diagnostic(range, severity(found.severity), found.code, found.message.clone());
        let mut shown = self.with_notes(shown, None, found);
        shown.message.extend(fixes.iter().map(|fix| format!("\nhelp: {}", fix.message)));
        shown
    }

    /// At the top of the file. The compiler's error is only a note, since the other server marks it.
    fn gap(&mut self, found: &'a resil_ide::Diagnostic) -> Diagnostic {
        let (message, cause) = match (self.locate(&found.location), found.message.split_once(": ")) {
            (Some(location), Some((message, error))) if found.code == "swiftc-failed" => {
                (message, Some(related(location, error)))
            }
            (Some(location), _) if location.range.start.line > 0 => (&*found.message, Some(related(location, "here"))),
            _ => (&*found.message, None),
        };
        let shown = diagnostic(Range::default(), DiagnosticSeverity::WARNING, found.code, message.to_owned());
        self.with_notes(shown, cause, found)
    }

    fn with_notes(
        &mut self,
        mut shown: Diagnostic,
        first: Option<DiagnosticRelatedInformation>,
        found: &'a resil_ide::Diagnostic,
    ) -> Diagnostic {
        let mut all = Vec::from_iter(first);
        for note in &found.notes {
            match self.locate(&note.location) {
                Some(location) => all.push(related(location, &note.message)),
                None => shown.message += &format!("\nnote: {}", note.message),
            }
        }
        with_related(shown, all, self.client)
    }

    /// `None` unless it is in a Swift file on disk.
    fn locate(&mut self, location: &'a resil_ide::Location) -> Option<Location> {
        let Place { file, line, bytes } = Place::of(location);
        let checked = self.outcome.texts.get(file)?;
        let Some((uri, document)) = self.documents.at(file) else {
            return Some(Location::new(
                Url::from_file_path(file).ok()?,
                checked.word(line, bytes, self.client.encoding),
            ));
        };
        let lines = self.lines.entry(file).or_insert_with(|| checked.lines_in(&document.text));
        let line = lines.get(line as usize).copied().unwrap_or(line);
        Some(Location::new(uri.clone(), document.text.word(line, bytes, self.client.encoding)))
    }
}

fn related(location: Location, message: &str) -> DiagnosticRelatedInformation {
    DiagnosticRelatedInformation { location, message: message.to_owned() }
}

pub(super) fn never_checked(reason: &str) -> Diagnostic {
    let message = format!("this file is not checked for data races, since {reason}");
    diagnostic(Range::default(), DiagnosticSeverity::INFORMATION, "unchecked-file", message)
}
