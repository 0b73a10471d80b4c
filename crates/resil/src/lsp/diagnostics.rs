//! Publishing diagnostics. One thread does it all, so an older version never follows a newer one.

use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, NumberOrString,
    PublishDiagnosticsParams,
};
use resil_ide::{Cancellable, Note, Severity};

use super::client_capabilities::ClientCapabilities;
use super::documents::name_of;
use super::server::{Server, catch_panic};
use super::view::{SwiftFiles, View};

pub(super) fn publish_forever(server: &Server) -> ! {
    let client = &server.settings.client;
    loop {
        let mut documents = server.documents.lock();
        let Some(uri) = documents.stale.pop_front() else {
            server.changed.wait(&mut documents);
            continue;
        };
        let (document, snapshot) = (documents.open.get(&uri).cloned(), documents.host.snapshot());
        drop(documents);

        let found = match &document {
            Some(document) => catch_panic(|| diagnostics(View::new(&snapshot, document, client.encoding), client)),
            None => Ok(Ok(Vec::new())),
        };
        drop(snapshot);
        let diagnostics = match found {
            Ok(Ok(diagnostics)) => diagnostics,
            // The change may have been to another file.
            Ok(Err(_cancelled)) => {
                server.documents.lock().stale.push_back(uri);
                continue;
            }
            Err(panic) => {
                let message = format!("this file was not checked: {panic}");
                vec![diagnostic(Default::default(), DiagnosticSeverity::WARNING, "internal-error", message)]
            }
        };
        let version = document.map(|document| document.version);
        server.client.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri.clone(), diagnostics, version));
        let mut documents = server.documents.lock();
        documents.loading.remove(&uri);
        // Nothing here reports what was recomputed, and the record of it would grow with every edit.
        documents.host.take_activity();
    }
}

fn diagnostics(view: View, client: &ClientCapabilities) -> Cancellable<Vec<Diagnostic>> {
    let (mut all, mut swift_files) = (Vec::new(), SwiftFiles::default());
    for found in view.snapshot.diagnostics(view.file)? {
        let mut related = Vec::new();
        if let Some(location) = found.location.source.and_then(|source| swift_files.location(view, &source)) {
            related.push(DiagnosticRelatedInformation { location, message: "in the Swift source".to_owned() });
        }
        for Note { message, location } in found.notes {
            let in_swift = location.source.and_then(|source| swift_files.location(view, &source));
            let location = in_swift.map_or_else(|| view.location(location.range), Ok)?;
            related.push(DiagnosticRelatedInformation { location, message });
        }
        let severity = match found.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        };
        let mut shown = diagnostic(view.range(found.location.range)?, severity, found.code, found.message);
        if !client.related_information {
            shown.message.extend(related.iter().map(note_line));
        } else if !related.is_empty() {
            shown.related_information = Some(related);
        }
        all.push(shown);
    }
    // Hints for the whole file would make a keystroke cost as much as the file is long.
    if let Some(offset) = view.document.edited_at {
        all.extend(view.ranges(view.snapshot.removable(view.file, offset)?)?.into_iter().map(|range| Diagnostic {
            tags: client.unnecessary_tag.then(|| vec![DiagnosticTag::UNNECESSARY]),
            ..diagnostic(range, DiagnosticSeverity::HINT, "removable", "CSE would remove this".to_owned())
        }));
    }
    Ok(all)
}

/// A note as a further line of its diagnostic's message.
fn note_line(DiagnosticRelatedInformation { location, message }: &DiagnosticRelatedInformation) -> String {
    let (name, start) = (name_of(&location.uri), location.range.start);
    let name = name.rsplit(std::path::is_separator).next().unwrap_or_default();
    format!("\n{name}:{}:{}: note: {message}", u64::from(start.line) + 1, u64::from(start.character) + 1)
}

fn diagnostic(range: lsp_types::Range, severity: DiagnosticSeverity, code: &str, message: String) -> Diagnostic {
    let code = NumberOrString::String(code.to_owned());
    Diagnostic::new(range, Some(severity), Some(code), Some("resil".to_owned()), message, None, None)
}
