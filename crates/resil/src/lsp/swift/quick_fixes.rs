//! Advice as quick fixes. Its positions are those of the checked texts, so it is offered only for files that still have them.

use std::path::Path;

use lsp_types::{
    CodeAction, CodeActionKind, DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, Range,
    TextDocumentEdit, TextEdit, Url, WorkspaceEdit,
};
use resil_advice::{Edit, Fix};

use super::diagnostics::Presenter;
use super::documents::{Document, SwiftDocuments};
use super::outcome::{Outcome, Place};
use super::text::Text;
use crate::input;
use crate::lsp::client_capabilities::ClientCapabilities;

/// For the races on the lines of `range`.
pub(super) fn list(
    documents: &SwiftDocuments,
    document: &Document,
    range: Range,
    client: &ClientCapabilities,
) -> Vec<CodeAction> {
    let Some((outcome, findings)) = documents.findings(document) else { return Vec::new() };
    if !outcome.has_checked(&document.path, &document.text) {
        return Vec::new();
    }
    let mut presenter = Presenter::new(documents, outcome, client);
    let mut actions: Vec<CodeAction> = Vec::new();
    for found in &findings.placed {
        if !(range.start.line..=range.end.line).contains(&Place::of(&found.diagnostic.location).line) {
            continue;
        }
        for (rank, fix) in found.fixes.iter().filter(|fix| !fix.edits.is_empty()).enumerate() {
            let Some(edit) = workspace_edit(fix, documents, outcome, client) else { continue };
            // One edit can mend several races.
            if let Some(same) = actions.iter_mut().find(|action| action.edit.as_ref() == Some(&edit)) {
                same.diagnostics.get_or_insert_default().push(presenter.placed(found));
                continue;
            }
            actions.push(CodeAction {
                title: fix.message.clone(),
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![presenter.placed(found)]),
                edit: Some(edit),
                is_preferred: Some(rank == 0),
                ..Default::default()
            });
        }
    }
    actions
}

fn workspace_edit(
    fix: &Fix,
    documents: &SwiftDocuments,
    outcome: &Outcome,
    client: &ClientCapabilities,
) -> Option<WorkspaceEdit> {
    let mut files = Vec::new();
    for edits in fix.edits_by_file() {
        let path = Path::new(&edits[0].file);
        let checked = outcome.texts.get(path)?;
        let text_edit = |edit: &Edit| Some(TextEdit::new(checked.range_of(edit, client.encoding)?, edit.text.clone()));
        let edits: Vec<TextEdit> = edits.iter().map(text_edit).collect::<Option<_>>()?;
        files.push((unchanged_file(path, documents, outcome)?, edits));
    }
    if !client.versioned_edits {
        return Some(WorkspaceEdit::new(files.into_iter().map(|(file, edits)| (file.uri, edits)).collect()));
    }
    let mut changes = Vec::new();
    for (text_document, edits) in files {
        changes.push(TextDocumentEdit { text_document, edits: edits.into_iter().map(OneOf::Left).collect() });
    }
    Some(WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(changes)), ..Default::default() })
}

/// `None` if the file has changed since the check: in the editor if it is open, and else on disk.
fn unchanged_file(
    path: &Path,
    documents: &SwiftDocuments,
    outcome: &Outcome,
) -> Option<OptionalVersionedTextDocumentIdentifier> {
    let (uri, version, is_unchanged) = match documents.at(path) {
        Some((uri, open)) => (uri.clone(), Some(open.version), outcome.has_checked(path, &open.text)),
        None => {
            let on_disk = Text::new(input::read_regular_file(path).ok()?);
            (Url::from_file_path(path).ok()?, None, outcome.has_checked(path, &on_disk))
        }
    };
    is_unchanged.then_some(OptionalVersionedTextDocumentIdentifier { uri, version })
}
